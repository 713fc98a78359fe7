//! Brings decoded frames to the working size, and masks to black and white.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use sagoma_core::{FrameBuf, PixelFormat, Size};

#[derive(Default)]
pub(crate) struct Scaler {
    resizer: Resizer,
    scaled: FrameBuf,
}

impl Scaler {
    /// Brings `frame` to `size`. A black and white mask stays one.
    pub(crate) fn scale(&mut self, frame: &mut FrameBuf, size: Size, content: Content) {
        if frame.size() == size {
            return;
        }
        self.scaled.reshape(size, frame.format());
        resize(&mut self.resizer, frame, &mut self.scaled);
        if content != Content::Picture {
            self.scaled.bytes_mut().iter_mut().for_each(|v| *v = if *v > 127 { 255 } else { 0 });
        }
        std::mem::swap(frame, &mut self.scaled);
    }
}

/// Scales a frame to the size of `target`. They have one format, and neither is empty.
pub(crate) fn resize(resizer: &mut Resizer, frame: &FrameBuf, target: &mut FrameBuf) {
    match frame.format() {
        PixelFormat::Grey => resize_as::<U8>(resizer, frame, target),
        _ => resize_as::<U8x3>(resizer, frame, target),
    }
}

fn resize_as<P: PixelTrait>(resizer: &mut Resizer, frame: &FrameBuf, target: &mut FrameBuf) {
    const FITS: &str = "a frame's bytes fit its size";
    let (from, to) = (frame.size(), target.size());
    let source =
        TypedImageRef::<P>::from_buffer(from.width as u32, from.height as u32, frame.bytes());
    let target = TypedImage::from_buffer(to.width as u32, to.height as u32, target.bytes_mut());
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Hamming));
    resizer.resize_typed(&source.expect(FITS), &mut target.expect(FITS), &options).expect(FITS);
}

/// What the levels of a frame allow it to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// Nothing but black and white.
    Binary,
    /// Black, and either the label 1 or one colour of a palette.
    Labels,
    /// Anything else. That includes black with one grey, since ground truth uses such levels for
    /// shadows and for pixels that are not scored.
    Picture,
}

const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];

impl Content {
    pub(crate) fn of(frame: &FrameBuf) -> Self {
        let bytes = frame.bytes();
        if frame.format() == PixelFormat::Grey {
            // Folds without an early exit, which the compiler vectorises.
            return if bytes.iter().fold(0, |most, v| v.wrapping_add(1).max(most)) <= 1 {
                Self::Binary
            } else if bytes.iter().fold(0, |bits, v| bits | v) == 1 {
                Self::Labels
            } else {
                Self::Picture
            };
        }
        let pixels = bytes.as_chunks::<3>().0;
        let Some(&colour) = pixels.iter().find(|&&pixel| pixel != BLACK) else {
            return Self::Binary;
        };
        let mid_grey = colour == [colour[0]; 3] && (2..255).contains(&colour[0]);
        if mid_grey || pixels.iter().any(|&pixel| pixel != BLACK && pixel != colour) {
            Self::Picture
        } else if colour == WHITE {
            Self::Binary
        } else if pixels.contains(&BLACK) {
            Self::Labels
        } else {
            Self::Picture
        }
    }
}

/// Turns the foreground of a frame of [`Content::Labels`] white.
pub(crate) fn whiten(frame: &mut FrameBuf) {
    if frame.format() == PixelFormat::Grey {
        frame.bytes_mut().iter_mut().for_each(|v| *v = v.wrapping_neg());
    } else {
        let pixels = frame.bytes_mut().as_chunks_mut::<3>().0;
        pixels.iter_mut().filter(|pixel| **pixel != BLACK).for_each(|pixel| *pixel = WHITE);
    }
}
