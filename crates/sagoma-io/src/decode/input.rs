//! What ffmpeg is to read, and the options that it needs for each kind of input.

use std::ffi::OsString;
use std::io::{Cursor, Read};
use std::path::Path;

use super::clock::Gaps;
use super::format::Format;
use super::mp4;
use crate::ffmpeg::{self, Dialect};
use crate::{Error, ReadSettings};

/// Where the times of frames come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Timing {
    Timestamps(Gaps),
    /// A steady rate: the stream's own, or else the one in the settings.
    Rate,
    /// The moment at which each frame arrives.
    Arrival,
    /// Arrival for Motion JPEG of no stated length, and timestamps for anything else.
    ByCodec,
}

impl Timing {
    /// The timestamps of a live stream, whose clock may be set at any moment.
    pub(crate) const LIVE: Self = Self::Timestamps(Gaps::Closed);
    /// The timestamps of a file that one clock wrote.
    pub(crate) const RECORDED: Self = Self::Timestamps(Gaps::Kept);
}

pub(crate) struct Input {
    /// The options before `-i`.
    pub(super) options: Vec<String>,
    pub(super) url: OsString,
    /// What to write to ffmpeg's standard input, and its format.
    pub(super) piped: Option<(Box<dyn Read + Send>, Format)>,
    /// The place of the stream among those of video, or `None` for ffmpeg's choice.
    pub(super) stream: Option<usize>,
    pub(super) timing: Timing,
    pub(super) dialect: Dialect,
}

impl Input {
    fn new(url: impl Into<OsString>, timing: Timing, dialect: Dialect) -> Self {
        Self { options: Vec::new(), url: url.into(), piped: None, stream: None, timing, dialect }
    }

    pub(crate) fn with(mut self, options: &[&str]) -> Self {
        self.options.extend(options.iter().map(|&option| option.into()));
        self
    }

    /// For pictures that a camera sends as it takes them, with no timestamps.
    pub(crate) fn timed_by_arrival(self) -> Self {
        // Frames that ffmpeg kept back to study would all arrive at once.
        Self { timing: Timing::Arrival, ..self.with(&["-probesize", "32", "-threads", "1"]) }
    }

    /// The format of what is piped.
    pub(crate) fn format(&self) -> Option<Format> {
        self.piped.as_ref().map(|(_, format)| *format)
    }

    pub(super) fn file(
        path: &Path,
        format: Format,
        settings: &ReadSettings,
    ) -> Result<Self, Error> {
        let input = Self::of_format(path, ffmpeg::file_url(path), format, settings)?;
        // A playlist in disguise must not reach the network.
        Ok(input.with(&["-protocol_whitelist", "file"]))
    }

    /// Bytes that can be read only once, of which `head` has been.
    pub(crate) fn pipe(
        name: &Path,
        head: Vec<u8>,
        rest: impl Read + Send + 'static,
        settings: &ReadSettings,
    ) -> Result<Self, Error> {
        if Self::needs_seeking(&head) {
            let cause = "this MP4 has its index at its end, and a pipe cannot seek there. Give \
                         the file's name, or write it with ffmpeg's `-movflags faststart`";
            return Err(Error::decode(name, cause));
        }
        let format = Format::of(&head);
        let input = Self::of_format(name, "pipe:0".into(), format, settings)?;
        let piped = Some((Box::new(Cursor::new(head).chain(rest)) as _, format));
        let input = Self { piped, dialect: Dialect::installed(), ..input };
        Ok(input.with(&["-protocol_whitelist", "pipe"]))
    }

    /// Whether what starts with `head` cannot be read from a pipe.
    pub(crate) fn needs_seeking(head: &[u8]) -> bool {
        Format::of(head) == Format::Mp4 && mp4::index_is_last(head)
    }

    /// A camera on this computer.
    pub(crate) fn device(driver: &str, name: &str) -> Self {
        Self::new(name, Timing::LIVE, Dialect::installed()).with(&["-f", driver])
    }

    /// Inputs one after another, each an address with the lines that follow it in a script of the
    /// concat demuxer. The script goes through a pipe, so no address is among ffmpeg's arguments.
    pub(crate) fn script(
        entries: &[(impl AsRef<str>, String)],
        protocols: &str,
        timing: Timing,
        dialect: Dialect,
    ) -> Self {
        let mut script = String::from("ffconcat version 1.0\n");
        for (address, directives) in entries {
            let quoted = address.as_ref().replace('\'', r"'\''");
            script += &format!("file '{quoted}'\n{directives}\n");
        }
        let piped = Some((Box::new(Cursor::new(script)) as _, Format::Playlist));
        Self { piped, ..Self::new("pipe:0", timing, dialect) }
            .with(&["-f", "concat", "-safe", "0", "-auto_convert", "0"])
            .with(&["-protocol_whitelist", &format!("pipe,{protocols}")])
    }

    fn of_format(
        name: &Path,
        url: OsString,
        format: Format,
        settings: &ReadSettings,
    ) -> Result<Self, Error> {
        let input = |timing| Self::new(url, timing, Dialect::assumed());
        let rate = ["-framerate", &settings.fps.to_string()];
        Ok(match format {
            Format::Text => return Err(Error::decode(name, "it is text, not a video")),
            // This demuxer passes over the headers between pictures.
            Format::Mjpeg => input(Timing::Rate).with(&["-f", "mjpeg"]).with(&rate),
            Format::Elementary => input(Timing::Rate).with(&rate),
            Format::Transport | Format::Program | Format::Playlist => {
                input(Timing::Timestamps(Gaps::Closed))
            }
            _ => input(Timing::RECORDED),
        })
    }
}
