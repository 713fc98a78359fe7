//! The masks of the last two seconds, which show what repeats.

use sagoma_core::{Mask, Silhouette, Size};
use serde::{Deserialize, Serialize};

/// Masks kept.
pub(crate) const LENGTH: usize = 16;
/// Fewer masks than this cannot show a repetition.
const FEWEST_MASKS: usize = 4;
/// An area repeats if it rises and falls by this many times its range: more than one coming and going.
const REPEATS: f32 = 2.5;

/// Up to [`LENGTH`] masks, the oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct History(Vec<Mask>);

impl History {
    pub(crate) fn fits(&self, size: Size) -> bool {
        self.0.len() <= LENGTH && self.0.iter().all(|mask| mask.size() == size)
    }

    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    pub(crate) fn record(&mut self, foreground: &Mask) {
        let mut mask = if self.0.len() == LENGTH { self.0.remove(0) } else { Mask::default() };
        mask.clone_from(foreground);
        self.0.push(mask);
    }

    /// Fills `sweep`, and tells whether there are enough masks to judge by.
    pub(crate) fn sweep(&self, sweep: &mut Sweep) -> bool {
        if self.0.len() < FEWEST_MASKS {
            return false;
        }
        for (half, masks) in sweep.halves.iter_mut().zip(self.0.chunks(self.0.len().div_ceil(2))) {
            half.clone_from(&masks[0]);
            masks[1..].iter().for_each(|mask| half.union_with(mask));
        }
        sweep.all.clone_from(&sweep.halves[0]);
        sweep.all.union_with(&sweep.halves[1]);
        true
    }

    /// How much of `place` each mask covers.
    pub(crate) fn areas(&self, place: &Silhouette) -> Areas {
        let area = |index: usize| self.0.get(index).map_or(0, |mask| mask.count_in(place)) as f32;
        Areas { each: std::array::from_fn(area), count: self.0.len() }
    }
}

/// The union of the masks, and of their earlier and later half.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sweep {
    pub all: Mask,
    pub halves: [Mask; 2],
}

/// An area for each mask.
pub(crate) struct Areas {
    each: [f32; LENGTH],
    count: usize,
}

impl Areas {
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = f32> {
        self.each[..self.count].iter().copied()
    }

    pub(crate) fn most(&self) -> f32 {
        self.iter().fold(0.0, f32::max)
    }

    pub(crate) fn least(&self) -> f32 {
        self.iter().fold(f32::MAX, f32::min)
    }

    pub(crate) fn repeats(&self) -> bool {
        let travel: f32 = self.iter().zip(self.iter().skip(1)).map(|(a, b)| (a - b).abs()).sum();
        travel > REPEATS * (self.most() - self.least())
    }
}

/// The history of [`LENGTH`] masks, and its sweep.
#[cfg(test)]
pub(crate) fn of(mask: impl Fn(usize) -> Mask) -> (History, Sweep) {
    let (history, mut sweep) = (History((0..LENGTH).map(mask).collect()), Sweep::default());
    assert!(history.sweep(&mut sweep));
    (history, sweep)
}
