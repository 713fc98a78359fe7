//! The memory that the steps of a frame share.

use sagoma_core::{InstructionSet, Mask};

use super::clean::Cleaner;
use super::history::Study;
use super::picture::Picture;
use super::resident::ResidentFinder;
use super::review::Reviewer;
use super::surprise::Surprise;
use crate::Morphology;
use crate::layout::Layout;

/// Buffers that hold nothing from one frame to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Workspace {
    pub instructions: InstructionSet,
    /// The current frame, at the background's exposure and position.
    pub picture: Picture,
    /// The median distance between it and the background, away from the foreground.
    pub noise: f32,
    /// The pixels that the latest step picked.
    pub picked: Mask,
    pub residents: ResidentFinder,
    pub painted: Picture,
    pub repainted: Mask,
    pub surprise: Surprise,
    pub cleaner: Cleaner,
    pub study: Study,
    pub reviewer: Reviewer,
    pub morphology: Morphology,
}

impl Workspace {
    pub(super) fn fit(&mut self, layout: Layout) {
        if !self.picture.fits(layout) {
            self.picture = Picture::new(layout);
        }
    }
}
