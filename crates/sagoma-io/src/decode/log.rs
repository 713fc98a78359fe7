//! The little that is read from ffmpeg's log.
//!
//! Facts about frames come from the `key:value` records of the `showinfo` filter, and the start
//! and the duration from the summary of the input. Neither has changed from 4.4 to 9. Messages
//! count only by their level: their words are passed on to the user, and decide nothing.

use std::collections::HashMap;
use std::str::FromStr;

use sagoma_core::Size;

use crate::ffmpeg::{Level, Line};
use crate::geometry::Geometry;

/// The key under which the concat demuxer gives the microseconds that its input lasts.
pub(super) const CONCAT_DURATION: &str = "lavf.concatdec.duration";

/// Footage with a glitch is still of use, so only errors within this many records of the end count,
/// two for each frame. Reordering can bring four good frames out after the one that was cut.
const TAIL: usize = 8;
/// Threads report an error up to this many records before the frames around it come out.
const READ_AHEAD: usize = 64;
/// The most kinds of error that are told apart.
const KINDS: usize = 256;

/// What `showinfo` says of a frame.
pub(super) struct Record {
    /// The timestamp, in units of the time base.
    pub(super) ticks: Option<i64>,
    pub(super) geometry: Geometry,
    pub(super) pixel_format: String,
    pub(super) key_frame: bool,
}

/// What the log has told so far.
#[derive(Default)]
pub(super) struct Log {
    /// Seconds in a tick, as a fraction.
    time_base: Option<(i64, i64)>,
    pub(super) frame_rate: Option<f64>,
    /// The timestamp at which the earliest stream starts, in seconds.
    pub(super) start: Option<f64>,
    pub(super) duration: Option<f64>,
    /// Whether a stream of the input is Motion JPEG.
    pub(super) mjpeg: bool,
    pub(super) records: usize,
    pub(super) first_error: Option<String>,
    /// For each error, without its numbers: the records before its first and its last time, and
    /// how often it came.
    errors: HashMap<String, (usize, usize, usize)>,
}

impl Log {
    pub(super) fn note(&mut self, Line { level, component, text }: Line) -> Option<Record> {
        // Threads write parts of lines, so a record may follow another message on its line. Until
        // the filter is set up, though, only the file's own metadata could look like one.
        if self.time_base.is_some()
            && let Some(record) = record(&text)
        {
            self.records += 1;
            return Some(record);
        }
        if text.contains("config in time_base:") && self.time_base.is_none() {
            let fraction =
                |key| pair(&text, key, '/').filter(|&(a, b): &(i64, i64)| a > 0 && b > 0);
            self.time_base = fraction("time_base:");
            self.frame_rate = fraction("frame_rate:").map(|(a, b)| a as f64 / b as f64);
        } else if let Some((_, micros)) = text.split_once(CONCAT_DURATION) {
            let micros = micros.trim_start_matches('=').parse::<f64>();
            self.duration = micros.map_or(self.duration, |micros| Some(micros / 1e6));
        } else if text.starts_with("  Duration:") {
            let add = |seconds: f64, part: &str| Some(60.0 * seconds + part.parse::<f64>().ok()?);
            self.duration = field(&text, "Duration:").and_then(|t| t.split(':').try_fold(0.0, add));
            self.start = field(&text, "start:").and_then(|start| start.parse().ok());
        } else if level == Level::Info {
            self.mjpeg |= text.contains(": Video: mjpeg");
        } else if level == Level::Error && !(self.records > 0 && component.ends_with("rawvideo")) {
            // The muxer of our own output objects to faulty timestamps, which it does not store.
            if self.errors.len() < KINDS {
                let kind = text.replace(|c: char| c.is_ascii_digit() || c == '-', "");
                let (_, last, count) = self.errors.entry(kind).or_insert((self.records, 0, 0));
                (*last, *count) = (self.records, *count + 1);
            }
            self.first_error.get_or_insert(text);
        }
        None
    }

    /// The errors of kinds that only the last frames brought. Some cameras cause a harmless one
    /// with every frame.
    pub(super) fn errors_at_end(&self) -> usize {
        let is_new = |first| first > 0 && first + READ_AHEAD >= self.records;
        let late = self.errors.values().filter(|e| is_new(e.0) && e.1 + TAIL >= self.records);
        late.map(|(.., count)| count).sum()
    }

    /// Nanoseconds from `origin` seconds to a timestamp. The origin is rounded to a tick, as
    /// ffmpeg's own shifts are.
    pub(super) fn nanos(&self, ticks: i64, origin: f64) -> Option<i64> {
        let (above, below) = self.time_base?;
        let origin = (origin * below as f64 / above as f64).round() as i64;
        let ticks = i128::from(ticks) - i128::from(origin);
        (ticks.checked_mul(i128::from(above) * 1_000_000_000)? / i128::from(below)).try_into().ok()
    }
}

fn record(line: &str) -> Option<Record> {
    let text = &line[line[..line.find(" pts_time:")?].rfind(" pts:")?..];
    let (width, height) = pair(text, " s:", 'x')?;
    let pixel_aspect = pair(text, " sar:", '/').map(|(across, down): (f64, f64)| across / down);
    Some(Record {
        ticks: field(text, " pts:")?.parse().ok(),
        geometry: Geometry { size: Size::new(width, height), pixel_aspect },
        pixel_format: field(text, " fmt:")?.into(),
        key_frame: field(text, " iskey:") == Some("1"),
    })
}

fn field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key)?.1.split([' ', ',']).find(|value| !value.is_empty())
}

fn pair<T: FromStr>(text: &str, key: &str, separator: char) -> Option<(T, T)> {
    let (first, second) = field(text, key)?.split_once(separator)?;
    first.parse().ok().zip(second.parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_that_every_frame_brings_is_no_broken_end() {
        let mut log = Log::default();
        let mut note = |level, text: &str| {
            log.note(Line { level, component: "mjpeg".into(), text: text.into() });
            log.errors_at_end()
        };
        note(Level::Info, "config in time_base: 1/25, frame_rate: 25/1");
        for _ in 0..20 {
            assert_eq!(note(Level::Error, "unable to decode APP fields"), 0);
            note(Level::Info, "n: 0 pts: 0 pts_time:0 fmt:gray s:2x2");
        }
        assert_eq!(note(Level::Error, "overread 8"), 1);
    }

    #[test]
    fn a_record_is_found_amid_the_messages_of_other_threads() {
        let line = "  Stream #0:0n:  14 pts:  14336 pts_time:1.4 duration: 1024 fmt:yuv420p \
                    cl:left sar:16/11 s:48x64 i:P iskey:1 type:I : Video: rawvideo, 64x48";
        let Record { ticks, geometry, pixel_format, key_frame } = record(line).unwrap();
        assert_eq!((ticks, &*pixel_format, key_frame), (Some(14336), "yuv420p", true));
        assert_eq!(geometry, Geometry { size: Size::new(48, 64), pixel_aspect: Some(16.0 / 11.0) });
        assert!(record("frame:0    pts:0       pts_time:0").is_none());
    }
}
