//! What a watcher would report on whole recordings, against their true events.

use serde::Serialize;

use super::Protocol;
use crate::corpus::{Tag, distinct};
use crate::method::{Method, Sample};
use crate::progress::map_reporting;
use crate::settings::with_method;
use crate::train::{ClipCache, Fitter, Job, Windowing, augment, select};
use crate::{
    Annotation, CameraScores, Corpus, Error, Event, Model, Sensitivity, Stage, StreamScore, Trainer,
};

/// One recording as it was watched, in one fold.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WatchedClip {
    /// Its index in the corpus under test.
    pub clip: usize,
    /// From its first frame to its last.
    pub seconds: f64,
    /// What happens, of the actions that are scored.
    pub truth: Vec<Annotation>,
    /// The events of those actions, each with the time of its report.
    pub reports: Vec<(f64, Event)>,
}

impl WatchedClip {
    /// Adds it to a score, for the actions that `keep` accepts.
    pub fn add_to(&self, score: &mut StreamScore, keep: impl Fn(&str) -> bool) {
        let truth = Vec::from_iter(self.truth.iter().filter(|span| keep(&span.action)).cloned());
        let reports = self.reports.iter().filter(|(_, e)| e.action.as_deref().is_some_and(&keep));
        score.add(&truth, &Vec::from_iter(reports.cloned()), &[0.0, self.seconds]);
    }
}

/// The cameras' scores on the recordings under test, from which events follow at any sensitivity.
#[derive(Clone, Debug)]
pub struct StreamEvaluation {
    /// The actions that are scored: those that the events of the corpus under test name, or else
    /// those of the training corpus's events, or else all. A clip of such an action that has no
    /// events is one event from end to end.
    pub actions: Vec<String>,
    /// How the clips were split.
    pub protocol: Protocol,
    models: Vec<Model>,
    recordings: Vec<Recorded>,
}

#[derive(Clone, Debug)]
struct Recorded {
    fold: usize,
    /// With no reports yet.
    clip: WatchedClip,
    scores: Vec<CameraScores>,
}

impl StreamEvaluation {
    /// The actions that the models can report, which a sensitivity may name.
    pub fn taught(&self) -> Vec<&str> {
        self.models.first().map(Model::actions).unwrap_or_default()
    }

    /// Each recording with its events at a sensitivity.
    pub fn watched(&self, sensitivity: &Sensitivity) -> Result<Vec<WatchedClip>, Error> {
        let replay = |Recorded { fold, clip, scores }: &Recorded| {
            let model = Model { sensitivity: sensitivity.clone(), ..self.models[*fold].clone() };
            let (mut scene, mut reports) = (model.scene_watcher(1)?, Vec::new());
            for message in scores {
                let now = message.time.seconds_since(scores[0].time);
                reports.extend(scene.push(0, message)?.into_iter().map(|event| (now, event)));
            }
            reports.extend(scene.finish().into_iter().map(|event| (clip.seconds, event)));
            reports.retain(|(_, event)| {
                event.action.as_ref().is_some_and(|a| self.actions.contains(a))
            });
            Ok(WatchedClip { reports, ..clip.clone() })
        };
        self.recordings.iter().map(replay).collect()
    }

    /// The score over all the actions, at a sensitivity.
    pub fn score(&self, sensitivity: &Sensitivity) -> Result<StreamScore, Error> {
        let mut score = StreamScore::default();
        self.watched(sensitivity)?.iter().for_each(|clip| clip.add_to(&mut score, |_| true));
        Ok(score)
    }
}

impl Trainer<'_> {
    /// Watches each clip of `test`, or else of `corpus` itself, alone and from a cold start, with a
    /// model that has not seen its subject.
    pub fn evaluate_streams(
        &self,
        corpus: &Corpus,
        protocol: Protocol,
        test: Option<&Corpus>,
    ) -> Result<StreamEvaluation, Error> {
        with_method!(&self.settings, method => self.watch_folds(method, corpus, protocol, test, self.cache_for(method)))
    }

    /// The same for any method.
    pub fn evaluate_streams_with<M: Method>(
        &self,
        method: &M,
        corpus: &Corpus,
        protocol: Protocol,
        test: Option<&Corpus>,
    ) -> Result<StreamEvaluation, Error> {
        self.watch_folds(method, corpus, protocol, test, None)
    }

    fn watch_folds<M: Method>(
        &self,
        method: &M,
        corpus: &Corpus,
        protocol: Protocol,
        test: Option<&Corpus>,
        cache: Option<ClipCache<'_, Sample<M::Recogniser>>>,
    ) -> Result<StreamEvaluation, Error> {
        let tested = test.unwrap_or(corpus);
        let fitter = Fitter::new(method, &self.settings, corpus, corpus.labels())?;
        let tags = Tag::all(corpus, &fitter.labels)?;
        let (protocol, folds) = protocol.split(corpus, test, self.settings.seed)?;
        let windowing = |fold: &sagoma_learn::Fold| {
            let examples = Vec::from_iter(fold.train.iter().map(|&clip| &corpus.examples[clip]));
            Windowing::new(method, &self.settings, &examples)
        };
        let windowings: Vec<_> = folds.iter().map(windowing).collect::<Result<_, _>>()?;
        let augmented = distinct(folds.iter().flat_map(|fold| augment::choose(&fold.train, &tags)));

        // Folds that cut their windows alike share their samples.
        let mut models = Vec::new();
        for (first, windowing) in windowings.iter().enumerate() {
            if windowings[..first].contains(windowing) {
                continue;
            }
            let clips = self.describe(
                method,
                &Job::for_each(&corpus.examples, &augmented, Some(windowing)),
                cache.as_ref(),
            )?;
            self.check_seen(corpus, &clips)?;
            let alike =
                Vec::from_iter((first..folds.len()).filter(|&fold| windowings[fold] == *windowing));
            models.extend(map_reporting(&self.listener, Stage::Fitting, &alike, |&fold| {
                let train = &folds[fold].train;
                let training = select(&clips, &tags, train, &augment::choose(train, &tags));
                Ok((
                    fold,
                    fitter.fit_windows(fitter.fit_clips(&training)?.0, &training, windowing)?,
                ))
            })?);
        }
        models.sort_by_key(|&(fold, _)| fold);
        let models = Vec::from_iter(models.into_iter().map(|(_, model)| model));

        let annotated = |corpus: &Corpus| {
            distinct(
                corpus.examples.iter().flat_map(|e| &e.events).map(|event| event.action.clone()),
            )
        };
        let candidates = [annotated(tested), annotated(corpus), corpus.actions()];
        let mut actions =
            candidates.into_iter().find(|names| !names.is_empty()).unwrap_or_default();
        actions.retain(|action| !self.settings.ignores(action));

        let pairs = folds
            .iter()
            .enumerate()
            .flat_map(|(index, fold)| fold.test.iter().map(move |&clip| (index, clip)));
        let watch = |&(fold, clip): &(usize, usize)| {
            let example = &tested.examples[clip];
            let (scores, seconds) = models[fold].score_stream(&*example.footage)?;
            let mut truth = example.annotations(seconds);
            truth.retain(|span| actions.contains(&span.action));
            Ok(Recorded {
                fold,
                clip: WatchedClip { clip, seconds, truth, reports: Vec::new() },
                scores,
            })
        };
        let recordings =
            map_reporting(&self.listener, Stage::Watching, &Vec::from_iter(pairs), watch)?;
        Ok(StreamEvaluation { actions, protocol, models, recordings })
    }
}
