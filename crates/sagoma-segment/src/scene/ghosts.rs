//! Ghost removal: deciding which foreground belongs in the background after all.
//!
//! A ghost is the foreground that shows where something in the background has left.

use sagoma_core::{InstructionSet, Mask, Silhouette};

use super::outline::Outline;
use super::picture::Picture;
use super::stillness::Stillness;
use crate::{Blobs, Morphology};

/// A ghost is cleared once it has been still for this many seconds.
pub(super) const GHOST_SECONDS: f32 = 0.25;
/// An inpainted body that does not move for this many seconds may have been furniture.
const FURNITURE_SECONDS: f32 = 5.0;
/// A blob is still, or lies within a region, when this share of it does.
const NEARLY_ALL: f32 = 0.85;
/// A body has not moved if this share of it has not.
const MOTIONLESS: f32 = 0.95;
/// It has gone when less than this share of its place is foreground.
const VACATED: f32 = 0.25;
/// Still patches of fewer pixels have too short an outline to judge.
const LEAST_PATCH: usize = 20;

/// What the foreground is judged by.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'a> {
    pub instructions: InstructionSet,
    pub picture: &'a Picture,
    pub background: &'a Picture,
    pub foreground: &'a Mask,
    pub stillness: &'a Stillness,
}

impl Evidence<'_> {
    fn still_for(&self, seconds: f32, out: &mut Mask) {
        self.stillness.select(self.instructions, self.foreground, seconds, out);
    }
}

/// Foreground that belongs in the background.
pub(super) struct Stale<'a> {
    pub pixels: &'a mut Mask,
    /// Whether some of it is no ghost, but has been still for the hold time.
    pub has_object: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct GhostFinder {
    stale: Mask,
    still: Mask,
    long_still: Mask,
    vacated: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

impl GhostFinder {
    /// Finds ghosts, patches of light, and what has been still for `hold_seconds`. Places that need no
    /// more watching leave `inpainted`.
    pub(super) fn find(
        &mut self,
        evidence: Evidence<'_>,
        hold_seconds: f32,
        is_bootstrapping: bool,
        inpainted: &mut Mask,
    ) -> Stale<'_> {
        self.stale.reset(evidence.foreground.size());
        evidence.still_for(GHOST_SECONDS, &mut self.still);
        let has_object = self.find_whole_blobs(evidence, hold_seconds);
        if has_object || is_bootstrapping || !inpainted.is_empty() {
            self.find_vacated(evidence, inpainted);
            self.find_patches(evidence);
        }
        Stale { pixels: &mut self.stale, has_object }
    }

    /// Returns whether a blob has been still for `hold_seconds`.
    fn find_whole_blobs(&mut self, evidence: Evidence<'_>, hold_seconds: f32) -> bool {
        let Evidence { picture, background, foreground, .. } = evidence;
        evidence.still_for(hold_seconds.max(GHOST_SECONDS), &mut self.long_still);
        let (blobs, mut any_held) = (self.blobs.find(foreground, 0), false);
        let all = blobs.iter().map(Silhouette::area).sum::<usize>() as f32;
        for blob in blobs.iter().filter(|blob| self.still.share_of(blob) > NEARLY_ALL) {
            let is_held = self.long_still.share_of(blob) > NEARLY_ALL;
            let outline = Outline::of(blob, foreground, foreground, picture, background);
            // Whoever left a ghost is elsewhere, so a lone blob gets the benefit of the doubt.
            let may_be_person = blob.area() as f32 > NEARLY_ALL * all && outline.is_mixed();
            if is_held || !outline.is_object() && !may_be_person {
                self.stale.set_silhouette(blob, true);
            }
            any_held |= is_held;
        }
        any_held
    }

    /// Finds the inpainted places whose body has gone, or never was one.
    fn find_vacated(&mut self, evidence: Evidence<'_>, inpainted: &mut Mask) {
        self.vacated.reset(inpainted.size());
        if inpainted.is_empty() {
            return;
        }
        evidence.still_for(FURNITURE_SECONDS, &mut self.long_still);
        for place in self.blobs.find(inpainted, 0) {
            let taken = evidence.foreground.share_of(place);
            if taken == 0.0 {
                inpainted.set_silhouette(place, false);
            } else if taken < VACATED || self.long_still.share_of(place) > MOTIONLESS * taken {
                self.vacated.set_silhouette(place, true);
            }
        }
        self.morphology.dilate(&mut self.vacated, 2);
    }

    /// Finds the ghosts that are still joined to whoever left them, and the remains of bad guesses.
    fn find_patches(&mut self, evidence: Evidence<'_>) {
        let Evidence { picture, background, foreground, .. } = evidence;
        self.morphology.open(&mut self.still, 1);
        for patch in self.blobs.find(&self.still, LEAST_PATCH) {
            let outline = Outline::of(patch, &self.still, foreground, picture, background);
            if outline.is_ghost()
                || outline.stands_apart() && self.vacated.share_of(patch) > NEARLY_ALL
            {
                self.stale.set_silhouette(patch, true);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    #[test]
    fn a_ghost_is_stale_at_once_and_an_object_after_the_hold_time() {
        let (ghost, instructions) = (Rect { x: 110, ..BODY }, InstructionSet::default());
        let (picture, background, foreground) =
            (&boxes(&[BODY]), &boxes(&[ghost]), &mask(&[BODY, ghost]));
        let mut stillness = Stillness::new(picture.layout());
        for (seconds, expected) in [(1.0, &[][..]), (1.0, &[ghost]), (9.0, &[ghost, BODY])] {
            stillness.advance(instructions, picture, seconds, 0.0);
            let evidence =
                Evidence { instructions, picture, background, foreground, stillness: &stillness };
            let mut finder = GhostFinder::default();
            let stale = finder.find(evidence, 10.0, true, &mut mask(&[]));
            assert_eq!((&*stale.pixels, stale.has_object), (&mask(expected), expected.len() == 2));
        }
    }
}
