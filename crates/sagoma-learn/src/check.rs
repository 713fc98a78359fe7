//! The checks that every learner makes of its input.

use ndarray::{ArrayView1, ArrayView2, Axis};

use crate::Error;

/// Labels are indices, so a stray large one would otherwise size every table of scores.
pub(crate) const MAX_CLASSES: usize = 4096;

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

pub(crate) fn finite(array: &'static str, cells: ArrayView2<'_, f32>) -> Result<(), Error> {
    // A pass with no early exit vectorises; only a failure pays for the search.
    if cells.fold(true, |all, value| all & value.is_finite()) {
        return Ok(());
    }
    let found = cells.indexed_iter().find(|(_, value)| !value.is_finite());
    found.map_or(Ok(()), |((row, column), &value)| {
        Err(Error::NotFinite { array, row, column, value })
    })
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

pub(crate) fn at_least_one(name: &'static str, value: usize) -> Result<(), Error> {
    setting(name, value as f64, "at least 1", value > 0)
}
