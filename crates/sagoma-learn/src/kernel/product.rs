//! The matrix product.
//!
//! Each cell of a result is summed in the same order whatever tile or thread it falls to. So a
//! sample gets the same bits alone as in a batch, on any number of threads.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{CowArray, Ix2};
use rayon::prelude::*;
use sagoma_core::InstructionSet;

use super::{CHUNK_ROWS, LANES, Line, Panel};

/// The rows of the right side that are used at a time, so that they stay in the second cache.
const DEPTH: usize = 256;

/// The height of a tile with AVX-512.
const TILE_ROWS: usize = 8;

/// A product of fewer multiplications ends before another thread has woken.
const PARALLEL_WORK: usize = 1 << 22;

/// A borrowed matrix, stored by rows or by columns: one of its steps is 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strided<'a> {
    cells: &'a [f32],
    rows: usize,
    columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> Strided<'a> {
    #[inline]
    pub(crate) fn new(cells: &'a [f32], rows: usize, columns: usize, row_step: usize) -> Self {
        Self { cells, rows, columns, row_step, column_step: 1 }
    }

    /// Views an array in standard layout.
    pub(crate) fn of(array: &'a CowArray<'_, f32, Ix2>) -> Self {
        let (rows, columns) = array.dim();
        Self::new(array.as_slice().expect("standard layout"), rows, columns, columns)
    }

    #[inline]
    pub(crate) fn rows(self) -> usize {
        self.rows
    }

    #[inline]
    pub(crate) fn transposed(self) -> Self {
        let Self { cells, rows, columns, row_step, column_step } = self;
        Self { cells, rows: columns, columns: rows, row_step: column_step, column_step: row_step }
    }

    /// What is left without the first `rows` rows and `columns` columns.
    #[inline(always)]
    fn skip(self, rows: usize, columns: usize) -> Self {
        let cells = &self.cells[rows * self.row_step + columns * self.column_step..];
        Self { cells, rows: self.rows - rows, columns: self.columns - columns, ..self }
    }
}

/// `sum += left right`.
pub(crate) fn multiply_add(set: InstructionSet, left: Strided<'_>, right: &Panel, sum: &mut Panel) {
    assert_eq!((left.rows, left.columns), (sum.rows(), right.rows()));
    assert_eq!(right.columns(), sum.columns());
    if sum.lines().is_empty() {
        return;
    }
    let work = left.rows * right.lines().len() * LANES;
    let chunk = |first: usize, sum: &mut [Line]| {
        dispatch!(set.level(), simd => multiply_rows(simd, left.skip(first, 0), right, sum));
    };
    if work < PARALLEL_WORK {
        chunk(0, sum.lines_mut());
    } else {
        // One share for each thread, of whole tiles, unless that would crowd the cache.
        let share = left.rows.div_ceil(rayon::current_num_threads());
        let rows = share.next_multiple_of(TILE_ROWS).min(2 * CHUNK_ROWS);
        let chunks = sum.lines_mut().par_chunks_mut(rows * right.width());
        chunks.enumerate().for_each(|(index, sum)| chunk(index * rows, sum));
    }
}

#[simd]
fn multiply_rows<S: Simd>(simd: S, left: Strided<'_>, right: &Panel, sum: &mut [Line]) {
    let width = right.width();
    let rows = sum.len() / width;
    for (block, right) in right.lines().chunks(DEPTH * width).enumerate() {
        let mut row = 0;
        while row < rows {
            let (left, sum) = (left.skip(row, block * DEPTH), &mut sum[row * width..]);
            // The tallest tile whose sums all fit in registers.
            row += match (S::f32s::LEN == LANES, rows - row) {
                (true, TILE_ROWS..) => {
                    multiply_band::<S, TILE_ROWS, 3>(simd, left, right, sum, width)
                }
                (false, 6..) => multiply_band::<S, 6, 1>(simd, left, right, sum, width),
                (_, 2..) => multiply_band::<S, 2, 3>(simd, left, right, sum, width),
                _ => multiply_band::<S, 1, 5>(simd, left, right, sum, width),
            };
        }
    }
}

/// Covers `ROWS` rows with tiles of `LINES` lines or fewer, and gives `ROWS`.
#[inline(always)]
fn multiply_band<S: Simd, const ROWS: usize, const LINES: usize>(
    simd: S,
    left: Strided<'_>,
    right: &[Line],
    sum: &mut [Line],
    width: usize,
) -> usize {
    let mut line = 0;
    while line < width {
        // Four lines are covered better by two and two than by three and one.
        line += match width - line {
            rest if rest >= LINES && (rest != LINES + 1 || LINES == 1) => {
                multiply_tile::<S, ROWS, LINES>(simd, left, right, sum, width, line)
            }
            2.. => multiply_tile::<S, ROWS, 2>(simd, left, right, sum, width, line),
            _ => multiply_tile::<S, ROWS, 1>(simd, left, right, sum, width, line),
        };
    }
    ROWS
}

/// Adds to `ROWS` rows of the `LINES` lines from `first`, and gives `LINES`.
///
/// Compiled apart from its callers, it has the registers to itself.
#[inline(never)]
#[simd]
fn multiply_tile<S: Simd, const ROWS: usize, const LINES: usize>(
    simd: S,
    left: Strided<'_>,
    right: &[Line],
    sum: &mut [Line],
    width: usize,
    first: usize,
) -> usize {
    assert!(first < width && LINES <= width - first);
    let mut tile = [[f32x16::splat(simd, 0.0); LINES]; ROWS];
    for (row, tile) in tile.iter_mut().enumerate() {
        for (cell, line) in tile.iter_mut().zip(&sum[row * width + first..][..LINES]) {
            *cell = line.load(simd);
        }
    }
    // Slices are cut before each loop, so that it checks no bounds between its multiplications.
    let depth = right.len() / width;
    let right = right.chunks_exact(width);
    if left.column_step == 1 {
        let mut rows = [&left.cells[..depth]; ROWS];
        for (row, cells) in rows.iter_mut().enumerate() {
            *cells = &left.cells[row * left.row_step..][..depth];
        }
        for (index, right) in (0..depth).zip(right) {
            let mut column = [0.0; ROWS];
            for (cell, row) in column.iter_mut().zip(&rows) {
                *cell = row[index];
            }
            add_outer_product(simd, &column, &right[first..][..LINES], &mut tile);
        }
    } else {
        let columns = left.cells.chunks(left.column_step).map_while(<[f32]>::first_chunk);
        for (column, right) in columns.zip(right) {
            add_outer_product(simd, column, &right[first..][..LINES], &mut tile);
        }
    }
    for (row, tile) in tile.iter().enumerate() {
        for (&cell, line) in tile.iter().zip(&mut sum[row * width + first..][..LINES]) {
            line.store(cell);
        }
    }
    LINES
}

#[inline(always)]
fn add_outer_product<S: Simd, const ROWS: usize, const LINES: usize>(
    simd: S,
    column: &[f32; ROWS],
    row: &[Line],
    tile: &mut [[f32x16<S>; LINES]; ROWS],
) {
    for (cells, &factor) in tile.iter_mut().zip(column) {
        for (cell, line) in cells.iter_mut().zip(row) {
            *cell = line.load(simd).mul_add(factor, *cell);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;
    use crate::testing::{assert_close, uniform};

    fn compare(rows: usize, depth: usize, columns: usize) {
        let (left, right) = (uniform(rows, depth, 1), uniform(depth, columns, 2));
        let start = uniform(rows, columns, 3);
        let (plain, turned) = (Panel::from_view(left.view()), Panel::from_view(left.t()));
        let expected = left.dot(&right) + &start;
        for set in InstructionSet::available() {
            for left in [plain.strided(), turned.strided().transposed()] {
                let mut sum = Panel::from_view(start.view());
                multiply_add(set, left, &Panel::from_view(right.view()), &mut sum);
                assert_close(sum.view(), expected.view(), 1e-4);
            }
        }
    }

    #[test]
    fn a_product_shared_by_threads_matches_ndarray() {
        compare(203, 300, 150);
    }

    proptest! {
        #![proptest_config(strategies::seeded(64))]

        #[test]
        fn products_match_ndarray(rows in 1..20_usize, depth in 1..300_usize, columns in 1..130_usize) {
            compare(rows, depth, columns);
        }
    }
}
