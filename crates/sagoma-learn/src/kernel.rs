//! The vector arithmetic that the learners share.
//!
//! The learners multiply by the same small matrix many times, often a row at a time. A general
//! library would pack that matrix anew for each product, so it is kept packed here, as a [`Panel`].

mod distances;
mod elementwise;
mod panel;
mod product;

pub(crate) use distances::ReferencePoints;
pub(crate) use elementwise::{exp, lowest};
pub(crate) use panel::{LANES, Line, Panel};
pub(crate) use product::{Strided, multiply_add};

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

/// Samples go through a model this many at a time: enough to pay for fetching its weights, and
/// few enough that their results stay in the cache.
pub(crate) const CHUNK_ROWS: usize = 64;

/// The results of `work` on each chunk of the rows `0..rows`, in parallel and in order.
pub(crate) fn map_chunks<T: Send>(
    rows: usize,
    work: impl Fn(std::ops::Range<usize>) -> T + Sync,
) -> Vec<T> {
    let starts = (0..rows).into_par_iter().step_by(CHUNK_ROWS);
    starts.map(|start| work(start..rows.min(start + CHUNK_ROWS))).collect()
}

/// Stacks what `work` makes of each chunk of `samples` into a matrix of `columns` columns.
pub(crate) fn map_rows(
    samples: ArrayView2<'_, f32>,
    columns: usize,
    work: impl Fn(ArrayView2<'_, f32>) -> Panel + Sync,
) -> Array2<f32> {
    stack(samples.nrows(), columns, |rows| work(samples.slice(s![rows, ..])))
}

/// Stacks what `work` makes of each chunk of the rows `0..rows`. There is at least one column.
pub(crate) fn stack(
    rows: usize,
    columns: usize,
    work: impl Fn(std::ops::Range<usize>) -> Panel + Sync,
) -> Array2<f32> {
    let mut cells = vec![0.0; rows * columns];
    cells.par_chunks_mut(CHUNK_ROWS * columns).enumerate().for_each(|(index, chunk)| {
        let start = index * CHUNK_ROWS;
        let panel = work(start..start + chunk.len() / columns);
        for (row, cells) in chunk.chunks_exact_mut(columns).enumerate() {
            cells.copy_from_slice(panel.row(row));
        }
    });
    Array2::from_shape_vec((rows, columns), cells).expect("a cell for each row and column")
}
