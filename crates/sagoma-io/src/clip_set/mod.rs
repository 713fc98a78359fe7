//! The clips of a data set, read with as little starting and seeking as possible.

mod batches;
mod passes;

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;

use self::batches::Batches;
use self::passes::Passes;
use crate::decode::Member;
use crate::{Clip, Error, ReadSettings};

/// Clips that are to be read one after another, on any number of threads.
///
/// Each gives the frames that [`Clip::open`] would. When they are opened in order of
/// [`rank`](Self::rank), short MP4 files share one ffmpeg, and the parts of a long file come from
/// one pass through it. At most about 250 MB of frames wait in memory, and 100 MB for each reader.
///
/// ```no_run
/// use sagoma_io::{ClipSet, ReadSettings};
///
/// let part = |start| ReadSettings { start: Some(start), end: Some(start + 2.0), ..Default::default() };
/// let clips = ClipSet::new([0.0, 2.0, 5.5].map(|start| ("hall.mp4".into(), part(start))));
/// for index in 0..3 {
///     println!("{}", clips.open(index)?.origin());
/// }
/// # Ok::<(), sagoma_io::Error>(())
/// ```
pub struct ClipSet {
    /// In the order in which they are best read.
    clips: Vec<(PathBuf, ReadSettings)>,
    ranks: Vec<usize>,
    batches: Batches,
    passes: Passes,
}

impl ClipSet {
    /// Lists the clips, each with the part to read. No file is opened yet.
    pub fn new(clips: impl IntoIterator<Item = (PathBuf, ReadSettings)>) -> Self {
        let mut files = HashMap::new();
        let mut listed = Vec::from_iter(clips.into_iter().enumerate().map(|(index, clip)| {
            let file = *files.entry(clip.0.clone()).or_insert(index);
            ((file, clip.1.span().start, index), clip)
        }));
        listed.sort_by_key(|(key, _)| *key);
        let mut ranks = vec![0; listed.len()];
        listed.iter().enumerate().for_each(|(rank, ((.., index), _))| ranks[*index] = rank);
        let clips = Vec::from_iter(listed.into_iter().map(|(_, clip)| clip));
        Self { batches: Batches::default(), passes: Passes::default(), clips, ranks }
    }

    /// Says how many threads read at once. So many batches of short files are decoded side by side,
    /// and the one decoder of a long file gets so many threads.
    #[must_use]
    pub fn with_readers(mut self, readers: usize) -> Self {
        self.passes.readers = readers;
        self
    }

    /// The place of a clip in the quickest order of reading.
    ///
    /// # Panics
    ///
    /// Here and below, if there is no clip at `index`.
    pub fn rank(&self, index: usize) -> usize {
        self.ranks[index]
    }

    /// Opens the clip that was listed at `index`.
    pub fn open(&self, index: usize) -> Result<Clip, Error> {
        let rank = self.ranks[index];
        let (path, settings) = &self.clips[rank];
        settings.check(path)?;
        let same_file = |other: usize| self.clips.get(other).is_some_and(|clip| clip.0 == *path);
        let decoder = if same_file(rank.wrapping_sub(1)) || same_file(rank + 1) {
            self.passes.open(path, settings)
        } else {
            self.batches.open(&self.clips, rank, self.passes.readers.max(1))
        };
        match decoder {
            Some(decoder) => Clip::from_decoder(path, decoder, settings),
            None => Clip::open(path, settings),
        }
    }

    /// Roughly the seconds from a clip's first frame to its last, if that is known without
    /// decoding it.
    pub fn seconds(&self, index: usize) -> Option<f64> {
        let (path, settings) = &self.clips[self.ranks[index]];
        let end = Member::of(path).map(|member| member.seconds()).into_iter().chain(settings.end);
        Some((end.reduce(f64::min)? - settings.start.unwrap_or(0.0)).max(0.0))
    }
}

impl fmt::Debug for ClipSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ClipSet({} clips)", self.clips.len())
    }
}
