//! The events of one person or group.

use std::ops::Range;

use sagoma_core::{Rect, Scores};
use sagoma_fuse::{
    EventDetector, EventSettings, Label, MajorityFilter, Segment, Support, TrackKey,
};

use super::repetitions::Repetitions;
use super::{Event, Phase, TrackScores};
use crate::calibrated::FusedScores;
use crate::{Error, Model};

/// Over this range of strangeness, in thresholds, support passes from the classes to the unknown.
/// It lies under 1 because the threshold lets through the shortest and slowest windows too,
/// which are the strangest, and because an action has many windows in which to be found.
const STRANGE: Range<f32> = 0.67..0.82;
/// The weight of a window beside the next shorter one. A long one still holds the last action.
const LONGER: f32 = 0.7;
/// The least support of the unknown, against which a low sensitivity can weigh even a sure class.
const LEAST_UNKNOWN: f32 = 0.01;

pub(super) struct Series {
    /// The id in its events.
    pub(super) track: u64,
    /// The cameras' tracks that show this person.
    pub(super) members: Vec<TrackKey>,
    detector: EventDetector,
    filter: Option<MajorityFilter<Label>>,
    pub(super) repetitions: Repetitions,
    pub(super) last_update: f64,
    last_seen: (usize, Rect),
    /// The class of their latest action that is not one to ignore.
    previous: Option<usize>,
}

impl Series {
    /// For someone who came into view at the time `start`.
    pub(super) fn new(
        model: &Model,
        track: u64,
        members: Vec<TrackKey>,
        start: f64,
    ) -> Result<Self, Error> {
        let mut settings = model
            .windows
            .recogniser
            .events()
            .unwrap_or(EventSettings::for_window(model.cadence.windows[0]));
        let filter = model.cadence.filter.map(MajorityFilter::new);
        if filter.is_some() {
            (settings.threshold, settings.unknown_threshold) = (0.0, 0.0);
        }
        let actions = &model.windows.calibration.actions;
        let mut detector = EventDetector::new(actions.len(), settings, start)?;
        if filter.is_none() && model.windows.recogniser.events().is_none() {
            detector =
                detector.with_thresholds(|class| model.timing.threshold(actions[class], &settings));
        }
        let (last_update, last_seen) = (f64::NEG_INFINITY, Default::default());
        let repetitions = Repetitions::default();
        Ok(Self {
            track,
            members,
            detector,
            filter,
            repetitions,
            last_update,
            last_seen,
            previous: None,
        })
    }

    /// Takes the latest scores of the cameras that see them, each with its number.
    pub(super) fn update(
        &mut self,
        model: &Model,
        now: f64,
        views: &[(usize, &TrackScores)],
    ) -> Result<Vec<Event>, Error> {
        let Some(&(camera, first)) = views.first() else { return Ok(Vec::new()) };
        (self.last_update, self.last_seen) = (now, (camera, first.bounds));
        let mut windows = Vec::new();
        for rank in 0..model.cadence.windows.len() {
            let verdicts =
                Vec::from_iter(views.iter().filter_map(|(_, view)| view.verdicts.get(rank)));
            windows.extend(model.windows.fuse(model.fusion, &verdicts)?);
        }
        let support = self.support(model, &windows);
        let segments = self.detector.update(now, &support);
        Ok(self.events(model, segments))
    }

    /// The last events of someone who is gone.
    pub(super) fn finish(mut self, model: &Model) -> Vec<Event> {
        let segments = self.detector.finish();
        self.events(model, segments)
    }

    fn events(&mut self, model: &Model, segments: Vec<Segment>) -> Vec<Event> {
        let event = |segment: Segment| {
            if segment.end.is_none() {
                self.repetitions.restart(segment.start);
            }
            if let Label::Class(class) = segment.label
                && !model.label(&model.windows, class).ignored
            {
                self.previous = Some(class);
            }
            self.event(model, segment)
        };
        segments.into_iter().filter_map(event).collect()
    }

    /// Ends an action that has gone unseen for too long.
    pub(super) fn expire(&mut self, model: &Model, now: f64) -> Option<Event> {
        let segment = self.detector.expire(now)?;
        self.event(model, segment)
    }

    /// The start of the action under way.
    pub(super) fn doing(&self, model: &Model) -> Option<Event> {
        self.event(model, self.detector.current()?)
    }

    pub(super) fn close(&mut self, model: &Model) -> Option<Event> {
        let segment = self.detector.close()?;
        self.event(model, segment)
    }

    /// Each label's support from the windows that end now, shortest first.
    fn support(&mut self, model: &Model, windows: &[FusedScores]) -> Vec<Support> {
        let Some(shortest) = windows.first() else { return Vec::new() };
        let gains = model.gains(&model.windows);
        // All the classes to ignore count as the first of them.
        let ignored = |class: &usize| model.label(&model.windows, *class).ignored;
        let pooled = |class: usize| {
            if ignored(&class) { (0..class).find(ignored).unwrap_or(class) } else { class }
        };
        let weights = (0..windows.len() as i32).map(|rank| LONGER.powi(rank));
        let mixed = |class: usize| {
            windows
                .iter()
                .zip(weights.clone())
                .map(|(w, weight)| weight * w.probabilities[class])
                .sum::<f32>()
        };
        let mixed = Scores::from_iter((0..gains.len()).map(mixed)).normalised();
        let with_share = |label: Label, share: f32| match label {
            Label::Class(class) => Support { label, share, confidence: mixed[class] },
            Label::Unknown => Support { label, share, confidence: mixed.highest() },
        };
        if let Some(filter) = &mut self.filter {
            let (class, strangeness) = shortest.decide(&gains);
            let answer =
                if strangeness <= 1.0 { Label::Class(pooled(class)) } else { Label::Unknown };
            return vec![with_share(filter.push(answer), 1.0)];
        }

        let (actions, current) = (&model.windows.calibration.actions, self.detector.current());
        let transition = |class: usize| match self.previous {
            Some(from) if current.is_none_or(|own| own.label != Label::Class(class)) => {
                model.timing.transition(actions[from], actions[class])
            }
            _ => 1.0,
        };
        let (mut classes, mut unknown) = (vec![0.0; gains.len()], 0.0);
        for (window, weight) in windows.iter().zip(weights.clone()) {
            let strange = (window.decide(&gains).1 - STRANGE.start) / (STRANGE.end - STRANGE.start);
            let strange = strange.clamp(LEAST_UNKNOWN, 1.0);
            unknown += weight * strange;
            for (class, (share, gain)) in window.probabilities.iter().zip(&gains).enumerate() {
                classes[pooled(class)] +=
                    weight * (1.0 - strange) * share * gain * transition(class);
            }
        }
        let total = unknown + classes.iter().sum::<f32>();
        let classes =
            classes.into_iter().enumerate().map(|(class, sum)| (Label::Class(class), sum));
        classes
            .chain([(Label::Unknown, unknown)])
            .map(|(label, sum)| with_share(label, sum / total))
            .collect()
    }

    /// `None` for an action to ignore.
    fn event(&self, model: &Model, segment: Segment) -> Option<Event> {
        let action = match segment.label {
            Label::Class(class) => Some(
                Some(model.label(&model.windows, class))
                    .filter(|label| !label.ignored)?
                    .name
                    .clone(),
            ),
            Label::Unknown => None,
        };
        let (Segment { start, end, confidence, .. }, (camera, bounds)) = (segment, self.last_seen);
        let phase = if end.is_some() { Phase::End } else { Phase::Start };
        let once =
            matches!(segment.label, Label::Class(class) if !model.windows.recogniser.counts(class));
        let (track, repetitions) = (self.track, if once { None } else { self.repetitions.count() });
        Some(Event { phase, track, action, start, end, confidence, repetitions, bounds, camera })
    }
}
