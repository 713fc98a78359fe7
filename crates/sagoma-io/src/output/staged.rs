//! Files that are written under a hidden name, and renamed when complete.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempDir;

use crate::lock;

const PREFIX: &str = ".sagoma-";
const SUFFIX: &str = ".part";
const LOCK: &str = ".lock";
/// Tries at making a staging folder, which another process may remove before it is locked.
const ATTEMPTS: usize = 8;

/// A hidden folder for unfinished files, removed when dropped.
///
/// It holds a locked file. The system releases the lock when a process dies, so a later run can
/// tell an abandoned folder from one in use.
#[derive(Debug)]
pub(crate) struct StagingFolder {
    // Declared first, since Windows removes no open file.
    _lock: File,
    folder: TempDir,
}

impl StagingFolder {
    pub(crate) fn new(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        remove_abandoned(parent);
        let attempt = || {
            let folder =
                tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).tempdir_in(parent)?;
            let file = File::create_new(folder.path().join(LOCK))?;
            // Where there are no locks, nobody can take one to remove the folder either.
            let _ = file.lock();
            folder.path().join(LOCK).metadata().map(|_| Self { _lock: file, folder })
        };
        (1..ATTEMPTS).fold(attempt(), |made, _| made.or_else(|_| attempt()))
    }

    pub(crate) fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes the staging folders of dead processes. Each folder is searched once in a process.
fn remove_abandoned(parent: &Path) {
    static SEARCHED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !lock(&SEARCHED).insert(parent.into()) {
        return;
    }
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let (name, folder) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        if name.starts_with(PREFIX) && name.ends_with(SUFFIX) {
            let _ = match File::options().write(true).open(folder.join(LOCK)) {
                Ok(file) if file.try_lock().is_ok() => fs::remove_dir_all(folder),
                // Only an empty folder goes.
                _ => fs::remove_dir(folder),
            };
        }
    }
}

/// A file on its way to `target`, removed if it is dropped first.
pub(crate) struct Staged {
    target: PathBuf,
    /// A device or a pipe has none, and is written directly.
    hidden: Option<(StagingFolder, PathBuf)>,
}

impl Staged {
    pub(super) fn new(target: PathBuf) -> io::Result<Self> {
        let existing = target.metadata().ok();
        match &existing {
            Some(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(found) if !found.is_file() => return Ok(Self { target, hidden: None }),
            _ => {}
        }
        let folder = StagingFolder::new(target.parent().unwrap_or(Path::new(".")))?;
        // ffmpeg picks its format by the extension.
        let path =
            folder.path().join("output").with_extension(target.extension().unwrap_or_default());
        File::create_new(&path)?;
        Ok(Self { target, hidden: Some((folder, path)) })
    }

    pub(crate) fn path(&self) -> &Path {
        self.hidden.as_ref().map_or(&self.target, |(_, path)| path)
    }

    pub(crate) fn open(&self) -> io::Result<BufWriter<File>> {
        File::create(self.path()).map(BufWriter::new)
    }

    pub(crate) fn commit(self) -> io::Result<()> {
        let Some((_, hidden)) = &self.hidden else { return Ok(()) };
        let file = File::options().write(true).open(hidden)?;
        if let Ok(existing) = self.target.metadata() {
            file.set_permissions(existing.permissions())?;
        }
        file.sync_all()?;
        drop(file);
        fs::rename(hidden, &self.target)
    }
}
