//! A score for each class, from classifiers of three kinds.

use std::marker::PhantomData;

use linfa::Float;
use linfa::traits::PredictInplace;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use sagoma_core::{Classifier, Scores};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::other;
use crate::Error;

/// What nearness counts for beside a vote. It is under 1, so that it never overturns one.
const NEARNESS: f32 = 0.9;

/// The fitted classifier of a [`Pipeline`](super::Pipeline).
pub trait Scoring: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Scores one standardised row, given its novelty to each class.
    fn scores(
        &self,
        row: ArrayView2<'_, f32>,
        novelties: ArrayView1<'_, f32>,
    ) -> Result<Scores, Error>;
}

/// A classifier that gives only a label.
///
/// Its label always wins. By how much depends on whether the nearest training samples agree, which
/// gives calibration and fusion something to weigh.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ByLabel<M, F> {
    by_label: M,
    #[serde(skip)]
    float: PhantomData<F>,
}

impl<M, F> ByLabel<M, F> {
    pub(super) fn new(model: M) -> Self {
        Self { by_label: model, float: PhantomData }
    }
}

impl<M, F: Float> Scoring for ByLabel<M, F>
where
    M: PredictInplace<Array2<F>, Array1<usize>>,
    M: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    fn scores(
        &self,
        row: ArrayView2<'_, f32>,
        novelties: ArrayView1<'_, f32>,
    ) -> Result<Scores, Error> {
        let (label, classes) = (predict(&self.by_label, &row.mapv(F::cast)), novelties.len());
        if label >= classes {
            return Err(other(format!("the classifier gave label {label} for {classes} classes")));
        }
        Ok(graded((0..classes).map(|class| class == label), novelties))
    }
}

/// A binary classifier for each class. Where none or several claim a sample, the nearest wins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OneVsRest<M, F> {
    one_vs_rest: Vec<M>,
    #[serde(skip)]
    float: PhantomData<F>,
}

impl<M, F> OneVsRest<M, F> {
    pub(super) fn new(models: Vec<M>) -> Self {
        Self { one_vs_rest: models, float: PhantomData }
    }
}

impl<M, F: Float> Scoring for OneVsRest<M, F>
where
    M: PredictInplace<Array2<F>, Array1<bool>>,
    M: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    fn scores(
        &self,
        row: ArrayView2<'_, f32>,
        novelties: ArrayView1<'_, f32>,
    ) -> Result<Scores, Error> {
        let row = row.mapv(F::cast);
        Ok(graded(self.one_vs_rest.iter().map(|model| predict(model, &row)), novelties))
    }
}

/// A classifier that gives a score for each class.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ByScores<M>(pub(super) M);

impl<M> Scoring for ByScores<M>
where
    M: Classifier + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    fn scores(&self, row: ArrayView2<'_, f32>, _: ArrayView1<'_, f32>) -> Result<Scores, Error> {
        self.0.scores(&row.flatten().to_vec()).map_err(|cause| other(cause.to_string()))
    }
}

fn predict<F, L: Copy>(model: &impl PredictInplace<Array2<F>, Array1<L>>, row: &Array2<F>) -> L {
    let mut labels = model.default_target(row);
    model.predict_inplace(row, &mut labels);
    labels[0]
}

/// 1 for each vote, and up to [`NEARNESS`] for being as near as the nearest class.
fn graded(votes: impl Iterator<Item = bool>, novelties: ArrayView1<'_, f32>) -> Scores {
    let least = novelties.fold(f32::MAX, |least, &novelty| least.min(novelty));
    let nearness = |novelty: f32| if novelty > least { least / novelty } else { 1.0 };
    votes.zip(novelties).map(|(vote, &own)| f32::from(vote) + NEARNESS * nearness(own)).collect()
}
