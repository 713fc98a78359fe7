//! Counting the repetitions of a movement, as it goes on.

mod signal;
mod swings;
#[cfg(test)]
mod tests;

use sagoma_core::{Timed, Timestamp};

pub use signal::PoseSample;

use crate::window::median_of_three;
use swings::{Row, Swings};

/// Seconds between the rows of the resampled signal.
const STEP: f64 = 0.05;
/// The most rows that are kept: half a minute.
const CAPACITY: usize = 600;
/// The most rows that bridge a gap between samples. The rest of a gap is cut out.
const LONGEST_BRIDGE: usize = 8;
/// Rows on each side over which the size of the body is averaged.
const SIZE_RADIUS: usize = 40;
/// A swing under this share of those already settled is a fidget during a rest.
const FIDGET: f32 = 0.4;

/// A streaming repetition counter, for joints or silhouettes, in constant memory.
///
/// The body's coordinates are projected on their principal axis of movement, and the swings of
/// that curve are found by peak detection with hysteresis. Two swings, out and back, make a
/// repetition. No period is assumed, so the tempo may change and pauses may be of any length. One
/// repetition may take from about 0.3 to 15 seconds.
///
/// ```
/// use sagoma_represent::{PoseSample, RepetitionCounter, Run, Silhouette, Timestamp};
///
/// // A bar that shrinks and grows five times, faster and faster.
/// let mut counter = RepetitionCounter::default();
/// for frame in 0..=200 {
///     let turns = 5.0 * (frame as f32 / 200.0).powf(1.5);
///     let top = 30.0 - 20.0 * (turns * std::f32::consts::TAU).cos();
///     let bar: Silhouette = (top as usize..100).map(|y| Run::new(y, 40..60)).collect();
///     counter.push(Timestamp::of_frame(frame, 25.0), PoseSample::from_silhouette(&bar).unwrap());
/// }
/// assert_eq!(counter.count(), Some(5));
/// ```
#[derive(Clone, Debug, Default)]
pub struct RepetitionCounter {
    /// The recent samples, one every [`STEP`].
    recent: Vec<PoseSample>,
    latest: Option<Timed<PoseSample>>,
    /// Seconds from the latest sample to the next row.
    due: f64,
    /// The swings that ended before `recent`, and their usual size.
    settled: (usize, f32),
}

impl RepetitionCounter {
    /// Takes the next frame. One that is no later than the last is ignored. So is a silhouette
    /// once joints have been given, since the two cannot be compared.
    pub fn push(&mut self, time: Timestamp, sample: PoseSample) {
        if !sample.is_sound() {
            return;
        }
        match self.latest {
            Some(last) if time <= last.time || last.value.from_joints && !sample.from_joints => {
                return;
            }
            Some(last) if last.value.from_joints == sample.from_joints => {
                let gap = time.seconds_since(last.time).min(LONGEST_BRIDGE as f64 * STEP);
                while self.due <= gap {
                    self.recent.push(mix(&last.value, &sample, (self.due / gap) as f32));
                    self.due += STEP;
                }
                self.due -= gap;
            }
            _ => {
                let swings = self.settled.0 + self.swings().spans.len();
                *self = Self { settled: (swings, 0.0), ..Self::default() };
            }
        }
        self.latest = Some(Timed { time, value: sample });
        if self.recent.len() >= CAPACITY {
            self.settle();
        }
    }

    /// The repetitions completed so far, or `None` if the movement has not been done twice.
    ///
    /// The last half minute is judged afresh, so a count can be revised downwards.
    pub fn count(&self) -> Option<u32> {
        let count = (self.settled.0 + self.swings().spans.len()) / 2;
        (count >= 2).then(|| u32::try_from(count).unwrap_or(u32::MAX))
    }

    /// Counts the swings of the older half for good, and forgets their rows.
    fn settle(&mut self) {
        let (Swings { spans, size, .. }, half) = (self.swings(), CAPACITY / 2);
        // A swing that straddles the middle is settled whole, unless it is the last.
        let begun = spans.iter().filter(|span| span.start < half && span.end < CAPACITY * 9 / 10);
        let (count, end) = begun.fold((0, 0), |(count, _), span| (count + 1, span.end));
        if count > 0 {
            self.settled = (self.settled.0 + count, size);
        }
        self.recent.drain(..end.max(half));
    }

    fn swings(&self) -> Swings {
        Swings::find(&median_of_three(&self.normalised()), FIDGET * self.settled.1)
    }

    /// The rows in body heights. The first channel sums its changes, since its origin is arbitrary.
    fn normalised(&self) -> Vec<Row> {
        let mut elevation = 0.0;
        let row = |(index, sample): (usize, &PoseSample)| {
            let near = &self.recent
                [index.saturating_sub(SIZE_RADIUS)..self.recent.len().min(index + SIZE_RADIUS)];
            let size = near.iter().map(|sample| sample.size).sum::<f32>() / near.len() as f32;
            let mut row = sample.values.map(|value| value / size);
            elevation += row[0] - self.recent[index.saturating_sub(1)].values[0] / size;
            row[0] = elevation;
            row
        };
        self.recent.iter().enumerate().map(row).collect()
    }
}

fn mix(from: &PoseSample, to: &PoseSample, share: f32) -> PoseSample {
    let mix = |from: f32, to: f32| from + share * (to - from);
    let values = std::array::from_fn(|channel| mix(from.values[channel], to.values[channel]));
    PoseSample { values, size: mix(from.size, to.size), ..*to }
}
