//! Cutting training clips into the windows that a stream will show.

use std::collections::{BTreeMap, VecDeque};
use std::f64::consts::FRAC_1_SQRT_2;

use sagoma_core::Descriptor;

use super::Trainer;
use crate::corpus::rank;
use crate::head::{Features, quantile};
use crate::progress::map_reporting;
use crate::stream::{Cadence, SHORTEST_WINDOW};
use crate::vision::{Reel, stir};
use crate::{Error, Example, Foresight, IGNORE, Input, Stage};

/// Windows from a whole corpus, which bounds the time and memory of fitting. Each clip gives at
/// least one.
const BUDGET: usize = 2000;
/// Windows closer than this, in seconds, are nearly copies of each other.
const CLOSEST: f64 = 0.06;
/// A window shows an event if the two share this much of the shorter one.
const SHOWS: f64 = 0.6;
/// A window misses an event if they share less than this. Windows in between teach nothing.
const MISSES: f64 = 0.2;
/// If people touch in this share of a clip's windows, the clip is about them as a group.
const INTERACTION: f32 = 0.15;
/// The quantile of a clip's windows that shows how much its action stirs the picture.
const LIVELY: f32 = 0.8;
/// A window with less than this share of that stir shows someone waiting.
const IDLE: f32 = 0.2;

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
                let pairs = cuts.chunks(2).skip((turn + number) % eyes.len()).step_by(eyes.len());
                let share: Vec<Cut<'_>> = pairs.flatten().copied().collect();
                let described = describe(descriptor, &reel, foresight, &share, cadence)
                    .map_err(|error| error.in_clip(&example.footage.name()))?;
                windows.extend(described);
            }
            sift(&mut windows, |action| self.ignores(action));
            Ok(windows.into_iter().map(|w| (w.sample, rank(labels, &w.action.into()))).collect())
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

/// One person's recent past.
struct Followed<D: Descriptor> {
    born: f64,
    features: Features<D>,
    /// The time of each frame, and how much their pixels changed in it.
    stirs: VecDeque<(f64, f64)>,
}

impl<D: Descriptor> Followed<D> {
    fn stir_since(&self, since: f64) -> f64 {
        let recent = self.stirs.iter().filter(|&&(time, _)| time >= since);
        recent.clone().map(|&(_, stir)| stir).sum::<f64>() / recent.count().max(1) as f64
    }
}

struct Window<'a, S> {
    sample: S,
    action: &'a str,
    stir: f64,
    of_group: bool,
}

/// Follows the people in a clip as a watcher would, and describes the liveliest at each cut.
fn describe<'a, D: Descriptor>(
    descriptor: &D,
    reel: &Reel<'_>,
    foresight: Foresight,
    cuts: &[Cut<'a>],
    cadence: &Cadence,
) -> Result<Vec<Window<'a, D::Output>>, Error> {
    let (mut eye, mut tracker) = (reel.eye(foresight), reel.vision.tracker()?);
    let (mut people, mut windows) = (BTreeMap::new(), Vec::new());
    let (mut pending, mut first, longest) = (cuts, None, cadence.longest());
    reel.footage().play(&mut |frame, time| {
        let Some(next) = pending.first() else { return Ok(()) };
        let now = time.seconds_since(*first.get_or_insert(time));
        eye.see(frame, time)?;
        let tracks = tracker.update(eye.mask(), time);
        people.retain(|id, _| tracks.iter().any(|track| track.id == *id));
        let visible = tracks.iter().filter(|track| !track.silhouette.is_empty());
        for track in visible.clone() {
            let newcomer =
                || Followed::<D> { born: now, features: Features::new(), stirs: [].into() };
            let person = people.entry(track.id).or_insert_with(newcomer);
            person.features.forget_before(time.after(-longest));
            person.stirs.retain(|&(time, _)| time >= now - longest);
            if now >= next.end - longest {
                let sighting = eye.sighting(&track.silhouette);
                person.features.observe(descriptor, time, &sighting);
                person.stirs.push_back((now, stir(&sighting) as f64));
            }
        }
        let due;
        (due, pending) = pending.split_at(pending.partition_point(|cut| cut.end <= now));
        for &Cut { length, action, .. } in due {
            let stirs = visible.clone().map(|t| (t, people[&t.id].stir_since(now - length)));
            let Some((track, stir)) = stirs.max_by(|a, b| a.1.total_cmp(&b.1)) else { continue };
            let (person, of_group) = (&people[&track.id], !track.members.is_empty());
            if now - person.born >= SHORTEST_WINDOW {
                let sample = person.features.describe(descriptor, time.after(-length));
                let stir = stir / track.silhouette.area() as f64;
                windows.extend(sample.map(|sample| Window { sample, action, stir, of_group }));
            }
        }
        Ok(())
    })?;
    Ok(windows)
}

/// Drops the windows that would teach an action from something else: the waiting before and after
/// it, and each partner alone in a clip of an interaction.
fn sift<S>(windows: &mut Vec<Window<'_, S>>, ignores: impl Fn(&str) -> bool) {
    let acted = || windows.iter().filter(|window| !ignores(window.action));
    let together = acted().filter(|window| window.of_group).count();
    let interaction = together as f32 >= INTERACTION * acted().count() as f32;
    let lively = quantile(acted().map(|window| window.stir as f32).collect(), LIVELY);
    let idle = f64::from(IDLE * lively.unwrap_or(0.0));
    windows.retain(|w| ignores(w.action) || (w.stir >= idle && (w.of_group || !interaction)));
}
