//! The online rule, exactly, a block of samples at a time.
//!
//! When a sample `p` moves a prototype to `w' = (1 - a) w + a p`, then for any `q`
//!
//! ```text
//! |q - w'|² = (1 - a) |q - w|² + a |q - p|² - a (1 - a) |p - w|²
//! ```
//!
//! So the winners of a whole block follow from its distances to the prototypes as they stood
//! before it, and its distances within itself. The prototypes are written once a block.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array2;
use sagoma_core::InstructionSet;

use super::lattice::Neighbourhood;
use crate::kernel::{LANES, Line, Panel, lowest};

/// Prototypes, and the samples that move them.
pub(super) trait Learner {
    fn block_length(&self) -> usize;

    /// Applies the outcome of the last block, if there was one, and measures the next.
    fn advance(&mut self, blend: Option<&Blend<'_>>, next: &[usize]) -> Block;

    fn prototypes(&self) -> Array2<f32>;
}

/// The squared distances of a block of samples, with a row for each.
#[derive(Default)]
pub(super) struct Block {
    pub(super) to_prototypes: Panel,
    /// To the samples of the block. Only those to later ones are read.
    pub(super) between: Panel,
}

/// What a block does to prototype `k`: it becomes `kept[k] w + Σ shares[i, k] sample[rows[i]]`.
pub(super) struct Blend<'a> {
    pub(super) rows: &'a [usize],
    pub(super) kept: Vec<Line>,
    pub(super) shares: Panel,
}

/// Learns from the samples in `order`, and gives the sum of their squared distances to winners.
pub(super) fn pass(
    set: InstructionSet,
    learner: &mut dyn Learner,
    pulls: &Neighbourhood,
    order: &[usize],
) -> f64 {
    let (mut blend, mut error) = (None, 0.0);
    for rows in order.chunks(learner.block_length()) {
        let block = learner.advance(blend.as_ref(), rows);
        let mut shares = dispatch!(set.level(), simd => replay(simd, block, pulls, &mut error));
        let kept = dispatch!(set.level(), simd => discount(simd, &mut shares));
        blend = Some(Blend { rows, kept, shares });
    }
    learner.advance(blend.as_ref(), &[]);
    error
}

/// Finds each winner in turn, and gives how far each sample pulls each unit.
#[simd]
fn replay<S: Simd>(simd: S, block: Block, neighbourhood: &Neighbourhood, error: &mut f64) -> Panel {
    let Block { to_prototypes: mut squares, between } = block;
    let (mut pulls, width) = (Panel::zeros(squares.rows(), squares.columns()), squares.width());
    for turn in 0..squares.rows() {
        let winner = lowest(simd, squares.row(turn));
        *error += f64::from(squares.row(turn)[winner]);
        neighbourhood.around(winner, pulls.row_mut(turn));

        let (own, later) = squares.lines_mut()[turn * width..].split_at_mut(width);
        let gaps = &between.row(turn)[turn + 1..];
        for (line, (pull, own)) in pulls.row_lines(turn).iter().zip(own).enumerate() {
            let pull = pull.load(simd);
            let kept = f32x16::splat(simd, 1.0) - pull;
            let offset = -(pull * kept * own.load(simd));
            for (row, &gap) in later.chunks_exact_mut(width).zip(gaps) {
                let square = &mut row[line];
                square.store(square.load(simd).mul_add(kept, pull.mul_add(gap, offset)));
            }
        }
    }
    pulls
}

/// Shrinks each pull by those after it, and gives what they all leave of each prototype.
#[simd]
fn discount<S: Simd>(simd: S, pulls: &mut Panel) -> Vec<Line> {
    let mut kept = vec![Line([1.0; LANES]); pulls.width()];
    for row in pulls.lines_mut().rchunks_exact_mut(kept.len()) {
        for (pull, kept) in row.iter_mut().zip(&mut kept) {
            let share = pull.load(simd) * kept.load(simd);
            pull.store(share);
            kept.store(kept.load(simd) - share);
        }
    }
    kept
}
