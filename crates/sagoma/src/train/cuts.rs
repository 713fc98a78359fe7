//! Where in a clip its windows lie, and what each teaches.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_1_SQRT_2;

use crate::stream::{Cadence, SHORTEST_WINDOW};
use crate::{Example, IGNORE};

/// Windows closer than this, in seconds, are nearly copies of each other.
const CLOSEST: f64 = 0.06;
/// A window shows an event if the two share this much of the shorter one.
const SHOWS: f64 = 0.6;
/// A window misses an event if they share less than this. Windows in between teach nothing.
const MISSES: f64 = 0.2;

/// A window to describe, in seconds from the first frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut<'a> {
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
) -> Vec<Cut<'a>> {
    let first = SHORTEST_WINDOW.min(seconds);
    let mut by_action = BTreeMap::<&str, Vec<Cut<'a>>>::new();
    for step in 0..=((seconds - first) / CLOSEST) as usize {
        let end = first + step as f64 * CLOSEST;
        let length = cadence.windows[(step + number) % cadence.windows.len()];
        if let Some(action) = action_in(example, (end - length).max(0.0), end) {
            by_action.entry(action).or_default().push(Cut { end, length, action });
        }
    }
    let each = count.max(2 * example.events.len()).div_ceil(by_action.len().max(1));
    let mut cuts = Vec::new();
    for candidates in by_action.values() {
        // One from each of equal stretches, at places that never settle into a pattern.
        let picks = each.min(candidates.len());
        for pick in 0..picks {
            let [from, to] = [pick, pick + 1].map(|edge| edge * candidates.len() / picks);
            let stagger = ((number + pick) as f64 * FRAC_1_SQRT_2).fract();
            cuts.push(candidates[from + (stagger * (to - from) as f64) as usize]);
        }
    }
    cuts.sort_by(|a, b| a.end.total_cmp(&b.end));
    cuts
}

/// What a window of a clip teaches, if anything.
fn action_in(example: &Example, start: f64, end: f64) -> Option<&str> {
    let shared = example.events.iter().map(|event| {
        let shorter = (end - start).min(event.end - event.start).max(f64::EPSILON);
        ((end.min(event.end) - start.max(event.start)) / shorter, &*event.action)
    });
    match shared.max_by(|a, b| a.0.total_cmp(&b.0)) {
        None => Some(&example.action),
        Some((share, action)) if share >= SHOWS => Some(action),
        Some((share, _)) => (share < MISSES).then_some(IGNORE),
    }
}
