//! Training on top of an earlier model, whose recognisers keep some of their samples.

use std::any::Any;

use super::describe::DescribedClip;
use super::{Trainer, TrainingReport};
use crate::builtin::KinematicsRecogniser;
use crate::calibrated::CalibratedRecogniser;
use crate::method::{Method, Recogniser, Sample};
use crate::settings::with_method;
use crate::{Corpus, Error, Model, Settings};

/// Kept samples lie in the order of their clips, so each action's are cut into this many runs,
/// which count as different people.
const GROUPS: usize = 4;

impl Trainer<'_> {
    /// Adds clips, which may be of new actions or of things to ignore, to an earlier model without
    /// its clips. The new model keeps that one's method and windows, and names only the views of
    /// the new clips. [`Model::everyday`] can be built on too.
    pub fn train_from(
        &self,
        earlier: &Model,
        corpus: &Corpus,
    ) -> Result<(Model, TrainingReport), Error> {
        if earlier.method() == KinematicsRecogniser::NAME {
            return self.extend_built_in(earlier, corpus);
        }
        let foreign = |_| Error::ForeignMethod { method: earlier.method().into() };
        let settings = Settings {
            method: earlier.method().parse().map_err(foreign)?,
            ..self.settings.clone()
        };
        with_method!(&settings, method => self.train_on(method, corpus, Some(earlier), self.cache_for(method)))
    }

    /// The same for any method whose recogniser has [exemplars](Recogniser::exemplars).
    pub fn train_from_with<M: Method>(
        &self,
        method: &M,
        earlier: &Model,
        corpus: &Corpus,
    ) -> Result<(Model, TrainingReport), Error> {
        self.train_on(method, corpus, Some(earlier), None)
    }
}

/// The samples that a model has kept, as a clip for each group.
pub(super) fn kept_clips<R: Recogniser>(
    model: &Model,
) -> Result<Vec<DescribedClip<Sample<R>>>, Error> {
    let grouped = |calibrated: &CalibratedRecogniser| {
        let method = || model.method().to_owned();
        let recogniser = (&*calibrated.recogniser as &dyn Any).downcast_ref::<R>();
        let recogniser = recogniser.ok_or_else(|| Error::ForeignMethod { method: method() })?;
        let runs = recogniser.exemplars().ok_or_else(|| Error::NoExemplars { method: method() })?;
        let mut groups: [Vec<_>; GROUPS] = Default::default();
        for (class, samples) in runs {
            let (action, count) = (&model.label(calibrated, class).name, samples.len());
            for (index, sample) in samples.into_iter().enumerate() {
                groups[index * GROUPS / count].push((sample, action.clone()));
            }
        }
        Ok::<_, Error>(groups)
    };
    let both = grouped(&model.clips)?.into_iter().zip(grouped(&model.windows)?);
    Ok(both.map(|(spans, windows)| DescribedClip::of_samples(spans, windows)).collect())
}

/// Gives a model what its `earlier` one knew beside its samples. Kept samples resemble each other
/// more than people do, so the thresholds are never stricter than they were.
pub(super) fn inherit(model: &mut Model, earlier: &Model) {
    let place = |name: &String| model.labels.partition_point(|label| label.name < *name);
    let places = Vec::from_iter(earlier.labels.iter().map(|label| place(&label.name)));
    for (&place, label) in places.iter().zip(&earlier.labels) {
        model.labels[place].ignored |= label.ignored;
    }
    model.timing.inherit(&earlier.timing, &places);
    model.domain.inherit(&earlier.domain);
    model.clips.threshold = model.clips.threshold.max(earlier.clips.threshold);
    model.windows.threshold = model.windows.threshold.max(earlier.windows.threshold);
}
