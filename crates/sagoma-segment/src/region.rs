//! Parts of the frame, given so that they hold at any resolution.

use sagoma_core::{Mask, Rect, Run, Size};
use serde::{Deserialize, Serialize};

use crate::Error;

/// An upright box whose edges are shares of the frame's width and height, from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    /// The left edge.
    pub left: f32,
    /// The top edge.
    pub top: f32,
    /// The right edge.
    pub right: f32,
    /// The bottom edge.
    pub bottom: f32,
}

impl Region {
    /// The region that `rect` covers in a frame of `size`.
    pub fn of(rect: Rect, size: Size) -> Self {
        let share = |edge: usize, side: usize| edge.min(side) as f32 / side.max(1) as f32;
        Self {
            left: share(rect.x, size.width),
            top: share(rect.y, size.height),
            right: share(rect.right(), size.width),
            bottom: share(rect.bottom(), size.height),
        }
    }

    /// The nearest whole pixels in a frame of `size`.
    pub fn pixels(&self, size: Size) -> Rect {
        let edge = |share: f32, side: usize| side.min((share * side as f32).round() as usize);
        let (left, right) = (edge(self.left, size.width), edge(self.right, size.width));
        Rect::from_edges(left, edge(self.top, size.height), right, edge(self.bottom, size.height))
    }

    /// Clears this part of `mask`.
    pub fn erase(&self, mask: &mut Mask) {
        let rect = self.pixels(mask.size());
        (rect.y..rect.bottom())
            .for_each(|y| mask.set_run(Run::new(y, rect.x..rect.right()), false));
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        Error::check_setting("ignore.left", self.left, 0.0..=1.0)?;
        Error::check_setting("ignore.top", self.top, 0.0..=1.0)?;
        Error::check_setting("ignore.right", self.right, self.left..=1.0)?;
        Error::check_setting("ignore.bottom", self.bottom, self.top..=1.0)
    }
}
