//! One ffmpeg that writes raw frames to a pipe.
//!
//! A `showinfo` filter at each end of its filter chain describes each frame, as it is stored and
//! as it is sent, so that size and shape may change at any frame.

use std::io::{self, Cursor, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use sagoma_core::{FrameBuf, MAX_SIDE, PixelFormat, Size};

use super::decoder::claimed_size;
use super::format::Format;
use super::input::Input;
use super::length::{self, End};
use super::levels::Levels;
use super::log::{CONCAT_DURATION, Log, Record};
use crate::ffmpeg::{self, Dialect, Killer, Process};
use crate::geometry::scale_options;
use crate::{Error, ReadSettings};

/// A file of its stated length may end in a glitch, which gives up to this many errors. More mean
/// that its end is missing all the same, as in an unfinished download.
const GLITCH_ERRORS: usize = 16;
/// The first bytes of a pipe that are kept to find its stated length: the index of hours of MP4.
const KEPT_BYTES: usize = 4 << 20;

pub(super) struct Frames {
    path: PathBuf,
    process: Process,
    pixels: ChildStdout,
    pub(super) log: Log,
    pub(super) end: End,
    /// Gives the end of a piped input, once it has been reached.
    piped: Option<Receiver<Result<End, Error>>>,
    deep: Vec<u8>,
    levels: Levels,
}

impl Frames {
    pub(super) fn spawn(path: &Path, input: Input, settings: &ReadSettings) -> Result<Self, Error> {
        let process = Process::spawn(path, &mut command(&input, settings))?;
        let piped = input.piped.map(|(bytes, format)| {
            let (sender, receiver) = mpsc::channel();
            let (path, mut stdin) = (path.to_owned(), process.take_stdin());
            // ffmpeg sees the end of its input only after the result is sent.
            std::thread::spawn(move || sender.send(forward(&path, bytes, format, &mut stdin)));
            receiver
        });
        let (pixels, end) = (process.take_stdout(), End::Unstated);
        let (log, deep, levels) = Default::default();
        Ok(Self { path: path.into(), process, pixels, log, end, piped, deep, levels })
    }

    pub(super) fn killer(&self) -> Killer {
        self.process.killer()
    }

    /// Reads the next frame, and tells how it is stored.
    pub(super) fn read(&mut self, frame: &mut FrameBuf) -> Result<Option<Record>, Error> {
        let mut records = self.process.log.iter().filter_map(|line| self.log.note(line));
        let Some((stored, sent)) = records.next().zip(records.next()) else {
            return self.finish().map(|()| None);
        };
        let checked = |Size { width, height }| claimed_size(&self.path, width, height);
        let size = checked(stored.geometry.size).and(checked(sent.geometry.size))?;
        let colour = sent.pixel_format == "rgb24";
        frame.reshape(size, if colour { PixelFormat::Rgb } else { PixelFormat::Grey });
        let read = if sent.pixel_format == "gray16le" {
            self.deep.resize(2 * size.area(), 0);
            let read = self.pixels.read_exact(&mut self.deep);
            // As in `gray10le`. ffmpeg has widened the samples.
            let depth = stored.pixel_format.trim_matches(char::is_alphabetic).parse().ok();
            let depth = depth.filter(|depth| (9..16).contains(depth)).unwrap_or(16);
            read.map(|()| self.levels.reduce_bytes(&self.deep, depth, 0, frame.bytes_mut()))
        } else {
            self.pixels.read_exact(frame.bytes_mut())
        };
        if read.is_err() {
            self.finish()?;
            return Err(Error::truncated(&self.path, "ffmpeg stopped within a frame"));
        }
        Ok(Some(stored))
    }

    /// Decides, once the frames have stopped, whether the video was whole.
    fn finish(&mut self) -> Result<(), Error> {
        for line in &self.process.log {
            self.log.note(line);
        }
        let status = self.process.wait().map_err(|cause| Error::read(&self.path, cause))?;
        if let Some(Ok(end)) = self.piped.take().map(|piped| piped.try_recv()) {
            self.end = end?;
        }
        let excused = if self.end == End::Whole { GLITCH_ERRORS } else { 0 };
        let broken_tail = self.log.errors_at_end() > excused;
        match &self.log.first_error {
            Some(message) if !status.success() || self.log.records == 0 => {
                Err(Error::decode(&self.path, explain(message)))
            }
            _ if !status.success() => Err(Error::decode(&self.path, format!("ffmpeg: {status}"))),
            _ if broken_tail => Err(Error::truncated(&self.path, "its end cannot be decoded")),
            _ => Ok(()),
        }
    }
}

fn command(input: &Input, settings: &ReadSettings) -> Command {
    let mut command = ffmpeg::command();
    command.args(["-threads", &settings.threads.to_string(), "-filter_threads", "1"]);
    command.args(settings.hwaccel.iter().flat_map(|method| ["-hwaccel", method]));
    // Decoders pad rows, so the exact limit is checked on the frames.
    command.args(["-max_pixels", &(MAX_SIDE + 64).pow(2).to_string()]);
    // Versions differ in how they shift and mend timestamps, so they are asked to do neither.
    command.arg("-copyts").args(&input.options).arg("-i").arg(&input.url);
    command.args(input.stream.iter().flat_map(|at| ["-map".into(), format!("0:V:{at}")]));
    command.args(["-an", "-sn", "-dn", "-map_metadata", "-1", "-map_chapters", "-1"]);
    command.args(["-vf", &filters(settings), "-noautoscale"]);
    command.arg(if input.dialect == Dialect::Legacy { "-vsync" } else { "-fps_mode" });
    command.args(["passthrough", "-enc_time_base", "1:1000000", "-c:v", "rawvideo"]);
    command.args(["-threads", "1", "-flush_packets", "1", "-f", "rawvideo", "pipe:1"]);
    if input.piped.is_some() {
        command.stdin(Stdio::piped());
    }
    command.stdout(Stdio::piped());
    command
}

fn filters(settings: &ReadSettings) -> String {
    let scale = scale_options(settings.working_size);
    // Converting to RGB in a second `scale`, at one size, halves the cost of the two.
    format!(
        "metadata=print:key={CONCAT_DURATION},showinfo=checksum=0,scale={scale}:flags=area,\
         scale,format=gray|gray16le|rgb24,showinfo=checksum=0"
    )
}

/// Copies `bytes` to ffmpeg, and checks their number against the length that they state.
fn forward(
    path: &Path,
    mut bytes: impl Read,
    format: Format,
    stdin: &mut ChildStdin,
) -> Result<End, Error> {
    let (mut kept, mut length, mut buffer) = (Vec::new(), 0, vec![0; 1 << 16]);
    loop {
        let count = match bytes.read(&mut buffer) {
            Ok(0) => return length::check(path, format, &mut Cursor::new(kept), length),
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            count => count.map_err(|cause| Error::read(path, cause))?,
        };
        kept.extend(&buffer[..count.min(KEPT_BYTES - kept.len())]);
        length += count as u64;
        if stdin.write_all(&buffer[..count]).is_err() {
            // ffmpeg has ended, and says why itself.
            return Ok(End::Unstated);
        }
    }
}

/// ffmpeg's first error, for the user.
fn explain(message: &str) -> String {
    if message.contains("matches no streams") || message.contains("not contain any stream") {
        return "it has no video stream".into();
    }
    // What follows the last colon is the cause. Before it stands the name of the input.
    format!("ffmpeg says \"{}\"", message.rsplit(": ").next().unwrap_or(message))
}
