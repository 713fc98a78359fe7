//! Window sampling: where in a clip its windows and spans lie, and what each teaches.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_1_SQRT_2;

use crate::cadence::{Cadence, SHORTEST_WINDOW};
use crate::{Annotation, Example, IGNORE};

/// Windows closer than this, in seconds, are nearly copies of each other.
const CLOSEST: f64 = 0.06;
/// A window shows an event if the two share this much of the shorter one.
const SHOWS: f64 = 0.6;
/// A window misses an event if they share less than this. Windows in between teach nothing.
const MISSES: f64 = 0.2;
/// An event may have begun this many seconds before its annotation, or gone on as long after.
const ANNOTATION_ERROR: f64 = 0.5;

/// A window to describe, in seconds from the first frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct WindowPlan<'a> {
    pub(super) end: f64,
    pub(super) length: f64,
    pub(super) action: &'a str,
}

/// About `count` windows, spread over the clip and shared among its actions, in order of their
/// ends. `number` staggers them from one clip to the next.
pub(super) fn plan<'a>(
    example: &'a Example,
    seconds: f64,
    cadence: &Cadence,
    count: usize,
    number: usize,
) -> Vec<WindowPlan<'a>> {
    let first = SHORTEST_WINDOW.min(seconds);
    let mut by_action = BTreeMap::<&str, Vec<WindowPlan<'a>>>::new();
    for step in 0..=((seconds - first) / CLOSEST) as usize {
        let end = first + step as f64 * CLOSEST;
        let length = cadence.windows[(step + number) % cadence.windows.len()];
        // In a recording one event follows another, so a long window is named by its end, and the
        // rest of it shows what came before.
        let named = if example.is_recording() { cadence.windows[0] } else { length };
        if let Some(action) = action_in(example, (end - named).max(0.0), end) {
            by_action.entry(action).or_default().push(WindowPlan { end, length, action });
        }
    }
    let each = count.max(2 * example.events.len()).div_ceil(by_action.len().max(1));
    let mut plans = Vec::new();
    for candidates in by_action.values() {
        // One from each of equal stretches, at places that never settle into a pattern.
        let picks = each.min(candidates.len());
        for pick in 0..picks {
            let [from, to] = [pick, pick + 1].map(|edge| edge * candidates.len() / picks);
            let stagger = ((number + pick) as f64 * FRAC_1_SQRT_2).fract();
            plans.push(candidates[from + (stagger * (to - from) as f64) as usize]);
        }
    }
    plans.sort_by(|a, b| a.end.total_cmp(&b.end));
    plans
}

/// What a window of a clip teaches, if anything.
fn action_in(example: &Example, start: f64, end: f64) -> Option<&str> {
    let share = |event: &Annotation, margin: f64| {
        let shorter = (end - start).min(event.end - event.start).max(f64::EPSILON);
        (end.min(event.end + margin) - start.max(event.start - margin)) / shorter
    };
    let nearest = example.events.iter().max_by(|a, b| share(a, 0.0).total_cmp(&share(b, 0.0)));
    match nearest {
        None => Some(&example.action),
        Some(event) if share(event, 0.0) >= SHOWS => Some(&event.action),
        Some(event) => (share(event, ANNOTATION_ERROR) < MISSES).then_some(IGNORE),
    }
}

/// The parts of a clip that teach the recogniser of whole clips.
///
/// A clip of one action teaches it whole. A recording filed under [`IGNORE`] teaches each of its
/// events, and as many stretches between them as things to ignore.
pub(super) fn spans(example: &Example, seconds: f64) -> Vec<Annotation> {
    let span = |action: &str, start, end| Annotation { action: action.into(), start, end };
    let others = example.events.iter().filter(|event| event.action != example.action);
    let mut spans = Vec::from_iter(others.cloned());
    if !example.is_recording() {
        spans.insert(0, span(&example.action, 0.0, f64::INFINITY));
        return spans;
    }
    let usual = spans.iter().map(|span| span.end - span.start).sum::<f64>() / spans.len() as f64;
    let usual = usual.max(SHORTEST_WINDOW);
    let starts = (0..(seconds / usual) as usize).map(|index| index as f64 * usual);
    let quiet = Vec::from_iter(
        starts.filter(|&start| action_in(example, start, start + usual) == Some(IGNORE)),
    );
    let chosen = quiet.iter().step_by(quiet.len().div_ceil(spans.len().max(1)).max(1));
    spans.extend(chosen.map(|&start| span(IGNORE, start, start + usual)));
    spans
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Recording;

    fn recording(start: f64, end: f64) -> Example {
        let events = vec![Annotation { action: "wave".into(), start, end }];
        Example { events, ..Example::new(Recording::default(), IGNORE) }
    }

    #[test]
    fn the_margins_of_an_event_are_not_taught_as_something_to_ignore() {
        let (example, cadence) =
            (recording(0.4, 7.9), Cadence { windows: vec![0.6, 1.2], filter: None });
        let plans = plan(&example, 8.0, &cadence, 100, 0);
        assert!(plans.len() == 100 && plans.iter().all(|plan| plan.action == "wave"));
    }

    #[test]
    fn a_recording_teaches_its_events_and_the_time_between() {
        let spans = spans(&recording(0.0, 2.0), 9.0);
        let spans = Vec::from_iter(spans.iter().map(|span| (&*span.action, span.start, span.end)));
        assert_eq!(spans, [("wave", 0.0, 2.0), (IGNORE, 4.0, 6.0)]);
    }
}
