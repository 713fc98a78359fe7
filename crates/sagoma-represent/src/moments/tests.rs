use std::f64::consts::PI;

use ndarray::{Array2, Array3, array};
use proptest::collection::vec;
use proptest::prelude::*;
use sagoma_core::{Mask, Size, strategies};

use super::invariants::{PLANE, VOLUME};
use super::{PlaneMoments, VolumeMoments};
use crate::{Error, average_image};

/// Each value is within a relative `tolerance`, or within rounding of 0.
#[track_caller]
fn assert_close(found: Result<[f64; 6], Error>, expected: [f64; 6], tolerance: f64) {
    let found = found.unwrap();
    let close = |(a, b): (&f64, f64)| (a - b).abs() <= tolerance * b.abs() + 1e-20;
    assert!(found.iter().zip(expected).all(close), "{found:?} is not {expected:?}");
}

#[test]
fn the_forms_expand_to_the_known_numbers_of_terms() {
    assert_eq!([0, 1, 2, 4, 5].map(|index| PLANE[index].terms.len()), [2, 5, 6, 3, 5]);
    assert_eq!(VOLUME.each_ref().map(|form| form.terms.len()), [5, 23, 69, 93, 122, 25]);
}

// The expected values of the next two tests are direct sums over tuples of cells, in exact arithmetic.

#[test]
fn images_match_the_golden_values() {
    let image = array![[0, 1, 2, 0, 0], [3, 5, 1, 0, 1], [0, 2, 4, 1, 0], [1, 0, 0, 2, 6]];
    assert_close(
        PlaneMoments::from_image::<u8>(image.view()).unwrap().invariants(),
        [
            0.001514103378606435,
            -2.0564951034011536e-10,
            -5.620338641320124e-07,
            6.833376205515091e-09,
            2.0570971742300834e-05,
            1.4053612768490454e-08,
        ],
        1e-10,
    );
    let image = array![[4, 0, 0, 0, 0], [3, 1, 0, 0, 0], [2, 0, 0, 1, 0], [5, 2, 3, 1, 1]];
    assert_close(
        PlaneMoments::from_image::<u8>(image.view()).unwrap().invariants(),
        [
            0.003107976066533434,
            -7.423691343330909e-09,
            -7.241463671726266e-06,
            2.0342355478698785e-07,
            6.483742283166327e-05,
            7.770304082598606e-08,
        ],
        1e-10,
    );
}

#[test]
fn volumes_match_the_golden_values() {
    let volume = array![
        [[1, 1, 0, 0], [1, 0, 0, 0], [1, 1, 1, 1]],
        [[0, 1, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]],
        [[0, 0, 0, 1], [0, 1, 1, 0], [0, 0, 0, 0]]
    ];
    assert_close(
        VolumeMoments::from_volume::<u8>(volume.view()).unwrap().invariants(),
        [
            0.001840139106395136,
            0.00010825014694303904,
            3.840542196047724e-05,
            0.0001242629589848328,
            -2.604550961205266e-06,
            -1.4671192855681384e-07,
        ],
        1e-10,
    );
    let volume = array![
        [[1, 1, 1], [1, 1, 0], [1, 0, 0]],
        [[1, 1, 0], [1, 0, 0], [0, 0, 0]],
        [[1, 0, 0], [0, 0, 0], [0, 0, 1]],
        [[1, 0, 0], [1, 0, 0], [0, 1, 0]]
    ];
    assert_close(
        VolumeMoments::from_volume::<u8>(volume.view()).unwrap().invariants(),
        [
            0.0022243070489336926,
            0.00018902503946207944,
            6.007334758368258e-05,
            0.00020711954740870346,
            -5.4391250679388315e-06,
            3.882180480737212e-09,
        ],
        1e-10,
    );
}

#[test]
fn drawn_shapes_approach_the_continuous_values() {
    let of = |inside: fn(f64, f64) -> bool| {
        let at = |index: usize| (index as f64 + 0.5) / 500.0;
        let mask = Mask::from_fn(Size::new(500, 500), |x, y| inside(at(x), at(y)));
        PlaneMoments::from_runs(mask.runs()).invariants()
    };
    let disc = [
        1.0 / (16.0 * PI.powi(2)),
        0.0,
        0.0,
        0.0,
        1.0 / (48.0 * PI.powi(4)),
        1.0 / (1728.0 * PI.powi(6)),
    ];
    assert_close(of(|x, y| (x - 0.5).hypot(y - 0.5) < 0.5), disc, 1e-3);
    assert_close(
        of(|_, _| true),
        [1.0 / 144.0, 0.0, 0.0, 0.0, 13.0 / 43200.0, 7.0 / 9331200.0],
        1e-3,
    );
    let triangle = [
        1.0 / 108.0,
        -4.0 / 12301875.0,
        -1.0 / 18225.0,
        2.0 / 492075.0,
        4.0 / 6075.0,
        8.0 / 2460375.0,
    ];
    assert_close(of(|x, y| x < y), triangle, 1e-3);
}

#[test]
fn drawn_solids_approach_the_continuous_values() {
    let of = |inside: fn([f64; 3]) -> bool| {
        let at = |index: usize| (index as f64 + 0.5) / 80.0;
        let solid =
            Array3::from_shape_fn((80, 80, 80), |(t, y, x)| u8::from(inside([x, y, t].map(at))));
        VolumeMoments::from_volume(solid.view()).unwrap().invariants()
    };
    let [j2, j3, j4] =
        [548800.0, 1120000.0, 392000.0].map(|divisor| 243.0 / (divisor * PI.powi(4)));
    let ball = [9.0 / (2000.0 * PI.powi(2)), j2, j3, j4, 0.0, 0.0];
    assert_close(
        of(|point| point.iter().map(|at| (at - 0.5).powi(2)).sum::<f64>() < 0.25),
        ball,
        0.01,
    );
    let cube = [1.0 / 1728.0, 73.0 / 7776000.0, 19.0 / 4976640.0, 37.0 / 3110400.0, 0.0, 0.0];
    assert_close(of(|_| true), cube, 0.01);
    let tetrahedron = [
        9.0 / 8000.0,
        657.0 / 10976000.0,
        1539.0 / 89600000.0,
        999.0 / 15680000.0,
        -27.0 / 12800000.0,
        1.0 / 2560000.0,
    ];
    assert_close(of(|[x, y, t]| x + y + t < 1.0), tetrahedron, 0.01);
}

#[test]
fn no_mass_and_bad_weights_are_errors() {
    assert!(matches!(PlaneMoments::from_runs([]).invariants(), Err(Error::Empty { .. })));
    let mut volume = Array3::<f32>::zeros((2, 3, 4));
    assert!(VolumeMoments::from_volume(volume.view()).unwrap().invariants().is_err());
    for bad in [f32::NAN, -1.0] {
        volume[[1, 2, 0]] = bad;
        let error = VolumeMoments::from_volume(volume.view()).unwrap_err();
        assert_eq!(error.to_string(), format!("the weight at [1, 2, 0] is {bad}"));
    }
}

fn cloud<const N: usize>() -> impl Strategy<Value = Vec<([f64; N], f64)>> {
    vec((prop::array::uniform(-10.0..10.0), 0.1..1.0), 8..30)
}

proptest! {
    #![proptest_config(strategies::seeded(100))]

    #[test]
    fn plane_invariants_survive_affine_maps(points in cloud::<2>(), map in strategies::affine_map()) {
        let mapped = points.iter().map(|&(at, weight)| (map.apply(at), weight * map.determinant.abs()));
        let expected = PlaneMoments::from_points(points.clone()).invariants().unwrap();
        assert_close(PlaneMoments::from_points(mapped).invariants(), expected, 1e-6);
    }

    #[test]
    fn volume_invariants_survive_affine_maps(points in cloud::<3>(), map in strategies::affine_map()) {
        let frame = |([x, y, t], weight): ([f64; 3], f64)| (t, PlaneMoments::from_points([([x, y], weight)]));
        let mapped = points.iter().map(|&(at, weight)| (map.apply(at), weight * map.determinant.abs()));
        let expected = VolumeMoments::from_frames(points.iter().copied().map(frame)).invariants().unwrap();
        assert_close(VolumeMoments::from_frames(mapped.map(frame)).invariants(), expected, 1e-6);
    }

    #[test]
    fn moments_from_runs_match_sums_over_pixels(masks in vec(strategies::mask_of(Size::new(70, 9)), 1..4)) {
        let frames = (0..).map(f64::from).zip(masks.iter().map(|mask| PlaneMoments::from_runs(mask.runs())));
        let volume = VolumeMoments::from_frames(frames.clone());
        let pixels: Vec<[f64; 3]> = ndarray::indices((70, 9, masks.len()))
            .into_iter()
            .filter(|&(x, y, t)| masks[t].get(x, y))
            .map(|(x, y, t)| [x, y, t].map(|at| at as f64))
            .collect();
        let centre = [0, 1, 2].map(|axis| pixels.iter().map(|at| at[axis]).sum::<f64>() / pixels.len() as f64);
        let merged = frames.fold(PlaneMoments::default(), |sum, (_, frame)| sum.merged(&frame));
        let average: Array2<f32> = average_image(&masks).unwrap();
        let average = PlaneMoments::from_image(average.view()).unwrap();

        for (p, q, r) in ndarray::indices((5, 5, 5)) {
            let Some(found) = volume.central(p, q, r) else { continue };
            let term = |at: &[f64; 3]| (0..3).map(|i| (at[i] - centre[i]).powi([p, q, r][i] as i32)).product();
            let terms: Vec<f64> = pixels.iter().map(term).collect();
            let slack = 1e-6 * (1.0 + terms.iter().map(|term| term.abs()).sum::<f64>());
            prop_assert!((found - terms.iter().sum::<f64>()).abs() < slack);
            if r == 0 {
                prop_assert!((merged.central(p, q).unwrap() - found).abs() < slack);
                let gap = volume.average().central(p, q).unwrap() - average.central(p, q).unwrap();
                prop_assert!(gap.abs() < slack);
            }
        }
    }
}
