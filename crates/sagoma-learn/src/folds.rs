use std::collections::BTreeSet;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

/// One split of samples, by index, for cross-validation.
///
/// In a list of folds each sample is tested once and neither side of a fold is empty. So samples
/// that cannot be split give no folds.
///
/// ```
/// use sagoma_learn::Fold;
///
/// let subjects = [7, 3, 7, 5];
/// let folds = Fold::by_group(&subjects, usize::MAX);
/// assert_eq!(folds.len(), 3);
/// assert_eq!(folds[2], Fold { train: vec![1, 3], test: vec![0, 2] });
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The samples to learn from, in ascending order.
    pub train: Vec<usize>,
    /// All the others, in ascending order.
    pub test: Vec<usize>,
}

impl Fold {
    /// Folds that never part a group, such as a subject: one for each group in ascending order,
    /// or `most` folds that the groups are dealt into if there are more.
    pub fn by_group(groups: &[usize], most: usize) -> Vec<Self> {
        let distinct = Vec::from_iter(BTreeSet::from_iter(groups));
        let turns: Vec<usize> =
            groups.iter().map(|group| distinct.partition_point(|&other| other < group)).collect();
        Self::deal(&turns, most.min(distinct.len()))
    }

    /// Up to `most` random folds that share out each class as evenly as can be.
    pub fn stratified(labels: &[usize], most: usize, seed: u64) -> Vec<Self> {
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        order.sort_by_key(|&sample| labels[sample]);
        let mut turns = vec![0; labels.len()];
        order.iter().enumerate().for_each(|(turn, &sample)| turns[sample] = turn);
        Self::deal(&turns, most.min(labels.len()))
    }

    fn deal(turns: &[usize], folds: usize) -> Vec<Self> {
        let fold = |index| {
            let (test, train) = (0..turns.len()).partition(|&i| turns[i] % folds == index);
            Self { train, test }
        };
        if folds < 2 { Vec::new() } else { (0..folds).map(fold).collect() }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    fn assert_partition(folds: &[Fold], samples: usize) {
        let mut tested: Vec<usize> = folds.iter().flat_map(|fold| fold.test.clone()).collect();
        tested.sort_unstable();
        assert!(folds.is_empty() || tested.into_iter().eq(0..samples));
        for Fold { train, test } in folds {
            assert!(!train.is_empty() && !test.is_empty());
            assert!((0..samples).filter(|i| !test.contains(i)).eq(train.iter().copied()));
        }
    }

    proptest! {
        #![proptest_config(strategies::seeded(64))]

        #[test]
        fn groups_stay_whole(groups in vec(10..16_usize, 0..30), most in 0..8_usize) {
            let folds = Fold::by_group(&groups, most);
            let possible = most.min(BTreeSet::from_iter(&groups).len());
            prop_assert_eq!(folds.len(), if possible < 2 { 0 } else { possible });
            assert_partition(&folds, groups.len());
            for Fold { train, test } in folds {
                prop_assert!(train.iter().all(|&i| test.iter().all(|&j| groups[i] != groups[j])));
            }
        }

        #[test]
        fn classes_are_shared_out(labels in vec(0..4_usize, 2..30), most in 2..8_usize, seed: u64) {
            let folds = Fold::stratified(&labels, most, seed);
            assert_partition(&folds, labels.len());
            for class in 0..4 {
                let count = |fold: &Fold| fold.test.iter().filter(|&&i| labels[i] == class).count();
                let counts = folds.iter().map(count);
                prop_assert!(counts.clone().max().unwrap() - counts.min().unwrap() <= 1);
            }
        }
    }
}
