//! Many short MP4 files through one ffmpeg, which takes ten times longer to start than to decode
//! one of them.
//!
//! The concat demuxer plays them one after another, each in a slot of time of its own. A clip is
//! passed on only if it came exactly as its index lists it, and with no error. Whatever else
//! happens is left to an ffmpeg for that clip alone, so a batch changes no result.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use sagoma_core::{FrameBuf, Timestamp};

use super::decoder::{Decoded, Decoder};
use super::format::{Format, read_head};
use super::frames::Frames;
use super::input::{Input, Timing};
use super::length;
use super::mp4::Track;
use crate::ffmpeg::Dialect;
use crate::geometry::Geometry;
use crate::{Error, ReadSettings};

/// Seconds from the start of one clip to that of the next.
const SLOT: u32 = 10_000;
/// Frames closer than this many nanoseconds may need their times mended.
const CLOSEST: i64 = 1_000_000;

/// A whole MP4 file with one video track.
pub(crate) struct Member {
    url: String,
    track: Track,
}

impl Member {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let bytes = path.metadata().ok().filter(|found| found.is_file())?.len();
        let mut file = BufReader::new(File::open(path).ok()?);
        read_head(&mut file).ok().filter(|head| Format::of(head) == Format::Mp4)?;
        length::check(path, Format::Mp4, &mut file, bytes).ok()?;
        let track = Track::of(&mut file, bytes)?;
        let name = path.to_str().filter(|name| !name.contains(char::is_control))?;
        Some(Self { url: format!("file:{name}"), track })
    }

    /// Whether the two can be in one batch.
    pub(crate) fn matches(&self, other: &Self) -> bool {
        self.track.encoding == other.track.encoding
    }

    pub(super) fn pixels(&self) -> usize {
        self.track.pixels
    }

    /// The memory that its frames take at their stored size.
    pub(crate) fn bytes(&self) -> usize {
        self.track.frames.saturating_mul(3 * self.track.pixels)
    }

    /// Seconds from its first frame to its last, at a steady rate.
    pub(crate) fn seconds(&self) -> f64 {
        self.track.seconds * (1.0 - 1.0 / self.track.frames as f64)
    }
}

/// The frames of a clip, in memory.
pub(crate) struct Buffered {
    frames: std::vec::IntoIter<Decoded>,
    geometry: Geometry,
    seconds: f64,
}

impl Decoder for Buffered {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        Ok(self.frames.next().map(|Decoded { pixels, time, geometry }| {
            (*frame, self.geometry) = (pixels, geometry);
            time
        }))
    }

    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn duration(&self) -> Option<f64> {
        Some(self.seconds)
    }
}

/// Members that are decoded as they are asked for, in order.
pub(crate) struct Batch {
    members: Vec<Member>,
    settings: ReadSettings,
    /// Started at the first read, and stopped at the first doubt.
    frames: Option<Frames>,
    /// The place of the next member to be decoded.
    next: usize,
    /// A frame that has been read already, with its member's place.
    ahead: Option<(usize, Decoded)>,
}

impl Batch {
    pub(crate) fn new(members: Vec<Member>, settings: ReadSettings) -> Self {
        Self { members, settings, frames: None, next: 0, ahead: None }
    }

    /// A member's frames. `None` if it has been passed, or it or an earlier one is in doubt.
    pub(crate) fn read(&mut self, place: usize) -> Option<Buffered> {
        while self.next <= place {
            let clip = self.decode_next();
            self.next += 1;
            if clip.is_none() {
                (self.frames, self.next) = (None, usize::MAX);
            } else if self.next > place {
                return clip;
            }
        }
        None
    }

    fn decode_next(&mut self) -> Option<Buffered> {
        if self.frames.is_none() {
            let entry = |member: &Member| (member.url.clone(), format!("duration {SLOT}"));
            let entries = Vec::from_iter(self.members.iter().map(entry));
            let input = Input::script(&entries, "file", Timing::RECORDED, Dialect::installed());
            let frames = Frames::spawn("a batch of clips".as_ref(), input, &self.settings).ok()?;
            self.ahead = next_frame(self.frames.insert(frames))?;
        }
        let (track, mut clip) = (&self.members[self.next].track, Vec::new());
        while clip.len() <= track.frames
            && let Some((_, frame)) = self.ahead.take_if(|(place, _)| *place == self.next)
        {
            clip.push(frame);
            self.ahead = next_frame(self.frames.as_mut()?)?;
        }
        let rising = clip.is_sorted_by(|a, b| b.time.nanos() - a.time.nanos() >= CLOSEST);
        (clip.len() == track.frames && rising).then(|| Buffered {
            frames: clip.into_iter(),
            geometry: Geometry::default(),
            seconds: track.seconds,
        })
    }
}

/// The next frame with its member's place, or `Some(None)` at the end. `None` is a doubt.
fn next_frame(frames: &mut Frames) -> Option<Option<(usize, Decoded)>> {
    let mut pixels = FrameBuf::default();
    let Some(record) = frames.read(&mut pixels).ok()? else { return Some(None) };
    // The levels of deep frames depend on the frames before them.
    let sound = frames.log.first_error.is_none() && !record.pixel_format.ends_with("le");
    let nanos = frames.log.nanos(record.ticks?, 0.0).filter(|_| sound)?;
    let place = usize::try_from(nanos.div_euclid(i64::from(SLOT) * 1_000_000_000)).ok()?;
    let nanos = frames.log.nanos(record.ticks?, place as f64 * f64::from(SLOT))?;
    let (time, geometry) = (Timestamp::from_nanos(nanos), record.geometry);
    Some(Some((place, Decoded { pixels, time, geometry })))
}
