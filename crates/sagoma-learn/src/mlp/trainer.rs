//! One step of backpropagation.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::ArrayView2;
use sagoma_core::InstructionSet;

use super::network::{PackedLayer, slope};
use super::{Layer, MlpParams};
use crate::kernel::{Line, Panel, multiply_add};

/// Short of the units' limit, so that weights need not grow without end to reach it.
pub(super) const TARGET: f32 = 0.95;

/// A network in training, with buffers that its steps reuse.
pub(super) struct Trainer<'a> {
    set: InstructionSet,
    params: &'a MlpParams,
    layers: Vec<PackedLayer>,
    /// What momentum carries into the next step.
    velocities: Vec<PackedLayer>,
    /// The batch, then the outputs of each layer.
    signals: Vec<Panel>,
    /// The backpropagated error of each sample at each unit of one layer, times the rate.
    deltas: Panel,
    earlier_deltas: Panel,
    transposed_weights: Panel,
}

impl<'a> Trainer<'a> {
    pub(super) fn new(set: InstructionSet, params: &'a MlpParams, layers: &[Layer]) -> Self {
        let at_rest = |layer: &Layer| {
            let (inputs, units) = layer.weights.dim();
            PackedLayer { weights: Panel::zeros(inputs, units), biases: Panel::zeros(1, units) }
        };
        Self {
            set,
            params,
            layers: layers.iter().map(PackedLayer::new).collect(),
            velocities: layers.iter().map(at_rest).collect(),
            signals: vec![Panel::default(); layers.len() + 1],
            deltas: Panel::default(),
            earlier_deltas: Panel::default(),
            transposed_weights: Panel::default(),
        }
    }

    pub(super) fn layers(&self) -> Vec<Layer> {
        self.layers.iter().map(PackedLayer::unpack).collect()
    }

    /// Learns from some rows, and gives the sum of the squared errors that they had.
    pub(super) fn step(
        &mut self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        rows: &[usize],
    ) -> f32 {
        let (set, depth) = (self.set, self.layers.len());
        self.signals[0].reset(rows.len(), samples.ncols());
        self.deltas.reset(rows.len(), self.layers[depth - 1].biases.columns());
        for (turn, &row) in rows.iter().enumerate() {
            self.signals[0].set_row(turn, samples.row(row));
            let targets = self.deltas.row_mut(turn);
            targets.fill(-TARGET);
            targets[labels[row]] = TARGET;
        }
        for (index, layer) in self.layers.iter().enumerate() {
            let (inputs, outputs) = self.signals.split_at_mut(index + 1);
            layer.forward(set, inputs[index].strided(), &mut outputs[0]);
        }

        let (outputs, rate) = (&self.signals[depth], self.params.rate / rows.len() as f32);
        let error = dispatch!(set.level(), simd => compare(simd, outputs, rate, &mut self.deltas));
        (0..depth).rev().for_each(|index| self.backward(index));
        error
    }

    /// Moves a layer by `deltas`, which then become those of the layer before it.
    fn backward(&mut self, index: usize) {
        let (set, inputs) = (self.set, &self.signals[index]);
        let (layer, velocity) = (&mut self.layers[index], &mut self.velocities[index]);
        if index > 0 {
            let earlier = &mut self.earlier_deltas;
            self.transposed_weights.assign(layer.weights.view().t());
            earlier.reset(inputs.rows(), inputs.columns());
            multiply_add(set, self.deltas.strided(), &self.transposed_weights, earlier);
            dispatch!(set.level(), simd => scale_by_slopes(simd, inputs, earlier));
        }
        multiply_add(set, inputs.strided().transposed(), &self.deltas, &mut velocity.weights);
        let MlpParams { rate, momentum, weight_decay, .. } = *self.params;
        dispatch!(set.level(), simd => {
            add_rows(simd, &self.deltas, velocity.biases.lines_mut());
            advance(simd, &mut layer.weights, &mut velocity.weights, momentum, rate * weight_decay);
            advance(simd, &mut layer.biases, &mut velocity.biases, momentum, 0.0);
        });
        std::mem::swap(&mut self.deltas, &mut self.earlier_deltas);
    }
}

/// Turns `targets` into the deltas of the output layer, and gives the sum of the squared errors.
#[simd]
fn compare<S: Simd>(simd: S, outputs: &Panel, rate: f32, targets: &mut Panel) -> f32 {
    let mut squares = f32x16::splat(simd, 0.0);
    for (target, output) in targets.lines_mut().iter_mut().zip(outputs.lines()) {
        let error = target.load(simd) - output.load(simd);
        squares = error.mul_add(error, squares);
        target.store(error * slope(output.load(simd)) * rate);
    }
    squares.reduce_sum()
}

#[simd]
fn scale_by_slopes<S: Simd>(simd: S, outputs: &Panel, deltas: &mut Panel) {
    for (delta, output) in deltas.lines_mut().iter_mut().zip(outputs.lines()) {
        delta.store(delta.load(simd) * slope(output.load(simd)));
    }
}

#[simd]
fn add_rows<S: Simd>(simd: S, rows: &Panel, sums: &mut [Line]) {
    for row in rows.lines().chunks_exact(sums.len()) {
        for (sum, line) in sums.iter_mut().zip(row) {
            sum.store(sum.load(simd) + line.load(simd));
        }
    }
}

/// A momentum update: applies `velocity`, and decays it for the next step.
#[simd]
fn advance<S: Simd>(simd: S, weights: &mut Panel, velocity: &mut Panel, momentum: f32, decay: f32) {
    /// The velocity of a weight whose input stays at 0 would otherwise fade into slow subnormals.
    const SLOWEST: f32 = 1e-30;

    let zero = f32x16::splat(simd, 0.0);
    for (weight, velocity) in weights.lines_mut().iter_mut().zip(velocity.lines_mut()) {
        let step = weight.load(simd).mul_add(-decay, velocity.load(simd));
        weight.store(weight.load(simd) + step);
        velocity.store(step.abs().simd_lt(SLOWEST).select(zero, step * momentum));
    }
}
