//! Large video without the frames that no other frame depends on.
//!
//! Those are about half the frames of an encoder that uses B-frames, and 40% of the work of
//! decoding. The others come out exactly as they would. Skipping the loop filter is no such saving:
//! its errors build up between key frames, and are taken for foreground.

use std::path::{Path, PathBuf};

use sagoma_core::{FrameBuf, Timestamp};

use super::batch::Member;
use super::decoder::Decoder;
use super::file::{self, Selection};
use super::format::Format;
use super::video::Video;
use crate::geometry::Geometry;
use crate::{Error, ReadSettings};

/// With fewer pixels than this, decoding is not most of the work.
const LARGE: usize = 1280 * 720;

pub(super) struct Thinned {
    path: PathBuf,
    format: Format,
    settings: ReadSettings,
    video: Video,
    /// The most seconds between frames, for as long as any are left out.
    longest_gap: Option<f64>,
    latest: Option<Timestamp>,
}

impl Thinned {
    /// Whether it is worth a try. Frames must carry their own presentation times.
    pub(super) fn suits(path: &Path, format: Format, settings: &ReadSettings) -> bool {
        settings.thin_to_fps.is_some()
            && matches!(format, Format::Mp4 | Format::Matroska | Format::Transport | Format::Flv)
            && Member::of(path).is_none_or(|member| member.pixels() >= LARGE)
    }

    pub(super) fn open(
        path: &Path,
        format: Format,
        settings: &ReadSettings,
    ) -> Result<Self, Error> {
        Ok(Self {
            path: path.into(),
            format,
            settings: settings.clone(),
            video: file::open(path, format, settings, Selection::References)?,
            longest_gap: settings.thin_to_fps.map(f64::recip),
            latest: None,
        })
    }
}

impl Decoder for Thinned {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        let mut time = self.video.decode(frame)?;
        if let (Some(longest), Some(now)) = (self.longest_gap, time) {
            let gap = self.latest.map_or(0.0, |latest| now.seconds_since(latest));
            if gap > longest || self.video.geometry().size.area() < LARGE {
                // From here on, every frame is read.
                let start = self.latest.map(Timestamp::seconds).or(self.settings.start);
                let settings = ReadSettings { start, ..self.settings.clone() };
                self.video = file::open(&self.path, self.format, &settings, Selection::All)?;
                self.longest_gap = None;
                time = self.video.decode(frame)?;
                while time.is_some() && time <= self.latest {
                    time = self.video.decode(frame)?;
                }
            }
        }
        self.latest = time.or(self.latest);
        Ok(time)
    }

    fn geometry(&self) -> Geometry {
        self.video.geometry()
    }

    fn duration(&self) -> Option<f64> {
        self.video.duration()
    }
}
