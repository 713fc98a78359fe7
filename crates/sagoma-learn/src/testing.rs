//! Inputs and comparisons for the tests.

use ndarray::{Array2, ArrayView2};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// Cells drawn evenly from -1 to 1.
pub(crate) fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || random.gen_range(-1.0..1.0))
}

/// Samples of classes that take turns, each class in a clump of its own. The clumps do not depend
/// on the seed.
pub(crate) fn clumps(
    rows: usize,
    columns: usize,
    classes: usize,
    seed: u64,
) -> (Array2<f32>, Vec<usize>) {
    let labels: Vec<usize> = (0..rows).map(|row| row % classes).collect();
    let centres = uniform(classes, columns, 99).select(ndarray::Axis(0), &labels);
    (centres + uniform(rows, columns, seed) * 0.2, labels)
}

pub(crate) fn squared_distances(from: &Array2<f32>, to: &Array2<f32>) -> Array2<f32> {
    let between = |(i, j)| (&from.row(i) - &to.row(j)).pow2().sum();
    Array2::from_shape_fn((from.nrows(), to.nrows()), between)
}

#[track_caller]
pub(crate) fn assert_close(found: ArrayView2<'_, f32>, expected: ArrayView2<'_, f32>, within: f32) {
    assert_eq!(found.dim(), expected.dim());
    for ((cell, found), expected) in found.indexed_iter().zip(expected) {
        assert!((found - expected).abs() <= within, "{found} is not {expected}, at {cell:?}");
    }
}

pub(crate) fn on_one_thread_and_two<T: Send>(work: impl Fn() -> T + Sync) -> [T; 2] {
    [1, 2].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(&work)
    })
}
