use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2};
use sagoma_core::InstructionSet;

use crate::kernel::{Panel, ReferencePoints, exp, map_rows, multiply_add};

/// Radial basis function expansions: weighted sums of Gaussians around some points.
#[derive(Clone, Debug)]
pub(super) struct RadialSums {
    set: InstructionSet,
    points: ReferencePoints,
    /// A row for each point and a column for each sum.
    weights: Panel,
    gamma: f32,
}

impl RadialSums {
    pub(super) fn new(
        set: InstructionSet,
        points: ArrayView2<'_, f32>,
        weights: ArrayView2<'_, f32>,
        gamma: f32,
    ) -> Self {
        Self {
            set,
            points: ReferencePoints::new(set, points),
            weights: Panel::from_view(weights),
            gamma,
        }
    }

    pub(super) fn at(&self, samples: ArrayView2<'_, f32>) -> Array2<f32> {
        map_rows(samples, self.weights.columns(), |samples| {
            let mut kernel = self.points.measure(samples);
            dispatch!(self.set.level(), simd => gaussian(simd, self.gamma, &mut kernel));
            let mut sums = Panel::zeros(samples.nrows(), self.weights.columns());
            multiply_add(self.set, kernel.strided(), &self.weights, &mut sums);
            sums
        })
    }
}

#[simd]
pub(super) fn gaussian<S: Simd>(simd: S, gamma: f32, squares: &mut Panel) {
    for line in squares.lines_mut() {
        line.store(exp(simd, line.load(simd) * -gamma));
    }
}
