//! A folder of numbered images.

use std::io::Cursor;
use std::path::{Path, PathBuf};

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use sagoma_core::{FrameBuf, PixelFormat, Size, Timestamp};

use super::decoder::{Decoder, claimed_size, first_frame};
use super::format::find;
use super::jpeg;
use super::levels::Levels;
use crate::geometry::Geometry;
use crate::{Error, ReadSettings};

pub(super) struct Images {
    paths: Vec<PathBuf>,
    next: usize,
    fps: f64,
    format: Option<PixelFormat>,
    geometry: Geometry,
    levels: Levels,
}

impl Images {
    pub(super) fn new(paths: Vec<PathBuf>, settings: &ReadSettings) -> Self {
        Self {
            paths,
            next: first_frame(settings, settings.fps),
            fps: settings.fps,
            format: None,
            geometry: Geometry::default(),
            levels: Levels::default(),
        }
    }

    /// The format of the clip. Tools save a black first frame as grey, so the middle one counts.
    fn format_after(&self, first: PixelFormat) -> PixelFormat {
        let middle = || {
            let path = self.paths.get(self.paths.len() / 2)?;
            let reader = ImageReader::open(path).ok()?.with_guessed_format().ok()?;
            Some(reader.into_decoder().ok()?.color_type().has_color())
        };
        if first == PixelFormat::Grey && middle() == Some(true) { PixelFormat::Rgb } else { first }
    }
}

impl Decoder for Images {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        let Some(path) = self.paths.get(self.next) else { return Ok(None) };
        let time = Timestamp::of_frame(self.next, self.fps);
        self.next += 1;
        let (picture, pixel_aspect) = read_picture(path, &mut self.levels)?;
        self.geometry = Geometry { size: picture.size(), pixel_aspect };
        let format = self.format.unwrap_or_else(|| self.format_after(picture.format()));
        match *self.format.insert(format) {
            format if format == picture.format() => *frame = picture,
            format => picture.view().convert_into(format, frame),
        }
        Ok(Some(time))
    }

    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn duration(&self) -> Option<f64> {
        Some(self.paths.len() as f64 / self.fps)
    }
}

/// The upright picture, and the aspect of its pixels.
fn read_picture(path: &Path, levels: &mut Levels) -> Result<(FrameBuf, Option<f64>), Error> {
    let mut bytes = std::fs::read(path).map_err(|cause| Error::read(path, cause))?;
    let undecodable = |cause| Error::decode(path, cause);
    let format = image::guess_format(&bytes).map_err(undecodable)?;
    let pixel_aspect = match format {
        ImageFormat::Jpeg => {
            // The decoder fills a missing end with grey, and says nothing.
            let cut = || Error::truncated(path, "the JPEG has no end marker");
            bytes.truncate(jpeg::length(&bytes).ok_or_else(cut)?);
            jpeg::pixel_aspect(&bytes)
        }
        ImageFormat::Png => png_pixel_aspect(&bytes),
        _ => None,
    };
    let reader = ImageReader::with_format(Cursor::new(&bytes), format);
    let mut decoder = reader.into_decoder().map_err(undecodable)?;
    let (width, height) = decoder.dimensions();
    claimed_size(path, width as usize, height as usize)?;
    let orientation = decoder.orientation().map_err(undecodable)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(undecodable)?;
    image.apply_orientation(orientation);
    let turned = image.width() != width;
    let pixel_aspect = pixel_aspect.map(|aspect| if turned { aspect.recip() } else { aspect });

    let size = Size::new(image.width() as usize, image.height() as usize);
    let (colour, deep) = (image.color().has_color(), image.color().bytes_per_pixel());
    let deep = deep > image.color().channel_count();
    let mut reduce = |samples: Vec<u16>| {
        let mut bytes = vec![0; samples.len()];
        levels.reduce(&samples, 16, &mut bytes);
        bytes
    };
    let (pixels, format) = match (colour, deep) {
        (true, true) => (reduce(image.into_rgb16().into_raw()), PixelFormat::Rgb),
        (true, false) => (image.into_rgb8().into_raw(), PixelFormat::Rgb),
        (false, true) => (reduce(image.into_luma16().into_raw()), PixelFormat::Grey),
        (false, false) => (image.into_luma8().into_raw(), PixelFormat::Grey),
    };
    let frame = FrameBuf::from_vec(pixels, size, format);
    Ok((frame.map_err(|cause| Error::decode(path, cause))?, pixel_aspect))
}

/// A pixel's width over its height, from a `pHYs` chunk that gives a ratio rather than a
/// resolution. It is read as ffmpeg writes it.
fn png_pixel_aspect(bytes: &[u8]) -> Option<f64> {
    let header = &bytes[..find(bytes, b"IDAT")?];
    let chunk = header[find(header, b"\0\0\0\x09pHYs")? + 8..].get(..9)?;
    let (&[x, y], [0]) = chunk.as_chunks() else { return None };
    Some(f64::from(u32::from_be_bytes(x)) / f64::from(u32::from_be_bytes(y)))
}
