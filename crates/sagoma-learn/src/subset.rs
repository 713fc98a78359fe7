use std::collections::BTreeMap;

/// The indices of up to `most` samples, in order, by stratified undersampling.
///
/// Large classes are thinned evenly before a small one loses any, and each keeps at least one.
///
/// ```
/// use sagoma_learn::balanced_subset;
///
/// let labels = [0, 0, 0, 0, 0, 0, 1, 2, 2];
/// assert_eq!(balanced_subset(&labels, 99), Vec::from_iter(0..9));
/// assert_eq!(balanced_subset(&labels, 6), [0, 2, 4, 6, 7, 8]);
/// assert_eq!(balanced_subset(&labels, 0), [0, 6, 7]);
/// ```
pub fn balanced_subset(labels: &[usize], most: usize) -> Vec<usize> {
    let mut classes = BTreeMap::<usize, Vec<usize>>::new();
    labels.iter().enumerate().for_each(|(index, &l)| classes.entry(l).or_default().push(index));
    let mut classes = Vec::from_iter(classes.into_values());
    classes.sort_by_key(Vec::len);
    let mut kept = Vec::new();
    for (done, members) in classes.iter().enumerate() {
        let share = (most.saturating_sub(kept.len()) / (classes.len() - done)).max(1);
        let share = share.min(members.len());
        kept.extend((0..share).map(|pick| members[pick * members.len() / share]));
    }
    kept.sort_unstable();
    kept
}
