//! Joints and masks of several people at once, from BlazePose on ONNX Runtime.
//!
//! [`install`] fetches the two networks and the runtime, once. A [`PoseEstimator`] runs them on
//! single pictures. A [`PoseTracker`] follows everyone in a video, and runs them as seldom as it
//! can. It finds more people, and smaller ones, if you propose boxes, such as those of a
//! background subtractor's blobs.
//!
//! ```no_run
//! use sagoma_pose::{Frame, Joint, PixelFormat, PoseEstimator, PoseTracker, Size, Timestamp};
//!
//! # let video: Vec<Vec<u8>> = Vec::new();
//! let mut tracker = PoseTracker::new(PoseEstimator::installed()?, Default::default())?;
//! for (index, pixels) in video.iter().enumerate() {
//!     let frame = Frame::new(pixels, Size::new(640, 480), PixelFormat::Rgb)?;
//!     for person in tracker.update(&frame, Timestamp::of_frame(index, 30.0), &[])? {
//!         println!("{}: {:?}", person.id, person.skeletons[0][Joint::LeftWrist]);
//!     }
//! }
//! # Ok::<(), sagoma_pose::Error>(())
//! ```
//!
//! The networks are Google's, under the Apache License 2.0: Bazarevsky, Grishchenko, Raveendran,
//! Zhu, Zhang and Grundmann, *BlazePose: On-device Real-time Body Pose Tracking*, 2020.

mod detector;
mod error;
mod estimator;
mod install;
mod landmarks;
mod region;
mod runtime;
mod track;
mod warp;

pub use error::Error;
pub use estimator::PoseEstimator;
pub use install::{CREDITS, Source, default_folder, install, is_installed};
pub use landmarks::{Detail, Pose};
pub use region::Region;
pub use sagoma_core::{
    Detection, Detector, Frame, Joint, Keypoint, PixelFormat, Point, Rect, Silhouette, Size,
    Skeleton, Timestamp,
};
pub use track::{NetworkRuns, PoseSettings, PoseTracker};
