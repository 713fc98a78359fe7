//! Following a camera that shakes or drifts by a few pixels.

use fearless_simd::{dispatch, prelude::*, u8x64, u16x32};
use fearless_simd_macros::simd;
use sagoma_core::{InstructionSet, Mask, Run, Size};
use serde::{Deserialize, Serialize};

use crate::WORD;
use crate::scene::picture::Picture;

/// Strips of 64 pixels that are compared, in a grid of this many rows and columns.
const STRIPS: (usize, usize) = (16, 3);
/// The longest jump between frames, in pixels.
const JUMP: isize = 4;
/// The farthest that the view may wander, as a share of the frame's shorter side.
const MOST_DRIFT: usize = 16;
/// A pixel's difference counts up to this many levels, so that people weigh little.
const MOST_DIFFERENCE: u8 = 24;
/// A strip votes for a new offset that cuts its difference by one part in this many.
const LEAST_GAIN: u32 = 8;
/// A new offset needs this many votes in every column, which one person cannot be in.
const VOTES_PER_COLUMN: usize = 2;
/// Or, where one side of the scene is blank, this many in all.
const VOTES_IN_ALL: usize = STRIPS.0 + 2;

/// Where the background's origin lies in the current frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Offset {
    x: isize,
    y: isize,
}

impl Offset {
    fn limit(size: Size) -> usize {
        size.width.min(size.height) / MOST_DRIFT
    }

    pub(super) fn fits(self, size: Size) -> bool {
        self.x.unsigned_abs().max(self.y.unsigned_abs()) <= Self::limit(size)
    }

    /// Where a pixel of the background is in the frame, if it is in view.
    #[inline]
    pub(super) fn apply(self, x: usize, y: usize, size: Size) -> Option<(usize, usize)> {
        let (x, y) = (x.wrapping_add_signed(self.x), y.wrapping_add_signed(self.y));
        (x < size.width && y < size.height).then_some((x, y))
    }

    /// Moves to the nearby offset at which `picture` fits `background` best, if that is clearly
    /// better than staying.
    pub(super) fn follow(
        &mut self,
        instructions: InstructionSet,
        picture: &Picture,
        background: &Picture,
    ) {
        let size = picture.size();
        if size.width >= WORD + 2 * Self::limit(size) && Self::limit(size) > 0 {
            *self =
                dispatch!(instructions.level(), simd => search(simd, *self, picture, background));
        }
    }

    /// Moves `picture` onto the background, which also fills the edge that is out of view.
    pub(super) fn align(self, picture: &mut Picture, background: &Picture) {
        if self == Self::default() {
            return;
        }
        let (layout, length) = (picture.layout(), picture.bytes().len());
        let (size, width) = (layout.size, layout.padded_width());
        let step = self.y * (width * layout.channels()) as isize + self.x;
        let (from, to) = (step.max(0).unsigned_abs(), step.min(0).unsigned_abs());
        picture.bytes_mut().copy_within(from..length - to, to);
        let edge = if self.x < 0 {
            0..self.x.unsigned_abs()
        } else {
            size.width - self.x.unsigned_abs()..size.width
        };
        for y in 0..size.height {
            let unseen =
                if y.wrapping_add_signed(self.y) < size.height { edge.clone() } else { 0..width };
            for (channel, row) in picture.row_mut(y).chunks_exact_mut(width).enumerate() {
                row[unseen.clone()]
                    .copy_from_slice(&background.channel(y, channel)[unseen.clone()]);
            }
        }
    }

    /// Makes `out` the mask in the frame's own coordinates.
    pub(super) fn restore(self, mask: &Mask, out: &mut Mask) {
        out.reset(mask.size());
        if self == Self::default() {
            return out.words_mut().copy_from_slice(mask.words());
        }
        for run in mask.runs() {
            let [start, end] =
                [run.columns().start, run.columns().end].map(|x| x.saturating_add_signed(self.x));
            out.set_run(Run::new(run.row().wrapping_add_signed(self.y), start..end), true);
        }
    }
}

#[simd]
fn search<S: Simd>(simd: S, current: Offset, picture: &Picture, background: &Picture) -> Offset {
    const COUNT: usize = STRIPS.0 * STRIPS.1;
    let (size, margin) = (picture.size(), Offset::limit(picture.size()));
    let stride = picture.layout().padded_width() * picture.layout().channels();
    let starts: [usize; COUNT] = std::array::from_fn(|index| {
        let y = margin + (size.height - 2 * margin) * index / COUNT;
        y * stride + margin + (size.width - 2 * margin - WORD) * (index % STRIPS.1) / (STRIPS.1 - 1)
    });
    let step = |offset: Offset| offset.y * stride as isize + offset.x;
    let pictures = (picture.bytes(), background.bytes());

    let (mut best, mut least) = (current, u32::MAX);
    for y in current.y - JUMP..=current.y + JUMP {
        for x in current.x - JUMP..=current.x + JUMP {
            let offset = Offset { x, y };
            if offset.fits(size) {
                let cost = difference(simd, pictures, &starts, step(offset));
                if cost < least {
                    (best, least) = (offset, cost);
                }
            }
        }
    }
    let mut votes = [0; STRIPS.1];
    for (index, start) in starts.into_iter().enumerate() {
        let before = difference(simd, pictures, &[start], step(current));
        let after = difference(simd, pictures, &[start], step(best));
        votes[index % STRIPS.1] += usize::from(after < before - before / LEAST_GAIN);
    }
    let is_everywhere = votes.iter().all(|&count| count >= VOTES_PER_COLUMN);
    if is_everywhere || votes.iter().sum::<usize>() >= VOTES_IN_ALL { best } else { current }
}

/// The capped differences in brightness over the strips at `starts`, with the picture moved by
/// `step` bytes.
#[inline(always)]
fn difference<S: Simd>(
    simd: S,
    (picture, background): (&[u8], &[u8]),
    starts: &[usize],
    step: isize,
) -> u32 {
    let mut sum = u16x32::splat(simd, 0);
    for &start in starts {
        let now = u8x64::from_slice(simd, &picture[start.wrapping_add_signed(step)..][..WORD]);
        let before = u8x64::from_slice(simd, &background[start..][..WORD]);
        sum += (now.max(before) - now.min(before)).min(MOST_DIFFERENCE).pairwise_widening_add();
    }
    sum.pairwise_widening_add().reduce_sum()
}
