//! People in frames, and the trait that finds them.

use crate::{Frame, Rect, Silhouette, Skeleton, Timestamp};

/// One tracked person in one frame, or one group of people who cannot be told apart.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Detection {
    /// The same in every frame that shows them.
    pub id: u64,
    /// Their box, in the frame's pixels.
    pub bounds: Rect,
    /// Their pixels, if known.
    pub silhouette: Option<Silhouette>,
    /// Their joints, if known: one skeleton for a person, and one for each member of a group.
    pub skeletons: Vec<Skeleton>,
    /// The ids of the people in a group, in order. Empty for a person.
    pub members: Vec<u64>,
}

impl Detection {
    /// A person of whom only the box is known.
    pub fn new(id: u64, bounds: Rect) -> Self {
        Self { id, bounds, ..Self::default() }
    }

    /// A person whose pixels are known.
    pub fn from_silhouette(id: u64, silhouette: Silhouette) -> Self {
        Self { id, bounds: silhouette.bounds(), silhouette: Some(silhouette), ..Self::default() }
    }

    /// The same person, with their joints.
    #[must_use]
    pub fn with_skeleton(mut self, skeleton: Skeleton) -> Self {
        self.skeletons.push(skeleton);
        self
    }
}

/// Finds and tracks the people in the frames of one clip or camera.
///
/// A closure with the signature of [`detect`](Self::detect) is a detector.
pub trait Detector {
    /// Why a frame can fail.
    type Error: Into<Box<dyn std::error::Error + Send + Sync>>;

    /// The people in view. It is called once for each frame, in time order.
    fn detect(&mut self, frame: &Frame<'_>, time: Timestamp)
    -> Result<Vec<Detection>, Self::Error>;
}

impl<F, E> Detector for F
where
    F: FnMut(&Frame<'_>, Timestamp) -> Result<Vec<Detection>, E>,
    E: Into<Box<dyn std::error::Error + Send + Sync>>,
{
    type Error = E;

    fn detect(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Vec<Detection>, E> {
        self(frame, time)
    }
}
