//! One labelled clip, and its row of a `clips.csv`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::table::{self, Row, path_cell, text_cell};
use crate::{Error, ReadSettings};

pub(crate) const COLUMNS: [&str; 9] =
    ["path", "action", "subject", "take", "camera", "view", "start", "end", "fps"];

/// One labelled clip.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// The file or folder of images, as an absolute path.
    pub path: PathBuf,
    /// What is done, or `ignore` for a recording whose actions are given by events.
    pub action: String,
    /// Who does it.
    pub subject: Option<String>,
    /// Shared by the clips of one performance seen by several cameras.
    pub take: Option<String>,
    /// The camera's name.
    pub camera: Option<String>,
    /// The angle in degrees from which the person is seen, 0 being the front.
    pub view: Option<f32>,
    /// Seconds within the file at which the clip begins.
    pub start: Option<f64>,
    /// Seconds within the file at which it ends.
    pub end: Option<f64>,
    /// Frames a second, for a folder of images.
    pub fps: Option<f64>,
    /// Another tracker's boxes for the whole file, in the MOT Challenge format.
    pub tracks: Option<PathBuf>,
}

impl Entry {
    /// `base` with this clip's start, end and frame rate, where it has them.
    pub fn read_settings(&self, base: &ReadSettings) -> ReadSettings {
        let (start, end) = (self.start.or(base.start), self.end.or(base.end));
        ReadSettings { start, end, fps: self.fps.unwrap_or(base.fps), ..base.clone() }
    }

    /// Its row of [`COLUMNS`] in `table`.
    pub(crate) fn cells(&self, table: &Path) -> [String; COLUMNS.len()] {
        let text = |text: &Option<String>| text.as_deref().map(text_cell).unwrap_or_default();
        let number = |number: Option<f64>| number.map(|n| n.to_string()).unwrap_or_default();
        [
            path_cell(table, &self.path),
            text_cell(&self.action),
            text(&self.subject),
            text(&self.take),
            text(&self.camera),
            self.view.map(|degrees| degrees.to_string()).unwrap_or_default(),
            number(self.start),
            number(self.end),
            number(self.fps),
        ]
    }

    /// The clip as a person would look for it: from the working folder, with its start.
    pub fn name(&self) -> String {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let path = self.path.strip_prefix(here).unwrap_or(&self.path).display();
        self.start.map_or_else(|| path.to_string(), |start| format!("{path} from {start} s"))
    }

    /// Its start and end within the file.
    pub(super) fn span(&self) -> (f64, f64) {
        (self.start.unwrap_or(0.0), self.end.unwrap_or(f64::INFINITY))
    }

    fn from_row(row: &Row<'_>) -> Result<Self, Error> {
        let (start, end) = row.span()?;
        let entry = Self {
            path: row.path()?,
            action: row.label("action")?.unwrap_or_default(),
            subject: row.label("subject")?,
            take: row.label("take")?,
            camera: row.label("camera")?,
            view: row.number("view")?.map(|degrees| degrees.rem_euclid(360.0) as f32),
            start,
            end,
            fps: row.number("fps")?,
            tracks: row.file("tracks"),
        };
        entry.tracks.iter().chain([&entry.path]).try_for_each(|path| row.require(path))?;
        let settings = entry.read_settings(&ReadSettings::default());
        settings.check(&entry.path).map_err(|cause| row.error(cause))?;
        Ok(entry)
    }
}

/// The rows of a table of clips with their line numbers. A missing action is an empty string.
pub(super) fn read_table(path: &Path) -> Result<Vec<(u64, Entry)>, Error> {
    table::read(path, &["path"], |row| Ok((row.line, Entry::from_row(row)?)))
}

/// Fails at the first row whose take or clip has another action or subject in an earlier row.
pub(super) fn check_rows(table: &Path, lines: &[u64], entries: &[Entry]) -> Result<(), Error> {
    let (mut takes, mut clips) = (HashMap::new(), HashMap::new());
    for (&line, entry) in lines.iter().zip(entries) {
        let wrong = |cause| Err(Error::Row { path: table.into(), line, cause });
        let performance = (&entry.action, &entry.subject);
        if let Some(take) = &entry.take
            && *takes.entry(take).or_insert(performance) != performance
        {
            return wrong(format!(
                "take \"{take}\" has another action or subject in an earlier row; each performance needs a take of its own"
            ));
        }
        let (start, end) = entry.span();
        let clip = (&entry.path, start.to_bits(), end.to_bits(), &entry.tracks);
        let &mut (first, action) = clips.entry(clip).or_insert((line, &entry.action));
        if *action != entry.action {
            return wrong(format!("line {first} gives this clip the action \"{action}\""));
        }
    }
    Ok(())
}
