//! What can be watched, and how it is named without its password.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex_lite::Regex;

use crate::ffmpeg;

/// Where frames come from. Printing it never shows a password.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Source {
    /// A clip, or a named pipe.
    Path(PathBuf),
    /// Standard input: Y4M, or any stream that ffmpeg can read from a pipe.
    Stdin,
    /// A camera on this computer, by its number, its device or (on Windows) its name.
    Webcam(String),
    /// RTSP, HTTP or any other address that ffmpeg knows.
    Url(String),
}

impl Source {
    /// Reads `-`, `webcam:0`, `/dev/video0`, `scheme://…`, or else a path.
    pub fn parse(argument: impl AsRef<OsStr>) -> Self {
        let argument = argument.as_ref();
        match argument.to_str().unwrap_or_default() {
            "-" => Self::Stdin,
            text if text.starts_with("/dev/video") || text.starts_with("/dev/v4l/") => {
                Self::Webcam(text.into())
            }
            _ if Path::new(argument).exists() => Self::Path(argument.into()),
            text if text.contains("://") => Self::Url(text.into()),
            text => match text.strip_prefix("webcam:") {
                Some(device) => Self::Webcam(device.into()),
                None => Self::Path(argument.into()),
            },
        }
    }

    /// Its path, if it has one.
    pub fn path(&self) -> Option<&Path> {
        if let Self::Path(path) = self { Some(path) } else { None }
    }

    /// For a webcam or a URL, an ffmpeg command with its options, and the name of the input.
    pub(super) fn connection(&self) -> Option<(Command, String)> {
        let mut command = ffmpeg::command();
        // By default ffmpeg studies five seconds of a stream before it passes any on.
        command.args(["-analyzeduration", "500000", "-fpsprobesize", "0"]);
        let (options, input): (&[_], _) = match self {
            Self::Path(_) | Self::Stdin => return None,
            // Over UDP a busy network loses parts of frames.
            Self::Url(url) if url.starts_with("rtsp") => {
                (&["-rtsp_flags", "prefer_tcp"], url.clone())
            }
            Self::Url(url) => (&[], url.clone()),
            Self::Webcam(device) if cfg!(target_os = "macos") => {
                (&["-f", "avfoundation", "-framerate", "30"], device.clone())
            }
            Self::Webcam(name) if cfg!(windows) => (&["-f", "dshow"], format!("video={name}")),
            Self::Webcam(device) if device.starts_with('/') => (&["-f", "v4l2"], device.clone()),
            Self::Webcam(number) => (&["-f", "v4l2"], format!("/dev/video{number}")),
        };
        command.args(options);
        Some((command, input))
    }

    /// `text` without any word of this source's passwords. ffmpeg cuts a malformed address in
    /// odd places, and quotes the pieces.
    pub(super) fn scrub(&self, text: &str) -> String {
        let Self::Url(url) = self else { return text.into() };
        let (shown, gap) = (self.to_string(), |c: char| !c.is_alphanumeric());
        let secret = |word: &str| {
            !word.is_empty()
                && url.split(gap).any(|w| w == word)
                && shown.split(gap).all(|w| w != word)
        };
        let hide = |piece: &str| match piece.trim_end_matches(gap) {
            word if secret(word) => piece.replace(word, "***"),
            _ => piece.into(),
        };
        text.split_inclusive(gap).map(hide).collect()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Stdin => f.write_str("standard input"),
            Self::Webcam(device) => write!(f, "webcam:{device}"),
            Self::Url(url) => f.write_str(&hide_passwords(url)),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
}

/// `text` with `***` for the passwords and tokens of the addresses in it.
///
/// ```
/// let shown = sagoma_io::hide_passwords("rtsp://admin:p@ss/w0rd@camera.example/1?token=abc&hd=1");
/// assert_eq!(shown, "rtsp://admin:***@camera.example/1?token=***&hd=1");
/// ```
pub fn hide_passwords(text: &str) -> String {
    let replace = |text: &str, pattern, with: &str| {
        Regex::new(pattern).expect("a valid expression").replace_all(text, with).into_owned()
    };
    let text = replace(text, r"(://[^/:\s]*:).*@", "$1***@");
    let names = r"(?i)(pass[a-z]*|pwd?|token|key|secret|auth[a-z]*|sig[a-z]*)=[^&\s]+";
    if text.contains("://") { replace(&text, names, "$1=***") } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_name_sources() {
        assert_eq!(Source::parse("-"), Source::Stdin);
        assert_eq!(Source::parse("webcam:1"), Source::Webcam("1".into()));
        assert_eq!(Source::parse("/dev/video2"), Source::Webcam("/dev/video2".into()));
        assert_eq!(Source::parse("12:30.mp4"), Source::Path("12:30.mp4".into()));
    }

    #[test]
    fn no_piece_of_a_password_is_shown() {
        for url in [
            "rtsp://admin:hunter/two@camera.example/live",
            "rtsp://me@home.example:hunter#two@camera.example",
            "rtsp://camera.example/user=admin&password=hunter.two&channel=1",
            "srt://camera.example:9000?passphrase=hunter-two",
        ] {
            let source = Source::parse(url);
            let shown = format!("{source} {source:?} {}", source.scrub("no port 'hunter' or two"));
            assert!(!shown.contains("hunter") && !shown.contains("two"), "{shown}");
            assert!(shown.contains("camera.example") && shown.contains("no port"), "{shown}");
        }
    }
}
