//! A segmenter and a tracker, as one detector of people.

use sagoma_core::{Detection, Detector, Frame, Mask, Segmenter, Size, Timestamp};

use crate::{SceneSegmenter, Tracker};

/// Why a [`SilhouetteDetector`] failed on a frame.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum DetectionError {
    /// The segmenter refused the frame.
    #[error(transparent)]
    Frame(#[from] sagoma_core::Error),
    /// The segmenter broke its contract.
    #[error("the segmenter gave a mask of {mask} for a frame of {frame}")]
    MaskSize { mask: Size, frame: Size },
}

/// Finds people by background subtraction: the tracked blobs of a segmenter's masks.
#[derive(Clone, Debug, Default)]
pub struct SilhouetteDetector<S = SceneSegmenter> {
    segmenter: S,
    tracker: Tracker,
    mask: Mask,
}

impl<S: Segmenter> SilhouetteDetector<S> {
    /// A detector of these two parts.
    pub fn new(segmenter: S, tracker: Tracker) -> Self {
        Self { segmenter, tracker, mask: Mask::default() }
    }

    /// The foreground of the latest frame.
    pub fn mask(&self) -> &Mask {
        &self.mask
    }

    /// The segmenter.
    pub fn segmenter_mut(&mut self) -> &mut S {
        &mut self.segmenter
    }

    /// Forgets the scene and its people. Their ids are not used again.
    pub fn reset(&mut self) {
        self.segmenter.reset();
        self.tracker.reset();
    }
}

impl<S: Segmenter> Detector for SilhouetteDetector<S> {
    type Error = DetectionError;

    fn detect(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
    ) -> Result<Vec<Detection>, DetectionError> {
        self.segmenter.segment(frame, time, &mut self.mask)?;
        if self.mask.size() != frame.size() {
            return Err(DetectionError::MaskSize { mask: self.mask.size(), frame: frame.size() });
        }
        let tracks = self.tracker.update(&self.mask, time).iter();
        let visible = tracks.filter(|track| !track.silhouette.is_empty()).map(|track| {
            let mut person = Detection::from_silhouette(track.id, track.silhouette.clone());
            person.members.clone_from(&track.members);
            person
        });
        Ok(visible.collect())
    }
}
