//! What can be watched, and how it is named without its password.

use std::ffi::OsStr;
use std::fmt;
use std::path::{Path, PathBuf};

use super::address;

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
    /// RTSP, HTTP or any other address that ffmpeg knows. It is never among ffmpeg's arguments.
    ///
    /// `{env:NAME}` and `{file:PATH}` stand for the value of a variable and the text of a file,
    /// which are read at each connection. One may be the whole address, or a part such as the
    /// password: `rtsp://viewer:{env:DOOR_PASSWORD}@door.example/live`.
    Url(String),
}

impl Source {
    /// Reads `-`, `webcam:0`, `/dev/video0`, `scheme://…`, `{env:NAME}`, `{file:PATH}`, or else a
    /// path.
    pub fn parse(argument: impl AsRef<OsStr>) -> Self {
        let argument = argument.as_ref();
        match argument.to_str().unwrap_or_default() {
            "-" => Self::Stdin,
            text if text.starts_with("/dev/video") || text.starts_with("/dev/v4l/") => {
                Self::Webcam(text.into())
            }
            _ if Path::new(argument).exists() => Self::Path(argument.into()),
            text if text.contains("://") || address::is_placeholder(text) => Self::Url(text.into()),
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

    /// Its path, if that is not a pipe's.
    pub(super) fn file(&self) -> Option<&Path> {
        let is_pipe = |found: std::fs::Metadata| !found.is_file() && !found.is_dir();
        self.path().filter(|path| !path.metadata().is_ok_and(is_pipe))
    }

    /// Whether it can be opened again when it drops out.
    pub(super) fn reconnects(&self) -> bool {
        matches!(self, Self::Webcam(_) | Self::Url(_))
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Stdin => f.write_str("standard input"),
            Self::Webcam(device) => write!(f, "webcam:{device}"),
            Self::Url(url) if address::is_placeholder(url) => f.write_str(url),
            Self::Url(url) => f.write_str(&address::hide(url)),
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({self})")
    }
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
        assert_eq!(Source::parse("{env:DOOR}"), Source::Url("{env:DOOR}".into()));
    }
}
