//! Telling objects from ghosts by their outlines.
//!
//! Where something has arrived, the edge of the blob is an edge in the picture. Where something
//! has left, it is an edge in the background. Where only the light has changed, it is neither.

use sagoma_core::{Mask, Silhouette};

use super::picture::Picture;

/// Colours are compared this many pixels inside and outside the outline, clear of its blur.
const REACH: usize = 2;
/// One edge is clearly the stronger when it is half as strong again as the other, and this much.
const CLEAR_MARGIN: u32 = 8;

/// Counts of the places on a blob's outline.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outline {
    /// All that border on the background.
    open: usize,
    /// Those among them with an edge in the picture.
    arrived: usize,
    /// Those with an edge in the background.
    left: usize,
    /// Those that border on other foreground, and so say nothing.
    enclosed: usize,
}

impl Outline {
    /// Whether something is there. Even a person who blends in shows a fifth of their outline.
    pub(super) fn is_object(&self) -> bool {
        self.arrived >= self.left && 5 * self.arrived >= self.open
    }

    /// Whether edges have both come and gone, as around someone who lies on a patterned rug.
    pub(super) fn is_mixed(&self) -> bool {
        3 * self.arrived > self.left && 8 * self.arrived > self.open
    }

    /// Whether something has clearly arrived. Where leaves move, as many edges go as come.
    pub(super) fn has_arrived(&self) -> bool {
        2 * self.arrived > 5 * self.left
    }

    /// Whether most of the outline is a sharp new edge, which that of a shadow seldom is.
    pub(super) fn is_crisp(&self) -> bool {
        10 * self.arrived > 7 * self.open
    }

    /// Whether something has clearly left, along at least a third of the whole outline.
    pub(super) fn is_ghost(&self) -> bool {
        self.left > 2 * self.arrived && 3 * self.left > self.open + self.enclosed
    }

    /// Whether most of the outline borders on the background.
    pub(super) fn stands_apart(&self) -> bool {
        self.open > self.enclosed
    }

    /// Walks round `blob`, which is a part of `foreground` and a whole blob of `own`.
    pub(super) fn of(
        blob: &Silhouette,
        own: &Mask,
        foreground: &Mask,
        picture: &Picture,
        background: &Picture,
    ) -> Self {
        let (size, mut outline) = (picture.size(), Self::default());
        let mut visit = |inner: (usize, usize), outer: (usize, usize)| {
            if outer.0 >= size.width || outer.1 >= size.height {
                return;
            }
            if foreground.get(outer.0, outer.1) {
                outline.enclosed += 1;
                return;
            }
            let step = |of: &Picture| of.get(inner.0, inner.1).distance(of.get(outer.0, outer.1));
            let (now, before) = (step(picture), step(background));
            outline.open += 1;
            outline.arrived += usize::from(now > before + before / 2 + CLEAR_MARGIN);
            outline.left += usize::from(before > now + now / 2 + CLEAR_MARGIN);
        };
        for run in blob.runs() {
            let (first, last, y) = (run.columns().start, run.columns().end - 1, run.row());
            let depth = REACH.min(run.length() / 2);
            visit((first + depth, y), (first.wrapping_sub(REACH), y));
            visit((last - depth, y), (last + REACH, y));
            for way in [-1, 1] {
                let row = |steps: isize| y.wrapping_add_signed(way * steps);
                for x in run.columns().step_by(2).filter(|&x| !own.get(x, row(1))) {
                    let inner =
                        if own.get(x, row(-(REACH as isize))) { row(-(REACH as isize)) } else { y };
                    visit((x, inner), (x, row(REACH as isize)));
                }
            }
        }
        outline
    }
}
