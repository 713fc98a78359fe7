//! The model of the empty scene.

use fearless_simd::{mask16x32, prelude::*};
use fearless_simd_macros::simd;
use sagoma_core::{InstructionSet, Mask};
use serde::{Deserialize, Serialize};

use super::picture::{NEUTRAL, Picture};
use super::register::Response;
use crate::channels::dispatch_channels;
use crate::layout::Layout;
use crate::mixture::{LANES, MEAN_BITS, Mixture, Row, Rule, Vector, load_sample, store_levels};
use crate::{Error, WORD};

/// Gaussians for each pixel: enough for leaf, branch, sky and something new.
const COMPONENTS: usize = 4;
/// A new pixel on an edge gets a deviation of the step across it, halved this many times. That
/// forgives the part of a pixel by which the camera trembles.
const EDGE_HALVINGS: u32 = 2;

/// The deviation of a new component, as a distance between colours.
const INITIAL_DEVIATION: f32 = 6.0;
/// The deviation of a pixel whose colour is a guess.
const GUESSED_DEVIATION: f32 = 8.0;
/// The least deviation, which covers the flicker of compression in a scene without noise.
const LEAST_DEVIATION: f32 = 4.0;
/// Components are background until their weights add up to this.
const BACKGROUND_SHARE: f32 = 0.9;
/// Each frame teaches one row in this many.
const INTERLEAVE: u32 = 3;
/// A first picture counts as this many frames, while the model is too young for its learning rate.
const FIRST_WEIGHT: u32 = 4;
/// A model that has seen a whole clip counts as this many frames, which ends the quick start.
const SETTLED_FRAMES: u32 = 200;
/// Pixels this near to the foreground are not learned, since its outline is uncertain.
pub(super) const HALO: usize = 2;

/// What decides whether a pixel matches.
#[derive(Clone, Copy)]
pub(super) struct Sensitivity {
    /// In standard deviations.
    pub threshold: f32,
    /// No deviation is less than this.
    pub noise: f32,
}

impl Sensitivity {
    pub(super) fn rule(self) -> Rule {
        self.starting_at(INITIAL_DEVIATION)
    }

    pub(super) fn rule_for_a_guess(self) -> Rule {
        self.starting_at(GUESSED_DEVIATION)
    }

    fn starting_at(self, deviation: f32) -> Rule {
        let least = LEAST_DEVIATION.max(self.noise);
        Rule::new(self.threshold, deviation, least, BACKGROUND_SHARE).stressing_chroma()
    }
}

/// A mixture for each pixel, and the picture that their heaviest components make.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Background {
    pub mixture: Mixture,
    pub picture: Picture,
    frames: u32,
}

impl Background {
    pub(super) fn new(
        instructions: InstructionSet,
        picture: &Picture,
        sensitivity: Sensitivity,
    ) -> Self {
        let layout = picture.layout();
        let mut background =
            Self { mixture: Mixture::new(layout, COMPONENTS), picture: picture.clone(), frames: 0 };
        let mut all = Mask::new(layout.size);
        all.words_mut().fill(u64::MAX);
        background.replace(instructions, picture, &all, sensitivity.rule());
        background
    }

    pub(super) fn layout(&self) -> Layout {
        self.mixture.layout()
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        self.mixture.validate(COMPONENTS)?;
        Error::check_state("background", self.picture.fits(self.layout()))
    }

    /// Forgets the pixels of `part`, and takes them from `picture`.
    pub(super) fn replace(
        &mut self,
        instructions: InstructionSet,
        picture: &Picture,
        part: &Mask,
        rule: Rule,
    ) {
        for y in (0..part.size().height).filter(|&y| part.row(y).iter().any(|&word| word != 0)) {
            let (row, means) = (&mut self.mixture.row(y), self.picture.row_mut(y));
            let channels = picture.layout().channels();
            dispatch_channels!(
                instructions,
                channels,
                replace_row(row, means, (picture, y), part.row(y), &rule)
            );
        }
    }

    /// The number of frames learned.
    pub(super) fn frames(&self) -> u32 {
        self.frames
    }

    /// Ends the quick start.
    pub(super) fn settle(&mut self) {
        self.frames = SETTLED_FRAMES;
    }

    /// Learns all but the `spared` pixels of `picture`, in the rows whose turn it is. `rate` is the
    /// learning rate times the seconds since the last picture.
    pub(super) fn learn(
        &mut self,
        instructions: InstructionSet,
        (picture, spared): (&Picture, &Mask),
        rate: f32,
        sensitivity: Sensitivity,
    ) {
        // The count must keep moving, for the turns and the dither, long after the quick start.
        self.frames = self.frames.checked_add(1).unwrap_or(u32::MAX / 2);
        let (round, turn) = (self.frames / INTERLEAVE, self.frames % INTERLEAVE);
        let (share, quick_start) =
            (-(-rate * INTERLEAVE as f32).exp_m1(), 0.5 / (round + FIRST_WEIGHT) as f32);
        let (rule, channels) = (
            sensitivity.rule().learning(share.max(quick_start), round),
            picture.layout().channels(),
        );
        self.mixture.for_each_row(self.picture.bytes_mut(), |y, mut row, means| {
            if y as u32 % INTERLEAVE == turn {
                dispatch_channels!(
                    instructions,
                    channels,
                    learn_row(&mut row, means, (picture, y), spared.row(y), &rule)
                );
            }
        });
    }

    /// Becomes the same scene at another exposure.
    pub(super) fn expose(&mut self, Response { gain, offset }: Response) {
        let neutral = f32::from(NEUTRAL) * (1.0 - gain);
        self.mixture.remap(gain, [offset, neutral, neutral]);
        let layout = self.layout();
        for y in 0..layout.size.height {
            for (index, level) in self.picture.row_mut(y).iter_mut().enumerate() {
                *level = self.mixture.dominant(
                    index % layout.padded_width(),
                    y,
                    index / layout.padded_width(),
                );
            }
        }
    }
}

/// The bits of one block in a row of a mask.
#[inline(always)]
fn block_bits(words: &[u64], block: usize) -> u32 {
    (words[block * LANES / WORD] >> (block * LANES % WORD)) as u32
}

#[inline(always)]
fn store_means<S: Simd, const C: usize>(simd: S, row: &Row<'_>, means: &mut [u8], block: usize) {
    let width = means.len() / C;
    for (channel, mean) in row.dominant::<S, C>(simd, block).into_iter().enumerate() {
        let levels = mean.saturating_add(1 << (MEAN_BITS - 1)) >> MEAN_BITS;
        store_levels(levels, &mut means[channel * width..], block);
    }
}

#[simd]
fn replace_row<S: Simd, const C: usize>(
    simd: S,
    row: &mut Row<'_>,
    means: &mut [u8],
    (picture, y): (&Picture, usize),
    part: &[u64],
    rule: &Rule,
) {
    let size = picture.size();
    let [above, luma, below] =
        [y.max(1) - 1, y, (y + 1).min(size.height - 1)].map(|y| picture.channel(y, 0));
    for block in (0..part.len() * WORD / LANES).filter(|&block| block_bits(part, block) != 0) {
        let start = block * LANES;
        // The row from one pixel before the block to one after, as far as the frame reaches.
        let mut wide = [luma[(start + LANES).min(size.width - 1)]; LANES + 2];
        let seen = &luma[start..size.width.clamp(start, start + LANES)];
        wide[0] = luma[start.max(1) - 1];
        wide[1..=seen.len()].copy_from_slice(seen);
        let [left, right, above, below] =
            load_sample(simd, [&wide, &wide[2..], &above[start..], &below[start..]], 0);
        let edge = ((right - left).abs().max((below - above).abs()) >> (MEAN_BITS + EDGE_HALVINGS))
            .min(20);
        let variance = (edge * edge * 8)
            .saturating_add(Vector::splat(simd, rule.initial_variance))
            .min(rule.variance(f32::MAX));
        let chosen = mask16x32::from_bitmask(simd, block_bits(part, block).into());
        row.restart(block, &load_sample(simd, picture.row::<C>(y), block), variance, chosen);
        store_means::<S, C>(simd, row, means, block);
    }
}

#[simd]
fn learn_row<S: Simd, const C: usize>(
    simd: S,
    row: &mut Row<'_>,
    means: &mut [u8],
    (picture, y): (&Picture, usize),
    spared: &[u64],
    rule: &Rule,
) {
    let (channels, rule) = (picture.row::<C>(y), *rule);
    for block in 0..picture.size().width.div_ceil(LANES) {
        let learners = mask16x32::from_bitmask(simd, (!block_bits(spared, block)).into());
        row.update(block, &load_sample(simd, channels, block), learners, &rule);
        store_means::<S, C>(simd, row, means, block);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    #[test]
    fn all_but_the_spared_pixels_are_learned() {
        let (instructions, other) = (InstructionSet::default(), Rect { x: 110, ..BODY });
        let sensitivity = Sensitivity { threshold: 2.5, noise: 0.0 };
        let mut background = Background::new(instructions, &boxes(&[]), sensitivity);
        let (picture, spared) = (boxes(&[BODY, other]), mask(&[BODY]));
        (0..30).for_each(|_| background.learn(instructions, (&picture, &spared), 0.1, sensitivity));
        assert!(background.picture == boxes(&[other]));
    }
}
