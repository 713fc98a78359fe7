//! The activation function, and the forward pass of a layer.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Axis;
use sagoma_core::InstructionSet;

use super::Layer;
use crate::kernel::{Line, Panel, Strided, exp, multiply_add};

/// With this and [`STEEPNESS`], a unit maps ±1 to ±1, so standard inputs give standard outputs.
pub(super) const AMPLITUDE: f32 = 1.7159;
pub(super) const STEEPNESS: f32 = 2.0 / 3.0;

/// A [`Layer`] as the kernels take it.
#[derive(Clone, Debug)]
pub(super) struct PackedLayer {
    pub(super) weights: Panel,
    /// A single row.
    pub(super) biases: Panel,
}

impl PackedLayer {
    pub(super) fn new(layer: &Layer) -> Self {
        let biases = Panel::from_view(layer.biases.view().insert_axis(Axis(0)));
        Self { weights: Panel::from_view(layer.weights.view()), biases }
    }

    pub(super) fn unpack(&self) -> Layer {
        Layer {
            weights: self.weights.view().to_owned(),
            biases: self.biases.row(0).to_vec().into(),
        }
    }

    pub(super) fn forward(&self, set: InstructionSet, inputs: Strided<'_>, outputs: &mut Panel) {
        outputs.repeat(&self.biases, inputs.rows());
        multiply_add(set, inputs, &self.weights, outputs);
        dispatch!(set.level(), simd => activate(simd, outputs.lines_mut()));
    }
}

/// It keeps 0 at 0, so the padding of a panel stays clear.
#[simd]
fn activate<S: Simd>(simd: S, lines: &mut [Line]) {
    for line in lines {
        let power = exp(simd, line.load(simd) * (2.0 * STEEPNESS));
        line.store((power - 1.0) / (power + 1.0) * AMPLITUDE);
    }
}

/// The derivative of a unit, from its output.
#[inline(always)]
pub(super) fn slope<S: Simd>(output: f32x16<S>) -> f32x16<S> {
    (output * output).mul_add(-STEEPNESS / AMPLITUDE, STEEPNESS * AMPLITUDE)
}
