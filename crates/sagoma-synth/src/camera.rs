//! A pinhole camera.

use nalgebra::Matrix3;
use sagoma_core::{Joint, Keypoint, Point, Size, Skeleton};

use crate::Vector;
use crate::body::Sphere;

/// The height above the origin that every camera looks at.
const AIM: f32 = 1.0;
/// What is nearer to the camera than this is clipped.
const NEAR_PLANE: f32 = 0.2;

/// A fixed camera that looks at the middle of the floor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The size of its frames.
    pub size: Size,
    /// Where it stands around the floor. It sees an actor from this angle less their heading, 0
    /// being the front.
    pub azimuth: f32,
    /// Its distance from the middle, along the floor.
    pub distance: f32,
    /// Its height above the floor.
    pub height: f32,
    /// The angle from the top of the frame to the bottom.
    pub field_of_view: f32,
}

impl Default for Camera {
    fn default() -> Self {
        let size = Size::new(320, 180);
        Self { size, azimuth: 0.0, distance: 7.5, height: 2.2, field_of_view: 28.0 }
    }
}

/// A camera's projection.
#[derive(Clone, Debug)]
pub(crate) struct Projection {
    pub(crate) position: Vector,
    /// From the world's axes to the picture's: right, down and away.
    pub(crate) rotation: Matrix3<f32>,
    focal_length: f32,
    centre: [f32; 2],
}

impl Projection {
    pub(crate) fn new(camera: &Camera) -> Self {
        let (sin, cos) = camera.azimuth.to_radians().sin_cos();
        let position = Vector::new(camera.distance * sin, camera.height, camera.distance * cos);
        let (right, away) =
            (Vector::new(cos, 0.0, -sin), (Vector::y() * AIM - position).normalize());
        let rotation = Matrix3::from_columns(&[right, away.cross(&right), away]).transpose();
        let centre = [camera.size.width, camera.size.height].map(|side| side as f32 / 2.0);
        let focal_length = centre[1] / (camera.field_of_view / 2.0).to_radians().tan();
        Self { position, rotation, focal_length, centre }
    }

    /// The direction in the world of a point of the picture.
    pub(crate) fn ray(&self, x: f32, y: f32) -> Vector {
        let along = Vector::new(x - self.centre[0], y - self.centre[1], self.focal_length);
        self.rotation.tr_mul(&along).normalize()
    }

    /// A sphere as the picture shows it: `x`, `y` and the radius in pixels, and `z` its depth.
    pub(crate) fn project(&self, sphere: Sphere) -> Option<Sphere> {
        let seen = self.rotation * (sphere.centre - self.position);
        let scale = self.focal_length / seen.z;
        let (x, y) = (self.centre[0] + scale * seen.x, self.centre[1] + scale * seen.y);
        (seen.z > NEAR_PLANE)
            .then(|| Sphere { centre: Vector::new(x, y, seen.z), radius: scale * sphere.radius })
    }

    /// Joints as the picture shows them. Those behind the camera are unknown.
    pub(crate) fn skeleton(&self, joints: &[Vector; 17]) -> Skeleton {
        let keypoint = |centre| {
            let seen = self.project(Sphere { centre, radius: 0.0 })?.centre;
            Some(Keypoint { position: Point { x: seen.x, y: seen.y }, visibility: 1.0 })
        };
        let hips = (joints[Joint::LeftHip as usize] + joints[Joint::RightHip as usize]) / 2.0;
        Skeleton {
            keypoints: joints.map(|joint| keypoint(joint).unwrap_or_default()),
            world: Some(joints.map(|joint| (self.rotation * (joint - hips)).into())),
        }
    }

    /// Metres that a pixel spans at `depth`.
    pub(crate) fn pixel_width(&self, depth: f32) -> f32 {
        depth / self.focal_length
    }
}
