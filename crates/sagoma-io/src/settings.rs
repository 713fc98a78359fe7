//! How pictures are read.

use std::path::Path;

use sagoma_core::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Error;

/// A frame this many seconds before `start` or `end` counts as on it, since tables round times.
const ROUNDING: f64 = 0.001;

/// How a [`Clip`](crate::Clip) is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadSettings {
    /// Frames a second of a source that states no times and no rate, such as a folder of images
    /// or raw Motion JPEG.
    pub fps: f64,
    /// Seconds within the file before which frames are skipped.
    pub start: Option<f64>,
    /// Seconds within the file at which reading stops.
    pub end: Option<f64>,
    /// Frames whose shorter side is longer than this are scaled down to it; 0 never scales down.
    pub working_size: usize,
    /// The most threads that ffmpeg may decode with; 0 leaves it to ffmpeg.
    pub threads: usize,
    /// ffmpeg's method of hardware decoding, such as `vaapi`, `cuda` or `videotoolbox`. `auto`
    /// takes any that works, and otherwise decodes in software.
    pub hwaccel: Option<String>,
    /// Lets a file of 720p or more leave out the frames that no other depends on, which saves some
    /// 40% of decoding, for as long as this many frames a second remain.
    pub thin_to_fps: Option<f64>,
}

impl Default for ReadSettings {
    fn default() -> Self {
        // 270 lines leave a distant person enough pixels for limbs. They are a quarter of 1080,
        // which ffmpeg scales in half the time that it takes for 288.
        Self {
            fps: 25.0,
            start: None,
            end: None,
            working_size: 270,
            threads: 0,
            hwaccel: None,
            thin_to_fps: None,
        }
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

    /// The times of the frames to read.
    pub(crate) fn span(&self) -> std::ops::Range<Timestamp> {
        let moment = |seconds| Timestamp::from_seconds(seconds - ROUNDING);
        moment(self.start.unwrap_or(0.0))..moment(self.end.unwrap_or(f64::INFINITY))
    }

    /// The same settings, for the whole file.
    pub(crate) fn whole(&self) -> Self {
        Self { start: None, end: None, ..self.clone() }
    }
}
