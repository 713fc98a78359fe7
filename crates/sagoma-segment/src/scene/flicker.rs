//! Flicker: foreground that keeps changing while its shape does not, such as a lamp or a screen.

use sagoma_core::Mask;

use super::history::{History, Sweep};
use crate::{Blobs, Morphology};

/// A light that is on fills this share of all that it ever does.
const SAME_SHAPE: f32 = 0.9;
/// One that stays on need fill only this share, since noise frays its edge.
const RAGGED_SHAPE: f32 = 0.7;
/// In one mask of this many it may be so near the background's brightness that only parts show.
const ODD_ONE_IN: usize = 7;
/// Less than this share of a light that stays on and flickers is still.
const RESTLESS: f32 = 0.05;
/// It has stopped flickering when more than this share is.
const SETTLED: f32 = 0.5;

#[derive(Clone, Debug, Default)]
pub(super) struct FlickerDetector {
    before: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

impl FlickerDetector {
    /// Brings `flicker` up to date. `still` is the part of the latest mask that has not changed lately.
    pub(super) fn update(
        &mut self,
        (history, sweep): (&History, &Sweep),
        still: &Mask,
        flicker: &mut Mask,
    ) {
        std::mem::swap(flicker, &mut self.before);
        flicker.reset(still.size());
        for place in self.blobs.find(&sweep.all, 0) {
            let (areas, still) = (history.areas(place), still.share_of(place));
            let stays_on = areas.least() > 0.0;
            let whole = if stays_on { RAGGED_SHAPE } else { SAME_SHAPE } * place.area() as f32;
            let partly_on = areas.iter().filter(|&area| area > 0.0 && area < whole).count();
            let keeps_changing = if stays_on { still < RESTLESS } else { areas.repeats() };
            let is_light = partly_on <= areas.iter().len() / ODD_ONE_IN && keeps_changing;
            let has_settled = stays_on && still > SETTLED;
            if is_light || self.before.share_of(place) >= SAME_SHAPE && !has_settled {
                flicker.set_silhouette(place, true);
            }
        }
        self.morphology.dilate(flicker, 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;
    use crate::scene::history;

    #[test]
    fn a_blinking_lamp_flickers_and_a_walker_does_not() {
        let lamp = Rect::new(5, 5, 12, 9);
        let (history, sweep) =
            history::of(|index| mask(&[Rect { x: 40 + 4 * index, ..BODY }, lamp][..1 + index % 2]));
        let mut flicker = mask(&[]);
        FlickerDetector::default().update((&history, &sweep), &mask(&[]), &mut flicker);
        assert_eq!(flicker, mask(&[lamp.grown(1, SIZE)]));
    }
}
