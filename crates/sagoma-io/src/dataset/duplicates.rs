//! Entries that show the same frames: one file under two names, or a copy of it.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::entry::Entry;
use crate::listing;
use crate::paths::real;

/// The indices of the entries that share their contents, for each group of two or more.
///
/// Only clips of equal size are read.
pub(super) fn same_contents(entries: &[&Entry]) -> Vec<Vec<usize>> {
    let mut by_path = HashMap::<_, Vec<_>>::new();
    for (index, entry) in entries.iter().enumerate() {
        by_path.entry(real(&entry.path)).or_default().push(index);
    }
    let mut by_size = HashMap::<_, Vec<_>>::new();
    for path in by_path.keys() {
        let sizes = files_of(path).into_iter().filter_map(|file| Some(file.metadata().ok()?.len()));
        by_size.entry(sizes.sum::<u64>()).or_default().push(path);
    }
    let mut groups = HashMap::<_, Vec<usize>>::new();
    for (&size, paths) in &by_size {
        for &path in paths {
            let hash = (size > 0 && paths.len() > 1).then(|| hash(path).ok()).flatten();
            groups.entry(hash.ok_or(path)).or_default().extend(&by_path[path]);
        }
    }
    let mut groups: Vec<_> = groups.into_values().filter(|group| group.len() > 1).collect();
    groups.iter_mut().for_each(|group| group.sort_unstable());
    groups.sort_unstable();
    groups
}

/// Removes each entry that repeats an earlier one with its action, and says so.
pub(super) fn remove(entries: &mut Vec<Entry>, warnings: &mut Vec<String>) {
    let mut originals = vec![None; entries.len()];
    for group in same_contents(&Vec::from_iter(&*entries)) {
        let mut seen = HashMap::new();
        for index in group {
            let entry @ Entry { action, tracks, .. } = &entries[index];
            let (start, end) = entry.span();
            let first =
                *seen.entry((action, tracks, start.to_bits(), end.to_bits())).or_insert(index);
            let original = &entries[first];
            // Two cameras of one take are never on opposite sides of a split.
            let other_camera = entry.take.is_some()
                && original.take == entry.take
                && original.camera != entry.camera;
            originals[index] = (first != index && !other_camera).then_some(first);
        }
    }
    let mut repeats =
        originals.iter().zip(&*entries).filter_map(|(first, e)| Some((&entries[(*first)?], e)));
    if let Some((original, repeat)) = repeats.next() {
        let (original, repeat, count) = (original.name(), repeat.name(), 1 + repeats.count());
        let how = if original == repeat {
            "listed twice".into()
        } else {
            format!("a copy of {original}")
        };
        warnings.push(format!("{repeat} is {how}, and counts once; repeats in all: {count}"));
    }
    let mut originals = originals.into_iter();
    entries.retain(|_| originals.next().flatten().is_none());
}

fn files_of(clip: &Path) -> Vec<PathBuf> {
    if clip.is_dir() { listing::images(clip).unwrap_or_default() } else { vec![clip.into()] }
}

fn hash(clip: &Path) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    for path in files_of(clip) {
        let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
        while let bytes @ [_, ..] = file.fill_buf()? {
            let length = bytes.len();
            hasher.write(bytes);
            file.consume(length);
        }
    }
    Ok(hasher.finish())
}
