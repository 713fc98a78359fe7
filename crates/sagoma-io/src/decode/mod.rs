//! One decoder for each kind of source.
//!
//! | Question | Settled in |
//! |---|---|
//! | What kind of file is it? | [`format`](mod@format), by its first bytes |
//! | Is it whole? | [`length`], by what the container states |
//! | What is a frame's time? | [`Decoder::decode`], and [`clock`] where timestamps are faulty |
//! | Which stream is the picture, and how does a seek work? | [`file`](mod@file) |
//! | What shape is a pixel? | [`Geometry`](crate::geometry::Geometry) |

mod batch;
mod clock;
mod decoder;
mod file;
mod format;
mod frames;
mod gif;
mod images;
mod input;
pub(crate) mod jpeg;
mod length;
mod levels;
mod log;
mod mp4;
mod thinned;
mod transport;
mod video;
mod y4m;

use std::fs::File;
use std::path::Path;

pub(crate) use self::batch::{Batch, Member};
pub(crate) use self::decoder::{Decoded, Decoder};
use self::file::Selection;
pub(crate) use self::format::{Format, read_head};
use self::gif::Gif;
use self::images::Images;
pub(crate) use self::input::{Input, Timing};
use self::thinned::Thinned;
pub(crate) use self::video::Video;
pub(crate) use self::y4m::Y4m;
use crate::{Error, ReadSettings, listing};

pub(crate) fn open(path: &Path, settings: &ReadSettings) -> Result<Box<dyn Decoder>, Error> {
    if path.is_dir() {
        return Ok(Box::new(Images::new(listing::images(path)?, settings)));
    }
    let head = File::open(path).and_then(read_head).map_err(|cause| Error::read(path, cause))?;
    Ok(match Format::of(&head) {
        _ if head.is_empty() => return Err(Error::no_frames(path, "the file is empty")),
        Format::Gif => Box::new(Gif::open(path, &head, settings.fps)?),
        Format::Y4m => Box::new(Y4m::open(path, settings)?),
        _ if listing::is_image(path) => Box::new(Images::new(vec![path.into()], settings)),
        format if Thinned::suits(path, format, settings) => {
            Box::new(Thinned::open(path, format, settings)?)
        }
        format => Box::new(file::open(path, format, settings, Selection::All)?),
    })
}
