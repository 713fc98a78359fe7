//! The lines, overlays and files of events of one scene.

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};
use sagoma::io::{EventRecord, EventWriter, Output};
use sagoma::{Annotation, Event, Rect, Timestamp};
use sagoma_site::{Control, Kind, Observer, Report, SceneSpec, View};

use super::totals::Totals;
use crate::captions::Captions;
use crate::console::Console;

type Failure = Box<dyn std::error::Error + Send + Sync>;
/// An event, and when it was reported.
type TimedEvent = (f64, Event);

/// What all the scenes of a run share.
pub(super) struct Run<'a> {
    pub(super) console: &'a Console,
    pub(super) control: Control,
    pub(super) totals: Mutex<Totals>,
    pub(super) sources: usize,
    pub(super) scenes: usize,
    /// Whether anything goes to a sink.
    pub(super) has_sinks: bool,
    /// Scenes that have failed or dropped out.
    pub(super) unreachable: Mutex<usize>,
}

impl Run<'_> {
    pub(super) fn totals(&self) -> MutexGuard<'_, Totals> {
        self.totals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts a scene that gives no frames. If that is true of all, there is nothing to wait for.
    pub(super) fn note_unreachable(&self) {
        *self.unreachable.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        if self.is_hopeless() {
            self.control.stop();
        }
    }

    pub(super) fn is_hopeless(&self) -> bool {
        let unreachable = *self.unreachable.lock().unwrap_or_else(PoisonError::into_inner);
        self.scenes > 1 && unreachable == self.scenes && self.totals().frames == 0
    }
}

/// A scene, and where its results go.
pub(super) struct Job {
    pub(super) scene: SceneSpec,
    /// One for each camera, or none.
    pub(super) overlays: Vec<Output>,
    pub(super) logs: Vec<Output>,
    pub(super) truth: Option<Vec<Annotation>>,
}

struct SceneOutput<'a> {
    run: &'a Run<'a>,
    /// The number of its first source.
    first: usize,
    /// Each with whether it has had a frame.
    overlays: Vec<(Captions, bool)>,
    logs: Vec<EventWriter>,
    /// Events and the times of frames. Kept only with `--truth`, since they grow with the stream.
    history: Option<(Vec<TimedEvent>, Vec<f64>)>,
    /// The times of the first frame and the latest.
    span: Option<(f64, f64)>,
    is_unreachable: bool,
    failure: Option<anyhow::Error>,
}

impl Job {
    /// Watches the scene. Whatever ends that, what was seen until then is closed and saved.
    pub(super) fn run(&self, run: &Run<'_>) -> Result<()> {
        let Self { scene, overlays, logs, truth } = self;
        let overlays =
            overlays.iter().map(|file| Ok((Captions::create(file, &scene.model)?, false)));
        let logs = logs.iter().map(|file| EventWriter::create(file, &scene.cameras[0].source));
        let mut output = SceneOutput {
            run,
            first: scene.cameras[0].number,
            overlays: overlays.collect::<Result<_>>()?,
            logs: logs.collect::<Result<_, _>>()?,
            history: truth.as_ref().map(|_| Default::default()),
            span: None,
            is_unreachable: false,
            failure: None,
        };
        // A camera that is down is waited for, while the other scenes go on.
        let watched = match run.scenes > 1 && scene.cameras[0].source.path().is_none() {
            true => scene.serve(&run.control, &mut output),
            false => scene.watch(&run.control, &mut output),
        };
        if watched.is_err() {
            output.lost(0);
        }
        let SceneOutput { overlays, logs, history, span, failure, .. } = output;
        let mut totals = run.totals();
        totals.seconds += span.map_or(0.0, |(first, last)| last - first);
        if let (Some((score, _)), Some(truth), Some((events, frames))) =
            (&mut totals.score, truth, history)
        {
            score.add(truth, &events, &frames);
        }
        drop(totals);
        let videos = overlays.into_iter().filter(|&(_, has_frames)| has_frames);
        let saved = Vec::from_iter(
            videos
                .map(|(video, _)| video.finish())
                .chain(logs.into_iter().map(EventWriter::finish)),
        );
        let saved = saved.into_iter().collect::<Result<(), _>>();
        match failure {
            Some(failure) => saved.map_err(Into::into).and(Err(failure)),
            None => Ok(watched.map(|()| saved)??),
        }
    }
}

impl SceneOutput<'_> {
    /// Saves an event, and then prints it, which a closed pipe may prevent.
    fn take(&mut self, report: &Report) -> Result<()> {
        if let Some(event) = &report.raw {
            self.overlays.iter_mut().for_each(|(overlay, _)| overlay.hear(event));
            self.history
                .iter_mut()
                .for_each(|(events, _)| events.push((report.time, event.clone())));
        }
        if let Some((activity, end)) =
            report.activity.as_ref().and_then(|activity| Some((activity, activity.end?)))
        {
            let [x, y, width, height] = activity.bounds;
            let record = EventRecord {
                track: activity.track,
                action: activity.action.clone(),
                start: activity.start,
                end,
                confidence: activity.confidence,
                bounds: Rect::new(x, y, width, height),
                repetitions: activity.repetitions,
                started_at: report.started_at.clone(),
            };
            self.run.totals().add(self.first, activity);
            self.logs.iter_mut().try_for_each(|log| log.write(&record))?;
        }
        let mut line = report.clone();
        if !self.run.has_sinks {
            if matches!(report.event, Kind::Offline | Kind::Online) {
                return Ok(());
            }
            // The same recording then always gives the same lines.
            if report.started_at.is_none() {
                (line.id, line.reported_at, line.scene, line.camera_name) = Default::default();
                line.source.retain(|_| self.run.sources > 1);
            }
        }
        let source = if self.run.scenes > 1 || report.activity.is_none() {
            format!("{}: ", report.source)
        } else {
            String::new()
        };
        self.run.console.result(&line, format_args!("{source}{report}"))
    }

    /// Keeps the first failure whole, so that its kind can be told later.
    fn keep(&mut self, result: Result<()>) -> Result<(), Failure> {
        result.map_err(|failure| {
            self.failure.get_or_insert(failure);
            self.run.control.stop();
            anyhow!("an output has failed").into()
        })
    }
}

impl Observer for SceneOutput<'_> {
    fn opened(&mut self, seconds: Option<f64>) {
        if self.run.scenes == 1 {
            self.run.console.begin_video("Watching", seconds);
        }
    }

    fn report(&mut self, report: &Report) -> Result<(), Failure> {
        let taken = self.take(report);
        self.keep(taken)
    }

    fn frame(&mut self, view: &View<'_>) -> Result<(), Failure> {
        let seconds = view.time.seconds();
        let (first, last) = self.span.get_or_insert((seconds, seconds));
        *last = last.max(seconds);
        self.run.totals().frames += 1;
        self.run.console.reach(Timestamp::from_seconds(*last - *first));
        self.history.iter_mut().for_each(|(_, frames)| frames.push(*last));
        let Some((overlay, has_frames)) = self.overlays.get_mut(view.camera) else { return Ok(()) };
        *has_frames = true;
        let drawn = overlay.see(&view.frame, seconds, view.people.clone());
        self.keep(drawn.map_err(Into::into))
    }

    fn dropped(&mut self, frames: u64) {
        self.run.totals().dropped += frames;
    }

    fn lost(&mut self, _camera: usize) {
        if !std::mem::replace(&mut self.is_unreachable, true) {
            self.run.note_unreachable();
        }
    }
}
