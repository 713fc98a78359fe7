//! Motion envelopes, for someone in the background who cannot be told from the clutter behind them.
//!
//! Their limbs make foreground that comes and goes in one place. The envelope is the region that
//! the limbs sweep, with the gaps between them closed.

use sagoma_core::{Mask, Rect, Silhouette, Size};

use super::tallest_person;
use crate::layout::usual_area;
use crate::scene::history::{History, Sweep};
use crate::{Blobs, Morphology};

/// People are taken to be up to this many times as tall as the largest sweep.
const BODY_TO_SWEEP: usize = 4;
/// Gaps are closed up to a radius of that height over this: a torso between two arms.
const CLOSING_DIVISOR: usize = 9;
/// The envelope is dilated by that height over this, so that a hand-sized region reaches the
/// tracker's least area.
const MARGIN_DIVISOR: usize = 50;
/// A limb covers at least this share of the frame at its best.
const LEAST_LIMB: f32 = 0.0004;
/// It sweeps at least this share in one piece.
const LEAST_SWEEP: f32 = 0.0006;
/// Something that never covers this share of the frame may be a hand, however steady its area.
const HAND: f32 = 0.003;
/// A body that is seen whole never shrinks to this share of its largest area.
const STEADY_SHARE: f32 = 0.5;
/// An envelope ends once what moves in it keeps this share.
const RECOVERED_SHARE: f32 = 0.75;
/// On the spot, this share of what is swept is swept in both halves of the time. An envelope goes on
/// with half as much.
const SAME_PLACE: f32 = 0.4;

/// Whether envelopes may start. Those that there are go on either way.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NewEnvelopes {
    Allowed,
    Refused,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct EnvelopeFinder {
    before: Mask,
    sweep: Sweep,
    margin: Mask,
    places: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

impl EnvelopeFinder {
    /// Brings `envelopes` up to date. None holds any `flicker`.
    pub(crate) fn update(
        &mut self,
        (history, sweep): (&History, &Sweep),
        flicker: &Mask,
        new: NewEnvelopes,
        envelopes: &mut Mask,
    ) {
        let size = envelopes.size();
        std::mem::swap(envelopes, &mut self.before);
        envelopes.reset(size);
        if sweep.all.is_empty() || new == NewEnvelopes::Refused && self.before.is_empty() {
            return;
        }
        self.sweep.all.clone_from(&sweep.all);
        self.blobs.remove_specks(&mut self.sweep.all, usual_area(LEAST_SWEEP, size) as usize);
        for (own, half) in self.sweep.halves.iter_mut().zip(&sweep.halves) {
            own.clone_from(half);
            own.intersect_with(&self.sweep.all);
        }
        let Some(tallest) =
            tallest_person(self.blobs.find(&self.sweep.all, 0), BODY_TO_SWEEP, size)
        else {
            return;
        };
        self.close_gaps(size, tallest);
        for place in self.blobs.find(&self.places, 0) {
            let is_known = self.before.share_of(place) > 0.5;
            let may_start = new == NewEnvelopes::Allowed && is_inside(place, size);
            if (is_known || may_start)
                && holds_limbs(place, (history, &self.sweep), is_known)
                && flicker.count_in(place) == 0
            {
                envelopes.set_silhouette(place, true);
            }
        }
    }

    /// Makes the places the closing of the sweep and the earlier envelopes, with a margin.
    fn close_gaps(&mut self, size: Size, tallest: usize) {
        let Self { before, sweep, margin, places, morphology, .. } = self;
        places.clone_from(&sweep.all);
        places.union_with(before);
        morphology.dilate(places, tallest / CLOSING_DIVISOR);
        // The gap between a body and the edge of the frame is not one to close.
        let Size { width, height } = size;
        for (x, y) in [(0, 0), (width - 1, height - 1)] {
            places.set_rect(Rect::new(x, 0, 1, height), false);
            places.set_rect(Rect::new(0, y, width, 1), false);
        }
        morphology.erode(places, tallest / CLOSING_DIVISOR);
        margin.clone_from(&sweep.all);
        morphology.dilate(margin, tallest / MARGIN_DIVISOR);
        places.union_with(margin);
    }
}

/// Passers-by and traffic come from the sides, and trees reach the top.
fn is_inside(place: &Silhouette, size: Size) -> bool {
    let bounds = place.bounds();
    bounds.x.min(bounds.y) > 0 && bounds.right() < size.width && bounds.width < size.height
}

/// Whether the foreground in `place` stays on the spot, and comes and goes as limbs do.
fn holds_limbs(place: &Silhouette, (history, sweep): (&History, &Sweep), is_known: bool) -> bool {
    let [ever, early, late] =
        [&sweep.all, &sweep.halves[0], &sweep.halves[1]].map(|mask| mask.count_in(place) as f32);
    let in_both = early + late - ever;
    if in_both <= if is_known { SAME_PLACE / 2.0 } else { SAME_PLACE } * ever {
        return false;
    }
    let (areas, size) = (history.areas(place), sweep.all.size());
    let steady = if is_known { RECOVERED_SHARE } else { STEADY_SHARE };
    let is_hand = areas.most() < usual_area(HAND, size) && 2.0 * in_both > ever;
    (is_known || areas.repeats())
        && areas.most() > usual_area(LEAST_LIMB, size)
        && (areas.least() < steady * areas.most() || is_hand)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;
    use crate::scene::history;

    fn envelopes(new: NewEnvelopes, masks: impl Fn(usize) -> Mask) -> Mask {
        let ((history, sweep), mut found) = (history::of(masks), mask(&[]));
        EnvelopeFinder::default().update((&history, &sweep), &mask(&[]), new, &mut found);
        found
    }

    #[test]
    fn two_arms_enclose_a_torso_and_a_walker_has_none() {
        let arms = [Rect::new(40, 50, 20, 8), Rect::new(80, 50, 20, 8)];
        let waving = |index: usize| mask(&arms[..index % 2 * 2]);
        assert!(envelopes(NewEnvelopes::Allowed, waving).get(70, 54));
        assert!(envelopes(NewEnvelopes::Refused, waving).is_empty());
        let walking = |index: usize| mask(&[Rect { x: 20 + 5 * index, ..BODY }]);
        assert!(envelopes(NewEnvelopes::Allowed, walking).is_empty());
    }
}
