//! Single pictures, as PNG and JPEG.

use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use sagoma_core::{Frame, PixelFormat};

use crate::{Error, Output};

/// The signature and the header chunk, after which a PNG file may have text.
const PNG_HEADER: usize = 33;
/// Keeps a label's letters legible.
const JPEG_QUALITY: u8 = 85;

/// The bytes of a PNG file, or `None` for a frame with no pixels.
pub fn png(frame: &Frame<'_>) -> Option<Vec<u8>> {
    let mut file = Vec::new();
    encode(PngEncoder::new_with_quality(&mut file, CompressionType::Fast, FilterType::Up), frame)?;
    Some(file)
}

/// The bytes of a JPEG file, or `None` for a frame with no pixels.
pub fn jpeg(frame: &Frame<'_>) -> Option<Vec<u8>> {
    let mut file = Vec::new();
    encode(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY), frame)?;
    Some(file)
}

/// Writes a PNG file that a later run knows as an output.
pub fn write_png(output: &Output, frame: &Frame<'_>) -> Result<(), Error> {
    let file = commented_png(frame, output.comment());
    output.write(file.ok_or_else(|| output.refusal("the picture has no pixels"))?)
}

pub(super) fn commented_png(frame: &Frame<'_>, comment: Option<String>) -> Option<Vec<u8>> {
    let mut file = png(frame)?;
    if let Some(comment) = comment {
        let chunk = format!("tEXtComment\0{comment}").into_bytes();
        let [length, checksum] =
            [chunk.len() as u32 - 4, crc32fast::hash(&chunk)].map(u32::to_be_bytes);
        file.splice(PNG_HEADER..PNG_HEADER, [&length, &chunk[..], &checksum].concat());
    }
    Some(file)
}

fn encode(encoder: impl ImageEncoder, frame: &Frame<'_>) -> Option<()> {
    let (pixels, colour) = match frame.format() {
        PixelFormat::Grey => (frame.to_buf(), ExtendedColorType::L8),
        _ => (frame.converted(PixelFormat::Rgb), ExtendedColorType::Rgb8),
    };
    let size = Some(frame.size()).filter(|size| size.area() > 0)?;
    encoder.write_image(pixels.bytes(), size.width as u32, size.height as u32, colour).ok()
}
