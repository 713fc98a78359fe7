//! Horizontal-flip augmentation, for the actions that it leaves the same.
//!
//! Someone who walked left in training should be recognised walking right. But if "walk left" and
//! "walk right" are both actions, the mirror image of one is the other, and must not be learnt.

use ndarray::{Array2, ArrayView2, Axis};
use sagoma_learn::{NearestParams, balanced_subset};

use super::Lesson;
use super::rows::picked;
use crate::Error;

/// Enough samples to tell whether their actions have a side, at a cost that stays small.
const MOST_PROBES: usize = 600;
/// A copy has turned into another action if it is nearer to one than this share of its distance
/// from its own, and of its original's distance from any other.
const CONFUSION_RATIO: f32 = 0.8;

impl<'a, S> Lesson<'a, S> {
    /// The samples followed by `copies`, which holds the mirror image of each or is empty.
    pub(super) fn with_copies(&self, copies: &'a [S]) -> Self {
        let count = self.samples.len() + copies.len();
        let twice = |values: &[usize]| values.iter().cycle().take(count).copied().collect();
        let opposite = |view: &Option<usize>| {
            let angle = (360 - self.angles[(*view)?]) % 360;
            self.angles.iter().position(|&other| other == angle)
        };
        let views = self.view_labels.iter().copied().chain(self.view_labels.iter().map(opposite));
        Self {
            samples: self.samples.iter().copied().chain(copies).collect(),
            labels: twice(&self.labels),
            groups: twice(&self.groups),
            view_labels: views.take(count).collect(),
            angles: self.angles.clone(),
            names: Vec::new(),
            ..*self
        }
    }

    /// Drops the copies of each action that mirroring mostly turns into another. The first
    /// `originals` samples are real, and `vectors` has a row for every sample.
    pub(super) fn without_misleading_copies(
        self,
        originals: usize,
        vectors: Array2<f32>,
    ) -> Result<(Self, Array2<f32>), Error> {
        if self.samples.len() == originals {
            return Ok((self, vectors));
        }
        let (real, copies) = vectors.view().split_at(Axis(0), originals);
        let chiral = is_chiral(real, copies, &self.labels[..originals])?;
        let helps = |&index: &usize| index < originals || !chiral[self.labels[index]];
        let kept = Vec::from_iter((0..self.samples.len()).filter(helps));
        Ok((self.part(&kept).0, vectors.select(Axis(0), &kept)))
    }
}

/// For each class, whether it is chiral: most of its mirrored copies look like another class.
fn is_chiral(
    real: ArrayView2<'_, f32>,
    copies: ArrayView2<'_, f32>,
    labels: &[usize],
) -> Result<Vec<bool>, Error> {
    let probes = balanced_subset(labels, MOST_PROBES);
    let (real, labels) = (real.select(Axis(0), &probes), picked(labels, &probes));
    let nearest = NearestParams::default().train(real.view(), &labels)?;
    let before = -nearest.decision_values(real.view())?;
    let after = -nearest.decision_values(copies.select(Axis(0), &probes).view())?;

    let mut balance = vec![0; nearest.classes()];
    for (probe, &class) in labels.iter().enumerate() {
        let to_others = |distances: &Array2<f32>| {
            let others = (0..nearest.classes()).filter(|&other| other != class);
            others.map(|other| distances[[probe, other]]).fold(f32::MAX, f32::min)
        };
        let turned =
            to_others(&after) < CONFUSION_RATIO * after[[probe, class]].min(to_others(&before));
        balance[class] += if turned { 1 } else { -1 };
    }
    Ok(balance.into_iter().map(|balance| balance > 0).collect())
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn only_actions_that_mirror_into_each_other_have_a_side() {
        // Speed to the right, and height: walk left, walk right, run right, and bend on the spot.
        let real = array![[-1.0, 2.0], [1.1, 2.0], [3.0, 2.0], [0.0, 1.0]];
        let copies = &real * &array![-1.0, 1.0];
        assert_eq!(
            is_chiral(real.view(), copies.view(), &[0, 1, 2, 3]).unwrap(),
            [true, true, false, false]
        );
    }
}
