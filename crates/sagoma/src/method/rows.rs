//! Turning a lesson into the matrices that learners take, within a budget.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::Lesson;
use crate::Error;

/// The indices of up to `most` labels, in order. Large classes are thinned evenly before a small
/// one loses any, and every class keeps at least one.
pub(super) fn thinned(labels: &[usize], most: usize) -> Vec<usize> {
    let mut classes = vec![Vec::new(); labels.iter().max().map_or(0, |last| last + 1)];
    labels.iter().enumerate().for_each(|(index, &label)| classes[label].push(index));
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

/// The items at `indices`.
pub(super) fn picked<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}

/// A row for each item, made in parallel.
pub(super) fn matrix<T: Sync>(
    items: &[T],
    row: impl Fn(&T) -> Result<Array1<f32>, Error> + Sync + Send,
) -> Result<Array2<f32>, Error> {
    let rows: Vec<_> = items.par_iter().map(row).collect::<Result<_, _>>()?;
    let views: Vec<_> = rows.iter().map(Array1::view).collect();
    ndarray::stack(Axis(0), &views).map_err(|error| Error::Other(error.into()))
}

impl<S> Lesson<'_, S> {
    /// Trains on up to `most` of the samples whose view is known, if the lesson has views. `rows`
    /// has a row for each sample.
    pub(super) fn learn_views<T>(
        &self,
        rows: ArrayView2<'_, f32>,
        most: usize,
        train: impl FnOnce(ArrayView2<'_, f32>, &[usize]) -> Result<T, sagoma_learn::Error>,
    ) -> Result<Option<T>, Error> {
        if self.views == 0 {
            return Ok(None);
        }
        let viewed = |row: usize| Some((row, self.view_labels[row]?));
        let (known, views): (Vec<_>, Vec<_>) = (0..rows.nrows()).filter_map(viewed).unzip();
        let kept = thinned(&views, most);
        Ok(Some(train(
            rows.select(Axis(0), &picked(&known, &kept)).view(),
            &picked(&views, &kept),
        )?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_spares_the_small_classes() {
        let labels = [0, 0, 0, 0, 0, 0, 1, 2, 2];
        assert_eq!(thinned(&labels, 99), Vec::from_iter(0..9));
        assert_eq!(thinned(&labels, 6), [0, 2, 4, 6, 7, 8]);
        assert_eq!(thinned(&labels, 0), [0, 6, 7]);
    }
}
