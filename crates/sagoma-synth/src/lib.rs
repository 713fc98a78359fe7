//! Seeded articulated figures, seen by any number of cameras, with true masks and joints.
//!
//! A [`Figure`] is a person's build, clothes and tempo. An [`Actor`] puts one on the floor with a
//! script of [`Action`]s, a [`Scene`] holds any number of actors in a courtyard, and a [`Film`]
//! is that scene through one [`Camera`]. The same seeds always give the same pixels.
//!
//! ```
//! use sagoma_synth::{Action, Actor, Camera, Figure, FrameBuf, Mask, Scene};
//!
//! let actor = Actor::new(Figure::from_seed(7))
//!     .at(-2.0, 0.0)
//!     .facing(90.0)
//!     .then(Action::Walk, 2.0)
//!     .then(Action::Wave, 2.0);
//! let scene = Scene::new(1, vec![actor]);
//! let mut film = scene.film(&Camera::default())?;
//!
//! let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
//! for time in scene.times(25.0) {
//!     film.render(time, &mut frame, &mut mask);
//!     assert!(!mask.is_empty());
//! }
//! # Ok::<(), sagoma_synth::Error>(())
//! ```
//!
//! For training, a [`Motion`] is one of the everyday [`Activity`]s in a random style, and a
//! [`SkeletonClip`] is a motion's joints from a random viewpoint, with a pose estimator's errors.
//!
//! Lengths are in metres and angles in degrees. The origin is the middle of the floor; a camera
//! at azimuth 0 has `x` running to its right and `z` towards it.

mod action;
mod actor;
mod background;
mod body;
mod camera;
mod estimator;
mod figure;
mod film;
mod motion;
mod pose;
mod random;
mod raster;
mod scene;
mod skeleton_clip;

pub use action::Action;
pub use actor::{Actor, Step};
pub use camera::Camera;
pub use figure::Figure;
pub use film::Film;
pub use motion::{Activity, Interval, Motion};
pub use sagoma_core::{
    Detection, Error, Frame, FrameBuf, Joint, Keypoint, Mask, PixelFormat, Point, Rect, Size,
    Skeleton, Timed, Timestamp,
};
pub use scene::Scene;
pub use skeleton_clip::SkeletonClip;

/// A position or a direction, with `y` up.
type Vector = nalgebra::Vector3<f32>;
/// Red, green and blue, from 0 to 255.
type Colour = nalgebra::Vector3<f32>;

/// Smoothstep: rises from 0 to 1 as `share` does, starting and ending at rest.
fn ease(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
