//! Clips whose people come from a file of another tracker's boxes.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sagoma_core::{Detector, Frame, Timestamp};
use sagoma_io::{ReadSettings, TimedTracks, Tracks};

use crate::{AnyDetector, DetectorFactory, Error, Footage, Viewer};

/// A clip with another tracker's boxes.
#[derive(Clone)]
pub struct TrackedClip {
    clip: Arc<dyn Footage>,
    path: PathBuf,
    settings: ReadSettings,
    tracks: PathBuf,
    /// Read at the first use, and shared by the clips of one file.
    timed: Arc<Mutex<Option<Arc<TimedTracks>>>>,
}

impl TrackedClip {
    /// `clip` plays the file at `path` with these `settings`.
    pub(crate) fn new(
        clip: Arc<dyn Footage>,
        path: PathBuf,
        settings: ReadSettings,
        tracks: PathBuf,
    ) -> Self {
        Self { clip, path, settings, tracks, timed: Arc::default() }
    }

    /// The same clip, sharing the reading of its tracks with another part of the file.
    pub(crate) fn sharing(self, other: &Self) -> Self {
        Self { timed: Arc::clone(&other.timed), ..self }
    }
}

impl std::fmt::Debug for TrackedClip {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "TrackedClip({}, {})", self.path.display(), self.tracks.display())
    }
}

impl Footage for TrackedClip {
    fn name(&self) -> String {
        self.clip.name()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        self.clip.play(viewer)
    }

    fn detector(&self) -> Result<Option<AnyDetector>, Error> {
        let Self { path, settings, .. } = self;
        let timed = match &mut *self.timed.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(timed) => Arc::clone(timed),
            unread => Arc::clone(
                unread.insert(Arc::new(Tracks::read(&self.tracks)?.timed(path, settings)?)),
            ),
        };
        let origin = timed.origin(settings);
        Ok(Some(AnyDetector::new(replay(timed, origin))))
    }
}

impl DetectorFactory {
    /// For a watcher that is given the frames of `clip` at their times within the file. Its people
    /// are the boxes in a file of [`Tracks`].
    pub fn from_tracks(tracks: &Path, clip: &Path, settings: &ReadSettings) -> Result<Self, Error> {
        let timed = Arc::new(Tracks::read(tracks)?.timed(clip, settings)?);
        Ok(Self::new(move |_| Ok(replay(Arc::clone(&timed), Timestamp::ZERO))))
    }
}

/// A detector for frames whose times count from `origin` within the file.
fn replay(tracks: Arc<TimedTracks>, origin: Timestamp) -> impl Detector<Error = Infallible> {
    move |frame: &Frame<'_>, time: Timestamp| {
        Ok(tracks.at(origin.after(time.seconds()), frame.size()))
    }
}
