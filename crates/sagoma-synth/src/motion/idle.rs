//! Movement that stays in one posture: idling and waving.

use super::animator::Animator;
use super::postures::{self, Direction};
use super::{Activity, exercises, transitions};
use crate::pose::{Limb, Pose, limb};
use crate::random::Random;

/// Holds the present posture for about `seconds`, shifting a little now and then.
pub(super) fn fidget(a: &mut Animator<'_>, r: &Random, seconds: f32) {
    let (posture, size) = (a.pose(), r.log_uniform(1.0, 10.0));
    let moves = (seconds / r.uniform(0.7, 1.6)).ceil();
    for _ in 0..moves as usize {
        let pose = if r.chance(0.5) { postures::varied(r, posture, size) } else { a.pose() };
        a.go(pose, seconds / moves);
    }
}

pub(super) fn idle(a: &mut Animator<'_>, r: &Random) {
    match r.below(16) {
        0..=5 => gesture(a, r, postures::standing(r)),
        6..=8 => gesture(a, r, postures::seated(r)),
        9 => gesture(a, r, postures::seated_on_floor(r)),
        10 => gesture(a, r, postures::kneeling(r)),
        11 | 12 => toss(a, r),
        13 => {
            a.start(if r.chance(0.7) { postures::on_all_fours(r) } else { exercises::plank(r)[0] });
            a.travelling([0.0, r.uniform(0.0, 0.6)], r.normal(30.0), |a| fidget(a, r, 5.0));
        }
        _ => other_exercise(a, r),
    }
}

/// Reaches, points, leans, turns and shifts the feet.
fn gesture(a: &mut Animator<'_>, r: &Random, posture: Pose) {
    a.start(posture);
    let (on_foot, liveliness) =
        (posture.legs[0].flex < 20.0 && posture.legs[0].swing < 20.0, r.uniform(0.1, 1.0));
    for _ in 0..6 {
        let mut pose = postures::varied(r, posture, 8.0 * liveliness);
        let (mut step, mut turn) = ([0.0; 2], 0.0);
        match r.below(8) {
            _ if !r.chance(liveliness + 0.2) => pose = a.pose(),
            0 | 1 => pose.arms[r.below(2) as usize] = postures::any_arm(r),
            2 => pose.arms = [postures::any_arm(r); 2],
            3 => pose.arms = postures::resting_arms(r),
            4 => (pose.lean, pose.twist) = (r.normal(14.0), r.normal(25.0)),
            5 => pose.bend += r.uniform(0.0, if on_foot { 28.0 } else { 55.0 }),
            6 if on_foot => (step, turn) = ([r.normal(0.08), r.normal(0.08)], r.normal(70.0)),
            _ => {
                let leg = &mut pose.legs[r.below(2) as usize];
                (leg.swing, leg.flex) =
                    (leg.swing + r.uniform(0.0, 35.0), leg.flex + r.uniform(0.0, 45.0));
            }
        }
        a.travelling(step, turn, |a| a.go(pose, r.log_uniform(0.45, 1.5)));
        a.hold(r.log_uniform(0.05, 1.2));
    }
}

/// Lies on the floor or a bed, turns over, and may sit up.
fn toss(a: &mut Animator<'_>, r: &Random) {
    let seat = if r.chance(0.5) { transitions::bed_height(r) } else { 0.0 };
    let lying = Pose { seat, carried: 1.0, ..postures::lying(r, Direction::any(r)) };
    a.start(lying);
    for _ in 0..3 {
        let turned = Pose { spin: lying.spin + r.normal(35.0), ..lying };
        a.go(postures::varied(r, turned, r.log_uniform(3.0, 20.0)), r.uniform(0.7, 2.0));
        a.hold(r.uniform(0.1, 1.0));
    }
    if r.chance(0.4) {
        a.go(Pose { seat, carried: 1.0, ..postures::seated_on_floor(r) }, r.uniform(1.0, 2.5));
        a.hold(1.0);
    }
}

/// A rhythmic movement that is none of the named ones, at any tilt up to a handstand.
fn other_exercise(a: &mut Animator<'_>, r: &Random) {
    let mut rest = Pose { carried: 1.0, ..postures::standing(r) };
    match r.below(4) {
        0 => {
            rest.pitch = 180.0 + r.normal(12.0);
            rest.arms = [limb(r.uniform(140.0, 175.0), -10.0, r.uniform(0.0, 40.0), 0.0); 2];
            rest.legs = [limb(r.normal(20.0), r.uniform(0.0, 20.0), r.uniform(0.0, 90.0), 30.0); 2];
        }
        1 => rest = Pose { carried: 1.0, ..postures::lying(r, Direction::Backward) },
        _ => {
            rest.arms = [postures::any_arm(r), postures::any_arm(r)].map(|arm| Limb {
                spread: arm.spread.min(50.0),
                swing: arm.swing.min(80.0),
                ..arm
            })
        }
    }
    let mut working = postures::varied(r, rest, 12.0);
    match r.below(4) {
        0 => working.legs[0].swing += r.uniform(30.0, 80.0),
        1 => working.lean += r.uniform(10.0, 30.0),
        2 => working.twist += r.uniform(25.0, 60.0),
        _ => working.arms.iter_mut().for_each(|arm| arm.flex += 60.0),
    }
    a.start(rest);
    let half = r.log_uniform(0.4, 1.3);
    a.travelling([0.0, if rest.pitch > 90.0 { r.normal(0.6) } else { 0.0 }], 0.0, |a| {
        for _ in 0..(2.5 / half).ceil() as usize {
            a.go(working, half);
            a.go(rest, half);
        }
    });
}

pub(super) fn wave(a: &mut Animator<'_>, r: &Random) {
    let posture = if r.chance(0.8) { postures::standing(r) } else { postures::seated(r) };
    a.start(posture);
    // The forearm alone beside the head, the arm overhead, or the whole arm up from the side.
    let (spread, sweep, tip, flick, period) = match r.below(3) {
        0 => (
            r.uniform(35.0, 85.0),
            5.0,
            r.uniform(70.0, 95.0),
            r.uniform(30.0, 60.0),
            r.uniform(0.4, 0.9),
        ),
        1 => (
            r.uniform(95.0, 130.0),
            r.uniform(15.0, 45.0),
            10.0,
            r.uniform(25.0, 65.0),
            r.uniform(0.5, 1.2),
        ),
        _ => (
            r.uniform(25.0, 90.0),
            r.uniform(70.0, 110.0),
            5.0,
            r.uniform(10.0, 70.0),
            r.uniform(0.9, 1.9),
        ),
    };
    let (swing, both) = (r.uniform(0.0, 35.0), r.chance(0.35));
    let [outer, inner] =
        [(spread, tip), ((spread + sweep).min(172.0), tip + flick)].map(|(spread, tip)| {
            let arm = limb(swing, spread, 12.0, tip);
            Pose { arms: [arm, if both { arm } else { posture.arms[1] }], ..posture }
        });
    a.go(outer, r.uniform(0.35, 0.7));
    a.repeat(Activity::Wave, period, |a, _, seconds| {
        a.go(inner, seconds / 2.0);
        a.go(outer, seconds / 2.0);
    });
    a.go(posture, r.uniform(0.4, 0.8));
    fidget(a, r, 1.0);
}
