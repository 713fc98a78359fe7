//! Guesses which samples will be support vectors, so that the solver need see no others.
//!
//! The guess comes from greedy coordinate ascent on the dual, in single precision and to a coarse
//! tolerance. That the coefficients must sum to 0 is left to the method of multipliers. The guess
//! decides only how long solving takes: the solver computes every coefficient, and is given any
//! sample that the guess missed.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{ArrayView2, Axis, aview1, s};
use sagoma_core::InstructionSet;

use super::radial::gaussian;
use crate::kernel::{Line, Panel, ReferencePoints, lowest};

/// The weight of the penalty, which amounts to a constant added to the kernel. From 0.05 to 1 it
/// hardly changes the time.
const PENALTY: f32 = 0.1;
/// The ascent ends when no coefficient would move a margin by more than this.
const TOLERANCE: f32 = 0.05;
/// Nor does it take more steps than this for each sample.
const STEPS_PER_SAMPLE: usize = 8;

/// The samples, packed once for all the classes.
pub(super) struct Screening<'a> {
    set: InstructionSet,
    samples: ArrayView2<'a, f32>,
    points: ReferencePoints,
    gamma: f32,
}

impl<'a> Screening<'a> {
    pub(super) fn new(set: InstructionSet, samples: ArrayView2<'a, f32>, gamma: f32) -> Self {
        Self { set, samples, points: ReferencePoints::new(set, samples), gamma }
    }

    /// The rough margin of each sample, given the bound on its coefficient: its cost, with the sign
    /// of its side. A sample that has a coefficient is given a margin of at most 1.
    pub(super) fn margins(&self, bounds: &[f32]) -> Vec<f32> {
        let row = |cell: fn(f32) -> f32| {
            Panel::from_view(aview1(bounds).mapv(cell).insert_axis(Axis(0)).view())
        };
        // What each decision value lacks of its target, and how far each coefficient may move.
        let mut residuals = row(f32::signum);
        let (mut down, mut up) = (row(|bound| bound.min(0.0)), row(|bound| bound.max(0.0)));
        let (mut losses, mut kernel_rows) = (row(|_| 0.0), vec![None; bounds.len()]);
        let (mut chosen, mut sum) = (0, 0.0);
        for _ in 0..STEPS_PER_SAMPLE * bounds.len() {
            let wanted = residuals.row(0)[chosen] / (1.0 + PENALTY);
            let step = wanted.clamp(down.row(0)[chosen], up.row(0)[chosen]);
            down.row_mut(0)[chosen] = (down.row(0)[chosen] - step).min(0.0);
            up.row_mut(0)[chosen] = (up.row(0)[chosen] - step).max(0.0);
            let kernel = kernel_rows[chosen].get_or_insert_with(|| self.kernel_row(chosen));
            let room = [down.lines(), up.lines()];
            chosen = dispatch!(self.set.level(), simd => {
                advance(simd, step, kernel.lines(), room, residuals.lines_mut(), losses.lines_mut());
                lowest(simd, losses.row(0))
            });
            sum += step;
            if -losses.row(0)[chosen] < TOLERANCE.min(0.5 * bounds[chosen].abs()) {
                // The intercept takes over what the penalty has been supplying.
                let shift = PENALTY * sum;
                if shift.abs() < TOLERANCE {
                    break;
                }
                residuals.row_mut(0).iter_mut().for_each(|residual| *residual -= shift);
            }
        }
        let margin = |(i, bound): (usize, &f32)| {
            let margin = 1.0 - bound.signum() * residuals.row(0)[i];
            let size = if *bound > 0.0 { -down.row(0)[i] } else { up.row(0)[i] };
            if size > 0.0 { margin.min(1.0) } else { margin }
        };
        bounds.iter().enumerate().map(margin).collect()
    }

    fn kernel_row(&self, row: usize) -> Panel {
        let mut kernel = self.points.measure(self.samples.slice(s![row..=row, ..]));
        dispatch!(self.set.level(), simd => gaussian(simd, self.gamma, &mut kernel));
        kernel
    }
}

/// Takes `step` along one coordinate, and writes minus the size of the best step along each.
#[simd]
fn advance<S: Simd>(
    simd: S,
    step: f32,
    kernel: &[Line],
    [down, up]: [&[Line]; 2],
    residuals: &mut [Line],
    losses: &mut [Line],
) {
    let room = down.iter().zip(up);
    for (((residual, loss), kernel), (down, up)) in
        residuals.iter_mut().zip(losses).zip(kernel).zip(room)
    {
        let left: f32x16<S> = (kernel.load(simd) + PENALTY).mul_add(-step, residual.load(simd));
        residual.store(left);
        loss.store(-left.max(down.load(simd)).min(up.load(simd)).abs());
    }
}
