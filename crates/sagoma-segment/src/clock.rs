//! The time from one frame to the next, and steps that run less often than each frame.

use sagoma_core::Timestamp;
use serde::{Deserialize, Serialize};

/// Assumed when timestamps stand still or run backwards: one frame at 25 a second.
const USUAL_INTERVAL: f32 = 0.04;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Clock {
    last: Option<Timestamp>,
}

impl Clock {
    /// Seconds since the previous call; always positive.
    pub(crate) fn advance(&mut self, now: Timestamp) -> f32 {
        let earlier = self.last.replace(now).filter(|&last| last < now);
        earlier.map_or(USUAL_INTERVAL, |last| now.seconds_since(last) as f32)
    }
}

/// Comes due at a steady rate, whatever the frame rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ticker {
    overdue: f32,
}

impl Ticker {
    /// Moves on by `seconds`. If an `interval` has ended, gives the seconds since the last did.
    pub(crate) fn advance(&mut self, seconds: f32, interval: f32) -> Option<f32> {
        let elapsed = self.overdue.max(0.0) + seconds;
        self.overdue = elapsed % interval;
        (elapsed >= interval).then_some(elapsed)
    }
}
