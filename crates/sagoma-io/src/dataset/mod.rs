//! Labelled clips: a folder for each action, a `clips.csv`, or whole recordings with their events.

mod annotations;
mod duplicates;
mod entry;
mod events;
mod folders;
mod index;
mod labels;
mod subtitles;

use std::path::{Path, PathBuf};

use self::annotations::Annotations;
pub(crate) use self::entry::COLUMNS;
pub use self::entry::Entry;
pub use self::events::TrueEvent;
pub use self::index::Index;
pub use self::labels::same_label;
use self::labels::{IGNORE, UNKNOWN, comparable};
use crate::paths::{Finder, folded, resolve};
use crate::table::path_cell;
use crate::{Error, Output, ReadSettings, Tracks, listing};

const CLIPS_TABLE: &str = "clips.csv";
const EVENTS_TABLE: &str = "events.csv";
const LAYOUT: &str = "a data set is a folder of clips for each action, a clips.csv, or recordings \
                      with an events.csv or with a .vtt or .srt beside each";

/// A list of labelled clips.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dataset {
    /// The clips, in the order of the table or in natural order of their names.
    pub entries: Vec<Entry>,
    /// Their rows of `events.csv`, or the cues of their subtitles.
    pub events: Vec<TrueEvent>,
}

impl Dataset {
    /// Spells each action as the `known` label that is the [same](same_label), if there is one.
    pub fn respell(&mut self, known: &[impl AsRef<str>]) {
        let of_events = self.events.iter_mut().map(|event| &mut event.action);
        for action in self.entries.iter_mut().map(|entry| &mut entry.action).chain(of_events) {
            if let Some(spelling) = known.iter().find(|name| same_label(name.as_ref(), action)) {
                *action = spelling.as_ref().into();
            }
        }
    }

    /// [Reads](Self::read) a data set with the default settings, and drops the warnings.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::read(path, &ReadSettings::default())?.0)
    }

    /// Reads a table of clips, a folder that holds a `clips.csv`, a folder with a sub-folder of
    /// clips for each action, or whole recordings with an `events.csv` or subtitles.
    ///
    /// A recording gets the action `ignore`, and its events. Labels get [one spelling](same_label),
    /// and a clip that is there twice counts once. Only files with events are opened, with
    /// `settings`, to check their length. The warnings say what was left out.
    pub fn read(
        path: impl AsRef<Path>,
        settings: &ReadSettings,
    ) -> Result<(Self, Vec<String>), Error> {
        let (path, mut warnings) = (path.as_ref(), Vec::new());
        path.metadata().map_err(|cause| Error::read(path, cause))?;
        let [clips, events] = Self::tables(path)?;
        let mut annotations = Annotations::read(events.as_deref())?;
        let mut entries = match &clips {
            Some(table) => read_table(table, &mut annotations)?,
            None if !is_clip(path) => {
                folders::read(folder_of(path), &mut annotations, &mut warnings)?
            }
            None if annotations.cover(path) => {
                vec![Entry { path: resolve(path), action: IGNORE.into(), ..Entry::default() }]
            }
            None => return Err(Error::dataset(path, format!("is one clip; {LAYOUT}"))),
        };
        let unknown = entries.extract_if(.., |entry| comparable(&entry.action) == UNKNOWN).count();
        if unknown > 0 {
            warnings.push(format!(
                "`unknown` is an answer and no action; clips left out for this: {unknown}. Things never to report are filed under `ignore`"
            ));
        }
        if entries.is_empty() {
            return Err(Error::dataset(path, format!("no clips found; {LAYOUT}")));
        }
        let events =
            TrueEvent::distinct(annotations.into_events(&entries, settings, &mut warnings)?);
        for entry in entries.iter_mut().filter(|entry| entry.tracks.is_none()) {
            entry.tracks = Tracks::beside(&entry.path);
        }
        let mut dataset = Self { entries, events };
        dataset.respell_as(&Self::default());
        duplicates::remove(&mut dataset.entries, &mut warnings);
        Ok((dataset, warnings))
    }

    /// The table of clips and the table of events that the data set at `path` has.
    pub fn tables(path: impl AsRef<Path>) -> Result<[Option<PathBuf>; 2], Error> {
        let (path, mut finder) = (path.as_ref(), Finder::default());
        let mut named = |name: &str| match finder.named(folder_of(path), name.as_ref()) {
            [] => Ok(None),
            [only] => Ok(Some(only.clone())),
            [one, other, ..] => {
                Err(Error::dataset(one, format!("has the name of {}; keep one", other.display())))
            }
        };
        let clips = if path.is_dir() || folded(path) == EVENTS_TABLE {
            named(CLIPS_TABLE)?
        } else {
            (!is_clip(path)).then(|| path.into())
        };
        Ok([clips, named(EVENTS_TABLE)?])
    }

    /// Gives actions and subjects [one spelling](same_label) each: that of `other`, if it has them.
    pub fn respell_as(&mut self, other: &Self) {
        let actions = self.entries.iter_mut().map(|entry| &mut entry.action);
        let actions = actions.chain(self.events.iter_mut().map(|event| &mut event.action));
        let known = other.entries.iter().map(|entry| &*entry.action);
        labels::unify(
            actions,
            known.chain(other.events.iter().map(|e| &*e.action)).chain([IGNORE]),
        );
        labels::unify(
            self.entries.iter_mut().filter_map(|entry| entry.subject.as_mut()),
            other.entries.iter().filter_map(|entry| entry.subject.as_deref()),
        );
    }

    /// Each entry that shares frames with one of `other`, and that one. Copies of a file count.
    pub fn overlaps<'a>(&'a self, other: &'a Self) -> Vec<(&'a Entry, &'a Entry)> {
        let all = Vec::from_iter(self.entries.iter().chain(&other.entries));
        let mut pairs = Vec::new();
        for group in duplicates::same_contents(&all) {
            let (ours, theirs) = group.split_at(group.partition_point(|&i| i < self.entries.len()));
            pairs.extend(ours.iter().filter_map(|&index| {
                let (start, end) = all[index].span();
                let shares = |entry: &&Entry| entry.span().0 < end && start < entry.span().1;
                Some((all[index], theirs.iter().map(|&index| all[index]).find(shares)?))
            }));
        }
        pairs
    }

    /// Writes the entries as a `clips.csv`, leaving out the columns that none of them fills.
    pub fn write_table(&self, output: &Output) -> Result<(), Error> {
        output.write(self.table_at(output.path()))
    }

    /// The bytes that [`write_table`](Self::write_table) would write at `path`.
    pub fn table_at(&self, path: &Path) -> Vec<u8> {
        let row = |entry: &Entry| {
            let tracks = entry.tracks.as_ref().map(|tracks| path_cell(path, tracks));
            Vec::from_iter(entry.cells(path).into_iter().chain([tracks.unwrap_or_default()]))
        };
        let header = Vec::from_iter(COLUMNS.into_iter().chain(["tracks"]).map(String::from));
        let rows: Vec<_> = self.entries.iter().map(row).collect();
        let used: Vec<usize> = (0..header.len())
            .filter(|&column| column < 2 || rows.iter().any(|row| !row[column].is_empty()))
            .collect();
        let lines = [&header].into_iter().chain(&rows);
        lines.flat_map(|row| crate::table::line(used.iter().map(|&column| &row[column]))).collect()
    }
}

fn is_clip(path: &Path) -> bool {
    path.is_file() && listing::is_video(path)
}

/// `path` if it is a folder, and otherwise the folder that holds it.
fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
    if path.is_dir() { path } else { parent.unwrap_or(Path::new(".")) }
}

/// A row with no action is a recording: it has events, or no row has an action and another has.
fn read_table(table: &Path, annotations: &mut Annotations) -> Result<Vec<Entry>, Error> {
    let (lines, mut entries): (Vec<_>, Vec<_>) = entry::read_table(table)?.into_iter().unzip();
    let all_recordings = entries.iter().all(|entry| entry.action.is_empty())
        && entries.iter().any(|entry| annotations.cover(&entry.path));
    for (&line, entry) in lines.iter().zip(&mut entries).filter(|(_, e)| e.action.is_empty()) {
        if !all_recordings && !annotations.cover(&entry.path) {
            let cause = "`action` is empty or missing, and the clip has no events".into();
            return Err(Error::Row { path: table.into(), line, cause });
        }
        entry.action = IGNORE.into();
    }
    let mut dataset = Dataset { entries, events: Vec::new() };
    dataset.respell_as(&Dataset::default());
    entry::check_rows(table, &lines, &dataset.entries)?;
    Ok(dataset.entries)
}
