//! From the pixels that have changed to a clean mask.

use sagoma_core::{Mask, Silhouette};

use super::outline::Outline;
use super::picture::Picture;
use super::sets::{add, copy, count_near, intersect, paint};
use super::surprise::Surprise;
use crate::layout::least_area;
use crate::{Blobs, Morphology, SceneSettings};

/// A shadow of this share of the frame with nothing to cast it may be someone dressed in grey.
const LEAST_GREY_FIGURE: f32 = 0.003;
/// Whatever casts a shadow has at least the shadow's area over this.
const CASTER_DIVISOR: usize = 4;
/// A blob under this share of the frame must show by its outline that something has arrived.
/// Leaves that have only moved do not.
const DOUBTFUL_SIZE: f32 = 0.01;
/// Cracks are closed up to a radius of the square root of the largest blob's area, over this. That
/// is well under the width of a limb.
const CRACK_DIVISOR: f32 = 25.0;
/// Holes are filled up to this share of the largest blob. The gap between two legs is larger.
const LARGEST_HOLE: f32 = 0.03;

/// What becomes of small blobs that fail that test. A resident's limb makes such blobs too.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Doubtful {
    Kept,
    Dropped,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cleaner {
    rough: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

impl Cleaner {
    /// Makes `foreground` the things in `picture`, down to `smallest_size` of the frame. Returns the number
    /// of small blobs that failed to show it by their outline.
    pub(super) fn clean(
        &mut self,
        surprise: &Surprise,
        (picture, background): (&Picture, &Picture),
        (smallest_size, doubtful): (f32, Doubtful),
        foreground: &mut Mask,
    ) -> usize {
        let (Surprise { changed, solid, .. }, size) = (surprise, picture.size());
        let pixels = |share: f32| (share * size.area() as f32) as usize;
        let smallest =
            least_area(smallest_size, SceneSettings::default().smallest_size, size) as usize;
        let outline =
            |blob: &Silhouette, mask: &Mask| Outline::of(blob, mask, mask, picture, background);

        self.drop_shadows(changed, solid, foreground);
        for blob in self.blobs.find(changed, pixels(LEAST_GREY_FIGURE)) {
            if count_near(blob, solid) < blob.area() / CASTER_DIVISOR
                && outline(blob, changed).is_crisp()
            {
                paint(blob, &mut self.rough);
            }
        }

        foreground.reset(size);
        let (mut largest, mut failed) = (0.0_f32, 0);
        for blob in self.blobs.find(&self.rough, smallest.min(pixels(DOUBTFUL_SIZE)) / 2) {
            let passes =
                blob.area() > pixels(DOUBTFUL_SIZE) || outline(blob, &self.rough).has_arrived();
            let is_speck = blob.area() < pixels(smallest_size.min(DOUBTFUL_SIZE)) / 2;
            failed += usize::from(!passes && !is_speck);
            if passes || doubtful == Doubtful::Kept && !is_speck {
                paint(blob, foreground);
                largest = largest.max(blob.area() as f32);
            }
        }
        if largest > 0.0 {
            self.morphology.close(foreground, (largest.sqrt() / CRACK_DIVISOR).round() as usize);
            self.blobs.fill_holes(foreground, (LARGEST_HOLE * largest) as usize);
            self.blobs.remove_specks(foreground, smallest);
        }
        failed
    }

    /// Makes the rough mask all that is solid, and the changed pixels that only look like shadow:
    /// a grey coat lies between a head and legs, and the blurred rim of a body touches it.
    fn drop_shadows(&mut self, changed: &Mask, solid: &Mask, scratch: &mut Mask) {
        copy(scratch, solid);
        copy(&mut self.rough, solid);
        let (maybe, down) = (changed.words(), solid.words_per_row());
        let (hanging, between) = (scratch.words_mut(), self.rough.words_mut());
        for index in down..maybe.len() {
            hanging[index] |= hanging[index - down] & maybe[index];
        }
        for index in (down..maybe.len()).rev() {
            between[index - down] |= between[index] & hanging[index - down];
        }
        self.morphology.dilate(&mut self.rough, 1);
        intersect(&mut self.rough, changed);
        add(&mut self.rough, solid);
    }
}
