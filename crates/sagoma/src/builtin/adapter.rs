//! The user's own actions, on top of networks that stay as they are.
//!
//! Kernel ridge regression sets the user's windows against rendered ones. Its kernel is local, so
//! it takes over only near what the user taught, and leaves the rest to the networks.

use ndarray::{Array2, ArrayView2, Axis};
use sagoma_learn::{Ridge, RidgeParams, RidgeParts};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Error;

/// Standard deviations at which features are clipped, so that no outlier coarsens the others.
const CLIP: f32 = 3.0;
const LOCALITY: f32 = 2.0;
/// Over this range of a taught class's score, it takes over from the networks.
const TAKEOVER: std::ops::Range<f32> = 0.25..0.6;

/// A standardised descriptor, and the model's class for it.
pub(crate) type Exemplar = (Vec<f32>, usize);

pub(super) struct Adapter {
    /// Its class 0 is the rendered windows.
    ridge: Ridge,
    /// The model's class for each later one.
    classes: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredAdapter {
    classes: Vec<u32>,
    landmarks: ByteBuf,
    labels: Vec<u32>,
    weights: Vec<f32>,
    reach: Vec<f32>,
    origin_step_gamma: [f32; 3],
}

impl Adapter {
    /// `rendered` holds standardised windows that are none of the taught classes.
    pub(super) fn fit(taught: &[Exemplar], rendered: ArrayView2<'_, f32>) -> Result<Self, Error> {
        let classes = crate::corpus::distinct(taught.iter().map(|&(_, class)| class));
        let own = Array2::from_shape_fn((taught.len(), rendered.ncols()), |(i, j)| taught[i].0[j]);
        let samples = ndarray::concatenate![Axis(0), rendered, own].clamp(-CLIP, CLIP);
        let mut labels = vec![0; rendered.nrows()];
        labels.extend(taught.iter().map(|(_, class)| 1 + crate::corpus::rank(&classes, class)));
        let params =
            RidgeParams { locality: LOCALITY, landmarks: labels.len(), ..Default::default() };
        Ok(Self { ridge: params.train(samples.view(), &labels)?, classes })
    }

    /// Moves probability to the taught classes, in each of the standardised `rows` that is near
    /// them.
    pub(super) fn apply(
        &self,
        rows: &Array2<f32>,
        probabilities: &mut Array2<f32>,
    ) -> Result<(), Error> {
        let responses = self.ridge.responses(rows.clamp(-CLIP, CLIP).view())?;
        for (response, mut shares) in responses.iter().zip(probabilities.rows_mut()) {
            let scores = &response.scores[1..];
            let lead = scores.iter().fold(0.0_f32, |a, &b| a.max(b));
            let claim = ((lead - TAKEOVER.start) / (TAKEOVER.end - TAKEOVER.start)).clamp(0.0, 1.0);
            let total: f32 = scores.iter().map(|score| score.max(0.0).powi(2)).sum();
            shares *= 1.0 - claim;
            for (&class, score) in self.classes.iter().zip(scores) {
                shares[class] += claim * score.max(0.0).powi(2) / total.max(f32::MIN_POSITIVE);
            }
        }
        Ok(())
    }

    /// The windows that it was taught.
    pub(super) fn exemplars(&self) -> Vec<Exemplar> {
        let RidgeParts { landmarks, origin, step, labels, .. } = self.ridge.parts();
        let exemplar = |(row, label): (ndarray::ArrayView1<'_, u8>, &usize)| {
            let class = self.classes[label.checked_sub(1)?];
            Some((row.iter().map(|&steps| origin + step * f32::from(steps)).collect(), class))
        };
        landmarks.rows().into_iter().zip(labels).filter_map(exemplar).collect()
    }

    pub(super) fn store(&self) -> StoredAdapter {
        let parts = self.ridge.parts();
        StoredAdapter {
            classes: self.classes.iter().map(|&class| class as u32).collect(),
            landmarks: Vec::from_iter(parts.landmarks.iter().copied()).into(),
            labels: parts.labels.iter().map(|&label| label as u32).collect(),
            weights: parts.weights.iter().copied().collect(),
            reach: parts.reach.to_vec(),
            origin_step_gamma: [parts.origin, parts.step, parts.gamma],
        }
    }

    /// For a model of this many `classes` and `features`.
    pub(super) fn restore(
        stored: StoredAdapter,
        classes: usize,
        features: usize,
    ) -> Result<Self, Error> {
        if stored.classes.iter().any(|&class| class as usize >= classes) {
            return Err(Error::damaged("it was taught an action that it does not have"));
        }
        let (count, [origin, step, gamma]) = (stored.labels.len(), stored.origin_step_gamma);
        let landmarks = Array2::from_shape_vec((count, features), stored.landmarks.into_vec());
        let weights = Array2::from_shape_vec((count, 1 + stored.classes.len()), stored.weights);
        let parts = RidgeParts {
            landmarks: landmarks.map_err(Error::damaged)?,
            origin,
            step,
            labels: stored.labels.iter().map(|&label| label as usize).collect(),
            mirror: None,
            gamma,
            weights: weights.map_err(Error::damaged)?,
            reach: stored.reach.into(),
        };
        let classes = stored.classes.iter().map(|&class| class as usize).collect();
        Ok(Self { ridge: Ridge::from_parts(parts)?, classes })
    }
}
