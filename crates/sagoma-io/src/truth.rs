//! Ground truth for the frames of a clip.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sagoma_core::{Frame, FrameBuf};

use crate::{Clip, Error, listing};

/// The file in which CDnet gives the first and the last frame to score.
const SCORED_FRAMES: &str = "temporalROI.txt";

/// The true masks of some or all frames of a clip, at their full size.
///
/// A video of masks follows the clip frame by frame. Images belong to the frame whose number ends
/// their name: the number in that frame's own name if the clip is a folder, and otherwise its
/// place counted from 1. A `temporalROI.txt` beside a folder of masks limits them, as in CDnet.
#[derive(Debug)]
pub struct TrueMasks {
    masks: Masks,
    next: usize,
    frame: FrameBuf,
}

#[derive(Debug)]
enum Masks {
    Video(Box<Clip>),
    /// By the frame's index.
    Images(HashMap<usize, PathBuf>),
}

impl TrueMasks {
    /// Opens a video, a folder of images or one image as the truth of `clip`.
    pub fn open(truth: impl AsRef<Path>, clip: impl AsRef<Path>) -> Result<Self, Error> {
        let (truth, clip) = (truth.as_ref(), clip.as_ref());
        let masks = if truth.is_dir() {
            let scored = scored_frames(&truth.join("..").join(SCORED_FRAMES))?;
            let mut images = listing::images(truth)?;
            images.retain(|image| number(image).is_some_and(|n| scored.contains(&n)));
            Masks::Images(by_index(images, clip)?)
        } else if listing::is_image(truth) {
            Masks::Images(by_index(vec![truth.into()], clip)?)
        } else {
            Masks::Video(Clip::open_as_stored(truth)?.into())
        };
        Ok(Self { masks, next: 0, frame: FrameBuf::default() })
    }

    /// The truth of the clip's next frame, if it has one.
    pub fn read(&mut self) -> Result<Option<Frame<'_>>, Error> {
        self.next += 1;
        let found = match &mut self.masks {
            Masks::Video(clip) => clip.read(&mut self.frame)?,
            Masks::Images(images) => match images.get(&(self.next - 1)) {
                Some(image) => Clip::open_as_stored(image)?.read(&mut self.frame)?,
                None => None,
            },
        };
        Ok(found.map(|_| self.frame.view()))
    }
}

fn by_index(images: Vec<PathBuf>, clip: &Path) -> Result<HashMap<usize, PathBuf>, Error> {
    let frames = clip.is_dir().then(|| listing::images(clip)).transpose()?;
    let indices: Option<HashMap<_, _>> =
        frames.map(|frames| frames.iter().map(|frame| number(frame)).zip(0..).collect());
    let index = |image: &Path| match &indices {
        Some(indices) => indices.get(&Some(number(image)?)).copied(),
        None => number(image)?.checked_sub(1),
    };
    if let Some(first) =
        images.first().filter(|first| indices.is_none() && number(first) == Some(0))
    {
        return Err(Error::dataset(first, "the masks of a video must be numbered from 1"));
    }
    Ok(images.into_iter().filter_map(|image| Some((index(&image)?, image))).collect())
}

/// The last number in a file's name.
fn number(path: &Path) -> Option<usize> {
    let stem = path.file_stem()?.to_string_lossy();
    stem.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

fn scored_frames(path: &Path) -> Result<std::ops::RangeInclusive<usize>, Error> {
    let text = match std::fs::read_to_string(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(0..=usize::MAX),
        text => text.map_err(|cause| Error::read(path, cause))?,
    };
    match text.split_whitespace().map(str::parse).collect::<Vec<_>>()[..] {
        [Ok(first), Ok(last)] => Ok(first..=last),
        _ => Err(Error::dataset(path, "must hold the numbers of the first and the last frame")),
    }
}

#[cfg(test)]
mod tests {
    use image::{GrayImage, Luma};

    use super::*;

    #[test]
    fn masks_find_their_frames_by_number() {
        let root = tempfile::tempdir().unwrap();
        let path = |name: &str| root.path().join(name);
        for (folder, numbers) in [("input", 0..5), ("truth", 2..5)] {
            std::fs::create_dir(path(folder)).unwrap();
            for n in numbers {
                GrayImage::from_pixel(1, 1, Luma([n]))
                    .save(path(&format!("{folder}/c9_0{n}.png")))
                    .unwrap();
            }
        }
        let levels = |clip| {
            let mut masks = TrueMasks::open(path("truth"), path(clip)).unwrap();
            [(); 5].map(|()| masks.read().unwrap().map_or(0, |mask| mask.row(0)[0]))
        };
        assert_eq!((levels("input"), levels("a.mp4")), ([0, 0, 2, 3, 4], [0, 2, 3, 4, 0]));
        std::fs::write(path(SCORED_FRAMES), "3 3\r\n").unwrap();
        assert_eq!(levels("input"), [0, 0, 0, 3, 0]);
    }
}
