//! The checks that every learner makes of its input.

use fearless_simd::dispatch;
use ndarray::{ArrayView1, ArrayView2, Axis};
use sagoma_core::InstructionSet;

use crate::Error;

/// Labels are indices, so a stray large one would otherwise size every table of scores.
pub(crate) const MAX_CLASSES: usize = 4096;

/// The squares of a hundred million cells of this size still sum to a finite `f32`.
pub(crate) const MAX_MAGNITUDE: f32 = 1e15;

/// Training samples: at least one row and one column, all finite.
pub(crate) fn records(records: ArrayView2<'_, f32>) -> Result<(), Error> {
    matrix("samples", records)
}

/// Samples for a fitted model of `width` features. There may be none.
pub(crate) fn input(records: ArrayView2<'_, f32>, width: usize) -> Result<(), Error> {
    self::width(width, records.ncols())?;
    finite("samples", records)
}

/// Training samples with a label each, of at least two classes. Gives the number of classes,
/// which is one more than the largest label: a class may have no samples.
pub(crate) fn labelled(samples: ArrayView2<'_, f32>, labels: &[usize]) -> Result<usize, Error> {
    records(samples)?;
    count("labels", samples.nrows(), labels.len())?;
    let last = labels.iter().copied().fold(0, usize::max);
    limit("classes", last.saturating_add(1), MAX_CLASSES)?;
    if labels.iter().all(|&label| label == last) {
        return Err(Error::OneClass { class: last });
    }
    Ok(last + 1)
}

/// A matrix with at least one cell, all finite. `array` is a plural noun.
pub(crate) fn matrix(array: &'static str, cells: ArrayView2<'_, f32>) -> Result<(), Error> {
    if cells.is_empty() {
        return Err(Error::Empty { array, rows: cells.nrows(), columns: cells.ncols() });
    }
    finite(array, cells)
}

/// A vector of `length` finite cells.
pub(crate) fn vector(
    array: &'static str,
    cells: ArrayView1<'_, f32>,
    length: usize,
) -> Result<(), Error> {
    count(array, length, cells.len())?;
    finite(array, cells.insert_axis(Axis(0)))
}

/// Cells that are finite, and small enough that sums of their products are too.
pub(crate) fn finite(array: &'static str, cells: ArrayView2<'_, f32>) -> Result<(), Error> {
    let fits = |value: &f32| value.abs() <= MAX_MAGNITUDE;
    // A pass with no early exit vectorises; only a failure or a strided view needs the search.
    let level = InstructionSet::preferred().level();
    if dispatch!(level, _simd => match cells.as_slice_memory_order() {
        Some(cells) => cells.iter().map(|cell| u32::from(!fits(cell))).fold(0, |a, b| a | b) == 0,
        None => false,
    }) {
        return Ok(());
    }
    match cells.indexed_iter().find(|(_, value)| !fits(value)) {
        None => Ok(()),
        Some(((row, column), &value)) if value.is_finite() => {
            Err(Error::TooLarge { array, row, column, value })
        }
        Some(((row, column), &value)) => Err(Error::NotFinite { array, row, column, value }),
    }
}

pub(crate) fn width(expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Width { expected, found }) }
}

pub(crate) fn count(what: &'static str, expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Count { what, expected, found }) }
}

pub(crate) fn limit(what: &'static str, found: usize, limit: usize) -> Result<(), Error> {
    if found <= limit { Ok(()) } else { Err(Error::Limit { what, found, limit }) }
}

/// A setting for which `holds` says whether it is what `allowed` describes.
pub(crate) fn setting(
    name: &'static str,
    value: impl Into<f64>,
    allowed: &'static str,
    holds: bool,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Setting { name, value: value.into(), allowed }) }
}

pub(crate) fn positive(name: &'static str, value: f32) -> Result<(), Error> {
    setting(name, value, "positive and finite", value > 0.0 && value.is_finite())
}

pub(crate) fn not_negative(name: &'static str, value: f32) -> Result<(), Error> {
    setting(name, value, "finite and not negative", value >= 0.0 && value.is_finite())
}

pub(crate) fn at_least_one(name: &'static str, value: usize) -> Result<(), Error> {
    setting(name, value as f64, "at least 1", value > 0)
}
