//! What the last two seconds of masks show, and no single one can.
//!
//! Foreground that comes and goes in one place is either a light that flickers, whose shape never
//! changes, or the limbs of a resident who could not be told from the clutter behind them. The
//! first is silenced. The second gets a *haunt*: the region that the limbs sweep, with the gaps
//! between them closed.

use sagoma_core::{Mask, Silhouette, Size};
use serde::{Deserialize, Serialize};

use super::sets::{add, clear_border, copy, count_in, intersect, paint, share_in};
use crate::{Blobs, Morphology};

/// Masks kept, one for each review.
pub(super) const LENGTH: usize = 16;
/// Fewer masks than this cannot show a repetition.
const FEWEST_MASKS: usize = 4;
/// Gaps are closed up to a radius of the frame's height over this: a torso between two arms.
const CLOSING_DIVISOR: usize = 9;
/// A limb covers at least this share of the frame at its best.
const LEAST_LIMB: f32 = 0.0004;
/// Something that never covers this share of the frame may be a hand, however steady its area.
const HAND: f32 = 0.003;
/// A haunt has a margin of the frame's height over this, so that even a hand's is worth a track.
const MARGIN_DIVISOR: usize = 50;
/// It sweeps at least this share of the frame in one piece.
const LEAST_SWEEP: f32 = 0.0006;

/// A body that is seen whole never shrinks to this share of its largest area.
const STEADY_SHARE: f32 = 0.5;
/// A haunt ends once what moves in it keeps this share.
const RECOVERED_SHARE: f32 = 0.75;
/// The area must rise and fall by this many times its range: more than one coming and going.
const REPEATS: f32 = 2.5;
/// On the spot, this share of what is swept is swept in both halves of the time. A haunt goes on
/// with half as much.
const SAME_PLACE: f32 = 0.4;
/// A light that is on fills this share of all that it ever does.
const SAME_SHAPE: f32 = 0.9;
/// In one mask of this many it may be so near the background's brightness that only parts show.
const ODD_ONE_IN: usize = 7;
/// Less than this share of a light that stays on and flickers is still.
const RESTLESS: f32 = 0.05;
/// Such a light need fill only this share, since noise frays its edge.
const RAGGED_SHAPE: f32 = 0.7;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct History {
    /// Up to [`LENGTH`], the oldest first.
    masks: Vec<Mask>,
    pub haunts: Mask,
    pub flicker: Mask,
}

/// Buffers for [`History::study`].
#[derive(Clone, Debug, Default)]
pub(super) struct Study {
    /// All that the earlier and the later half of the masks cover.
    halves: [Mask; 2],
    swept: Mask,
    swept_wide: Mask,
    places: Mask,
    old_haunts: Mask,
    old_flicker: Mask,
    blobs: Blobs,
    morphology: Morphology,
}

/// Whether new haunts may start.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Residents {
    Possible,
    RuledOut,
}

/// How much of one place each mask covers.
struct Areas {
    each: [f32; LENGTH],
    count: usize,
}

impl Areas {
    fn of(place: &Silhouette, masks: &[Mask]) -> Self {
        let area = |index: usize| masks.get(index).map_or(0.0, |mask| area_in(place, mask));
        Self { each: std::array::from_fn(area), count: masks.len() }
    }

    fn iter(&self) -> impl Iterator<Item = f32> {
        self.each[..self.count].iter().copied()
    }

    fn most(&self) -> f32 {
        self.iter().fold(0.0, f32::max)
    }

    fn least(&self) -> f32 {
        self.iter().fold(f32::MAX, f32::min)
    }

    fn repeats(&self) -> bool {
        let travel: f32 = self.iter().zip(self.iter().skip(1)).map(|(a, b)| (a - b).abs()).sum();
        travel > REPEATS * (self.most() - self.least())
    }
}

fn area_in(place: &Silhouette, mask: &Mask) -> f32 {
    count_in(place.runs().iter().copied(), mask) as f32
}

impl History {
    pub(super) fn new(size: Size) -> Self {
        Self {
            masks: Vec::with_capacity(LENGTH),
            haunts: Mask::new(size),
            flicker: Mask::new(size),
        }
    }

    pub(super) fn fits(&self, size: Size) -> bool {
        let mut all = self.masks.iter().chain([&self.haunts, &self.flicker]);
        self.masks.len() <= LENGTH && all.all(|mask| mask.size() == size)
    }

    /// Forgets the masks, unless they show a haunt. Samples from all over a clip would otherwise mix
    /// with the masks of its start, and a walker's whole path could pass for one place.
    pub(super) fn rewind(&mut self) {
        if self.haunts.is_empty() {
            self.masks.clear();
        }
    }

    /// Starts again, because the background has changed.
    pub(super) fn forget(&mut self) {
        self.masks.clear();
        self.haunts.words_mut().fill(0);
    }

    pub(super) fn record(&mut self, foreground: &Mask) {
        let mut mask =
            if self.masks.len() == LENGTH { self.masks.remove(0) } else { Mask::default() };
        copy(&mut mask, foreground);
        self.masks.push(mask);
    }

    /// Brings the haunts and the flicker up to date. `still` is the part of the latest mask that
    /// has not changed lately.
    pub(super) fn study(&mut self, still: &Mask, residents: Residents, study: &mut Study) {
        let Study { halves, swept, swept_wide, places, old_haunts, old_flicker, blobs, morphology } =
            study;
        let size = still.size();
        if self.masks.len() < FEWEST_MASKS {
            return;
        }
        for (half, masks) in halves.iter_mut().zip(self.masks.chunks(self.masks.len().div_ceil(2)))
        {
            half.reset(size);
            masks.iter().for_each(|mask| add(half, mask));
        }
        copy(swept, &halves[0]);
        add(swept, &halves[1]);

        std::mem::swap(&mut self.flicker, old_flicker);
        self.flicker.reset(size);
        for place in blobs.find(swept, 0) {
            let areas = Areas::of(place, &self.masks);
            let stays_on = areas.least() > 0.0;
            let whole = if stays_on { RAGGED_SHAPE } else { SAME_SHAPE } * place.area() as f32;
            let partly_on = areas.iter().filter(|&area| area > 0.0 && area < whole).count();
            let keeps_changing =
                if stays_on { share_in(place, still) < RESTLESS } else { areas.repeats() };
            let is_light = partly_on <= areas.count / ODD_ONE_IN && keeps_changing;
            let has_settled = stays_on && share_in(place, still) > STEADY_SHARE;
            if is_light || share_in(place, old_flicker) >= SAME_SHAPE && !has_settled {
                paint(place, &mut self.flicker);
            }
        }
        morphology.dilate(&mut self.flicker, 1);

        std::mem::swap(&mut self.haunts, old_haunts);
        self.haunts.reset(size);
        if residents == Residents::RuledOut && old_haunts.is_empty() {
            return;
        }

        blobs.remove_specks(swept, (LEAST_SWEEP * size.area() as f32) as usize);

        for half in &mut *halves {
            intersect(half, swept);
        }
        copy(swept_wide, swept);
        copy(places, swept);
        add(places, old_haunts);
        morphology.dilate(places, size.height / CLOSING_DIVISOR);
        // The gap between a body and the edge of the frame is not one to close.
        clear_border(places);
        morphology.erode(places, size.height / CLOSING_DIVISOR);
        morphology.dilate(swept_wide, size.height / MARGIN_DIVISOR);
        add(places, swept_wide);
        for place in blobs.find(places, 0) {
            let (areas, bounds) = (Areas::of(place, &self.masks), place.bounds());
            let is_known = share_in(place, old_haunts) > 0.5;
            let ever = area_in(place, swept);
            let in_both = area_in(place, &halves[0]) + area_in(place, &halves[1]) - ever;
            let is_on_the_spot = if is_known {
                in_both > SAME_PLACE / 2.0 * ever
            } else {
                // Passers-by and traffic come from the sides, and trees reach the top.
                let is_inside = bounds.x.min(bounds.y) > 0
                    && bounds.right() < size.width
                    && bounds.width < size.height;
                residents == Residents::Possible
                    && is_inside
                    && in_both > SAME_PLACE * ever
                    && areas.repeats()
            };
            let steady = if is_known { RECOVERED_SHARE } else { STEADY_SHARE };
            let is_hand = areas.most() < HAND * size.area() as f32 && 2.0 * in_both > ever;
            let is_limbs = areas.most() > LEAST_LIMB * size.area() as f32
                && (areas.least() < steady * areas.most() || is_hand);
            if is_on_the_spot && is_limbs && area_in(place, &self.flicker) == 0.0 {
                paint(place, &mut self.haunts);
            }
        }
    }
}
