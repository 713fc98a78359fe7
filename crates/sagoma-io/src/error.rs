use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Why something could not be read or written. Each message names the file and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// The operating system refused to read.
    #[error("cannot read {path}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    /// An output could not be written.
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    /// An output would replace an input, or land among its frames.
    #[error("writing {path} would change the input {input}; choose another name")]
    OverwritesInput { path: PathBuf, input: PathBuf },
    /// An output would replace a file that is not an earlier output of its kind.
    #[error(
        "{path} exists, and is no earlier {expected}; choose another name, or add --force to replace it"
    )]
    Exists { path: PathBuf, expected: &'static str },
    /// A live source gives no frames. Its name holds no password.
    #[error("no video from {name}: {cause}")]
    Offline { name: String, cause: String },
    /// There are no sources, or more than [`MAX_CAMERAS`](crate::MAX_CAMERAS).
    #[error("{count} sources were given, but there must be from 1 to {}", crate::MAX_CAMERAS)]
    SourceCount { count: usize },
    /// A pattern of file names is malformed.
    #[error("the pattern \"{pattern}\" {cause}")]
    Pattern { pattern: String, cause: String },
    /// The bytes are not a picture or a video, or are damaged.
    #[error("cannot decode {path}: {cause}")]
    Decode { path: PathBuf, cause: String },
    /// The file ends early, or has lost frames.
    #[error("{path} is truncated or damaged: {cause}")]
    Truncated { path: PathBuf, cause: String },
    /// There is not one frame to read.
    #[error("{path} has no frames: {cause}")]
    NoFrames { path: PathBuf, cause: String },
    /// A setting is out of range.
    #[error("cannot read {path}: {name} is {value}, but must be {expected}")]
    Setting { path: PathBuf, name: &'static str, value: f64, expected: &'static str },
    /// The format needs ffmpeg, which could not be started.
    #[error(
        "{path} needs ffmpeg, which could not be started: {cause}. Install it with `apt install \
         ffmpeg`, `brew install ffmpeg` or `winget install ffmpeg`; GIF, Y4M and folders of \
         images work without it"
    )]
    NoFfmpeg { path: PathBuf, cause: io::Error },
    /// A folder or a table is not a data set.
    #[error("{path}: {cause}")]
    Dataset { path: PathBuf, cause: String },
    /// One row of a table is wrong.
    #[error("{path}, line {line}: {cause}")]
    Row { path: PathBuf, line: u64, cause: String },
}

impl Error {
    pub(crate) fn read(path: &Path, cause: io::Error) -> Self {
        Self::Read { path: path.into(), cause }
    }

    pub(crate) fn write(path: &Path, cause: io::Error) -> Self {
        Self::Write { path: path.into(), cause }
    }

    pub(crate) fn decode(path: &Path, cause: impl Display) -> Self {
        Self::Decode { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn truncated(path: &Path, cause: impl Display) -> Self {
        Self::Truncated { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn no_frames(path: &Path, cause: impl Display) -> Self {
        Self::NoFrames { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn dataset(path: &Path, cause: impl Display) -> Self {
        Self::Dataset { path: path.into(), cause: cause.to_string() }
    }
}
