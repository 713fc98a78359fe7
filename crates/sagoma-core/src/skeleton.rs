//! The joints of one person in one frame.

use std::ops::{Index, IndexMut};

use crate::{Point, Size};

/// The 17 keypoints of COCO, in its order. Left and right are the person's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Joint {
    Nose,
    LeftEye,
    RightEye,
    LeftEar,
    RightEar,
    LeftShoulder,
    RightShoulder,
    LeftElbow,
    RightElbow,
    LeftWrist,
    RightWrist,
    LeftHip,
    RightHip,
    LeftKnee,
    RightKnee,
    LeftAnkle,
    RightAnkle,
}

impl Joint {
    /// All of them, in order.
    pub const ALL: [Self; 17] = {
        use Joint::*;
        [
            Nose,
            LeftEye,
            RightEye,
            LeftEar,
            RightEar,
            LeftShoulder,
            RightShoulder,
            LeftElbow,
            RightElbow,
            LeftWrist,
            RightWrist,
            LeftHip,
            RightHip,
            LeftKnee,
            RightKnee,
            LeftAnkle,
            RightAnkle,
        ]
    };

    /// The ends of each line of a stick figure: the limbs, then the sides of the torso.
    pub const BONES: [(Self, Self); 12] = {
        use Joint::*;
        [
            (LeftShoulder, LeftElbow),
            (RightShoulder, RightElbow),
            (LeftElbow, LeftWrist),
            (RightElbow, RightWrist),
            (LeftHip, LeftKnee),
            (RightHip, RightKnee),
            (LeftKnee, LeftAnkle),
            (RightKnee, RightAnkle),
            (LeftShoulder, LeftHip),
            (RightShoulder, RightHip),
            (LeftShoulder, RightShoulder),
            (LeftHip, RightHip),
        ]
    };

    /// The same joint on the other side of the body.
    pub const fn opposite(self) -> Self {
        match self as usize {
            0 => self,
            left if left % 2 == 1 => Self::ALL[left + 1],
            right => Self::ALL[right - 1],
        }
    }
}

/// Where one joint is in the picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keypoint {
    /// In the frame's pixels. It may lie outside the frame.
    pub position: Point,
    /// From 0 to 1. At 0 the position is unknown; a little above, it is a guess at a hidden joint.
    pub visibility: f32,
}

/// A pose: COCO's 17 keypoints, with their 3D positions if the estimator gives any.
///
/// ```
/// use sagoma_core::{Joint, Skeleton};
///
/// // Rows of x, y and confidence, as most pose estimators write them.
/// let skeleton = Skeleton::from_coco([[12.0, 30.0, 0.9]; 17]);
/// assert_eq!(skeleton[Joint::LeftWrist].position.y, 30.0);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Skeleton {
    /// In the order of [`Joint::ALL`].
    pub keypoints: [Keypoint; 17],
    /// The same joints in metres from the middle of the hips, along the camera's axes: `x` right,
    /// `y` down and `z` away.
    pub world: Option<[[f32; 3]; 17]>,
}

impl Skeleton {
    /// From `[x, y, confidence]` for each joint. One that is not finite is unknown.
    pub fn from_coco(rows: [[f32; 3]; 17]) -> Self {
        let keypoint = |row @ [x, y, confidence]: [f32; 3]| {
            let known =
                Keypoint { position: Point { x, y }, visibility: confidence.clamp(0.0, 1.0) };
            if row.iter().all(|value| value.is_finite()) { known } else { Keypoint::default() }
        };
        Self { keypoints: rows.map(keypoint), world: None }
    }

    /// The same pose after its frame is resized.
    #[must_use]
    pub fn rescaled(mut self, from: Size, to: Size) -> Self {
        for Keypoint { position, .. } in &mut self.keypoints {
            position.x *= to.width as f32 / from.width.max(1) as f32;
            position.y *= to.height as f32 / from.height.max(1) as f32;
        }
        self
    }
}

impl Index<Joint> for Skeleton {
    type Output = Keypoint;

    fn index(&self, joint: Joint) -> &Keypoint {
        &self.keypoints[joint as usize]
    }
}

impl IndexMut<Joint> for Skeleton {
    fn index_mut(&mut self, joint: Joint) -> &mut Keypoint {
        &mut self.keypoints[joint as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opposite_joints_differ_only_in_side() {
        for joint in Joint::ALL {
            let [own, other] = [joint, joint.opposite()].map(|joint| format!("{joint:?}"));
            assert_eq!(own.replace("Left", "Right"), other.replace("Left", "Right"));
            assert_eq!(own == other, joint == Joint::Nose);
        }
    }

    #[test]
    fn a_keypoint_that_is_not_finite_is_unknown() {
        let skeleton = Skeleton::from_coco([[f32::NAN, 2.0, 1.0]; 17]);
        assert_eq!(skeleton, Skeleton::default());
    }
}
