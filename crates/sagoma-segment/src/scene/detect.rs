//! From a picture and its background to a clean mask.

use fearless_simd::{dispatch, mask8x64, mask16x32, prelude::*, u8x64};
use fearless_simd_macros::simd;
use sagoma_core::{InstructionSet, Mask, Size};

use super::SceneSettings;
use super::picture::{NEUTRAL, Picture};
use crate::channels::dispatch_channels;
use crate::mixture::{
    LANES, MEAN_BITS, Mixture, Row, Rule, Sample, Vector, load_sample, store_levels,
};
use crate::{Blobs, Morphology, WORD};

/// Surprise is summed over 5x5 pixels with weights 1 2 3 2 1 each way, so it reaches 243. A pixel
/// has changed above this sum.
const CHANGED: u8 = 121;
/// The same, for a pixel that was foreground in the previous frame.
const STILL_CHANGED: u8 = 100;
/// How far a shadow's colour differences may be from those of the dimmed background, in levels.
const SHADOW_TINT: i16 = 3;
/// Cracks are closed up to a radius of one pixel for this many rows of the frame.
const ROWS_PER_RADIUS: usize = 120;
/// Holes are filled up to this share of the frame.
const LARGEST_HOLE: f32 = 0.002;

/// The masks of one frame, and the buffers that make them.
#[derive(Clone, Debug, Default)]
pub(super) struct Detector {
    /// Where the picture differs from the background, shadows included.
    pub changed: Mask,
    /// The part of that which is too strange to be a shadow.
    solid: Mask,
    /// The changed pixels with something solid above them.
    hanging: Mask,
    /// For each row, the sums along it of all surprise, then of that which no shadow explains.
    surprise: Vec<u8>,
    morphology: Morphology,
    blobs: Blobs,
}

impl Detector {
    /// Turns `foreground` from the previous frame's into this picture's.
    pub(super) fn detect(
        &mut self,
        instructions: InstructionSet,
        (picture, mixture, rule): (&Picture, &mut Mixture, &Rule),
        settings: &SceneSettings,
        foreground: &mut Mask,
    ) {
        let (layout, size) = (picture.layout(), picture.size());
        let darkest = (settings.darkest_shadow * 128.0) as i16;
        self.surprise.resize(2 * (layout.padded_width() + WORD) * size.height, 0);
        mixture.for_each_row(&mut self.surprise, |y, row, out| {
            dispatch_channels!(
                instructions,
                layout.channels(),
                survey_row(&row, (picture, y), out, darkest, rule)
            );
        });
        for (half, mask) in [&mut self.changed, &mut self.solid].into_iter().enumerate() {
            mask.reset(size);
            dispatch!(instructions.level(), simd => vote(simd, &self.surprise, half, foreground, mask));
            mask.clear_padding();
        }
        self.drop_shadows(foreground);
        let pixels = |share: f32| (share * size.area() as f32) as usize;
        self.blobs.remove_specks(foreground, pixels(settings.smallest_size) / 2);
        self.morphology.close(foreground, closing_radius(size));
        self.blobs.fill_holes(foreground, pixels(LARGEST_HOLE));
        self.blobs.remove_specks(foreground, pixels(settings.smallest_size));
    }

    /// Keeps what is solid, and what has changed between solid pixels above and below: a grey coat
    /// looks like a shadow, but lies between a head and legs.
    fn drop_shadows(&mut self, foreground: &mut Mask) {
        let (changed, solid, down) =
            (self.changed.words(), self.solid.words(), self.solid.words_per_row());
        self.hanging.reset(self.solid.size());
        let (hanging, standing) = (self.hanging.words_mut(), foreground.words_mut());
        for index in 0..solid.len() {
            let above = if index < down { 0 } else { hanging[index - down] };
            hanging[index] = solid[index] | above & changed[index];
        }
        for index in (0..solid.len()).rev() {
            let below = standing.get(index + down).unwrap_or(&0);
            standing[index] = solid[index] | below & hanging[index];
        }
    }
}

fn closing_radius(size: Size) -> usize {
    (size.width.min(size.height) + ROWS_PER_RADIUS / 4) / ROWS_PER_RADIUS
}

/// The pixels that look like `background` in less light.
#[inline(always)]
fn is_shadow<S: Simd, const C: usize>(
    sample: &Sample<S, C>,
    background: &Sample<S, C>,
    darkest: i16,
) -> mask16x32<S> {
    let (now, before) = (sample[0] >> MEAN_BITS, background[0] >> MEAN_BITS);
    let mut shadow = now.simd_lt(before) & sample[0].simd_ge(before * darkest);
    for channel in 1..C {
        // Each side is the colour difference times the other's brightness, which spares a division.
        let tint = (sample[channel] >> MEAN_BITS) - i16::from(NEUTRAL);
        let known = ((background[channel] >> (MEAN_BITS - 1)) + 1 >> 1) - i16::from(NEUTRAL);
        shadow &= (tint * before)
            .saturating_sub(known * now)
            .saturating_abs()
            .simd_le(before * SHADOW_TINT);
    }
    shadow
}

#[simd]
fn survey_row<S: Simd, const C: usize>(
    simd: S,
    row: &Row<'_>,
    (picture, y): (&Picture, usize),
    out: &mut [u8],
    darkest: i16,
    rule: &Rule,
) {
    let (channels, width, rule) = (picture.row::<C>(y), picture.size().width, *rule);
    let (all, solid) = out.split_at_mut(out.len() / 2);
    for block in 0..width.div_ceil(LANES) {
        let sample = load_sample(simd, channels, block);
        let surprise = row.surprise(block, &sample, &rule);
        store_levels(surprise, &mut all[2..], block);
        let shadow = is_shadow(&sample, &row.dominant(simd, block), darkest);
        store_levels(shadow.select(Vector::splat(simd, 0), surprise), &mut solid[2..], block);
    }
    for sums in [all, solid] {
        // The pixels at the ends stand in for those beyond them.
        let (first, last) = (sums[2], sums[width + 1]);
        sums[..2].fill(first);
        sums[width + 2..width + 4].fill(last);
    }
}

#[inline(always)]
fn weighted_sum<S: Simd>([a, b, c, d, e]: [u8x64<S>; 5]) -> u8x64<S> {
    let inner = b + c + d;
    a + e + c + inner + inner
}

/// Sets the pixels around which there is enough surprise, in one `half` of each row of it.
#[simd]
fn vote<S: Simd>(simd: S, surprise: &[u8], half: usize, previous: &Mask, mask: &mut Mask) {
    let (height, words) = (mask.size().height, mask.words_per_row());
    let (length, previous, bits) = ((words + 1) * WORD, previous.words(), mask.words_mut());
    let (strict, lenient) = (u8x64::splat(simd, CHANGED), u8x64::splat(simd, STILL_CHANGED));
    for word in 0..words {
        let mut rows = [strict; 5];
        for ahead in 0..height + 4 {
            let y = ahead.saturating_sub(2).min(height - 1);
            let near = &surprise[(2 * y + half) * length + word * WORD..][..WORD + 4];
            let mut taps = rows;
            for (x, tap) in taps.iter_mut().enumerate() {
                *tap = u8x64::from_slice(simd, &near[x..x + WORD]);
            }
            rows = [rows[1], rows[2], rows[3], rows[4], weighted_sum(taps)];
            if let Some(y) = ahead.checked_sub(4) {
                let threshold = mask8x64::from_bitmask(simd, previous[y * words + word])
                    .select(lenient, strict);
                bits[y * words + word] = weighted_sum(rows).simd_gt(threshold).to_bitmask();
            }
        }
    }
}
