//! Deciding, a few times a second, which foreground belongs in the background after all.

use sagoma_core::{InstructionSet, Mask};

use super::outline::Outline;
use super::picture::Picture;
use super::sets::{paint, share_in};
use super::stillness::Stillness;
use crate::{Blobs, Morphology};

/// A ghost is cleared once it has been still for this many seconds.
pub(super) const GHOST_SECONDS: f32 = 0.25;
/// A resident who does not stir for this many seconds may have been furniture.
const RESIDENT_SECONDS: f32 = 5.0;
/// A blob is still, or lies within a region, when this share of it does.
const NEARLY_ALL: f32 = 0.85;
/// They have not stirred if this share of them has not.
const MOTIONLESS: f32 = 0.95;
/// A resident has gone when less than this share of their place is foreground.
const VACATED: f32 = 0.25;
/// Still patches of fewer pixels have too short an outline to judge.
const LEAST_PATCH: usize = 20;

/// What a review looks at.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub instructions: InstructionSet,
    pub picture: &'a Picture,
    pub background: &'a Picture,
    pub foreground: &'a Mask,
    pub stillness: &'a Stillness,
}

impl View<'_> {
    fn still_for(&self, seconds: f32, out: &mut Mask) {
        self.stillness.select(self.instructions, self.foreground, seconds, out);
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reviewer {
    still: Mask,
    long_still: Mask,
    vacated: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

impl Reviewer {
    /// Makes `stale` the blobs that are ghosts or patches of light, or have been still for
    /// `hold_seconds`. Returns whether there is one of the last kind.
    pub(super) fn find_stale(
        &mut self,
        view: View<'_>,
        hold_seconds: f32,
        stale: &mut Mask,
    ) -> bool {
        let View { picture, background, foreground, .. } = view;
        stale.reset(foreground.size());
        view.still_for(GHOST_SECONDS, &mut self.still);
        view.still_for(hold_seconds.max(GHOST_SECONDS), &mut self.long_still);
        let mut any_held = false;
        let blobs = self.blobs.find(foreground, 0);
        let largest = blobs.iter().map(|blob| blob.area()).max().unwrap_or(0);
        for blob in blobs {
            if share_in(blob, &self.still) > NEARLY_ALL {
                let is_held = share_in(blob, &self.long_still) > NEARLY_ALL;
                any_held |= is_held;
                let outline = Outline::of(blob, foreground, foreground, picture, background);
                // Whoever left a ghost is elsewhere, so the largest blob gets the benefit of the doubt.
                let may_be_person = blob.area() == largest && outline.is_mixed();
                if is_held || !outline.is_thing() && !may_be_person {
                    paint(blob, stale);
                }
            }
        }
        any_held
    }

    /// Adds to `stale` the ghosts that are still joined to whoever left them, and what remains of
    /// the guesses at residents who have gone or never were. Finished guesses leave `guessed`.
    pub(super) fn find_leftovers(&mut self, view: View<'_>, guessed: &mut Mask, stale: &mut Mask) {
        let View { picture, background, foreground, .. } = view;
        view.still_for(RESIDENT_SECONDS, &mut self.long_still);
        self.vacated.reset(foreground.size());
        for place in self.blobs.find(guessed, 0) {
            let taken = share_in(place, foreground);
            if taken == 0.0 {
                place.runs().iter().for_each(|&run| guessed.set_run(run, false));
            } else if taken < VACATED || share_in(place, &self.long_still) > MOTIONLESS * taken {
                paint(place, &mut self.vacated);
            }
        }
        self.morphology.dilate(&mut self.vacated, 2);
        view.still_for(GHOST_SECONDS, &mut self.still);
        self.morphology.open(&mut self.still, 1);
        for patch in self.blobs.find(&self.still, LEAST_PATCH) {
            let outline = Outline::of(patch, &self.still, foreground, picture, background);
            if outline.is_ghost()
                || outline.stands_apart() && share_in(patch, &self.vacated) > NEARLY_ALL
            {
                paint(patch, stale);
            }
        }
    }
}
