//! Prototypes against binary samples, a run at a time.
//!
//! For a binary `p`, `|p - w|² = |w|² + Σ (1 - 2w)` over the ones of `p`. With running sums of
//! `1 - 2w` along the features, a run costs two look-ups however long it is. Likewise, adding a
//! multiple of `p` to `w` is two writes a run into a table of differences.
//!
//! Sixteen prototypes are interleaved in a strip, so that a look-up is one cache line and the
//! table of a strip fits in the second cache.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, Axis};
use sagoma_core::InstructionSet;

use super::BinaryRows;
use crate::kernel::{LANES, Line, Panel};

/// Up to sixteen prototypes, with a line for each feature.
pub(super) struct Strip(Vec<Line>);

impl Strip {
    /// A smaller weight is rounding left by the differences, or on its way to being subnormal.
    const LEAST_WEIGHT: f32 = 1e-12;

    pub(super) fn split(prototypes: ArrayView2<'_, f32>) -> impl Iterator<Item = Self> {
        (0..prototypes.nrows()).step_by(LANES).map(move |first| {
            let units = first..prototypes.nrows().min(first + LANES);
            let strip = prototypes.slice_axis(Axis(0), units.into());
            Self(Panel::from_view(strip.t()).into_lines())
        })
    }

    pub(super) fn join(strips: &[Self], units: usize) -> Array2<f32> {
        let weight = |(unit, i): (usize, usize)| strips[unit / LANES].0[i].0[unit % LANES];
        Array2::from_shape_fn((units, strips[0].0.len()), weight)
    }

    /// Becomes `kept self + Σ share sample`, with weights that sum to 1.
    #[simd]
    pub(super) fn blend<'a, S: Simd>(
        &mut self,
        simd: S,
        kept: &Line,
        additions: impl Iterator<Item = (&'a [[u32; 2]], &'a Line)>,
        scratch: &mut RunTable,
    ) {
        scratch.sums.clear();
        scratch.sums.resize(self.0.len() + 1, Line::default());
        let differences = &mut scratch.sums[..];
        for (runs, share) in additions {
            let share = share.load(simd);
            for &[start, end] in runs {
                let start = &mut differences[start as usize];
                start.store(start.load(simd) + share);
                let end = &mut differences[end as usize];
                end.store(end.load(simd) - share);
            }
        }
        let (kept, zero) = (kept.load(simd), f32x16::splat(simd, 0.0));
        let mut added = zero;
        for (line, difference) in self.0.iter_mut().zip(differences) {
            added += difference.load(simd);
            let weight = line.load(simd).mul_add(kept, added).min(1.0);
            line.store(weight.simd_lt(Self::LEAST_WEIGHT).select(zero, weight));
        }
    }
}

/// The running sums of one strip.
#[derive(Clone, Debug, Default)]
pub(super) struct RunTable {
    /// `Σ w` over the features before each one. The ones of `1 - 2w` are counted apart, since
    /// their large sum would cost digits.
    sums: Vec<Line>,
    norms: Line,
}

impl RunTable {
    #[simd]
    pub(super) fn fill<S: Simd>(&mut self, simd: S, strip: &Strip) {
        self.sums.resize(strip.0.len() + 1, Line::default());
        let (mut sum, mut norms) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
        self.sums[0].store(sum);
        for (cell, line) in self.sums[1..].iter_mut().zip(&strip.0) {
            let weight = line.load(simd);
            (sum, norms) = (sum + weight, weight.mul_add(weight, norms));
            cell.store(sum);
        }
        self.norms.store(norms);
    }

    /// The squared distances from a sample to the prototypes of the strip.
    #[inline(always)]
    pub(super) fn measure<S: Simd>(&self, simd: S, runs: &[[u32; 2]]) -> f32x16<S> {
        let (mut product, mut ones) = (f32x16::splat(simd, 0.0), 0);
        for &[start, end] in runs {
            product += self.sums[end as usize].load(simd) - self.sums[start as usize].load(simd);
            ones += end - start;
        }
        product.mul_add(-2.0, self.norms.load(simd) + ones as f32).max(0.0)
    }
}

/// The running sums of all the prototypes.
#[derive(Clone, Debug)]
pub(super) struct RunTables {
    set: InstructionSet,
    units: usize,
    tables: Vec<RunTable>,
}

impl RunTables {
    pub(super) fn new(set: InstructionSet, prototypes: ArrayView2<'_, f32>) -> Self {
        let table = |strip| {
            let mut table = RunTable::default();
            dispatch!(set.level(), simd => table.fill(simd, &strip));
            table
        };
        Self {
            set,
            units: prototypes.nrows(),
            tables: Strip::split(prototypes).map(table).collect(),
        }
    }

    /// The squared distance from each of `rows` to each prototype.
    pub(super) fn measure(&self, samples: &BinaryRows, rows: Range<usize>) -> Panel {
        let mut squares = Panel::zeros(rows.len(), self.units);
        dispatch!(self.set.level(), simd => {
            for (strip, table) in self.tables.iter().enumerate() {
                for (row, sample) in rows.clone().enumerate() {
                    let measured = table.measure(simd, samples.runs(sample));
                    squares.row_lines_mut(row)[strip].store(measured);
                }
            }
        });
        squares
    }
}
