//! Walking, running and jumping.

use std::f32::consts::TAU;

use super::animator::Animator;
use super::postures::{self, planted};
use super::{Activity, idle, transitions};
use crate::pose::{Pose, limb};
use crate::random::Random;
use crate::{action, ease};

/// Gravity, in body heights a second squared.
const GRAVITY: f32 = 5.7;

pub(super) fn walk(a: &mut Animator<'_>, r: &Random) {
    a.start(postures::standing(r));
    stroll(a, r, r.uniform(3.0, 6.0));
    stop(a, r);
}

/// Walks for a while, from a shuffle to a stride.
pub(super) fn stroll(a: &mut Animator<'_>, r: &Random, seconds: f32) {
    let stride = r.uniform(0.45, 1.25);
    let period = r.uniform(0.95, 1.3) + 0.5 * (1.0 - stride).max(0.0);
    let gait = Gait { cycle: action::walk, period, stride, reach: 0.76 };
    a.labelled(Activity::Walk, |a| gait.play(a, r, seconds));
}

pub(super) fn run(a: &mut Animator<'_>, r: &Random) {
    a.start(postures::standing(r));
    let (period, stride) = (r.uniform(0.58, 0.88), r.uniform(0.6, 1.2));
    let gait = Gait { cycle: action::run, period, stride, reach: r.uniform(1.0, 1.5) };
    a.labelled(Activity::Run, |a| gait.play(a, r, r.uniform(2.0, 4.0)));
    stop(a, r);
}

fn stop(a: &mut Animator<'_>, r: &Random) {
    a.travelling([0.0, 0.08], 0.0, |a| a.go(postures::standing(r), 0.4));
    idle::fidget(a, r, 1.0);
}

struct Gait {
    cycle: fn(f32) -> Pose,
    period: f32,
    /// The size of the movement; 1 is average.
    stride: f32,
    /// Body heights covered in an average cycle.
    reach: f32,
}

impl Gait {
    fn play(&self, a: &mut Animator<'_>, r: &Random, seconds: f32) {
        let (upright, phase) = (postures::standing(r), r.uniform(0.0, TAU));
        let (swinging, bounce) = (r.uniform(0.0, 2.0).min(1.1), r.uniform(0.3, 1.2));
        let pose_at = |time: f32| {
            let full = (self.cycle)(phase + TAU * time / self.period);
            let pose = Pose::REST.towards(&full, self.stride);
            let arms = upright.towards(&full, swinging).arms;
            Pose {
                bend: pose.bend + upright.bend,
                lift: pose.lift * bounce,
                carried: 1.0,
                arms,
                ..pose
            }
        };
        let turn = if r.chance(0.4) { r.normal(25.0) * seconds } else { 0.0 };
        let distance = self.reach * self.stride * seconds / self.period;
        a.travelling([0.0, distance], turn, |a| a.play(seconds, pose_at));
    }
}

pub(super) fn jump(a: &mut Animator<'_>, r: &Random) {
    transitions::arrive(a, r);
    let flight = if r.chance(0.8) { r.log_uniform(0.22, 0.6) } else { r.uniform(0.6, 1.1) };
    let depth = r.uniform(0.25, 1.0) * (flight / 0.4).min(1.2);
    let contact = 0.18 + depth * r.uniform(0.15, 0.6);
    let ahead = if r.chance(0.45) { r.uniform(0.15, 0.55) } else { 0.0 };
    let (spread, tuck) = (r.uniform(0.0, 7.0), r.uniform(0.0, 15.0) + r.uniform(0.0, 90.0) * ahead);
    let arms = postures::resting_arms(r);
    let mut low = Pose {
        bend: depth * r.uniform(10.0, 40.0) + 15.0 * ahead,
        legs: [planted(55.0 * depth, spread, 85.0 * depth); 2],
        arms,
        carried: 0.6,
        ..Pose::REST
    };
    let mut high =
        Pose { bend: 25.0 * ahead, legs: [limb(tuck, spread, 1.4 * tuck, 30.0); 2], ..low };
    if r.chance(0.45) {
        low.arms = [limb(-r.uniform(0.0, 35.0), 10.0, 25.0, 0.0); 2];
        high.arms =
            [limb(r.log_uniform(15.0, 150.0), r.uniform(5.0, 25.0), r.uniform(15.0, 80.0), 0.0); 2];
    }
    let extended = Pose { legs: [planted(6.0, spread, 10.0); 2], ..low.towards(&high, 0.6) };
    a.go(extended, 0.3);
    a.repeat(Activity::Jump, contact + flight, |a, _, seconds| {
        let contact = seconds * contact / (contact + flight);
        a.pass(&[low, extended], contact, |time| 0.5 * (time + ease(time)));
        let apex = Pose { lift: GRAVITY * flight * flight / 8.0, ..high };
        a.travelling([0.0, ahead], 0.0, |a| {
            a.pass(&[apex], flight / 2.0, |time| time * (2.0 - time));
            a.pass(&[extended], flight / 2.0, |time| time * time);
        });
    });
    a.pass(&[extended.towards(&low, 0.4), postures::standing(r)], 0.5, ease);
    idle::fidget(a, r, 1.0);
}
