//! Exercises: each goes from a rest pose to a working pose and back.

use sagoma_core::Joint;

use super::animator::{Animator, joints};
use super::postures::{self, planted};
use super::{Activity, idle, transitions};
use crate::ease;
use crate::pose::{Limb, Pose, limb};
use crate::random::Random;

/// Repeats the way from the present pose to `working` and back, never quite the same.
fn out_and_back(a: &mut Animator<'_>, r: &Random, activity: Activity, working: Pose, period: f32) {
    let (rest, out) = (a.pose(), r.uniform(0.4, 0.6));
    let [held, rested] = [0.15, 0.3].map(|most| most * r.uniform(0.0, 1.0).powi(2));
    a.repeat(activity, period, |a, _, seconds| {
        let moving = seconds * (1.0 - held - rested);
        a.go(rest.towards(&working, r.uniform(0.88, 1.04)), moving * out);
        a.hold(seconds * held);
        a.go(rest, moving * (1.0 - out));
        a.hold(seconds * rested);
    });
}

/// The arms while upright and while low, in a squat or a lunge.
fn loaded_arms(r: &Random, bend: f32) -> [[Limb; 2]; 2] {
    let ahead =
        limb(r.uniform(65.0, 100.0) + bend, r.uniform(0.0, 15.0), r.uniform(0.0, 30.0), 0.0);
    let clasped = limb(r.uniform(20.0, 50.0) + 0.6 * bend, 12.0, r.uniform(80.0, 125.0), -25.0);
    let hanging = postures::hanging_arm(r);
    let [up, low] = match r.below(10) {
        0 | 1 => [hanging, ahead],
        2 => [Limb { swing: ahead.swing - bend, ..ahead }, ahead],
        3 => [hanging, clasped],
        4 => [Limb { swing: 25.0, ..clasped }, clasped],
        5 | 6 => [postures::shouldering_arm(r); 2],
        7 => [limb(10.0, r.uniform(140.0, 170.0), 10.0, 10.0); 2],
        8 => [hanging, Limb { swing: bend, ..hanging }],
        _ => return [postures::resting_arms(r); 2],
    };
    [[up; 2], [low; 2]]
}

pub(super) fn squat(a: &mut Animator<'_>, r: &Random) {
    transitions::arrive(a, r);
    let (swing, bend, stance) =
        (r.uniform(58.0, 120.0), r.uniform(15.0, 52.0), r.uniform(3.0, 14.0));
    let [up, low] = loaded_arms(r, bend);
    let legs = [planted(r.uniform(0.0, 14.0), stance, r.uniform(2.0, 18.0)); 2];
    a.go(Pose { arms: up, legs, bend: r.uniform(-2.0, 10.0), ..Pose::REST }, 0.6);
    let leg = planted(swing, stance + r.uniform(2.0, 24.0), swing + r.uniform(15.0, 40.0));
    let working = Pose { bend, legs: [leg; 2], arms: low, ..Pose::REST };
    out_and_back(a, r, Activity::Squat, working, r.log_uniform(0.95, 4.2));
    transitions::leave(a, r);
}

pub(super) fn lunge(a: &mut Animator<'_>, r: &Random) {
    transitions::arrive(a, r);
    let (bend, period) = (r.uniform(-5.0, 25.0), r.log_uniform(1.6, 3.8));
    let [up, low] = loaded_arms(r, 0.0);
    let arms = if r.chance(0.5) { [up, low] } else { [postures::resting_arms(r); 2] };
    let upright = Pose { arms: arms[0], carried: 1.0, ..Pose::REST };
    let (front, back) = (r.uniform(62.0, 92.0), -r.uniform(5.0, 35.0));
    let spread = r.uniform(0.0, 8.0);
    // The back shin takes whatever angle keeps that foot on the floor.
    let shin = r.uniform(-8.0, 22.0);
    let drop = front.to_radians().cos() + shin.to_radians().cos() - back.to_radians().cos();
    let back_flex = (drop - 0.3).clamp(-0.3, 1.0).acos().to_degrees() + back;
    let legs = [planted(front, spread, front + shin), limb(back, spread, back_flex, -10.0)];
    let deep = Pose { bend, legs, arms: arms[1], ..upright };
    let legs = [planted(r.uniform(28.0, 42.0), spread, 20.0), limb(-22.0, spread, 14.0, 0.0)];
    let split = Pose { legs, ..upright.towards(&deep, 0.3) };
    if r.chance(0.2) {
        a.go(split, 0.7);
        out_and_back(a, r, Activity::Lunge, deep, 0.7 * period);
    } else {
        a.go(upright, 0.5);
        let (walking, alternating) = (r.chance(0.55), r.chance(0.7));
        let step = if walking || r.chance(0.6) { 0.27 } else { -0.27 };
        let (held, rested) = (r.uniform(0.0, 0.15), r.uniform(0.0, 0.22));
        a.repeat(Activity::Lunge, period, |a, number, seconds| {
            let swapped = number % 2 == 1 && (walking || alternating);
            let [split, deep] =
                [split, deep].map(|pose| if swapped { pose.mirrored() } else { pose });
            let half = seconds * (1.0 - held - rested) / 2.0;
            a.travelling([0.0, step], 0.0, |a| a.pass(&[split, deep], half, ease));
            a.hold(seconds * held);
            let rising = Pose { bend: split.bend + r.uniform(0.0, 15.0), ..split };
            let onward = if walking { step } else { -step };
            a.travelling([0.0, onward], 0.0, |a| a.pass(&[rising, upright], half, ease));
            a.hold(seconds * rested);
        });
    }
    a.go(postures::standing(r), 0.6);
    transitions::leave(a, r);
}

/// The pose tipped forward until its wrists are `rise` body heights above its `pivot` joint.
fn propped(pose: Pose, pivot: Joint, rise: f32) -> Pose {
    let joints = joints(pose);
    let reach = joints[Joint::LeftWrist as usize] - joints[pivot as usize];
    let pitch = reach.y.atan2(reach.z) - (rise / reach.yz().norm()).asin();
    Pose { pitch: pitch.to_degrees(), ..pose }
}

/// The top and the bottom of a push-up.
pub(super) fn plank(r: &Random) -> [Pose; 2] {
    let on_knees = r.chance(0.2);
    let (pivot, flex) =
        if on_knees { (Joint::LeftKnee, r.uniform(25.0, 100.0)) } else { (Joint::LeftAnkle, 3.0) };
    let leg = limb(r.uniform(-5.0, 22.0), r.uniform(0.0, 9.0), flex, 0.0);
    let rise = if r.chance(0.2) { r.uniform(-0.25, 0.3) } else { -0.03 };
    let (flare, depth) = (r.uniform(15.0, 80.0), r.uniform(0.65, 1.05));
    let nod = r.normal(15.0);
    let top = limb(r.uniform(58.0, 80.0), flare, r.uniform(3.0, 20.0), -0.1 * flare);
    let bottom = limb(-r.uniform(0.0, 25.0), flare, r.uniform(85.0, 115.0), 0.0);
    let [top, bottom] = [top, bottom].map(|arm| Pose { nod, ..Pose::even(0.0, 0.0, leg, arm) });
    [top, top.towards(&bottom, depth)].map(|pose| propped(pose, pivot, rise))
}

pub(super) fn push_up(a: &mut Animator<'_>, r: &Random) {
    let [top, bottom] = plank(r);
    if r.chance(0.25) {
        a.start(postures::standing(r));
        a.go(postures::crouching(r), r.uniform(0.9, 1.6));
        a.pass(&[postures::on_all_fours(r), top], r.uniform(1.0, 2.0), ease);
        a.hold(r.uniform(0.2, 1.0));
    } else {
        a.start(top);
    }
    out_and_back(a, r, Activity::PushUp, bottom, r.log_uniform(0.6, 3.6));
    a.hold(r.uniform(0.3, 1.5));
    if r.chance(0.25) {
        transitions::rise_from_floor(a, r);
    }
}

pub(super) fn pull_up(a: &mut Animator<'_>, r: &Random) {
    let [straight, bent] = if r.chance(0.6) {
        let (grip, elbow) = (r.uniform(148.0, 174.0), r.uniform(25.0, 70.0));
        let hanging = limb(12.0, grip, 5.0, r.uniform(3.0, 18.0));
        [hanging, limb(r.uniform(5.0, 40.0), elbow, 15.0, 175.0 - elbow)]
    } else {
        let hanging =
            limb(r.uniform(150.0, 172.0), -r.uniform(0.0, 15.0), r.uniform(5.0, 25.0), 0.0);
        [hanging, limb(r.uniform(15.0, 60.0), r.uniform(5.0, 30.0), r.uniform(120.0, 145.0), 0.0)]
    };
    let knees = if r.chance(0.5) { r.uniform(30.0, 100.0) } else { r.uniform(0.0, 25.0) };
    let leg = limb(r.uniform(-8.0, 25.0), r.uniform(-2.0, 6.0), knees, 30.0);
    let hanging = Pose { hang: 1.0, ..Pose::even(r.normal(3.0), 0.0, leg, straight) };
    let raised = Limb { swing: leg.swing + r.log_uniform(2.0, 45.0), ..leg };
    let top = Pose { hang: 1.0, ..Pose::even(-r.uniform(0.0, 20.0), 0.0, raised, bent) };
    if r.chance(0.3) {
        a.start(postures::standing(r));
        a.go(Pose { arms: hanging.arms, ..a.pose() }, r.uniform(0.6, 1.2));
        a.go(hanging, r.uniform(0.4, 0.9));
    } else {
        a.start(hanging);
    }
    out_and_back(a, r, Activity::PullUp, top, r.log_uniform(1.2, 4.5));
    a.hold(r.uniform(0.2, 1.0));
    if r.chance(0.4) {
        a.go(
            Pose { arms: hanging.arms, ..postures::half_seated(r).towards(&Pose::REST, 0.6) },
            0.35,
        );
        a.go(postures::standing(r), 0.7);
        a.hold(1.0);
    }
}

pub(super) fn jumping_jack(a: &mut Animator<'_>, r: &Random) {
    transitions::arrive(a, r);
    let (knees, hop) = (r.uniform(12.0, 45.0), r.uniform(0.015, 0.08));
    let (stance, reach, elbow) =
        (r.uniform(10.0, 28.0), r.uniform(120.0, 172.0), r.uniform(5.0, 60.0));
    let landed =
        |spread, arm| Pose::even(0.0, 0.2 * knees, planted(0.6 * knees, spread, knees), arm);
    let closed = landed(
        r.uniform(-1.0, 3.0),
        limb(5.0, r.uniform(5.0, 25.0), r.log_uniform(8.0, 70.0), 0.0),
    );
    let open = landed(stance, limb(r.uniform(0.0, 25.0), reach, 10.0, elbow));
    let airborne = Pose {
        lift: hop,
        legs: [limb(3.0, stance / 2.0, 8.0, 25.0); 2],
        ..closed.towards(&open, 0.5)
    };
    a.go(closed, 0.4);
    a.repeat(Activity::JumpingJack, r.uniform(0.75, 1.35), |a, _, seconds| {
        a.pass(&[airborne, open], seconds / 2.0, ease);
        a.pass(&[airborne, closed], seconds / 2.0, ease);
    });
    a.go(postures::standing(r), 0.5);
    idle::fidget(a, r, 1.0);
}
