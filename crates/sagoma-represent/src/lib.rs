//! Descriptors of human motion: postures, motion history, affine moments and motion templates.
//!
//! Every part works alone, on masks, silhouettes or your own arrays. Those whose name ends in
//! `Descriptor` put parts together to sum up a window of time, as a [`Descriptor`].
//!
//! | Representation | Parts | Over a window |
//! |---|---|---|
//! | Postures | [`Crop`], [`Posture`], [`Fuzzifier`] | [`PostureDescriptor`] |
//! | HOG and HOF | [`optical_flow`], [`Glimpse`] | [`MotionTemplates`] |
//! | Motion history | [`Mhi`], [`Emhi`], [`average_image`] | [`EmhiDescriptor`] |
//! | Joints | [`JointFrame`] | [`JointDescriptor`] |
//! | Affine moments | [`PlaneMoments`], [`VolumeMoments`], [`cycle_length`] | [`MomentDescriptor`] |
//! | Kinematics of 2D joints | [`KinematicFrame`] | [`Kinematics`] |
//! | Repetitions | [`PoseSample`] | [`RepetitionCounter`] |
//!
//! ```
//! use sagoma_represent::{Emhi, EmhiDecay, Mask, PlaneMoments, Timestamp};
//!
//! let upright = Mask::from_picture(".##..
//!                                   .##..
//!                                   .#...");
//! let leaning = Mask::from_picture("...##
//!                                   ..##.
//!                                   .#...");
//!
//! // A shear leaves the affine invariants as they were.
//! let before = PlaneMoments::from_runs(upright.runs()).invariants()?;
//! let after = PlaneMoments::from_runs(leaning.runs()).invariants()?;
//! assert!((before[0] - after[0]).abs() < 1e-12);
//!
//! // Energy gathers where the figure stays, and fades where it has been.
//! let mut history = Emhi::new(upright.size(), EmhiDecay { rate: 0.5, frames_per_second: 25.0 })?;
//! history.update(&upright, Timestamp::of_frame(0, 25.0))?;
//! history.update(&leaning, Timestamp::of_frame(1, 25.0))?;
//! assert_eq!(history.image().row(1).to_vec(), [0.0, 0.5, 1.5, 1.0, 0.0]);
//! # Ok::<(), sagoma_represent::Error>(())
//! ```

mod body;
mod crop;
mod curve;
mod cycle;
mod error;
mod flow;
mod fuzzy;
mod history;
mod joints;
mod kinematics;
mod moments;
mod posture;
mod repetition;
mod templates;
mod window;

pub use crop::{Crop, Framing, Outline};
pub use cycle::cycle_length;
pub use error::Error;
pub use flow::{FlowVector, camera_shift, optical_flow, stabilised};
pub use fuzzy::{Fuzzifier, Norm};
pub use history::{Emhi, EmhiDecay, EmhiDescriptor, EmhiSettings, Mhi, Scaling, average_image};
pub use joints::{JointCurves, JointDescriptor, JointFrame};
pub use kinematics::{KinematicFrame, Kinematics};
pub use moments::{
    Anchor, BodyMoments, BodyPart, MomentDescriptor, MomentSettings, PlaneMoments, Span,
    VolumeMoments,
};
pub use ndarray;
pub use posture::{Posture, PostureDescriptor, PostureSettings};
pub use repetition::{PoseSample, RepetitionCounter};
pub use sagoma_core::{
    Descriptor, Frame, FrameBuf, FramePair, Joint, Keypoint, Mask, PixelFormat, Point, Rect, Run,
    Sighting, Silhouette, Size, Skeleton, Timed, Timestamp,
};
pub use templates::{
    BodyCurves, BodyState, BoxFeatures, BoxTemplates, Glimpse, MotionTemplates, OverheadCurves,
};
