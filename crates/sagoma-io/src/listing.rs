//! What in a folder is a frame or a clip, and what is litter.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

const IMAGES: &[&str] = &["png", "jpg", "jpeg", "bmp", "pbm", "pgm", "ppm", "pnm"];
const VIDEOS: &[&str] = &[
    "gif", "y4m", "mp4", "m4v", "mov", "avi", "mkv", "webm", "mpg", "mpeg", "ts", "mts", "m2ts",
    "wmv", "asf", "flv", "3gp", "ogv", "mxf", "dv", "vob", "nut", "h264", "h265", "hevc", "mjpeg",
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

/// The folder's entries in natural order (`2` before `10`), without hidden ones.
pub(crate) fn children(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect())
        .map_err(|cause| Error::read(folder, cause))?;
    names.retain(|name| !name.as_encoded_bytes().starts_with(b".") && name != "__MACOSX");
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
    Ok(paths)
}

/// The video files and the folders of images at any depth below `folder`.
pub(crate) fn clips_below(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let mut clips = Vec::new();
    gather(&children(folder)?, 0, &mut clips)?;
    Ok(clips)
}

fn gather(paths: &[PathBuf], depth: usize, clips: &mut Vec<PathBuf>) -> Result<(), Error> {
    for path in paths {
        if path.is_dir() {
            if depth == DEEPEST {
                return Err(Error::dataset(path, format!("is over {DEEPEST} folders deep")));
            }
            let (inside, before) = (children(path)?, clips.len());
            gather(&inside, depth + 1, clips)?;
            // Images beside clips are thumbnails, not frames.
            if clips.len() == before && inside.iter().any(|path| is_image(path)) {
                clips.push(path.clone());
            }
        } else if is_video(path) {
            clips.push(path.clone());
        }
    }
    Ok(())
}
