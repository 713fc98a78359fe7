use nalgebra::DMatrix;
use ndarray::{Array2, Axis, array, s};
use proptest::prelude::*;
use sagoma_core::{InstructionSet, strategies};

use super::landmarks::{QuantisedLandmarks, norms, steps};
use super::*;
use crate::testing::{assert_close, clumps};

fn reversal(features: usize) -> Mirror {
    Mirror { partners: (0..features).rev().collect(), likeness: 0.8 }
}

/// The scores of `queries` from the module's equations, solved by LU on the chosen landmarks.
fn naive_scores(model: &Ridge, chosen: &[usize], lambda: f64, queries: &[usize]) -> Array2<f32> {
    let RidgeParts { landmarks, labels, gamma, mirror, .. } = model.parts();
    let cells = landmarks.mapv(f64::from);
    let kernel = |i: usize, j: usize| {
        let bump = |x| (-f64::from(*gamma) * (&cells.row(j) - &x).pow2().sum()).exp();
        let likeness = f64::from(mirror.as_ref().unwrap().likeness);
        bump(cells.row(i)) + likeness * bump(cells.slice(s![i, ..;-1]))
    };
    let n = chosen.len();
    let system = DMatrix::from_fn(n, n, |i, j| kernel(chosen[i], chosen[j]));
    let targets = DMatrix::from_fn(n, model.classes(), |i, c| f64::from(labels[chosen[i]] == c));
    let weights = (system + DMatrix::identity(n, n) * lambda).lu().solve(&targets).unwrap();
    let scores = DMatrix::from_fn(queries.len(), n, |i, j| kernel(queries[i], chosen[j])) * weights;
    Array2::from_shape_fn(scores.shape(), |cell| scores[cell] as f32)
}

#[test]
fn scores_and_left_out_scores_match_a_direct_solution() {
    let (samples, labels) = clumps(120, 70, 3, 1);
    let groups = Vec::from_iter((0..120).map(|i| i / 30));
    let params = RidgeParams { mirror: Some(reversal(70)), ..Default::default() };
    let (model, held_out) = params.train_and_test(samples.view(), &labels, &groups).unwrap();
    let (all, lambda) = (Vec::from_iter(0..120), params.regularisation.into());
    let scores = model.decision_values(samples.view()).unwrap();
    assert_close(scores.view(), naive_scores(&model, &all, lambda, &all).view(), 1e-3);

    let left_out = Array2::from_shape_fn((30, 3), |(i, c)| held_out[i].as_ref().unwrap().scores[c]);
    let refitted = naive_scores(&model, &all[30..], lambda, &all[..30]);
    assert_close(left_out.view(), refitted.view(), 1e-3);
}

#[test]
fn a_class_of_one_group_cannot_be_tested() {
    let samples = array![[0.0], [0.1], [1.0]];
    let tested = RidgeParams::default().train_and_test(samples.view(), &[0, 0, 1], &[0, 1, 1]);
    let untested = Vec::from_iter(tested.unwrap().1.iter().map(Option::is_none));
    assert_eq!(untested, [false, false, true]);
}

#[test]
fn mirror_images_share_a_class_unless_taught_apart() {
    let params = RidgeParams { mirror: Some(reversal(3)), ..Default::default() };
    let (left, right, lean) = ([1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, 0.3, 0.4]);
    let queries = array![left, right];
    let shared = params.train(array![left, lean].view(), &[0, 1]).unwrap();
    assert_eq!(shared.classify(queries.view()).unwrap(), [0, 0]);
    let apart = params.train(array![left, lean, right].view(), &[0, 1, 2]).unwrap();
    assert_eq!(apart.classify(queries.view()).unwrap(), [0, 2]);
}

#[test]
fn many_samples_keep_few_landmarks_from_every_class() {
    let (samples, labels) = clumps(1500, 12, 3, 2);
    let unequal = Vec::from_iter((0..1500).filter(|&i| labels[i] != 2 || i < 30));
    let taught = Vec::from_iter(unequal.iter().map(|&i| labels[i]));
    let params = RidgeParams { landmarks: 24, ..Default::default() };
    let model = params.train(samples.select(Axis(0), &unequal).view(), &taught).unwrap();
    assert_eq!(model.parts().labels.iter().filter(|&&label| label == 2).count(), 8);
    assert_eq!(model.classify(samples.view()).unwrap(), labels);
}

#[test]
fn a_mirror_must_pair_its_features() {
    let mirror = Some(Mirror { partners: vec![1, 2, 0], likeness: 0.5 });
    let refused =
        RidgeParams { mirror, ..Default::default() }.train(Array2::eye(3).view(), &[0, 1, 0]);
    assert!(matches!(refused, Err(Error::Setting { name: "partners", .. })));
}

proptest! {
    #![proptest_config(strategies::seeded(24))]

    #[test]
    fn distances_equal_their_twin(count in 1..10_usize, features in 1..200_usize, seed: u64) {
        let samples = clumps(count + 3, features, 2, seed).0;
        let (origin, step, mirror) = (-1.0, 0.01, reversal(features));
        let whole = samples.mapv(|value| steps(value, origin, step));
        let landmarks = whole.slice(s![..count, ..]).mapv(|step| step.clamp(0, 255) as u8);
        let (landmarks, mirror) = (landmarks.view(), Some(&mirror));
        let quantised = QuantisedLandmarks { landmarks, norms: &norms(landmarks), origin, step, mirror };
        let twin = Array2::from_shape_fn((count + 3, count), |(i, j)| {
            [whole.row(i), whole.slice(s![i, ..;-1])].map(|x| {
                (x.mapv(i64::from) - landmarks.row(j).mapv(i64::from)).mapv(|d| d * d).sum() as f32
            })
        });
        for set in InstructionSet::available() {
            prop_assert_eq!(&quantised.measure_with(set, samples.view()).squares, &twin, "{}", set);
        }
    }
}

#[test]
fn beyond_the_landmarks_no_sample_is_tested_by_its_own_group() {
    // Each group has a cluster for each class, and in the last the classes are swapped.
    let (labels, groups) =
        (Vec::from_iter((0..160).map(|i| i % 2)), Vec::from_iter((0..160).map(|i| i / 40)));
    let samples = ndarray::Array2::from_shape_fn((160, 2), |(i, column)| match column {
        0 => f32::from((labels[i] == 1) != (groups[i] == 3)) * 4.0 + (i % 7) as f32 * 0.05,
        _ => groups[i] as f32 * 0.5,
    });
    let params = RidgeParams { landmarks: 48, ..RidgeParams::default() };
    let (model, held_out) = params.train_and_test(samples.view(), &labels, &groups).unwrap();
    let alone = params.train_in_groups(samples.view(), &labels, &groups).unwrap();
    let difference = model.decision_values(samples.view()).unwrap()
        - alone.decision_values(samples.view()).unwrap();
    assert!(difference.iter().all(|difference| difference.abs() < 1e-3));
    let right = |i: usize| held_out[i].as_ref().unwrap().scores.best() == Some(labels[i]);
    assert!((40..80).all(right) && !(120..160).any(right));
}
