//! Clean-up: from the pixels that have changed to a clean mask.

use sagoma_core::{Mask, Silhouette};

use super::change::ChangeMap;
use super::outline::Outline;
use super::picture::Picture;
use crate::layout::{least_area, usual_area};
use crate::{Blobs, Morphology, SceneSettings};

/// A shadow of this many pixels with nothing to cast it may be someone dressed in grey.
const LEAST_GREY_FIGURE: usize = 60;
/// Whatever casts a shadow has at least the shadow's area over this.
const CASTER_DIVISOR: usize = 4;
/// A blob under this share of the frame must show by its outline that something has arrived.
/// Leaves that have only moved do not.
const DOUBTFUL_SIZE: f32 = 0.01;
/// Cracks are closed up to a radius of the square root of the largest blob's area, over this. That
/// is well under the width of a limb.
const CRACK_DIVISOR: f32 = 25.0;

/// What becomes of small blobs that fail that test. The limbs of someone in the background make them too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubtful {
    Kept,
    Dropped,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cleaner {
    rough: Mask,
    below_solid: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

impl Cleaner {
    /// Makes `foreground` the objects in `picture`, down to `smallest_size` of the frame. Returns the number
    /// of small blobs that failed to show it by their outline.
    pub(super) fn clean(
        &mut self,
        changes: &ChangeMap,
        (picture, background): (&Picture, &Picture),
        (smallest_size, doubtful): (f32, Doubtful),
        foreground: &mut Mask,
    ) -> usize {
        let (ChangeMap { changed, solid, .. }, size) = (changes, picture.size());
        let pixels = |share: f32| (share * size.area() as f32) as usize;
        let smallest =
            least_area(smallest_size, SceneSettings::default().smallest_size, size) as usize;
        let outline =
            |blob: &Silhouette, mask: &Mask| Outline::of(blob, mask, mask, picture, background);

        foreground.reset(size);
        if changed.is_empty() {
            return 0;
        }
        self.drop_shadows(changed, solid);
        for blob in self.blobs.find(changed, LEAST_GREY_FIGURE) {
            if count_near(blob, solid) < blob.area() / CASTER_DIVISOR
                && outline(blob, changed).is_crisp()
            {
                self.rough.set_silhouette(blob, true);
            }
        }

        let (mut largest, mut failed) = (0.0_f32, 0);
        for blob in self.blobs.find(&self.rough, smallest.min(pixels(DOUBTFUL_SIZE)) / 2) {
            let passes =
                blob.area() > pixels(DOUBTFUL_SIZE) || outline(blob, &self.rough).has_arrived();
            let is_speck =
                blob.area() < usual_area(smallest_size.min(DOUBTFUL_SIZE), size) as usize / 2;
            failed += usize::from(!passes && !is_speck);
            if passes || doubtful == Doubtful::Kept && !is_speck {
                foreground.set_silhouette(blob, true);
                largest = largest.max(blob.area() as f32);
            }
        }
        if largest > 0.0 {
            self.morphology.close(foreground, (largest.sqrt() / CRACK_DIVISOR).round() as usize);
            self.blobs.remove_specks(foreground, smallest);
        }
        failed
    }

    /// Makes the rough mask all that is solid, and the changed pixels that only look like shadow:
    /// a grey coat lies between a head and legs, and the blurred rim of a body touches it.
    fn drop_shadows(&mut self, changed: &Mask, solid: &Mask) {
        self.below_solid.clone_from(solid);
        self.rough.clone_from(solid);
        let (maybe, down) = (changed.words(), solid.words_per_row());
        let (below, between) = (self.below_solid.words_mut(), self.rough.words_mut());
        for index in down..maybe.len() {
            below[index] |= below[index - down] & maybe[index];
        }
        for index in (down..maybe.len()).rev() {
            between[index - down] |= between[index] & below[index - down];
        }
        self.morphology.dilate(&mut self.rough, 1);
        self.rough.intersect_with(changed);
        self.rough.union_with(solid);
    }
}

/// How many pixels of `mask` are set within half the height of `blob` from its box.
pub(crate) fn count_near(blob: &Silhouette, mask: &Mask) -> usize {
    mask.count_in_rect(blob.bounds().grown(blob.bounds().height / 2, mask.size()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    #[test]
    fn a_grey_coat_is_kept_and_a_shadow_and_a_blob_with_no_edge_are_not() {
        let (shadow, leaf) = (Rect::new(80, 92, 40, 8), Rect::new(10, 10, 8, 8));
        let mut changes = ChangeMap::default();
        changes.changed = mask(&[BODY, shadow, leaf]);
        changes.solid =
            mask(&[Rect { height: 15, ..BODY }, Rect { y: 85, height: 15, ..BODY }, leaf]);
        let (pictures, mut found) = ((&boxes(&[BODY]), &boxes(&[])), Mask::default());
        let failed =
            Cleaner::default().clean(&changes, pictures, (0.0004, Doubtful::Dropped), &mut found);
        assert_eq!((failed, found), (1, mask(&[BODY, Rect { width: 1, ..shadow }])));
    }
}
