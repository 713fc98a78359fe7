//! Brings decoded frames to the working size, and masks to black and white.

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{U8, U8x3};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use sagoma_core::{FrameBuf, PixelFormat, Size};

pub(crate) struct WorkingSize {
    shorter_side: usize,
    /// Whether every frame so far was a mask. Video stops being checked at its first frame.
    masks: bool,
    resizer: Resizer,
    scaled: FrameBuf,
}

impl WorkingSize {
    pub(crate) fn new(shorter_side: usize) -> Self {
        Self { shorter_side, masks: true, resizer: Resizer::new(), scaled: FrameBuf::default() }
    }

    pub(crate) fn adapt(&mut self, frame: &mut FrameBuf) {
        self.masks = self.masks && whiten_mask(frame);
        let Size { width, height } = frame.size();
        let shorter = width.min(height);
        if self.shorter_side == 0 || shorter <= self.shorter_side {
            return;
        }
        let [width, height] =
            [width, height].map(|side| (side * self.shorter_side + shorter / 2) / shorter);
        self.scaled.reshape(Size::new(width, height), frame.format());
        resize(&mut self.resizer, frame, &mut self.scaled);
        if self.masks {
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

/// Whether the frame is black and one kind of foreground, which it then turns white.
///
/// Foreground is white, the label 1, or a palette's colour. Any other grey is left alone, since
/// ground truth uses such levels for shadows and for pixels that are not scored.
pub(crate) fn whiten_mask(frame: &mut FrameBuf) -> bool {
    if frame.format() == PixelFormat::Grey {
        // Folds without an early exit, which the compiler vectorises.
        let bytes = frame.bytes_mut();
        if bytes.iter().fold(0, |most, v| v.wrapping_add(1).max(most)) <= 1 {
            return true;
        }
        let labels = bytes.iter().fold(0, |bits, v| bits | v) == 1;
        if labels {
            bytes.iter_mut().for_each(|v| *v = v.wrapping_neg());
        }
        return labels;
    }
    const BLACK: [u8; 3] = [0; 3];
    let pixels = frame.bytes_mut().as_chunks_mut::<3>().0;
    let Some(&colour) = pixels.iter().find(|&&pixel| pixel != BLACK) else { return true };
    let mid_grey = colour == [colour[0]; 3] && (2..255).contains(&colour[0]);
    let mask = !mid_grey
        && pixels.iter().all(|&pixel| pixel == BLACK || pixel == colour)
        && (colour == [255; 3] || pixels.contains(&BLACK));
    if mask {
        pixels.iter_mut().filter(|pixel| **pixel != BLACK).for_each(|pixel| *pixel = [255; 3]);
    }
    mask
}
