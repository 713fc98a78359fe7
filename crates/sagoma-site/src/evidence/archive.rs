//! The folders of snapshots and clips, and their disk budget.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use sagoma::io::{Output, VideoWriter};

use crate::error::check_range;
use crate::report::{is_id, new_id};
use crate::{Error, lock};

/// Where and how snapshots and clips are saved.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ArchiveSettings {
    /// The folder of snapshots.
    pub snapshots: Option<PathBuf>,
    /// The folder of clips, which may be the same.
    pub clips: Option<PathBuf>,
    /// The extension of clips. `gif` and `y4m` need no ffmpeg.
    pub clip_format: String,
    /// Seconds of a clip before the onset.
    pub before: f64,
    /// Seconds of a clip after the end.
    pub after: f64,
    /// Megabytes that both folders' files may take. Beyond that, the oldest are deleted.
    pub megabytes: f64,
}

impl Default for ArchiveSettings {
    fn default() -> Self {
        let (snapshots, clips, clip_format) = (None, None, "mp4".into());
        Self { snapshots, clips, clip_format, before: 5.0, after: 5.0, megabytes: 1000.0 }
    }
}

/// Folders of snapshots and clips. Only files that are named by an event's id are ever deleted.
#[derive(Debug)]
pub struct Archive {
    pub(super) settings: ArchiveSettings,
    files: Mutex<Files>,
}

#[derive(Debug, Default)]
struct Files {
    /// Oldest first, with their sizes.
    saved: VecDeque<(PathBuf, u64)>,
    bytes: u64,
}

impl Archive {
    /// Makes the folders, finds out whether they can be written, and counts what they hold.
    pub fn open(mut settings: ArchiveSettings) -> Result<Self, Error> {
        check_range("seconds before a clip", settings.before, 0.0, 60.0)?;
        check_range("seconds after a clip", settings.after, 0.0, 60.0)?;
        check_range("disk budget", settings.megabytes, 0.001, 1e9)?;
        let mut found = Vec::new();
        for folder in settings.snapshots.iter_mut().chain(&mut settings.clips) {
            Output::new(folder.join(new_id())).check()?;
            let listing = folder.canonicalize().and_then(|real| Ok((fs::read_dir(&real)?, real)));
            let (entries, real) =
                listing.map_err(|cause| Error::setting(folder.display(), cause))?;
            real.to_str()
                .ok_or_else(|| Error::setting(real.display(), "JSON needs a name in Unicode"))?;
            *folder = real;
            found.extend(entries.flatten().filter(|entry| is_ours(&entry.path())).filter_map(
                |entry| {
                    let file = entry.metadata().ok().filter(fs::Metadata::is_file)?;
                    Some((file.modified().ok(), entry.path(), file.len()))
                },
            ));
        }
        if let Some(folder) = &settings.clips {
            VideoWriter::create(&Output::new(
                folder.join(new_id()).with_extension(&settings.clip_format),
            ))?;
        }
        found.sort();
        found.dedup();
        let bytes = found.iter().map(|(.., bytes)| bytes).sum();
        let saved = found.into_iter().map(|(_, path, bytes)| (path, bytes)).collect();
        Ok(Self { settings, files: Mutex::new(Files { saved, bytes }) })
    }

    /// Counts a new file, and deletes the oldest until all fit the budget.
    pub(super) fn add(&self, path: &Path) {
        let (mut files, budget) = (lock(&self.files), (self.settings.megabytes * 1e6) as u64);
        let bytes = path.metadata().map_or(0, |file| file.len());
        if bytes > budget {
            log::warn!("{} alone is over the disk budget, and is deleted", path.display());
            files.saved.push_front((path.into(), bytes));
        } else {
            files.saved.push_back((path.into(), bytes));
        }
        files.bytes += bytes;
        while files.bytes > budget
            && let Some((oldest, bytes)) = files.saved.pop_front()
        {
            files.bytes -= bytes;
            let _ = fs::remove_file(oldest);
        }
    }
}

fn is_ours(path: &Path) -> bool {
    let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let is_picture = path.extension().is_some_and(|extension| extension == "jpg");
    is_id(stem.trim_end_matches("-end").trim_end_matches("-still-down"))
        && (is_picture || Output::new(path).is_video())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_budget_deletes_the_oldest_of_our_files_and_no_others() {
        let folder = tempfile::tempdir().unwrap();
        let save = |name: String| {
            let path = folder.path().canonicalize().unwrap().join(name);
            fs::write(&path, [0; 400]).map(|()| path).unwrap()
        };
        let (mine, earlier) = (save("holiday.jpg".into()), save(new_id() + "-still-down.jpg"));
        let snapshots = Some(folder.path().into());
        let archive =
            Archive::open(ArchiveSettings { snapshots, megabytes: 0.001, ..Default::default() })
                .unwrap();
        let later = [(); 3].map(|()| save(new_id() + ".mp4"));
        later.iter().for_each(|path| archive.add(path));
        assert!(mine.exists() && !earlier.exists());
        assert_eq!(later.map(|path| path.exists()), [false, true, true]);
    }
}
