//! How large the moving things of a scene are, even if they are too small to segment.

use sagoma_core::{FrameBuf, Mask, PixelFormat};

use crate::{BackgroundSampler, Blobs, Morphology};

/// People of fewer lines than this lose their limbs in a mask.
const TOO_SMALL: usize = 32;
/// An enlargement brings them to this many.
const ENOUGH: f32 = 50.0;
/// A pixel has moved when it is this many levels from the median, and this many times the noise.
const LEAST_DIFFERENCE: u8 = 12;
const ABOVE_NOISE: u8 = 6;
/// Fewer pixels together than this are noise.
const LEAST_PIXELS: usize = 2;
/// Parts of one figure are joined across gaps of this radius.
const GAP: usize = 2;
/// A height counts when this many samples reach it.
const WITNESSES: usize = 3;

impl BackgroundSampler {
    /// By how much the frames should be enlarged, if all that moves in them is too small to segment.
    ///
    /// Use it to choose how far to scale a video down. It is `None` if something is large enough, or
    /// if nothing moves.
    pub fn wanted_zoom(&self) -> Option<f32> {
        let median = self.median()?.view().converted(PixelFormat::Grey);
        let (mut difference, mut moved) = (FrameBuf::default(), Mask::default());
        let (mut blobs, mut morphology) = (Blobs::default(), Morphology::default());
        let (mut heights, mut large) = (Vec::new(), 0);
        for sample in self.samples() {
            sample.view().convert_into(PixelFormat::Grey, &mut difference);
            let pairs = difference.bytes_mut().iter_mut().zip(median.bytes());
            pairs.for_each(|(level, usual)| *level = level.abs_diff(*usual));
            let threshold = noise(&difference).saturating_mul(ABOVE_NOISE).max(LEAST_DIFFERENCE);
            moved.threshold(&difference.view(), threshold);
            blobs.remove_specks(&mut moved, LEAST_PIXELS);
            morphology.close(&mut moved, GAP);
            let lengths = blobs.find(&moved, 0).iter().map(|blob| blob.bounds());
            let length = lengths.map(|bounds| bounds.width.max(bounds.height)).max();
            heights.extend(length);
            large += usize::from(length >= Some(TOO_SMALL));
            if large == WITNESSES {
                return None;
            }
        }
        heights.sort_unstable();
        heights.iter().nth_back(WITNESSES - 1).map(|&height| ENOUGH / height as f32)
    }
}

/// The median level of about a thousand pixels.
fn noise(difference: &FrameBuf) -> u8 {
    let step = (difference.bytes().len() / 1000) | 1;
    let mut levels: Vec<u8> = difference.bytes().iter().copied().step_by(step).collect();
    levels.sort_unstable();
    levels.get(levels.len() / 2).copied().unwrap_or(0)
}
