//! Adding up scores, once they are probabilities.

use sagoma_core::{Combiner, Opinion, Scores};
use serde::{Deserialize, Serialize};

use crate::record::{check_weights, record_weights};
use crate::{Error, FusionSettings, Record, cameras};

/// The search for the sharpness spans this many powers of two on each side of the scores' own
/// scale, which reaches from indifference to certainty.
const OCTAVES: f32 = 10.0;
/// Halvings of that span, which leave the sharpness within 0.1%.
const BISECTIONS: usize = 14;

/// The sum rule: the mean over cameras of their calibrated scores.
///
/// ```text
/// P(a | scores) ∝ P(a) exp(sharpness × score of a)
/// ```
///
/// A camera that is unsure thus weighs less than one that is sure. The sharpness is the one under
/// which the records are likeliest. As in Platt's scaling, each of `n` records is doubted by
/// `1 / (n + 2)`, so that a classifier with no error on record does not become certain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Sum {
    sharpness: f32,
    priors: Vec<f32>,
}

impl Sum {
    /// Finds the sharpness from `records`. With none, it is 1.
    pub fn fit(
        records: &[Record],
        actions: usize,
        settings: &FusionSettings,
    ) -> Result<Self, Error> {
        let priors = settings.priors(actions)?;
        let weights = record_weights(records, &priors)?;
        let mean = |scores: &Scores| scores.iter().sum::<f32>() / actions as f32;
        let lead =
            |Record { opinion, .. }: &Record| opinion.scores.highest() - mean(&opinion.scores);
        let scale = records.iter().map(lead).sum::<f32>() / records.len() as f32;
        let mut sum = Self { sharpness: 1.0, priors: priors.to_vec() };
        if !scale.is_normal() {
            return Ok(sum);
        }

        // The likelihood is concave, and peaks where the expected score equals the true action's.
        let doubt = 1.0 / (records.len() + 2) as f32;
        let (mut low, mut high) = (-OCTAVES, OCTAVES);
        for _ in 0..BISECTIONS {
            let middle = f32::midpoint(low, high);
            sum.sharpness = middle.exp2() / scale.abs();
            let mut slope = 0.0;
            for &Record { action, opinion: Opinion { ref scores, .. } } in records {
                let posterior = sum.calibrate(scores)?;
                let expected: f32 = posterior.iter().zip(scores.iter()).map(|(p, s)| p * s).sum();
                let target = (1.0 - doubt) * scores[action] + doubt * mean(scores);
                slope += f64::from(weights[action] * (target - expected));
            }
            (low, high) = if slope > 0.0 { (middle, high) } else { (low, middle) };
        }
        Self::from_parts(sum.sharpness, sum.priors)
    }

    /// Builds a combiner from its [`sharpness`](Self::sharpness) and [`priors`](Self::priors).
    pub fn from_parts(sharpness: f32, priors: Vec<f32>) -> Result<Self, Error> {
        check_weights("priors", &priors, priors.len())?;
        if !(sharpness.is_finite() && sharpness > 0.0) {
            let expected = "finite and above 0";
            return Err(Error::Setting { name: "sharpness", expected, value: sharpness });
        }
        Ok(Self { sharpness, priors })
    }

    /// The factor on the scores inside the exponential.
    pub fn sharpness(&self) -> f32 {
        self.sharpness
    }

    /// How common each action is.
    pub fn priors(&self) -> &[f32] {
        &self.priors
    }

    /// One camera's scores as probabilities.
    pub fn calibrate(&self, scores: &Scores) -> Result<Scores, Error> {
        cameras::guess(scores, self.priors.len())?;
        let logit = |(&score, &prior): (&f32, &f32)| {
            f64::from(self.sharpness) * f64::from(score) + f64::from(prior).ln()
        };
        let logits = || scores.iter().zip(&self.priors).map(logit);
        let highest = logits().fold(f64::NEG_INFINITY, f64::max);
        Ok(logits().map(|logit| ((logit - highest) as f32).exp()).collect::<Scores>().normalised())
    }
}

impl Combiner for Sum {
    type Error = Error;

    fn combine(&self, cameras: &[Option<Opinion>]) -> Result<Option<Scores>, Error> {
        cameras::average(cameras, |opinion| self.calibrate(&opinion.scores))
    }
}

#[derive(Deserialize)]
struct Unchecked {
    sharpness: f32,
    priors: Vec<f32>,
}

impl TryFrom<Unchecked> for Sum {
    type Error = Error;

    fn try_from(Unchecked { sharpness, priors }: Unchecked) -> Result<Self, Error> {
        Self::from_parts(sharpness, priors)
    }
}
