//! One camera, one vote.

use sagoma_core::{Combiner, Opinion, Scores};
use serde::{Deserialize, Serialize};

use crate::{Error, cameras};

/// Less than a camera's vote, so that it settles a tie and nothing else.
const CASTING_VOTE: f32 = 0.5;

/// The majority vote. The answer is each action's share of the votes.
///
/// **Ties.** Of the actions with the most votes, the one whose scores add up highest over all
/// cameras gets half a vote more. If those sums tie too, the lowest index gets it.
///
/// ```
/// use sagoma_core::{Combiner, Opinion};
/// use sagoma_fuse::Vote;
///
/// let camera = |scores: [f32; 2]| Some(Opinion { scores: scores.to_vec().into(), view: None });
/// let shares = Vote.combine(&[camera([0.6, 0.4]), camera([0.1, 0.9])])?.unwrap();
/// assert_eq!(*shares, [0.4, 0.6]);
/// # Ok::<(), sagoma_fuse::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vote;

impl Combiner for Vote {
    type Error = Error;

    fn combine(&self, cameras: &[Option<Opinion>]) -> Result<Option<Scores>, Error> {
        let voters = || cameras.iter().flatten().map(|opinion| &opinion.scores);
        let Some(actions) = voters().next().map(|scores| scores.len()) else { return Ok(None) };
        let mut votes = vec![0.0; actions];
        for scores in voters() {
            votes[cameras::guess(scores, actions)?] += 1.0;
        }

        let most = votes.iter().copied().fold(0.0, f32::max);
        let mut leaders: Vec<(usize, f64)> = (0..actions)
            .filter(|&action| votes[action] == most)
            .map(|action| (action, cameras::total(voters().map(|scores| scores[action]))))
            .collect();
        leaders.sort_by(|a, b| b.1.total_cmp(&a.1));
        if let [(winner, _), _, ..] = leaders[..] {
            votes[winner] += CASTING_VOTE;
        }
        Ok(Some(Scores::from(votes).normalised()))
    }
}
