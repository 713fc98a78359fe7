//! From a corpus to a model.

pub(crate) mod augment;
mod built_in;
mod cache;
mod describe;
mod extend;
mod fit;
mod report;
mod sampling;
mod threshold;
mod windows;

use std::fmt;
use std::ops::ControlFlow;

pub(crate) use cache::ClipCache;
pub use cache::FeatureStore;
pub(crate) use describe::{DescribedClip, Job};
pub(crate) use fit::{Fitter, select};
pub use report::{Gaps, Suspect, TrainingReport};
pub(crate) use windows::Windowing;

use crate::corpus::{Tag, distinct};
use crate::method::{Method, Sample};
use crate::progress::{Listener, once_reporting};
use crate::settings::with_method;
use crate::{Corpus, Error, Model, Progress, Settings, Stage};

/// Trains and evaluates models.
///
/// Clips are processed in parallel on rayon's current pool.
pub struct Trainer<'a> {
    pub(crate) settings: Settings,
    pub(crate) listener: Box<Listener<'a>>,
    store: Option<Box<dyn FeatureStore + 'a>>,
}

impl Default for Trainer<'_> {
    fn default() -> Self {
        Self::new(Settings::default())
    }
}

impl fmt::Debug for Trainer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trainer").field("settings", &self.settings).finish_non_exhaustive()
    }
}

impl<'a> Trainer<'a> {
    /// A trainer that reports no progress.
    pub fn new(settings: Settings) -> Self {
        Self { settings, listener: Box::new(|_| ControlFlow::Continue(())), store: None }
    }

    /// Calls `listener` after each clip and each fit. If it breaks, the steps under way are
    /// finished and the job ends with [`Error::Cancelled`].
    #[must_use]
    pub fn on_progress(
        self,
        listener: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'a,
    ) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Keeps the built-in methods' features of each clip that has a
    /// [fingerprint](crate::Footage::fingerprint) in `store`. Models are the same with and without.
    #[must_use]
    pub fn with_cache(self, store: impl FeatureStore + 'a) -> Self {
        Self { store: Some(Box::new(store)), ..self }
    }

    /// Trains the method that the settings name.
    pub fn train(&self, corpus: &Corpus) -> Result<(Model, TrainingReport), Error> {
        with_method!(&self.settings, method => self.train_on(method, corpus, None, self.cache_for(method)))
    }

    /// Trains any method.
    pub fn train_with<M: Method>(
        &self,
        method: &M,
        corpus: &Corpus,
    ) -> Result<(Model, TrainingReport), Error> {
        self.train_on(method, corpus, None, None)
    }

    fn train_on<M: Method>(
        &self,
        method: &M,
        corpus: &Corpus,
        earlier: Option<&Model>,
        cache: Option<ClipCache<'_, Sample<M::Recogniser>>>,
    ) -> Result<(Model, TrainingReport), Error> {
        let inherited =
            earlier.iter().flat_map(|model| &model.labels).map(|label| label.name.clone());
        let labels = distinct(corpus.labels().into_iter().chain(inherited));
        let fitter = Fitter::new(method, &self.settings, corpus, labels)?;
        let kept =
            earlier.map(extend::kept_clips::<M::Recogniser>).transpose()?.unwrap_or_default();
        let (mut tags, count) = (Tag::all(corpus, &fitter.labels)?, corpus.examples.len());
        let augmented = augment::choose(&Vec::from_iter(0..count), &tags);
        let windowing = match earlier {
            Some(model) => Windowing::at(model.cadence.clone(), count + kept.len()),
            None => Windowing::new(method, &self.settings, &Vec::from_iter(&corpus.examples))?,
        };
        let jobs = Job::for_each(&corpus.examples, &augmented, Some(&windowing));
        let mut clips = self.describe(method, &jobs, cache.as_ref())?;
        self.check_seen(corpus, &clips)?;
        clips.extend(kept);
        tags.extend((count..clips.len()).map(|own| Tag {
            action: 0,
            subject: own,
            take: own,
            view: None,
        }));

        let training = select(&clips, &tags, &Vec::from_iter(0..clips.len()), &augmented);
        let (model, _, held_out) =
            once_reporting(&self.listener, Stage::Fitting, || fitter.fit_clips(&training))?;
        let report = TrainingReport::new(
            &clips[..count],
            &model.clips.calibration,
            held_out,
            &fitter.labels,
        )?;
        let with_windows = || fitter.fit_windows(model, &training, &windowing);
        let mut model = once_reporting(&self.listener, Stage::Windows, with_windows)?;
        earlier.inspect(|earlier| extend::inherit(&mut model, earlier));
        Ok((model, report))
    }
}
