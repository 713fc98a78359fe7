//! Each training sample's response without its group, from the workings of one fit.

use ndarray::{Array1, Array2, Axis};

use super::fit::members_by;
use super::landmarks::Distances;
use super::solve::{InverseRoot, product};
use super::{Response, Ridge};
use crate::Error;

/// The workings of a fit in which every sample is a landmark.
pub(super) struct Exact {
    pub(super) root: InverseRoot,
    pub(super) weights: Array2<f64>,
    pub(super) targets: Array2<f64>,
    pub(super) nearest: Array2<f32>,
}

impl Exact {
    pub(super) fn held_out(
        &self,
        model: &Ridge,
        labels: &[usize],
        groups: &[usize],
    ) -> Result<Vec<Option<Response>>, Error> {
        let mut responses = vec![None; labels.len()];
        for (group, members) in members_by(groups) {
            // Leaving a group out leaves the residuals (G_gg)⁻¹ α_g, where G is the system's inverse.
            let columns = self.root.0.select(Axis(1), &members);
            let block = InverseRoot::of(product(columns.t(), columns.view()).view())?;
            let residuals = block.solve(self.weights.select(Axis(0), &members).view());
            let usable = |j: usize| groups[j] != group;
            for (&i, residual) in members.iter().zip(residuals.rows()) {
                if (0..labels.len()).any(|j| usable(j) && labels[j] == labels[i]) {
                    let scores =
                        (&self.targets.row(i) - &residual).iter().map(|&s| s as f32).collect();
                    responses[i] = Some(model.respond(scores, self.nearest.row(i), usable));
                }
            }
        }
        Ok(responses)
    }
}

/// Some samples' indices, in order, and their distances from the landmarks.
type Batch = (Vec<usize>, Distances);

/// One fold's terms of the normal equations, and its samples.
struct Terms {
    /// KᵀWK.
    left: Array2<f64>,
    /// KᵀWY.
    right: Array2<f64>,
    batches: Vec<Batch>,
}

/// The normal equations (KᵀWK + λ K_zz) α = KᵀWY, summed fold by fold so that any can be left out
/// without measuring a distance again.
pub(super) struct Folded {
    /// λ K_zz.
    penalty: Array2<f64>,
    /// The sample that each landmark is.
    landmarks: Vec<usize>,
    folds: Vec<Terms>,
}

impl Folded {
    pub(super) fn new(penalty: Array2<f64>, landmarks: Vec<usize>) -> Self {
        Self { penalty, landmarks, folds: Vec::new() }
    }

    /// Adds a fold. Its distances are kept only if it is to be tested.
    pub(super) fn add(
        &mut self,
        batches: impl Iterator<Item = Batch>,
        gamma: f32,
        (importance, targets): (&Array1<f64>, &Array2<f64>),
        is_tested: bool,
    ) {
        let (left, right) = (self.penalty.raw_dim(), (self.landmarks.len(), targets.ncols()));
        let mut terms =
            Terms { left: Array2::zeros(left), right: Array2::zeros(right), batches: Vec::new() };
        for (rows, distances) in batches {
            let kernel = distances.kernel(gamma);
            let weighted = &kernel * &importance.select(Axis(0), &rows).insert_axis(Axis(1));
            terms.left += &product(weighted.t(), kernel.view());
            terms.right += &product(weighted.t(), targets.select(Axis(0), &rows).view());
            terms.batches.extend(is_tested.then_some((rows, distances)));
        }
        self.folds.push(terms);
    }

    /// The landmarks outside a fold, and their weights from the samples outside it.
    pub(super) fn solve(&self, without: Option<usize>) -> Result<(Vec<usize>, Array2<f64>), Error> {
        let left_out = without.iter().flat_map(|&fold| &self.folds[fold].batches);
        let is_kept = |&j: &usize| {
            left_out.clone().all(|(rows, _)| rows.binary_search(&self.landmarks[j]).is_err())
        };
        let kept = Vec::from_iter((0..self.landmarks.len()).filter(is_kept));
        let (mut left, mut right) =
            (self.penalty.clone(), Array2::zeros(self.folds[0].right.raw_dim()));
        for (_, terms) in self.folds.iter().enumerate().filter(|&(fold, _)| Some(fold) != without) {
            left += &terms.left;
            right += &terms.right;
        }
        let root = InverseRoot::of(left.select(Axis(0), &kept).select(Axis(1), &kept).view())?;
        let weights = root.solve(right.select(Axis(0), &kept).view());
        Ok((kept, weights))
    }

    pub(super) fn held_out(
        &self,
        model: &Ridge,
        labels: &[usize],
    ) -> Result<Vec<Option<Response>>, Error> {
        let mut responses = vec![None; labels.len()];
        for (fold, terms) in self.folds.iter().enumerate().filter(|(_, t)| !t.batches.is_empty()) {
            let (kept, weights) = self.solve(Some(fold))?;
            let usable = |j: usize| kept.binary_search(&j).is_ok();
            for (rows, distances) in &terms.batches {
                let kernel = distances.kernel(model.parts.gamma).select(Axis(1), &kept);
                let (scores, nearest) =
                    (product(kernel.view(), weights.view()), distances.nearest());
                for (place, &i) in rows.iter().enumerate() {
                    if kept.iter().any(|&j| model.parts.labels[j] == labels[i]) {
                        let scores = scores.row(place).iter().map(|&score| score as f32).collect();
                        responses[i] = Some(model.respond(scores, nearest.row(place), usable));
                    }
                }
            }
        }
        Ok(responses)
    }
}
