//! Cutting training clips into the windows that a stream will show.

use std::collections::{BTreeMap, VecDeque};

use sagoma_core::Descriptor;

use super::Trainer;
use super::cuts::{Cut, plan};
use crate::corpus::rank;
use crate::head::{Features, quantile};
use crate::progress::map_reporting;
use crate::stream::{Cadence, SHORTEST_WINDOW};
use crate::vision::{Reel, stir};
use crate::{Error, Example, Foresight, Input, Stage};

/// Windows from a whole corpus, which bounds the time and memory of fitting. Each clip gives at
/// least one.
const BUDGET: usize = 2000;
/// If people touch in this share of a clip's windows, the clip is about them as a group.
const INTERACTION: f32 = 0.15;
/// The quantile of a clip's windows that shows how much its action stirs the picture.
const LIVELY: f32 = 0.8;
/// A window with less than this share of that stir shows someone waiting.
const IDLE: f32 = 0.2;

/// The camera that a training clip is shown as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    /// One that has just been switched on.
    Cold,
    /// One that has seen the empty scene, whose masks are like those of looking ahead.
    Settled,
    /// One that gives a frame only every [`SLOW_STEP`].
    Slow,
}

/// The passes that a clip's windows are dealt to, in turn.
const PASSES: [Pass; 5] = [Pass::Cold, Pass::Settled, Pass::Cold, Pass::Settled, Pass::Slow];
/// In seconds: every third frame at 25 or 30 a second.
const SLOW_STEP: f64 = 0.09;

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
            let pass = |cut: usize| match PASSES[(cut / 2 + number) % PASSES.len()] {
                Pass::Settled if reel.input == Input::Masks => Pass::Cold,
                pass => pass,
            };
            let mut windows = Vec::new();
            for wanted in [Pass::Cold, Pass::Settled, Pass::Slow] {
                let share = (0..cuts.len()).filter(|&cut| pass(cut) == wanted);
                let share = Vec::from_iter(share.map(|cut| cuts[cut]));
                if !share.is_empty() {
                    let described = describe(descriptor, &reel, wanted, &share, cadence);
                    windows.extend(described.map_err(|e| e.in_clip(&example.footage.name()))?);
                }
            }
            sift(&mut windows, |action| self.ignores(action));
            Ok(windows.into_iter().map(|w| (w.sample, rank(labels, &w.action.into()))).collect())
        })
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
    pass: Pass,
    cuts: &[Cut<'a>],
    cadence: &Cadence,
) -> Result<Vec<Window<'a, D::Output>>, Error> {
    let foresight = if pass == Pass::Settled { Foresight::LookAhead } else { Foresight::Live };
    let mut shown = f64::NEG_INFINITY;
    let (mut eye, mut tracker) = (reel.eye(foresight), reel.vision.tracker()?);
    let (mut people, mut windows) = (BTreeMap::new(), Vec::new());
    let (mut pending, mut first, longest) = (cuts, None, cadence.longest());
    reel.footage().play(&mut |frame, time| {
        let Some(next) = pending.first() else { return Ok(()) };
        let now = time.seconds_since(*first.get_or_insert(time));
        if pass == Pass::Slow && now - shown < SLOW_STEP {
            return Ok(());
        }
        shown = now;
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
