//! Affine moment invariants and support vector machines: Sadek, Al-Hamadi, Krell and Michaelis,
//! "Affine-invariant feature extraction for activity recognition", ISRN Machine Vision, 2013.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use sagoma_core::{Classifier, Scores};
use sagoma_learn::{
    Gamma, Novelty, Scaler, ScalerParams, Svm, SvmGrid, SvmParams, balanced_subset,
};
use sagoma_represent::{MomentDescriptor, MomentSettings};
use serde::{Deserialize, Serialize};

use super::frozen::{self, Frozen};
use super::{Lesson, Method, Recogniser, Verdict, rows};
use crate::Error;

/// Invariants that cannot see a mirror hardly tell views apart, so nearly every clip becomes a
/// support vector of the view's machines, and their time grows with the square of this.
const MOST_VIEWED: usize = 250;

/// Settings of the `moments` method. The default is the best that we know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MomentsSettings {
    /// Which volumes are measured.
    pub volumes: MomentSettings,
    /// The machines learn from no more spans than this, shared evenly among the actions.
    pub training_spans: usize,
    /// The machines. If it lists costs and kernels, they are compared on the training subjects.
    pub svm: SvmGrid,
}

impl Default for MomentsSettings {
    fn default() -> Self {
        let base = SvmParams { gamma: Gamma::Relative(0.5), ..SvmParams::default() };
        Self {
            volumes: MomentSettings::default(),
            training_spans: 1200,
            svm: SvmGrid { base, c: Vec::new(), gamma: Vec::new(), ..SvmGrid::default() },
        }
    }
}

impl MomentsSettings {
    /// The paper's twelve invariants of one cycle. A grid search replaces its cost and its kernel's
    /// width, which our copy has lost.
    pub fn paper() -> Self {
        Self { volumes: MomentSettings::paper(), svm: SvmGrid::default(), ..Self::default() }
    }
}

/// A fitted `moments` method. Each span of a clip is scored, and the scores are averaged.
#[derive(Clone, Debug)]
pub struct MomentsRecogniser {
    descriptor: MomentDescriptor,
    scaler: Scaler,
    actions: Svm,
    views: Option<Svm>,
    novelty: Novelty,
}

/// What a model file holds of a [`MomentsRecogniser`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredMoments {
    volumes: frozen::MomentSettings,
    scaler: frozen::Scaler,
    actions: frozen::Svm,
    views: Option<frozen::Svm>,
    novelty: frozen::Novelty,
}

fn mean(spans: ArrayView2<'_, f32>) -> Array1<f32> {
    spans.sum_axis(Axis(0)) / spans.nrows().max(1) as f32
}

impl Method for MomentsSettings {
    type Recogniser = MomentsRecogniser;

    fn descriptor(&self) -> Result<MomentDescriptor, Error> {
        Ok(MomentDescriptor::new(self.volumes.clone())?)
    }

    fn fit(&self, lesson: &Lesson<'_, Array2<f32>>) -> Result<MomentsRecogniser, Error> {
        let (spans, owners): (Vec<_>, Vec<usize>) = (lesson.samples.iter().enumerate())
            .flat_map(|(owner, spans)| spans.outer_iter().map(move |span| (span, owner)))
            .unzip();
        let kept = balanced_subset(&rows::picked(&lesson.labels, &owners), self.training_spans);
        let (spans, owners) = (rows::picked(&spans, &kept), rows::picked(&owners, &kept));
        let spans = rows::matrix(&spans, |span| Ok(span.to_owned()))?;
        let scaler = ScalerParams::default().train(spans.view())?;
        let spans = scaler.standardise(spans.view())?;

        let [labels, groups] =
            [&lesson.labels, &lesson.groups].map(|all| rows::picked(all, &owners));
        let svm = self.svm.search(spans.view(), &labels, &groups)?.best;
        let means = rows::matrix(&lesson.samples, |spans| Ok(mean(spans.view())))?;
        let means = scaler.standardise(means.view())?;
        Ok(MomentsRecogniser {
            descriptor: self.descriptor()?,
            actions: svm.train(spans.view(), &labels)?,
            views: lesson.learn_views(means.view(), MOST_VIEWED, |x, y| svm.train(x, y))?,
            novelty: lesson.novelty(means.view())?,
            scaler,
        })
    }
}

impl Recogniser for MomentsRecogniser {
    const NAME: &'static str = "moments";
    type Descriptor = MomentDescriptor;
    type Stored = StoredMoments;

    fn descriptor(&self) -> &MomentDescriptor {
        &self.descriptor
    }

    fn judge(&self, spans: &Array2<f32>) -> Result<Verdict, Error> {
        let spans = self.scaler.standardise(spans.view())?;
        let scores = Scores::from_iter(mean(self.actions.decision_values(spans.view())?.view()));
        let whole = mean(spans.view());
        let views = self.views.as_ref().map(|svm| svm.scores(&whole.to_vec())).transpose()?;
        let strangeness = rows::strangeness(&self.novelty, whole.view(), &scores)?;
        Ok(Verdict { scores, strangeness, view: views.and_then(|views| views.best()) })
    }

    fn export(&self, spans: &Array2<f32>) -> Result<Vec<f32>, Error> {
        Ok(mean(spans.view()).to_vec())
    }

    fn store(&self) -> StoredMoments {
        StoredMoments {
            volumes: Frozen::freeze(self.descriptor.settings()),
            scaler: Frozen::freeze(self.scaler.parts()),
            actions: Frozen::freeze(self.actions.parts()),
            views: self.views.as_ref().map(|svm| Frozen::freeze(svm.parts())),
            novelty: frozen::Novelty::freeze(&self.novelty),
        }
    }

    fn restore(stored: StoredMoments, classes: usize, views: usize) -> Result<Self, Error> {
        let descriptor = MomentDescriptor::new(stored.volumes.thaw())?;
        let features = descriptor.columns();
        let restored = Self {
            descriptor,
            scaler: Scaler::from_parts(stored.scaler.thaw())?,
            actions: Svm::from_parts(stored.actions.thaw())?,
            views: stored.views.thaw().map(Svm::from_parts).transpose()?,
            novelty: stored.novelty.restore(features, classes)?,
        };
        let fits = restored.scaler.features() == features
            && (restored.actions.features(), restored.actions.classes()) == (features, classes)
            && restored
                .views
                .iter()
                .all(|svm| svm.features() == features && svm.classes() <= views);
        fits.then_some(restored)
            .ok_or_else(|| Error::damaged("its machines do not fit its invariants"))
    }
}
