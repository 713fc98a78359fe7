//! Everything that needs ffmpeg. One child writes PAM pictures to a pipe, and its `showinfo`
//! filter logs the time and the original size of each.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::time::Instant;

use sagoma_core::{FrameBuf, MAX_SIDE, PixelFormat, Size, Timestamp};

use super::{Decoder, claimed_size};
use crate::clip::ROUNDING;
use crate::ffmpeg::{self, Level, Line, Process};
use crate::{Error, ReadSettings};

/// What demuxers say of a file that ends early, after which ffmpeg still exits with success.
const CUT_SHORT: &[&str] = &["partial file", "ended prematurely", "Packet corrupt", "Truncating"];
/// What ffmpeg says of a frame that it patched up or lost. Footage with a glitch is still of use,
/// so this counts as truncation only within the last [`TAIL`] frames.
const GLITCH: &[&str] = &["corrupt decoded frame", "Error while decoding", "Decoding error"];
/// Reordering can bring this many good frames out after the one that was cut.
const TAIL: usize = 4;

pub(crate) struct Video {
    path: PathBuf,
    process: Process,
    pictures: BufReader<ChildStdout>,
    log: Log,
    clock: Clock,
    /// When a stream was opened. A file has no such moment.
    opened: Option<Instant>,
}

impl Video {
    pub(super) fn open(path: &Path, settings: &ReadSettings) -> Result<Self, Error> {
        let mut command = ffmpeg::command();
        let seek = settings.start.map(|start| start - ROUNDING).filter(|&seek| seek > 0.0);
        if let Some(seek) = seek {
            command.arg("-ss").arg(format!("{seek:.6}"));
        }
        // A playlist in disguise must not reach the network.
        command.args(["-protocol_whitelist", "file"]);
        let mut video = Self::spawn(path, command, ffmpeg::file_url(path), settings)?;
        video.clock.shift = seek.map(|seek| Timestamp::from_seconds(seek).nanos());
        video.opened = None;
        Ok(video)
    }

    /// Decodes `input`, for which `command` already holds any options.
    pub(crate) fn spawn(
        name: &Path,
        mut command: Command,
        input: impl AsRef<std::ffi::OsStr>,
        settings: &ReadSettings,
    ) -> Result<Self, Error> {
        command.args(["-threads", &settings.threads.to_string(), "-filter_threads", "1"]);
        // Decoders pad rows, so the exact limit is checked on the frames.
        command.args(["-max_pixels", &(MAX_SIDE + 64).pow(2).to_string(), "-i"]).arg(input);
        command.args(["-map", "0:V:0", "-vf", &filters(settings.working_size)]);
        command.args(["-fps_mode", "passthrough", "-c:v", "pam", "-threads", "1"]);
        command.args(["-flush_packets", "1", "-f", "image2pipe", "pipe:1"]).stdout(Stdio::piped());
        let process = Process::spawn(name, &mut command)?;
        let pictures = BufReader::new(process.take_stdout());
        let step = Timestamp::of_frame(1, settings.fps).nanos();
        let clock = Clock { shift: None, latest: None, step };
        let (log, opened) = (Log::default(), Some(Instant::now()));
        Ok(Self { path: name.into(), process, pictures, log, clock, opened })
    }

    pub(crate) fn process(&self) -> &Process {
        &self.process
    }

    /// Decides, once the pictures have stopped, whether the video was whole.
    fn finish(&mut self) -> Result<(), Error> {
        for line in &self.process.log {
            self.log.note(line);
        }
        let status = self.process.wait().map_err(|cause| Error::read(&self.path, cause))?;
        let log = &self.log;
        let glitch_in_tail = log.glitch_at.is_some_and(|frame| frame + TAIL >= log.frames);
        match (&log.cut_short, &log.error) {
            (Some(cause), _) => Err(Error::truncated(&self.path, cause)),
            (_, Some(cause)) if !status.success() || log.frames == 0 => {
                Err(Error::decode(&self.path, format!("ffmpeg says \"{cause}\"")))
            }
            _ if !status.success() => Err(Error::decode(&self.path, format!("ffmpeg: {status}"))),
            _ if glitch_in_tail => Err(Error::truncated(&self.path, "its last frame is broken")),
            _ => Ok(()),
        }
    }
}

impl Decoder for Video {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        let header = read_header(&mut self.pictures).map_err(|e| Error::read(&self.path, e))?;
        let Some((size, format)) = header else { return self.finish().map(|()| None) };
        frame.reshape(claimed_size(&self.path, size.width, size.height)?, format);
        if self.pictures.read_exact(frame.bytes_mut()).is_err() {
            self.finish()?;
            return Err(Error::truncated(&self.path, "ffmpeg stopped within a frame"));
        }
        let logged = self.process.log.iter().find_map(|line| self.log.note(line));
        claimed_size(&self.path, self.log.size.width, self.log.size.height)?;
        let nanos = match self.opened {
            Some(opened) if self.log.untimed => opened.elapsed().as_nanos().try_into().ok(),
            _ => logged.and_then(|frame| frame.0),
        };
        Ok(Some(self.clock.tick(nanos)))
    }

    fn original_size(&self) -> Size {
        self.log.size
    }

    fn duration(&self) -> Option<f64> {
        self.log.duration
    }
}

/// Only video with subsampled colour, as from any camera, is scaled by ffmpeg. The rest may be
/// masks, which its scaler would blur.
fn filters(working_size: usize) -> String {
    let limit = if working_size == 0 { MAX_SIDE } else { working_size };
    let factor = format!("if(gt(hsub,1),min(1,{limit}/min(iw,ih)),1)");
    let scale = format!("scale='round(iw*{factor})':'round(ih*{factor})':flags=area");
    // Converting to RGB in a second `scale`, at one size, halves the cost of the two.
    format!("showinfo=checksum=0,{scale},scale,format=gray|rgb24")
}

/// The size and format in a PAM header, or `None` at the end of the stream.
fn read_header(pictures: &mut impl BufRead) -> io::Result<Option<(Size, PixelFormat)>> {
    let (mut size, mut format) = (Size::default(), PixelFormat::Rgb);
    for line in pictures.lines() {
        match line?.split_once(' ') {
            Some(("WIDTH", width)) => size.width = width.parse().unwrap_or(0),
            Some(("HEIGHT", height)) => size.height = height.parse().unwrap_or(0),
            Some(("DEPTH", "1")) => format = PixelFormat::Grey,
            None if size != Size::default() => return Ok(Some((size, format))),
            _ => {}
        }
    }
    Ok(None)
}

/// What the log has told so far.
#[derive(Default)]
struct Log {
    /// Seconds in one unit of a frame's time, as a fraction.
    time_base: Option<(i64, i64)>,
    duration: Option<f64>,
    /// Motion JPEG over HTTP has no times, and ffmpeg makes them up at 25 a second.
    untimed: bool,
    size: Size,
    frames: usize,
    error: Option<String>,
    cut_short: Option<String>,
    glitch_at: Option<usize>,
}

/// A frame's time in nanoseconds, if it has one.
struct FrameTime(Option<i64>);

impl Log {
    fn note(&mut self, Line { level, text }: Line) -> Option<FrameTime> {
        let field = |name| text.split_once(name)?.1.split([' ', ',']).find(|s| !s.is_empty());
        if text.starts_with("n:") && text.contains(" pts:") {
            self.frames += 1;
            let size = field(" s:").and_then(|size| pair(size, 'x'));
            self.size = size.map_or(self.size, |(width, height)| Size::new(width, height));
            let ticks = field(" pts:").and_then(|ticks| ticks.parse::<i128>().ok());
            return Some(FrameTime(ticks.zip(self.time_base).and_then(
                |(ticks, (above, below))| {
                    let nanos = ticks.checked_mul(i128::from(above) * 1_000_000_000)?;
                    nanos.checked_div(below.into())?.try_into().ok()
                },
            )));
        } else if text.starts_with("config in ") {
            self.time_base = field("time_base:").and_then(|base| pair(base, '/'));
        } else if text.starts_with("Input #0, mpjpeg,") {
            self.untimed = true;
        } else if text.starts_with("  Duration:") {
            self.duration = field("Duration:").and_then(crate::table::clock_seconds);
        } else if level >= Level::Warning {
            if CUT_SHORT.iter().any(|mark| text.contains(mark)) {
                self.cut_short.get_or_insert_with(|| format!("ffmpeg says \"{text}\""));
            } else if GLITCH.iter().any(|mark| text.contains(mark)) {
                self.glitch_at = Some(self.frames);
            }
            if text.contains("matches no streams") {
                self.error = Some("no video stream".into());
            } else if level == Level::Error && self.error.is_none() {
                // What follows the last colon is the cause. Before it stands the input's name,
                // which may hold a password.
                self.error = text.rsplit(": ").next().map(String::from);
            }
        }
        None
    }
}

fn pair<T: std::str::FromStr>(text: &str, separator: char) -> Option<(T, T)> {
    let (first, second) = text.split_once(separator)?;
    first.parse().ok().zip(second.parse().ok())
}

/// Turns a container's times, which may be missing or jump back, into times that always rise.
struct Clock {
    /// Added to each time. Unless a seek has set it, the first frame is at 0.
    shift: Option<i64>,
    latest: Option<i64>,
    step: i64,
}

impl Clock {
    fn tick(&mut self, nanos: Option<i64>) -> Timestamp {
        let expected = self.latest.map_or(0, |latest| latest.saturating_add(self.step));
        let mut time = expected;
        if let Some(nanos) = nanos {
            time = nanos.saturating_add(*self.shift.get_or_insert(expected.saturating_sub(nanos)));
            match self.latest {
                Some(latest) if time <= latest => {
                    (time, self.shift) = (expected, Some(expected.saturating_sub(nanos)));
                }
                Some(latest) => self.step = time.saturating_sub(latest),
                None => {}
            }
        }
        self.latest = Some(time);
        Timestamp::from_nanos(time)
    }
}
