use ndarray::{Axis, array};
use proptest::prelude::*;
use sagoma_core::strategies;

use super::*;
use crate::testing::{assert_close, squared_distances, uniform};

const CONTRASTS: [Contrast; 2] = [Contrast::LogCosh, Contrast::Gaussian];

/// Sparse sources, and mixtures of them.
fn mixtures(sources: usize, images: usize, seed: u64) -> (Array2<f32>, Array2<f32>) {
    let hidden = uniform(sources, 2000, seed).powi(5);
    let images = uniform(images, sources, !seed).dot(&hidden) + 0.5;
    (hidden, images)
}

#[test]
fn every_contrast_recovers_the_sources() {
    let (hidden, images) = mixtures(4, 7, 1);
    let hidden = &hidden / &hidden.std_axis(Axis(1), 0.0).insert_axis(Axis(1));
    for contrast in CONTRASTS {
        let ica = IcaParams { contrast, ..IcaParams::default() }.train(images.view()).unwrap();
        assert!(ica.convergence().converged && ica.rank() == 4, "{:?}", ica.convergence());
        let correlations = hidden.dot(&ica.basis().t()).abs() / 2000.0;
        assert!(correlations.rows().into_iter().all(|row| row.iter().any(|&r| r > 0.99)));
    }
}

#[test]
fn stopping_early_is_reported() {
    let params = IcaParams { iterations: 1, ..IcaParams::default() };
    assert!(!params.train(mixtures(6, 6, 0).1.view()).unwrap().convergence().converged);
}

#[test]
fn identical_rows_have_rank_one() {
    let images = uniform(1, 40, 0).select(Axis(0), &[0, 0, 0]);
    let ica = IcaParams { components: Some(5), ..<_>::default() }.train(images.view()).unwrap();
    assert_eq!((ica.rank(), ica.components()), (1, 1));
    assert!((ica.basis().std(0.0) - 1.0).abs() < 1e-4);
}

#[test]
fn flat_images_and_too_many_are_refused() {
    for images in [Array2::zeros((3, 9)), Array2::from_elem((3, 9), 0.1), array![[1.0], [2.0]]] {
        assert!(matches!(IcaParams::default().train(images.view()), Err(Error::Numerical { .. })));
    }
    let crowd = Array2::zeros([IcaParams::MAX_RANK + 1; 2]);
    assert!(matches!(IcaParams::default().train(crowd.view()), Err(Error::Limit { .. })));
}

#[test]
fn more_images_than_pixels_give_the_same_basis() {
    let images = uniform(6, 20, 0);
    let repeated = images.select(Axis(0), &Vec::from_iter((0..6).cycle().take(6000)));
    let params = IcaParams { components: Some(4), iterations: 0, ..IcaParams::default() };
    let [few, many] = [images, repeated].map(|images| params.train(images.view()).unwrap());
    assert_eq!((few.rank(), many.rank()), (6, 6));
    assert_close(few.basis(), many.basis(), 1e-4);
}

#[test]
fn fewer_components_keep_the_strongest() {
    let images = uniform(4, 500, 0) * array![[0.01], [5.0], [0.02], [3.0]];
    let ica = IcaParams { components: Some(2), ..<_>::default() }.train(images.view()).unwrap();
    let rebuilt = ica.project(images.view()).unwrap().dot(&ica.basis());
    assert!((rebuilt - &images).std_axis(Axis(1), 0.0).iter().all(|&error| error < 0.02));
}

proptest! {
    #![proptest_config(strategies::seeded(16))]

    #[test]
    fn the_turn_keeps_distances_and_the_basis_rebuilds_the_images(count in 1..8_usize, seed: u64) {
        let images = mixtures(count, count + 2, seed).1;
        let [white, turned] = [0, 50].map(|iterations| {
            IcaParams { iterations, seed, ..IcaParams::default() }.train(images.view()).unwrap()
        });
        let [before, after] = [&white, &turned].map(|ica| ica.project(images.view()).unwrap());
        let distances = [&before, &after].map(|features| squared_distances(features, features));
        assert_close(distances[0].view(), distances[1].view(), 1e-4);
        let means = images.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
        assert_close((after.dot(&turned.basis()) + means).view(), images.view(), 1e-3);
    }
}

proptest! {
    #![proptest_config(strategies::seeded(512))]

    #[test]
    fn tiny_symmetric_images_give_a_white_basis_or_an_error(
        rows in 1..7_usize,
        length in 1..9_usize,
        contrast in prop::sample::select(&CONTRASTS[..]),
        seed: u64,
    ) {
        let images = uniform(rows, length, seed).round();
        if let Ok(ica) = (IcaParams { contrast, seed, ..<_>::default() }).train(images.view()) {
            let identity = Array2::eye(ica.components());
            assert_close(ica.project(ica.basis()).unwrap().view(), identity.view(), 1e-3);
        }
    }
}
