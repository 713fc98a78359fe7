//! The frames of one file or folder, in order.

use std::fmt;
use std::path::{Path, PathBuf};

use sagoma_core::{FrameBuf, Size, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::decode::{self, Decoder};
use crate::working::WorkingSize;

/// A frame this many seconds before `start` or `end` counts as on it, since tables round times.
pub(crate) const ROUNDING: f64 = 0.001;

/// How a [`Clip`] is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadSettings {
    /// Frames a second of a source that has no times of its own, such as a folder of images.
    pub fps: f64,
    /// Seconds within the file before which frames are skipped.
    pub start: Option<f64>,
    /// Seconds within the file at which reading stops.
    pub end: Option<f64>,
    /// Frames whose shorter side is longer than this are scaled down to it; 0 never scales.
    pub working_size: usize,
    /// The most threads that ffmpeg may decode with; 0 leaves it to ffmpeg.
    pub threads: usize,
}

impl Default for ReadSettings {
    fn default() -> Self {
        // 270 lines leave a distant person enough pixels for limbs. They are a quarter of 1080,
        // which ffmpeg scales in half the time that it takes for 288.
        Self { fps: 25.0, start: None, end: None, working_size: 270, threads: 0 }
    }
}

impl ReadSettings {
    pub(crate) fn check(&self, path: &Path) -> Result<(), Error> {
        let refuse = |name, value, expected| {
            Err(Error::Setting { path: path.into(), name, value, expected })
        };
        let start = self.start.unwrap_or(0.0);
        if !(0.001..=10_000.0).contains(&self.fps) {
            return refuse("fps", self.fps, "from 0.001 to 10000");
        }
        if !(0.0..f64::INFINITY).contains(&start) {
            return refuse("start", start, "0 seconds or more");
        }
        match self.end {
            Some(end) if end.is_nan() || end <= start => refuse("end", end, "after the start"),
            _ => Ok(()),
        }
    }
}

/// A video file, an animated GIF, a Y4M file, a folder of numbered images or a single image.
///
/// Frames are grey if the source is, and otherwise RGB; the format never changes within a clip.
/// Masks, whatever their depth or palette, come as black and white and stay so when scaled.
pub struct Clip {
    path: PathBuf,
    decoder: Box<dyn Decoder>,
    working: WorkingSize,
    start: Timestamp,
    end: Option<Timestamp>,
    /// The time within the file of the first frame given out.
    origin: Timestamp,
    /// The first frame, until it is asked for.
    first: Option<FrameBuf>,
    size: Size,
    finished: bool,
}

impl Clip {
    /// Opens a clip and decodes its first frame, so that a clip with none is an error here.
    pub fn open(path: impl AsRef<Path>, settings: &ReadSettings) -> Result<Self, Error> {
        let path = path.as_ref();
        settings.check(path)?;
        Self::from_decoder(path, decode::open(path, settings)?, settings)
    }

    pub(crate) fn from_decoder(
        path: &Path,
        decoder: Box<dyn Decoder>,
        settings: &ReadSettings,
    ) -> Result<Self, Error> {
        let moment = |seconds| Timestamp::from_seconds(seconds - ROUNDING);
        let mut clip = Self {
            path: path.into(),
            decoder,
            working: WorkingSize::new(settings.working_size),
            start: moment(settings.start.unwrap_or(0.0)),
            end: settings.end.map(moment),
            origin: Timestamp::ZERO,
            first: None,
            size: Size::default(),
            finished: false,
        };
        let mut first = FrameBuf::default();
        clip.origin =
            clip.read(&mut first)?.ok_or_else(|| match (settings.start, settings.end) {
                (None, None) => Error::no_frames(path, "it ends before the first"),
                (start, end) => {
                    let end = end.map_or("the end".into(), |end| format!("{end} s"));
                    Error::no_frames(path, format!("none from {} s to {end}", start.unwrap_or(0.0)))
                }
            })?;
        clip.size = first.size();
        clip.first = Some(first);
        Ok(clip)
    }

    /// Puts the next frame in `frame` and gives its time, counted from the first frame read, or
    /// `None` after the last. Times always rise.
    pub fn read(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        if let Some(first) = self.first.take() {
            *frame = first;
            return Ok(Some(Timestamp::ZERO));
        }
        while !self.finished {
            match self.decoder.decode(frame)? {
                Some(time) if time < self.start => {}
                Some(time) if self.end.is_none_or(|end| time < end) => {
                    self.working.adapt(frame);
                    self.size = frame.size();
                    let nanos = time.nanos().saturating_sub(self.origin.nanos());
                    return Ok(Some(Timestamp::from_nanos(nanos)));
                }
                _ => self.finished = true,
            }
        }
        Ok(None)
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The size of the latest frame, or of the first before any is read. Only in a folder of
    /// images can it change.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The size of that frame before it was scaled down.
    pub fn original_size(&self) -> Size {
        self.decoder.original_size()
    }

    /// Roughly how many seconds the part being read lasts, if the file says.
    pub fn duration(&self) -> Option<f64> {
        let end = self.end.map_or(f64::INFINITY, Timestamp::seconds);
        Some((self.decoder.duration()?.min(end) - self.origin.seconds()).max(0.0))
    }
}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Clip({}, {})", self.path.display(), self.size)
    }
}
