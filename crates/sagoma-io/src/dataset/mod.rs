//! Labelled clips: a folder for each action, or a `clips.csv`.

mod index;
mod table;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use self::index::Index;
use self::table::{Row, label};
pub(crate) use self::table::{clock_seconds, path_cell, resolve, text_cell};
use crate::{Error, Output, ReadSettings, listing};

const CLIPS_TABLE: &str = "clips.csv";
const EVENTS_TABLE: &str = "events.csv";
pub(crate) const COLUMNS: [&str; 9] =
    ["path", "action", "subject", "take", "camera", "view", "start", "end", "fps"];

/// One labelled clip.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// The file or folder of images, as an absolute path.
    pub path: PathBuf,
    /// What is done.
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

    fn from_row(row: &Row<'_>) -> Result<Self, Error> {
        let (start, end) = row.span()?;
        let entry = Self {
            path: row.path()?,
            action: row.action()?,
            subject: row.label("subject")?,
            take: row.label("take")?,
            camera: row.label("camera")?,
            view: row.number("view")?.map(|degrees| degrees.rem_euclid(360.0) as f32),
            start,
            end,
            fps: row.number("fps")?,
        };
        let found = entry.path.metadata().map_err(|cause| Error::read(&entry.path, cause));
        let settings = entry.read_settings(&ReadSettings::default());
        found.and(settings.check(&entry.path)).map_err(|cause| row.error(cause))?;
        Ok(entry)
    }
}

/// An action known to happen within a file: a row of `events.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct TrueEvent {
    /// The file, equal to the [`Entry::path`] of any clip cut from it.
    pub path: PathBuf,
    /// What is done.
    pub action: String,
    /// Seconds within the file at which it begins.
    pub start: f64,
    /// Seconds within the file at which it ends.
    pub end: f64,
}

impl TrueEvent {
    /// Reads a table with the columns `path`, `action`, `start` and `end`.
    pub fn read_all(table: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        table::read(table.as_ref(), &["path", "action", "start", "end"], |row| {
            let (Some(start), Some(end)) = row.span()? else {
                return Err(row.error("an event needs both `start` and `end`"));
            };
            Ok(Self { path: row.path()?, action: row.action()?, start, end })
        })
    }

    /// The start and end of its part between two times of the file, counted from the first.
    pub fn within(&self, first: f64, last: f64) -> Option<(f64, f64)> {
        let (start, end) = (self.start.max(first), self.end.min(last));
        (start < end).then_some((start - first, end - first))
    }

    /// Whether it happens in `file`, however that path is spelled.
    pub fn is_in(&self, file: impl AsRef<Path>) -> bool {
        self.path == resolve(file.as_ref())
    }
}

/// A list of labelled clips. Opening it decodes none of them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dataset {
    /// The clips, in the order of the table or in natural order of their names.
    pub entries: Vec<Entry>,
    /// The rows of the `events.csv` beside them, if there is one.
    pub events: Vec<TrueEvent>,
}

impl Dataset {
    /// Opens a table of clips, a folder that holds a `clips.csv`, or a folder with a sub-folder
    /// of clips for each action.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        const LAYOUT: &str = "a data set is a folder of clips for each action, or a clips.csv";
        let path = path.as_ref();
        if path.is_file() && listing::is_video(path) {
            return Err(Error::dataset(path, format!("is one clip; {LAYOUT}")));
        }
        let (entries, events) = if !path.is_dir() {
            (read_table(path)?, path.with_file_name(EVENTS_TABLE))
        } else if path.join(CLIPS_TABLE).exists() {
            (read_table(&path.join(CLIPS_TABLE))?, path.join(EVENTS_TABLE))
        } else {
            (read_folders(path)?, path.join(EVENTS_TABLE))
        };
        if entries.is_empty() {
            return Err(Error::dataset(path, format!("no clips found; {LAYOUT}")));
        }
        let events = if events.exists() { TrueEvent::read_all(events)? } else { Vec::new() };
        Ok(Self { entries, events })
    }

    /// Writes the entries as a `clips.csv`, leaving out the columns that none of them fills.
    pub fn write_table(&self, output: &Output) -> Result<(), Error> {
        let rows: Vec<_> = self.entries.iter().map(|entry| entry.cells(output.path())).collect();
        let used: Vec<usize> = (0..COLUMNS.len())
            .filter(|&column| column < 2 || rows.iter().any(|row| !row[column].is_empty()))
            .collect();
        output.write_with(|file| {
            let mut table = csv::Writer::from_writer(file);
            table.write_record(used.iter().map(|&column| COLUMNS[column]))?;
            for row in &rows {
                table.write_record(used.iter().map(|&column| &row[column]))?;
            }
            table.flush()
        })
    }
}

fn read_table(path: &Path) -> Result<Vec<Entry>, Error> {
    let mut takes = HashMap::new();
    table::read(path, &["path", "action"], |row| {
        let entry = Entry::from_row(row)?;
        if let Some(take) = &entry.take {
            let performance = (entry.action.clone(), entry.subject.clone());
            if *takes.entry(take.clone()).or_insert_with(|| performance.clone()) != performance {
                return Err(row.error(format!(
                    "take \"{take}\" has another action or subject in an earlier row; each \
                     performance needs a take of its own"
                )));
            }
        }
        Ok(entry)
    })
}

fn read_folders(root: &Path) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    for folder in listing::children(root)?.iter().filter(|path| path.is_dir()) {
        let clips = listing::clips_below(folder)?;
        if clips.is_empty() {
            let expected =
                "an action's folder holds video files, or a folder of images for each clip";
            return Err(Error::dataset(folder, format!("no clips found; {expected}")));
        }
        let action = folder.file_name().unwrap_or_default().to_string_lossy();
        entries.extend(clips.iter().map(|clip| Entry {
            path: resolve(clip),
            action: label(&action),
            ..Entry::default()
        }));
    }
    Ok(entries)
}
