//! Keyframe animation: builds a [`Motion`] one movement after another.

use sagoma_core::Joint;

use super::{Activity, Interval, Motion};
use crate::actor::BodyState;
use crate::body::leftward;
use crate::pose::{Limb, Pose, limb};
use crate::random::Random;
use crate::{Figure, Vector, body, ease};

/// States a second.
pub(super) const RATE: f32 = 50.0;
/// Seconds in which a procedural movement takes over from the pose before it.
const BLEND: f32 = 0.3;

pub(super) struct Animator<'a> {
    random: &'a Random,
    /// The repetitions that were asked for, if any.
    count: Option<u32>,
    states: Vec<BodyState>,
    intervals: Vec<Interval>,
}

impl<'a> Animator<'a> {
    pub(super) fn new(random: &'a Random, count: Option<u32>) -> Self {
        let state = BodyState { pose: Pose::REST, position: Vector::zeros(), heading: 0.0 };
        Self { random, count, states: vec![state], intervals: Vec::new() }
    }

    /// Sets the first pose, and holds it for a moment.
    pub(super) fn start(&mut self, pose: Pose) {
        self.states[0].pose = pose;
        self.hold(self.random.uniform(0.3, 1.8));
    }

    pub(super) fn pose(&self) -> Pose {
        self.last().pose
    }

    pub(super) fn hold(&mut self, seconds: f32) {
        self.go(self.pose(), seconds);
    }

    /// Eases to a pose.
    pub(super) fn go(&mut self, pose: Pose, seconds: f32) {
        self.pass(&[pose], seconds, ease);
    }

    /// Passes through poses without stopping. `profile` maps the share of the time to the share
    /// of the way.
    pub(super) fn pass(&mut self, poses: &[Pose], seconds: f32, profile: impl Fn(f32) -> f32) {
        let (keys, steps) = ([&[self.pose()], poses].concat(), steps(seconds));
        for step in 1..=steps {
            let place = profile(step as f32 / steps as f32) * poses.len() as f32;
            let index = (place as usize).min(poses.len() - 1);
            let pose = keys[index].towards(&keys[index + 1], place - index as f32);
            self.states.push(BodyState { pose, ..self.last() });
        }
    }

    /// Blends into a movement given as a function of the seconds since its start.
    pub(super) fn play(&mut self, seconds: f32, pose_at: impl Fn(f32) -> Pose) {
        let before = self.pose();
        for step in 1..=steps(seconds) {
            let time = step as f32 / RATE;
            let pose = before.towards(&pose_at(time), ease(time / BLEND));
            self.states.push(BodyState { pose, ..self.last() });
        }
    }

    /// While `movement` lasts, travels `[left, ahead]` body heights and turns left by `degrees`.
    pub(super) fn travelling(
        &mut self,
        [left, ahead]: [f32; 2],
        degrees: f32,
        movement: impl FnOnce(&mut Self),
    ) {
        let (first, BodyState { mut position, mut heading, .. }) = (self.states.len(), self.last());
        movement(self);
        let steps = (self.states.len() - first) as f32;
        for state in &mut self.states[first..] {
            heading += degrees / steps;
            position += leftward(heading) * Vector::new(left, 0.0, ahead) / steps;
            (state.position, state.heading) = (position, heading);
        }
    }

    /// From here on the hips stay in place as the pose changes, where before the feet did.
    pub(super) fn anchor_hips(&mut self) {
        let (before, mut state) = (self.pose(), self.last());
        state.pose.carried = 1.0;
        let [from, to] = [before, state.pose].map(|pose| joints(pose)[Joint::LeftHip as usize]);
        state.position += leftward(state.heading) * (from - to);
        self.states.push(state);
    }

    /// Records `movement` as an activity.
    pub(super) fn labelled(&mut self, activity: Activity, movement: impl FnOnce(&mut Self)) {
        let start = self.now();
        movement(self);
        self.intervals.push(Interval { activity, start, end: self.now() });
    }

    /// Repeats `cycle`, which is given its number and its length. The length drifts about
    /// `period`, and now and then a pause comes between two cycles.
    pub(super) fn repeat(
        &mut self,
        activity: Activity,
        period: f32,
        mut cycle: impl FnMut(&mut Self, u32, f32),
    ) {
        let random = self.random;
        let count = self.count.unwrap_or((random.uniform(4.0, 9.0) / period).ceil() as u32);
        let (pauses, longest) = if self.count.is_some() { (0.12, 4.0) } else { (0.08, 1.5) };
        let mut drift = 0.0;
        self.labelled(activity, |animator| {
            for number in 0..count {
                if number > 0 && random.chance(pauses) {
                    animator.hold(random.uniform(0.3, longest));
                }
                drift = 0.85 * drift + random.normal(0.09);
                cycle(animator, number, period * drift.exp());
            }
        });
    }

    /// Adds a slow random wander to every angle, and picks the leading side.
    pub(super) fn finish(mut self) -> Motion {
        let random = self.random;
        let (size, mirrored) = (random.log_uniform(0.7, 3.5), random.chance(0.5));
        let span = steps(random.uniform(0.5, 1.5));
        let mut from = perturbation(random, size);
        for states in self.states.chunks_mut(span) {
            let to = perturbation(random, size);
            for (step, state) in states.iter_mut().enumerate() {
                let offset = from.towards(&to, ease(step as f32 / span as f32));
                state.pose = state.pose.zip(&offset, |angle, offset| angle + offset);
                if mirrored {
                    (state.pose, state.heading) = (state.pose.mirrored(), -state.heading);
                    state.position.x = -state.position.x;
                }
            }
            from = to;
        }
        Motion { states: self.states, intervals: self.intervals }
    }

    fn last(&self) -> BodyState {
        self.states[self.states.len() - 1]
    }

    fn now(&self) -> f64 {
        (self.states.len() - 1) as f64 / f64::from(RATE)
    }
}

/// The joints of a figure of unit height at the origin.
pub(super) fn joints(pose: Pose) -> [Vector; 17] {
    let figure = Figure { height: 1.0, ..Figure::from_seed(0) };
    let state = BodyState { pose, position: Vector::zeros(), heading: 0.0 };
    body::build(&figure, &state, &mut Vec::new())
}

fn steps(seconds: f32) -> usize {
    ((seconds * RATE).round() as usize).max(1)
}

/// Random changes of angle, of about `degrees` in the limbs and less in the trunk.
pub(super) fn perturbation(random: &Random, degrees: f32) -> Pose {
    let angle = |share: f32| random.normal(share * degrees);
    let any = |share: f32| -> Limb {
        limb(angle(share), angle(0.6 * share), angle(share), angle(0.6 * share))
    };
    Pose {
        bend: angle(0.6),
        lean: angle(0.4),
        nod: angle(1.5),
        twist: angle(1.0),
        legs: [any(0.6), any(0.6)],
        arms: [any(1.3), any(1.3)],
        ..Pose::default()
    }
}
