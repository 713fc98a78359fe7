//! A bounded store on disk for values that can be computed again.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

/// Entries end in this, and nothing else in the folder is ever removed.
const EXTENSION: &str = "features";
/// The folder is trimmed each time this share of its budget has been written.
const TRIMS_PER_BUDGET: u64 = 16;

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Values by key, in a folder that only the user can read. When it outgrows its budget, the
/// entries that have gone longest unused are removed. Several programs may share it at once.
///
/// Keys are bound to the running program's file, so another build finds none of this one's values.
/// Any failure is a miss.
#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    budget: u64,
    /// The size and the date of the running program.
    build: String,
    /// Bytes since the last trim.
    written: AtomicU64,
}

impl Cache {
    /// The budget of [`Self::of_user`]: 2 GiB.
    pub const USUAL_BYTES: u64 = 2 << 30;

    /// A cache of at most about so many bytes. The folder is made when it is first written to.
    pub fn new(folder: impl Into<PathBuf>, budget: u64) -> Self {
        let program =
            PROGRAM.get().cloned().map_or_else(std::env::current_exe, Ok).and_then(fs::metadata);
        let build = format!("{:?}", program.map(|file| (file.len(), file.modified().ok())).ok());
        Self { folder: folder.into(), budget, build, written: AtomicU64::new(0) }
    }

    /// Names the shared library that holds this code, when another program has loaded it. Caches
    /// made from now on are bound to that file. Only the first call counts.
    pub fn set_program(library: PathBuf) {
        PROGRAM.get_or_init(|| library);
    }

    /// The cache in `SAGOMA_CACHE`, or else in `sagoma` under the user's cache folder.
    pub fn of_user() -> Option<Self> {
        let stated = std::env::var_os("SAGOMA_CACHE").filter(|folder| !folder.is_empty());
        let folder =
            stated.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("sagoma")))?;
        Some(Self::new(folder, Self::USUAL_BYTES))
    }

    /// The value under a key, unless it is missing or damaged.
    pub fn read(&self, key: &[u8]) -> Option<Vec<u8>> {
        let path = self.path(key);
        let mut bytes = fs::read(&path).ok()?;
        let (value, &checksum) = bytes.split_last_chunk()?;
        let length =
            (crc32fast::hash(value) == u32::from_le_bytes(checksum)).then_some(value.len())?;
        bytes.truncate(length);
        let _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(bytes)
    }

    /// Keeps a value, whole or not at all.
    pub fn write(&self, key: &[u8], value: &[u8]) {
        let _ = self.try_write(key, value);
        let written = self.written.fetch_add(value.len() as u64, Ordering::Relaxed);
        if written + value.len() as u64 > self.budget / TRIMS_PER_BUDGET {
            self.trim();
        }
    }

    fn path(&self, key: &[u8]) -> PathBuf {
        let digest = Sha256::new().chain_update(&self.build).chain_update(key).finalize();
        let name = u128::from_le_bytes(std::array::from_fn(|index| digest[index]));
        self.folder.join(format!("{name:032x}.{EXTENSION}"))
    }

    fn try_write(&self, key: &[u8], value: &[u8]) -> io::Result<()> {
        let mut folder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(&self.folder)?;
        // Under the same extension, so that one left by a crash is trimmed like any other.
        let mut file =
            tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.folder)?;
        file.write_all(value)?;
        file.write_all(&crc32fast::hash(value).to_le_bytes())?;
        file.persist(self.path(key))?;
        Ok(())
    }

    fn trim(&self) {
        self.written.store(0, Ordering::Relaxed);
        let paths =
            fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut entries = Vec::from_iter(paths.filter_map(|path| {
            let file =
                path.metadata().ok().filter(|_| path.extension() == Some(EXTENSION.as_ref()))?;
            Some((file.modified().ok()?, file.len(), path))
        }));
        entries.sort();
        let mut total = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            total += bytes;
            if total > self.budget {
                let _ = fs::remove_file(path);
            }
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if *self.written.get_mut() > 0 {
            self.trim();
        }
    }
}

/// The SHA-256 of a file, or of the names and the contents of the files in a folder, with the
/// file's extension, which can decide how it is read.
pub fn content_digest(path: &Path) -> io::Result<[u8; 32]> {
    let mut hasher =
        Sha256::new_with_prefix(path.extension().unwrap_or_default().as_encoded_bytes());
    if path.is_dir() {
        let mut files =
            fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.sort();
        for file in files.iter().filter(|file| file.is_file()) {
            hasher.update(file.file_name().unwrap_or_default().as_encoded_bytes());
            hasher.update(content_digest(file)?);
        }
    } else if path.is_file() {
        let mut file = io::BufReader::with_capacity(1 << 18, File::open(path)?);
        while let chunk @ [_, ..] = io::BufRead::fill_buf(&mut file)? {
            hasher.update(chunk);
            let length = chunk.len();
            io::BufRead::consume(&mut file, length);
        }
    } else {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    Ok(hasher.finalize().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_a_miss_and_the_folder_stays_private_and_within_its_budget() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::new(root.path().join("cache"), 1000);
        cache.write(b"key", b"value");
        assert_eq!((cache.read(b"key"), cache.read(b"other")), (Some(b"value".into()), None));
        fs::write(cache.path(b"key"), b"valve\0\0\0\0").unwrap();
        assert_eq!(cache.read(b"key"), None);

        fs::write(cache.folder.join("notes.txt"), "the user's").unwrap();
        (0..30).for_each(|key| cache.write(&[key], &[key; 96]));
        assert_eq!((0..30).filter_map(|key| cache.read(&[key])).count(), 10);
        assert!(cache.folder.join("notes.txt").exists());
        #[cfg(unix)]
        for path in [
            cache.folder.clone(),
            cache
                .folder
                .read_dir()
                .unwrap()
                .flatten()
                .map(|e| e.path())
                .find(|p| !p.ends_with("notes.txt"))
                .unwrap(),
        ] {
            assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
        }
    }
}
