//! How far a sample lies from what its class is known to look like.

use ndarray::{ArrayView1, ArrayView2, Axis};
use sagoma_core::{Classifier, Scores};
use sagoma_learn::{NearestParams, NearestParts, NearestTemplate};
use serde::{Deserialize, Serialize};

use super::Lesson;
use super::rows::{picked, thinned};
use crate::Error;
use crate::head::quantile;

/// Bounds the size of a model and the time of a judgement.
pub(super) const MOST_EXEMPLARS: usize = 3000;
/// The same for long vectors: 4 MB of them.
const MOST_CELLS: usize = 1 << 20;
/// Enough exemplars of a class to take the median of their gaps.
const MOST_PROBES: usize = 32;

/// Training vectors, and how far apart those of each class usually lie.
#[derive(Clone, Debug)]
pub(super) struct Exemplars {
    nearest: NearestTemplate,
    gaps: Vec<f32>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct StoredExemplars {
    nearest: NearestParts,
    gaps: Vec<f32>,
}

impl Exemplars {
    /// Keeps `vectors`, which has a row for each sample of the lesson.
    pub(super) fn fit<S>(
        vectors: ArrayView2<'_, f32>,
        lesson: &Lesson<'_, S>,
    ) -> Result<Self, Error> {
        let kept = thinned(&lesson.labels, MOST_EXEMPLARS.min(MOST_CELLS / vectors.ncols().max(1)));
        let gap = |class: usize| {
            let members =
                Vec::from_iter(kept.iter().copied().filter(|&i| lesson.labels[i] == class));
            let to_strangers = |&probe: &usize| {
                let strangers =
                    members.iter().filter(|&&i| lesson.groups[i] != lesson.groups[probe]);
                let distance =
                    |&i: &usize| (&vectors.row(i) - &vectors.row(probe)).pow2().sum().sqrt();
                strangers.map(distance).reduce(f32::min)
            };
            let probes = members.iter().step_by(members.len().div_ceil(MOST_PROBES));
            quantile(probes.filter_map(to_strangers).collect(), 0.5).filter(|gap| gap.is_normal())
        };
        // A class's own gap rests on few people, so it is drawn halfway to that of all classes.
        let own: Vec<Option<f32>> = (0..lesson.classes).map(gap).collect();
        let usual = quantile(own.iter().flatten().copied().collect(), 0.5);
        let spread = || vectors.var_axis(Axis(0), 0.0).sum().sqrt().max(f32::EPSILON);
        let usual = usual.unwrap_or_else(spread);
        let gaps = own.iter().map(|gap| f32::midpoint(gap.unwrap_or(usual), usual)).collect();

        let (vectors, labels) = (vectors.select(Axis(0), &kept), picked(&lesson.labels, &kept));
        Ok(Self { nearest: NearestParams::default().train(vectors.view(), &labels)?, gaps })
    }

    /// Minus the distance to the nearest exemplar of each class.
    pub(super) fn scores(&self, vector: ArrayView1<'_, f32>) -> Result<Scores, Error> {
        Ok(self.nearest.scores(&vector.to_vec())?)
    }

    /// The distance to the class that `scores` favour, as a multiple of the usual distance between
    /// different people who do it.
    pub(super) fn strangeness(
        &self,
        vector: ArrayView1<'_, f32>,
        scores: &Scores,
    ) -> Result<f32, Error> {
        let class = scores.best().unwrap_or(0);
        Ok(-self.scores(vector)?[class] / self.gaps[class])
    }

    pub(super) fn store(&self) -> StoredExemplars {
        StoredExemplars { nearest: self.nearest.parts().clone(), gaps: self.gaps.clone() }
    }

    pub(super) fn restore(
        stored: StoredExemplars,
        features: usize,
        classes: usize,
    ) -> Result<Self, Error> {
        let (nearest, gaps) = (NearestTemplate::from_parts(stored.nearest)?, stored.gaps);
        let fits =
            [nearest.features(), nearest.classes(), gaps.len()] == [features, classes, classes];
        if !(fits && gaps.iter().all(|&gap| gap > 0.0 && gap.is_normal())) {
            return Err(Error::damaged("its exemplars do not fit its actions"));
        }
        Ok(Self { nearest, gaps })
    }
}
