//! CSV as spreadsheets save it.

use std::cell::RefCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::{ReaderBuilder, StringRecord, Trim};
use unicode_normalization::UnicodeNormalization;

use crate::Error;
use crate::paths::{Finder, resolve};

/// A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Rows searched for the header, below any title.
const TITLE_ROWS: usize = 20;

pub(crate) struct Row<'a> {
    table: &'a Path,
    /// The table's folder, in canonical form.
    folder: &'a Path,
    header: &'a [String],
    delimiter: u8,
    record: &'a StringRecord,
    pub(crate) line: u64,
    finder: &'a RefCell<Finder>,
}

/// The text of a file, with line feeds for line endings.
pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    let bytes = std::fs::read(path).map_err(|cause| Error::read(path, cause))?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes, true);
    let (text, ..) = detector.guess(None, Utf8Detection::Allow).decode(&bytes);
    // The CSV reader counts only line feeds, and counts them late after a carriage return.
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Passes each row that is not empty to `parse`. The header must name the `required` columns.
pub(crate) fn read<T>(
    table: &Path,
    required: &[&str],
    mut parse: impl FnMut(&Row<'_>) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let (text, finder) = (read_text(table)?, RefCell::default());
    let folder = resolve(table);
    let folder = folder.parent().unwrap_or(&folder);
    for delimiter in *b",;\t|" {
        let mut reader = ReaderBuilder::new();
        reader.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let mut records = reader.from_reader(text.as_bytes()).into_records().map_while(Result::ok);
        let names = |record: StringRecord| record.iter().map(str::to_lowercase).collect::<Vec<_>>();
        let mut candidates = records.by_ref().take(TITLE_ROWS).map(names);
        let is_header = |names: &Vec<String>| required.iter().all(|r| names.iter().any(|n| n == r));
        let Some(header) = candidates.find(is_header) else { continue };
        let mut seen = std::collections::HashSet::new();
        if let Some(name) = header.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            return Err(Error::dataset(table, format!("has two columns named `{name}`")));
        }
        let rows = records.filter(|record| record.iter().any(|cell| !cell.is_empty()));
        return rows
            .map(|record| {
                let (line, byte) = record.position().map_or((0, 0), |at| (at.line(), at.byte()));
                let blank_lines = text.bytes().skip(byte as usize).take_while(|&b| b == b'\n');
                let line = line + blank_lines.count() as u64;
                let (header, record, finder) = (&header, &record, &finder);
                let row = Row { table, folder, header, delimiter, record, line, finder };
                if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                    return Err(row.error("has more cells than the header; quote any with a comma"));
                }
                parse(&row)
            })
            .collect();
    }
    Err(Error::dataset(table, format!("needs a header row that names {}", required.join(", "))))
}

impl Row<'_> {
    pub(crate) fn error(&self, cause: impl Display) -> Error {
        Error::Row { path: self.table.into(), line: self.line, cause: cause.to_string() }
    }

    /// The cell in `column`, unless it is absent or empty.
    pub(crate) fn text(&self, column: &str) -> Option<&str> {
        let cell = self.record.get(self.header.iter().position(|name| name == column)?)?;
        let unguarded = cell.strip_prefix('\'').filter(|rest| rest.starts_with(FORMULA_STARTS));
        Some(unguarded.unwrap_or(cell)).filter(|cell| !cell.is_empty())
    }

    /// The cell in `column` as a [`label`].
    pub(crate) fn label(&self, column: &str) -> Result<Option<String>, Error> {
        match self.text(column) {
            Some(text) if text.contains(char::is_control) => {
                Err(self.error(format!("`{column}` is {text:?}, which has a control character")))
            }
            text => Ok(text.map(label)),
        }
    }

    pub(crate) fn action(&self) -> Result<String, Error> {
        self.label("action")?.ok_or_else(|| self.error("`action` is empty"))
    }

    pub(crate) fn number(&self, column: &str) -> Result<Option<f64>, Error> {
        self.parsed(column, "a number such as 12.5", |text| text.parse().ok())
    }

    /// The `start` and `end` columns.
    pub(crate) fn span(&self) -> Result<(Option<f64>, Option<f64>), Error> {
        let seconds = |column| self.parsed(column, "seconds, as 62.5 or 0:01:02.5", clock_seconds);
        match (seconds("start")?, seconds("end")?) {
            (start, Some(end)) if end <= start.unwrap_or(0.0) => {
                Err(self.error(format!("`end` is {end}, which is not after the start")))
            }
            span => Ok(span),
        }
    }

    /// The `path` column, [resolved](resolve).
    pub(crate) fn path(&self) -> Result<PathBuf, Error> {
        self.file("path").ok_or_else(|| self.error("`path` is empty"))
    }

    /// The file that a column names, [resolved](resolve). It may not exist.
    pub(crate) fn file(&self, column: &str) -> Option<PathBuf> {
        let path = self.folder.join(self.text(column)?.replace('\\', "/"));
        Some(resolve(&self.finder.borrow_mut().find(&path).unwrap_or(path)))
    }

    /// Fails unless a file that this row names exists.
    pub(crate) fn require(&self, path: &Path) -> Result<(), Error> {
        path.metadata().map(drop).map_err(|cause| self.error(Error::read(path, cause)))
    }

    fn parsed(
        &self,
        column: &str,
        expected: &str,
        parse: fn(&str) -> Option<f64>,
    ) -> Result<Option<f64>, Error> {
        let Some(cell) = self.text(column) else { return Ok(None) };
        // Spreadsheets separate cells by semicolons where the comma is the decimal mark.
        let number =
            if self.delimiter == b';' { parse(&cell.replace(',', ".")) } else { parse(cell) };
        let wrong = || self.error(format!("`{column}` is \"{cell}\", but must be {expected}"));
        number.filter(|number| number.is_finite()).map(Some).ok_or_else(wrong)
    }
}

/// A name in one spelling, since macOS stores `é` as two characters and the rest as one.
pub(crate) fn label(text: &str) -> String {
    text.nfc().collect()
}

/// A cell that a spreadsheet shows as `text` and does not run.
pub(crate) fn text_cell(text: &str) -> String {
    if text.starts_with(FORMULA_STARTS) { format!("'{text}") } else { text.into() }
}

/// A cell that leads from `table` back to `path`: relative if it lies below the table's folder.
pub(crate) fn path_cell(table: &Path, path: &Path) -> String {
    let (table, path) = (resolve(table), resolve(path));
    let relative = table.parent().and_then(|folder| path.strip_prefix(folder).ok());
    text_cell(&relative.unwrap_or(&path).to_string_lossy())
}

/// Seconds written as `62.5` or `0:01:02.5`. `1:02` could be minutes or hours, and is neither.
pub(crate) fn clock_seconds(text: &str) -> Option<f64> {
    let part = |text: &str| text.parse().ok().filter(|&part: &f64| part >= 0.0);
    match text.split(':').map(part).collect::<Option<Vec<_>>>()?[..] {
        [seconds] => Some(seconds),
        [hours, minutes, seconds] => Some((hours * 60.0 + minutes) * 60.0 + seconds),
        _ => None,
    }
}

/// One row of CSV, with its line ending.
pub(crate) fn line(cells: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(cells).expect("writing to memory cannot fail");
    writer.into_inner().expect("writing to memory cannot fail")
}
