//! Late fusion of the blocks' regressions, with weights fitted on held-out samples (stacking).

use sagoma_learn::Response;

use super::Block;
use crate::method::Extent;

/// Held-out samples count as no more independent ones than this. They share the scenes of training,
/// and so overrate what holds only there.
const MOST_INDEPENDENT: usize = 25;
/// The standard deviation of a weight's logarithm about its prior.
const PRIOR_SPREAD: f32 = 1.0;
/// The factors by which the search moves a weight or the sharpness, coarse to fine.
const STEPS: [f32; 4] = [4.0, 2.0, 1.4, 1.2];
/// The softmax's sharpness at which the search starts, for scores from about 0 to 1.
const SHARPNESS: f32 = 8.0;

/// The weighted mean of the scores of the blocks that a sample has; `None` if it has none.
///
/// The strangeness is the weighted geometric mean over those that are not coarse.
pub(super) fn fuse(
    responses: &[Option<Response>],
    blocks: &[Block],
    weights: &[f32],
    classes: usize,
) -> Option<Response> {
    let (mut scores, mut total, mut log_strangeness, mut fine_total) =
        (vec![0.0; classes], 0.0, 0.0, 0.0);
    for ((response, block), weight) in responses.iter().zip(blocks).zip(weights) {
        let Some(Response { scores: own, strangeness }) = response else { continue };
        if !block.is_coarse() {
            log_strangeness += weight * strangeness.max(f32::MIN_POSITIVE).ln();
            fine_total += weight;
        }
        scores.iter_mut().zip(own.iter()).for_each(|(sum, score)| *sum += weight * score);
        total += weight;
    }
    let strangeness = (log_strangeness / fine_total.max(f32::MIN_POSITIVE)).exp().min(f32::MAX);
    (total > 0.0).then(|| Response {
        scores: scores.into_iter().map(|sum| sum / total).collect(),
        strangeness,
    })
}

/// The weights under which held-out samples are likeliest, drawn towards the blocks' priors.
///
/// `held_out` has each sample's response from each block. Classes count equally, and all the
/// samples together count as `independent` ones.
pub(super) fn fit_weights(
    held_out: &[Vec<Option<Response>>],
    labels: &[usize],
    blocks: &[Block],
    extent: Extent,
    independent: usize,
) -> Vec<f32> {
    let priors = Vec::from_iter(blocks.iter().map(|block| block.prior_weight(extent)));
    let independent = independent.min(MOST_INDEPENDENT);
    let classes = labels.iter().max().map_or(0, |last| last + 1);
    let mut sizes = vec![0.0; classes];
    labels.iter().for_each(|&label| sizes[label] += 1.0);
    let cost = |parameters: &[f32]| {
        let (sharpness, weights) = (parameters[0], &parameters[1..]);
        let surprise = held_out.iter().zip(labels).filter_map(|(responses, &label)| {
            let likelihood =
                fuse(responses, blocks, weights, classes)?.scores.softmax(sharpness)[label];
            Some(-likelihood.max(1e-4).ln() / sizes[label] / classes as f32)
        });
        let departures = weights
            .iter()
            .zip(&priors)
            .map(|(weight, prior)| ((weight / prior).ln() / PRIOR_SPREAD).powi(2));
        independent as f32 * surprise.sum::<f32>() + departures.sum::<f32>() / 2.0
    };
    let mut best = [&[SHARPNESS], &priors[..]].concat();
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

    const BLOCKS: [Block; 2] = [Block::Templates, Block::Boxes];

    fn says(class: usize) -> Option<Response> {
        Some(Response {
            scores: (0..2).map(|other| f32::from(other == class)).collect(),
            strangeness: 1.0,
        })
    }

    #[test]
    fn a_missing_block_leaves_the_others_as_they_are() {
        assert_eq!(fuse(&[None, says(1)], &BLOCKS, &[5.0, 0.1], 2), says(1));
        assert_eq!(fuse(&[None, None], &BLOCKS, &[1.0, 1.0], 2), None);
    }

    #[test]
    fn a_block_that_guesses_is_outweighed() {
        let labels = Vec::from_iter((0..40).map(|index| index % 2));
        let held_out =
            Vec::from_iter((0..40).map(|index| vec![says(index / 2 % 2), says(index % 2)]));
        let weights = fit_weights(&held_out, &labels, &BLOCKS, Extent::Clips, 40);
        let best = |responses: &Vec<_>| fuse(responses, &BLOCKS, &weights, 2)?.scores.best();
        assert!(
            weights[1] > weights[0] && held_out.iter().map(best).eq(labels.into_iter().map(Some))
        );
    }
}
