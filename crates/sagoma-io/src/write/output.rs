//! Where a result goes, and how it gets there whole.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::paths::real as real_path;
use crate::{Error, listing};

/// The path of a result.
///
/// A result is written under a hidden name and renamed when complete, so a crash or a full disk
/// leaves the earlier file as it was. Missing folders are created.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    path: PathBuf,
}

impl Output {
    /// An output at `path`. Nothing is touched until it is written.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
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
            let real = real_path(input.as_ref());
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
        written.and_then(|()| staged.commit()).map_err(|cause| self.error(cause))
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
        real_path(&self.path)
    }
}

/// A file on its way to `target`, removed if it is dropped first.
pub(crate) struct Staged {
    target: PathBuf,
    /// A device or a pipe has none, and is written directly.
    hidden: Option<TempPath>,
}

impl Staged {
    fn new(target: PathBuf) -> io::Result<Self> {
        let existing = target.metadata().ok();
        match &existing {
            Some(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(found) if !found.is_file() => return Ok(Self { target, hidden: None }),
            _ => {}
        }
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // ffmpeg picks its format by the extension.
        let suffix = format!(".{}", target.extension().unwrap_or_default().display());
        let mut builder = tempfile::Builder::new();
        let file = builder
            .prefix(".sagoma-")
            .suffix(&suffix)
            .make_in(folder, |path| File::create_new(path))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { target, hidden: Some(file.into_temp_path()) })
    }

    pub(crate) fn path(&self) -> &Path {
        self.hidden.as_deref().unwrap_or(&self.target)
    }

    pub(crate) fn open(&self) -> io::Result<BufWriter<File>> {
        File::create(self.path()).map(BufWriter::new)
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        let Some(hidden) = self.hidden else { return Ok(()) };
        File::options().write(true).open(&hidden)?.sync_all()?;
        Ok(hidden.persist(self.target)?)
    }
}
