//! Late fusion of the blocks' regressions, with weights fitted on held-out samples (stacking).

use sagoma_core::Scores;
use sagoma_learn::Response;

/// A score under this is no surer a sign of strangeness than this is.
const LEAST_SCORE: f32 = 0.05;
/// The standard deviation of a weight's logarithm about its prior.
const PRIOR_SPREAD: f32 = 1.0;
/// The factors by which the search moves a weight or the sharpness, coarse to fine.
const STEPS: [f32; 4] = [4.0, 2.0, 1.4, 1.2];
/// The softmax's sharpness at which the search starts, for scores from about 0 to 1.
const SHARPNESS: f32 = 8.0;

/// The weighted mean of the scores of the blocks that a sample has, and the same geometric mean of
/// their distances from training. `None` if it has no block.
pub(super) fn fuse(
    responses: &[Option<Response>],
    weights: &[f32],
    classes: usize,
) -> Option<Response> {
    let present = || {
        responses
            .iter()
            .zip(weights)
            .filter_map(|(response, &weight)| Some((response.as_ref()?, weight)))
    };
    let total = present().map(|(_, weight)| weight).reduce(|a, b| a + b)?;
    let sureness = |scores: &Scores| scores.highest().max(LEAST_SCORE).sqrt();
    let (mut scores, mut distance) = (vec![0.0; classes], 1.0);
    for (response, weight) in present() {
        scores
            .iter_mut()
            .zip(response.scores.iter())
            .for_each(|(sum, score)| *sum += weight / total * score);
        distance *= (response.strangeness * sureness(&response.scores)).powf(weight / total);
    }
    let scores = Scores::from(scores);
    Some(Response { strangeness: (distance / sureness(&scores)).min(f32::MAX), scores })
}

/// The weights under which held-out samples are likeliest, drawn towards their `priors`.
///
/// `held_out` has each sample's response from each block. Classes count equally, and all the
/// samples together count as `independent` ones.
pub(super) fn fit_weights(
    held_out: &[Vec<Option<Response>>],
    labels: &[usize],
    priors: &[f32],
    independent: usize,
) -> Vec<f32> {
    let classes = labels.iter().max().map_or(0, |last| last + 1);
    let mut sizes = vec![0.0; classes];
    labels.iter().for_each(|&label| sizes[label] += 1.0);
    let cost = |parameters: &[f32]| {
        let (sharpness, weights) = (parameters[0], &parameters[1..]);
        let surprise = held_out.iter().zip(labels).filter_map(|(responses, &label)| {
            let likelihood = fuse(responses, weights, classes)?.scores.softmax(sharpness)[label];
            Some(-likelihood.max(1e-4).ln() / sizes[label] / classes as f32)
        });
        let departures = weights
            .iter()
            .zip(priors)
            .map(|(weight, prior)| ((weight / prior).ln() / PRIOR_SPREAD).powi(2));
        independent as f32 * surprise.sum::<f32>() + departures.sum::<f32>() / 2.0
    };
    let mut best = [&[SHARPNESS], priors].concat();
    let mut least = cost(&best);
    for step in STEPS.into_iter().filter(|_| priors.len() > 1) {
        for (index, factor) in
            (0..best.len()).flat_map(|index| [(index, step), (index, 1.0 / step)])
        {
            let mut trial = best.clone();
            trial[index] *= factor;
            let trial_cost = cost(&trial);
            if trial_cost < least {
                (best, least) = (trial, trial_cost);
            }
        }
    }
    best.split_off(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn says(class: usize) -> Option<Response> {
        Some(Response {
            scores: (0..2).map(|other| f32::from(other == class)).collect(),
            strangeness: 2.0,
        })
    }

    #[test]
    fn a_missing_block_leaves_the_others_as_they_are() {
        assert_eq!(fuse(&[None, says(1)], &[5.0, 0.1], 2), says(1));
        assert_eq!(fuse(&[None, None], &[1.0, 1.0], 2), None);
    }

    #[test]
    fn a_block_that_guesses_loses_its_weight() {
        let labels = Vec::from_iter((0..40).map(|index| index % 2));
        let held_out =
            Vec::from_iter((0..40).map(|index| vec![says(index / 2 % 2), says(index % 2)]));
        let weights = fit_weights(&held_out, &labels, &[1.0, 0.3], 40);
        assert!(weights[1] > 2.0 * weights[0], "{weights:?}");
    }
}
