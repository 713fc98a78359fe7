//! Settings, labelled clips, and what is done with the two.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use pyo3::prelude::*;
use sagoma::io::{Cache, Entry, ReadSettings};
use sagoma::segment::BackgroundSampler;
use sagoma::{Annotation, Corpus, Example, MethodName, Progress, Protocol, Trainer};
use serde_json::json;

use crate::clip::{Clip, Reading};
use crate::error::{invalid, raise};
use crate::model::Model;
use crate::{jobs, json};

#[pyclass(frozen, module = "sagoma._native")]
pub(crate) struct Settings(pub(crate) sagoma::Settings);

#[pymethods]
impl Settings {
    #[new]
    fn new(method: &str, paper: bool) -> PyResult<Self> {
        match (method.parse::<MethodName>().map_err(raise)?, paper) {
            (MethodName::Templates, true) => {
                Err(invalid("`paper` needs method som, moments or ica"))
            }
            (method, true) => Ok(Self(sagoma::Settings::paper(method))),
            (method, false) => Ok(Self(sagoma::Settings::new(method))),
        }
    }

    /// With the keys of a nested table changed, and the median of a clip as the empty scene.
    fn changed(&self, py: Python<'_>, layer: &str, background: Option<&Clip>) -> PyResult<Self> {
        let mut settings = sagoma_cli::with_layer(&self.0, json::parse(layer)?).map_err(invalid)?;
        settings.vision.background = match background.map(|clip| clip.0.clone()) {
            None => self.0.vision.background.clone(),
            Some(clip) => jobs::interruptibly(py, None, move |_| {
                let mut sampler = BackgroundSampler::default();
                clip.play(&mut |frame, _| Ok(sampler.push(frame)?)).map_err(raise)?;
                Ok(sampler.median())
            })?,
        };
        Ok(Self(settings))
    }

    /// The shorter side that files are scaled down to, unless the user names another.
    fn working_size(&self) -> usize {
        let usual = ReadSettings::default().working_size;
        if self.0.vision.pose.enabled { sagoma::PoseOptions::WORKING_SIZE } else { usual }
    }

    fn json(&self) -> PyResult<String> {
        json::print(&self.0)
    }
}

/// What a `sagoma.Example` says of its clip.
#[derive(FromPyObject)]
struct Labelled {
    action: String,
    subject: Option<String>,
    take: Option<String>,
    view: Option<f32>,
    events: Vec<(String, f64, f64)>,
}

struct Clips {
    name: String,
    entries: Vec<Entry>,
    corpus: Corpus,
    is_cached: bool,
}

#[pyclass(frozen, module = "sagoma._native")]
pub(crate) struct Dataset(Arc<Clips>);

impl Clips {
    fn trainer<'a>(&self, settings: sagoma::Settings, caller: &'a Sender<Progress>) -> Trainer<'a> {
        let trainer = Trainer::new(settings).on_progress(|progress| {
            caller.send(progress).map_or(ControlFlow::Break(()), ControlFlow::Continue)
        });
        match Cache::of_user().filter(|_| self.is_cached) {
            Some(cache) => trainer.with_cache(cache),
            None => trainer,
        }
    }
}

fn protocol_named(name: &str) -> PyResult<Protocol> {
    match name {
        "leave-one-subject-out" => Ok(Protocol::LeaveOneSubjectOut),
        "one-subject" => Ok(Protocol::ONE_SUBJECT),
        _ => Err(invalid(format!(
            "`protocol` must be leave-one-subject-out or one-subject, not {name}"
        ))),
    }
}

#[pymethods]
impl Dataset {
    #[staticmethod]
    fn open(
        py: Python<'_>,
        path: PathBuf,
        reading: Reading,
        base: Option<&Model>,
        is_cached: bool,
    ) -> PyResult<Self> {
        let mut dataset = py.detach(|| sagoma::io::Dataset::open(&path).map_err(raise))?;
        base.inspect(|Model(base)| dataset.respell(&[base.actions(), base.ignored()].concat()));
        // Clips are decoded side by side, so each on one thread.
        let corpus =
            Corpus::from_dataset(&dataset, &ReadSettings { threads: 1, ..reading.settings() });
        Ok(Self(
            Clips { name: path.display().to_string(), entries: dataset.entries, corpus, is_cached }
                .into(),
        ))
    }

    #[staticmethod]
    fn of(examples: Vec<(Py<Clip>, Labelled)>, is_cached: bool) -> Self {
        let example = |(clip, labelled): (Py<Clip>, _)| {
            let Labelled { action, subject, take, view, events } = labelled;
            let events =
                events.into_iter().map(|(action, start, end)| Annotation { action, start, end });
            let footage = clip.get().0.clone();
            Example { footage, action, subject, take, view, events: events.collect() }
        };
        let corpus: Corpus = examples.into_iter().map(example).collect();
        let entry = |Example { footage, action, subject, take, view, .. }| Entry {
            path: footage.name().into(),
            action,
            subject,
            take,
            view,
            ..Entry::default()
        };
        let entries = corpus.examples.iter().cloned().map(entry).collect();
        Self(Clips { name: "examples".into(), entries, corpus, is_cached }.into())
    }

    fn names(&self) -> Vec<String> {
        self.0.corpus.examples.iter().map(|example| example.footage.name()).collect()
    }

    fn train(
        &self,
        py: Python<'_>,
        settings: &Settings,
        base: Option<&Model>,
        on_progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<(Model, String)> {
        let (clips, settings, base) =
            (self.0.clone(), settings.0.clone(), base.map(|base| base.0.clone()));
        jobs::interruptibly(py, on_progress, move |caller| {
            let trainer = clips.trainer(settings, caller);
            let trained = match &base {
                Some(base) => trainer.train_from(base, &clips.corpus),
                None => trainer.train(&clips.corpus),
            };
            let (model, report) = trained.map_err(raise)?;
            Ok((Model(model), json::print(&report)?))
        })
    }

    /// The command's JSON, text and page, and each take's outcome.
    fn evaluate(
        &self,
        py: Python<'_>,
        settings: &Settings,
        protocol: &str,
        test: Option<&Self>,
        sensitivity: &str,
        on_progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<[String; 4]> {
        let (clips, settings, protocol) =
            (self.0.clone(), settings.0.clone(), protocol_named(protocol)?);
        let (test, sensitivity) = (test.map(|test| test.0.clone()), json::parse(sensitivity)?);
        jobs::interruptibly(py, on_progress, move |caller| {
            let evaluation = clips
                .trainer(settings.clone(), caller)
                .evaluate(&clips.corpus, protocol, test.as_ref().map(|test| &test.corpus))
                .and_then(|evaluation| evaluation.at(&sensitivity))
                .map_err(raise)?;
            let Clips { name, entries, corpus, .. } = &*test.unwrap_or(clips);
            let report = sagoma_cli::Report::new(name, &evaluation, entries, corpus, &settings);
            let sagoma_cli::Report { json, text, html } = report.map_err(invalid)?;
            Ok([json, text, html, json::print(&evaluation)?])
        })
    }

    fn evaluate_streams(
        &self,
        py: Python<'_>,
        settings: &Settings,
        protocol: &str,
        test: Option<&Self>,
        sensitivity: &str,
        on_progress: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<String> {
        let (clips, settings, protocol) =
            (self.0.clone(), settings.0.clone(), protocol_named(protocol)?);
        let (test, sensitivity) = (test.map(|test| test.0.clone()), json::parse(sensitivity)?);
        jobs::interruptibly(py, on_progress, move |caller| {
            let test = test.as_ref().map(|test| &test.corpus);
            let evaluation =
                clips.trainer(settings, caller).evaluate_streams(&clips.corpus, protocol, test);
            let score =
                evaluation.and_then(|streams| streams.score(&sensitivity)).map_err(raise)?;
            json::print(&json!({
                "found": score.found(),
                "total": score.actions,
                "false": score.false_alarms(),
                "false_per_hour": score.false_per_hour(),
                "median_delay": score.median_delay(),
            }))
        })
    }
}
