//! The frames of any input that needs ffmpeg, each with its time.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Instant;

use sagoma_core::{FrameBuf, Timestamp};

use super::clock::{Clock, Gaps};
use super::decoder::Decoder;
use super::frames::Frames;
use super::input::{Input, Timing};
use super::length::End;
use super::log::Record;
use crate::ffmpeg::Killer;
use crate::geometry::Geometry;
use crate::{Error, ReadSettings};

/// The most frames, and bytes of them, that wait for a sound timestamp. Some recorders stamp
/// whole seconds, at up to 60 frames a second.
const HELD_FRAMES: usize = 64;
const HELD_BYTES: usize = 256 << 20;

pub(crate) struct Video {
    frames: Frames,
    timing: Timing,
    fps: f64,
    opened: Instant,
    count: usize,
    /// The timestamp of the first frame, which is time 0 where the file gives no start.
    first_tick: Option<i64>,
    clock: Clock,
    /// Frames that have been read. The earliest have their times.
    waiting: VecDeque<(FrameBuf, Record)>,
    times: VecDeque<Timestamp>,
    spare: FrameBuf,
    geometry: Geometry,
    /// How the frames ended, until those that wait have been given out.
    ending: Option<Result<(), Error>>,
}

impl Video {
    pub(crate) fn spawn(name: &Path, input: Input, settings: &ReadSettings) -> Result<Self, Error> {
        let timing = input.timing;
        let gaps = if let Timing::Timestamps(gaps) = timing { gaps } else { Gaps::Closed };
        let gaps = if matches!(timing, Timing::Rate | Timing::Arrival) { Gaps::Kept } else { gaps };
        Ok(Self {
            frames: Frames::spawn(name, input, settings)?,
            timing,
            fps: settings.fps,
            opened: Instant::now(),
            count: 0,
            first_tick: None,
            clock: Clock::new(settings.fps, gaps),
            waiting: VecDeque::new(),
            times: VecDeque::new(),
            spare: FrameBuf::default(),
            geometry: Geometry::default(),
            ending: None,
        })
    }

    pub(super) fn set_end(&mut self, end: End) {
        self.frames.end = end;
    }

    pub(crate) fn killer(&self) -> Killer {
        self.frames.killer()
    }

    /// Whether the pictures are JPEG. It is known from the first frame on.
    pub(crate) fn is_mjpeg(&self) -> bool {
        self.frames.log.mjpeg
    }

    /// Whether frames are timed by their arrival. It is known from the first frame on.
    pub(crate) fn is_untimed(&self) -> bool {
        let log = &self.frames.log;
        self.timing == Timing::Arrival
            || (self.timing == Timing::ByCodec && log.mjpeg && log.duration.is_none())
    }

    /// Decodes until `count` frames wait, and tells how many of them there are.
    pub(crate) fn look_ahead(&mut self, count: usize) -> usize {
        while self.times.len() < count && self.ending.is_none() {
            let mut frame = std::mem::take(&mut self.spare);
            match self.frames.read(&mut frame) {
                Ok(Some(record)) => {
                    let stamp = self.stamp(&record);
                    self.clock.push(stamp);
                    let held = self.waiting.len() - self.times.len();
                    if held >= HELD_FRAMES || held * frame.bytes().len() >= HELD_BYTES {
                        self.clock.flush();
                    }
                    self.waiting.push_back((frame, record));
                }
                ending => {
                    self.clock.flush();
                    self.ending = Some(ending.map(drop));
                }
            }
            self.times.extend(std::iter::from_fn(|| self.clock.pop()));
        }
        self.times.len().min(count)
    }

    /// Skips to a key frame, and tells whether it is no later than `time`.
    pub(super) fn skip_to_key_frame(&mut self, time: Timestamp) -> bool {
        while self.look_ahead(1) == 1 && self.frames.log.start.is_some() && self.times[0] <= time {
            if self.waiting[0].1.key_frame {
                return true;
            }
            self.times.pop_front();
            self.waiting.pop_front();
        }
        false
    }

    fn stamp(&mut self, record: &Record) -> Option<i64> {
        let log = &self.frames.log;
        self.count += 1;
        if self.is_untimed() {
            return self.opened.elapsed().as_nanos().try_into().ok();
        }
        if self.timing == Timing::Rate {
            let fps = log.frame_rate.unwrap_or(self.fps);
            return Some(Timestamp::of_frame(self.count - 1, fps).nanos());
        }
        let ticks = record.ticks?;
        match log.start {
            Some(start) => log.nanos(ticks, start),
            None => log.nanos(ticks.checked_sub(*self.first_tick.get_or_insert(ticks))?, 0.0),
        }
    }
}

impl Decoder for Video {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        self.look_ahead(1);
        let Some((pixels, record)) = self.waiting.pop_front() else {
            return self.ending.replace(Ok(())).transpose().map(|_| None);
        };
        (self.spare, self.geometry) = (std::mem::replace(frame, pixels), record.geometry);
        Ok(self.times.pop_front())
    }

    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn duration(&self) -> Option<f64> {
        self.frames.log.duration
    }
}
