//! Forward kinematics, from joint angles to capsules. Lengths here are shares of the figure's
//! height.

use nalgebra::Rotation3;
use sagoma_core::Joint;

use crate::actor::BodyState;
use crate::pose::{Limb, Pose};
use crate::{Colour, Figure, Vector, ease};

type Rotation = Rotation3<f32>;

const ANKLE_HEIGHT: f32 = 0.04;
const SHOULDER_HEIGHT: f32 = 0.80;
const UPPER_ARM: f32 = 0.17;
const FOREARM: f32 = 0.145;
/// The height of the hips and the shoulders of someone lying.
const TRUNK_RADIUS: f32 = 0.08;
/// A bar to hang from, just out of reach from the floor.
const BAR_HEIGHT: f32 = 1.2;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sphere {
    pub(crate) centre: Vector,
    pub(crate) radius: f32,
}

/// The solid that a sphere sweeps as it moves and grows from one end to the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Capsule {
    pub(crate) ends: [Sphere; 2],
    pub(crate) colour: Colour,
}

/// Adds the capsules of a figure to `solids`, and gives its joints in the order of [`Joint::ALL`].
pub(crate) fn build(figure: &Figure, state: &BodyState, solids: &mut Vec<Capsule>) -> [Vector; 17] {
    let (pose, first) = (&state.pose, solids.len());
    let mut body = Body { figure, solids, joints: [Vector::zeros(); 17] };
    let hips = forward(pose.pitch) * sideways(pose.roll) * leftward(pose.spin);
    (0..2).for_each(|side| body.leg(hips, side, pose.legs[side]));
    body.upper(hips, pose);

    let joints = body.joints;
    let middle = |left: Joint| (joints[left as usize] + joints[left.opposite() as usize]) / 2.0;
    let solids = &mut solids[first..];
    let spheres = solids.iter().flat_map(|capsule| capsule.ends);
    let lowest = spheres.map(|sphere| sphere.centre.y - sphere.radius).fold(f32::MAX, f32::min);
    let trunk = middle(Joint::LeftShoulder).y.min(0.0) - TRUNK_RADIUS;
    let lowest = lowest + pose.limp.powi(3) * (trunk - lowest).max(0.0);
    // A body that tips sideways pivots on its feet, as one that tips forward does.
    let feet = middle(Joint::LeftAnkle) * (pose.carried - 1.0);
    let across = feet.x * ease(pose.roll.abs() / 10.0);
    let standing = Vector::new(across, (pose.lift - lowest).max(pose.seat), feet.z);
    let hanging = Vector::y() * BAR_HEIGHT - middle(Joint::LeftWrist);
    let shift = standing + (hanging - standing) * pose.hang;
    let heading = leftward(state.heading);
    let place = |point: Vector| {
        let mut point = point + shift;
        point.y = point.y.max(0.0);
        state.position + heading * point * figure.height
    };
    for sphere in solids.iter_mut().flat_map(|capsule| &mut capsule.ends) {
        sphere.centre = place(sphere.centre);
        sphere.radius *= figure.height;
    }
    joints.map(place)
}

/// A body being built around its hips: `x` is its left, and `z` ahead.
struct Body<'a> {
    figure: &'a Figure,
    solids: &'a mut Vec<Capsule>,
    joints: [Vector; 17],
}

impl Body<'_> {
    fn add(&mut self, from: (Vector, f32), to: (Vector, f32), colour: Colour) {
        let ends = [from, to].map(|(centre, radius)| Sphere { centre, radius });
        self.solids.push(Capsule { ends, colour });
    }

    /// Records joints of one side, each named by its twin on the left.
    fn mark(&mut self, side: usize, joints: &[(Joint, Vector)]) {
        joints.iter().for_each(|&(left, point)| self.joints[left as usize + side] = point);
    }

    fn leg(&mut self, hips: Rotation, index: usize, leg: Limb) {
        let side = outward(index);
        let Figure { girth, legs, appearance, .. } = self.figure;
        let bone = Vector::new(0.0, -(legs - ANKLE_HEIGHT) / 2.0, 0.0);
        let thigh = hips * forward(-leg.swing) * sideways(side * leg.spread);
        let shin = thigh * forward(leg.flex);
        let foot = shin * forward(leg.tip);
        let hip = hips * Vector::new(side * 0.045 * girth, 0.0, 0.0);
        let knee = hip + thigh * bone;
        let ankle = knee + shin * bone;
        self.add((hip, 0.054 * girth), (knee, 0.036 * girth), appearance.trousers);
        self.add((knee, 0.034 * girth), (ankle, 0.023 * girth), appearance.shins);
        let [heel, toe] = [-0.01, 0.085].map(|z| ankle + foot * Vector::new(0.0, -0.018, z));
        self.add((heel, 0.025), (toe, 0.02), appearance.shoes);
        self.mark(
            index,
            &[(Joint::LeftHip, hip), (Joint::LeftKnee, knee), (Joint::LeftAnkle, ankle)],
        );
    }

    fn upper(&mut self, hips: Rotation, pose: &Pose) {
        let Figure { girth, legs, appearance, .. } = self.figure;
        // The back curves: its lower half bends less than its upper half.
        let half = (SHOULDER_HEIGHT - legs) / 2.0;
        let belly = hips * forward(0.85 * pose.bend) * sideways(0.7 * pose.lean);
        let chest =
            hips * forward(1.1 * pose.bend) * sideways(1.3 * pose.lean) * leftward(pose.twist);
        let waist = belly * Vector::new(0.0, half, 0.0);
        let collar = waist + chest * Vector::new(0.0, half, 0.0);
        let across = 0.094 * girth.sqrt();

        // Three columns side by side make a trunk that is wider than it is deep.
        for column in [-1.0, 0.0, 1.0] {
            let low = belly * Vector::new(column * 0.036 * girth, 0.045, 0.0);
            let middle = waist + belly * Vector::new(column * 0.028 * girth, 0.0, 0.0);
            let high = collar + chest * Vector::new(column * 0.045 * girth, -0.032, 0.004);
            self.add((low, 0.059 * girth), (middle, 0.056 * girth), appearance.shirt);
            self.add((middle, 0.056 * girth), (high, 0.062 * girth), appearance.shirt);
        }
        for (side, arm) in pose.arms.into_iter().enumerate() {
            let shoulder = collar + chest * Vector::new(outward(side) * across, -0.004, 0.0);
            let nape = collar + chest * Vector::new(0.0, 0.012, -0.004);
            self.add((nape, 0.032), (shoulder, 0.033 * girth), appearance.shirt);
            self.arm(shoulder, chest, side, arm);
        }
        self.head(collar, chest * forward(pose.nod - 0.25 * pose.bend));
    }

    fn arm(&mut self, shoulder: Vector, chest: Rotation, index: usize, arm: Limb) {
        let side = outward(index);
        let Figure { girth, appearance, .. } = self.figure;
        let upper = chest * sideways(side * arm.spread) * forward(-arm.swing);
        let lower = upper * sideways(side * arm.tip) * forward(-arm.flex);
        let elbow = shoulder + upper * Vector::new(0.0, -UPPER_ARM, 0.0);
        let [wrist, fingers] = [0.0, 0.055].map(|y| elbow + lower * Vector::y() * -(FOREARM + y));
        self.add((shoulder, 0.033 * girth), (elbow, 0.026 * girth), appearance.shirt);
        self.add((elbow, 0.024 * girth), (wrist, 0.018 * girth), appearance.forearms);
        self.add((wrist, 0.016), (fingers, 0.021), appearance.skin);
        let joints =
            [(Joint::LeftShoulder, shoulder), (Joint::LeftElbow, elbow), (Joint::LeftWrist, wrist)];
        self.mark(index, &joints);
    }

    fn head(&mut self, collar: Vector, head: Rotation) {
        let appearance = &self.figure.appearance;
        let at = |y, z| collar + head * Vector::new(0.0, y, z);
        self.add((at(0.03, 0.0), 0.024), (at(0.09, 0.006), 0.023), appearance.skin);
        self.add((at(0.102, 0.018), 0.042), (at(0.134, 0.012), 0.052), appearance.skin);
        let hair_tips = at(0.124 - appearance.hair_length, -0.016 - 0.2 * appearance.hair_length);
        self.add((at(0.146, 0.001), 0.055), (hair_tips, 0.044), appearance.hair);
        self.mark(0, &[(Joint::Nose, at(0.112, 0.062))]);
        for side in 0..2 {
            let across = head * Vector::x() * outward(side);
            let (eye, ear) = (at(0.134, 0.055) + across * 0.019, at(0.124, 0.006) + across * 0.044);
            self.mark(side, &[(Joint::LeftEye, eye), (Joint::LeftEar, ear)]);
        }
    }
}

/// The sign of `x` on the left side (0) and the right (1).
fn outward(side: usize) -> f32 {
    [1.0, -1.0][side]
}

/// Tips what points up towards the front.
fn forward(degrees: f32) -> Rotation {
    Rotation::from_axis_angle(&Vector::x_axis(), degrees.to_radians())
}

/// Turns what points ahead towards the left.
pub(crate) fn leftward(degrees: f32) -> Rotation {
    Rotation::from_axis_angle(&Vector::y_axis(), degrees.to_radians())
}

/// Raises what hangs down towards the left.
fn sideways(degrees: f32) -> Rotation {
    Rotation::from_axis_angle(&Vector::z_axis(), degrees.to_radians())
}
