use std::path::PathBuf;

use sagoma_core::{Size, Timestamp};

use crate::limits::{FORMAT_VERSION, MAX_CAMERAS, MAX_MODEL_BYTES};

/// Why training, recognition or the model file failed. Each message includes its cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// A frame was refused.
    #[error(transparent)]
    Frame(#[from] sagoma_core::Error),
    /// A clip or a data set could not be read.
    #[cfg(feature = "io")]
    #[error(transparent)]
    Io(#[from] sagoma_io::Error),
    /// The pose networks are missing or failed, or their settings were refused.
    #[cfg(feature = "pose")]
    #[error(transparent)]
    Pose(#[from] sagoma_pose::Error),
    /// A segmenter's or the tracker's settings were refused.
    #[error(transparent)]
    Segment(#[from] sagoma_segment::Error),
    /// A descriptor's settings were refused.
    #[error(transparent)]
    Represent(#[from] sagoma_represent::Error),
    /// A learner refused its settings or its data.
    #[error(transparent)]
    Learn(#[from] sagoma_learn::Error),
    /// A combiner refused its settings or its scores.
    #[error(transparent)]
    Fuse(#[from] sagoma_fuse::Error),
    /// A failure of your own [`Footage`](crate::Footage) or [`Method`](crate::method::Method).
    #[error(transparent)]
    Other(#[from] Box<dyn std::error::Error + Send + Sync>),
    /// Something went wrong within one clip.
    #[error("{clip}: {cause}")]
    Clip { clip: String, cause: Box<Error> },
    /// A clip holds nothing to look at.
    #[error("{clip}: the clip has no frames")]
    NoFrames { clip: String },
    /// Motion takes two frames.
    #[error("{clip}: the clip has one frame, and an action takes at least two")]
    OneFrame { clip: String },
    /// A clip of masks that should teach an action is blank.
    #[error("{clip}: every mask is empty, so it cannot teach an action; remove or replace it")]
    EmptyMasks { clip: String },
    /// There is nothing to tell apart.
    #[error(
        "training needs someone in view in clips of at least two actions, but has {actions:?}; \
         add another action, or clips of other things under the name `ignore`"
    )]
    TooFewActions { actions: Vec<String> },
    /// Rows that share a take name different actions or subjects.
    #[error("take `{take}` is one performance, but its clips differ in action or subject")]
    MixedTake { take: String },
    /// No split of the data leaves something to train on and something to test.
    #[error("cannot evaluate: {reason}")]
    NoFolds { reason: &'static str },
    /// A setting is out of range.
    #[error("`{name}` must be {allowed}, but is {value}")]
    Setting { name: &'static str, allowed: &'static str, value: String },
    /// There are no cameras, or more than [`MAX_CAMERAS`].
    #[error("expected 1 to {MAX_CAMERAS} cameras, but got {found}")]
    Cameras { found: usize },
    /// A watcher was given a frame from a camera that it does not have.
    #[error("camera {camera} is out of range for {cameras} cameras")]
    UnknownCamera { camera: usize, cameras: usize },
    /// A camera's frames came out of order.
    #[error("a frame at {found} follows one at {last}; timestamps must not go back")]
    TimeReversed { last: Timestamp, found: Timestamp },
    /// The empty scene does not fit the frames.
    #[error(
        "the background is {background} but the frames are {frames}; take it with the same camera"
    )]
    Background { background: Size, frames: Size },
    /// A segmenter's mask does not fit its frame.
    #[error("the segmenter gave a mask of {mask} for a frame of {frame}")]
    MaskSize { mask: Size, frame: Size },
    /// A detector listed one id twice in a frame.
    #[error("two people in the frame at {time} have the id {id}")]
    DuplicateId { id: u64, time: Timestamp },
    /// The model was trained on people from a segmenter or a detector that it does not have.
    #[error(
        "the model was trained on people from your own segmenter, detector or tracks; give it the \
         same, or set `vision.segmenter` to `scene` to use the built-in one"
    )]
    MissingDetector,
    /// A camera's scores are not those of this model.
    #[error("the camera's scores are malformed: {reason}")]
    MalformedScores { reason: &'static str },
    /// A name is not one of the model's actions.
    #[error("the model has no action `{name}`; it has {}", actions.join(", "))]
    UnknownAction { name: String, actions: Vec<String> },
    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
    /// A model file could not be read or written.
    #[error("{}: {cause}", path.display())]
    ModelFile { path: PathBuf, cause: Box<Error> },
    /// The operating system refused a file operation.
    #[error(transparent)]
    System(#[from] std::io::Error),
    /// The bytes do not begin as a model does.
    #[error("not a Sagoma model; make one with `sagoma train`")]
    NotAModel,
    /// The model was saved by a later release.
    #[error(
        "the model has format version {found}, and this release reads up to {FORMAT_VERSION}; \
         upgrade Sagoma"
    )]
    NewerModel { found: u32 },
    /// The model is larger than [`MAX_MODEL_BYTES`].
    #[error("a model of {bytes} bytes is past the limit of {MAX_MODEL_BYTES}")]
    ModelTooLarge { bytes: u64 },
    /// The model holds a recogniser other than the one that was asked for.
    #[error("the model uses the method `{method}`; load it with that method's own type")]
    ForeignMethod { method: String },
    /// The model was trained on another revision of its method's descriptor.
    #[error("the model has revision {found} of `{method}`, and this program has {expected}")]
    OtherRevision { method: String, found: u32, expected: u32 },
    /// The method keeps none of its training samples.
    #[error("a model of the method `{method}` cannot be added to; train again with all the clips")]
    NoExemplars { method: String },
    /// The model fails a check.
    #[error("the model is damaged ({reason}); copy or train it again")]
    DamagedModel { reason: String },
}

impl From<sagoma_segment::DetectionError> for Error {
    fn from(error: sagoma_segment::DetectionError) -> Self {
        match error {
            sagoma_segment::DetectionError::Frame(error) => Self::Frame(error),
            sagoma_segment::DetectionError::MaskSize { mask, frame } => {
                Self::MaskSize { mask, frame }
            }
        }
    }
}

impl Error {
    /// For a stored model that fails a check.
    pub fn damaged(reason: impl ToString) -> Self {
        Self::DamagedModel { reason: reason.to_string() }
    }

    /// Names the clip, if the message would not.
    pub(crate) fn in_clip(self, clip: &str) -> Self {
        match self {
            Self::Frame(_)
            | Self::Background { .. }
            | Self::TimeReversed { .. }
            | Self::MaskSize { .. }
            | Self::DuplicateId { .. }
            | Self::MissingDetector => Self::Clip { clip: clip.into(), cause: Box::new(self) },
            _ => self,
        }
    }
}
