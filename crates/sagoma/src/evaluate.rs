//! Measuring accuracy on people that the recogniser has not seen.

mod protocol;

use std::collections::BTreeMap;

use sagoma_fuse::Fusion;
use sagoma_learn::{Confusion, Fold};

pub use protocol::Protocol;

use crate::corpus::{Tag, distinct, rank};
use crate::head::Calibration;
use crate::method::{Extent, Lesson, Method, Recogniser, Verdict};
use crate::progress::map_reporting;
use crate::settings::with_method;
use crate::{Corpus, Error, Stage, Trainer};

/// A count of right answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Right answers.
    pub correct: usize,
    /// All cases, including those in which nobody was found.
    pub total: usize,
}

impl Tally {
    /// The share that is right; 0 if there are no cases.
    pub fn accuracy(self) -> f64 {
        self.correct as f64 / self.total.max(1) as f64
    }

    pub(crate) fn count(&mut self, right: bool) {
        self.correct += usize::from(right);
        self.total += 1;
    }
}

impl<'a> FromIterator<&'a Outcome> for Tally {
    fn from_iter<I: IntoIterator<Item = &'a Outcome>>(outcomes: I) -> Self {
        let mut tally = Self::default();
        outcomes.into_iter().for_each(|outcome| tally.count(outcome.is_right()));
        tally
    }
}

/// The answer on one clip or one take, in one fold.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The clips, as indices into the corpus under test.
    pub clips: Vec<usize>,
    /// The true action, as an index into [`Evaluation::labels`].
    pub truth: usize,
    /// The best action, with no rejection; `None` if nobody was found.
    pub guess: Option<usize>,
    /// For a single clip, the angle in degrees that it seems to be seen from.
    pub view: Option<f32>,
}

impl Outcome {
    /// Whether the guess is the truth.
    pub fn is_right(&self) -> bool {
        self.guess == Some(self.truth)
    }
}

/// The answers of a cross-validation.
#[derive(Clone, Debug)]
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
    folds: Vec<TestedFold>,
}

#[derive(Clone, Debug)]
struct TestedFold {
    calibration: Calibration,
    takes: Vec<TestedTake>,
}

#[derive(Clone, Debug)]
struct TestedTake {
    truth: usize,
    cameras: Vec<(usize, Option<Verdict>)>,
}

impl Evaluation {
    /// Accuracy by take.
    pub fn accuracy(&self) -> Tally {
        self.takes.iter().collect()
    }

    /// Accuracy by clip.
    pub fn single_view(&self) -> Tally {
        self.clips.iter().collect()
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
        cameras: &[&(usize, Option<Verdict>)],
    ) -> Result<Outcome, Error> {
        let verdicts: Vec<&Verdict> = cameras.iter().filter_map(|(_, v)| v.as_ref()).collect();
        let class = self.calibration.fuse(fusion, &verdicts)?.and_then(|scores| scores.best());
        let view =
            if let [(_, Some(only))] = cameras { self.calibration.angle(only) } else { None };
        let clips = cameras.iter().map(|&&(clip, _)| clip).collect();
        Ok(Outcome { clips, truth, guess: class.map(|c| self.calibration.actions[c]), view })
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
        with_method!(&self.settings, method => self.evaluate_with(method, corpus, protocol, test))
    }

    /// Measures any method.
    pub fn evaluate_with<M: Method>(
        &self,
        method: &M,
        corpus: &Corpus,
        protocol: Protocol,
        test: Option<&Corpus>,
    ) -> Result<Evaluation, Error> {
        let tested = test.unwrap_or(corpus);
        let labels = distinct(corpus.actions().into_iter().chain(tested.actions()));
        let combiners = self.check(corpus, &labels)?;
        let (tags, tested_tags) = (Tag::all(corpus, &labels)?, Tag::all(tested, &labels)?);
        let (protocol, folds) = protocol.split(corpus, test, self.settings.seed)?;

        let extra = test.iter().flat_map(|test| &test.examples);
        let everyone: Vec<_> = corpus.examples.iter().chain(extra).collect();
        let clips = self.describe_clips(&method.descriptor()?, &everyone)?;
        self.check_seen(corpus, &clips[..corpus.examples.len()])?;
        let tested_clips = &clips[clips.len() - tested.examples.len()..];

        let run = |fold: &Fold| {
            let sample = |&clip: &usize| Some((clips[clip].sample.as_ref()?, tags[clip]));
            let tagged: Vec<_> = fold.train.iter().filter_map(sample).collect();
            let (lesson, actions, angles) = Lesson::of(&tagged, Extent::Clips, self.settings.seed);
            if actions.len() < 2 {
                let actions = actions.iter().map(|&action| labels[action].clone()).collect();
                return Err(Error::TooFewActions { actions });
            }
            let mut takes = BTreeMap::<usize, Vec<usize>>::new();
            for &clip in &fold.test {
                takes.entry(tested_tags[clip].take).or_default().push(clip);
            }
            // Held-out verdicts only matter where there are cameras to fuse or priors to weigh.
            let fusing = takes.len() < fold.test.len() || combiners.priors.is_some();
            let (recogniser, held_out) = match fusing {
                true => method.fit_and_test(&lesson)?,
                false => (method.fit(&lesson)?, Vec::new()),
            };
            let records = held_out.iter().zip(&lesson.labels);
            let records = records.filter_map(|(verdict, &class)| Some((verdict.as_ref()?, class)));
            let calibration = Calibration::fit((actions, angles), records, &combiners)?;
            let judge = |clip: usize| {
                let sample = tested_clips[clip].sample.as_ref();
                Ok((clip, sample.map(|sample| recogniser.judge(sample)).transpose()?))
            };
            let take = |clips: Vec<usize>| {
                let truth = rank(&labels, &tested.examples[clips[0]].action);
                let cameras = clips.into_iter().map(judge).collect::<Result<_, Error>>()?;
                Ok(TestedTake { truth, cameras })
            };
            let takes = takes.into_values().map(take).collect::<Result<_, Error>>()?;
            Ok(TestedFold { calibration, takes })
        };
        let folds = map_reporting(&self.listener, Stage::Fitting, &folds, run)?;

        let mut clips = Vec::new();
        for fold in &folds {
            for TestedTake { truth, cameras } in &fold.takes {
                for camera in cameras {
                    clips.push(fold.outcome(Fusion::Sum, *truth, &[camera])?);
                }
            }
        }
        let mut evaluation = Evaluation { labels, protocol, takes: Vec::new(), clips, folds };
        evaluation.takes = evaluation.fused(self.settings.fusion, |_| true)?;
        Ok(evaluation)
    }
}
