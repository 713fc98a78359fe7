//! Undoing changes of exposure, white balance and overall lighting.

use fearless_simd::{f32x16, prelude::*, u8x64, u16x32};
use fearless_simd_macros::simd;
use sagoma_core::{Frame, InstructionSet, Mask};
use serde::{Deserialize, Serialize};

use super::shake::Offset;
use crate::channels::{dispatch_channels, rgb_order, split_word};
use crate::mixture::{LANES, MEAN_BITS, Vector, load_sample, store_levels};
use crate::scene::picture::{NEUTRAL, Picture};
use crate::{GOLDEN, WORD, rows};

/// Pixels compared for a fit: the mean of so many is good to a small part of a level.
const PROBES: usize = 512;
/// With fewer usable probes than this, the last fit stands.
const FEWEST_PROBES: f32 = 24.0;
/// From this level on a channel may have been clipped, and says only that the scene is bright.
const CLIPPED: u8 = 250;
/// Rounds of reweighting. Each starts from the last, and the first from the previous frame.
const ROUNDS: usize = 4;
/// Probes that miss the fit by less than this many levels always count nearly in full.
const LEAST_SCALE: f32 = 4.0;
/// A scene with less variance than this, in squared levels, cannot show its gain, which then
/// leans towards 1. Without that pull, gain and background could drift off together.
const GAIN_INERTIA: f32 = 20.0;
/// Beyond this gain either way the picture holds too little to compare.
const MOST_GAIN: f32 = 4.0;
/// A correction that is out by this many levels is within any pixel's deviation.
const NEGLIGIBLE: f32 = 2.0;
/// Fractional bits of a gain in the kernel.
const GAIN_BITS: u32 = 12;
/// Fractional bits of a corrected level in the kernel.
const LEVEL_BITS: u32 = 3;
/// Bits in the lower part of a gain.
const SPLIT_BITS: u32 = 6;

/// `frame = gain * background + offset`, for one channel.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Response {
    pub gain: f32,
    pub offset: f32,
}

impl Default for Response {
    fn default() -> Self {
        Self { gain: 1.0, offset: 0.0 }
    }
}

/// How the camera's red, green and blue now relate to those of the background.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Exposure([Response; 3]);

/// One channel at places spread over the scene.
struct Probes {
    background: [f32; PROBES],
    frame: [f32; PROBES],
    /// 1 for a probe that counts, and 0 otherwise.
    usable: [f32; PROBES],
}

/// Places outside `mask` that cover its frame evenly, from the top: a Fibonacci lattice.
pub(crate) fn probe_places(mask: &Mask) -> impl Iterator<Item = (usize, usize)> {
    let size = mask.size();
    let column = move |index: usize| {
        (usize::from((index as u16).wrapping_mul(GOLDEN)) * size.width) >> u16::BITS
    };
    let places = (0..PROBES).map(move |index| (column(index), index * size.height / PROBES));
    places.filter(move |&(x, y)| size.area() > 0 && !mask.get(x, y))
}

impl Exposure {
    pub(super) fn is_sound(&self) -> bool {
        let gains = 1.0 / MOST_GAIN..=MOST_GAIN;
        self.0.iter().all(|response| gains.contains(&response.gain) && response.offset.is_finite())
    }

    /// Whether the two would correct some level differently enough to matter.
    pub(super) fn differs_from(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| {
            let at_black = own.offset - other.offset;
            at_black.abs().max((at_black + 255.0 * (own.gain - other.gain)).abs()) > NEGLIGIBLE
        })
    }

    /// The response of brightness.
    pub(super) fn overall(&self) -> Response {
        self.0[1]
    }

    /// Fits the responses to the pixels that are not in `foreground`.
    pub(super) fn fit(
        &mut self,
        instructions: InstructionSet,
        (frame, offset): (&Frame<'_>, Offset),
        background: &Picture,
        foreground: &Mask,
    ) {
        let blank =
            || Probes { background: [0.0; PROBES], frame: [0.0; PROBES], usable: [0.0; PROBES] };
        let mut channels = [blank(), blank(), blank()];
        for (index, (x, y)) in probe_places(foreground).enumerate() {
            let Some((u, v)) = offset.apply(x, y, frame.size()) else { continue };
            let pairs = background.get(x, y).rgb().into_iter().zip(frame.rgb(u, v));
            for (probes, (before, now)) in channels.iter_mut().zip(pairs) {
                (probes.background[index], probes.frame[index]) = (before.into(), now.into());
                probes.usable[index] = f32::from(u8::from(before.max(now) < CLIPPED));
            }
        }
        for (response, probes) in self.0.iter_mut().zip(&channels) {
            fearless_simd::dispatch!(instructions.level(), simd => refit(simd, probes, response));
        }
    }

    /// Makes `out` the frame as it would look at the background's exposure.
    pub(super) fn correct(
        &self,
        instructions: InstructionSet,
        frame: &Frame<'_>,
        out: &mut Picture,
    ) {
        let order = rgb_order(frame.format());
        let gains = self.0.map(|r| (f32::from(1_u16 << GAIN_BITS) / r.gain).round() as u16);
        let offsets =
            self.0.map(|r| (-r.offset / r.gain * f32::from(1_u8 << LEVEL_BITS)).round() as i16);
        rows::for_each(frame.size(), out.bytes_mut(), |y, out| {
            let channels = frame.format().channels();
            dispatch_channels!(
                instructions,
                channels,
                correct_row(frame.row(y), order, (gains, offsets), out)
            );
        });
    }

    /// Gives the background's colour to the pixels that are too bright for the camera to show at this
    /// exposure, both there and in the picture.
    pub(super) fn restore_highlights(
        &self,
        instructions: InstructionSet,
        picture: &mut Picture,
        background: &Picture,
    ) {
        let ceiling = |response: &Response| (f32::from(CLIPPED) - response.offset) / response.gain;
        let ceiling = self.0.iter().map(ceiling).fold(f32::MAX, f32::min) as u8;
        if ceiling < CLIPPED - LEAST_SCALE as u8 {
            let channels = picture.layout().channels();
            dispatch_channels!(instructions, channels, restore(picture, background, ceiling));
        }
    }
}

#[simd]
fn restore<S: Simd, const C: usize>(
    simd: S,
    picture: &mut Picture,
    background: &Picture,
    ceiling: u8,
) {
    let width = picture.layout().padded_width();
    for y in 0..picture.size().height {
        let (row, known) = (picture.row_mut(y), background.row::<C>(y));
        for x in (0..width).step_by(WORD) {
            let (mut now, mut before) =
                ([u8x64::splat(simd, NEUTRAL); 3], [u8x64::splat(simd, NEUTRAL); 3]);
            for channel in 0..C {
                now[channel] = u8x64::from_slice(simd, &row[channel * width + x..][..WORD]);
                before[channel] = u8x64::from_slice(simd, &known[channel][x..x + WORD]);
            }
            let mut clipped = brightest(now).min(brightest(before)).simd_ge(ceiling);
            if clipped.all_false() {
                continue;
            }
            for (now, before) in now.into_iter().zip(before) {
                clipped &= (now.max(before) - now.min(before)).simd_le(u8::MAX - ceiling);
            }
            for channel in 0..C {
                clipped
                    .select(before[channel], now[channel])
                    .store_slice(&mut row[channel * width + x..][..WORD]);
            }
        }
    }
}

/// The largest of red, green and blue, to within a level or two.
#[inline(always)]
fn brightest<S: Simd>([luma, blue, red]: [u8x64<S>; 3]) -> u8x64<S> {
    let (most, mean) = (blue.max(red).max(NEUTRAL), (blue >> 1) + (red >> 1));
    luma.saturating_add(most - NEUTRAL).saturating_add(most - mean)
}

/// Iteratively reweighted least squares, in which a probe counts less the more it misses.
#[simd]
fn refit<S: Simd>(simd: S, probes: &Probes, response: &mut Response) {
    let zero = f32x16::splat(simd, 0.0);
    // Lanes are added in order, so that every instruction set rounds alike.
    let total = |sum: f32x16<S>| sum.to_array().into_iter().sum::<f32>();
    if probes.usable.iter().sum::<f32>() < FEWEST_PROBES {
        return;
    }
    // The first round trusts every probe and only measures the misses.
    let mut scale = f32::INFINITY;
    for round in 0..=ROUNDS {
        let mut sums = [zero; 6];
        for start in (0..PROBES).step_by(16) {
            let x = f32x16::from_slice(simd, &probes.background[start..start + 16]);
            let y = f32x16::from_slice(simd, &probes.frame[start..start + 16]);
            let usable = f32x16::from_slice(simd, &probes.usable[start..start + 16]);
            let miss = y - x * response.gain - response.offset;
            let penalty = miss * miss * (1.0 / (scale * scale)) + 1.0;
            let weight = usable / (penalty * penalty);
            let terms = [x, x * x, miss, x * miss, miss.abs()];
            sums[5] += weight;
            for (sum, term) in sums.iter_mut().zip(terms) {
                *sum += weight * term;
            }
        }
        let [x, xx, miss, x_miss, spread, _] = sums.map(|sum| total(sum) / total(sums[5]));
        scale = (2.0 * spread).max(LEAST_SCALE);
        if round > 0 {
            let slope = (x_miss - x * miss + GAIN_INERTIA * (1.0 - response.gain))
                / ((xx - x * x).max(0.0) + GAIN_INERTIA);
            let gain = (response.gain + slope).clamp(1.0 / MOST_GAIN, MOST_GAIN);
            let offset = response.offset + miss - (gain - response.gain) * x;
            *response = Response { gain, offset: offset.clamp(-255.0 * MOST_GAIN, 255.0) };
        }
    }
}

#[simd]
fn correct_row<S: Simd, const C: usize>(
    simd: S,
    pixels: &[u8],
    order: [usize; 3],
    (gains, offsets): ([u16; 3], [i16; 3]),
    out: &mut [u8],
) {
    let width = out.len() / C;
    for word in 0..width / WORD {
        let channels = split_word::<S, C>(simd, pixels, word);
        for half in 0..WORD / LANES {
            let mut rgb =
                load_sample::<S, C>(simd, std::array::from_fn(|c| &channels[order[c]][..]), half);
            for (channel, levels) in rgb.iter_mut().enumerate() {
                // The gain is split in two, so that each product fits 16 bits.
                let (whole, gain): (u16x32<S>, _) =
                    ((*levels >> MEAN_BITS).bitcast(), gains[channel]);
                let scaled = whole * (gain >> SPLIT_BITS)
                    + ((whole * (gain % (1 << SPLIT_BITS))) >> SPLIT_BITS);
                let scaled = scaled >> (GAIN_BITS - SPLIT_BITS - LEVEL_BITS);
                let corrected = scaled.bitcast::<Vector<S>>().saturating_add(offsets[channel]);
                *levels = corrected.max(0).min(255 << LEVEL_BITS);
            }
            let (block, half_level) = (2 * word + half, 1_i16 << (LEVEL_BITS - 1));
            let [red, green, blue] = [rgb[0], rgb[C / 2], rgb[C - 1]];
            store_levels(
                (red + green + green + blue + 4 * half_level) >> (LEVEL_BITS + 2),
                out,
                block,
            );
            for (channel, levels) in (1..C).zip([blue, red]) {
                let difference = (levels - green + 2 * half_level - 1) >> (LEVEL_BITS + 1);
                store_levels(difference + i16::from(NEUTRAL), &mut out[channel * width..], block);
            }
        }
    }
}
