//! The traits between the stages of a pipeline. Implement one to swap in a part of your own.

use crate::{Error, Frame, Mask, Scores, Silhouette, Size, Skeleton, Timed, Timestamp};

/// Tells foreground from background in the frames of one camera.
pub trait Segmenter {
    /// Learns from `frame` and makes `mask` its foreground, at the frame's size.
    ///
    /// A segmenter with a memory of the scene refuses a frame of another size or format until it
    /// is [reset](Self::reset).
    fn segment(&mut self, frame: &Frame<'_>, time: Timestamp, mask: &mut Mask)
    -> Result<(), Error>;

    /// Forgets the scene and keeps the settings.
    fn reset(&mut self);
}

impl<S: Segmenter + ?Sized> Segmenter for Box<S> {
    fn segment(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        mask: &mut Mask,
    ) -> Result<(), Error> {
        (**self).segment(frame, time, mask)
    }

    fn reset(&mut self) {
        (**self).reset();
    }
}

/// One person, or one group, in one frame.
#[derive(Clone, Copy, Debug)]
pub struct Sighting<'a> {
    /// Their pixels. A pipeline never passes an empty silhouette.
    pub silhouette: &'a Silhouette,
    /// The size of the frame.
    pub scene: Size,
    /// This frame and the one before, for descriptors of motion. The first frame has none.
    pub frames: Option<FramePair<'a>>,
}

/// Two successive grey frames of one size.
#[derive(Clone, Copy, Debug)]
pub struct FramePair<'a> {
    /// The earlier frame.
    pub before: Frame<'a>,
    /// The later frame.
    pub after: Frame<'a>,
    /// The time between them.
    pub seconds: f32,
}

/// Sums up what someone did over a window of time.
///
/// The work is split in two so that a live stream looks at each frame once, however many windows
/// hold it.
pub trait Descriptor {
    /// What is kept of one frame.
    type Feature;
    /// The summary of a window.
    type Output;

    /// Takes what is needed from one frame.
    fn observe(&self, sighting: &Sighting<'_>) -> Self::Feature;

    /// The same, given their joints too: one skeleton for a person, several for a group, and none
    /// where they are unknown. Pipelines call this, and a descriptor of joints overrides it.
    fn observe_with_joints(&self, sighting: &Sighting<'_>, _: &[Skeleton]) -> Self::Feature {
        self.observe(sighting)
    }

    /// Describes features in time order, or gives `None` if they show too little.
    fn describe(&self, window: &[Timed<Self::Feature>]) -> Option<Self::Output>;
}

/// A fitted model that scores an input against each class.
pub trait Classifier<Input: ?Sized = [f32]> {
    /// Why an input can be refused.
    type Error: std::error::Error;

    /// The number of classes.
    fn classes(&self) -> usize;

    /// One score for each class.
    fn scores(&self, input: &Input) -> Result<Scores, Self::Error>;
}

/// What one camera makes of an action.
#[derive(Clone, Debug, PartialEq)]
pub struct Opinion {
    /// A score for each action.
    pub scores: Scores,
    /// The index of the view that the camera seems to have, if views are known.
    pub view: Option<usize>,
}

/// Fuses the opinions of several cameras on one performance.
pub trait Combiner {
    /// Why opinions can be refused.
    type Error: std::error::Error;

    /// A probability for each action, whatever the order of the cameras.
    ///
    /// A camera that is missing or sees nobody is `None`, and changes nothing. If all are, so is
    /// the answer.
    fn combine(&self, cameras: &[Option<Opinion>]) -> Result<Option<Scores>, Self::Error>;
}
