//! What every combiner does with a set of cameras: check them, and add them up.

use sagoma_core::{Opinion, Scores};

use crate::Error;

/// The action that `scores` favour, once they are known to be one finite number an action.
pub(crate) fn guess(scores: &Scores, actions: usize) -> Result<usize, Error> {
    if scores.len() != actions {
        return Err(Error::Length { what: "scores", actions, found: scores.len() });
    }
    match scores.iter().position(|score| !score.is_finite()) {
        Some(action) => Err(Error::NotFinite { action, value: scores[action] }),
        None => scores.best().ok_or(Error::NoActions),
    }
}

/// The sum in rising order, which rounds the same way however the cameras are listed.
pub(crate) fn total(values: impl Iterator<Item = f32>) -> f64 {
    let mut values: Vec<f32> = values.collect();
    values.sort_unstable_by(f32::total_cmp);
    values.into_iter().map(f64::from).sum()
}

/// The mean of the probabilities that `posterior` gives the cameras that see somebody.
pub(crate) fn average(
    cameras: &[Option<Opinion>],
    posterior: impl Fn(&Opinion) -> Result<Scores, Error>,
) -> Result<Option<Scores>, Error> {
    let rows: Vec<Scores> = cameras.iter().flatten().map(posterior).collect::<Result<_, _>>()?;
    let sum = |action| total(rows.iter().map(|row| row[action])) as f32;
    Ok(rows.first().map(|first| (0..first.len()).map(sum).collect::<Scores>().normalised()))
}
