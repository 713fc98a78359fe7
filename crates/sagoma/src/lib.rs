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
//! | Name a clip, from one camera or several | [`Model`] |
//! | Find who does what, and when, in a stream | [`Watcher`] |
//! | Bring your own descriptor or classifier | [`method`] |
//! | Use one algorithm alone | [`segment`], [`represent`], [`learn`], [`fuse`] |

mod corpus;
mod error;
mod evaluate;
#[cfg(feature = "io")]
mod files;
mod footage;
mod head;
pub mod method;
mod model;
mod progress;
mod settings;
mod store;
mod stream;
mod train;
mod vision;

pub use corpus::{Annotation, Corpus, Example, IGNORE};
pub use error::Error;
pub use evaluate::{Evaluation, Outcome, Protocol, Tally};
#[cfg(feature = "io")]
pub use files::ClipFile;
pub use footage::{Footage, Recording, Viewer};
pub use model::{Answer, MAX_CAMERAS, Model, Prediction};
pub use progress::{Progress, Stage};
pub use settings::{MethodName, Settings};
pub use store::{FORMAT_VERSION, MAX_MODEL_BYTES};
pub use stream::{Event, Person, Phase, StreamScore, Watcher};
pub use train::{Gaps, Suspect, Trainer, TrainingReport};
pub use vision::{Foresight, Input, SegmenterFactory, SegmenterName, Vision};

pub use sagoma_core as core;
pub use sagoma_core::{Frame, FrameBuf, Mask, PixelFormat, Rect, Size, Timestamp};
pub use sagoma_fuse as fuse;
#[cfg(feature = "io")]
pub use sagoma_io as io;
pub use sagoma_learn as learn;
#[cfg(feature = "pose")]
pub use sagoma_pose as pose;
pub use sagoma_represent as represent;
pub use sagoma_segment as segment;
pub use sagoma_synth as synth;
