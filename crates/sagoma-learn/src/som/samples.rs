//! What the two rules need of samples, for dense ones and for binary ones.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView2, Axis, aview_mut1};
use rayon::prelude::*;
use sagoma_core::InstructionSet;

use super::BinaryRows;
use super::online::{Blend, Block, Learner};
use super::run_table::{RunTable, RunTables, Strip};
use crate::kernel::{Line, Panel, ReferencePoints};

pub(super) trait Samples: Sync {
    /// The numbers of samples and of features.
    fn shape(&self) -> (usize, usize);

    /// Writes the sum of some samples over zeros.
    fn sum(&self, rows: &[usize], sum: &mut [f32]);

    /// A function that gives the squared distances from a range of samples to the prototypes.
    fn measurer(
        &self,
        set: InstructionSet,
        prototypes: ArrayView2<'_, f32>,
    ) -> impl Fn(Range<usize>) -> Panel + Sync;

    /// The prototypes in a form that the online rule can move.
    fn learner(
        &self,
        set: InstructionSet,
        prototypes: ArrayView2<'_, f32>,
    ) -> Box<dyn Learner + '_>;
}

impl Samples for ArrayView2<'_, f32> {
    fn shape(&self) -> (usize, usize) {
        self.dim()
    }

    fn sum(&self, rows: &[usize], sum: &mut [f32]) {
        let mut sum = aview_mut1(sum);
        rows.iter().for_each(|&row| sum += &self.row(row));
    }

    fn measurer(
        &self,
        set: InstructionSet,
        prototypes: ArrayView2<'_, f32>,
    ) -> impl Fn(Range<usize>) -> Panel + Sync {
        let references = ReferencePoints::new(set, prototypes);
        move |rows| references.measure(self.slice_axis(Axis(0), rows.into()))
    }

    fn learner(
        &self,
        set: InstructionSet,
        prototypes: ArrayView2<'_, f32>,
    ) -> Box<dyn Learner + '_> {
        let references = ReferencePoints::new(set, prototypes);
        Box::new(DenseLearner { set, samples: self.view(), references, block: Panel::default() })
    }
}

struct DenseLearner<'a> {
    set: InstructionSet,
    samples: ArrayView2<'a, f32>,
    references: ReferencePoints,
    /// The samples of the last block, centred.
    block: Panel,
}

impl Learner for DenseLearner<'_> {
    /// The distances within a block cost as much as those to that many more prototypes.
    fn block_length(&self) -> usize {
        self.samples.ncols().clamp(16, 64)
    }

    fn advance(&mut self, blend: Option<&Blend<'_>>, next: &[usize]) -> Block {
        if let Some(blend) = blend {
            self.references.blend(&blend.kept, &self.block, &blend.shares);
        }
        if next.is_empty() {
            return Block::default();
        }
        self.block = self.references.centred(next.iter().map(|&row| self.samples.row(row)));
        let (to_prototypes, between) = rayon::join(
            || self.references.measure_centred(&self.block),
            || ReferencePoints::between(self.set, &self.block),
        );
        Block { to_prototypes, between }
    }

    fn prototypes(&self) -> Array2<f32> {
        self.references.points()
    }
}

impl Samples for BinaryRows {
    fn shape(&self) -> (usize, usize) {
        (self.len(), self.width())
    }

    fn sum(&self, rows: &[usize], sum: &mut [f32]) {
        let mut differences = vec![0_i32; sum.len() + 1];
        for &[start, end] in rows.iter().flat_map(|&row| self.runs(row)) {
            differences[start as usize] += 1;
            differences[end as usize] -= 1;
        }
        let mut count = 0;
        for (sum, difference) in sum.iter_mut().zip(differences) {
            count += difference;
            *sum = count as f32;
        }
    }

    fn measurer(
        &self,
        set: InstructionSet,
        prototypes: ArrayView2<'_, f32>,
    ) -> impl Fn(Range<usize>) -> Panel + Sync {
        let tables = RunTables::new(set, prototypes);
        move |rows| tables.measure(self, rows)
    }

    fn learner(
        &self,
        set: InstructionSet,
        prototypes: ArrayView2<'_, f32>,
    ) -> Box<dyn Learner + '_> {
        let strips = Strip::split(prototypes).collect();
        Box::new(BinaryLearner { set, samples: self, units: prototypes.nrows(), strips })
    }
}

struct BinaryLearner<'a> {
    set: InstructionSet,
    samples: &'a BinaryRows,
    units: usize,
    strips: Vec<Strip>,
}

impl Learner for BinaryLearner<'_> {
    /// Each block sweeps all the weights, and each sample is compared with the rest of its block.
    /// The two costs meet at about this length.
    fn block_length(&self) -> usize {
        (2 * self.samples.width().isqrt()).clamp(16, 256)
    }

    fn advance(&mut self, blend: Option<&Blend<'_>>, next: &[usize]) -> Block {
        let (level, samples) = (self.set.level(), self.samples);
        let strips = self.strips.par_iter_mut().enumerate();
        let columns = strips.map_init(RunTable::default, |table, (index, strip)| {
            dispatch!(level, simd => advance_strip(simd, samples, (index, strip), blend, next, table))
        });
        let (columns, between): (Vec<Vec<Line>>, _) = rayon::join(
            || columns.collect(),
            || dispatch!(level, simd => hamming_distances(simd, samples, next)),
        );
        let mut to_prototypes = Panel::zeros(next.len(), self.units);
        for row in 0..next.len() {
            let lines = to_prototypes.row_lines_mut(row).iter_mut();
            lines.zip(&columns).for_each(|(line, column)| *line = column[row]);
        }
        Block { to_prototypes, between }
    }

    fn prototypes(&self) -> Array2<f32> {
        Strip::join(&self.strips, self.units)
    }
}

/// Moves a strip, and measures the next samples against it while it is still in the cache.
#[simd]
fn advance_strip<S: Simd>(
    simd: S,
    samples: &BinaryRows,
    (index, strip): (usize, &mut Strip),
    blend: Option<&Blend<'_>>,
    next: &[usize],
    table: &mut RunTable,
) -> Vec<Line> {
    if let Some(Blend { rows, kept, shares }) = blend {
        let additions = (rows.iter().enumerate())
            .map(|(turn, &row)| (samples.runs(row), &shares.row_lines(turn)[index]));
        strip.blend(simd, &kept[index], additions, table);
    }
    table.fill(simd, strip);
    let mut column = vec![Line::default(); next.len()];
    for (line, &row) in column.iter_mut().zip(next) {
        line.store(table.measure(simd, samples.runs(row)));
    }
    column
}

/// The squared distance from each of `rows` to each later one.
#[simd]
fn hamming_distances<S: Simd>(_simd: S, samples: &BinaryRows, rows: &[usize]) -> Panel {
    let mut between = Panel::zeros(rows.len(), rows.len());
    for (turn, &row) in rows.iter().enumerate() {
        let words = samples.words(row);
        for (distance, &later) in between.row_mut(turn).iter_mut().zip(rows).skip(turn + 1) {
            let mut differing = 0;
            for (a, b) in words.iter().zip(samples.words(later)) {
                differing += u64::from((a ^ b).count_ones());
            }
            *distance = differing as f32;
        }
    }
    between
}
