//! Clips, wherever their frames come from.

use sagoma_core::{Frame, FrameBuf, Timed, Timestamp};

use crate::Error;

/// Receives the frames of a clip. An error ends the playing.
pub type Viewer<'a> = dyn FnMut(&Frame<'_>, Timestamp) -> Result<(), Error> + 'a;

/// A clip that can be played any number of times, with the same frames each time.
pub trait Footage: Send + Sync {
    /// What errors and reports call it.
    fn name(&self) -> String;

    /// Shows each frame to `viewer`, in time order.
    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error>;
}

/// A clip held in memory.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    name: String,
    frames: Vec<Timed<FrameBuf>>,
}

impl Recording {
    /// A clip with no frames yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), frames: Vec::new() }
    }

    /// A clip of frames at a steady rate.
    pub fn from_frames(
        name: impl Into<String>,
        frames_per_second: f64,
        frames: impl IntoIterator<Item = FrameBuf>,
    ) -> Self {
        let timed = |(i, value)| Timed { time: Timestamp::of_frame(i, frames_per_second), value };
        Self { name: name.into(), frames: frames.into_iter().enumerate().map(timed).collect() }
    }

    /// Adds a copy of a frame.
    pub fn push(&mut self, frame: &Frame<'_>, time: Timestamp) {
        self.frames.push(Timed { time, value: frame.to_buf() });
    }
}

impl Footage for Recording {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        self.frames.iter().try_for_each(|frame| viewer(&frame.value.view(), frame.time))
    }
}
