//! Cutting training clips into the windows that a stream will show.

use std::collections::BTreeMap;

use sagoma_core::{Descriptor, Detection, Frame, Sighting, Skeleton, Timestamp};
use sagoma_learn::quantile;

use super::sampling::{WindowPlan, plan};
use crate::cadence::Cadence;
use crate::corpus::distinct;
use crate::features::FeatureBuffer;
use crate::method::Method;
use crate::tracks::{TrackBuffer, Tracks};
use crate::vision::{GreyFrames, PersonFinder, ScannedClip};
use crate::{Error, Example, Foresight, Settings};

/// Windows from a whole corpus, which bounds the time and memory of fitting. Each clip gives at
/// least one.
const BUDGET: usize = 2400;
/// If people touch in this share of a clip's windows, the clip is about them as a group.
const INTERACTION: f32 = 0.15;
/// The quantile of a clip's windows that shows the motion energy of its action.
const ACTIVE: f32 = 0.8;
/// A window with less than this share of that energy shows someone waiting.
const IDLE: f32 = 0.2;

/// The kinds of camera that a training clip is shown as.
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

/// How each clip of a corpus is cut.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Windowing {
    pub(super) cadence: Cadence,
    /// Windows a clip.
    pub(super) count: usize,
}

impl Windowing {
    pub(crate) fn new(
        method: &impl Method,
        settings: &Settings,
        examples: &[&Example],
    ) -> Result<Self, Error> {
        let cadence = match method.cadence() {
            Some(fixed) => Cadence::fixed(fixed).checked()?,
            None => Cadence::following(examples, |action| settings.ignores(action))?,
        };
        Ok(Self::at(cadence, examples.len()))
    }

    /// For a corpus of so many clips.
    pub(super) fn at(cadence: Cadence, clips: usize) -> Self {
        // Rounded to half octaves, so that one more clip seldom changes the others' windows.
        let octaves = (BUDGET as f64 / clips.max(1) as f64).log2();
        Self { cadence, count: (((2.0 * octaves).floor() / 2.0).exp2() as usize).max(1) }
    }
}

/// Features that are computed only while a planned window needs them.
struct LazyFeatures<'a, D: Descriptor> {
    descriptor: &'a D,
    features: FeatureBuffer<D>,
    is_needed: bool,
}

impl<D: Descriptor> TrackBuffer for LazyFeatures<'_, D> {
    fn observe(&mut self, time: Timestamp, sighting: &Sighting<'_>, skeletons: &[Skeleton]) {
        if self.is_needed {
            self.features.observe(self.descriptor, time, sighting, skeletons);
        }
    }

    fn forget_before(&mut self, time: Timestamp) {
        self.features.forget_before(time);
    }
}

struct Window<'a, S> {
    sample: S,
    plan: WindowPlan<'a>,
    /// The mean motion energy of a pixel.
    energy: f32,
    of_group: bool,
}

/// The tracks of one [`Pass`], and the windows that are left to it.
struct PassState<'a, D: Descriptor> {
    descriptor: &'a D,
    tracks: Tracks<LazyFeatures<'a, D>>,
    /// In order of their ends.
    pending: Vec<WindowPlan<'a>>,
}

impl<'a, D: Descriptor> PassState<'a, D> {
    /// Follows the people as a watcher would, and describes the most active at each planned end.
    fn push(
        &mut self,
        people: &[Detection],
        frames: &GreyFrames,
        (time, now): (Timestamp, f64),
        windows: &mut Vec<Window<'a, D::Output>>,
    ) {
        let (descriptor, is_needed) =
            (self.descriptor, self.pending.iter().any(|plan| now >= plan.end - plan.length));
        self.tracks.buffers().for_each(|buffer| buffer.is_needed = is_needed);
        let newcomer =
            || LazyFeatures { descriptor, features: FeatureBuffer::default(), is_needed };
        self.tracks.update(people, frames, time, newcomer);
        for plan in self.pending.drain(..self.pending.partition_point(|plan| plan.end <= now)) {
            let activity = people.iter().filter_map(|person| {
                let recent = self.tracks.ready(person.id)?.recent(plan.length);
                let (energy, area) =
                    recent.fold((0.0, 0), |(e, a), point| (e + point.energy, a + point.area));
                Some((person, energy, area))
            });
            let Some((person, energy, area)) = activity.max_by(|a, b| a.1.total_cmp(&b.1)) else {
                continue;
            };
            let sample = self.tracks.ready(person.id).and_then(|track| {
                track.buffer.features.describe(descriptor, track.window_start(plan.length))
            });
            let (energy, of_group) = (energy / area.max(1) as f32, !person.members.is_empty());
            windows.extend(sample.map(|sample| Window { sample, plan, energy, of_group }));
        }
    }
}

/// Gathers one clip's windows while it plays.
pub(super) struct WindowSampler<'a, D: Descriptor> {
    /// Cold, settled and slow.
    passes: [PassState<'a, D>; 3],
    /// The finder of a cold start, where that differs from looking ahead.
    cold: Option<PersonFinder>,
    slow_frames: GreyFrames,
    last_slow: f64,
    windows: Vec<Window<'a, D::Output>>,
}

impl<'a, D: Descriptor> WindowSampler<'a, D> {
    pub(super) fn new(
        descriptor: &'a D,
        clip: &ScannedClip<'_>,
        example: &'a Example,
        Windowing { cadence, count }: &Windowing,
    ) -> Result<Self, Error> {
        let number = usize::from(clip.checksum as u16);
        let plans = plan(example, clip.seconds, cadence, *count, number);
        let pass_of = |index: usize| match PASSES[(index / 2 + number) % PASSES.len()] {
            Pass::Cold if !clip.is_segmented() => Pass::Settled,
            pass => pass,
        };
        let passes = [Pass::Cold, Pass::Settled, Pass::Slow].map(|pass| PassState {
            descriptor,
            tracks: Tracks::new(cadence.longest()),
            pending: (0..plans.len()).filter(|&i| pass_of(i) == pass).map(|i| plans[i]).collect(),
        });
        let cold = clip.is_segmented().then(|| clip.finder(Foresight::Live)).transpose()?;
        let (slow_frames, windows) = Default::default();
        Ok(Self { passes, cold, slow_frames, last_slow: f64::NEG_INFINITY, windows })
    }

    /// Takes the next frame, which the `settled` finder has been given.
    pub(super) fn push(
        &mut self,
        settled: &PersonFinder,
        frame: &Frame<'_>,
        time: Timestamp,
        now: f64,
    ) -> Result<(), Error> {
        let ([cold, warm, slow], windows) = (&mut self.passes, &mut self.windows);
        if !warm.pending.is_empty() {
            warm.push(settled.people(), settled.frames(), (time, now), windows);
        }
        if cold.pending.is_empty() && slow.pending.is_empty() {
            return Ok(());
        }
        self.cold.as_mut().map_or(Ok(()), |finder| finder.push(frame, time, None))?;
        let live = self.cold.as_ref().unwrap_or(settled);
        if !cold.pending.is_empty() {
            cold.push(live.people(), live.frames(), (time, now), windows);
        }
        if now - self.last_slow >= SLOW_STEP {
            self.last_slow = now;
            self.slow_frames.push(&live.frames().latest().view(), time)?;
            slow.push(live.people(), &self.slow_frames, (time, now), windows);
        }
        Ok(())
    }

    /// The windows, but for those that would teach an action from something else: the waiting
    /// before and after it, and each partner alone in a clip of an interaction.
    pub(super) fn finish(self, settings: &Settings) -> Vec<(D::Output, WindowPlan<'a>)> {
        let acted = || self.windows.iter().filter(|window| !settings.ignores(window.plan.action));
        let together = acted().filter(|window| window.of_group).count();
        let interaction = together as f32 >= INTERACTION * acted().count() as f32;
        let idle = |action: &str| {
            let own = self.windows.iter().filter(|window| window.plan.action == action);
            IDLE * quantile(own.map(|window| window.energy).collect(), ACTIVE).unwrap_or(0.0)
        };
        let idle = BTreeMap::from_iter(
            distinct(acted().map(|w| w.plan.action))
                .into_iter()
                .map(|action| (action, idle(action))),
        );
        let teaches = |window: &Window<'a, _>| {
            settings.ignores(window.plan.action)
                || (window.energy >= idle[window.plan.action] && (window.of_group || !interaction))
        };
        self.windows
            .into_iter()
            .filter(teaches)
            .map(|window| (window.sample, window.plan))
            .collect()
    }
}
