//! Where a result goes, and how it gets there whole.

mod content;
mod staged;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use self::content::Content;
pub(crate) use self::staged::{Staged, StagingFolder};
use crate::{Error, listing, paths};

/// The path of a result.
///
/// A result is written under a hidden name and renamed when complete, so a crash or a full disk
/// leaves the earlier file as it was. Missing folders are created.
///
/// ```
/// use sagoma_io::{Content, Output};
///
/// # let folder = tempfile::tempdir().unwrap();
/// let output = Output::new(folder.path().join("home.mp4"));
/// output.write("a user's video")?;
/// assert!(output.clone().holding(Content::Overlay).is_err());
/// assert!(output.forced(true).holding(Content::Overlay).is_ok());
/// # Ok::<(), sagoma_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    path: PathBuf,
    content: Option<Content>,
    forced: bool,
}

impl Output {
    /// An output at `path`. Nothing is touched until it is written.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), content: None, forced: false }
    }

    /// This output, allowed or not to replace a file that is no earlier output.
    #[must_use]
    pub fn forced(self, forced: bool) -> Self {
        Self { forced, ..self }
    }

    /// This output for `content`, or an error if that would replace a file with any other.
    pub fn holding(self, content: Content) -> Result<Self, Error> {
        let output = Self { content: Some(content), ..self };
        output.check_replaceable().map(|()| output)
    }

    /// This output, or an error if that would replace a file with other bytes than these.
    pub fn holding_exactly(self, bytes: &[u8]) -> Result<Self, Error> {
        let same = |length| {
            length == bytes.len() as u64 && std::fs::read(&self.path).is_ok_and(|old| old == bytes)
        };
        match self.at_risk() {
            Some(existing) if !same(existing.len()) => Err(self.foreign("copy of this table")),
            _ => Ok(self),
        }
    }

    /// This output, or an error if it is one of `inputs` under any name, or would become a frame
    /// of one.
    pub fn sparing<P: AsRef<Path>>(
        self,
        inputs: impl IntoIterator<Item = P>,
    ) -> Result<Self, Error> {
        let target = self.target();
        let among = target.parent().filter(|_| listing::is_image(&target));
        for input in inputs {
            let real = paths::real(input.as_ref());
            if real == target || among == Some(&real) {
                return Err(Error::OverwritesInput {
                    path: self.path,
                    input: input.as_ref().into(),
                });
            }
        }
        Ok(self)
    }

    /// The path as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the path ends as that of a video file does.
    pub fn is_video(&self) -> bool {
        listing::is_video(&self.path)
    }

    /// Finds out, ahead of long work, whether a file can be written here.
    pub fn check(&self) -> Result<(), Error> {
        self.stage().map(drop)
    }

    /// Makes `bytes` the whole file.
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        self.write_with(|file| file.write_all(bytes.as_ref()))
    }

    pub(crate) fn write_with(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        let staged = self.stage()?;
        let written =
            staged.open().and_then(|mut file| fill(&mut file).and_then(|()| file.flush()));
        written.map_err(|cause| self.error(cause)).and_then(|()| self.commit(staged))
    }

    /// Gives a complete file its name, unless another has taken it in the meantime.
    pub(crate) fn commit(&self, staged: Staged) -> Result<(), Error> {
        self.check_replaceable()?;
        staged.commit().map_err(|cause| self.error(cause))
    }

    /// The comment by which a picture or a video is later known as an output.
    pub(crate) fn comment(&self) -> Option<String> {
        self.content.map(|content| content.comment(&self.target()))
    }

    pub(crate) fn is_forced(&self) -> bool {
        self.forced
    }

    pub(crate) fn foreign(&self, expected: &'static str) -> Error {
        Error::Exists { path: self.path.clone(), expected }
    }

    fn check_replaceable(&self) -> Result<(), Error> {
        match self.content.zip(self.at_risk()) {
            Some((_, existing)) if existing.permissions().readonly() => {
                Err(self.refusal("it is read-only"))
            }
            Some((content, _)) if !content.is_in(&self.target()) => {
                Err(self.foreign(content.name()))
            }
            _ => Ok(()),
        }
    }

    /// The file that writing would destroy without permission.
    fn at_risk(&self) -> Option<std::fs::Metadata> {
        self.path.metadata().ok().filter(|found| !self.forced && found.is_file() && found.len() > 0)
    }

    pub(crate) fn stage(&self) -> Result<Staged, Error> {
        Staged::new(self.target()).map_err(|cause| self.error(cause))
    }

    pub(crate) fn has_extension(&self, extension: &str) -> bool {
        listing::has_extension(&self.path, &[extension])
    }

    pub(crate) fn error(&self, cause: io::Error) -> Error {
        Error::write(&self.path, cause)
    }

    pub(crate) fn refusal(&self, cause: &str) -> Error {
        self.error(io::Error::other(cause))
    }

    /// A link is written through, not replaced.
    fn target(&self) -> PathBuf {
        paths::real(&self.path)
    }
}
