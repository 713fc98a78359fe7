//! Folders of numbered masks.

use std::fs;
use std::io;
use std::path::PathBuf;

use sagoma_core::{FrameBuf, Mask};

use super::picture::commented_png;
use crate::output::StagingFolder;
use crate::{Content, Error, Output, listing};

/// Digits in the name of a mask, which has more only past a million frames.
const DIGITS: usize = 6;

/// Writes masks as `000001.png`, `000002.png` and so on, with 255 for foreground.
///
/// They appear together at [`finish`](Self::finish), and replace the masks of an earlier run.
#[derive(Debug)]
pub struct MaskFolder {
    output: Output,
    hidden: StagingFolder,
    count: usize,
    picture: FrameBuf,
}

impl MaskFolder {
    /// Creates the folder. One that holds other pictures with such names is refused, unless the
    /// output is [forced](Output::forced).
    pub fn create(output: &Output) -> Result<Self, Error> {
        if listing::is_image(output.path()) {
            return Err(output.refusal("each frame has a mask, so name a folder or a video"));
        }
        let hidden = StagingFolder::new(output.path()).map_err(|cause| output.error(cause))?;
        earlier_masks(output)?;
        Ok(Self { output: output.clone(), hidden, count: 0, picture: FrameBuf::default() })
    }

    /// Adds the next mask.
    pub fn write(&mut self, mask: &Mask) -> Result<(), Error> {
        mask.paint_into(&mut self.picture);
        self.count += 1;
        let path = self.hidden.path().join(name(self.count));
        let file = commented_png(&self.picture.view(), Some(Content::Masks.comment(&path)));
        let file = file.ok_or_else(|| self.output.refusal("a mask has no pixels"))?;
        fs::write(path, file).map_err(|cause| self.output.error(cause))
    }

    /// Moves the masks into the folder.
    pub fn finish(self) -> Result<(), Error> {
        let (folder, earlier) = (self.output.path(), earlier_masks(&self.output)?);
        let replace = || -> io::Result<()> {
            earlier.iter().try_for_each(fs::remove_file)?;
            let mut names = (1..=self.count).map(name);
            names
                .try_for_each(|name| fs::rename(self.hidden.path().join(&name), folder.join(&name)))
        };
        replace().map_err(|cause| self.output.error(cause))
    }
}

fn name(number: usize) -> String {
    format!("{number:0DIGITS$}.png")
}

/// The files with the names of masks, if all of them may be replaced.
fn earlier_masks(output: &Output) -> Result<Vec<PathBuf>, Error> {
    let mut files = listing::children(output.path())?;
    files.retain(|file| {
        let number = file.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        number.is_some_and(|number| file.ends_with(name(number)))
    });
    for file in &files {
        Output::new(file).forced(output.is_forced()).holding(Content::Masks)?;
    }
    Ok(files)
}
