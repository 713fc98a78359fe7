//! The frames of one file or folder, in order.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use sagoma_core::{FrameBuf, Size, Timestamp};

use crate::decode::{self, Decoded, Decoder};
use crate::geometry::Geometry;
use crate::working::{Content, Scaler, whiten};
use crate::{Error, ReadSettings};

/// Frames of labels are taken for masks once so many more are no pictures. A fade from black
/// passes through levels 0 and 1 too, but sooner than this.
const LABEL_LOOKAHEAD: usize = 12;

/// A video file, an animated GIF, a Y4M file, a folder of numbered images or a single image.
///
/// Frames are upright and have square pixels. They are grey if the source is, and otherwise RGB;
/// the format never changes within a clip. Masks, whatever their depth or palette, come as black
/// and white and stay so when scaled.
pub struct Clip {
    path: PathBuf,
    decoder: Box<dyn Decoder>,
    span: Range<Timestamp>,
    /// The limit on the shorter side, or `None` to keep the stored size.
    working_size: Option<usize>,
    scaler: Scaler,
    /// What the frames so far have been. Video stops being checked at its first picture.
    content: Content,
    /// Frames that are decoded, but not yet asked for.
    ahead: VecDeque<Decoded>,
    origin: Timestamp,
    geometry: Geometry,
    finished: bool,
}

impl Clip {
    /// Opens a clip and decodes its first frame, so that a clip with none is an error here.
    pub fn open(path: impl AsRef<Path>, settings: &ReadSettings) -> Result<Self, Error> {
        let path = path.as_ref();
        settings.check(path)?;
        Self::from_decoder(path, decode::open(path, settings)?, settings)
    }

    /// Opens a whole clip whose frames keep their stored size, whatever the shape of a pixel.
    pub(crate) fn open_as_stored(path: &Path) -> Result<Self, Error> {
        let clip = Self::open(path, &ReadSettings { working_size: 0, ..ReadSettings::default() })?;
        Ok(Self { working_size: None, ..clip })
    }

    pub(crate) fn from_decoder(
        path: &Path,
        decoder: Box<dyn Decoder>,
        settings: &ReadSettings,
    ) -> Result<Self, Error> {
        let mut clip = Self {
            path: path.into(),
            decoder,
            span: settings.span(),
            working_size: Some(settings.working_size),
            scaler: Scaler::default(),
            content: Content::Binary,
            ahead: VecDeque::new(),
            origin: Timestamp::ZERO,
            geometry: Geometry::default(),
            finished: false,
        };
        let Some(first) = clip.decode(&mut FrameBuf::default())? else {
            return Err(match (settings.start, settings.end) {
                (None, None) => Error::no_frames(path, "it ends before the first"),
                (start, end) => {
                    let end = end.map_or("the end".into(), |end| format!("{end} s"));
                    Error::no_frames(path, format!("none from {} s to {end}", start.unwrap_or(0.0)))
                }
            });
        };
        (clip.origin, clip.geometry) = (first.time, first.geometry);
        clip.ahead.push_back(first);
        Ok(clip)
    }

    /// Puts the next frame in `frame` and gives its time, counted from the first frame read, or
    /// `None` after the last. Times always rise.
    pub fn read(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        let next = match self.ahead.pop_front() {
            None => self.decode(frame)?,
            next => next,
        };
        let Some(Decoded { pixels, time, geometry }) = next else { return Ok(None) };
        (*frame, self.geometry) = (pixels, geometry);
        if self.content != Content::Picture {
            self.classify(frame)?;
        }
        let size = self.size();
        self.scaler.scale(frame, size, self.content);
        Ok(Some(Timestamp::from_nanos(time.nanos().saturating_sub(self.origin.nanos()))))
    }

    /// The next frame of the part being read, in the memory of `spare`.
    fn decode(&mut self, spare: &mut FrameBuf) -> Result<Option<Decoded>, Error> {
        while !self.finished {
            match self.decoder.decode(spare)? {
                Some(time) if time < self.span.start => {}
                Some(time) if time < self.span.end => {
                    let (pixels, geometry) = (std::mem::take(spare), self.decoder.geometry());
                    return Ok(Some(Decoded { pixels, time, geometry }));
                }
                _ => self.finished = true,
            }
        }
        Ok(None)
    }

    /// Finds whether the clip can still be masks, and if so makes `frame` black and white.
    fn classify(&mut self, frame: &mut FrameBuf) -> Result<(), Error> {
        match Content::of(frame) {
            Content::Binary => {}
            Content::Picture => self.content = Content::Picture,
            Content::Labels => {
                while self.content == Content::Binary
                    && self.ahead.len() < LABEL_LOOKAHEAD
                    && let Some(next) = self.decode(&mut FrameBuf::default())?
                {
                    if Content::of(&next.pixels) == Content::Picture {
                        self.content = Content::Picture;
                    }
                    self.ahead.push_back(next);
                }
                if self.content != Content::Picture {
                    self.content = Content::Labels;
                    whiten(frame);
                }
            }
        }
        Ok(())
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The time of the first frame read, as a player would show it. It is later than 0 after a
    /// [`start`](ReadSettings::start), or where the picture begins after the sound.
    pub fn origin(&self) -> Timestamp {
        self.origin
    }

    /// The size of the latest frame, or of the first before any is read. It can change within a
    /// clip.
    pub fn size(&self) -> Size {
        self.working_size.map_or(self.geometry.size, |limit| self.geometry.working_size(limit))
    }

    /// The size at which that frame is stored, before it was scaled or its pixels made square.
    pub fn original_size(&self) -> Size {
        self.geometry.size
    }

    /// Roughly how many seconds the part being read lasts, if the file says.
    pub fn duration(&self) -> Option<f64> {
        let end = self.decoder.duration()?.min(self.span.end.seconds());
        Some((end - self.origin.seconds()).max(0.0))
    }
}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Clip({}, {})", self.path.display(), self.size())
    }
}
