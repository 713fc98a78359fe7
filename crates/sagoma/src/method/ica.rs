//! Exponential motion history, independent components and the nearest template: Chiu and Tsai,
//! "ICA-based action recognition for human-computer interaction in disturbed backgrounds", GRAPP
//! 2012.

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, Axis, s};
use sagoma_core::Classifier;
use sagoma_learn::{
    IcaBasis, IcaParams, NearestTemplate, Novelty, NoveltyParams, SymmetricEigen, balanced_subset,
};
use sagoma_represent::{EmhiDescriptor, EmhiSettings};
use serde::{Deserialize, Serialize};

use super::frozen::{self, Frozen};
use super::{HeldOut, Lesson, Method, Picture, Recogniser, Verdict, rows, test_by_refitting};
use crate::Error;

/// A basis image is drawn from black to white over this many deviations on each side of 0.
const DRAWN_DEVIATIONS: f32 = 5.0;

/// Settings of the `ica` method. The default is the best that we know.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IcaSettings {
    /// How the motion history is made.
    pub history: EmhiSettings,
    /// Whether mirrored copies of the clips are learnt too, for each action that a mirror does not
    /// turn into another.
    pub mirror: bool,
    /// How the basis images are found.
    pub basis: IcaParams,
    /// The basis is found from no more histories than this, shared evenly among the actions.
    pub basis_histories: usize,
    /// From 0 to under 1: how far distances discount the ways in which clips of one action differ,
    /// such as build and clothing. At 0 they are Euclidean.
    pub discount: f32,
}

impl Default for IcaSettings {
    fn default() -> Self {
        Self {
            history: EmhiSettings::default(),
            mirror: true,
            basis: IcaParams { components: Some(60), iterations: 40, ..IcaParams::default() },
            basis_histories: 256,
            discount: 0.75,
        }
    }
}

impl IcaSettings {
    /// The paper's settings: whole frames, Euclidean distances, and a basis image for each clip up
    /// to a little more than its 90.
    pub fn paper() -> Self {
        let basis = IcaParams { components: None, ..Self::default().basis };
        Self {
            history: EmhiSettings::paper(),
            mirror: false,
            basis,
            basis_histories: 100,
            discount: 0.0,
        }
    }
}

/// A fitted `ica` method.
#[derive(Clone, Debug)]
pub struct IcaRecogniser {
    descriptor: EmhiDescriptor,
    basis: IcaBasis,
    /// Takes weights of basis images to the space in which distances are measured.
    metric: Array2<f32>,
    templates: Novelty,
    views: Option<NearestTemplate>,
}

/// What a model file holds of an [`IcaRecogniser`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredIca {
    history: frozen::EmhiSettings,
    basis: frozen::Ica,
    metric: Array2<f32>,
    templates: frozen::Novelty,
    views: Option<frozen::Nearest>,
}

/// The weight of each basis image in a history.
fn weights(basis: &IcaBasis, history: &Array3<f32>) -> Result<Array1<f32>, Error> {
    Ok(basis.project(history.flatten().insert_axis(Axis(0)).view())?.remove_axis(Axis(0)))
}

/// `((1 − discount) I + discount S)^(−1/2)`, where `S` is the scatter of rows about the means of
/// their classes, scaled to a mean eigenvalue of 1.
fn within_class_whitening<S>(
    rows: ArrayView2<'_, f32>,
    lesson: &Lesson<'_, S>,
    discount: f64,
) -> Result<Array2<f32>, Error> {
    let mut residuals = rows.mapv(f64::from);
    for class in 0..lesson.classes {
        let members = Vec::from_iter((0..rows.nrows()).filter(|&row| lesson.labels[row] == class));
        let mean = residuals.select(Axis(0), &members).sum_axis(Axis(0)) / members.len() as f64;
        members.iter().for_each(|&row| residuals.row_mut(row).scaled_add(-1.0, &mean));
    }
    let SymmetricEigen { values, vectors } =
        SymmetricEigen::new(residuals.t().dot(&residuals).view())?;
    let mean = (values.sum() / values.len() as f64).max(f64::MIN_POSITIVE);
    let scales = values.mapv(|value| (1.0 - discount + discount * value.max(0.0) / mean).sqrt());
    Ok((vectors / scales).as_standard_layout().mapv(|cell| cell as f32))
}

impl Method for IcaSettings {
    type Recogniser = IcaRecogniser;

    fn descriptor(&self) -> Result<EmhiDescriptor, Error> {
        if !(0.0..1.0).contains(&self.discount) {
            let (allowed, value) = ("from 0 to under 1", self.discount.to_string());
            return Err(Error::Setting { name: "discount", allowed, value });
        }
        Ok(EmhiDescriptor::new(self.history.clone())?)
    }

    fn fit(&self, lesson: &Lesson<'_, Array3<f32>>) -> Result<IcaRecogniser, Error> {
        let (descriptor, originals) = (self.descriptor()?, lesson.samples.len());
        let mirrored = |history: &&Array3<f32>| history.slice(s![.., .., ..;-1]).to_owned();
        let copies: Vec<_> = lesson.samples.iter().filter(|_| self.mirror).map(mirrored).collect();
        let lesson = lesson.with_copies(&copies);
        let kept =
            rows::picked(&lesson.samples, &balanced_subset(&lesson.labels, self.basis_histories));
        let histories = rows::matrix(&kept, |history| Ok(history.flatten().into_owned()))?;
        let params = IcaParams { seed: self.basis.seed ^ lesson.seed, ..self.basis.clone() };
        let basis = params.train(histories.view())?;

        let weights = rows::matrix(&lesson.samples, |history| weights(&basis, history))?;
        let (lesson, weights) = lesson.without_misleading_copies(originals, weights)?;
        let metric = within_class_whitening(weights.view(), &lesson, self.discount.into())?;
        let features = weights.dot(&metric);
        let views = lesson.nearest_view(features.view(), &NoveltyParams::default())?;
        let templates = lesson.novelty(features.view())?;
        Ok(IcaRecogniser { descriptor, basis, metric, templates, views })
    }

    /// Rotating the basis changes no distance, so the folds, whose bases nobody sees, skip it.
    fn fit_and_test(
        &self,
        lesson: &Lesson<'_, Array3<f32>>,
    ) -> Result<(IcaRecogniser, HeldOut), Error> {
        let unrotated =
            Self { basis: IcaParams { iterations: 0, ..self.basis.clone() }, ..self.clone() };
        Ok((self.fit(lesson)?, test_by_refitting(&unrotated, lesson)?))
    }
}

impl Recogniser for IcaRecogniser {
    const NAME: &'static str = "ica";
    type Descriptor = EmhiDescriptor;
    type Stored = StoredIca;

    fn descriptor(&self) -> &EmhiDescriptor {
        &self.descriptor
    }

    fn judge(&self, history: &Array3<f32>) -> Result<Verdict, Error> {
        let features = self.metric.t().dot(&weights(&self.basis, history)?);
        let scores = self.templates.parts().nearest.scores(&features.to_vec())?;
        let views =
            self.views.as_ref().map(|views| views.scores(&features.to_vec())).transpose()?;
        let strangeness = rows::strangeness(&self.templates, features.view(), &scores)?;
        Ok(Verdict { scores, strangeness, view: views.and_then(|views| views.best()) })
    }

    fn export(&self, history: &Array3<f32>) -> Result<Vec<f32>, Error> {
        Ok(weights(&self.basis, history)?.to_vec())
    }

    /// The basis images, with 0 as mid-grey. Where there is a history of change, it stands to the
    /// right of that of the body.
    fn pictures(&self) -> Vec<Picture> {
        let (images, height, width) = self.descriptor.shape();
        let tile = |source: ArrayView1<'_, f32>| {
            Array2::from_shape_fn((height, images * width), |(y, x)| {
                0.5 + source[(x / width * height + y) * width + x % width]
                    / (2.0 * DRAWN_DEVIATIONS)
            })
        };
        let tiles: Vec<_> = self.basis.basis().outer_iter().map(tile).collect();
        Vec::from_iter(Picture::montage("basis", None, &tiles, tiles.len().isqrt()))
    }

    fn store(&self) -> StoredIca {
        StoredIca {
            history: Frozen::freeze(self.descriptor.settings()),
            basis: Frozen::freeze(self.basis.parts()),
            metric: self.metric.clone(),
            templates: frozen::Novelty::freeze(&self.templates),
            views: self.views.as_ref().map(|views| Frozen::freeze(views.parts())),
        }
    }

    fn restore(stored: StoredIca, classes: usize, views: usize) -> Result<Self, Error> {
        let (descriptor, basis) = (
            EmhiDescriptor::new(stored.history.thaw())?,
            IcaBasis::from_parts(stored.basis.thaw())?,
        );
        let ((images, height, width), features) = (descriptor.shape(), basis.components());
        let restored = Self {
            descriptor,
            basis,
            metric: stored.metric,
            templates: stored.templates.restore(features, classes)?,
            views: frozen::restore_views(stored.views, features, views)?,
        };
        let fits = restored.basis.features() == images * height * width
            && restored.metric.dim() == (features, features)
            && restored.metric.iter().all(|cell| cell.is_finite());
        fits.then_some(restored)
            .ok_or_else(|| Error::damaged("its basis does not fit its templates"))
    }
}
