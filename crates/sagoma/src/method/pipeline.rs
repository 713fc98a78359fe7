//! A whole method from any descriptor and any linfa classifier.

mod cbor;
mod scoring;

use std::fmt;
use std::sync::Arc;

use linfa::traits::Fit;
use linfa::{DatasetBase, Float};
use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};
use sagoma_core::Descriptor;
use sagoma_learn::{NearestTemplate, Novelty, NoveltyParams, Scaler, ScalerParams};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::cbor::Cbor;
pub use self::scoring::{ByLabel, ByScores, OneVsRest, Scoring};
use super::frozen::{self, Frozen};
use super::{FeatureVector, Lesson, Method, Recogniser, Verdict, rows};
use crate::Error;

/// What a [`Pipeline`] needs of a descriptor, and implemented for all that have it: an output of
/// numbers, and serde, since the model file holds its settings.
pub trait VectorDescriptor:
    Descriptor<Feature: Send, Output: FeatureVector + Send + Sync>
    + Clone
    + Serialize
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
}

impl<D> VectorDescriptor for D where
    D: Descriptor<Feature: Send, Output: FeatureVector + Send + Sync>
        + Clone
        + Serialize
        + DeserializeOwned
        + Send
        + Sync
        + 'static
{
}

/// Fits a classifier to standardised rows and their labels.
type Learner<C> = dyn Fn(ArrayView2<'_, f32>, &[usize]) -> Result<C, Error> + Send + Sync;

/// A [`Method`] made of a descriptor, a standard scaler, a linfa classifier and novelty scores.
///
/// Calibrated confidences, `unknown`, views, fusion, streams and the model file come with it. To
/// combine descriptors, pass a pair of them; pairs nest. The fitted classifier must implement
/// serde's traits, which for most linfa crates means their `serde` feature.
///
/// | The classifier gives | Use |
/// |---|---|
/// | A label, as most of linfa's do | [`Pipeline::new`] |
/// | Yes or no, as linfa-svm does | [`Pipeline::one_vs_rest`] |
/// | A score for each class, as those of [`sagoma_learn`] do | [`Pipeline::with_scores`] |
///
/// ```no_run
/// use sagoma::learn::SvmParams;
/// use sagoma::method::{MeanRow, Pipeline};
/// use sagoma::represent::{EmhiDescriptor, MomentDescriptor};
/// use sagoma::{Model, Trainer};
///
/// # let corpus = sagoma::Corpus::default();
/// let descriptor = (EmhiDescriptor::default(), MeanRow(MomentDescriptor::default()));
/// let method = Pipeline::with_scores(descriptor, SvmParams::default());
/// Trainer::default().train_with(&method, &corpus)?.0.save("own.sagoma")?;
/// let model = Model::load_for(&method, "own.sagoma")?;
/// # Ok::<(), sagoma::Error>(())
/// ```
#[derive(Clone)]
pub struct Pipeline<D, C> {
    /// What it looks at.
    pub descriptor: D,
    /// How each feature is standardised, so that descriptors in different units can be combined.
    pub scaler: ScalerParams,
    /// How strangeness is measured.
    pub novelty: NoveltyParams,
    learner: Arc<Learner<C>>,
}

impl<D, C> Pipeline<D, C> {
    fn of(
        descriptor: D,
        learner: impl Fn(ArrayView2<'_, f32>, &[usize]) -> Result<C, Error> + Send + Sync + 'static,
    ) -> Self {
        let (scaler, novelty) = Default::default();
        Self { descriptor, scaler, novelty, learner: Arc::new(learner) }
    }
}

impl<D, M, F: Float> Pipeline<D, ByLabel<M, F>> {
    /// With the settings, checked or not, of a classifier of `f32` or `f64` that predicts labels.
    pub fn new<P, E>(descriptor: D, params: P) -> Self
    where
        P: Fit<Array2<F>, Array1<usize>, E, Object = M> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error>,
    {
        Self::of(descriptor, move |rows, labels| {
            fit(&params, rows, labels.iter().copied()).map(ByLabel::new)
        })
    }
}

impl<D, M, F: Float> Pipeline<D, OneVsRest<M, F>> {
    /// With the settings of a binary classifier, one of which is fitted for each class.
    pub fn one_vs_rest<P, E>(descriptor: D, params: P) -> Self
    where
        P: Fit<Array2<F>, Array1<bool>, E, Object = M> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error>,
    {
        Self::of(descriptor, move |rows, labels| {
            let one = |class| fit(&params, rows, labels.iter().map(|&label| label == class));
            let last = labels.iter().copied().fold(0, usize::max);
            (0..=last).map(one).collect::<Result<_, _>>().map(OneVsRest::new)
        })
    }
}

impl<D, M> Pipeline<D, ByScores<M>> {
    /// With the settings of a [`Classifier`](sagoma_core::Classifier), whose margins make for finer
    /// confidences than labels do.
    pub fn with_scores<P, E>(descriptor: D, params: P) -> Self
    where
        P: Fit<Array2<f32>, Array1<usize>, E, Object = M> + Send + Sync + 'static,
        E: std::error::Error + From<linfa::Error>,
    {
        Self::of(descriptor, move |rows, labels| {
            fit(&params, rows, labels.iter().copied()).map(ByScores)
        })
    }
}

fn fit<P, F, L, E>(
    params: &P,
    rows: ArrayView2<'_, f32>,
    targets: impl Iterator<Item = L>,
) -> Result<P::Object, Error>
where
    P: Fit<Array2<F>, Array1<L>, E>,
    F: Float,
    E: std::error::Error + From<linfa::Error>,
{
    let dataset = DatasetBase::new(rows.mapv(F::cast), Array1::from_iter(targets));
    params.fit(&dataset).map_err(|cause| other(format!("the classifier failed to fit: {cause}")))
}

fn other(message: String) -> Error {
    Error::Other(message.into())
}

impl<D: fmt::Debug, C> fmt::Debug for Pipeline<D, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("descriptor", &self.descriptor).finish_non_exhaustive()
    }
}

impl<D: VectorDescriptor, C: Scoring> Method for Pipeline<D, C> {
    type Recogniser = PipelineRecogniser<D, C>;

    fn descriptor(&self) -> Result<D, Error> {
        Ok(self.descriptor.clone())
    }

    fn fit(&self, lesson: &Lesson<'_, D::Output>) -> Result<Self::Recogniser, Error> {
        let vectors = rows::matrix(&lesson.samples, |sample| Ok(sample.to_vector().into()))?;
        let scaler = self.scaler.train(vectors.view())?;
        let vectors = scaler.standardise(vectors.view())?;
        Ok(PipelineRecogniser {
            novelty: self.novelty.train_in_groups(
                vectors.view(),
                &lesson.labels,
                &lesson.groups,
            )?,
            views: lesson.nearest_view(vectors.view(), &self.novelty)?,
            parts: Arc::new((self.descriptor()?, (self.learner)(vectors.view(), &lesson.labels)?)),
            scaler,
        })
    }
}

/// A fitted [`Pipeline`].
#[derive(Debug)]
pub struct PipelineRecogniser<D, C> {
    parts: Arc<(D, C)>,
    scaler: Scaler,
    novelty: Novelty,
    views: Option<NearestTemplate>,
}

/// What a model file holds of a [`PipelineRecogniser`]. The descriptor and the classifier are not
/// ours to freeze, so they are stored with the names of their fields.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "(D, C): Serialize + DeserializeOwned")]
pub struct StoredPipeline<D, C> {
    parts: Cbor<(D, C)>,
    scaler: frozen::Scaler,
    novelty: frozen::Novelty,
    views: Option<frozen::Nearest>,
}

impl<D: VectorDescriptor, C: Scoring> Recogniser for PipelineRecogniser<D, C> {
    const NAME: &'static str = "pipeline";
    type Descriptor = D;
    type Stored = StoredPipeline<D, C>;

    fn descriptor(&self) -> &D {
        &self.parts.0
    }

    fn judge(&self, sample: &D::Output) -> Result<Verdict, Error> {
        let row = self.scaler.standardise(aview1(&sample.to_vector()).insert_axis(Axis(0)))?;
        // This goes first since it refuses unfit cells, on which linfa's `predict` may panic.
        let novelties = self.novelty.scores(row.view())?;
        let scores = self.parts.1.scores(row.view(), novelties.row(0))?;
        if scores.len() != novelties.len() || !scores.iter().all(|score| score.is_finite()) {
            let classes = novelties.len();
            return Err(other(format!("the classifier gave {scores:?} for {classes} classes")));
        }
        let view = self.views.as_ref().map(|views| views.classify(row.view())).transpose()?;
        let strangeness = novelties[[0, scores.best().unwrap_or(0)]];
        Ok(Verdict { scores, strangeness, view: view.map(|view| view[0]) })
    }

    fn export(&self, sample: &D::Output) -> Result<Vec<f32>, Error> {
        Ok(sample.to_vector())
    }

    fn store(&self) -> Self::Stored {
        StoredPipeline {
            parts: Cbor(self.parts.clone()),
            scaler: Frozen::freeze(self.scaler.parts()),
            novelty: frozen::Novelty::freeze(&self.novelty),
            views: self.views.as_ref().map(|views| Frozen::freeze(views.parts())),
        }
    }

    fn restore(stored: Self::Stored, classes: usize, views: usize) -> Result<Self, Error> {
        let scaler = Scaler::from_parts(stored.scaler.thaw())?;
        Ok(Self {
            parts: stored.parts.0,
            novelty: stored.novelty.restore(scaler.features(), classes)?,
            views: frozen::restore_views(stored.views, scaler.features(), views)?,
            scaler,
        })
    }
}
