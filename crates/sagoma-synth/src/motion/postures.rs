//! Random postures, which movements pass between.

use super::animator::perturbation;
use crate::pose::{Limb, Pose, limb};
use crate::random::Random;

/// A leg whose foot is flat on the floor.
pub(super) fn planted(swing: f32, spread: f32, flex: f32) -> Limb {
    limb(swing, spread, flex, swing - flex)
}

/// The pose with every angle changed by about `degrees`.
pub(super) fn varied(r: &Random, pose: Pose, degrees: f32) -> Pose {
    pose.zip(&perturbation(r, degrees), |angle, change| angle + change)
}

pub(super) fn hanging_arm(r: &Random) -> Limb {
    limb(r.uniform(-8.0, 10.0), r.uniform(3.0, 16.0), r.uniform(5.0, 35.0), -3.0)
}

/// An arm that holds a bar across the shoulders, or whose hand is behind the head.
pub(super) fn shouldering_arm(r: &Random) -> Limb {
    let spread = r.uniform(35.0, 120.0);
    limb(r.uniform(-20.0, 20.0), spread, 10.0, r.uniform(105.0, 145.0))
}

/// An arm anywhere within reach.
pub(super) fn any_arm(r: &Random) -> Limb {
    if r.chance(0.6) {
        limb(r.uniform(-25.0, 130.0), r.uniform(-10.0, 45.0), r.uniform(0.0, 130.0), r.normal(20.0))
    } else {
        limb(r.uniform(-10.0, 50.0), r.uniform(15.0, 150.0), r.uniform(0.0, 80.0), r.normal(40.0))
    }
}

/// Arms at rest or holding something.
pub(super) fn resting_arms(r: &Random) -> [Limb; 2] {
    let holding =
        || limb(r.uniform(0.0, 30.0), r.uniform(0.0, 20.0), r.uniform(60.0, 115.0), -15.0);
    let at_face = limb(r.uniform(20.0, 60.0), 12.0, r.uniform(120.0, 145.0), -15.0);
    match r.below(12) {
        0 => [limb(-20.0, r.uniform(30.0, 45.0), 40.0, -75.0); 2],
        1 => [limb(20.0, 8.0, 35.0, -95.0); 2],
        2 => [limb(-25.0, 12.0, 10.0, -50.0); 2],
        3 => [holding(), holding()],
        4 => [holding(), hanging_arm(r)],
        5 => [at_face, hanging_arm(r)],
        _ => [hanging_arm(r), hanging_arm(r)],
    }
}

pub(super) fn standing(r: &Random) -> Pose {
    let spread = r.uniform(0.0, 9.0);
    let leg = || planted(r.uniform(-3.0, 9.0), spread, r.uniform(0.0, 12.0));
    let bend = if r.chance(0.15) { r.uniform(5.0, 25.0) } else { r.uniform(-4.0, 7.0) };
    Pose { bend, legs: [leg(), leg()], arms: resting_arms(r), ..Pose::REST }
}

/// On a chair, a sofa or the edge of a bed.
pub(super) fn seated(r: &Random) -> Pose {
    let (swing, spread) = (r.uniform(68.0, 100.0), r.uniform(0.0, 22.0));
    let flex = swing + r.uniform(-35.0, 22.0);
    let on_lap = limb(r.uniform(5.0, 35.0), 10.0, r.uniform(25.0, 75.0), -12.0);
    let arms = if r.chance(0.6) { [on_lap; 2] } else { resting_arms(r) };
    let pose = Pose::even(0.0, r.uniform(-22.0, 28.0), planted(swing, spread, flex), on_lap);
    varied(r, Pose { arms, ..pose }, 5.0)
}

/// Halfway between standing and a seat, leaning forward for balance.
pub(super) fn half_seated(r: &Random) -> Pose {
    let leg = planted(r.uniform(45.0, 70.0), r.uniform(2.0, 14.0), r.uniform(55.0, 80.0));
    let arm = limb(r.uniform(-15.0, 50.0), r.uniform(5.0, 25.0), r.uniform(10.0, 60.0), -5.0);
    Pose::even(0.0, r.uniform(15.0, 55.0), leg, arm)
}

pub(super) fn seated_on_floor(r: &Random) -> Pose {
    let raised = r.uniform(0.0, 42.0);
    let leg = limb(88.0 + raised, r.uniform(3.0, 28.0), 2.0 * raised + 4.0, 20.0);
    let bend = r.uniform(-30.0, 22.0);
    let arm = if bend < -8.0 { limb(-40.0, 20.0, 8.0, 0.0) } else { limb(40.0, 12.0, 35.0, -10.0) };
    varied(r, Pose::even(0.0, bend, leg, arm), 6.0)
}

pub(super) fn kneeling(r: &Random) -> Pose {
    let swing = r.uniform(0.0, 65.0);
    let leg = limb(swing, r.uniform(2.0, 12.0), swing + 92.0, 60.0);
    Pose::even(0.0, r.uniform(0.0, 35.0), leg, limb(r.uniform(0.0, 50.0), 10.0, 25.0, 0.0))
}

pub(super) fn on_all_fours(r: &Random) -> Pose {
    let (swing, bend) = (r.uniform(-10.0, 35.0), r.uniform(70.0, 88.0));
    let arm = limb(bend + r.uniform(0.0, 25.0), 20.0, r.uniform(0.0, 30.0), 0.0);
    varied(r, Pose::even(bend, 0.0, limb(swing + bend, 6.0, swing + 92.0, 60.0), arm), 4.0)
}

pub(super) fn crouching(r: &Random) -> Pose {
    let (swing, bend) = (r.uniform(80.0, 115.0), r.uniform(30.0, 70.0));
    let leg = planted(swing, r.uniform(4.0, 25.0), swing + r.uniform(25.0, 45.0));
    let reaching = limb(bend + r.uniform(-10.0, 25.0), 5.0, 12.0, 0.0);
    let pose = Pose::even(0.0, bend, leg, reaching);
    varied(r, Pose { arms: [reaching, limb(r.uniform(10.0, 70.0), 12.0, 60.0, 0.0)], ..pose }, 6.0)
}

pub(super) fn stooping(r: &Random) -> Pose {
    let (bend, knees) = (r.uniform(55.0, 125.0), r.uniform(0.0, 1.0).powi(2) * 65.0);
    let leg = planted(8.0 + 0.8 * knees, r.uniform(1.0, 10.0), knees);
    let reaching = limb(bend + r.uniform(-15.0, 30.0), 4.0, r.uniform(3.0, 25.0), 0.0);
    let other =
        if r.chance(0.5) { reaching } else { limb(r.uniform(-10.0, 60.0), 10.0, 40.0, 0.0) };
    let mut pose = Pose { arms: [reaching, other], ..Pose::even(0.0, bend, leg, reaching) };
    if r.chance(0.3) {
        pose.legs[1].swing -= r.uniform(10.0, 40.0);
    }
    varied(r, pose, 4.0)
}

/// Which way a body goes down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Forward,
    Backward,
    Sideways,
}

impl Direction {
    pub(super) fn any(r: &Random) -> Self {
        [Self::Forward, Self::Backward, Self::Sideways][r.below(3) as usize]
    }
}

/// Lying after going down in a direction: prone, supine or on the side, straight or curled.
pub(super) fn lying(r: &Random, direction: Direction) -> Pose {
    let arms = [(); 2].map(|()| match r.below(3) {
        0 => limb(0.0, r.uniform(5.0, 60.0), r.uniform(0.0, 25.0), r.normal(25.0)),
        1 => limb(5.0, r.uniform(50.0, 160.0), 10.0, r.uniform(0.0, 100.0)),
        _ => limb(r.uniform(-15.0, 25.0), r.uniform(5.0, 40.0), r.uniform(60.0, 140.0), -20.0),
    });
    let (curl, spread) = (r.uniform(0.0, 1.0), r.uniform(1.0, 14.0));
    let on_side = Pose {
        bend: 25.0 * curl,
        legs: [0.0, r.normal(15.0)].map(|lead| limb(70.0 * curl + lead, 0.0, 95.0 * curl, 20.0)),
        arms: [(); 2].map(|()| limb(r.uniform(20.0, 130.0), 0.0, r.uniform(10.0, 100.0), 0.0)),
        ..Pose::REST
    };
    let flat = |pitch: f32, leg: Limb| Pose { pitch, legs: [leg; 2], arms, ..Pose::REST };
    let knees = 55.0 * curl * curl;
    let pose = match direction {
        Direction::Sideways => Pose { roll: 88.0, spin: r.normal(25.0), ..on_side },
        Direction::Forward if r.chance(0.3) => {
            Pose { pitch: 88.0, spin: r.uniform(40.0, 90.0), ..on_side }
        }
        Direction::Backward if r.chance(0.3) => {
            Pose { pitch: -88.0, spin: r.uniform(40.0, 90.0), ..on_side }
        }
        Direction::Forward => flat(88.0, limb(3.0, spread, knees, 55.0)),
        Direction::Backward => flat(-88.0, limb(knees, spread, 2.0 * knees, 25.0)),
    };
    varied(r, Pose { limp: 1.0, ..pose }, 5.0)
}
