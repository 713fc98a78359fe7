//! Clips, wherever their frames come from.

use std::fmt;

use sagoma_core::{Detection, Detector, Frame, FrameBuf, Size, Timed, Timestamp};

use crate::Error;

/// Receives the frames of a clip. An error ends the playing.
pub type Viewer<'a> = dyn FnMut(&Frame<'_>, Timestamp) -> Result<(), Error> + 'a;

/// A clip that can be played any number of times, with the same frames each time.
pub trait Footage: Send + Sync {
    /// What errors and reports call it.
    fn name(&self) -> String;

    /// Shows each frame to `viewer`, in time order.
    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error>;

    /// The seconds from its first frame to its last. Override it if that is known without playing.
    fn seconds(&self) -> Result<f64, Error> {
        let (mut first, mut seconds) = (None, 0.0);
        self.play(&mut |_, time| {
            seconds = time.seconds_since(*first.get_or_insert(time));
            Ok(())
        })?;
        Ok(seconds)
    }

    /// Bytes that are the same only for clips with the same frames and times, if there are such.
    /// They let a [`Trainer`](crate::Trainer) cache its features.
    fn fingerprint(&self) -> Option<Vec<u8>> {
        None
    }

    /// Its place in the quickest order of playing a corpus, where clips share a file.
    fn rank(&self) -> usize {
        0
    }

    /// The same clip with frames up to `zoom` times their present `size`, if they were scaled down
    /// from a larger one. It is asked for when the people are too small to segment.
    fn enlarged(&self, _size: Size, _zoom: f32) -> Option<Box<dyn Footage>> {
        None
    }

    /// A detector for one playing, if the clip comes with its own people.
    fn detector(&self) -> Result<Option<AnyDetector>, Error> {
        Ok(None)
    }
}

type Detect = dyn FnMut(&Frame<'_>, Timestamp) -> Result<Vec<Detection>, Error> + Send;

/// A [`Detector`] of any type.
pub struct AnyDetector(Box<Detect>);

impl AnyDetector {
    /// Hides the type of `detector`. Its errors become [`Error::Other`].
    pub fn new(mut detector: impl Detector + Send + 'static) -> Self {
        Self(Box::new(move |frame, time| {
            detector.detect(frame, time).map_err(|error| Error::Other(error.into()))
        }))
    }
}

impl Detector for AnyDetector {
    type Error = Error;

    fn detect(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Vec<Detection>, Error> {
        self.0(frame, time)
    }
}

impl fmt::Debug for AnyDetector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AnyDetector")
    }
}

/// A clip held in memory.
#[derive(Clone, Debug, Default)]
pub struct Recording {
    name: String,
    frames: Vec<Timed<FrameBuf>>,
    /// The people in each frame, as far as the last frame that was given any.
    people: Vec<Vec<Detection>>,
}

impl Recording {
    /// A clip with no frames yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// A clip of frames at a steady rate.
    pub fn from_frames(
        name: impl Into<String>,
        frames_per_second: f64,
        frames: impl IntoIterator<Item = FrameBuf>,
    ) -> Self {
        let timed = |(i, value)| Timed { time: Timestamp::of_frame(i, frames_per_second), value };
        Self { frames: frames.into_iter().enumerate().map(timed).collect(), ..Self::new(name) }
    }

    /// Adds a copy of a frame.
    pub fn push(&mut self, frame: &Frame<'_>, time: Timestamp) {
        self.frames.push(Timed { time, value: frame.to_buf() });
    }

    /// Adds a copy of a frame, with the people that your own detector found in it.
    pub fn push_people(&mut self, frame: &Frame<'_>, time: Timestamp, people: &[Detection]) {
        self.people.resize(self.frames.len(), Vec::new());
        self.people.push(people.to_vec());
        self.push(frame, time);
    }
}

impl Footage for Recording {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        self.frames.iter().try_for_each(|frame| viewer(&frame.value.view(), frame.time))
    }

    fn detector(&self) -> Result<Option<AnyDetector>, Error> {
        let mut people = self.people.clone().into_iter();
        let replay = move |_: &Frame<'_>, _| Ok(people.next().unwrap_or_default());
        Ok((!self.people.is_empty()).then(|| AnyDetector(Box::new(replay))))
    }
}
