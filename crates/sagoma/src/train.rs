//! From a corpus to a model.

mod clips;
mod cuts;
mod report;
mod stand_in;
mod threshold;
mod windows;

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use sagoma_fuse::FusionSettings;

pub(crate) use clips::DescribedClip;
pub use report::{Gaps, Suspect, TrainingReport};

use crate::corpus::{Tag, distinct};
use crate::head::{Calibration, Head};
use crate::method::{Extent, HeldOut, Lesson, Method, Recogniser, Sample, Verdict};
use crate::model::Label;
use crate::progress::{Listener, map_reporting};
use crate::settings::with_method;
use crate::stream::Cadence;
use crate::{Corpus, Error, IGNORE, Input, Model, Progress, Settings, Stage};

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

/// Samples for one head: the real ones, and those of altered copies of the same clips.
struct Material<'a, S> {
    extent: Extent,
    real: Vec<(&'a S, Tag)>,
    stand_ins: Vec<(&'a S, Tag)>,
}

impl<'a> Trainer<'a> {
    /// A trainer that reports no progress.
    pub fn new(settings: Settings) -> Self {
        Self { settings, listener: Box::new(|_| ControlFlow::Continue(())) }
    }

    /// Calls `listener` after each clip and each fit. If it breaks, the steps under way are
    /// finished and the job ends with [`Error::Cancelled`].
    #[must_use]
    pub fn on_progress(self, listener: impl Fn(Progress) -> ControlFlow<()> + Sync + 'a) -> Self {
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
        let events = corpus.examples.iter().flat_map(|example| &example.events);
        let event_actions = events.flat_map(|event| [event.action.clone(), IGNORE.into()]);
        let labels = distinct(corpus.actions().into_iter().chain(event_actions));
        let combiners = self.check(corpus, &labels)?;
        let (descriptor, tags) = (method.descriptor()?, Tag::all(corpus, &labels)?);
        let (stand_ins, stand_in_tags) = stand_in::cast(corpus, &tags);
        let everyone: Vec<_> = corpus.examples.iter().chain(&stand_ins).collect();
        let all_tags = [tags.as_slice(), &stand_in_tags].concat();
        let real = corpus.examples.len();

        let clips = self.describe_clips(&descriptor, &everyone)?;
        self.check_seen(corpus, &clips[..real])?;
        let tagged = |clip: usize| clips[clip].sample.iter().zip([all_tags[clip]]);
        let material = Material {
            extent: Extent::Clips,
            real: (0..real).flat_map(tagged).collect(),
            stand_ins: (real..clips.len()).flat_map(tagged).collect(),
        };
        let (clip_head, held_out) = self.fit_head(method, &material, &labels, &combiners)?;
        let report = TrainingReport::new(corpus, &clips[..real], &clip_head, held_out, &labels)?;
        let inputs = clips.iter().filter(|clip| clip.sample.is_some()).map(|clip| clip.input);
        let trained_on =
            inputs.reduce(|a, b| if a == b { a } else { Input::Auto }).unwrap_or_default();
        let seconds: Vec<f64> = clips.into_iter().map(|clip| clip.seconds).collect();

        let cadence = match method.cadence() {
            Some(fixed) => Cadence::fixed(fixed).checked()?,
            None => Cadence::following(corpus, &seconds, |action| self.ignores(action)),
        };
        let windows = self.cut_windows(&descriptor, &everyone, real, &cadence, &labels)?;
        let tagged = |clip: usize| {
            let tag = all_tags[clip];
            windows[clip]
                .iter()
                .map(move |(sample, action)| (sample, Tag { action: *action, ..tag }))
        };
        let material = Material {
            extent: Extent::Windows,
            real: (0..real).flat_map(tagged).collect(),
            stand_ins: (real..windows.len()).flat_map(tagged).collect(),
        };
        // Clips too short to cut leave only the head for whole clips to watch with.
        let window_head = match distinct(material.real.iter().map(|(_, tag)| tag.action)).len() {
            0 | 1 => clip_head.clone(),
            _ => self.fit_head(method, &material, &labels, &combiners)?.0,
        };

        let label = |name: String| Label { ignored: self.ignores(&name), name };
        let model = Model {
            vision: self.settings.vision.clone(),
            fusion: self.settings.fusion,
            labels: labels.into_iter().map(label).collect(),
            clips: clip_head,
            windows: window_head,
            cadence,
            trained_on,
        };
        Ok((model, report))
    }

    /// Whether an action is learnt only so that it is never reported.
    fn ignores(&self, action: &str) -> bool {
        action.eq_ignore_ascii_case(IGNORE) || self.settings.ignore.iter().any(|a| a == action)
    }

    /// Refuses what is bound to fail, and gives the combiners' settings with a prior for each of
    /// `labels`.
    pub(crate) fn check(
        &self,
        corpus: &Corpus,
        labels: &[String],
    ) -> Result<FusionSettings, Error> {
        self.settings.check()?;
        let actions = corpus.actions();
        if actions.len() < 2 {
            return Err(Error::TooFewActions { actions });
        }
        let mut settings = self.settings.combiners.clone();
        sagoma_fuse::Combiners::fit(&[], actions.len(), 0, &settings)?;
        if let Some(priors) = &mut settings.priors {
            let usual = priors.iter().sum::<f32>() / priors.len() as f32;
            let prior = |label| actions.binary_search(label).map_or(usual, |action| priors[action]);
            *priors = labels.iter().map(prior).collect();
        }
        Ok(settings)
    }

    /// Fits a recogniser, then its confidences and its threshold on samples that it has not seen.
    fn fit_head<M: Method>(
        &self,
        method: &M,
        material: &Material<'_, Sample<M::Recogniser>>,
        labels: &[String],
        combiners: &FusionSettings,
    ) -> Result<(Head, HeldOut), Error> {
        let (lesson, actions, angles) =
            Lesson::of(&material.real, material.extent, self.settings.seed);
        if actions.len() < 2 {
            let actions = actions.iter().map(|&action| labels[action].clone()).collect();
            return Err(Error::TooFewActions { actions });
        }
        let fit = |lesson: &Lesson<'_, _>| method.fit_and_test(lesson);
        let lessons = [lesson];
        let (recogniser, held_out) =
            map_reporting(&self.listener, Stage::Fitting, &lessons, fit)?.remove(0);

        let tested: Vec<(Verdict, usize)> = (held_out.iter().zip(&lessons[0].labels))
            .filter_map(|(verdict, &class)| Some((verdict.clone()?, class)))
            .collect();
        let stood_in: Vec<(Verdict, usize)> = (material.stand_ins.iter())
            .filter_map(|(sample, tag)| Some((sample, actions.binary_search(&tag.action).ok()?)))
            .map(|(sample, class)| Ok((recogniser.judge(sample)?, class)))
            .collect::<Result<_, Error>>()?;

        let threshold = threshold::choose(&tested, &stood_in, self.settings.keep);
        let records = if tested.is_empty() { &stood_in } else { &tested };
        let records = records.iter().map(|(verdict, class)| (verdict, *class));
        let head = Head {
            recogniser: Arc::new(recogniser),
            calibration: Calibration::fit((actions, angles), records, combiners)?,
            threshold: threshold.max(<M::Recogniser>::FAMILIAR),
        };
        Ok((head, held_out))
    }
}
