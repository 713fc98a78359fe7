//! The events of each file: its rows of `events.csv`, or else the subtitles beside it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::entry::Entry;
use super::events::{self, EventRow, TrueEvent};
use super::labels::{IGNORE, comparable};
use super::subtitles;
use crate::paths::{folded, real};
use crate::{Error, ReadSettings, listing};

#[derive(Default)]
pub(super) struct Annotations {
    /// The rows of the table, by the file that their paths lead to.
    rows: BTreeMap<PathBuf, Vec<EventRow>>,
    /// For each folder that was searched, its subtitle files by the name of their video.
    subtitles: HashMap<PathBuf, HashMap<String, PathBuf>>,
}

impl Annotations {
    pub(super) fn read(table: Option<&Path>) -> Result<Self, Error> {
        let mut annotations = Self::default();
        for row in table.map(events::read_table).transpose()?.unwrap_or_default() {
            let path = &row.event.path;
            path.metadata().map_err(|cause| row.error(Error::read(path, cause)))?;
            annotations.rows.entry(real(path)).or_default().push(row);
        }
        Ok(annotations)
    }

    /// The files that the table names.
    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.rows.values().map(|rows| rows[0].event.path.clone()).collect()
    }

    /// Whether `clip` has rows or subtitles.
    pub(super) fn cover(&mut self, clip: &Path) -> bool {
        self.rows.contains_key(&real(clip)) || self.subtitles_of(clip).is_some()
    }

    /// The [`comparable`] actions of the table, and of the subtitles of `clips`.
    pub(super) fn actions(&mut self, clips: &[PathBuf]) -> HashSet<String> {
        let cues = clips.iter().filter_map(|clip| self.cues(clip).ok()).flatten();
        let cues: Vec<_> = cues.collect();
        self.rows.values().flatten().chain(&cues).map(|row| comparable(&row.event.action)).collect()
    }

    /// The subject that all the rows of `clip` name.
    pub(super) fn subject(&self, clip: &Path) -> Option<String> {
        let mut named = self.rows.get(&real(clip))?.iter().filter_map(|row| row.subject.as_ref());
        let first = named.next()?;
        named.all(|other| comparable(other) == comparable(first)).then(|| first.clone())
    }

    /// The events of `entries`, checked against the lengths of their files.
    pub(super) fn into_events(
        mut self,
        entries: &[Entry],
        settings: &ReadSettings,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<TrueEvent>, Error> {
        let (mut events, mut done, mut used) = (Vec::new(), HashSet::new(), HashSet::new());
        for entry in entries.iter().filter(|entry| done.insert(&entry.path)) {
            let (file, cues, path) = (real(&entry.path), self.cues_for(entry), &entry.path);
            let rows = match self.rows.get(&file) {
                Some(rows) => rows,
                None => &cues?,
            };
            if !rows.is_empty() {
                events::check_times(path, rows, &entry.read_settings(settings))?;
            }
            events.extend(
                rows.iter().map(|row| TrueEvent { path: path.clone(), ..row.event.clone() }),
            );
            used.insert(file);
        }
        let unused = self.rows.iter().filter(|(file, _)| !used.contains(*file));
        let unused: Vec<_> = unused.flat_map(|(_, rows)| rows).collect();
        if let Some(first) = unused.iter().min_by_key(|row| row.line) {
            let (path, count) = (first.event.path.display(), unused.len());
            let cause = format!("{path} is not among the clips; rows left out for this: {count}");
            warnings.push(first.error(cause).to_string());
        }
        Ok(events)
    }

    /// A clip that has an action of its own may have subtitles for another purpose, so they count
    /// only if they name that action.
    fn cues_for(&mut self, entry: &Entry) -> Result<Vec<EventRow>, Error> {
        let (action, cues) = (comparable(&entry.action), self.cues(&entry.path));
        if action == IGNORE {
            return cues;
        }
        let named =
            |rows: &Vec<EventRow>| rows.iter().any(|r| comparable(&r.event.action) == action);
        Ok(cues.ok().filter(named).unwrap_or_default())
    }

    fn cues(&mut self, clip: &Path) -> Result<Vec<EventRow>, Error> {
        self.subtitles_of(clip).map_or(Ok(Vec::new()), |file| subtitles::read(&file, clip))
    }

    /// For `a.mp4`, the file `a.mp4.vtt`, `a.vtt` or `a.en.vtt`, or the same in `.srt`.
    fn subtitles_of(&mut self, clip: &Path) -> Option<PathBuf> {
        let folder = clip.parent()?;
        let named = self.subtitles.entry(folder.into()).or_insert_with(|| {
            let mut files = listing::children(folder).unwrap_or_default();
            files.retain(|file| listing::has_extension(file, &["vtt", "srt"]));
            let stems = files.iter().map(|file| (file.with_extension(""), file));
            let without_language = stems.clone().filter_map(|(stem, file)| {
                let language = stem.extension()?.to_str()?.split('-').next()?;
                let is_tag = language.len() == 2 && language.chars().all(char::is_alphabetic);
                is_tag.then(|| (stem.with_extension(""), file))
            });
            without_language
                .chain(stems)
                .map(|(stem, file)| (folded(&stem), file.clone()))
                .collect()
        });
        let stem = if clip.is_dir() { clip.into() } else { clip.with_extension("") };
        [clip, &stem].into_iter().find_map(|name| named.get(&folded(name))).cloned()
    }
}
