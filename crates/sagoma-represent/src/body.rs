//! The main joints of a skeleton, with gaps filled, and the size of the body in the picture.

use sagoma_core::{Joint, Point, Skeleton};

/// The least visibility of a joint whose position is used.
const KNOWN: f32 = 1e-3;
/// Each bone's first joint, its second, and its usual share of the standing height.
const BONES: [(usize, usize, f32); 5] = [
    (SHOULDERS, HIPS, 0.3),
    (HIPS, KNEES, 0.23),
    (KNEES, ANKLES, 0.22),
    (SHOULDERS, ELBOWS, 0.16),
    (ELBOWS, WRISTS, 0.14),
];

/// Places in [`Body::joints`]. A pair's left joint is followed by its right one.
pub(crate) const HEAD: usize = 0;
pub(crate) const SHOULDERS: usize = 1;
pub(crate) const ELBOWS: usize = 3;
pub(crate) const WRISTS: usize = 5;
pub(crate) const HIPS: usize = 7;
pub(crate) const KNEES: usize = 9;
pub(crate) const ANKLES: usize = 11;
pub(crate) const JOINTS: usize = 13;

/// `[x, y]` of the head and of the six pairs of joints below it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Body {
    pub(crate) joints: [[f32; 2]; JOINTS],
}

impl Body {
    /// `None` without a shoulder and a hip. An unknown joint takes the place of its twin, or else
    /// continues its limb along the torso.
    pub(crate) fn of(skeleton: &Skeleton) -> Option<Self> {
        let known = |joint: Joint| {
            let Point { x, y } = skeleton[joint].position;
            (skeleton[joint].visibility >= KNOWN && (x * x + y * y).is_finite()).then_some([x, y])
        };
        let either = |place: usize| {
            let joint = Joint::ALL[place + Joint::RightEar as usize];
            known(joint).or_else(|| known(joint.opposite()))
        };
        let mut body = Self::default();
        for place in [SHOULDERS, SHOULDERS + 1, HIPS, HIPS + 1] {
            body.joints[place] = either(place)?;
        }
        let (neck, hips) = (body.middle(SHOULDERS), body.middle(HIPS));
        let along =
            |from: [f32; 2], torsos: f32| [0, 1].map(|i| from[i] + torsos * (hips[i] - neck[i]));
        for (from, to, share) in &BONES[1..] {
            for side in 0..2 {
                let guess = along(body.joints[from + side], share / BONES[0].2);
                body.joints[to + side] = either(to + side).unwrap_or(guess);
            }
        }
        let face =
            Joint::ALL[..Joint::LeftShoulder as usize].iter().find_map(|&joint| known(joint));
        body.joints[HEAD] = face.unwrap_or(along(neck, -0.35));
        (body.size() > 0.0).then_some(body)
    }

    /// The point halfway between a pair of joints.
    pub(crate) fn middle(&self, pair: usize) -> [f32; 2] {
        [0, 1].map(|axis| (self.joints[pair][axis] + self.joints[pair + 1][axis]) / 2.0)
    }

    pub(crate) fn distance(&self, from: usize, to: usize) -> f32 {
        let [x, y] = [0, 1].map(|axis| self.joints[to][axis] - self.joints[from][axis]);
        (x * x + y * y).sqrt()
    }

    /// The standing height, in pixels. Foreshortening only shortens a bone, so this is a power
    /// mean that leans to the bones that look longest.
    pub(crate) fn size(&self) -> f32 {
        let mut sum = 0.0_f64;
        for (from, to, share) in BONES {
            for side in 0..2 {
                sum += f64::from(share)
                    * f64::from(self.distance(from + side, to + side) / share).powi(4);
            }
        }
        let weights: f32 = BONES.iter().map(|&(.., share)| 2.0 * share).sum();
        (sum / f64::from(weights)).sqrt().sqrt() as f32
    }
}
