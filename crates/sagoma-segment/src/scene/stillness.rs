//! How long each pixel has looked the same.

use fearless_simd::{dispatch, mask16x32, prelude::*};
use fearless_simd_macros::simd;
use rayon::prelude::*;
use sagoma_core::{InstructionSet, Mask};
use serde::{Deserialize, Serialize};

use super::picture::Picture;
use crate::layout::Layout;
use crate::mixture::{LANES, MEAN_BITS, Vector, load_sample, store_levels};
use crate::{WORD, rows};

/// The unit of time, in seconds. An hour of them fits in 16 bits.
pub(super) const TICK: f32 = 0.125;
/// A pixel has not changed while it stays within this many levels, and twice the noise.
const TOLERANCE: f32 = 8.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Stillness {
    /// The brightness of each pixel when it last changed.
    anchors: Vec<u8>,
    /// The ticks since then.
    ages: Vec<i16>,
}

impl Stillness {
    pub(super) fn new(layout: Layout) -> Self {
        let length = layout.padded_width() * layout.size.height;
        Self { anchors: vec![0; length], ages: vec![0; length] }
    }

    pub(super) fn fits(&self, layout: Layout) -> bool {
        [self.anchors.len(), self.ages.len()] == [layout.padded_width() * layout.size.height; 2]
    }

    /// Adds the whole ticks of `seconds` to the pixels that look as they did, given the `noise`, and
    /// starts the others again.
    pub(super) fn advance(
        &mut self,
        instructions: InstructionSet,
        picture: &Picture,
        seconds: f32,
        noise: f32,
    ) {
        let (ticks, tolerance) = ((seconds / TICK) as i16, (TOLERANCE + 2.0 * noise) as u8);
        let width = picture.layout().padded_width().max(1);
        let work = |(y, (anchors, ages))| {
            dispatch!(instructions.level(), simd => age(simd, picture.channel(y, 0), (anchors, ages), ticks, tolerance));
        };
        let Self { anchors, ages } = self;
        match rows::band(picture.size()) {
            Some(band) => {
                let rows =
                    anchors.par_chunks_exact_mut(width).zip(ages.par_chunks_exact_mut(width));
                rows.enumerate().with_min_len(band).for_each(work);
            }
            None => anchors
                .chunks_exact_mut(width)
                .zip(ages.chunks_exact_mut(width))
                .enumerate()
                .for_each(work),
        }
    }

    /// Makes `out` the pixels of `among` that have been still for `seconds`.
    pub(super) fn select(
        &self,
        instructions: InstructionSet,
        among: &Mask,
        seconds: f32,
        out: &mut Mask,
    ) {
        out.reset(among.size());
        let ticks = (seconds / TICK).ceil() as i16;
        dispatch!(instructions.level(), simd => self.compare(simd, among.words(), ticks, out.words_mut()));
    }

    #[simd]
    fn compare<S: Simd>(&self, simd: S, among: &[u64], ticks: i16, out: &mut [u64]) {
        let words = out.iter_mut().zip(among).zip(self.ages.chunks_exact(WORD));
        for ((out, among), ages) in words.filter(|((_, among), _)| **among != 0) {
            let low = Vector::from_slice(simd, &ages[..LANES]).simd_ge(ticks).to_bitmask();
            let high = Vector::from_slice(simd, &ages[LANES..]).simd_ge(ticks).to_bitmask();
            *out = among & (low | high << LANES);
        }
    }
}

#[simd]
fn age<S: Simd>(
    simd: S,
    luma: &[u8],
    (anchors, ages): (&mut [u8], &mut [i16]),
    ticks: i16,
    tolerance: u8,
) {
    for (block, ages) in ages.chunks_exact_mut(LANES).enumerate() {
        let [now, before] = load_sample(simd, [luma, anchors], block);
        let same: mask16x32<S> = (now - before).abs().simd_le(i16::from(tolerance) << MEAN_BITS);
        store_levels(same.select(before, now) >> MEAN_BITS, anchors, block);
        let older = Vector::from_slice(simd, ages).saturating_add(ticks);
        same.select(older, Vector::splat(simd, 0)).store_slice(ages);
    }
}
