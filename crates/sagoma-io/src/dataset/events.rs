//! Actions at known times, and the rows of an `events.csv`.

use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use sagoma_core::FrameBuf;

use super::labels::{UNKNOWN, comparable};
use crate::paths::resolve;
use crate::{Clip, Error, ReadSettings, table};

/// Seconds by which an event may end after its file, since times are typed by eye and rounded.
const OVERRUN: f64 = 2.0;

/// An action known to happen within a file: a row of `events.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct TrueEvent {
    /// The file, equal to the [`Entry::path`](crate::Entry::path) of any clip cut from it.
    pub path: PathBuf,
    /// What is done.
    pub action: String,
    /// Seconds within the file at which it begins.
    pub start: f64,
    /// Seconds within the file at which it ends.
    pub end: f64,
}

impl TrueEvent {
    /// Reads a table with the columns `path`, `action`, `start` and `end`. A row that is there
    /// twice counts once, and rows whose action is `unknown` are left out.
    pub fn read_all(table: impl AsRef<Path>) -> Result<Vec<Self>, Error> {
        Ok(Self::distinct(read_table(table.as_ref())?.into_iter().map(|row| row.event)))
    }

    /// [Reads](Self::read_all) a table, and checks the rows of `files` against their lengths. The
    /// warnings name a row whose file does not exist.
    pub fn read_for(
        table: impl AsRef<Path>,
        files: &[PathBuf],
        settings: &ReadSettings,
    ) -> Result<(Vec<Self>, Vec<String>), Error> {
        let rows = read_table(table.as_ref())?;
        let missing = rows.iter().find_map(|row| {
            Some(row.error(Error::read(&row.event.path, row.event.path.metadata().err()?)))
        });
        for file in
            files.iter().filter(|file| file.is_file() || file.is_dir()).map(|file| resolve(file))
        {
            let own = Vec::from_iter(rows.iter().filter(|row| row.event.path == file).cloned());
            if !own.is_empty() {
                check_times(&file, &own, settings)?;
            }
        }
        Ok((
            Self::distinct(rows.into_iter().map(|row| row.event)),
            missing.iter().map(Error::to_string).collect(),
        ))
    }

    pub(super) fn distinct(events: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut seen = HashSet::new();
        let is_new = |event: &Self| {
            let times = [event.start, event.end].map(f64::to_bits);
            seen.insert((event.path.clone(), comparable(&event.action), times))
        };
        events.into_iter().filter(is_new).collect()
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

/// An event, and where it is written.
#[derive(Clone)]
pub(super) struct EventRow {
    pub(super) event: TrueEvent,
    pub(super) subject: Option<String>,
    pub(super) file: PathBuf,
    pub(super) line: u64,
}

impl EventRow {
    pub(super) fn error(&self, cause: impl Display) -> Error {
        Error::Row { path: self.file.clone(), line: self.line, cause: cause.to_string() }
    }
}

pub(super) fn read_table(table: &Path) -> Result<Vec<EventRow>, Error> {
    let rows = table::read(table, &["path", "action", "start", "end"], |row| {
        let action = row.action()?;
        if comparable(&action) == UNKNOWN {
            return Ok(None);
        }
        let (Some(start), Some(end)) = row.span()? else {
            return Err(row.error("an event needs both `start` and `end`"));
        };
        let event = TrueEvent { path: row.path()?, action, start, end };
        let subject = row.label("subject")?;
        Ok(Some(EventRow { event, subject, file: table.into(), line: row.line }))
    })?;
    Ok(rows.into_iter().flatten().collect())
}

/// Fails at the first of a file's events that lies beyond its end.
///
/// A file that cannot be decoded passes, and is reported when it is used.
pub(super) fn check_times(
    path: &Path,
    rows: &[EventRow],
    settings: &ReadSettings,
) -> Result<(), Error> {
    let beyond = |length: f64| {
        rows.iter().find(|row| row.event.start >= length || row.event.end > length + OVERRUN)
    };
    let Ok(mut clip) = Clip::open(path, &settings.whole()) else { return Ok(()) };
    let origin = clip.origin().seconds();
    if clip.duration().is_some_and(|stated| beyond(origin + stated).is_none()) {
        return Ok(());
    }
    // The stated length is only rough, so the frames decide.
    let (mut frame, mut last, mut length) = (FrameBuf::default(), 0.0, 0.0);
    loop {
        match clip.read(&mut frame) {
            Ok(Some(time)) => (last, length) = (time.seconds(), 2.0 * time.seconds() - last),
            Ok(None) => break,
            Err(_) => return Ok(()),
        }
    }
    let length = origin + length;
    beyond(length).map_or(Ok(()), |row| {
        let TrueEvent { start, end, .. } = row.event;
        Err(row.error(format!(
            "the event runs from {start} to {end} s, but {} ends at {length:.2} s",
            path.display()
        )))
    })
}
