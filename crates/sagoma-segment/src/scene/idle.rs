//! A cheap test that spares an empty and unchanging scene all the other stages.
//!
//! Some rows are compared with the least and the greatest levels that they have lately had while the
//! scene was empty, as in W4 (Haritaoglu, Harwood and Davis, 2000). A plain frame difference would
//! never be small, since compression makes edges flicker.

use fearless_simd::{dispatch, prelude::*, u8x64};
use fearless_simd_macros::simd;
use sagoma_core::{Frame, InstructionSet};
use serde::{Deserialize, Serialize};

/// One row in this many is compared. The smallest person spans five of them.
const ROW_STEP: usize = 3;
/// Bytes that are compared at once, and how many of them must differ in two successive rows.
const CHUNK: usize = 64;
const LEAST_CHANGES: u32 = 3;
/// A frame goes through all the stages at least this often, in seconds, to follow the light and to
/// find what is too faint for the comparison.
const LONGEST_PAUSE: f32 = 0.5;
/// The seconds in which each end of a range moves inwards by one level.
const NARROWING_SECONDS: f32 = 1.0;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct IdleGate {
    /// The range of each byte of the rows.
    low: Vec<u8>,
    high: Vec<u8>,
    /// A byte has changed when it is further than this outside its range. `None` unless the latest
    /// frame that was segmented was empty.
    tolerance: Option<u8>,
    /// Seconds since that frame, and since the ranges were narrowed.
    paused: f32,
    age: f32,
}

impl IdleGate {
    /// Takes a frame that was let through and found empty.
    pub(super) fn close(&mut self, frame: &Frame<'_>, tolerance: f32) {
        self.tolerance = Some(tolerance as u8);
        let Some(length) = self.row_length(frame) else {
            self.low.clear();
            frame.rows().step_by(ROW_STEP).for_each(|row| self.low.extend_from_slice(row));
            return self.high.clone_from(&self.low);
        };
        let step = (self.age / NARROWING_SECONDS) as u8;
        self.age %= NARROWING_SECONDS;
        let ranges = self.low.chunks_exact_mut(length).zip(self.high.chunks_exact_mut(length));
        for (row, (low, high)) in frame.rows().step_by(ROW_STEP).zip(ranges) {
            for ((&level, low), high) in row.iter().zip(low).zip(high) {
                *low = low.saturating_add(step).min(level);
                *high = high.saturating_sub(step).max(level);
            }
        }
    }

    /// The seconds since the last frame that was let through, or `None` if this one can be skipped.
    /// Once a frame has been let through, so are the rest until the gate is closed.
    pub(super) fn admit(
        &mut self,
        instructions: InstructionSet,
        frame: &Frame<'_>,
        seconds: f32,
    ) -> Option<f32> {
        (self.paused, self.age) = (self.paused.max(0.0) + seconds, self.age + seconds);
        let Some(tolerance) = self.tolerance else {
            self.low.clear();
            return Some(std::mem::take(&mut self.paused));
        };
        let may_skip = self.paused < LONGEST_PAUSE;
        if may_skip
            && !dispatch!(instructions.level(), simd => self.differs(simd, frame, tolerance))
        {
            return None;
        }
        self.tolerance = None;
        Some(std::mem::take(&mut self.paused))
    }

    /// The bytes in a row, if the ranges are of frames like this one and it is wide enough.
    fn row_length(&self, frame: &Frame<'_>) -> Option<usize> {
        let length = frame.size().width * frame.format().channels();
        let total = length * frame.size().height.div_ceil(ROW_STEP);
        (length >= CHUNK && [self.low.len(), self.high.len()] == [total; 2]).then_some(length)
    }

    #[simd]
    fn differs<S: Simd>(&self, simd: S, frame: &Frame<'_>, tolerance: u8) -> bool {
        let Some(length) = self.row_length(frame) else { return true };
        let mut above = vec![0_u64; length.div_ceil(CHUNK)];
        let ranges = self.low.chunks_exact(length).zip(self.high.chunks_exact(length));
        for (row, (low, high)) in frame.rows().step_by(ROW_STEP).zip(ranges) {
            for (chunk, above) in above.iter_mut().enumerate() {
                let start = (chunk * CHUNK).min(length - CHUNK);
                let now = u8x64::from_slice(simd, &row[start..][..CHUNK]);
                let low = u8x64::from_slice(simd, &low[start..][..CHUNK]);
                let high = u8x64::from_slice(simd, &high[start..][..CHUNK]);
                let outside = now.saturating_sub(high) | low.saturating_sub(now);
                let changed = outside.simd_gt(tolerance).to_bitmask();
                if (changed & std::mem::replace(above, changed)).count_ones() >= LEAST_CHANGES {
                    return true;
                }
            }
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    #[test]
    fn noise_is_skipped_for_half_a_second_and_a_small_figure_never() {
        for instructions in InstructionSet::available() {
            let (mut gate, empty) = (IdleGate::default(), frame(|_, _| WALL));
            let noisy = frame(|x, y| WALL.map(|level| level + ((x * y) % 9) as u8));
            gate.close(&empty.view(), 8.0);
            let admitted = [0; 5].map(|_| gate.admit(instructions, &noisy.view(), 0.125));
            assert_eq!(admitted, [None, None, None, Some(0.5), Some(0.125)]);
            for x in [0, 63, 157] {
                let figure = mask(&[Rect::new(x, 50, 3, 2 * ROW_STEP)]);
                let entered = frame(|x, y| if figure.get(x, y) { RED } else { WALL });
                gate.close(&empty.view(), 8.0);
                assert_eq!(gate.admit(instructions, &entered.view(), 0.125), Some(0.125));
            }
        }
    }

    #[test]
    fn an_edge_that_flickers_is_learnt_and_then_forgotten() {
        let (mut gate, instructions) = (IdleGate::default(), InstructionSet::default());
        let [calm, flickering] =
            [0, 20].map(|step| frame(|x, _| WALL.map(|level| level + step * u8::from(x == 70))));
        let mut is_skipped = |frame: &sagoma_core::FrameBuf, seconds| {
            let admitted = gate.admit(instructions, &frame.view(), seconds);
            admitted.inspect(|_| gate.close(&frame.view(), 8.0)).is_none()
        };
        let skipped = [&calm, &flickering, &calm, &flickering].map(|frame| is_skipped(frame, 0.04));
        assert_eq!(skipped, [false, false, true, true]);
        assert!(!is_skipped(&calm, 30.0) && !is_skipped(&flickering, 0.04));
    }
}
