//! One decoder for each kind of source.

mod gif;
mod images;
mod video;
mod y4m;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use sagoma_core::{FrameBuf, Size, Timestamp};

use self::gif::Gif;
use self::images::Images;
pub(crate) use self::video::Video;
pub(crate) use self::y4m::Y4m;
use crate::{Error, ReadSettings, listing};

pub(crate) trait Decoder: Send {
    /// Decodes the next frame, and gives its time within the file.
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error>;

    /// The size at which the latest frame is stored.
    fn original_size(&self) -> Size;

    /// The length of the whole file in seconds, if it is known.
    fn duration(&self) -> Option<f64>;
}

pub(crate) fn open(path: &Path, settings: &ReadSettings) -> Result<Box<dyn Decoder>, Error> {
    if path.is_dir() {
        return Ok(Box::new(Images::new(listing::images(path)?, settings.fps)));
    }
    let mut file = BufReader::new(File::open(path).map_err(|cause| Error::read(path, cause))?);
    let head = file.fill_buf().map_err(|cause| Error::read(path, cause))?;
    Ok(if head.is_empty() {
        return Err(Error::no_frames(path, "the file is empty"));
    } else if head.starts_with(b"GIF8") {
        Box::new(Gif::open(path, settings.fps)?)
    } else if head.starts_with(Y4m::MAGIC) {
        Box::new(Y4m::new(path, file, settings.fps)?)
    } else if listing::is_image(path) {
        Box::new(Images::new(vec![path.into()], settings.fps))
    } else {
        Box::new(Video::open(path, settings)?)
    })
}

/// The size that a header claims, if a frame can have it.
fn claimed_size(path: &Path, width: usize, height: usize) -> Result<Size, Error> {
    let size = Size::new(width, height).checked().map_err(|cause| Error::decode(path, cause))?;
    if size.area() == 0 {
        return Err(Error::decode(path, format!("a frame of {size} has no pixels")));
    }
    Ok(size)
}
