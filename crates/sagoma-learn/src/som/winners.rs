use std::ops::Range;

use fearless_simd::dispatch;
use ndarray::Array2;
use sagoma_core::InstructionSet;

use super::Lattice;
use crate::kernel::{Panel, lowest, map_chunks};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Hit {
    winner: usize,
    runner_up: usize,
    distance: f32,
}

/// The best matching units (BMUs) of some samples on a [`Som`](crate::Som).
#[derive(Clone, Debug, PartialEq)]
pub struct Winners {
    lattice: Lattice,
    hits: Vec<Hit>,
}

impl Winners {
    pub(super) fn find(
        lattice: Lattice,
        samples: usize,
        measure: impl Fn(Range<usize>) -> Panel + Sync,
    ) -> Self {
        let level = InstructionSet::preferred().level();
        let chunks = map_chunks(samples, |rows| {
            let mut squares = measure(rows);
            let hits = (0..squares.rows()).map(|row| {
                let squares = squares.row_mut(row);
                let winner = dispatch!(level, simd => lowest(simd, squares));
                let distance = std::mem::replace(&mut squares[winner], f32::INFINITY).sqrt();
                Hit { winner, runner_up: dispatch!(level, simd => lowest(simd, squares)), distance }
            });
            hits.collect::<Vec<_>>()
        });
        Self { lattice, hits: chunks.concat() }
    }

    /// The unit with the nearest prototype, for each sample.
    pub fn units(&self) -> impl ExactSizeIterator<Item = usize> {
        self.hits.iter().map(|hit| hit.winner)
    }

    /// How many samples each unit won, by the lattice's rows and columns.
    pub fn hit_map(&self) -> Array2<usize> {
        let mut counts = Array2::zeros((self.lattice.height, self.lattice.width));
        self.units().map(|unit| self.lattice.position(unit)).for_each(|(x, y)| counts[[y, x]] += 1);
        counts
    }

    /// The mean distance from a sample to its winner's prototype; 0 without samples.
    pub fn quantisation_error(&self) -> f32 {
        self.mean(|hit| hit.distance)
    }

    /// The share of samples whose two nearest units do not touch on the lattice, even at a corner.
    pub fn topographic_error(&self) -> f32 {
        self.mean(|hit| {
            let [a, b] = [hit.winner, hit.runner_up].map(|unit| self.lattice.position(unit));
            f32::from(a.0.abs_diff(b.0) > 1 || a.1.abs_diff(b.1) > 1)
        })
    }

    fn mean(&self, value: impl Fn(&Hit) -> f32) -> f32 {
        let sum: f64 = self.hits.iter().map(|hit| f64::from(value(hit))).sum();
        (sum / self.hits.len().max(1) as f64) as f32
    }
}
