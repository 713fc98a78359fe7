//! Clips and corpora on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sagoma_core::FrameBuf;
use sagoma_io::{Clip, Dataset, Entry, ReadSettings};

use crate::{Annotation, Corpus, Error, Example, Footage, Viewer};

/// A video file, an animated GIF, a Y4M file or a folder of numbered images.
#[derive(Clone, Debug)]
pub struct ClipFile {
    /// Where it is.
    pub path: PathBuf,
    /// Which part to read, and at what size.
    pub settings: ReadSettings,
}

impl ClipFile {
    /// The whole clip at `path`, at the usual working size.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), settings: ReadSettings::default() }
    }
}

impl Footage for ClipFile {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        let (mut clip, mut frame) = (Clip::open(&self.path, &self.settings)?, FrameBuf::default());
        while let Some(time) = clip.read(&mut frame)? {
            viewer(&frame.view(), time)?;
        }
        Ok(())
    }
}

impl Corpus {
    /// Lists a folder with a sub-folder of clips for each action, or a `clips.csv` and the
    /// `events.csv` beside it. The clips are read when they are used.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::from_dataset(&Dataset::open(path.as_ref())?, &ReadSettings::default()))
    }

    /// An example for each entry of a data set, in order. `settings` hold where an entry is silent.
    pub fn from_dataset(dataset: &Dataset, settings: &ReadSettings) -> Self {
        let example = |entry: &Entry| {
            let (first, last) = (entry.start.unwrap_or(0.0), entry.end.unwrap_or(f64::INFINITY));
            let own = dataset.events.iter().filter(|event| event.path == entry.path);
            let events = own.filter_map(|event| {
                let (start, end) = event.within(first, last)?;
                Some(Annotation { action: event.action.clone(), start, end })
            });
            let settings = entry.read_settings(settings);
            Example {
                footage: Arc::new(ClipFile { path: entry.path.clone(), settings }),
                action: entry.action.clone(),
                subject: entry.subject.clone(),
                take: entry.take.clone(),
                view: entry.view,
                events: events.collect(),
            }
        };
        dataset.entries.iter().map(example).collect()
    }
}
