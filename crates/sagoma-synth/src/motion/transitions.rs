//! Controlled changes of posture: the near misses of a fall.

use super::animator::Animator;
use super::postures::{self, Direction};
use super::{Activity, idle, locomotion};
use crate::ease;
use crate::pose::{Limb, Pose, limb};
use crate::random::Random;

/// Starts on foot: standing, gesturing or walking up.
pub(super) fn arrive(a: &mut Animator<'_>, r: &Random) {
    a.start(postures::standing(r));
    if r.chance(0.35) {
        locomotion::stroll(a, r, r.uniform(1.2, 2.5));
        let turn = if r.chance(0.5) { r.uniform(-180.0, 180.0) } else { 0.0 };
        a.travelling([0.0, 0.05], turn, |a| a.go(postures::standing(r), 0.4 + turn.abs() / 180.0));
    } else if r.chance(0.3) {
        idle::fidget(a, r, 1.5);
    }
}

/// Ends on foot: standing, or walking off.
pub(super) fn leave(a: &mut Animator<'_>, r: &Random) {
    if r.chance(0.35) {
        locomotion::stroll(a, r, r.uniform(1.5, 2.5));
    } else {
        idle::fidget(a, r, r.uniform(1.0, 2.5));
    }
}

pub(super) fn bend(a: &mut Animator<'_>, r: &Random) {
    arrive(a, r);
    let low = if r.chance(0.75) { postures::stooping(r) } else { postures::crouching(r) };
    let (seconds, upright) = (r.log_uniform(0.6, 1.8), a.pose());
    a.labelled(Activity::Bend, |a| {
        a.go(low, seconds);
        a.go(postures::varied(r, low, 7.0), r.log_uniform(0.1, 2.5));
        a.go(postures::varied(r, upright, 4.0), seconds * r.uniform(0.8, 1.3));
    });
    leave(a, r);
}

pub(super) fn sit_down(a: &mut Animator<'_>, r: &Random) {
    arrive(a, r);
    if r.chance(0.85) {
        take_seat(a, r);
    } else {
        sit_on_floor(a, r);
    }
    idle::fidget(a, r, r.uniform(2.0, 4.5));
}

fn take_seat(a: &mut Animator<'_>, r: &Random) {
    let seated = postures::seated(r);
    let landed = Pose { bend: seated.bend.max(r.uniform(5.0, 40.0)), ..seated };
    a.labelled(Activity::SitDown, |a| {
        a.pass(&[postures::half_seated(r), landed], r.log_uniform(0.7, 2.0), ease);
        a.go(seated, r.log_uniform(0.1, 0.8));
    });
}

fn sit_on_floor(a: &mut Animator<'_>, r: &Random) {
    a.labelled(Activity::SitDown, |a| {
        a.go(postures::crouching(r), r.uniform(1.0, 2.0));
        a.go(postures::seated_on_floor(r), r.uniform(0.9, 1.8));
    });
}

/// The height of the hips on a bed.
pub(super) fn bed_height(r: &Random) -> f32 {
    r.uniform(0.27, 0.4)
}

/// Lying on a bed, with the hips held in place.
pub(super) fn in_bed(r: &Random, seat: f32) -> Pose {
    let direction = if r.chance(0.65) { Direction::Backward } else { Direction::Sideways };
    let pose = postures::lying(r, direction);
    Pose { seat, carried: 1.0, bend: pose.bend + r.uniform(0.0, 20.0), ..pose }
}

pub(super) fn lie_down(a: &mut Animator<'_>, r: &Random) {
    if r.chance(0.5) {
        lie_on_bed(a, r);
    } else {
        lie_on_floor(a, r);
    }
    idle::fidget(a, r, r.uniform(1.5, 4.0));
}

fn lie_on_bed(a: &mut Animator<'_>, r: &Random) {
    let seat = bed_height(r);
    if r.chance(0.5) {
        arrive(a, r);
        take_seat(a, r);
    } else {
        let seated = if r.chance(0.7) { postures::seated(r) } else { postures::seated_on_floor(r) };
        a.start(Pose { seat, ..seated });
    }
    a.go(Pose { seat, ..a.pose() }, r.log_uniform(0.05, 1.2));
    a.anchor_hips();
    let lying = in_bed(r, seat);
    let mut halfway = postures::varied(r, a.pose().towards(&lying, 0.5), 8.0);
    halfway.legs.iter_mut().for_each(|leg| leg.flex += r.uniform(0.0, 30.0));
    let turn = if lying.pitch < -45.0 { r.uniform(0.0, 90.0) } else { 0.0 };
    a.labelled(Activity::LieDown, |a| {
        a.travelling([r.normal(0.05), -r.uniform(0.0, 0.15)], turn, |a| {
            a.pass(&[halfway, lying], r.log_uniform(1.0, 3.5), ease);
        });
    });
}

fn lie_on_floor(a: &mut Animator<'_>, r: &Random) {
    arrive(a, r);
    let direction = Direction::any(r);
    let lying = postures::lying(r, direction);
    let pace = r.log_uniform(0.65, 1.7);
    if direction == Direction::Forward {
        let low =
            [postures::crouching, postures::kneeling, postures::stooping][r.below(3) as usize](r);
        let (poses, ahead) = ([low, postures::on_all_fours(r)], r.uniform(0.0, 0.3));
        a.labelled(Activity::LieDown, |a| {
            a.travelling([0.0, ahead], 0.0, |a| a.pass(&poses, pace * r.uniform(1.6, 2.2), ease));
            a.go(lying, pace * r.uniform(1.1, 1.8));
        });
    } else {
        sit_on_floor(a, r);
        a.hold(r.log_uniform(0.05, 1.5));
        a.labelled(Activity::LieDown, |a| a.go(lying, pace * r.uniform(1.4, 2.0)));
    }
}

pub(super) fn stand_up(a: &mut Animator<'_>, r: &Random) {
    if r.chance(0.7) {
        a.start(postures::seated(r));
        idle::fidget(a, r, r.uniform(0.5, 2.5));
        let leaning = Pose { bend: r.uniform(20.0, 50.0), ..a.pose() };
        let poses = [leaning, postures::half_seated(r), postures::standing(r)];
        a.labelled(Activity::StandUp, |a| a.pass(&poses, r.log_uniform(0.9, 2.6), ease));
    } else {
        a.start(match r.below(3) {
            0 => postures::seated_on_floor(r),
            1 => postures::kneeling(r),
            _ => postures::lying(r, Direction::any(r)),
        });
        rise_from_floor(a, r);
    }
    leave(a, r);
}

pub(super) fn rise_from_floor(a: &mut Animator<'_>, r: &Random) {
    let (pace, from) = (r.uniform(0.7, 1.6), a.pose());
    if from.pitch < -45.0 || from.roll > 45.0 {
        a.go(postures::seated_on_floor(r), 1.2 * pace);
    } else if from.pitch > 45.0 {
        a.go(postures::on_all_fours(r), 1.2 * pace);
    }
    let one_knee = [planted_ahead(r), limb(5.0, 4.0, 97.0, 50.0)];
    let crouching = postures::crouching(r);
    let low = if r.chance(0.5) { crouching } else { Pose { legs: one_knee, ..crouching } };
    a.labelled(Activity::StandUp, |a| {
        a.go(low, 0.8 * pace);
        a.pass(&[postures::half_seated(r), postures::standing(r)], 1.2 * pace, ease);
    });
}

fn planted_ahead(r: &Random) -> Limb {
    postures::planted(r.uniform(80.0, 100.0), 8.0, r.uniform(90.0, 115.0))
}
