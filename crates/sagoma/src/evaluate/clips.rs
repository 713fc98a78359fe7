//! Accuracy on whole clips: the ranking, and what `predict` would answer.

use std::collections::BTreeMap;

use sagoma_fuse::Fusion;
use sagoma_learn::{Confusion, Fold};
use serde::Serialize;

use super::Protocol;
use crate::corpus::{Tag, distinct, rank};
use crate::method::{Method, Sample, Verdict};
use crate::progress::map_reporting;
use crate::settings::with_method;
use crate::train::{ClipCache, Fitter, Job, augment, select};
use crate::{Answer, Corpus, Error, Model, Sensitivity, Stage, Tally, Trainer};

impl<'a> FromIterator<&'a Outcome> for Tally {
    fn from_iter<I: IntoIterator<Item = &'a Outcome>>(outcomes: I) -> Self {
        let mut tally = Self::default();
        outcomes.into_iter().for_each(|outcome| tally.count(outcome.is_right()));
        tally
    }
}

/// The answer on one clip or one take, in one fold. Each event of a whole recording has its own.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The clips, as indices into the corpus under test.
    pub clips: Vec<usize>,
    /// The true action, as an index into [`Evaluation::labels`].
    pub truth: usize,
    /// The best action, with no rejection; `None` if nobody was found.
    pub guess: Option<usize>,
    /// What [`Model::predict`] would answer.
    pub answer: Answer,
    /// [`Prediction::confidence`](crate::Prediction::confidence).
    pub confidence: f32,
    /// [`Prediction::strangeness`](crate::Prediction::strangeness).
    pub strangeness: f32,
    /// For a single clip, the angle in degrees that it seems to be seen from.
    pub view: Option<f32>,
}

impl Outcome {
    /// Whether the guess is the truth.
    pub fn is_right(&self) -> bool {
        self.guess == Some(self.truth)
    }
}

/// How many takes get each kind of answer from [`Model::predict`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Answered {
    /// The true action.
    pub right: usize,
    /// Another action.
    pub wrong: usize,
    /// [`Answer::Unknown`].
    pub unknown: usize,
    /// [`Answer::Nobody`].
    pub nobody: usize,
}

/// The answers of a cross-validation.
#[derive(Clone, Debug, Serialize)]
pub struct Evaluation {
    /// The actions of both corpora, sorted.
    pub labels: Vec<String>,
    /// How the clips were split: [`Protocol::Stratified`] if there were too few subjects for the
    /// protocol that was asked for.
    pub protocol: Protocol,
    /// An outcome for each take, with its cameras fused.
    pub takes: Vec<Outcome>,
    /// An outcome for each clip alone.
    pub clips: Vec<Outcome>,
    #[serde(skip)]
    folds: Vec<TestedFold>,
}

#[derive(Clone, Debug)]
struct TestedFold {
    model: Model,
    takes: Vec<TestedTake>,
}

/// A clip's index, and the verdict on it unless it shows nobody.
type TestedClip = (usize, Option<Verdict>);

#[derive(Clone, Debug)]
struct TestedTake {
    truth: usize,
    cameras: Vec<TestedClip>,
}

impl Evaluation {
    /// Accuracy of the best action by take, with no rejection.
    pub fn accuracy(&self) -> Tally {
        self.takes.iter().collect()
    }

    /// The same by clip.
    pub fn single_view(&self) -> Tally {
        self.clips.iter().collect()
    }

    /// What users would get, by take.
    pub fn answered(&self) -> Answered {
        let mut counts = Answered::default();
        for take in &self.takes {
            *match &take.answer {
                Answer::Recognised(action) if *action == self.labels[take.truth] => {
                    &mut counts.right
                }
                Answer::Recognised(_) => &mut counts.wrong,
                Answer::Unknown => &mut counts.unknown,
                Answer::Nobody => &mut counts.nobody,
            } += 1;
        }
        counts
    }

    /// The same evaluation, with its answers given at a sensitivity.
    pub fn at(mut self, sensitivity: &Sensitivity) -> Result<Self, Error> {
        sensitivity.check(&Vec::from_iter(self.labels.iter().map(String::as_str)))?;
        (self.takes, self.clips) = Default::default();
        for fold in &mut self.folds {
            fold.model.sensitivity = sensitivity.clone();
            for TestedTake { truth, cameras } in &fold.takes {
                self.takes.push(fold.outcome(
                    fold.model.fusion,
                    *truth,
                    &Vec::from_iter(cameras),
                )?);
                for camera in cameras {
                    self.clips.push(fold.outcome(Fusion::Sum, *truth, &[camera])?);
                }
            }
        }
        Ok(self)
    }

    /// The confusion between actions, by take. Takes in which nobody was found are not in it.
    pub fn confusion(&self) -> Result<Confusion, Error> {
        let pairs = self.takes.iter().filter_map(|take| Some((take.truth, take.guess?)));
        Ok(Confusion::from_pairs(self.labels.len(), pairs)?)
    }

    /// Fuses each take again, by any rule and from the clips that `keep` accepts.
    pub fn fused(
        &self,
        fusion: Fusion,
        mut keep: impl FnMut(usize) -> bool,
    ) -> Result<Vec<Outcome>, Error> {
        let mut outcomes = Vec::new();
        for fold in &self.folds {
            for TestedTake { truth, cameras } in &fold.takes {
                let kept: Vec<_> = cameras.iter().filter(|(clip, _)| keep(*clip)).collect();
                outcomes.push(fold.outcome(fusion, *truth, &kept)?);
            }
        }
        Ok(outcomes)
    }
}

impl TestedFold {
    fn outcome(
        &self,
        fusion: Fusion,
        truth: usize,
        cameras: &[&TestedClip],
    ) -> Result<Outcome, Error> {
        let verdicts = Vec::from_iter(cameras.iter().map(|(_, verdict)| verdict.as_ref()));
        let (calibration, seen) =
            (&self.model.clips.calibration, verdicts.iter().copied().flatten());
        let class =
            calibration.fuse(fusion, &Vec::from_iter(seen))?.and_then(|scores| scores.best());
        let prediction = self.model.answer(fusion, &verdicts)?;
        Ok(Outcome {
            clips: cameras.iter().map(|&&(clip, _)| clip).collect(),
            truth,
            guess: class.map(|class| calibration.actions[class]),
            view: if let [only] = prediction.views[..] { only } else { None },
            answer: prediction.answer,
            confidence: prediction.confidence,
            strangeness: prediction.strangeness,
        })
    }
}

impl Trainer<'_> {
    /// Measures the method that the settings name, on `test` if it is given and otherwise on
    /// `corpus` itself.
    ///
    /// No clip is scored by a recogniser that saw its subject. Each clip is described once, and
    /// all that is learnt is fitted inside the fold.
    pub fn evaluate(
        &self,
        corpus: &Corpus,
        protocol: Protocol,
        test: Option<&Corpus>,
    ) -> Result<Evaluation, Error> {
        with_method!(&self.settings, method => self.test_folds(method, corpus, protocol, test, self.cache_for(method)))
    }

    /// Measures any method.
    pub fn evaluate_with<M: Method>(
        &self,
        method: &M,
        corpus: &Corpus,
        protocol: Protocol,
        test: Option<&Corpus>,
    ) -> Result<Evaluation, Error> {
        self.test_folds(method, corpus, protocol, test, None)
    }

    fn test_folds<M: Method>(
        &self,
        method: &M,
        corpus: &Corpus,
        protocol: Protocol,
        test: Option<&Corpus>,
        cache: Option<ClipCache<'_, Sample<M::Recogniser>>>,
    ) -> Result<Evaluation, Error> {
        let tested = test.unwrap_or(corpus);
        let has_recordings = |corpus: &Corpus| {
            corpus.examples.iter().any(|e| e.events.iter().any(|v| v.action != e.action))
        };
        let labels_of = |corpus: &Corpus| {
            if has_recordings(corpus) { corpus.labels() } else { corpus.actions() }
        };
        let labels = distinct([corpus, tested].into_iter().flat_map(labels_of));
        let fitter = Fitter::new(method, &self.settings, corpus, labels)?;
        let labels = &fitter.labels;
        let (tags, tested_tags) = (Tag::all(corpus, labels)?, Tag::all(tested, labels)?);
        let (protocol, folds) = protocol.split(corpus, test, self.settings.seed)?;

        let augmented = distinct(folds.iter().flat_map(|fold| augment::choose(&fold.train, &tags)));
        let mut jobs = Job::for_each(&corpus.examples, &augmented, None);
        jobs.extend(test.into_iter().flat_map(|test| Job::for_each(&test.examples, &[], None)));
        let clips = self.describe(method, &jobs, cache.as_ref())?;
        self.check_seen(corpus, &clips[..corpus.examples.len()])?;
        let tested_clips = &clips[clips.len() - tested.examples.len()..];

        let run = |fold: &Fold| {
            let training = select(&clips, &tags, &fold.train, &augment::choose(&fold.train, &tags));
            let (model, recogniser, _) = fitter.fit_clips(&training)?;
            let mut takes = BTreeMap::<_, Vec<TestedClip>>::new();
            for &index in &fold.test {
                let clip = &tested_clips[index];
                let shift = model.shift(clip.input, &clip.scene);
                for (place, span) in clip.spans.iter().enumerate() {
                    let verdict = span
                        .sample
                        .as_ref()
                        .map(|sample| shift.judge(&*recogniser, sample))
                        .transpose()?;
                    let take = (tested_tags[index].take, place, rank(labels, &span.action));
                    takes.entry(take).or_default().push((index, verdict));
                }
            }
            let takes =
                takes.into_iter().map(|((.., truth), cameras)| TestedTake { truth, cameras });
            Ok(TestedFold { model, takes: takes.collect() })
        };
        let folds = map_reporting(&self.listener, Stage::Fitting, &folds, run)?;

        let (labels, takes, clips) = (fitter.labels, Vec::new(), Vec::new());
        Evaluation { labels, protocol, takes, clips, folds }.at(&Sensitivity::default())
    }
}
