//! What combiners learn from.

use sagoma_core::{Opinion, Scores};
use serde::{Deserialize, Serialize};

use crate::{Error, cameras};

/// What one camera made of a clip whose action is known.
///
/// Take records from clips that the classifier was not trained on. On its own training clips it is
/// nearly always right, which teaches a combiner little.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The true action.
    pub action: usize,
    /// The classifier's scores, whose best is its guess, and the view that it guessed.
    pub opinion: Opinion,
}

/// How combiners are fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FusionSettings {
    /// How common each action is, in any unit. Without priors all are equally likely, however many
    /// records each has.
    pub priors: Option<Vec<f32>>,
    /// The number of records at which a row of a Bayesian table is trusted as much as the coarser
    /// estimate behind it. At 0 the tables are the paper's plain counts.
    pub smoothing: f32,
}

/// Records come in clumps, since a person who is misread once is misread by most cameras. This many
/// keeps one such clump from overturning a guess.
const SMOOTHING: f32 = 10.0;

impl Default for FusionSettings {
    fn default() -> Self {
        Self { priors: None, smoothing: SMOOTHING }
    }
}

impl FusionSettings {
    /// The priors as probabilities.
    pub(crate) fn priors(&self, actions: usize) -> Result<Scores, Error> {
        let priors = self.priors.clone().unwrap_or_else(|| vec![1.0; actions]);
        check_weights("priors", &priors, actions)?;
        Ok(Scores::from(priors).normalised())
    }
}

/// Checks that there is one weight an action, and that they can be scaled to sum to 1.
pub(crate) fn check_weights(
    what: &'static str,
    weights: &[f32],
    actions: usize,
) -> Result<(), Error> {
    if actions == 0 {
        return Err(Error::NoActions);
    }
    if weights.len() != actions {
        return Err(Error::Length { what, actions, found: weights.len() });
    }
    if weights.iter().any(|&weight| weight < 0.0) || !weights.iter().sum::<f32>().is_normal() {
        return Err(Error::Probabilities { what, values: weights.to_vec() });
    }
    Ok(())
}

/// Checks the records, and gives each action's prior divided by its number of records: the weight
/// that makes counts of records proportional to P(guess | action) P(action).
pub(crate) fn record_weights(records: &[Record], priors: &Scores) -> Result<Vec<f32>, Error> {
    let count = priors.len();
    let mut totals = vec![0_usize; count];
    for (record, &Record { action: index, ref opinion }) in records.iter().enumerate() {
        cameras::guess(&opinion.scores, count)?;
        *totals.get_mut(index).ok_or(Error::Index { record, what: "action", index, count })? += 1;
    }
    Ok(priors.iter().zip(totals).map(|(prior, total)| prior / total.max(1) as f32).collect())
}
