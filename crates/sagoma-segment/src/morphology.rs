//! Growing and shrinking a packed mask, 64 pixels to a word and several words to an instruction.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use sagoma_core::{InstructionSet, Mask, Size};

use crate::WORD;

/// Dilation, erosion, opening and closing by a square of side `2 radius + 1`, in place.
///
/// Pixels outside the mask take no part, so erosion does not eat in from the border. The time
/// grows with the logarithm of the radius. Keep the value to reuse its buffers.
///
/// ```
/// use sagoma_segment::Mask;
/// use sagoma_segment::Morphology;
///
/// let mut mask = Mask::from_picture(".###...
///                                    .###.#.
///                                    .###...");
/// Morphology::default().open(&mut mask, 1);
/// assert_eq!(mask, Mask::from_picture(".###... .###... .###..."));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Morphology {
    size: Size,
    /// For each word, the bits that are pixels.
    inside: Vec<u64>,
    /// For each word and one more, all ones unless it starts a row.
    joined: Vec<u64>,
    /// The words, with a blank one before and after.
    guarded: Vec<u64>,
    /// The words after the pass along the rows.
    widened: Vec<u64>,
    instructions: InstructionSet,
}

impl Morphology {
    /// Sets each pixel that has a set one within `radius`.
    pub fn dilate(&mut self, mask: &mut Mask, radius: usize) {
        self.spread(mask, radius, 0);
    }

    /// Clears each pixel that has a clear one within `radius`.
    pub fn erode(&mut self, mask: &mut Mask, radius: usize) {
        self.spread(mask, radius, u64::MAX);
    }

    /// Erodes, then dilates: removes specks and threads that the square does not fit in.
    pub fn open(&mut self, mask: &mut Mask, radius: usize) {
        self.erode(mask, radius);
        self.dilate(mask, radius);
    }

    /// Dilates, then erodes: fills cracks and holes that the square does not fit in.
    pub fn close(&mut self, mask: &mut Mask, radius: usize) {
        self.dilate(mask, radius);
        self.erode(mask, radius);
    }

    /// Spreads the pixels that differ from `blank`.
    fn spread(&mut self, mask: &mut Mask, radius: usize, blank: u64) {
        self.fit(mask);
        let radius = radius.min(self.size.width.max(self.size.height));
        // Only the rows within reach of a set pixel can change, or in erosion those that have one. The
        // clear row beyond those stands for all the others.
        let (length, words) = (mask.words_per_row(), mask.words_mut());
        let is_set = |word: &u64| *word != 0;
        let (Some(first), Some(last)) =
            (words.iter().position(is_set), words.iter().rposition(is_set))
        else {
            return;
        };
        let margin = if blank == 0 { radius } else { 1 };
        let end = words.len().min((last / length + 1 + margin) * length);
        let words = &mut words[(first / length).saturating_sub(margin) * length..end];
        let mut reached = 0;
        while reached < radius {
            let step = (reached + 1).min(radius - reached).min(WORD - 1);
            dispatch!(self.instructions.level(), simd => self.stride(simd, words, step, blank));
            reached += step;
        }
    }

    /// Spreads each pixel to the eight places that are `step` away.
    #[simd]
    fn stride<S: Simd>(&mut self, _: S, words: &mut [u64], step: usize, blank: u64) {
        let (count, down) = (words.len(), step * self.size.width.div_ceil(WORD));
        let inside = &self.inside[..count];
        let (joined, widened) = (&self.joined[..=count], &mut self.widened[..count]);
        let guarded = &mut self.guarded[..count + 2];
        for i in 0..count {
            guarded[i + 1] = (words[i] ^ blank) & inside[i];
        }
        for i in 0..count {
            let (left, word, right) = (guarded[i], guarded[i + 1], guarded[i + 2]);
            let carried =
                (left & joined[i]) >> (WORD - step) | (right & joined[i + 1]) << (WORD - step);
            widened[i] = word | word << step | word >> step | carried;
        }
        // Rows too near the top or the bottom stand in for the neighbour that they lack.
        let (top, bottom) = (down.min(count), count.saturating_sub(down));
        let cuts = [0, top.min(bottom), top.max(bottom), count];
        for (start, end) in cuts.into_iter().zip(cuts.into_iter().skip(1)) {
            let above = &widened[if start >= down { start - down } else { start }..];
            let below = &widened[if end <= bottom && start < end { start + down } else { start }..];
            let sources = widened[start..end].iter().zip(above).zip(below).zip(&inside[start..]);
            for (word, (((own, above), below), inside)) in words[start..end].iter_mut().zip(sources)
            {
                *word = ((own | above | below) ^ blank) & inside;
            }
        }
    }

    fn fit(&mut self, mask: &Mask) {
        if self.size == mask.size() {
            return;
        }
        let (count, per_row) = (mask.words().len(), mask.words_per_row().max(1));
        let last = u64::MAX >> (mask.size().width.wrapping_neg() % WORD);
        self.size = mask.size();
        self.inside = (1..=count).map(|i| if i % per_row == 0 { last } else { u64::MAX }).collect();
        self.joined = (0..=count).map(|i| if i % per_row == 0 { 0 } else { u64::MAX }).collect();
        (self.guarded, self.widened) = (vec![0; count + 2], vec![0; count]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::{Rect, strategies};

    use super::*;

    fn has_near(mask: &Mask, x: usize, y: usize, radius: usize, value: bool) -> bool {
        let near = Rect::new(x, y, 1, 1).grown(radius, mask.size());
        (near.y..near.bottom()).any(|y| (near.x..near.right()).any(|x| mask.get(x, y) == value))
    }

    proptest! {
        #![proptest_config(strategies::seeded(128))]

        #[test]
        fn matches_its_twin(
            mask in strategies::mask(Size::new(200, 12)),
            radius in prop_oneof![4 => 0..6_usize, 1 => 0..220_usize],
        ) {
            let dilated = Mask::from_fn(mask.size(), |x, y| has_near(&mask, x, y, radius, true));
            let eroded = Mask::from_fn(mask.size(), |x, y| !has_near(&mask, x, y, radius, false));
            for instructions in InstructionSet::available() {
                let mut morphology = Morphology { instructions, ..Morphology::default() };
                let (mut grown, mut shrunk) = (mask.clone(), mask.clone());
                morphology.dilate(&mut grown, radius);
                morphology.erode(&mut shrunk, radius);
                prop_assert_eq!((&grown, &shrunk), (&dilated, &eroded), "{}", instructions);
            }
        }
    }
}
