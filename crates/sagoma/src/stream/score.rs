//! A watcher's events against the true ones.

use sagoma_learn::quantile;
use serde::Serialize;

use super::{Event, Phase};
use crate::Annotation;

/// An event finds an action if it has its label, and this share of its length lies inside it.
const INSIDE: f64 = 0.3;

/// How well the events of one or more streams match what happened.
///
/// An event finds a true action if it has the right label and at least 30% of its length lies
/// inside the action. They are matched one to one, so a duplicate is false. Unknown events claim
/// nothing, and are neither.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct StreamScore {
    /// True actions.
    pub actions: usize,
    /// Events with a label.
    pub events: usize,
    /// For each action that was found, the seconds from its start to the report of its event.
    pub delays: Vec<f64>,
    /// The length of the streams.
    pub seconds: f64,
    /// All frames.
    pub frames: usize,
    /// Frames whose events have exactly the labels of their true actions, or none where there
    /// are none.
    pub right_frames: usize,
}

impl StreamScore {
    /// Adds a stream: its true actions, each event with the time of the frame that gave it, and
    /// the time of each frame. Times are seconds from the first frame.
    pub fn add(&mut self, truth: &[Annotation], reports: &[(f64, Event)], frames: &[f64]) {
        let mut spans = Vec::new();
        for (index, (reported, event)) in reports.iter().enumerate() {
            let (Phase::Start, Some(action)) = (event.phase, &event.action) else { continue };
            let next = reports[index + 1..].iter().find(|(_, next)| next.track == event.track);
            let end = next.and_then(|(_, next)| next.end).or(frames.last().copied());
            let (action, start) = (action.clone(), event.start);
            spans.push((*reported, Annotation { action, start, end: end.unwrap_or(*reported) }));
        }

        let mut missed: Vec<&Annotation> = truth.iter().collect();
        for (reported, span) in &spans {
            let inside = |truth: &Annotation| truth.end.min(span.end) - truth.start.max(span.start);
            let found = (missed.iter().enumerate())
                .filter(|(_, truth)| truth.action == span.action)
                .filter(|(_, truth)| inside(truth) >= INSIDE * (span.end - span.start))
                .max_by(|a, b| inside(a.1).total_cmp(&inside(b.1)));
            if let Some((index, _)) = found {
                self.delays.push(reported - missed.remove(index).start);
            }
        }

        let spans: Vec<Annotation> = spans.into_iter().map(|(_, span)| span).collect();
        let right =
            frames.iter().filter(|&&time| labels_at(truth, time) == labels_at(&spans, time));
        self.right_frames += right.count();
        self.frames += frames.len();
        self.seconds += frames.first().zip(frames.last()).map_or(0.0, |(first, last)| last - first);
        self.actions += truth.len();
        self.events += spans.len();
    }

    /// True actions that were found.
    pub fn found(&self) -> usize {
        self.delays.len()
    }

    /// Events that found no true action.
    pub fn false_alarms(&self) -> usize {
        self.events - self.found()
    }

    /// False alarms in an hour of streams like these; `None` if they have no length.
    pub fn false_per_hour(&self) -> Option<f64> {
        (self.seconds > 0.0).then(|| 3600.0 * self.false_alarms() as f64 / self.seconds)
    }

    /// The harmonic mean of recall and precision; `None` with no true actions and no events.
    pub fn f1(&self) -> Option<f64> {
        share(2 * self.found(), self.actions + self.events)
    }

    /// The share of true actions that were found; `None` if there are none.
    pub fn recall(&self) -> Option<f64> {
        share(self.found(), self.actions)
    }

    /// The share of events that are true; `None` if there are none.
    pub fn precision(&self) -> Option<f64> {
        share(self.found(), self.events)
    }

    /// The share of frames that are right; `None` if there are none.
    pub fn frame_accuracy(&self) -> Option<f64> {
        share(self.right_frames, self.frames)
    }

    /// The median of the delays, in seconds.
    pub fn median_delay(&self) -> Option<f64> {
        quantile(self.delays.iter().map(|&delay| delay as f32).collect(), 0.5).map(f64::from)
    }
}

fn labels_at(spans: &[Annotation], time: f64) -> Vec<&str> {
    let during = spans.iter().filter(|span| (span.start..span.end).contains(&time));
    crate::corpus::distinct(during.map(|span| &*span.action))
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
