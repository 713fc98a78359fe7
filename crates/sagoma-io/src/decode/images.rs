//! A folder of numbered images.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use sagoma_core::{FrameBuf, PixelFormat, Size, Timestamp};

use super::{Decoder, claimed_size};
use crate::Error;

pub(super) struct Images {
    paths: Vec<PathBuf>,
    next: usize,
    fps: f64,
    format: Option<PixelFormat>,
    size: Size,
}

impl Images {
    pub(super) fn new(paths: Vec<PathBuf>, fps: f64) -> Self {
        Self { paths, next: 0, fps, format: None, size: Size::default() }
    }
}

impl Decoder for Images {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        let Some(path) = self.paths.get(self.next) else { return Ok(None) };
        let time = Timestamp::of_frame(self.next, self.fps);
        self.next += 1;
        let picture = read_picture(path)?;
        self.size = picture.size();
        match *self.format.get_or_insert(picture.format()) {
            format if format == picture.format() => *frame = picture,
            format => picture.view().convert_into(format, frame),
        }
        Ok(Some(time))
    }

    fn original_size(&self) -> Size {
        self.size
    }

    fn duration(&self) -> Option<f64> {
        Some(self.paths.len() as f64 / self.fps)
    }
}

fn read_picture(path: &Path) -> Result<FrameBuf, Error> {
    let bytes = std::fs::read(path).map_err(|cause| Error::read(path, cause))?;
    let undecodable = |cause| Error::decode(path, cause);
    let format = image::guess_format(&bytes).map_err(undecodable)?;
    if format == ImageFormat::Jpeg && !jpeg_is_whole(&bytes) {
        return Err(Error::truncated(path, "the JPEG has no end marker"));
    }
    let reader = ImageReader::with_format(Cursor::new(&bytes), format);
    let mut decoder = reader.into_decoder().map_err(undecodable)?;
    let (width, height) = decoder.dimensions();
    claimed_size(path, width as usize, height as usize)?;
    let orientation = decoder.orientation().map_err(undecodable)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(undecodable)?;
    image.apply_orientation(orientation);

    let size = Size::new(image.width() as usize, image.height() as usize);
    let (pixels, format) = match image {
        // A mask of labels in 16 bits would round to black.
        DynamicImage::ImageLuma16(deep) if deep.iter().all(|&level| level <= 255) => {
            (deep.iter().map(|&level| level as u8).collect(), PixelFormat::Grey)
        }
        image if image.color().has_color() => (image.into_rgb8().into_raw(), PixelFormat::Rgb),
        image => (image.into_luma8().into_raw(), PixelFormat::Grey),
    };
    FrameBuf::from_vec(pixels, size, format).map_err(|cause| Error::decode(path, cause))
}

/// Whether an end marker follows the last start of scan. The decoder fills a missing end with
/// grey and says nothing.
fn jpeg_is_whole(bytes: &[u8]) -> bool {
    const START_OF_SCAN: [u8; 2] = [0xFF, 0xDA];
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    let mut pairs = bytes.windows(2).rev().take_while(|pair| **pair != START_OF_SCAN);
    pairs.any(|pair| *pair == END_OF_IMAGE)
}
