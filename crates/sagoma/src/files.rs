//! Clips and corpora on disk.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use sagoma_core::{FrameBuf, Size, Timestamp};
use sagoma_io::{Clip, ClipSet, Dataset, Entry, ReadSettings, content_digest};

use crate::{Annotation, Corpus, Error, Example, Footage, TrackedClip, Viewer};

/// Seconds by which events may be off without harm, since annotations are no more exact.
const NOTICEABLE_DELAY: f64 = 0.2;
/// Half of 4K, which leaves 25 lines of someone who is 50 pixels tall.
const LARGEST_WORKING_SIZE: usize = 1080;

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

    fn fingerprint_with(&self, content: [u8; 32]) -> Option<Vec<u8>> {
        serde_json::to_vec(&(content, ReadSettings { threads: 0, ..self.settings.clone() })).ok()
    }

    /// The same clip, whose people are the boxes in a file of [`Tracks`](sagoma_io::Tracks).
    pub fn with_tracks(self, tracks: impl Into<PathBuf>) -> TrackedClip {
        TrackedClip::new(Arc::new(self.clone()), self.path, self.settings, tracks.into())
    }

    /// The clip at a larger working size, if the usual one has scaled it down to `size`.
    fn zoomed(&self, size: Size, zoom: f32) -> Option<Self> {
        let usual = ReadSettings::default().working_size;
        if self.settings.working_size != usual || size.width.min(size.height) != usual {
            return None;
        }
        let stored = Clip::open(&self.path, &self.settings).ok()?.original_size();
        let working_size = LARGEST_WORKING_SIZE.min((zoom * usual as f32) as usize);
        let settings = ReadSettings { working_size, ..self.settings.clone() };
        (stored.area() > size.area()).then(|| Self { path: self.path.clone(), settings })
    }
}

impl Footage for ClipFile {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        play(Clip::open(&self.path, &self.settings)?, 0.0, viewer)
    }

    fn fingerprint(&self) -> Option<Vec<u8>> {
        self.fingerprint_with(content_digest(&self.path).ok()?)
    }

    fn enlarged(&self, size: Size, zoom: f32) -> Option<Box<dyn Footage>> {
        Some(Box::new(self.zoomed(size, zoom)?))
    }
}

/// A clip of a data set, which shares decoders with its neighbours.
struct ListedClip {
    file: ClipFile,
    set: Arc<ClipSet>,
    index: usize,
    /// Of the whole file, and shared by all its clips.
    digest: Arc<OnceLock<Option<[u8; 32]>>>,
    has_events: bool,
    /// Whether it is read at a larger size than its neighbours, and so alone.
    is_enlarged: bool,
}

impl Footage for ListedClip {
    fn name(&self) -> String {
        self.file.name()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        let ClipFile { path, settings } = &self.file;
        let clip =
            if self.is_enlarged { Clip::open(path, settings) } else { self.set.open(self.index) }?;
        // Events count from the clip's start, so a picture that begins later is shown from there.
        let delay = clip.origin().seconds() - self.file.settings.start.unwrap_or(0.0);
        play(clip, if self.has_events && delay > NOTICEABLE_DELAY { delay } else { 0.0 }, viewer)
    }

    fn seconds(&self) -> Result<f64, Error> {
        self.set.seconds(self.index).map_or_else(|| self.file.seconds(), Ok)
    }

    fn fingerprint(&self) -> Option<Vec<u8>> {
        self.file
            .fingerprint_with((*self.digest.get_or_init(|| content_digest(&self.file.path).ok()))?)
    }

    fn rank(&self) -> usize {
        self.set.rank(self.index)
    }

    fn enlarged(&self, size: Size, zoom: f32) -> Option<Box<dyn Footage>> {
        let (file, set) = (self.file.zoomed(size, zoom)?, Arc::clone(&self.set));
        Some(Box::new(Self {
            file,
            set,
            digest: Arc::clone(&self.digest),
            is_enlarged: true,
            ..*self
        }))
    }
}

/// Shows the frames `delay` seconds late, and the first of them also at 0.
fn play(mut clip: Clip, delay: f64, viewer: &mut Viewer<'_>) -> Result<(), Error> {
    let mut frame = FrameBuf::default();
    while let Some(time) = clip.read(&mut frame)? {
        if time == Timestamp::ZERO && delay > 0.0 {
            viewer(&frame.view(), time)?;
        }
        viewer(&frame.view(), time.after(delay))?;
    }
    Ok(())
}

impl Corpus {
    /// Lists a folder with a sub-folder of clips for each action, or a `clips.csv` and the
    /// `events.csv` beside it. The clips are read when they are used.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Self::from_dataset(&Dataset::open(path.as_ref())?, &ReadSettings::default()))
    }

    /// An example for each entry of a data set, in order. `settings` hold where an entry is silent.
    pub fn from_dataset(dataset: &Dataset, settings: &ReadSettings) -> Self {
        let part = |entry: &Entry| (entry.path.clone(), entry.read_settings(settings));
        let set = ClipSet::new(dataset.entries.iter().map(part));
        let set = Arc::new(set.with_readers(rayon::current_num_threads()));
        let mut digests = HashMap::<PathBuf, Arc<_>>::new();
        let (mut by_file, mut tracked) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        dataset.events.iter().for_each(|event| by_file.entry(&event.path).or_default().push(event));
        let example = |(index, entry): (usize, &Entry)| {
            let (first, last) = (entry.start.unwrap_or(0.0), entry.end.unwrap_or(f64::INFINITY));
            let own = by_file.get(&entry.path).into_iter().flatten();
            let events = own.filter_map(|event| {
                let (start, end) = event.within(first, last)?;
                Some(Annotation { action: event.action.clone(), start, end })
            });
            let (events, (path, settings)) = (Vec::from_iter(events), part(entry));
            let (file, has_events) = (ClipFile { path, settings }, !events.is_empty());
            let footage: Arc<dyn Footage> = match entry.tracks.clone() {
                Some(tracks) => {
                    let (key, clip) =
                        ((file.path.clone(), tracks.clone()), file.with_tracks(tracks));
                    Arc::new(clip.clone().sharing(tracked.entry(key).or_insert(clip)))
                }
                None => Arc::new(ListedClip {
                    is_enlarged: false,
                    digest: Arc::clone(digests.entry(entry.path.clone()).or_default()),
                    file,
                    set: Arc::clone(&set),
                    index,
                    has_events,
                }),
            };
            Example {
                footage,
                action: entry.action.clone(),
                subject: entry.subject.clone(),
                take: entry.take.clone(),
                view: entry.view,
                events,
            }
        };
        dataset.entries.iter().enumerate().map(example).collect()
    }
}
