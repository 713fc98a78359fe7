//! Falls: a descent that gathers speed and ends on the floor.

use super::animator::Animator;
use super::postures::{self, Direction};
use super::{Activity, idle, locomotion, transitions};
use crate::ease;
use crate::pose::{Pose, limb};
use crate::random::Random;

pub(super) fn fall(a: &mut Animator<'_>, r: &Random) {
    match r.below(10) {
        0 => out_of_bed(a, r),
        1 | 2 => off_a_seat(a, r),
        3 | 4 => trip(a, r),
        _ => from_standing(a, r),
    }
    if r.chance(0.2) {
        a.hold(r.uniform(1.0, 2.5));
        transitions::rise_from_floor(a, r);
        a.hold(0.5);
    } else {
        idle::fidget(a, r, r.uniform(2.0, 4.5));
    }
}

fn from_standing(a: &mut Animator<'_>, r: &Random) {
    a.start(postures::standing(r));
    let mut momentum = r.normal(0.08);
    match r.below(6) {
        0 | 1 => {
            locomotion::stroll(a, r, r.uniform(1.0, 2.5));
            momentum = r.uniform(0.1, 0.6);
        }
        2 => {
            let unsteady = Pose { bend: r.uniform(0.0, 45.0), lean: r.normal(10.0), ..a.pose() };
            a.go(postures::varied(r, unsteady, 12.0), r.uniform(0.5, 1.3));
        }
        _ => idle::fidget(a, r, r.uniform(0.2, 1.5)),
    }
    let direction = Direction::any(r);
    let mut down = postures::lying(r, direction);
    // The legs may stay straight, so that the body topples, or give way under it.
    let toppling = a.pose().towards(&down, r.uniform(0.3, 0.5));
    let buckled = match direction {
        Direction::Forward if r.chance(0.5) => postures::on_all_fours(r),
        Direction::Forward => Pose { pitch: r.uniform(5.0, 30.0), ..postures::kneeling(r) },
        Direction::Backward => Pose { pitch: -r.uniform(5.0, 35.0), ..postures::crouching(r) },
        Direction::Sideways if r.chance(0.5) => {
            Pose { roll: r.uniform(10.0, 40.0), ..postures::crouching(r) }
        }
        Direction::Sideways => Pose { roll: r.uniform(15.0, 45.0), ..postures::kneeling(r) },
    };
    let mut middle = toppling.towards(&buckled, r.uniform(0.0, 1.5).min(1.0));
    if r.chance(0.7) {
        let bracing = limb(r.uniform(30.0, 110.0), r.uniform(5.0, 50.0), r.uniform(5.0, 60.0), 0.0);
        middle.arms = [bracing, postures::any_arm(r)];
    }
    // Not everyone ends up flat.
    if r.chance(0.45) {
        let propped = match direction {
            Direction::Forward => postures::on_all_fours(r),
            Direction::Backward => postures::seated_on_floor(r),
            Direction::Sideways if r.chance(0.5) => postures::seated_on_floor(r),
            Direction::Sideways => Pose { lean: -40.0, ..down },
        };
        down = down.towards(&propped, r.uniform(0.3, 1.4).min(1.0));
    }
    let carried = r.uniform(0.0, 0.6);
    let poses = [middle, down].map(|pose| Pose { carried, ..pose });
    descend(a, r, &poses, r.log_uniform(0.7, 2.0), [r.normal(0.06), momentum]);
}

/// A stumble forwards that the hands break.
fn trip(a: &mut Animator<'_>, r: &Random) {
    a.start(postures::standing(r));
    locomotion::stroll(a, r, r.uniform(1.0, 2.5));
    let reaching = limb(r.uniform(40.0, 110.0), r.uniform(5.0, 35.0), r.uniform(5.0, 50.0), 0.0);
    let legs = [
        postures::planted(r.uniform(30.0, 80.0), 6.0, r.uniform(35.0, 85.0)),
        limb(r.uniform(-25.0, 20.0), 6.0, r.uniform(15.0, 70.0), 20.0),
    ];
    let stumbling = Pose { bend: r.uniform(25.0, 70.0), legs, arms: [reaching; 2], ..Pose::REST };
    let mut down = postures::on_all_fours(r);
    // One leg may trail, and the other be drawn up under the chest.
    down.legs[0].swing += r.uniform(0.0, 45.0);
    down.legs[0].flex += r.uniform(-10.0, 25.0);
    let trailing = r.uniform(-0.4, 1.0);
    down.legs[1].swing -= 55.0 * trailing;
    down.legs[1].flex -= 60.0 * trailing;
    let down = down.towards(&postures::lying(r, Direction::Forward), r.uniform(-0.8, 0.7).max(0.0));
    let carried = r.uniform(0.0, 0.6);
    let poses = [stumbling, down].map(|pose| Pose { carried, ..pose });
    descend(a, r, &poses, r.log_uniform(0.7, 1.8), [r.normal(0.06), r.uniform(0.15, 0.7)]);
}

fn off_a_seat(a: &mut Animator<'_>, r: &Random) {
    a.start(postures::seated(r));
    idle::fidget(a, r, r.uniform(0.3, 2.0));
    let direction = if r.chance(0.5) { Direction::Sideways } else { Direction::any(r) };
    let (seated, down) = (a.pose(), postures::lying(r, direction));
    let slumped = match direction {
        Direction::Forward if r.chance(0.4) => postures::half_seated(r),
        Direction::Forward => Pose { bend: r.uniform(40.0, 70.0), pitch: 15.0, ..seated },
        Direction::Backward => Pose { pitch: -r.uniform(15.0, 35.0), ..seated },
        Direction::Sideways => Pose { lean: r.uniform(10.0, 30.0), roll: 20.0, ..seated },
    };
    let poses = [postures::varied(r, slumped, 10.0), down];
    descend(a, r, &poses, r.log_uniform(0.7, 2.0), [r.normal(0.08), r.normal(0.1)]);
}

fn out_of_bed(a: &mut Animator<'_>, r: &Random) {
    let seat = transitions::bed_height(r);
    let supine = Pose { seat, carried: 1.0, ..postures::lying(r, Direction::Backward) };
    a.start(supine);
    let at_edge = postures::varied(r, Pose { spin: r.uniform(50.0, 100.0), ..supine }, 12.0);
    a.travelling([0.12, 0.0], 0.0, |a| a.go(at_edge, r.uniform(0.6, 1.5)));
    let spin = at_edge.spin + r.uniform(0.0, 100.0);
    let down = postures::varied(r, Pose { spin, seat: 0.0, ..at_edge }, 14.0);
    let tipping = Pose { pitch: down.pitch + r.normal(14.0), ..at_edge.towards(&down, 0.4) };
    descend(a, r, &[tipping, down], r.uniform(0.5, 1.2), [r.uniform(0.15, 0.35), 0.0]);
}

/// Accelerates through the poses, stops sharply and settles.
fn descend(a: &mut Animator<'_>, r: &Random, poses: &[Pose], seconds: f32, travel: [f32; 2]) {
    // A slow fall is one that is broken halfway, by the knees, the hands or the seat.
    let (power, broken) =
        (r.uniform(1.2, 2.2), r.uniform(0.0, 1.0) * (seconds - 0.7).clamp(0.0, 1.0));
    let profile = |time: f32| {
        let free = time.powf(power) + 0.5 * time.powi(6) * (1.0 - time);
        free + broken * ((ease(time / 0.5) + ease(2.0 * time - 1.0)) / 2.0 - free)
    };
    a.labelled(Activity::Fall, |a| {
        a.travelling(travel, r.normal(25.0), |a| a.pass(poses, seconds, profile));
    });
    let rest = a.pose();
    let mut rebound = postures::varied(r, rest, 8.0);
    if rest.pitch < -45.0 {
        let kick = r.uniform(0.0, 50.0);
        rebound.legs.iter_mut().for_each(|leg| leg.swing += kick);
    }
    a.go(rebound, r.uniform(0.15, 0.4));
    a.go(postures::varied(r, rest, 5.0), r.uniform(0.3, 0.8));
}
