use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Balance, Gamma, SvmParams};
use crate::{Confusion, Error, Fold, check};

/// A grid search for an [`Svm`](crate::Svm)'s `c` and `gamma`, with cross-validation grouped by
/// subject.
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::SvmGrid;
///
/// let samples = array![[0.0], [1.0], [0.1], [1.1], [0.2], [0.9]];
/// let (labels, subjects) = ([0, 1, 0, 1, 0, 1], [0, 0, 1, 1, 2, 2]);
/// let search = SvmGrid::default().search(samples.view(), &labels, &subjects)?;
/// let svm = search.best.train(samples.view(), &labels)?;
/// assert_eq!(svm.classify(samples.view())?, labels);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SvmGrid {
    /// The other settings, and the answer if the samples are too few to compare any.
    pub base: SvmParams,
    /// The costs to try. The earlier wins a tie.
    pub c: Vec<f32>,
    /// The kernels to try. The earlier wins a tie.
    pub gamma: Vec<Gamma>,
    /// The most folds that the subjects are dealt into, at least 2.
    pub folds: usize,
}

impl Default for SvmGrid {
    fn default() -> Self {
        let gamma = [0.25, 1.0, 4.0].map(Gamma::Relative).to_vec();
        Self { base: SvmParams::default(), c: vec![1.0, 10.0, 100.0], gamma, folds: 5 }
    }
}

/// What an [`SvmGrid`] found.
#[derive(Clone, Debug, PartialEq)]
pub struct GridSearch {
    /// The settings with the highest score.
    pub best: SvmParams,
    /// A row for each `c` and a column for each `gamma`: the held-out accuracy, or with
    /// [`Balance::Classes`] the mean of the classes' recalls.
    pub scores: Array2<f64>,
}

impl SvmGrid {
    /// Cross-validates each pair of settings. `groups` names the subject of each row; if all are
    /// one subject, the folds are stratified instead.
    pub fn search(
        &self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        groups: &[usize],
    ) -> Result<GridSearch, Error> {
        let pair = |c, gamma| SvmParams { c, gamma, ..self.base.clone() };
        let pairs = self.c.iter().flat_map(|&c| self.gamma.iter().map(move |&g| pair(c, g)));
        let candidates = Vec::from_iter(pairs);
        candidates.iter().chain([&self.base]).try_for_each(SvmParams::validate)?;
        check::setting("folds", self.folds as f64, "at least 2", self.folds >= 2)?;
        check::limit("samples for an SVM", samples.nrows(), SvmParams::MAX_SAMPLES)?;
        let classes = check::labelled(samples, labels)?;
        check::count("groups", labels.len(), groups.len())?;

        let mut folds = Fold::by_group(groups, self.folds);
        if folds.is_empty() {
            folds = Fold::stratified(labels, self.folds, self.base.seed);
        }
        folds.retain(|Fold { train, .. }| train.iter().any(|&row| labels[row] != labels[train[0]]));
        let score = |params: &SvmParams| {
            let test = |fold| held_out(params, samples, labels, fold);
            let pairs = folds.par_iter().map(test).collect::<Result<Vec<_>, _>>()?;
            Ok(self.score(&Confusion::from_pairs(classes, pairs.concat())?))
        };
        let scores = candidates.par_iter().map(score).collect::<Result<Vec<f64>, Error>>()?;

        let ranked = scores.iter().zip(&candidates);
        let best = ranked.fold((&0.0, &self.base), |a, b| if b.0 > a.0 { b } else { a }).1.clone();
        let scores = Array2::from_shape_vec((self.c.len(), self.gamma.len()), scores);
        Ok(GridSearch { best, scores: scores.expect("a score for each pair") })
    }

    fn score(&self, confusion: &Confusion) -> f64 {
        let classes = 0..confusion.counts().nrows();
        let recalls = Vec::from_iter(classes.filter_map(|class| confusion.recall(class)));
        match self.base.balance {
            Balance::Samples => confusion.accuracy(),
            Balance::Classes => recalls.iter().sum::<f64>() / recalls.len().max(1) as f64,
        }
    }
}

/// The truth and the guess for each test sample of a fold.
fn held_out(
    params: &SvmParams,
    samples: ArrayView2<'_, f32>,
    labels: &[usize],
    Fold { train, test }: &Fold,
) -> Result<Vec<(usize, usize)>, Error> {
    let known = Vec::from_iter(train.iter().map(|&row| labels[row]));
    let svm = params.train(samples.select(Axis(0), train).view(), &known)?;
    let guesses = svm.classify(samples.select(Axis(0), test).view())?;
    Ok(test.iter().map(|&row| labels[row]).zip(guesses).collect())
}
