//! Procedural animation of everyday activities, in random styles.

mod animator;
mod exercises;
mod falls;
mod idle;
mod locomotion;
mod postures;
#[cfg(test)]
mod tests;
mod transitions;

use std::fmt;

use crate::actor::BodyState;
use crate::random::Random;
use animator::{Animator, RATE};

/// An everyday action that a [`Motion`] can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Activity {
    /// Stoops or crouches, as to pick something up, and straightens.
    Bend,
    /// Falls forward, back or sideways: from standing, from walking, off a chair or out of bed.
    Fall,
    /// None of the others: gestures, shifts, turns or stretches, in any posture.
    Idle,
    /// Jumps on both feet, in place or ahead.
    Jump,
    /// Jumping jacks.
    JumpingJack,
    /// Lies down under control, on a bed or the floor.
    LieDown,
    /// Lunges: walking, stepping out and back, or in place.
    Lunge,
    /// Pull-ups and chin-ups.
    PullUp,
    /// Push-ups, from the toes or the knees.
    PushUp,
    /// Runs.
    Run,
    /// Sits down on a chair, a bed or the floor.
    SitDown,
    /// Squats.
    Squat,
    /// Stands up from a seat or the floor.
    StandUp,
    /// Walks.
    Walk,
    /// Waves one hand or both.
    Wave,
}

impl Activity {
    /// All of them, in the order of their names.
    pub const ALL: [Self; 15] = {
        use Activity::*;
        [
            Bend,
            Fall,
            Idle,
            Jump,
            JumpingJack,
            LieDown,
            Lunge,
            PullUp,
            PushUp,
            Run,
            SitDown,
            Squat,
            StandUp,
            Walk,
            Wave,
        ]
    };

    /// A label such as `sit-down`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bend => "bend",
            Self::Fall => "fall",
            Self::Idle => "idle",
            Self::Jump => "jump",
            Self::JumpingJack => "jumping-jack",
            Self::LieDown => "lie-down",
            Self::Lunge => "lunge",
            Self::PullUp => "pull-up",
            Self::PushUp => "push-up",
            Self::Run => "run",
            Self::SitDown => "sit-down",
            Self::Squat => "squat",
            Self::StandUp => "stand-up",
            Self::Walk => "walk",
            Self::Wave => "wave",
        }
    }

    /// Whether it goes in cycles, as against happening once.
    pub const fn is_cyclic(self) -> bool {
        use Activity::*;
        !matches!(self, Bend | Fall | Idle | LieDown | SitDown | StandUp)
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// The ground truth of a stretch of a [`Motion`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interval {
    /// What is done.
    pub activity: Activity,
    /// Seconds at which it begins.
    pub start: f64,
    /// Seconds at which it ends.
    pub end: f64,
}

/// An animation clip: one activity in a random style and tempo, with what leads up to it and
/// follows it. A fall may come after a walk, and lying down after sitting on the bed.
///
/// ```
/// use sagoma_synth::{Activity, Actor, Figure, Motion, Scene};
///
/// let motion = Motion::repeated(Activity::Squat, 12, 7);
/// assert!(motion.intervals().iter().any(|interval| interval.activity == Activity::Squat));
/// let scene = Scene::new(0, vec![Actor::new(Figure::from_seed(1)).performing(motion)]);
/// assert!(scene.duration() > 12.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Motion {
    /// At [`RATE`], with positions in body heights.
    states: Vec<BodyState>,
    intervals: Vec<Interval>,
}

impl Motion {
    /// The most repetitions in one motion.
    pub const MAX_REPETITIONS: u32 = 1000;

    /// A few seconds of an activity. The same seed gives the same motion.
    pub fn new(activity: Activity, seed: u64) -> Self {
        Self::generate(activity, None, seed)
    }

    /// An exercise, a jump or a wave done `count` times, up to [`Self::MAX_REPETITIONS`], with a
    /// drifting tempo and with pauses. Other activities take no count.
    pub fn repeated(activity: Activity, count: u32, seed: u64) -> Self {
        Self::generate(activity, Some(count.min(Self::MAX_REPETITIONS)), seed)
    }

    /// What is done when, in order. The time between intervals is idle.
    pub fn intervals(&self) -> &[Interval] {
        &self.intervals
    }

    /// Its length in seconds.
    pub fn duration(&self) -> f64 {
        (self.states.len() - 1) as f64 / f64::from(RATE)
    }

    pub(crate) fn state(&self, seconds: f64) -> BodyState {
        let last = self.states.len() - 1;
        let place = (seconds * f64::from(RATE)).clamp(0.0, last as f64);
        let [from, to] = [0, 1].map(|step| &self.states[(place as usize + step).min(last)]);
        let share = place.fract() as f32;
        BodyState {
            pose: from.pose.towards(&to.pose, share),
            position: from.position.lerp(&to.position, share),
            heading: from.heading + share * (to.heading - from.heading),
        }
    }

    fn generate(activity: Activity, count: Option<u32>, seed: u64) -> Self {
        let random = Random::new(seed, activity as u64 + 1);
        let mut animator = Animator::new(&random, count);
        let script = match activity {
            Activity::Bend => transitions::bend,
            Activity::Fall => falls::fall,
            Activity::Idle => idle::idle,
            Activity::Jump => locomotion::jump,
            Activity::JumpingJack => exercises::jumping_jack,
            Activity::LieDown => transitions::lie_down,
            Activity::Lunge => exercises::lunge,
            Activity::PullUp => exercises::pull_up,
            Activity::PushUp => exercises::push_up,
            Activity::Run => locomotion::run,
            Activity::SitDown => transitions::sit_down,
            Activity::Squat => exercises::squat,
            Activity::StandUp => transitions::stand_up,
            Activity::Walk => locomotion::walk,
            Activity::Wave => idle::wave,
        };
        script(&mut animator, &random);
        animator.finish()
    }
}
