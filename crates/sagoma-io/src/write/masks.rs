//! PNG pictures, and folders of numbered masks.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use sagoma_core::{Frame, FrameBuf, Mask, PixelFormat};
use tempfile::TempDir;

use crate::{Clip, Error, Output, ReadSettings, listing, working};

/// Digits in the name of a mask, which has more only past a million frames.
const DIGITS: usize = 6;

/// The bytes of a PNG file, or `None` for a frame with no pixels.
pub fn png(frame: &Frame<'_>) -> Option<Vec<u8>> {
    let (pixels, colour) = match frame.format() {
        PixelFormat::Grey => (frame.to_buf(), ExtendedColorType::L8),
        _ => (frame.converted(PixelFormat::Rgb), ExtendedColorType::Rgb8),
    };
    let (mut file, size) = (Vec::new(), frame.size());
    let encoder = PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Up);
    encoder.write_image(pixels.bytes(), size.width as u32, size.height as u32, colour).ok()?;
    Some(file)
}

/// Writes masks as `000001.png`, `000002.png` and so on, with 255 for foreground.
///
/// They appear together at [`finish`](Self::finish), and replace the masks of an earlier run.
#[derive(Debug)]
pub struct MaskFolder {
    output: Output,
    hidden: TempDir,
    count: usize,
    picture: FrameBuf,
}

impl MaskFolder {
    /// Creates the folder. One that holds numbered pictures which are not masks is refused.
    pub fn create(output: &Output) -> Result<Self, Error> {
        let folder = output.path();
        if listing::is_image(folder) {
            return Err(output.refusal("each frame has a mask, so name a folder or a video"));
        }
        let hidden = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(".sagoma-").tempdir_in(folder))
            .map_err(|cause| output.error(cause))?;
        let earlier = numbered(folder);
        if let Some(middle) = earlier.get(earlier.len() / 2) {
            let mut picture = FrameBuf::default();
            Clip::open(middle, &ReadSettings::default())?.read(&mut picture)?;
            if !working::whiten_mask(&mut picture) {
                return Err(output.refusal("it holds numbered pictures that are not masks"));
            }
        }
        Ok(Self { output: output.clone(), hidden, count: 0, picture: FrameBuf::default() })
    }

    /// Adds the next mask.
    pub fn write(&mut self, mask: &Mask) -> Result<(), Error> {
        mask.paint_into(&mut self.picture);
        let file =
            png(&self.picture.view()).ok_or_else(|| self.output.refusal("a mask has no pixels"))?;
        self.count += 1;
        fs::write(self.hidden.path().join(name(self.count)), file).map_err(|e| self.output.error(e))
    }

    /// Moves the masks into the folder.
    pub fn finish(self) -> Result<(), Error> {
        let (folder, earlier) = (self.output.path(), numbered(self.output.path()));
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

/// The files that an earlier run would have written: those numbered from 1 without a gap.
fn numbered(folder: &Path) -> Vec<PathBuf> {
    (1..).map(|number| folder.join(name(number))).take_while(|path| path.exists()).collect()
}
