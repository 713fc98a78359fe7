//! Which pixels differ from the background, and which of those no shadow explains.
//!
//! Each pixel gets 0 to 3 points for its distance from the background. Points are summed over its
//! neighbours before any threshold, so a faint broad change counts and a strong speck does not.

use fearless_simd::{dispatch, mask8x64, mask16x32, prelude::*, u8x64};
use fearless_simd_macros::simd;
use sagoma_core::{InstructionSet, Mask};

use super::picture::{NEUTRAL, Picture};
use crate::WORD;
use crate::channels::dispatch_channels;
use crate::mixture::{
    LANES, MEAN_BITS, Mixture, Row, Rule, Sample, Vector, load_sample, store_levels,
};

/// Points are summed over 5x5 pixels with weights 1 2 3 2 1 each way, and so reach 243. A pixel has
/// changed above half of that.
const CHANGED: u8 = 121;
/// The same, for a pixel that was foreground in the previous frame.
const STILL_CHANGED: u8 = 100;
/// How far a shadow's colour differences may be from those of the dimmed background, in levels.
const SHADOW_TINT: i16 = 4;
/// The same for a faint shadow, which takes the colour of light reflected from the person.
const FAINT_TINT: i16 = 9;
/// A faint shadow leaves this much of the brightness, in the fixed point of a mean.
const FAINT: i16 = 3 << (MEAN_BITS - 2);

#[derive(Clone, Debug, Default)]
pub(super) struct Surprise {
    /// Where the picture differs from the background, shadows included.
    pub changed: Mask,
    /// Where it differs too much for a shadow.
    pub solid: Mask,
    /// For each row, the points that count towards each of the two, with two pixels of margin.
    points: Vec<u8>,
}

impl Surprise {
    pub(super) fn measure(
        &mut self,
        instructions: InstructionSet,
        (picture, mixture, rule): (&Picture, &mut Mixture, &Rule),
        darkest_shadow: f32,
        previous: &Mask,
    ) {
        let layout = picture.layout();
        let darkest = (darkest_shadow * f32::from(1_u8 << MEAN_BITS)) as i16;
        self.points.resize(2 * (layout.padded_width() + WORD) * layout.size.height, 0);
        mixture.for_each_row(&mut self.points, |y, row, out| {
            dispatch_channels!(
                instructions,
                layout.channels(),
                survey_row(&row, (picture, y), out, darkest, rule)
            );
        });
        for (half, mask) in [&mut self.changed, &mut self.solid].into_iter().enumerate() {
            mask.reset(layout.size);
            if layout.size.area() > 0 {
                dispatch!(instructions.level(), simd => vote(simd, &self.points, half, previous, mask));
            }
            mask.clear_padding();
        }
    }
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
    let tolerance =
        sample[0].simd_ge(before * FAINT).select(before * FAINT_TINT, before * SHADOW_TINT);
    for channel in 1..C {
        // Each side is a colour difference times the other's brightness, which spares a division.
        let tint = (sample[channel] >> MEAN_BITS) - i16::from(NEUTRAL);
        let known = (((background[channel] >> (MEAN_BITS - 1)) + 1) >> 1) - i16::from(NEUTRAL);
        shadow &= (tint * before).saturating_sub(known * now).saturating_abs().simd_le(tolerance);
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
    for points in [all, solid] {
        // The pixels at the ends stand in for those beyond them.
        let (first, last) = (points[2], points[width + 1]);
        points[..2].fill(first);
        points[width + 2..width + 4].fill(last);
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
