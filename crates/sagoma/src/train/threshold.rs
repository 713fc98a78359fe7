//! How strange a sample may be before it is called unknown.

use sagoma_learn::quantile;

use crate::method::Verdict;

/// Other people reach about this many times the strangeness of the median warped copy. A high
/// quantile of the copies would hang on the few that segment badly.
const BEYOND_COPIES: f32 = 6.5;

/// The strangeness under which the share `keep` of new, rightly named samples should fall.
///
/// Both lists hold verdicts with their true classes: on real samples that were held out, and on
/// warped copies. Where both have something to say, the more lenient holds. Where neither has,
/// nothing is strange.
pub(super) fn choose(tested: &[(Verdict, usize)], copies: &[(Verdict, usize)], keep: f32) -> f32 {
    let strangeness = |verdicts: &[(Verdict, usize)]| {
        let right =
            verdicts.iter().filter(|(verdict, class)| verdict.scores.best() == Some(*class));
        Vec::from_iter(right.map(|(verdict, _)| verdict.strangeness))
    };
    // A new sample falls under the k-th of n earlier ones with probability k / (n + 1).
    let real = strangeness(tested);
    let count = real.len() as f32;
    let share = ((keep * (count + 1.0) - 1.0) / (count - 1.0).max(1.0)).clamp(0.0, 1.0);
    let guessed = quantile(strangeness(copies), 0.5).map(|median| BEYOND_COPIES * median);
    let threshold = quantile(real, share).into_iter().chain(guessed).reduce(f32::max);
    threshold.filter(|threshold| keep < 1.0 && threshold.is_normal()).unwrap_or(f32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdicts(strangeness: impl IntoIterator<Item = u8>, class: usize) -> Vec<(Verdict, usize)> {
        let verdict =
            |s: u8| Verdict { scores: vec![1.0, 0.0].into(), strangeness: s.into(), view: None };
        strangeness.into_iter().map(|s| (verdict(s), class)).collect()
    }

    #[test]
    fn the_threshold_is_an_order_statistic_of_the_right_answers() {
        let tested = [verdicts(1..=19, 0), verdicts([99], 1)].concat();
        assert!((choose(&tested, &[], 0.9) - 18.0).abs() < 1e-4);
        assert_eq!(choose(&tested, &verdicts([1, 6, 90], 0), 0.9), 6.0 * BEYOND_COPIES);
        assert_eq!(choose(&tested, &[], 1.0), f32::MAX);
        assert_eq!(choose(&[], &[], 0.9), f32::MAX);
    }
}
