//! Cutting training clips into the windows that a stream will show.

use std::collections::BTreeMap;

use sagoma_core::Descriptor;

use super::Trainer;
use crate::corpus::rank;
use crate::head::Features;
use crate::progress::map_reporting;
use crate::stream::{Cadence, SHORTEST_WINDOW};
use crate::vision::Reel;
use crate::{Error, Example, Foresight, IGNORE, Input, Stage};

/// Windows from a whole corpus, which bounds the time and memory of fitting. Each clip gives at
/// least one.
const BUDGET: usize = 2000;
/// Windows closer than this, in seconds, are nearly copies of each other.
const CLOSEST: f64 = 0.08;
/// A window shows an event if the two share this much of the shorter one.
const SHOWS: f64 = 0.6;
/// A window misses an event if they share less than this. Windows in between teach nothing.
const MISSES: f64 = 0.2;
/// If people touch in this share of a clip's windows, the clip is about them as a group.
const INTERACTION: f32 = 0.15;

/// A window to describe, in seconds from the first frame.
#[derive(Clone, Copy, Debug)]
struct Cut<'a> {
    end: f64,
    length: f64,
    action: &'a str,
}

type Labelled<S> = Vec<(S, usize)>;

impl Trainer<'_> {
    /// For each example, its windows and the index of their actions. The first `real` examples
    /// share the budget.
    pub(super) fn cut_windows<D: Descriptor<Output: Send> + Sync>(
        &self,
        descriptor: &D,
        examples: &[&Example],
        real: usize,
        cadence: &Cadence,
        labels: &[String],
    ) -> Result<Vec<Labelled<D::Output>>, Error> {
        let numbered: Vec<_> = examples.iter().enumerate().collect();
        map_reporting(&self.listener, Stage::Windows, &numbered, |&(number, example)| {
            let reel = Reel::load(&*example.footage, &self.settings.vision)?;
            let cuts = plan(example, reel.seconds, cadence, (BUDGET / real).max(1), number);
            // A camera that has seen the empty scene gives masks like those of looking ahead.
            let eyes = match reel.input {
                Input::Video => &[Foresight::Live, Foresight::LookAhead][..],
                _ => &[Foresight::Live],
            };
            let mut windows = Vec::new();
            for (turn, &foresight) in eyes.iter().enumerate() {
                let share = cuts.iter().skip((turn + number) % eyes.len()).step_by(eyes.len());
                let share: Vec<Cut<'_>> = share.copied().collect();
                let described = describe(descriptor, &reel, foresight, &share, cadence)
                    .map_err(|error| error.in_clip(&example.footage.name()))?;
                windows.extend(described.into_iter().map(|(s, a)| (s, rank(labels, &a.into()))));
            }
            Ok(windows)
        })
    }
}

/// About `count` windows, spread over the clip and shared among its actions, in order of their
/// ends. `number` staggers them from one clip to the next.
fn plan<'a>(
    example: &'a Example,
    seconds: f64,
    cadence: &Cadence,
    count: usize,
    number: usize,
) -> Vec<Cut<'a>> {
    let first = SHORTEST_WINDOW.min(seconds);
    let mut by_action = BTreeMap::<&str, Vec<(f64, Vec<Cut<'a>>)>>::new();
    for step in 0..=((seconds - first) / CLOSEST) as usize {
        let end = first + step as f64 * CLOSEST;
        for &length in &cadence.windows {
            if let Some(action) = action_in(example, (end - length).max(0.0), end) {
                let ends = by_action.entry(action).or_default();
                if ends.last().is_none_or(|last| last.0 < end) {
                    ends.push((end, Vec::new()));
                }
                ends.last_mut().expect("just pushed").1.push(Cut { end, length, action });
            }
        }
    }
    let each = count.max(2 * example.events.len()).div_ceil(by_action.len().max(1));
    let mut cuts = Vec::new();
    for ends in by_action.values() {
        let picks = each.min(ends.len());
        let stagger = (number as f64 * std::f64::consts::FRAC_1_SQRT_2).fract();
        for pick in 0..picks {
            let lengths =
                &ends[((pick as f64 + stagger) / picks as f64 * ends.len() as f64) as usize].1;
            cuts.push(lengths[(pick + pick / 2 + number) % lengths.len()]);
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

/// Follows the people in a clip as a watcher would, and describes the largest at each cut.
fn describe<'a, D: Descriptor>(
    descriptor: &D,
    reel: &Reel<'_>,
    foresight: Foresight,
    cuts: &[Cut<'a>],
    cadence: &Cadence,
) -> Result<Vec<(D::Output, &'a str)>, Error> {
    let (mut eye, mut tracker) = (reel.eye(foresight), reel.vision.tracker()?);
    let mut trails = BTreeMap::new();
    let (mut pending, mut first) = (cuts, None);
    let (mut alone, mut together) = (Vec::new(), Vec::new());
    reel.footage().play(&mut |frame, time| {
        let Some(next) = pending.first() else { return Ok(()) };
        let now = time.seconds_since(*first.get_or_insert(time));
        eye.see(frame, time)?;
        let tracks = tracker.update(eye.mask(), time);
        trails.retain(|id, _| tracks.iter().any(|track| track.id == *id));
        let visible = tracks.iter().filter(|track| !track.silhouette.is_empty());
        for track in visible.clone() {
            let (_, trail) = trails.entry(track.id).or_insert_with(|| (now, Features::<D>::new()));
            trail.forget_before(time.after(-cadence.longest()));
            if now >= next.end - cadence.longest() {
                trail.observe(descriptor, time, &eye.sighting(&track.silhouette));
            }
        }
        let due;
        (due, pending) = pending.split_at(pending.partition_point(|cut| cut.end <= now));
        let Some(largest) = visible.max_by_key(|track| track.silhouette.area()) else {
            return Ok(());
        };
        let (born, trail) = &trails[&largest.id];
        let windows = if largest.members.is_empty() { &mut alone } else { &mut together };
        for cut in due.iter().filter(|_| now - born >= SHORTEST_WINDOW) {
            let sample = trail.describe(descriptor, time.after(-cut.length));
            windows.extend(sample.map(|sample| (sample, cut.action)));
        }
        Ok(())
    })?;
    if together.len() as f32 >= INTERACTION * cuts.len() as f32 {
        alone.retain(|&(_, action)| action == IGNORE);
    }
    alone.append(&mut together);
    Ok(alone)
}
