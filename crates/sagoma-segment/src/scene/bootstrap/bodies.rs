//! Finding the body of someone who is part of the background, because they were there first.
//!
//! When a limb moves, it uncovers a place that is salient in the earlier picture and not in the later
//! one. All that is salient and joined to that place is taken for the body, if the
//! scene seems to run on behind it. A limb that uncovers too little to tell still marks a slim body,
//! by moving beside it again and again.

use sagoma_core::{Mask, Rect, Run, Silhouette};

use super::inpaint::{flanks, interpolate};
use super::saliency::Saliency;
use super::tallest_person;
use crate::scene::clean::count_near;
use crate::scene::picture::{Colour, Picture};
use crate::{Blobs, Morphology};

/// People are taken to be up to this many times as tall as the largest thing that moves.
const BODY_TO_LIMB: usize = 12;
/// The search reaches this share of that height beyond the movement on each side.
const WINDOW_MARGIN: f32 = 0.25;
/// A body covers at least this share of a frame of that height.
const LEAST_BODY: f32 = 0.004;
/// A standing person's mean width, margin included, is under this share of their height. A door's
/// is not.
const SLIM: f32 = 0.36;
/// Colours within this distance pass for the same surface.
const SAME_SURFACE: u32 = 24;
/// The scene runs on behind a body if both sides are the same surface for this share of its area.
const CONTINUOUS_SHARE: f32 = 0.7;
/// A pixel is uncovered when it has changed this many times as much as it now differs from the guess.
const UNCOVERED_RATIO: u32 = 3;
/// It must also have changed by this much. In a dim room, anyone looks like the wall.
const LEAST_CHANGE: u32 = 40;
/// At least this share of the body must be uncovered.
const UNCOVERED_OF_BODY: f32 = 0.008;
/// So must this share of the movement near it. A limb uncovers as much as it covers, and a
/// passer-by uncovers nothing.
const UNCOVERED_OF_MOVEMENT: f32 = 0.12;

#[derive(Clone, Debug, Default)]
pub(crate) struct BodyFinder {
    saliency: Saliency,
    movement: Mask,
    salient: Mask,
    found: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

impl BodyFinder {
    /// The bodies in `earlier` that have moved by `later`, with a margin. `moved` is the foreground
    /// that the two give, and `envelopes` are where limbs are known to move.
    pub(crate) fn find(
        &mut self,
        earlier: &Picture,
        later: &Picture,
        moved: &Mask,
        envelopes: &Mask,
    ) -> Option<&Mask> {
        let size = earlier.size();
        self.movement.clone_from(moved);
        self.movement.union_with(envelopes);
        let limbs = self.blobs.find(&self.movement, 0);
        let (tallest, boxes) =
            (tallest_person(limbs, BODY_TO_LIMB, size)?, limbs.iter().map(Silhouette::bounds));
        let window =
            boxes.reduce(Rect::union)?.grown((WINDOW_MARGIN * tallest as f32) as usize, size);
        let least_area = LEAST_BODY * (tallest * tallest * size.width / size.height) as f32;
        let cell = self.saliency.find_salient(earlier, window, tallest, &mut self.salient);
        self.found.reset(size);
        self.morphology.dilate(&mut self.salient, cell + 1);
        for body in self.blobs.find(&self.salient, least_area as usize) {
            let bounds = body.bounds();
            let movement = count_near(body, moved);

            let needed = (UNCOVERED_OF_BODY * body.area() as f32)
                .max(UNCOVERED_OF_MOVEMENT * movement as f32);
            let is_slim = body.area() as f32 <= SLIM * (bounds.height * bounds.height) as f32;
            let has_limb = is_slim && envelopes.count_in(body) > 0 && movement < body.area() / 2;
            if (has_limb || movement > 0)
                && stands_free(body, earlier)
                && (has_limb || uncovered(body, earlier, later) as f32 >= needed)
            {
                self.found.set_silhouette(body, true);
            }
        }
        Some(&self.found).filter(|found| !found.is_empty())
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
        let is_uncovered = |&(x, guess): &(usize, Colour)| {
            let now = later.get(x, run.row());
            now.distance(earlier.get(x, run.row()))
                > LEAST_CHANGE.max(UNCOVERED_RATIO * now.distance(guess))
        };
        interpolate(run, earlier).filter(is_uncovered).count()
    };
    body.runs().iter().map(in_run).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    #[test]
    fn a_lowered_arm_marks_its_body_and_a_passer_by_marks_nothing() {
        let (mut finder, arm) = (BodyFinder::default(), Rect::new(80, 50, 20, 8));
        let found =
            finder.find(&boxes(&[BODY, arm]), &boxes(&[BODY]), &mask(&[arm]), &mask(&[])).unwrap();
        assert_eq!(found.count_in_rect(BODY), BODY.area());
        assert!(found.count() < 2 * BODY.area());
        let passer = Rect { x: 84, ..BODY };
        assert_eq!(
            finder.find(&boxes(&[BODY]), &boxes(&[BODY, passer]), &mask(&[passer]), &mask(&[])),
            None
        );
    }
}
