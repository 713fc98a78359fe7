//! The frames that wait between the threads of the sources and the reader.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sagoma_core::{FrameBuf, Size, Timestamp};

use super::settings::FeedSettings;
use crate::ffmpeg::Killer;
use crate::{Error, lock};

/// What [`Feeds::read`](crate::Feeds::read) found. `camera` is the source's place in the list.
#[derive(Debug)]
#[allow(missing_docs, reason = "each variant says what its fields hold")]
pub enum Arrival {
    /// A frame, its time, and the size at which it is stored. A recording has its own times, as a
    /// player shows them; live ones count from the first frame of any source. The times of one
    /// camera always rise.
    Frame { camera: usize, time: Timestamp, original_size: Size },
    /// A live source has dropped out, and is being tried again.
    Lost { camera: usize, cause: Error },
    /// It is back.
    Restored { camera: usize },
    /// A source has come to its end, or with an error to an early one.
    Ended { camera: usize, error: Option<Error> },
    /// Nothing for a tenth of a second, so that the caller can attend to other things.
    Idle,
}

pub(super) struct Shared {
    pub(super) settings: FeedSettings,
    pub(super) state: Mutex<State>,
    pub(super) changed: Condvar,
}

impl Shared {
    /// Waits for as long as `blocked` holds, but not past `limit` or the closing of the feeds.
    pub(super) fn wait(
        &self,
        limit: Duration,
        blocked: impl Fn(&State) -> bool,
    ) -> MutexGuard<'_, State> {
        let blocked = |state: &mut State| !state.closing && blocked(state);
        let waited = self.changed.wait_timeout_while(lock(&self.state), limit, blocked);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

#[derive(Default)]
pub(super) struct State {
    pub(super) queues: Vec<Queue>,
    /// Frames that have been read, kept for their memory.
    pub(super) spare: Vec<FrameBuf>,
    /// When the first frame came.
    pub(super) epoch: Option<Instant>,
    /// The time of that moment.
    pub(super) start: Timestamp,
    pub(super) closing: bool,
}

#[derive(Default)]
pub(super) struct Queue {
    /// Each arrival, with its pixels if it is a frame.
    pub(super) waiting: VecDeque<(Arrival, FrameBuf)>,
    pub(super) live: bool,
    pub(super) ended: bool,
    /// Whether connecting has failed at least once.
    pub(super) failed: bool,
    pub(super) dropped: u64,
    pub(super) child: Option<Killer>,
    /// Since when a connection has been waited for.
    pub(super) heard: Option<Instant>,
    /// Whether the child was ended for its silence.
    pub(super) silent: bool,
}

impl Queue {
    /// Drops the oldest frame, and gives its memory.
    pub(super) fn drop_oldest(&mut self) -> Option<FrameBuf> {
        let is_frame = |(arrival, _): &(Arrival, _)| matches!(arrival, Arrival::Frame { .. });
        let (_, pixels) = self.waiting.remove(self.waiting.iter().position(is_frame)?)?;
        self.dropped += 1;
        Some(pixels)
    }
}

impl State {
    /// Any news, or else the earliest frame that no recording could still come before.
    pub(super) fn next(&mut self) -> Option<(Arrival, FrameBuf)> {
        let time = |queue: &Queue| match queue.waiting.front()? {
            (Arrival::Frame { time, .. }, _) => Some(Some(*time)),
            _ => Some(None),
        };
        let heads = self.queues.iter().zip(0..).filter_map(|(queue, at)| Some((time(queue)?, at)));
        let (time, camera): (_, usize) = heads.min()?;
        if let Some(time) = time {
            let mut open = self.queues.iter().filter(|queue| !queue.ended);
            let decoding = open.clone().any(|queue| !queue.live && queue.waiting.is_empty());
            // Beside a live source, a recording plays at its natural speed.
            let early =
                !self.queues[camera].live && time > self.now() && open.any(|queue| queue.live);
            if decoding || early {
                return None;
            }
        }
        self.queues[camera].waiting.pop_front()
    }

    pub(super) fn now(&self) -> Timestamp {
        self.start.after(self.epoch.map_or(0.0, |epoch| epoch.elapsed().as_secs_f64()))
    }
}
