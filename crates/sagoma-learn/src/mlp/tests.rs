use ndarray::Axis;
use proptest::collection::vec;
use proptest::prelude::*;
use sagoma_core::strategies;

use super::trainer::Trainer;
use super::*;
use crate::testing::{assert_close, clumps, uniform};

/// The weights of each layer in `f64`, with its biases as one more row.
type Twin = Vec<Array2<f64>>;

fn twin(layers: &[Layer]) -> Twin {
    let join = |Layer { weights, biases }: &Layer| {
        ndarray::concatenate![Axis(0), weights.view(), biases.view().insert_axis(Axis(0))]
    };
    layers.iter().map(|layer| join(layer).mapv(f64::from)).collect()
}

fn forward(twin: &Twin, samples: &Array2<f32>) -> Array2<f64> {
    twin.iter().fold(samples.mapv(f64::from), |inputs, layer| {
        let (weights, biases) = layer.view().split_at(Axis(0), inputs.ncols());
        (inputs.dot(&weights) + biases).mapv(|sum| 1.7159 * (2.0 * sum / 3.0).tanh())
    })
}

fn loss(twin: &Twin, samples: &Array2<f32>, labels: &[usize], decay: f32) -> f64 {
    let target = |row: usize, class| if labels[row] == class { 0.95 } else { -0.95 };
    let outputs = forward(twin, samples);
    let errors = outputs.indexed_iter().map(|((row, class), y)| (y - target(row, class)).powi(2));
    let norms = twin.iter().map(|layer| layer.slice(ndarray::s![..-1, ..]).pow2().sum());
    (errors.sum::<f64>() / labels.len() as f64 + f64::from(decay) * norms.sum::<f64>()) / 2.0
}

/// One step of the rule, with the gradient taken by central differences.
fn step(twin: &mut Twin, velocity: &mut Twin, params: &MlpParams, loss: impl Fn(&Twin) -> f64) {
    const NUDGE: f64 = 1e-5;
    let mut nudged = twin.clone();
    for (layer, velocity) in velocity.iter_mut().enumerate() {
        for (cell, velocity) in velocity.indexed_iter_mut() {
            let [above, below] = [NUDGE, -NUDGE].map(|nudge| {
                nudged[layer][cell] = twin[layer][cell] + nudge;
                loss(&nudged)
            });
            nudged[layer][cell] = twin[layer][cell];
            let gradient = (above - below) / (2.0 * NUDGE);
            *velocity = f64::from(params.momentum) * *velocity - f64::from(params.rate) * gradient;
        }
    }
    twin.iter_mut().zip(velocity).for_each(|(layer, velocity)| *layer += &*velocity);
}

fn random_layers(hidden: &[usize], seed: u64) -> Vec<Layer> {
    let layer = |sizes: &[usize]| Layer {
        weights: uniform(sizes[0], sizes[1], seed) * 0.5,
        biases: uniform(1, sizes[1], !seed).remove_axis(Axis(0)),
    };
    [&[5], hidden, &[3]].concat().windows(2).map(layer).collect()
}

proptest! {
    #![proptest_config(strategies::seeded(24))]

    #[test]
    fn steps_follow_finite_differences(
        hidden in vec(1..20_usize, 0..3),
        batch in prop_oneof![Just(1), 2..12_usize],
        seed: u64,
    ) {
        let params = MlpParams { rate: 0.5, momentum: 0.3, weight_decay: 0.1, ..<_>::default() };
        let ((samples, labels), layers) = (clumps(batch, 5, 3, seed), random_layers(&hidden, seed));
        let mut expected = twin(&layers);
        let mut velocity = expected.iter().map(|layer| layer * 0.0).collect();
        for _ in 0..2 {
            let loss = |twin: &Twin| loss(twin, &samples, &labels, params.weight_decay);
            step(&mut expected, &mut velocity, &params, loss);
        }
        for set in InstructionSet::available() {
            let mut trainer = Trainer::new(set, &params, &layers);
            let rows = Vec::from_iter(0..batch);
            let error = f64::from(trainer.step(samples.view(), &labels, &rows));
            let first_loss = loss(&twin(&layers), &samples, &labels, 0.0);
            prop_assert!((error / (2 * batch) as f64 - first_loss).abs() < 1e-4);
            trainer.step(samples.view(), &labels, &rows);
            for (found, expected) in twin(&trainer.layers()).iter().zip(&expected) {
                prop_assert!((found - expected).iter().all(|gap| gap.abs() < 1e-4), "{set}");
            }
        }
    }

    #[test]
    fn outputs_match_their_twin(hidden in vec(1..40_usize, 0..4), seed: u64) {
        let (layers, samples) = (random_layers(&hidden, seed), uniform(70, 5, seed) * 3.0);
        let expected = forward(&twin(&layers), &samples).mapv(|y| y as f32);
        let mlp = Mlp::from_parts(MlpParts { layers, convergence: <_>::default() }).unwrap();
        assert_close(mlp.decision_values(samples.view()).unwrap().view(), expected.view(), 1e-4);
    }
}

#[test]
fn a_problem_beyond_the_network_is_reported_as_not_converged() {
    let corners = ndarray::array![[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
    let convergence =
        MlpParams::paper().train(corners.view(), &[0, 1, 1, 0]).unwrap().convergence();
    assert!(!convergence.converged && convergence.residual > 0.5);
}

#[test]
fn refining_goes_on_from_where_training_stopped() {
    let (samples, labels) = (ndarray::array![[1.0, 0.0], [0.0, 1.0]], [0, 1]);
    let params = MlpParams { passes: 3, tolerance: 0.0, ..MlpParams::default() };
    let begun = params.train(samples.view(), &labels).unwrap();
    let refined = params.refine(&begun, samples.view(), &labels).unwrap();
    assert!(refined.convergence().residual < begun.convergence().residual);
    assert!(params.refine(&begun, samples.view(), &[0, 2]).is_err());
    assert!(params.refine(&begun, ndarray::array![[1.0], [2.0]].view(), &labels).is_err());
}

#[test]
fn divergence_is_an_error() {
    let (samples, labels) = clumps(20, 3, 2, 0);
    let params = MlpParams { rate: 10.0, weight_decay: 10.0, ..MlpParams::default() };
    assert!(matches!(params.train(samples.view(), &labels), Err(Error::Numerical { .. })));
}
