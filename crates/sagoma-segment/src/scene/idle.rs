//! Frame differencing, which spares an empty and unchanging scene all the other stages.

use fearless_simd::{dispatch, prelude::*, u8x64};
use fearless_simd_macros::simd;
use sagoma_core::{Frame, InstructionSet};
use serde::{Deserialize, Serialize};

/// One row in this many is compared. The smallest person spans five of them.
const ROW_STEP: usize = 3;
/// Bytes that are compared at once, and how many of them must differ.
const CHUNK: usize = 64;
const LEAST_CHANGES: u32 = 3;
/// A frame goes through all the stages at least this often, in seconds, to follow the light and to
/// find what is too faint for the comparison.
const LONGEST_PAUSE: f32 = 0.5;

/// Some rows of the latest frame that was segmented, if it was empty.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct IdleGate {
    rows: Vec<u8>,
    /// A byte has changed when it differs by more than this.
    tolerance: u8,
    /// Seconds since that frame.
    paused: f32,
}

impl IdleGate {
    /// Takes an empty frame to compare the next ones with.
    pub(super) fn close(&mut self, frame: &Frame<'_>, tolerance: f32) {
        self.rows.clear();
        frame.rows().step_by(ROW_STEP).for_each(|row| self.rows.extend_from_slice(row));
        self.tolerance = tolerance as u8;
    }

    /// The seconds since the last frame that was let through, or `None` if this one can be skipped.
    /// Once a frame has been let through, so are the rest.
    pub(super) fn admit(
        &mut self,
        instructions: InstructionSet,
        frame: &Frame<'_>,
        seconds: f32,
    ) -> Option<f32> {
        self.paused = self.paused.max(0.0) + seconds;
        let may_skip = !self.rows.is_empty() && self.paused < LONGEST_PAUSE;
        if may_skip && !dispatch!(instructions.level(), simd => self.differs(simd, frame)) {
            return None;
        }
        self.rows.clear();
        Some(std::mem::take(&mut self.paused))
    }

    #[simd]
    fn differs<S: Simd>(&self, simd: S, frame: &Frame<'_>) -> bool {
        let length = frame.size().width * frame.format().channels();
        if length < CHUNK || self.rows.len() != length * frame.size().height.div_ceil(ROW_STEP) {
            return true;
        }
        for (now, before) in frame.rows().step_by(ROW_STEP).zip(self.rows.chunks_exact(length)) {
            for start in (0..length).step_by(CHUNK).map(|start| start.min(length - CHUNK)) {
                let now = u8x64::from_slice(simd, &now[start..][..CHUNK]);
                let before = u8x64::from_slice(simd, &before[start..][..CHUNK]);
                let changed = (now.max(before) - now.min(before)).simd_gt(self.tolerance);
                if changed.to_bitmask().count_ones() >= LEAST_CHANGES {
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
                let figure = mask(&[Rect::new(x, 50, 3, 3)]);
                let entered = frame(|x, y| if figure.get(x, y) { RED } else { WALL });
                gate.close(&empty.view(), 8.0);
                assert_eq!(gate.admit(instructions, &entered.view(), 0.125), Some(0.125));
            }
        }
    }
}
