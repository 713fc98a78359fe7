//! Descriptors for other programs.

use std::io::{self, Write};

use crate::dataset::COLUMNS;
use crate::{Entry, Error, Output};

/// Writes a row of numbers for each clip, in the order given.
///
/// An output ending in `.npy` is a NumPy array of `float32`. Any other is CSV, with the columns
/// of a `clips.csv` and then `d0`, `d1` and so on. A row shorter than the longest, as of a clip
/// that shows nobody, is filled with NaN.
pub fn write_descriptors(output: &Output, rows: &[(&Entry, &[f32])]) -> Result<(), Error> {
    let width = rows.iter().map(|(_, row)| row.len()).max().unwrap_or(0);
    output.write_with(|file| {
        if output.has_extension("npy") {
            write_npy_header(file, rows.len(), width)?;
            let mut numbers = rows.iter().flat_map(|(_, row)| filled(row, width));
            return numbers.try_for_each(|number| file.write_all(&number.to_le_bytes()));
        }
        let mut table = csv::Writer::from_writer(file);
        let names = (0..width).map(|column| format!("d{column}"));
        table.write_record(COLUMNS.map(String::from).into_iter().chain(names))?;
        for (entry, row) in rows {
            let numbers = filled(row, width).map(|number| number.to_string());
            table.write_record(entry.cells(output.path()).into_iter().chain(numbers))?;
        }
        table.flush()
    })
}

fn filled(row: &[f32], width: usize) -> impl Iterator<Item = f32> {
    row.iter().copied().chain(std::iter::repeat(f32::NAN)).take(width)
}

fn write_npy_header(file: &mut dyn Write, rows: usize, columns: usize) -> io::Result<()> {
    // Version 1.0, and 118 bytes of description, which puts the numbers at byte 128.
    file.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    let shape = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({rows}, {columns})}}");
    writeln!(file, "{shape:117}")
}
