//! Affine moment invariants and support vector machines: Sadek, Al-Hamadi, Krell and Michaelis,
//! "Affine-invariant feature extraction for activity recognition", ISRN Machine Vision, 2013.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use sagoma_core::{Classifier, Scores};
use sagoma_learn::{Gamma, Scaler, ScalerParams, ScalerParts, Svm, SvmGrid, SvmParams, SvmParts};
use sagoma_represent::{MomentDescriptor, MomentSettings};
use serde::{Deserialize, Serialize};

use super::exemplars::{Exemplars, StoredExemplars};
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
    /// The paper's twelve invariants of one cycle. A search stands in for its cost and its kernel's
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
    exemplars: Exemplars,
}

/// What a model file holds of a [`MomentsRecogniser`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredMoments {
    volumes: MomentSettings,
    scaler: ScalerParts,
    actions: SvmParts,
    views: Option<SvmParts>,
    exemplars: StoredExemplars,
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
        let kept = rows::thinned(&rows::picked(&lesson.labels, &owners), self.training_spans);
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
            exemplars: Exemplars::fit(means.view(), lesson)?,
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
        let strangeness = self.exemplars.strangeness(whole.view(), &scores)?;
        Ok(Verdict { scores, strangeness, view: views.and_then(|views| views.best()) })
    }

    fn export(&self, spans: &Array2<f32>) -> Result<Vec<f32>, Error> {
        Ok(mean(spans.view()).to_vec())
    }

    fn store(&self) -> StoredMoments {
        StoredMoments {
            volumes: self.descriptor.settings().clone(),
            scaler: self.scaler.parts().clone(),
            actions: self.actions.parts().clone(),
            views: self.views.as_ref().map(|svm| svm.parts().clone()),
            exemplars: self.exemplars.store(),
        }
    }

    fn restore(stored: StoredMoments, classes: usize, views: usize) -> Result<Self, Error> {
        let descriptor = MomentDescriptor::new(stored.volumes)?;
        let features = descriptor.columns();
        let restored = Self {
            descriptor,
            scaler: Scaler::from_parts(stored.scaler)?,
            actions: Svm::from_parts(stored.actions)?,
            views: stored.views.map(Svm::from_parts).transpose()?,
            exemplars: Exemplars::restore(stored.exemplars, features, classes)?,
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
