//! The batch rule.
//!
//! Samples with the same winner pull alike, so they are summed first. Smoothing those sums over
//! the lattice then costs the same however many samples there are.

use fearless_simd::dispatch;
use ndarray::{Array2, aview1};
use rayon::prelude::*;
use sagoma_core::InstructionSet;

use super::lattice::Neighbourhood;
use super::samples::Samples;
use crate::kernel::{Panel, lowest, map_chunks, multiply_add};

/// Moves the prototypes once, and gives the sum of the squared distances to winners before it.
pub(super) fn pass(
    set: InstructionSet,
    samples: &impl Samples,
    neighbourhood: &Neighbourhood,
    prototypes: &mut Array2<f32>,
) -> f64 {
    let (units, features) = prototypes.dim();
    let (mut members, mut error) = (vec![Vec::new(); units], 0.0);
    for (sample, (winner, square)) in winners(set, samples, prototypes).enumerate() {
        members[winner].push(sample);
        error += f64::from(square);
    }

    let mut sums = Panel::zeros(units, features);
    let width = sums.width();
    sums.lines_mut().par_chunks_mut(width).zip(&members).for_each(|(sum, members)| {
        samples.sum(members, &mut bytemuck::cast_slice_mut(sum)[..features]);
    });
    let mut pulls = Panel::zeros(units, units);
    (0..units).for_each(|unit| neighbourhood.around(unit, pulls.row_mut(unit)));
    let mut smoothed = Panel::zeros(units, features);
    multiply_add(set, pulls.strided(), &sums, &mut smoothed);

    for (unit, mut prototype) in prototypes.outer_iter_mut().enumerate() {
        let pulls = pulls.row(unit).iter().zip(&members);
        let weight: f32 = pulls.map(|(pull, members)| pull * members.len() as f32).sum();
        // A unit that no sample reaches stays where it is.
        if weight > 0.0 {
            prototype.zip_mut_with(&aview1(smoothed.row(unit)), |cell, sum| *cell = sum / weight);
        }
    }
    error
}

/// The winner of each sample, with its squared distance.
fn winners<T: Samples>(
    set: InstructionSet,
    samples: &T,
    prototypes: &Array2<f32>,
) -> impl Iterator<Item = (usize, f32)> + use<T> {
    let measure = samples.measurer(set, prototypes.view());
    let chunks = map_chunks(samples.shape().0, |rows| {
        let squares = measure(rows);
        let nearest = |row| {
            let winner = dispatch!(set.level(), simd => lowest(simd, squares.row(row)));
            (winner, squares.row(row)[winner])
        };
        (0..squares.rows()).map(nearest).collect::<Vec<_>>()
    });
    chunks.into_iter().flatten()
}
