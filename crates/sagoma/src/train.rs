//! From a corpus to a model.

pub(crate) mod augment;
mod describe;
mod fit;
mod report;
mod sampling;
mod threshold;
mod windows;

use std::fmt;
use std::ops::ControlFlow;

pub(crate) use describe::{DescribedClip, Job};
pub(crate) use fit::{Fitter, select};
pub use report::{Gaps, Suspect, TrainingReport};
pub(crate) use windows::Windowing;

use crate::corpus::Tag;
use crate::method::Method;
use crate::progress::{Listener, once_reporting};
use crate::settings::with_method;
use crate::{Corpus, Error, Model, Progress, Settings, Stage};

/// Trains and evaluates models.
///
/// Clips are processed in parallel on rayon's current pool.
pub struct Trainer<'a> {
    pub(crate) settings: Settings,
    pub(crate) listener: Box<Listener<'a>>,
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
        Self { settings, listener: Box::new(|_| ControlFlow::Continue(())) }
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

    /// Trains the method that the settings name.
    pub fn train(&self, corpus: &Corpus) -> Result<(Model, TrainingReport), Error> {
        with_method!(&self.settings, method => self.train_with(method, corpus))
    }

    /// Trains any method.
    pub fn train_with<M: Method>(
        &self,
        method: &M,
        corpus: &Corpus,
    ) -> Result<(Model, TrainingReport), Error> {
        let fitter = Fitter::new(method, &self.settings, corpus, corpus.labels())?;
        let (tags, all) =
            (Tag::all(corpus, &fitter.labels)?, Vec::from_iter(0..corpus.examples.len()));
        let augmented = augment::choose(&all, &tags);
        let windowing = Windowing::new(method, &self.settings, &Vec::from_iter(&corpus.examples))?;
        let jobs = Job::for_each(&corpus.examples, &augmented, Some(&windowing));
        let clips = self.describe(method, &jobs)?;
        self.check_seen(corpus, &clips)?;

        let training = select(&clips, &tags, &all, &augmented);
        let (model, _, held_out) =
            once_reporting(&self.listener, Stage::Fitting, || fitter.fit_clips(&training))?;
        let report =
            TrainingReport::new(&clips, &model.clips.calibration, held_out, &fitter.labels)?;
        let with_windows = || fitter.fit_windows(model, &training, &windowing);
        Ok((once_reporting(&self.listener, Stage::Windows, with_windows)?, report))
    }
}
