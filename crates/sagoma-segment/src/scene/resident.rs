//! Finding a resident: a person who is part of the background, because they were there first.
//!
//! When a limb moves, it uncovers a place where the earlier picture stands out from its
//! surroundings and the later one does not. All that stands out and is joined to that place is
//! taken for the body, if it is upright and the scene seems to run on behind it. It is then painted
//! over with the colours on either side. A limb that uncovers too little to tell still gives away a
//! slim body by moving beside it again and again.

use sagoma_core::{Mask, Rect, Run, Silhouette};

use super::barrier::Barriers;
use super::picture::{Colour, Picture};
use super::sets::{add, copy, count_near, paint, share_in};
use crate::{Blobs, Morphology};

/// The search reaches this share of the frame's height beyond the movement on each side.
const WINDOW_MARGIN: f32 = 0.25;
/// A body covers at least this share of the frame.
const LEAST_BODY: f32 = 0.004;
/// A body with its arms out is up to this many times as wide as it is high.
const WIDEST_BODY: f32 = 1.3;
/// A standing person's mean width, margin included, is under this share of their height. A door's
/// is not.
const SLIM: f32 = 0.36;
/// Colours within this distance pass for the same surface.
const SAME_SURFACE: u32 = 24;
/// The scene runs on behind a body if both sides are the same surface for this share of its area.
const CONTINUOUS_SHARE: f32 = 0.7;
/// A pixel is uncovered when it has changed this many times as much as it now differs from the paint.
const UNCOVERED_RATIO: u32 = 3;
/// It must also have changed by this much. In a dim room, anyone looks like the wall.
const LEAST_CHANGE: u32 = 40;
/// At least this share of the body must be uncovered.
const UNCOVERED_OF_BODY: f32 = 0.008;
/// So must this share of the movement near it. A limb uncovers as much as it covers, and a
/// passer-by uncovers nothing.
const UNCOVERED_OF_MOVEMENT: f32 = 0.12;
/// Pixels that are this near to the paint keep their colour.
const SAME_COLOUR: u32 = 12;

#[derive(Clone, Debug, Default)]
pub(super) struct ResidentFinder {
    barriers: Barriers,
    salient: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

impl ResidentFinder {
    /// Makes `found` the bodies in `earlier` that have moved by `later`, with a margin. `moved` is
    /// the foreground that the two give, and `haunts` are where limbs are known to move.
    pub(super) fn find(
        &mut self,
        earlier: &Picture,
        later: &Picture,
        [moved, haunts]: [&Mask; 2],
        found: &mut Mask,
    ) {
        let size = earlier.size();
        found.reset(size);
        copy(&mut self.salient, moved);
        add(&mut self.salient, haunts);
        let around =
            self.blobs.find(&self.salient, 0).iter().map(Silhouette::bounds).reduce(Rect::union);
        let Some(around) = around else { return };
        let window = around.grown((WINDOW_MARGIN * size.height as f32) as usize, size);
        let cell = self.barriers.find_salient(earlier, window, &mut self.salient);
        self.morphology.dilate(&mut self.salient, cell + 1);
        for body in self.blobs.find(&self.salient, (LEAST_BODY * size.area() as f32) as usize) {
            let bounds = body.bounds();
            let movement = count_near(body, moved);

            let needed = (UNCOVERED_OF_BODY * body.area() as f32)
                .max(UNCOVERED_OF_MOVEMENT * movement as f32);
            let is_slim = body.area() as f32 <= SLIM * (bounds.height * bounds.height) as f32;
            let has_limb = is_slim && share_in(body, haunts) > 0.0 && movement < body.area() / 2;
            if (has_limb || movement > 0)
                && bounds.width as f32 <= WIDEST_BODY * bounds.height as f32
                && stands_free(body, earlier)
                && (has_limb || uncovered(body, earlier, later) as f32 >= needed)
            {
                paint(body, found);
            }
        }
    }
}

/// Paints over `bodies` in `picture`, and makes `changed` the pixels that this altered.
pub(super) fn paint_out(picture: &mut Picture, bodies: &Mask, changed: &mut Mask) {
    changed.reset(picture.size());
    for run in bodies.runs() {
        for (x, paint) in blend(run, flanks(run, picture)) {
            if paint.distance(picture.get(x, run.row())) > SAME_COLOUR {
                picture.set(x, run.row(), paint);
                changed.set(x, run.row(), true);
            }
        }
    }
}

fn stands_free(body: &Silhouette, picture: &Picture) -> bool {
    let is_continuous = |run: &&Run| {
        let [left, right] = flanks(**run, picture);
        left.distance(right) <= SAME_SURFACE
    };
    let continuous: usize = body.runs().iter().filter(is_continuous).map(|run| run.length()).sum();
    continuous as f32 >= CONTINUOUS_SHARE * body.area() as f32
}

fn uncovered(body: &Silhouette, earlier: &Picture, later: &Picture) -> usize {
    let in_run = |&run: &Run| {
        let is_uncovered = |&(x, paint): &(usize, Colour)| {
            let now = later.get(x, run.row());
            now.distance(earlier.get(x, run.row()))
                > LEAST_CHANGE.max(UNCOVERED_RATIO * now.distance(paint))
        };
        blend(run, flanks(run, earlier)).filter(is_uncovered).count()
    };
    body.runs().iter().map(in_run).sum()
}

/// The colours just before and after `run`.
fn flanks(run: Run, picture: &Picture) -> [Colour; 2] {
    let ends = [run.columns().start.max(1) - 1, run.columns().end.min(picture.size().width - 1)];
    ends.map(|x| picture.get(x, run.row()))
}

/// Each column of `run`, with its colour on the way from one flank to the other.
fn blend(run: Run, flanks: [Colour; 2]) -> impl Iterator<Item = (usize, Colour)> {
    let [left, right] = flanks.map(|flank| flank.0.map(f32::from));
    let step = 1.0 / (run.length() + 1) as f32;
    run.columns().zip(1_u16..).map(move |(x, steps)| {
        let along = f32::from(steps) * step;
        (x, Colour([0, 1, 2].map(|c| (left[c] + (right[c] - left[c]) * along + 0.5) as u8)))
    })
}
