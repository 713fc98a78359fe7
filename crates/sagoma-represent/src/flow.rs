//! Optical flow in a region, by the method of Lucas and Kanade on a pyramid.
//!
//! At each level, from the coarsest, each 2 x 2 cell has a guess `s₀` at its shift from the level
//! above. With `g` the gradient of the later frame and `e` the difference that the guess leaves,
//! the new shift solves
//!
//! ```text
//! (Σ g gᵀ + κ I) s = Σ g (gᵀ s₀ + e) + κ s₀
//! ```
//!
//! summed over the cell's neighbourhood. κ follows the region's contrast, so dark video, bright
//! video and masks give the same flow.

mod camera;
mod field;
mod plane;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use sagoma_core::{FramePair, InstructionSet, PixelFormat, Point, Rect};

pub use camera::{camera_shift, stabilised};
use field::FlowField;
use plane::Plane;

/// Three levels follow a shift of about six pixels of the finest.
const LEVELS: usize = 3;
/// Frames further apart than this, in seconds, get one more level.
const LONG_INTERVAL: f32 = 0.06;
/// A level needs an inner cell.
const SMALLEST_SIDE: usize = 6;
/// Contrast under this, in grey levels, is only noise.
const LEAST_CONTRAST: f32 = 4.0;
/// A cell has changed if it differs this many times more than the least changed third of the
/// region…
const NOISE_MULTIPLE: f32 = 3.0;
/// …and by this share of the contrast besides.
const MIN_CHANGE: f32 = 0.05;
/// A further change of this share of the contrast gives a cell its full weight.
const FULL_WEIGHT_CHANGE: f32 = 0.2;

/// The optical flow of one cell of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FlowVector {
    /// The middle of the cell in the later frame.
    pub at: Point,
    /// Pixels a second, to the right and down.
    pub velocity: [f32; 2],
    /// The cell's area in pixels, scaled down where its change barely stands out from noise.
    pub weight: f32,
}

/// The flow in those cells of `region` that have changed. Pixels are averaged in blocks of `pitch`
/// by `pitch`, and a cell is two blocks wide.
///
/// There is none unless the frames are grey, of one size and apart in time, and the region is at
/// least six blocks wide and high.
///
/// ```
/// use sagoma_represent::{FramePair, Mask, Size, optical_flow};
///
/// let size = Size::new(48, 48);
/// let square = |left: usize| {
///     Mask::from_fn(size, |x, y| (left..left + 12).contains(&x) && (18..30).contains(&y)).to_frame()
/// };
/// let (before, after) = (square(16), square(19));
/// let frames = FramePair { before: before.view(), after: after.view(), seconds: 0.1 };
/// let flow = optical_flow(&frames, size.into(), 1);
/// let rightwards = flow.iter().map(|vector| vector.velocity[0]).sum::<f32>() / flow.len() as f32;
/// assert!((rightwards - 30.0).abs() < 3.0);
/// ```
pub fn optical_flow(frames: &FramePair<'_>, region: Rect, pitch: usize) -> Vec<FlowVector> {
    flow_with(InstructionSet::preferred(), frames, region, pitch)
}

fn flow_with(
    set: InstructionSet,
    frames: &FramePair<'_>,
    region: Rect,
    pitch: usize,
) -> Vec<FlowVector> {
    let FramePair { before, after, seconds } = *frames;
    let (region, pitch) = (region.intersection(after.size().into()), pitch.max(1));
    let grey = [before, after].iter().all(|frame| frame.format() == PixelFormat::Grey);
    let fits = region.width.min(region.height) / pitch >= SMALLEST_SIDE;
    if !(grey && fits && before.size() == after.size() && seconds > 0.0) {
        return Vec::new();
    }
    dispatch!(set.level(), simd => estimate(simd, frames, region, pitch))
}

#[simd]
fn estimate<S: Simd>(_: S, frames: &FramePair<'_>, region: Rect, pitch: usize) -> Vec<FlowVector> {
    let before = Plane::downsampled(&frames.before, region, pitch);
    let mut pyramid = vec![[before, Plane::downsampled(&frames.after, region, pitch)]];
    while let Some([before, after]) = pyramid.last()
        && pyramid.len() < LEVELS + usize::from(frames.seconds > LONG_INTERVAL)
        && after.width.min(after.height) >= 2 * SMALLEST_SIDE
    {
        pyramid.push([before.halved(), after.halved()]);
    }
    let contrast = pyramid[pyramid.len() - 1][1].contrast().max(LEAST_CONTRAST);
    let mut field = FlowField::still();
    for [before, after] in pyramid.iter().rev() {
        field = field.refined(before, after, contrast);
    }

    let [before, after] = &pyramid[0];
    let values = before.values.iter().zip(&after.values).map(|(a, b)| (a - b).abs()).collect();
    let change = Plane { values, ..*after }.halved();
    let noise = NOISE_MULTIPLE * change.lower_third() + MIN_CHANGE * contrast;
    let (cell, speed) = (2.0 * pitch as f32, pitch as f32 / frames.seconds);
    let middle = |origin: usize, index: usize| origin as f32 + (index as f32 + 0.5) * cell;
    let mut vectors = Vec::new();
    for y in 0..change.height {
        for (x, &change) in change.row(y).iter().enumerate().filter(|&(_, &change)| change > noise)
        {
            vectors.push(FlowVector {
                at: Point { x: middle(region.x, x), y: middle(region.y, y) },
                velocity: field.shift(x, y).map(|shift| shift * speed),
                weight: cell * cell * ((change - noise) / (FULL_WEIGHT_CHANGE * contrast)).min(1.0),
            });
        }
    }
    vectors
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::{FrameBuf, Size, strategies};

    use super::*;

    const SIZE: Size = Size::new(96, 96);

    /// A textured disc on a plain ground.
    fn disc([right, down]: [f32; 2], contrast: f32) -> FrameBuf {
        let pixel = |index: usize| {
            let (x, y) = ((index % 96) as f32 - 48.0 - right, (index / 96) as f32 - 48.0 - down);
            let inside = (24.0 - x.hypot(y)).clamp(0.0, 1.0);
            (20.0 + contrast * inside * (2.0 + (x / 5.0).sin() * (y / 6.0).cos())) as u8
        };
        FrameBuf::from_vec((0..SIZE.area()).map(pixel).collect(), SIZE, PixelFormat::Grey).unwrap()
    }

    proptest! {
        #![proptest_config(strategies::seeded(24))]

        #[test]
        fn a_known_shift_is_found_at_any_contrast_on_every_instruction_set(
            angle in 0.0..6.3_f32, length in 1.5..5.0_f32, contrast in 15.0..75.0_f32, pitch in 1..3_usize,
        ) {
            let shift = [length * angle.cos(), length * angle.sin()];
            let (before, after) = (disc([0.0; 2], contrast), disc(shift, contrast));
            let frames = FramePair { before: before.view(), after: after.view(), seconds: 1.0 };
            let flow = optical_flow(&frames, SIZE.into(), pitch);
            let error = |v: &FlowVector| (v.velocity[0] - shift[0]).hypot(v.velocity[1] - shift[1]);
            let total: f32 = flow.iter().map(|vector| vector.weight).sum();
            let error = flow.iter().map(|vector| vector.weight * error(vector)).sum::<f32>() / total;
            prop_assert!(error < 0.2 * length, "{error}");
            for set in InstructionSet::available() {
                prop_assert_eq!(&flow_with(set, &frames, SIZE.into(), pitch), &flow);
            }
        }
    }

    #[test]
    fn nothing_flows_between_equal_frames_or_outside_them() {
        let frame = disc([0.0; 2], 50.0);
        let frames = FramePair { before: frame.view(), after: frame.view(), seconds: 0.04 };
        assert_eq!(optical_flow(&frames, SIZE.into(), 1), []);
        assert_eq!(optical_flow(&frames, Rect::new(93, 0, 50, 50), 1), []);
    }
}
