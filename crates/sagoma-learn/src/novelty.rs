//! Novelty scores: how far a sample lies from the known samples of each class.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::linfa_traits::learner;
use crate::stored::stored;
use crate::{Error, NearestParams, NearestTemplate, balanced_subset, check, quantile};

/// The settings of a [`Novelty`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NoveltyParams {
    /// The most samples that are kept, shared evenly among the classes. It bounds the size of the
    /// model and the time of a score. Each class keeps at least one.
    pub exemplars: usize,
    /// The most cells in all the kept samples, which bounds the same for long samples.
    pub cells: usize,
    /// A class's spacing is the median over at most this many of its samples.
    pub probes: usize,
    /// From 0 to 1: how far each class's spacing, which rests on few groups, is shrunk towards the
    /// median of all classes.
    pub shrinkage: f32,
}

impl Default for NoveltyParams {
    fn default() -> Self {
        Self { exemplars: 3000, cells: 1 << 20, probes: 32, shrinkage: 0.5 }
    }
}

impl NoveltyParams {
    fn validate(&self) -> Result<(), Error> {
        check::at_least_one("exemplars", self.exemplars)?;
        check::at_least_one("cells", self.cells)?;
        check::at_least_one("probes", self.probes)?;
        let is_share = (0.0..=1.0).contains(&self.shrinkage);
        check::setting("shrinkage", self.shrinkage, "from 0 to 1", is_share)
    }

    /// Learns from independent samples.
    pub fn train(&self, samples: ArrayView2<'_, f32>, labels: &[usize]) -> Result<Novelty, Error> {
        self.train_in_groups(samples, labels, &Vec::from_iter(0..labels.len()))
    }

    /// Learns from samples in groups, such as subjects. Spacings are measured between groups, so
    /// near copies within one group do not make every new sample look novel.
    pub fn train_in_groups(
        &self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        groups: &[usize],
    ) -> Result<Novelty, Error> {
        self.validate()?;
        let classes = check::labelled(samples, labels)?;
        check::count("groups", labels.len(), groups.len())?;
        let kept = balanced_subset(labels, self.exemplars.min(self.cells / samples.ncols()));

        let spacing = |class: usize| {
            let members = Vec::from_iter(kept.iter().copied().filter(|&i| labels[i] == class));
            let to_other_groups = |&probe: &usize| {
                let others = members.iter().filter(|&&i| groups[i] != groups[probe]);
                let distance =
                    |&i: &usize| (&samples.row(i) - &samples.row(probe)).pow2().sum().sqrt();
                others.map(distance).reduce(f32::min)
            };
            let probes = members.iter().step_by(members.len().div_ceil(self.probes).max(1));
            quantile(probes.filter_map(to_other_groups).collect(), 0.5).filter(|d| d.is_normal())
        };
        let own: Vec<Option<f32>> = (0..classes).map(spacing).collect();
        let spread = || samples.var_axis(Axis(0), 0.0).sum().sqrt().max(f32::EPSILON);
        let usual = quantile(own.iter().flatten().copied().collect(), 0.5).unwrap_or_else(spread);
        let shrunk = |own: &Option<f32>| {
            (1.0 - self.shrinkage) * own.unwrap_or(usual) + self.shrinkage * usual
        };

        let labels = Vec::from_iter(kept.iter().map(|&row| labels[row]));
        let nearest =
            NearestParams::default().train(samples.select(Axis(0), &kept).view(), &labels);
        Novelty::from_parts(NoveltyParts {
            nearest: nearest?,
            spacings: own.iter().map(shrunk).collect(),
        })
    }
}

/// What a [`Novelty`] has learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NoveltyParts {
    /// The kept samples.
    pub nearest: NearestTemplate,
    /// For each class, the usual distance from a sample to the nearest one in another group.
    pub spacings: Array1<f32>,
}

/// Nearest-neighbour novelty scores, for open-set recognition with any classifier.
///
/// The score for class `c` is the distance to the nearest kept sample of `c`, over the spacing of
/// `c`. A new sample of that class scores about 1. Look up the class that your classifier chose,
/// and reject the sample if its score is above a [`quantile`] of those of held-out samples.
///
/// It is computed directly, so it has no seed and nothing to converge.
///
/// ```
/// use ndarray::array;
/// use sagoma_learn::NoveltyParams;
///
/// let samples = array![[0.0], [2.0], [10.0], [12.0]];
/// let novelty = NoveltyParams::default().train(samples.view(), &[0, 0, 1, 1])?;
/// assert_eq!(novelty.scores(array![[3.0], [40.0]].view())?, array![[0.5, 3.5], [19.0, 14.0]]);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Novelty {
    parts: NoveltyParts,
}

impl Novelty {
    /// Checks stored parts.
    pub fn from_parts(parts: NoveltyParts) -> Result<Self, Error> {
        check::count("spacings", parts.nearest.classes(), parts.spacings.len())?;
        parts.spacings.iter().try_for_each(|&spacing| check::positive("spacing", spacing))?;
        Ok(Self { parts })
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.parts.nearest.classes()
    }

    /// The length of a sample.
    pub fn features(&self) -> usize {
        self.parts.nearest.features()
    }

    /// The novelty of each row to each class: finite, and from 0 up.
    pub fn scores(&self, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        let ratios = self.parts.nearest.decision_values(samples)? / &self.parts.spacings;
        Ok(ratios.mapv_into(|ratio| ratio.abs().min(f32::MAX)))
    }
}

stored!(Novelty, NoveltyParts);
learner!(NoveltyParams => Novelty, linfa::dataset::AsSingleTargets<Elem = usize>, |params, set| {
    params.train(set.records.view(), &set.targets.as_single_targets().to_vec())
});

#[cfg(test)]
mod tests {
    use ndarray::array;
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;
    use crate::testing::{assert_close, clumps, uniform};

    #[test]
    fn spacings_are_measured_between_groups_and_shrunk_towards_their_median() {
        let samples = array![[0.0], [0.25], [2.25], [2.5], [10.0], [16.0]];
        let (labels, groups) = ([0, 0, 0, 0, 1, 1], [0, 0, 1, 1, 0, 1]);
        let spacings = |shrinkage| {
            let params = NoveltyParams { shrinkage, ..NoveltyParams::default() };
            params.train_in_groups(samples.view(), &labels, &groups).unwrap().parts.spacings
        };
        assert_eq!(spacings(0.0), array![2.125, 6.0]);
        assert_eq!(spacings(1.0), array![4.0625, 4.0625]);
    }

    #[test]
    fn both_budgets_bound_the_model() {
        let (samples, labels) = clumps(90, 4, 3, 0);
        for (exemplars, cells, kept) in [(12, 999, 12), (999, 24, 6), (1, 1, 3)] {
            let params = NoveltyParams { exemplars, cells, ..NoveltyParams::default() };
            let novelty = params.train(samples.view(), &labels).unwrap();
            assert_eq!(novelty.parts.nearest.parts().labels.len(), kept);
        }
    }

    proptest! {
        #![proptest_config(strategies::seeded(16))]

        #[test]
        fn scores_do_not_depend_on_the_unit(power in -6..6, seed: u64) {
            let ((samples, labels), unseen) = (clumps(30, 4, 3, seed), uniform(5, 4, !seed));
            let [plain, scaled] = [1.0, 10.0_f32.powi(power)].map(|unit| {
                let novelty = NoveltyParams::default().train((&samples * unit).view(), &labels);
                novelty.unwrap().scores((&unseen * unit).view()).unwrap()
            });
            assert_close(plain.view(), scaled.view(), 1e-3);
        }
    }
}
