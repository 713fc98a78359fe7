//! Kernel ridge regression as a classifier, for few samples of many features.
//!
//! ```text
//! k(x, z)  = exp(-γ |x - z|²) + β exp(-γ |Px - z|²)
//! f_c(x)   = Σ_j α_jc k(x, z_j)
//! α        = (K + λ W⁻¹)⁻¹ Y
//! ```
//!
//! `P` is an optional [`Mirror`]. With its weight β just under 1, what is learnt of a sample
//! also holds for its mirror image, unless the training data shows that the two are different
//! classes. `W` gives every class the same total weight, and `Y` marks each sample's class, with
//! a larger mark for a smaller class.
//!
//! The landmarks `z` are the training samples while those are few. Beyond
//! [`RidgeParams::landmarks`] they are a random subset shared out among the classes, and all the
//! samples are regressed on it (the subset of regressors), so that memory does not grow with the
//! square of their number.
//!
//! Features are rounded to 256 steps of one common range. That makes distances exact integers,
//! whatever the processor, and the model a quarter of the size; but features should be of
//! comparable scale.

mod fit;
mod held_out;
mod landmarks;
mod solve;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use sagoma_core::Scores;
use serde::{Deserialize, Serialize};

pub use fit::RidgeParams;
pub use landmarks::Mirror;

use crate::linfa_traits::classifier;
use crate::stored::stored;
use crate::{Error, check};
use landmarks::{Distances, QuantisedLandmarks};

/// A score under this is no surer a sign of strangeness than this is.
const LEAST_SCORE: f32 = 0.05;

/// What a [`Ridge`] has learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RidgeParts {
    /// A landmark in each row, as steps above `origin`.
    pub landmarks: Array2<u8>,
    /// The value of step 0.
    pub origin: f32,
    /// The size of a step.
    pub step: f32,
    /// The class of each landmark.
    pub labels: Vec<usize>,
    /// The symmetry of the features, if they have one.
    pub mirror: Option<Mirror>,
    /// γ, for distances in steps.
    pub gamma: f32,
    /// α, with a row for each landmark and a column for each class.
    pub weights: Array2<f32>,
    /// For each class, the usual squared distance in steps from a landmark to the nearest of the
    /// same class in another group.
    pub reach: Array1<f32>,
}

/// A [`Ridge`]'s class scores and novelty score for one sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    /// Near 1 for the sample's class, and near 0 for the others.
    pub scores: Scores,
    /// Novelty: the squared distance to the best class's nearest landmark, over that class's reach
    /// and the square root of its score. A little above 1 is usual for a trained class.
    pub strangeness: f32,
}

/// A kernel ridge classifier. It is solved directly, so there is nothing to converge.
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::RidgeParams;
///
/// let samples = array![[0.0, 0.0], [0.0, 1.0], [5.0, 0.0], [5.0, 1.0], [9.0, 9.0], [8.0, 9.0]];
/// let model = RidgeParams::default().train(samples.view(), &[0, 0, 1, 1, 2, 2])?;
/// let responses = model.responses(array![[4.8, 0.5], [0.0, 9.0]].view())?;
/// assert_eq!(responses[0].scores.best(), Some(1));
/// assert!(responses[0].strangeness < 1.0 && responses[1].strangeness > 10.0);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Ridge {
    parts: RidgeParts,
    /// The squared length of each landmark.
    norms: Vec<i64>,
}

impl Ridge {
    /// Checks stored parts.
    pub fn from_parts(mut parts: RidgeParts) -> Result<Self, Error> {
        let (count, features) = parts.landmarks.dim();
        let classes = check::labelled(parts.weights.view(), &parts.labels)?;
        check::count("landmarks", parts.labels.len(), count)?;
        check::count("columns of weights", classes, parts.weights.ncols())?;
        check::vector("reaches", parts.reach.view(), classes)?;
        check::at_least_one("features", features)?;
        landmarks::check_features(features, parts.mirror.as_ref())?;
        check::setting("origin", parts.origin, "finite", parts.origin.is_finite())?;
        check::positive("step", parts.step)?;
        check::positive("gamma", parts.gamma)?;
        parts.reach.iter().try_for_each(|&reach| check::positive("reach", reach))?;
        if !parts.landmarks.is_standard_layout() {
            parts.landmarks = parts.landmarks.as_standard_layout().into_owned();
        }
        Ok(Self { norms: landmarks::norms(parts.landmarks.view()), parts })
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.parts.weights.ncols()
    }

    /// The length of a sample.
    pub fn features(&self) -> usize {
        self.parts.landmarks.ncols()
    }

    /// The scores and the strangeness of each row.
    pub fn responses(&self, samples: ArrayView2<'_, f32>) -> Result<Vec<Response>, Error> {
        check::input(samples, self.features())?;
        let RidgeParts { origin, step, gamma, ref mirror, ref weights, .. } = self.parts;
        let (landmarks, norms) = (self.parts.landmarks.view(), &self.norms);
        let quantised =
            QuantisedLandmarks { landmarks, norms, origin, step, mirror: mirror.as_ref() };
        let mut responses = Vec::with_capacity(samples.nrows());
        for samples in samples.axis_chunks_iter(Axis(0), landmarks::BATCH_ROWS) {
            let distances: Distances = quantised.measure(samples);
            let (kernel, nearest) = (distances.kernel(gamma), distances.nearest());
            for (kernel, nearest) in kernel.rows().into_iter().zip(nearest.rows()) {
                // Summed in double precision, as the weights are large and nearly cancel.
                let mut scores = vec![0.0; self.classes()];
                for (likeness, weights) in kernel.iter().zip(weights.rows()) {
                    let terms = scores.iter_mut().zip(weights);
                    terms.for_each(|(score, &weight)| *score += likeness * f64::from(weight));
                }
                let scores = scores.into_iter().map(|score| score as f32).collect();
                responses.push(self.respond(scores, nearest, |_| true));
            }
        }
        Ok(responses)
    }

    /// The scores of each row.
    pub fn decision_values(&self, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        let responses = self.responses(samples)?;
        let shape = (responses.len(), self.classes());
        Ok(Array2::from_shape_fn(shape, |(row, class)| responses[row].scores[class]))
    }

    /// The mean of the landmarks of a class, or `None` if it has none.
    pub fn class_mean(&self, class: usize) -> Option<Array1<f32>> {
        let RidgeParts { origin, step, ref labels, ref landmarks, .. } = self.parts;
        let members = Vec::from_iter((0..labels.len()).filter(|&row| labels[row] == class));
        let mean = landmarks.select(Axis(0), &members).mapv(f32::from).mean_axis(Axis(0))?;
        Some(mean * step + origin)
    }

    /// `distances` run to each landmark, of which only the `usable` count.
    fn respond(
        &self,
        scores: Scores,
        distances: ArrayView1<'_, f32>,
        usable: impl Fn(usize) -> bool,
    ) -> Response {
        let best = scores.best().unwrap_or(0);
        let members = (0..distances.len()).filter(|&j| self.parts.labels[j] == best && usable(j));
        let nearest = members.map(|j| distances[j]).fold(f32::MAX, f32::min);
        let sureness = scores.highest().max(LEAST_SCORE).sqrt();
        Response {
            strangeness: (nearest / self.parts.reach[best] / sureness).min(f32::MAX),
            scores,
        }
    }
}

stored!(Ridge, RidgeParts);
classifier!(RidgeParams => Ridge);
