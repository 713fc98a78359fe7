use std::io;
use std::path::{Path, PathBuf};

use sagoma_core::Timestamp;

/// Why the networks could not be installed or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// The networks have not been installed.
    #[error("the pose networks are not in {}; run `sagoma pose install`", folder.display())]
    NotInstalled { folder: PathBuf },
    /// The system names no folder for the user's data.
    #[error("there is no data folder; set SAGOMA_POSE to a folder for the pose networks")]
    NoFolder,
    /// An installed file does not work.
    #[error("cannot use {}: {cause}; run `sagoma pose install` to repair it", path.display())]
    Runtime { path: PathBuf, cause: String },
    /// A file cannot be read or written.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// `pip` is missing, or failed.
    #[error(
        "pip could not download {package}: {cause}\n\
         Get the wheels in another way, and give them to `sagoma pose install --from`"
    )]
    Download { package: &'static str, cause: String },
    /// The files to install from lack a part.
    #[error("none of the files holds {name}, which is in the wheel of {package}")]
    Missing { name: &'static str, package: &'static str },
    /// A network is not the one that this release was made for.
    #[error("{name} in {} has the wrong checksum; it must be that of {package}", path.display())]
    Checksum { path: PathBuf, name: &'static str, package: &'static str },
    /// A network cannot be converted, or the runtime does not run on this machine.
    #[error("cannot install {name}: {cause}")]
    Unusable { name: &'static str, cause: String },
    /// A setting is out of range.
    #[error("{name} must be {expected}, but is {value}")]
    Setting { name: &'static str, expected: &'static str, value: f64 },
    /// A frame is older than the one before it.
    #[error("a frame at {time} came after one at {previous}")]
    TimeReversed { time: Timestamp, previous: Timestamp },
    /// A frame is malformed, or differs in size from those before it.
    #[error(transparent)]
    Frame(#[from] sagoma_core::Error),
}

impl Error {
    pub(crate) fn file<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::File { path: path.into(), cause: cause.into() }
    }
}
