//! Learn human actions from a few clips, and recognise them in video from fixed cameras.
//!
//! Train on a folder that holds one sub-folder of clips for each action, and name a new clip:
//!
//! ```no_run
//! # #[cfg(feature = "io")] {
//! use sagoma::{ClipFile, Corpus, Model, Trainer};
//!
//! let corpus = Corpus::open("clips")?;
//! let (model, _report) = Trainer::default().train(&corpus)?;
//! model.save("actions.sagoma")?;
//!
//! let model = Model::load("actions.sagoma")?;
//! let prediction = model.predict(&ClipFile::new("new.mp4"))?;
//! println!("{} ({:.2})", prediction.answer, prediction.confidence);
//! # }
//! # Ok::<(), sagoma::Error>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Train, or measure accuracy | [`Trainer`], [`Settings`] |
//! | Supply frames from your own code | [`Recording`], [`Footage`] |
//! | Bring your own detector's people | [`Watcher::push_people`], [`Recording::push_people`], [`DetectorFactory`] |
//! | Name a clip, from one camera or several | [`Model`] |
//! | Find who does what, and when, in a stream | [`Watcher`] |
//! | Bring your own descriptor or classifier | [`method`] |
//! | Use one algorithm alone | [`segment`], [`represent`], [`learn`], [`fuse`] |

mod builtin;
mod cadence;
mod calibrated;
mod codec;
mod corpus;
mod domain;
mod error;
mod evaluate;
mod features;
#[cfg(feature = "io")]
mod files;
mod footage;
mod limits;
pub mod method;
mod model;
mod predict;
mod progress;
mod sensitivity;
mod settings;
mod store;
mod stream;
mod tally;
mod timing;
#[cfg(feature = "io")]
mod tracked;
mod tracks;
mod train;
mod vision;

pub use builtin::EverydayRecipe;
pub use corpus::{Annotation, Corpus, Example, IGNORE};
pub use error::Error;
pub use evaluate::{Answered, Evaluation, Outcome, Protocol, StreamEvaluation, WatchedClip};
#[cfg(feature = "io")]
pub use files::ClipFile;
pub use footage::{AnyDetector, Footage, Recording, Viewer};
pub use limits::{FORMAT_VERSION, MAX_CAMERAS, MAX_MODEL_BYTES, MAX_PEOPLE};
pub use model::Model;
pub use predict::{Answer, Neighbour, Prediction};
pub use progress::{Progress, Stage};
pub use sensitivity::Sensitivity;
pub use settings::{MethodName, Settings};
pub use stream::{
    CameraScores, CameraWatcher, Event, Person, Phase, SceneWatcher, StreamScore, TrackScores,
    Watcher,
};
pub use tally::Tally;
#[cfg(feature = "io")]
pub use tracked::TrackedClip;
pub use train::{FeatureStore, Gaps, Suspect, Trainer, TrainingReport};
pub use vision::{
    DetectorFactory, Foresight, Input, Origin, PoseOptions, SegmenterFactory, SegmenterName, Vision,
};

pub use sagoma_core as core;
pub use sagoma_core::{
    Detection, Detector, Frame, FrameBuf, Mask, PixelFormat, Rect, Size, Timestamp,
};
pub use sagoma_fuse as fuse;
#[cfg(feature = "io")]
pub use sagoma_io as io;
pub use sagoma_learn as learn;
#[cfg(feature = "pose")]
pub use sagoma_pose as pose;
pub use sagoma_represent as represent;
pub use sagoma_segment as segment;
pub use sagoma_synth as synth;
