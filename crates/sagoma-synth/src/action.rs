//! How each action moves a body. Gaits are sine waves; the rest pass through key poses.

use std::f32::consts::TAU;
use std::fmt;

use crate::pose::{Pose, limb};
use crate::{Figure, ease};

/// Something that a figure can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Action {
    /// Stands still.
    Stand,
    /// Walks straight ahead.
    Walk,
    /// Runs straight ahead.
    Run,
    /// Jumps up and down on both feet.
    JumpInPlace,
    /// Jumps ahead on both feet, again and again.
    JumpForward,
    /// Bends down to the floor and straightens up.
    Bend,
    /// Sits down on the floor, and stays there.
    Sit,
    /// Falls forward, and stays there.
    Fall,
    /// Waves one hand overhead.
    Wave,
}

impl Action {
    /// Every action but [`Action::Stand`].
    pub const MOVING: [Self; 8] = [
        Self::Walk,
        Self::Run,
        Self::JumpInPlace,
        Self::JumpForward,
        Self::Bend,
        Self::Sit,
        Self::Fall,
        Self::Wave,
    ];

    /// A label such as `jump-forward`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Stand => "stand",
            Self::Walk => "walk",
            Self::Run => "run",
            Self::JumpInPlace => "jump-in-place",
            Self::JumpForward => "jump-forward",
            Self::Bend => "bend",
            Self::Sit => "sit",
            Self::Fall => "fall",
            Self::Wave => "wave",
        }
    }

    /// Seconds that one cycle takes at average tempo, or the whole of what happens only once.
    const fn period(self) -> f32 {
        match self {
            Self::Stand => 4.0,
            Self::Walk => 1.1,
            Self::Run => 0.7,
            Self::JumpInPlace => 0.72,
            Self::JumpForward => 0.9,
            Self::Bend => 2.2,
            Self::Sit => 2.0,
            Self::Fall => 1.3,
            Self::Wave => 0.8,
        }
    }

    /// Metres that `figure` has gone after `seconds`.
    pub(crate) fn travel(self, figure: &Figure, seconds: f32) -> f32 {
        let cycles = seconds * figure.tempo / self.period();
        // In body heights, and such that a foot on the floor barely slides.
        let distance = match self {
            Self::Walk => 0.76 * cycles,
            Self::Run => 1.15 * cycles,
            Self::JumpForward => 0.5 * (cycles.floor() + ease((cycles.fract() - 0.25) / 0.7)),
            _ => 0.0,
        };
        distance * figure.height * figure.vigour
    }

    pub(crate) fn pose(self, figure: &Figure, seconds: f32) -> Pose {
        let cycles = seconds * figure.tempo / self.period();
        let vigorous = |pose| Pose::REST.towards(&pose, figure.vigour);
        let pose = match self {
            Self::Stand => Pose { bend: 0.6 * (TAU * cycles).sin(), ..Pose::REST },
            Self::Walk => vigorous(walk(TAU * cycles)),
            Self::Run => vigorous(run(TAU * cycles)),
            Self::JumpInPlace => vigorous(jump(&BOUNCE, cycles.fract())),
            Self::JumpForward => vigorous(jump(&LEAP, cycles.fract())),
            Self::Bend => vigorous(interpolate(&BEND, cycles.fract())),
            Self::Sit => interpolate(&SIT, cycles),
            Self::Fall => interpolate(&FALL, cycles),
            Self::Wave => wave(TAU * cycles, figure.vigour),
        };
        let pose = Pose { bend: pose.bend + figure.stoop, ..pose };
        if figure.hand == 0 { pose } else { pose.mirrored() }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A von Mises pulse of height 1 each turn, centred on `at` radians.
fn pulse(angle: f32, at: f32, sharpness: f32) -> f32 {
    (sharpness * ((angle - at).cos() - 1.0)).exp()
}

pub(crate) fn walk(angle: f32) -> Pose {
    let sides = [angle, angle + TAU / 2.0];
    let legs = sides.map(|a| {
        let knee = 4.0 + 58.0 * pulse(a, -0.45, 2.6) + 12.0 * pulse(a, 2.2, 4.0);
        limb(8.0 + 22.0 * (a + 0.2).sin(), 1.5, knee, 12.0 * pulse(a, -1.1, 5.0))
    });
    let arms = sides.map(|a| limb(-3.0 - 22.0 * a.sin(), 7.0, 22.0 - 12.0 * a.sin(), -4.0));
    Pose { bend: 3.0, twist: 7.0 * angle.sin(), carried: 1.0, legs, arms, ..Pose::REST }
}

pub(crate) fn run(angle: f32) -> Pose {
    let sides = [angle, angle + TAU / 2.0];
    let legs = sides.map(|a| {
        let knee = 14.0 + 92.0 * pulse(a, -0.1, 1.7) + 22.0 * pulse(a, 3.0, 3.0);
        limb(20.0 + 37.0 * a.sin(), 1.0, knee, 25.0 * pulse(a, -1.2, 3.0))
    });
    let arms = sides.map(|a| limb(-10.0 - 38.0 * a.sin(), 10.0, 88.0 - 14.0 * a.sin(), -14.0));
    let lift = 0.05 * angle.sin().powi(2);
    let twist = 12.0 * angle.sin();
    Pose { pitch: 6.0, bend: 6.0, twist, lift, carried: 1.0, legs, arms, ..Pose::REST }
}

fn wave(angle: f32, vigour: f32) -> Pose {
    let mut pose = Pose::REST;
    let sweep = |lag: f32| vigour * (angle - lag).sin();
    pose.arms[0] = limb(12.0, 122.0 + 22.0 * sweep(0.0), 12.0, 34.0 + 30.0 * sweep(0.5));
    pose
}

/// Key poses from one landing to the next, with a parabola for the time in the air.
fn jump(keys: &[(f32, Pose)], phase: f32) -> Pose {
    const TAKE_OFF: f32 = 0.42;
    const HEIGHT: f32 = 0.14;
    let flight = ((phase - TAKE_OFF) / (1.0 - TAKE_OFF)).max(0.0);
    Pose { lift: 4.0 * HEIGHT * flight * (1.0 - flight), carried: 0.6, ..interpolate(keys, phase) }
}

/// Eases from each key pose to the next, and holds the last.
fn interpolate(keys: &[(f32, Pose)], phase: f32) -> Pose {
    match keys.array_windows().find(|[_, next]| phase < next.0) {
        Some([from, to]) => from.1.towards(&to.1, ease((phase - from.0) / (to.0 - from.0))),
        None => keys[keys.len() - 1].1,
    }
}

const LANDING: Pose = Pose::even(0.0, 4.0, limb(10.0, 3.0, 16.0, 8.0), limb(4.0, 10.0, 24.0, 0.0));
const BOUNCE: [(f32, Pose); 4] = [
    (0.0, LANDING),
    (0.2, Pose::even(0.0, 18.0, limb(38.0, 4.0, 68.0, -28.0), limb(-12.0, 9.0, 24.0, 0.0))),
    (0.5, Pose::even(0.0, 0.0, limb(2.0, 2.0, 5.0, 38.0), limb(10.0, 14.0, 26.0, 0.0))),
    (1.0, LANDING),
];

const REACHING: Pose =
    Pose::even(0.0, 14.0, limb(36.0, 3.0, 30.0, 4.0), limb(24.0, 12.0, 30.0, 0.0));
const LEAP: [(f32, Pose); 5] = [
    (0.0, REACHING),
    (0.22, Pose::even(0.0, 36.0, limb(52.0, 4.0, 84.0, -30.0), limb(-24.0, 9.0, 18.0, 0.0))),
    (0.48, Pose::even(14.0, 4.0, limb(0.0, 2.0, 10.0, 36.0), limb(72.0, 12.0, 36.0, 0.0))),
    (0.75, Pose::even(2.0, 12.0, limb(42.0, 3.0, 66.0, 14.0), limb(56.0, 14.0, 36.0, 0.0))),
    (1.0, REACHING),
];

const STOOPED: Pose = Pose {
    arms: [limb(92.0, 2.0, 6.0, 0.0), limb(58.0, 8.0, 34.0, 0.0)],
    ..Pose::even(0.0, 88.0, limb(28.0, 4.0, 32.0, -4.0), Pose::REST.arms[0])
};
const BEND: [(f32, Pose); 4] =
    [(0.03, Pose::REST), (0.45, STOOPED), (0.53, STOOPED), (0.95, Pose::REST)];

const SIT: [(f32, Pose); 3] = [
    (0.08, Pose::REST),
    (0.58, Pose::even(0.0, 34.0, limb(98.0, 8.0, 122.0, -24.0), limb(64.0, 12.0, 24.0, 0.0))),
    (0.95, Pose::even(0.0, 4.0, limb(128.0, 8.0, 82.0, 42.0), limb(48.0, 10.0, 34.0, -10.0))),
];

const FALL: [(f32, Pose); 4] = [
    (0.08, Pose::REST),
    (
        0.42,
        Pose {
            legs: [limb(38.0, 4.0, 44.0, -10.0), limb(4.0, 4.0, 22.0, -10.0)],
            ..Pose::even(20.0, 14.0, Pose::REST.legs[0], limb(62.0, 28.0, 36.0, 0.0))
        },
    ),
    (0.74, Pose::even(82.0, 0.0, limb(10.0, 6.0, 22.0, 30.0), limb(128.0, 18.0, 52.0, 0.0))),
    (
        0.95,
        Pose {
            arms: [limb(8.0, 128.0, 6.0, 40.0), limb(6.0, 34.0, 6.0, -20.0)],
            ..Pose::even(90.0, -4.0, limb(3.0, 8.0, 8.0, 62.0), Pose::REST.arms[0])
        },
    ),
];
