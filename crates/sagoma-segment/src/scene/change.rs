//! The change map: which pixels differ from the background, and which of those no shadow explains.
//!
//! Each pixel gets 0 to 3 points for its distance from the background. Points are summed over its
//! neighbours before any threshold, so a faint broad change counts and a strong speck does not.

use fearless_simd::{dispatch, mask8x64, mask16x32, prelude::*, u8x64};
use fearless_simd_macros::simd;
use sagoma_core::{InstructionSet, Mask};

use super::background::{Background, Sensitivity};
use super::picture::{NEUTRAL, Picture};
use super::register::probe_places;
use crate::channels::dispatch_channels;
use crate::mixture::{LANES, MEAN_BITS, Row, Rule, Sample, load_sample, store_levels};
use crate::{WORD, rows};

/// Points are summed over 5x5 pixels with weights 1 2 3 2 1 each way, and so reach 243. A pixel has
/// changed above half of that.
const CHANGED: u8 = 121;
/// The same, for a pixel that was foreground in the previous frame.
const STILL_CHANGED: u8 = 100;
/// Bits that the points of a pixel take.
const POINT_BITS: u32 = 2;
/// How far a shadow's colour differences may be from those of the dimmed background, in levels.
const SHADOW_TINT: i16 = 4;
/// A median difference beyond this is a change in the scene, and not noise.
const MOST_NOISE: usize = 24;

#[derive(Clone, Debug, Default)]
pub(super) struct ChangeMap {
    /// Where the picture differs from the background, shadows included.
    pub changed: Mask,
    /// Where it differs too much for a shadow.
    pub solid: Mask,
    /// For each pixel, its points, and in the next two bits those that count as solid. Rows have two
    /// pixels of margin.
    points: Vec<u8>,
}

/// The median distance of `picture` from `background`, outside `foreground`.
pub(super) fn noise(picture: &Picture, background: &Picture, foreground: &Mask) -> f32 {
    let mut counts = [0_u32; MOST_NOISE + 1];
    for (x, y) in probe_places(foreground) {
        counts[MOST_NOISE.min(picture.get(x, y).distance(background.get(x, y)) as usize)] += 1;
    }
    let half = counts.iter().sum::<u32>() / 2;
    let median = (0..MOST_NOISE).find(|&level| counts[..=level].iter().sum::<u32>() >= half);
    median.unwrap_or(MOST_NOISE) as f32
}

impl ChangeMap {
    /// Compares `picture` with the background. Pixels that were foreground in the `previous` mask
    /// stay so more easily.
    pub(super) fn measure(
        &mut self,
        instructions: InstructionSet,
        (picture, background): (&Picture, &mut Background),
        sensitivity: Sensitivity,
        darkest_shadow: f32,
        previous: &Mask,
    ) {
        let (layout, rule) = (picture.layout(), sensitivity.rule());
        let darkest = (darkest_shadow * f32::from(1_u8 << MEAN_BITS)) as i16;
        let length = layout.padded_width() + WORD;
        self.points.resize(length * layout.size.height, 0);
        let pictures = (picture, &background.picture);
        background.mixture.for_each_row(&mut self.points, |y, row, out| {
            dispatch_channels!(
                instructions,
                layout.channels(),
                score_row(&row, pictures, y, out, darkest, &rule)
            );
        });
        let threshold = |shift: u32, among: Option<&Mask>, mask: &mut Mask| {
            mask.reset(layout.size);
            rows::for_each(layout.size, mask.words_mut(), |y, words| {
                if among.is_some_and(|among| among.row(y).iter().all(|&word| word == 0)) {
                    return;
                }
                let near = [0, 1, 2, 3, 4]
                    .map(|step| (y + step).saturating_sub(2).min(layout.size.height - 1));
                let near = near.map(|y| &self.points[y * length..][..length]);
                dispatch!(instructions.level(), simd => threshold_row(simd, (near, shift), previous.row(y), words));
            });
            mask.clear_padding();
        };
        threshold(0, None, &mut self.changed);
        threshold(POINT_BITS, Some(&self.changed), &mut self.solid);
    }
}

/// Whether all 64 pixels from `start` are so near the background's picture that they match its
/// heaviest components, which then need not be loaded.
#[inline(always)]
fn is_quiet<S: Simd, const C: usize>(
    simd: S,
    rows: [[&[u8]; C]; 2],
    start: usize,
    bounds: [u8; 3],
) -> bool {
    let mut excess = u8x64::splat(simd, 0);
    for channel in 0..C {
        let now = u8x64::from_slice(simd, &rows[0][channel][start..][..WORD]);
        let before = u8x64::from_slice(simd, &rows[1][channel][start..][..WORD]);
        excess |= (now.max(before) - now.min(before)).saturating_sub(bounds[channel]);
    }
    excess.simd_eq(0).all_true()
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
    let tolerance = before * SHADOW_TINT;
    for channel in 1..C {
        // Each side is a colour difference times the other's brightness, which spares a division.
        let tint = (sample[channel] >> MEAN_BITS) - i16::from(NEUTRAL);
        let known = (((background[channel] >> (MEAN_BITS - 1)) + 1) >> 1) - i16::from(NEUTRAL);
        shadow &= (tint * before).saturating_sub(known * now).saturating_abs().simd_le(tolerance);
    }
    shadow
}

#[simd]
fn score_row<S: Simd, const C: usize>(
    simd: S,
    row: &Row<'_>,
    (picture, background): (&Picture, &Picture),
    y: usize,
    out: &mut [u8],
    darkest: i16,
    rule: &Rule,
) {
    let (rows, width, rule) =
        ([picture.row::<C>(y), background.row(y)], picture.size().width, *rule);
    // The squares add up to under 1, with colour differences doubled. The picture is rounded by a half.
    let bounds = [0.7, 0.25, 0.25].map(|share| (share * rule.least_limit() - 0.5) as u8);
    for start in (0..width).step_by(WORD) {
        if is_quiet(simd, rows, start, bounds) {
            u8x64::splat(simd, 0).store_slice(&mut out[start + 2..][..WORD]);
            continue;
        }
        for block in start / LANES..(start + WORD).min(width).div_ceil(LANES) {
            let sample = load_sample(simd, rows[0], block);
            let mut points = row.mismatch(block, &sample, &rule);
            if points.simd_gt(0).any_true() {
                let shadow = is_shadow(&sample, &row.dominant(simd, block), darkest);
                points = shadow.select(points, points | points << POINT_BITS);
            }
            store_levels(points, &mut out[2..], block);
        }
    }
    // The pixels at the ends stand in for those beyond them.
    let (first, last) = (out[2], out[width + 1]);
    out[..2].fill(first);
    out[width + 2..width + 4].fill(last);
}

#[inline(always)]
fn weighted_sum<S: Simd>([a, b, c, d, e]: [u8x64<S>; 5]) -> u8x64<S> {
    let inner = b + c + d;
    a + e + c + inner + inner
}

/// Sets the pixels of a row around which there are enough points, in the five rows `near` it
/// at some shift.
#[simd]
fn threshold_row<S: Simd>(simd: S, near: ([&[u8]; 5], u32), previous: &[u64], words: &mut [u64]) {
    let (strict, lenient) = (u8x64::splat(simd, CHANGED), u8x64::splat(simd, STILL_CHANGED));
    // The sums down the columns of a word, and of the next.
    let (mut columns, mut here) = ([0; 2 * WORD], column_sums(simd, near, 0));
    for (word, (bits, &previous)) in words.iter_mut().zip(previous).enumerate() {
        let next = column_sums(simd, near, (word + 1) * WORD);
        if (here | next).simd_gt(STILL_CHANGED / 9).any_true() {
            here.store_slice(&mut columns[..WORD]);
            next.store_slice(&mut columns[WORD..]);
            let mut taps = [here; 5];
            for (x, tap) in taps.iter_mut().enumerate().skip(1) {
                *tap = u8x64::from_slice(simd, &columns[x..x + WORD]);
            }
            let threshold = mask8x64::from_bitmask(simd, previous).select(lenient, strict);
            *bits = weighted_sum(taps).simd_gt(threshold).to_bitmask();
        }
        here = next;
    }
}

#[inline(always)]
fn column_sums<S: Simd>(simd: S, (near, shift): ([&[u8]; 5], u32), start: usize) -> u8x64<S> {
    let mut taps = [u8x64::splat(simd, 0); 5];
    for (tap, row) in taps.iter_mut().zip(near) {
        *tap = u8x64::from_slice(simd, &row[start..][..WORD]) & 3 << shift;
    }
    weighted_sum(taps) >> shift
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    /// The map of one pixel at a time, for a new background of one colour.
    fn twin(picture: &Picture, background: &Picture, previous: &Mask) -> Mask {
        let points = |x: usize, y: usize| {
            let (now, before) = (picture.get(x, y).0, background.get(x, y).0);
            let square = |c: usize| (i32::from(now[c]) - i32::from(before[c])).pow(2);
            let distance = 2 * (square(0) + 4 * (square(1) + square(2)));
            [1, 2, 4].iter().filter(|&&times| distance / times > 450).count()
        };
        Mask::from_fn(SIZE, |x, y| {
            let taps = |centre: usize, length: usize| {
                (0..5).map(move |i: usize| {
                    ((centre + i).saturating_sub(2).min(length - 1), 3 - i.abs_diff(2))
                })
            };
            let row =
                |y| taps(x, SIZE.width).map(|(x, weight)| weight * points(x, y)).sum::<usize>();
            let sum: usize = taps(y, SIZE.height).map(|(y, weight)| weight * row(y)).sum();
            sum > if previous.get(x, y) { STILL_CHANGED } else { CHANGED }.into()
        })
    }

    #[test]
    fn matches_its_twin_and_tells_a_shadow() {
        let (body, shadow) = (mask(&[BODY]), Rect::new(100, 100, 60, 20));
        let picture = picture(|x, y| match () {
            _ if y < 30 => tiles(x, y).map(|level| level / 2 + 70),
            _ if body.get(x, y) => RED,
            _ if x >= shadow.x && y >= shadow.y => WALL.map(|level| level / 10 * 6),
            _ => WALL.map(|level| level + (x * y % 5) as u8),
        });
        let (sensitivity, previous) =
            (Sensitivity { threshold: 2.5, noise: 0.0 }, mask(&[Rect::new(0, 0, 70, 90)]));
        for instructions in InstructionSet::available() {
            let mut background = Background::new(instructions, &boxes(&[]), sensitivity);
            let mut map = ChangeMap::default();
            map.measure(instructions, (&picture, &mut background), sensitivity, 0.4, &previous);
            assert_eq!(
                map.changed,
                twin(&picture, &background.picture, &previous),
                "{instructions}"
            );
            assert!(
                map.changed.count_in_rect(shadow) > 1190 && map.solid.count_in_rect(shadow) == 0
            );
        }
    }
}
