//! What in a folder is a frame or a clip, and what is litter.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{Error, series};

const IMAGES: &[&str] = &["png", "jpg", "jpeg", "bmp", "pbm", "pgm", "ppm", "pnm"];
const VIDEOS: &[&str] = &[
    "gif", "y4m", "mp4", "m4v", "mov", "avi", "mkv", "webm", "mpg", "mpeg", "ts", "mts", "m2ts",
    "wmv", "asf", "flv", "3gp", "ogv", "mxf", "dv", "vob", "nut", "h264", "h265", "hevc", "mjpeg",
    "264", "265", "avc", "dav", "mjpg", "m2v", "m2t", "mpe", "3g2", "f4v", "qt", "ivf", "divx",
    "mod", "tod", "rm", "rmvb", "ogm",
];
/// What commonly lies beside clips, and is certainly no video.
const DOCUMENTS: &[&str] = &[
    "csv", "tsv", "txt", "md", "json", "xml", "toml", "ini", "db", "vtt", "srt", "html", "pdf",
    "xlsx", "ods", "log", "npy", "sagoma", "thm", "xmp", "aae",
];
/// Folders of thumbnails, deleted files and snapshots that archivers and file servers add.
const LITTER: &[&str] = &[
    "__MACOSX",
    "@eaDir",
    "@Recycle",
    "@Recently-Snapshot",
    "@__thumb",
    "#recycle",
    "#snapshot",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
];

/// Deeper than any data set goes; it ends the walk in a loop of links.
const DEEPEST: usize = 8;

pub(crate) fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|found| known.iter().any(|name| found.eq_ignore_ascii_case(name)))
}

pub(crate) fn is_image(path: &Path) -> bool {
    has_extension(path, IMAGES)
}

pub(crate) fn is_video(path: &Path) -> bool {
    has_extension(path, VIDEOS)
}

/// The folder's entries in natural order (`2` before `10`), without hidden ones or litter.
pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect())
        .map_err(|cause| Error::read(folder, cause))?;
    names.retain(|name| {
        !name.as_encoded_bytes().starts_with(b".")
            && !LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter))
    });
    alphanumeric_sort::sort_slice_by_os_str_key(&mut names, |name| name);
    Ok(names.iter().map(|name| folder.join(name)).collect())
}

/// The frames of a folder of images, in order.
pub(crate) fn images(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut paths = children(folder)?;
    paths.retain(|path| is_image(path));
    if paths.is_empty() {
        return Err(Error::no_frames(folder, "the folder has no PNG, JPEG, BMP or PNM images"));
    }
    series::one_series(folder, &paths)
}

/// What lies at any depth below a folder.
#[derive(Default)]
pub(crate) struct Contents {
    /// Video files and folders of images.
    pub(crate) clips: Vec<PathBuf>,
    /// Files of no known kind, which may be video under an unusual name.
    pub(crate) unrecognised: Vec<PathBuf>,
}

impl Contents {
    pub(crate) fn of(folder: &Path) -> Result<Self, Error> {
        let mut contents = Self::default();
        contents.gather(&children(folder)?, 0)?;
        Ok(contents)
    }

    fn gather(&mut self, paths: &[PathBuf], depth: usize) -> Result<(), Error> {
        for path in paths {
            if path.is_dir() {
                if depth > DEEPEST {
                    return Err(Error::dataset(path, format!("is over {DEEPEST} folders deep")));
                }
                let (inside, before) = (children(path)?, self.clips.len());
                self.gather(&inside, depth + 1)?;
                // Images beside clips are thumbnails, not frames.
                if self.clips.len() == before && inside.iter().any(|path| is_image(path)) {
                    self.clips.push(path.clone());
                }
            } else if is_video(path) {
                self.clips.push(path.clone());
            } else if !is_image(path) && !has_extension(path, DOCUMENTS) {
                self.unrecognised.push(path.clone());
            }
        }
        Ok(())
    }
}
