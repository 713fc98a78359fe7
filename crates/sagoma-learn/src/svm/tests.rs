use ndarray::{array, s};
use proptest::prelude::*;
use sagoma_core::strategies;

use super::*;
use crate::testing::{assert_close, clumps, squared_distances, uniform};

proptest! {
    #![proptest_config(strategies::seeded(12))]

    #[test]
    fn radial_sums_match_their_twin(count in 1..50_usize, gamma in 0.01..30.0_f32, seed: u64) {
        let (points, samples) = (uniform(count, 4, seed), uniform(70, 4, !seed));
        let weights = uniform(count, 3, seed);
        let expected = (squared_distances(&samples, &points) * -gamma).exp().dot(&weights);
        for set in InstructionSet::available() {
            let sums = RadialSums::new(set, points.view(), weights.view(), gamma);
            assert_close(sums.at(samples.view()).view(), expected.view(), 1e-4);
        }
    }

    #[test]
    fn the_working_set_gives_the_optimum_of_all_the_samples(power in -3..3, seed: u64) {
        let (samples, labels) = clumps(240, 3, 3, seed);
        let samples = samples + uniform(240, 3, !seed) * 0.6;
        let params = SvmParams { c: 5.0_f32.powi(power), tolerance: 1e-4, ..SvmParams::default() };
        let svm = params.train(samples.view(), &labels).unwrap();
        prop_assert!(svm.convergence().converged, "{:?}", svm.convergence());

        let gamma = svm.parts().gamma;
        let problem = machine::Problem::new(&params, gamma, samples.view(), &labels, 0);
        let whole = problem.solve_on(&Vec::from_iter(0..240)).unwrap();
        let mut coefficients = Array2::zeros((240, 1));
        whole.support.iter().for_each(|&(row, coefficient)| coefficients[[row, 0]] = coefficient);
        let kernel = (squared_distances(&samples, &samples) * -gamma).exp();
        let (expected, found) = (kernel.dot(&coefficients), svm.decision_values(samples.view()));
        assert_close(found.unwrap().slice(s![.., ..1]), (expected + whole.intercept).view(), 1e-2);
    }

    #[test]
    fn screening_keeps_the_support_vectors_and_few_others(seed: u64) {
        let (samples, labels) = clumps(100, 3, 2, seed);
        let samples = samples + uniform(100, 3, !seed) * 0.6;
        let params = SvmParams { c: 1.0, balance: Balance::Samples, ..SvmParams::default() };
        let svm = params.train(samples.view(), &labels).unwrap();
        let values = svm.decision_values(samples.view()).unwrap();
        let sides = Vec::from_iter(labels.iter().map(|&label| 2.0 * label as f32 - 1.0));
        for set in InstructionSet::available() {
            let screening = screening::Screening::new(set, samples.view(), svm.parts().gamma);
            let rough = screening.margins(&sides);
            let is_kept = |row: &usize| rough[*row] < machine::NEAR_MARGIN;
            let mut inside = (0..100).filter(|&row| sides[row] * values[[row, 1]] < 0.99);
            prop_assert!(inside.all(|row| is_kept(&row)));
            prop_assert!((0..100).filter(is_kept).count() <= svm.parts().support.nrows() + 20);
        }
    }
}

#[test]
fn too_many_samples_are_refused_with_the_limit() {
    let (samples, labels) = clumps(SvmParams::MAX_SAMPLES + 1, 1, 2, 0);
    let message = "10001 samples for an SVM are past the limit of 10000";
    let refusal = SvmParams::default().train(samples.view(), &labels).unwrap_err();
    assert_eq!(refusal.to_string(), message);
    let refusal = SvmGrid::default().search(samples.view(), &labels, &labels).unwrap_err();
    assert_eq!(refusal.to_string(), message);
}

#[test]
fn balancing_saves_a_small_class() {
    let labels = Vec::from_iter((0..200).map(|row| usize::from(row < 10)));
    let samples = uniform(200, 1, 0) + Array2::from_shape_fn((200, 1), |(i, _)| labels[i] as f32);
    let guess = |balance| {
        let params = SvmParams { c: 0.1, balance, ..SvmParams::default() };
        params.train(samples.view(), &labels).unwrap().classify(array![[1.1]].view()).unwrap()[0]
    };
    assert_eq!((guess(Balance::Samples), guess(Balance::Classes)), (0, 1));
}

#[test]
fn the_search_gives_no_credit_for_knowing_a_subject() {
    // Each subject repeats one sample of its own, whose label is arbitrary.
    let subjects = Vec::from_iter((0..120).map(|row| row / 4));
    let labels = Vec::from_iter(subjects.iter().map(|subject| subject % 2));
    let samples = uniform(30, 6, 0).select(ndarray::Axis(0), &subjects);
    let best = |groups: &[usize]| {
        let search = SvmGrid::default().search(samples.view(), &labels, groups).unwrap();
        search.scores.fold(0.0, |best, &score| score.max(best))
    };
    assert!(best(&subjects) < 0.75 && best(&[0; 120]) > 0.95);
}

#[test]
fn the_search_finds_the_kernel_that_fits() {
    let samples = uniform(200, 1, 0);
    let labels = Vec::from_iter(samples.iter().map(|x| usize::from((x * 12.0).sin() > 0.0)));
    let subjects = Vec::from_iter((0..200).map(|row| row % 4));
    let gamma = [0.01, 30.0, 1e7].map(Gamma::Absolute).to_vec();
    let grid = SvmGrid { c: vec![10.0], gamma, ..SvmGrid::default() };
    assert_eq!(grid.search(samples.view(), &labels, &subjects).unwrap().best.gamma, grid.gamma[1]);
}

#[test]
fn a_search_with_one_sample_a_class_keeps_the_base() {
    let grid = SvmGrid::default();
    for classes in [2, 3] {
        let (samples, labels) = clumps(classes, 2, classes, 0);
        assert_eq!(grid.search(samples.view(), &labels, &labels).unwrap().best, grid.base);
    }
}
