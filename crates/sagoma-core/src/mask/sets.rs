//! Masks as sets of pixels.

use super::{Mask, WORD};
use crate::{Rect, Run, Silhouette};

/// Set operations. A mask keeps its size, and the other is laid over it from the top left corner.
///
/// ```
/// use sagoma_core::Mask;
///
/// let mut mask = Mask::from_picture("##..");
/// mask.union_with(&Mask::from_picture(".##."));
/// mask.subtract(&Mask::from_picture("#"));
/// assert_eq!(mask, Mask::from_picture(".##."));
/// mask.intersect_with(&Mask::from_picture("..##"));
/// assert_eq!(mask, Mask::from_picture("..#."));
/// ```
impl Mask {
    /// Sets the pixels that are set in `other`.
    pub fn union_with(&mut self, other: &Self) {
        self.combine(other, |own, other| own | other);
    }

    /// Clears the pixels that are not set in `other`.
    pub fn intersect_with(&mut self, other: &Self) {
        self.combine(other, |own, other| own & other);
    }

    /// Clears the pixels that are set in `other`.
    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, |own, other| own & !other);
    }

    /// Sets or clears the pixels of a silhouette.
    pub fn set_silhouette(&mut self, silhouette: &Silhouette, value: bool) {
        silhouette.runs().iter().for_each(|&run| self.set_run(run, value));
    }

    /// Sets or clears the pixels of a box.
    pub fn set_rect(&mut self, rect: Rect, value: bool) {
        self.runs_of(rect).for_each(|run| self.set_run(run, value));
    }

    /// How many pixels of a silhouette are set.
    pub fn count_in(&self, silhouette: &Silhouette) -> usize {
        silhouette.runs().iter().map(|&run| self.count_in_run(run)).sum()
    }

    /// How many pixels of a box are set.
    pub fn count_in_rect(&self, rect: Rect) -> usize {
        self.runs_of(rect).map(|run| self.count_in_run(run)).sum()
    }

    /// The share of a silhouette's pixels that are set; 0 if it has none.
    pub fn share_of(&self, silhouette: &Silhouette) -> f32 {
        self.count_in(silhouette) as f32 / silhouette.area().max(1) as f32
    }

    fn runs_of(&self, rect: Rect) -> impl Iterator<Item = Run> + use<> {
        let rect = rect.intersection(self.size.into());
        let rows = if rect.width == 0 { 0..0 } else { rect.y..rect.bottom() };
        rows.map(move |y| Run::new(y, rect.x..rect.right()))
    }

    #[inline]
    fn count_in_run(&self, run: Run) -> usize {
        if run.row() >= self.size.height {
            return 0;
        }
        let (mut x, end) = (run.columns().start, run.columns().end.min(self.size.width));
        let (words, mut count) = (self.row(run.row()), 0);
        while x < end {
            let length = (end - x).min(WORD - x % WORD);
            count += (words[x / WORD] >> (x % WORD) << (WORD - length)).count_ones() as usize;
            x += length;
        }
        count
    }

    #[inline(always)]
    fn combine(&mut self, other: &Self, operation: impl Fn(u64, u64) -> u64) {
        if self.size == other.size {
            let pairs = self.words.iter_mut().zip(&other.words);
            return pairs.for_each(|(own, &other)| *own = operation(*own, other));
        }
        for y in 0..self.size.height {
            let others = if y < other.size.height { other.row(y) } else { &[] };
            for (index, own) in self.row_mut(y).iter_mut().enumerate() {
                *own = operation(*own, others.get(index).copied().unwrap_or(0));
            }
        }
        self.clear_padding();
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Size, strategies};

    proptest! {
        #![proptest_config(strategies::seeded(128))]

        #[test]
        fn match_their_twins(
            mask in strategies::mask(Size::new(140, 4)),
            other in strategies::mask(Size::new(140, 4)),
        ) {
            let same_size = Mask::from_fn(mask.size(), |x, y| other.get(x, y));
            for other in [&other, &same_size] {
                let twin = |rule: fn(bool, bool) -> bool| {
                    Mask::from_fn(mask.size(), |x, y| rule(mask.get(x, y), other.get(x, y)))
                };
                let changed = |change: &dyn Fn(&mut Mask)| {
                    let mut copy = mask.clone();
                    change(&mut copy);
                    copy
                };
                let (blob, both) = (Silhouette::from_mask(other), twin(|a, b| a && b));
                prop_assert_eq!(changed(&|mask| mask.union_with(other)), twin(|a, b| a || b));
                prop_assert_eq!(changed(&|mask| mask.subtract(other)), twin(|a, b| a && !b));
                prop_assert_eq!(&changed(&|mask| mask.intersect_with(other)), &both);
                prop_assert_eq!(changed(&|mask| mask.set_silhouette(&blob, true)), twin(|a, b| a || b));
                prop_assert_eq!(mask.count_in(&blob), both.count());
                let outside = changed(&|mask| mask.set_rect(blob.bounds(), false));
                prop_assert_eq!(outside.count() + mask.count_in_rect(blob.bounds()), mask.count());
                prop_assert_eq!(outside.count_in(&blob), 0);
            }
        }
    }
}
