//! True times from faulty timestamps.
//!
//! A sound timestamp is a frame's time. Frames whose timestamps are missing, repeated, stalled or
//! out of line are held back, and spread evenly up to the next sound one, so that no fault moves
//! the frames after it. Only a clock that starts again, as where recordings are joined, does.

use std::collections::VecDeque;

use sagoma_core::Timestamp;

const SECOND: i64 = 1_000_000_000;
/// Timestamps this close are the same: a muxer that allows no repeats adds one tick to each.
const REPEAT: i64 = SECOND / 4000;
/// A timestamp this far from the one before, and [`JUMP_STEPS`] frames too, is a jump. The next
/// one shows whether it was a stray.
const JUMP: i64 = SECOND / 2;
const JUMP_STEPS: i64 = 4;
/// In a format that may be joined, a gap longer than this is a new clock, as it is to ffmpeg.
const DISCONTINUITY: i64 = 10 * SECOND;
/// Times are kept this far from overflow, whatever a file says: 73 years.
const FARTHEST: i64 = i64::MAX / 4;

/// What a long gap between timestamps means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gaps {
    /// Time passed.
    Kept,
    /// Another clock took over.
    Closed,
}

/// Takes the timestamp of each frame, in nanoseconds, and gives the times in the same order.
pub(super) struct Clock {
    gaps: Gaps,
    /// Added to each timestamp.
    shift: i64,
    /// The usual time from one frame to the next.
    step: i64,
    previous_stamp: Option<i64>,
    latest_time: Option<i64>,
    /// Frames that have no time yet.
    held: i64,
    /// The time to which one of them jumped, and how many were held before it.
    jump: Option<(i64, i64)>,
    times: VecDeque<i64>,
}

impl Clock {
    pub(super) fn new(fps: f64, gaps: Gaps) -> Self {
        Self {
            gaps,
            shift: 0,
            step: Timestamp::of_frame(1, fps).nanos().clamp(REPEAT, 1000 * SECOND),
            previous_stamp: None,
            latest_time: None,
            held: 0,
            jump: None,
            times: VecDeque::new(),
        }
    }

    pub(super) fn push(&mut self, stamp: Option<i64>) {
        let stamp = stamp.map(|stamp| stamp.clamp(-FARTHEST, FARTHEST));
        let previous = self.previous_stamp;
        self.previous_stamp = stamp.or(previous);
        if self.latest_time.is_none() {
            let stamp = stamp.unwrap_or(0);
            self.shift = (-stamp).max(0);
            return self.emit(stamp + self.shift);
        }
        let advances = |stamp: &i64| previous.is_none_or(|before| (stamp - before).abs() > REPEAT);
        let Some(stamp) = stamp.filter(advances) else { return self.held += 1 };
        if let Some((jumped, _)) = self.jump {
            let (time, latest) = (self.time_of(stamp), self.latest());
            if time > latest && time - latest < (time - jumped).abs() {
                self.jump = None;
            }
            self.accept_jump();
        }
        let (time, latest) = (self.time_of(stamp), self.latest());
        if (time - latest).abs() > JUMP.max(JUMP_STEPS * self.step) {
            self.jump = Some((time, self.held));
            self.held += 1;
        } else if time - latest > self.held * REPEAT {
            let held = std::mem::take(&mut self.held);
            self.interpolate(held, time);
        } else {
            self.held += 1;
        }
    }

    /// Gives a time to every frame that is held, at the usual rate.
    pub(super) fn flush(&mut self) {
        self.accept_jump();
        let held = std::mem::take(&mut self.held);
        self.extrapolate(held, self.step);
    }

    /// The time of the earliest frame that has not been given one, once it is known.
    pub(super) fn pop(&mut self) -> Option<Timestamp> {
        self.times.pop_front().map(Timestamp::from_nanos)
    }

    fn accept_jump(&mut self) {
        let Some((time, before)) = self.jump.take() else { return };
        self.held -= before + 1;
        let gap = time - self.latest();
        let longest = DISCONTINUITY.max(JUMP_STEPS * self.step) + before * self.step;
        if gap > 0 && (self.gaps == Gaps::Kept || gap <= longest) {
            self.interpolate(before, time);
        } else {
            self.extrapolate(before + 1, self.step);
            self.shift = (self.shift + (self.latest() - time)).clamp(-FARTHEST, FARTHEST);
        }
    }

    /// Spreads `count` frames from the latest time up to `time`, which goes to the one after.
    fn interpolate(&mut self, count: i64, time: i64) {
        let spacing = (time - self.latest()) / (count + 1);
        self.extrapolate(count, spacing.min(JUMP.max(self.step)));
        self.emit(time);
        self.step = spacing.min(JUMP_STEPS * self.step).clamp(REPEAT, 1000 * SECOND);
    }

    fn extrapolate(&mut self, count: i64, spacing: i64) {
        (0..count).for_each(|_| self.emit(self.latest() + spacing));
    }

    fn emit(&mut self, time: i64) {
        self.latest_time = Some(time);
        self.times.push_back(time);
    }

    fn time_of(&self, stamp: i64) -> i64 {
        (stamp + self.shift).clamp(-FARTHEST, FARTHEST)
    }

    fn latest(&self) -> i64 {
        self.latest_time.unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    fn nanos(gaps: Gaps, stamps: impl IntoIterator<Item = Option<i64>>) -> Vec<i64> {
        let mut clock = Clock::new(25.0, gaps);
        stamps.into_iter().for_each(|stamp| clock.push(stamp));
        clock.flush();
        std::iter::from_fn(|| clock.pop()).map(Timestamp::nanos).collect()
    }

    /// In tenths of a second, with -1 for no timestamp.
    fn tenths(gaps: Gaps, stamps: &[i64]) -> Vec<i64> {
        let stamps = stamps.iter().map(|&stamp| (stamp >= 0).then_some(stamp * SECOND / 10));
        nanos(gaps, stamps).iter().map(|time| (time * 10 + SECOND / 2) / SECOND).collect()
    }

    #[test]
    fn a_fault_moves_no_later_frame() {
        for stamps in [
            [0, 1, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11],
            [0, 1, 2, 2, 2, 2, 2, 2, 2, 2, 10, 11],
            [0, 0, 0, 0, 0, 5, 5, 5, 5, 5, 10, 10],
            [0, -1, -1, 3, -1, 5, 6, 7, 8, 9, -1, -1],
            [0, 1, 2, 900, 4, 5, 6, 7, 8, 0, 10, 11],
            [0, 1, 2, 3, 2, 5, 6, 7, 8, 9, 10, 11],
        ] {
            assert_eq!(tenths(Gaps::Kept, &stamps), (0..12).collect::<Vec<_>>(), "{stamps:?}");
        }
    }

    #[test]
    fn time_goes_on_where_the_clock_starts_again() {
        assert_eq!(tenths(Gaps::Kept, &[20, 21, 22, 0, 1, 2]), [20, 21, 22, 23, 24, 25]);
        assert_eq!(tenths(Gaps::Closed, &[0, 1, 500, 501, 520, 521]), [0, 1, 2, 3, 22, 23]);
        assert_eq!(tenths(Gaps::Kept, &[0, 1, 500, 501, 900]), [0, 1, 500, 501, 900]);
    }

    proptest! {
        #![proptest_config(strategies::seeded(256))]

        #[test]
        fn every_frame_gets_a_later_time(
            stamps in prop::collection::vec(
                prop::option::of(prop_oneof![any::<i64>(), 0..2 * SECOND, 0..4 * REPEAT]),
                0..40,
            ),
            gaps in prop_oneof![Just(Gaps::Kept), Just(Gaps::Closed)],
        ) {
            let times = nanos(gaps, stamps.clone());
            prop_assert_eq!(times.len(), stamps.len());
            prop_assert!(times.is_sorted_by(|earlier, later| earlier < later));
        }
    }
}
