//! Turning a lesson into the matrices that learners take, within a budget.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use sagoma_core::Scores;
use sagoma_learn::{NearestParams, NearestTemplate, Novelty, NoveltyParams, balanced_subset};

use super::Lesson;
use crate::Error;

/// The items at `indices`.
pub(super) fn picked<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}

/// A row for each item, made in parallel.
pub(super) fn matrix<T: Sync>(
    items: &[T],
    row: impl Fn(&T) -> Result<Array1<f32>, Error> + Sync + Send,
) -> Result<Array2<f32>, Error> {
    let rows: Vec<Array1<f32>> = items.par_iter().map(row).collect::<Result<_, _>>()?;
    if let Some([first, other]) = rows.array_windows().find(|[a, b]| a.len() != b.len()) {
        return Err(sagoma_learn::Error::Width { expected: first.len(), found: other.len() }.into());
    }
    let views: Vec<_> = rows.iter().map(Array1::view).collect();
    ndarray::stack(Axis(0), &views).map_err(|error| Error::Other(error.into()))
}

/// The novelty of a vector to the class that `scores` favour.
pub(super) fn strangeness(
    novelty: &Novelty,
    vector: ArrayView1<'_, f32>,
    scores: &Scores,
) -> Result<f32, Error> {
    Ok(novelty.scores(vector.insert_axis(Axis(0)))?[[0, scores.best().unwrap_or(0)]])
}

impl<S> Lesson<'_, S> {
    /// Novelty scores with the default settings. `rows` has a row for each sample.
    pub(super) fn novelty(&self, rows: ArrayView2<'_, f32>) -> Result<Novelty, Error> {
        Ok(NoveltyParams::default().train_in_groups(rows, &self.labels, &self.groups)?)
    }

    /// A nearest-neighbour classifier of views, within the same budget as the novelty scores.
    pub(super) fn nearest_view(
        &self,
        rows: ArrayView2<'_, f32>,
        budget: &NoveltyParams,
    ) -> Result<Option<NearestTemplate>, Error> {
        let most = budget.exemplars.min(budget.cells / rows.ncols().max(1));
        self.learn_views(rows, most, |rows, views| NearestParams::default().train(rows, views))
    }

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
        let kept = balanced_subset(&views, most);
        Ok(Some(train(
            rows.select(Axis(0), &picked(&known, &kept)).view(),
            &picked(&views, &kept),
        )?))
    }
}
