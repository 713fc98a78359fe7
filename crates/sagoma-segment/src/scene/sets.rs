//! Masks and silhouettes as sets of pixels.

use sagoma_core::{Mask, Run, Silhouette};

use crate::WORD;

/// How many pixels of `runs` are set in `mask`, which must hold them.
pub(super) fn count_in(runs: impl IntoIterator<Item = Run>, mask: &Mask) -> usize {
    let mut count = 0;
    for run in runs {
        let (mut x, end, words) = (run.columns().start, run.columns().end, mask.row(run.row()));
        while x < end {
            let length = (end - x).min(WORD - x % WORD);
            count += (words[x / WORD] >> (x % WORD) << (WORD - length)).count_ones() as usize;
            x += length;
        }
    }
    count
}

/// The share of `blob` that is set in `mask`.
pub(super) fn share_in(blob: &Silhouette, mask: &Mask) -> f32 {
    count_in(blob.runs().iter().copied(), mask) as f32 / blob.area() as f32
}

/// How many pixels of `mask` are set within half the height of `blob` from its box.
pub(super) fn count_near(blob: &Silhouette, mask: &Mask) -> usize {
    let near = blob.bounds().grown(blob.bounds().height / 2, mask.size());
    count_in((near.y..near.bottom()).map(|y| Run::new(y, near.x..near.right())), mask)
}

pub(super) fn paint(blob: &Silhouette, mask: &mut Mask) {
    blob.runs().iter().for_each(|&run| mask.set_run(run, true));
}

/// Makes `mask` a copy of `other`, in the same memory.
pub(super) fn copy(mask: &mut Mask, other: &Mask) {
    mask.reset(other.size());
    add(mask, other);
}

pub(super) fn add(mask: &mut Mask, other: &Mask) {
    mask.words_mut().iter_mut().zip(other.words()).for_each(|(word, other)| *word |= other);
}

pub(super) fn intersect(mask: &mut Mask, other: &Mask) {
    mask.words_mut().iter_mut().zip(other.words()).for_each(|(word, other)| *word &= other);
}

/// Clears the outermost pixels.
pub(super) fn clear_border(mask: &mut Mask) {
    let size = mask.size();
    for y in 0..size.height {
        if y == 0 || y + 1 == size.height {
            mask.row_mut(y).fill(0);
        }
        mask.set(0, y, false);
        mask.set(size.width.wrapping_sub(1), y, false);
    }
}

pub(super) fn subtract(mask: &mut Mask, other: &Mask) {
    mask.words_mut().iter_mut().zip(other.words()).for_each(|(word, other)| *word &= !other);
}
