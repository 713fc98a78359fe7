//! When a frame was taken.

use std::fmt;

use serde::{Deserialize, Serialize};

const NANOS_PER_SECOND: f64 = 1e9;

/// A moment in whole nanoseconds from any origin, so that Unix times subtract exactly.
///
/// ```
/// use sagoma_core::Timestamp;
///
/// let start = Timestamp::from_seconds(1.8e9);
/// assert_eq!(start.after(0.04).seconds_since(start), 0.04);
/// assert_eq!(Timestamp::of_frame(50, 25.0).seconds(), 2.0);
/// ```
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The origin.
    pub const ZERO: Self = Self(0);

    /// The moment `nanos` nanoseconds after the origin.
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// The nearest moment to `seconds` after the origin.
    pub fn from_seconds(seconds: f64) -> Self {
        Self((seconds * NANOS_PER_SECOND).round() as i64)
    }

    /// The time of frame `index`, counted from 0, at a steady rate.
    pub fn of_frame(index: usize, frames_per_second: f64) -> Self {
        Self::from_seconds(index as f64 / frames_per_second)
    }

    /// Nanoseconds since the origin.
    pub const fn nanos(self) -> i64 {
        self.0
    }

    /// Seconds since the origin.
    pub fn seconds(self) -> f64 {
        self.seconds_since(Self::ZERO)
    }

    /// Seconds from `earlier` to this moment; negative if this one comes first.
    pub fn seconds_since(self, earlier: Self) -> f64 {
        self.0.saturating_sub(earlier.0) as f64 / NANOS_PER_SECOND
    }

    /// The moment `seconds` later, or earlier if they are negative.
    #[must_use]
    pub fn after(self, seconds: f64) -> Self {
        Self(self.0.saturating_add(Self::from_seconds(seconds).0))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} s", self.seconds())
    }
}

/// A value and the moment that it belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed<T> {
    /// When.
    pub time: Timestamp,
    /// What.
    pub value: T,
}

impl<T> Timed<T> {
    /// The same moment, with the value borrowed.
    pub fn as_ref(&self) -> Timed<&T> {
        Timed { time: self.time, value: &self.value }
    }

    /// The same moment, with another value.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Timed<U> {
        Timed { time: self.time, value: change(self.value) }
    }
}
