//! Our answers against scikit-learn's, which `scikit_learn/make_answers.py` stores.

use ndarray::{Array2, Axis};
use serde::Deserialize;

use crate::testing::assert_close;
use crate::{Balance, Contrast, Gamma, IcaParams, ScalerParams, SvmParams};

#[derive(Deserialize)]
struct Answers {
    samples: Array2<f32>,
    labels: Vec<usize>,
    unseen: Array2<f32>,
    standardised: Array2<f32>,
    decisions: Array2<f32>,
    balanced_decisions: Array2<f32>,
    mixtures: Array2<f32>,
    sources: [Array2<f32>; 2],
}

fn answers() -> Answers {
    serde_json::from_str(include_str!("scikit_learn/answers.json")).unwrap()
}

#[test]
fn standardised_samples_match() {
    let Answers { samples, unseen, standardised, .. } = answers();
    let scaler = ScalerParams::default().train(samples.view()).unwrap();
    assert_close(scaler.standardise(unseen.view()).unwrap().view(), standardised.view(), 1e-4);
}

#[test]
fn svm_decisions_match() {
    let Answers { samples, labels, unseen, decisions, balanced_decisions, .. } = answers();
    let cases = [(Balance::Samples, decisions), (Balance::Classes, balanced_decisions)];
    for (balance, expected) in cases {
        let params =
            SvmParams { c: 3.0, gamma: Gamma::Absolute(0.4), balance, tolerance: 1e-5, seed: 0 };
        let svm = params.train(samples.view(), &labels).unwrap();
        assert!(svm.convergence().converged);
        assert_close(svm.decision_values(unseen.view()).unwrap().view(), expected.view(), 5e-4);
    }
}

#[test]
fn ica_sources_match_up_to_order_and_sign() {
    let Answers { mixtures, sources, .. } = answers();
    let contrasts = [Contrast::LogCosh, Contrast::Gaussian];
    for (contrast, expected) in contrasts.into_iter().zip(sources) {
        let params =
            IcaParams { components: Some(3), contrast, tolerance: 1e-10, ..<_>::default() };
        let ica = params.train(mixtures.view()).unwrap();
        assert_eq!(ica.rank(), 5);
        // Rounding the correlations gives the signed permutation between the two.
        let pairing = ica.project(expected.view()).unwrap().round();
        assert_eq!(pairing.abs().sum_axis(Axis(0)).to_vec(), [1.0; 3]);
        assert_close(pairing.dot(&ica.basis()).view(), expected.view(), 1e-3);
    }
}
