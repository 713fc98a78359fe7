//! One spelling for each path, and the file that a path typed on another system means.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::listing;

/// One spelling for all the ways to a file: its folder's canonical path, and its own name.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let resolved = match path.parent().zip(path.file_name()) {
        Some((folder, name)) => folder.canonicalize().map(|folder| folder.join(name)),
        None => path.canonicalize(),
    };
    resolved.unwrap_or(path)
}

/// The file that `path` leads to, through any link.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| resolve(path))
}

/// Finds files as macOS and Windows do, whatever the case and Unicode form of their names.
///
/// Each folder is listed at most once.
#[derive(Default)]
pub(crate) struct Finder {
    folders: HashMap<PathBuf, HashMap<String, Vec<PathBuf>>>,
}

impl Finder {
    /// `path` if it exists, or else the only file with an equivalent path.
    pub(crate) fn find(&mut self, path: &Path) -> Option<PathBuf> {
        if path.exists() {
            return Some(path.into());
        }
        let folder = self.find(path.parent()?)?;
        let name = path.components().next_back()?;
        if folder.join(name).exists() {
            return Some(folder.join(name));
        }
        match &self.listing(&folder).get(&folded(path))?[..] {
            [only] => Some(only.clone()),
            _ => None,
        }
    }

    /// The files in `folder` whose names are equivalent to `name`.
    pub(crate) fn named(&mut self, folder: &Path, name: &Path) -> &[PathBuf] {
        self.listing(folder).get(&folded(name)).map_or(&[], Vec::as_slice)
    }

    fn listing(&mut self, folder: &Path) -> &HashMap<String, Vec<PathBuf>> {
        self.folders.entry(folder.into()).or_insert_with(|| {
            let mut names = HashMap::<_, Vec<_>>::new();
            for child in listing::children(folder).unwrap_or_default() {
                names.entry(folded(&child)).or_default().push(child);
            }
            names
        })
    }
}

/// The last name of a path, in lower case and normalisation form C.
pub(crate) fn folded(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase().nfc().collect()
}
