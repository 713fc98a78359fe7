//! Uniting the blobs that are pieces of one body.

use std::cmp::Reverse;

use sagoma_core::{Mask, Rect, Run, Silhouette};

use super::person::{Extent, Person};
use crate::Blobs;

/// Only this many of the largest blobs are looked at, which bounds the work for a frame.
const MOST_BLOBS: usize = 128;
/// A blob under this share of the smallest person is speckle, even beside a body.
const SPECKLE_SHARE: f32 = 0.1;
/// A blob under this share of its neighbour's area may be a hand, a foot or a head.
pub(super) const LIMB_SHARE: f32 = 0.25;
/// The widest gap between the pieces of a body, in lengths of the two together.
const WIDEST_GAP: f32 = 0.12;
/// Pieces one above the other share at least this much of the narrower one's width, and less than
/// this much of the shorter one's height.
const STACKED_SHARE: f32 = 0.4;
/// A blob with this much of its box in a person's expected box is part of them.
const INSIDE_SHARE: f32 = 0.75;
/// Pieces of a known person add up to no more than this many times their usual area.
const MOST_GROWTH: f32 = 1.3;

/// Blobs that seem to be one body, or several bodies that touch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Figure {
    pub bounds: Rect,
    pub area: f32,
    /// The known person whom it matches best.
    owner: Option<usize>,
}

impl Figure {
    pub(super) fn extent(&self) -> Extent {
        self.bounds.into()
    }

    /// Whether the smaller `piece` belongs to this figure.
    fn takes(&self, piece: &Self, people: &[Person]) -> bool {
        if self.owner.is_some() && piece.owner.is_some() && self.owner != piece.owner {
            return false;
        }
        let (body, part) = (self.extent(), piece.extent());
        let is_near =
            body.gap(part) < WIDEST_GAP * Extent::from(self.bounds.union(piece.bounds)).length();
        let shared = |axis: usize| body.shared(part, axis) / body.sides[axis].min(part.sides[axis]);
        let is_stacked = shared(0) > STACKED_SHARE && shared(1) < STACKED_SHARE;
        let is_expected = self.owner.or(piece.owner).is_some_and(|owner| {
            let stray = if self.owner.is_some() { part } else { body };
            stray.share_in(people[owner].extent) > INSIDE_SHARE
                && self.area + piece.area < MOST_GROWTH * people[owner].usual_area
        });
        let is_limb = piece.area < LIMB_SHARE * self.area;
        is_expected || is_near && (is_limb || is_stacked || part.share_in(body) > INSIDE_SHARE)
    }
}

/// The figures of one frame.
#[derive(Clone, Debug, Default)]
pub(super) struct Figures {
    pub list: Vec<Figure>,
    blobs: Blobs,
    order: Vec<usize>,
    pieces: Vec<Figure>,
    /// Each run, with the index of its figure.
    runs: Vec<(usize, Run)>,
}

impl Figures {
    /// Finds the figures, largest blob first. Blobs that match different `people` stay apart.
    pub(super) fn gather(&mut self, mask: &Mask, least_area: f32, people: &[Person]) {
        let blobs = self.blobs.find(mask, (SPECKLE_SHARE * least_area).ceil() as usize);
        self.order.clear();
        self.order.extend(0..blobs.len());
        self.order.sort_unstable_by_key(|&index| (Reverse(blobs[index].area()), index));
        self.order.truncate(MOST_BLOBS);
        self.pieces.clear();
        self.pieces.extend(self.order.iter().map(|&index| &blobs[index]).map(|blob| Figure {
            bounds: blob.bounds(),
            area: blob.area() as f32,
            owner: None,
        }));
        for (index, person) in
            people.iter().enumerate().filter(|(_, person)| person.is_established())
        {
            let mismatch = |piece: &Figure| piece.extent().mismatch(person.extent);
            let free = |piece: &&mut Figure| {
                piece.owner.is_none() && piece.extent().gap(person.extent) < 0.0
            };
            let candidates = self.pieces.iter_mut().filter(free);
            let large = candidates.filter(|piece| piece.area > LIMB_SHARE * person.usual_area);
            if let Some(piece) = large.min_by(|a, b| mismatch(a).total_cmp(&mismatch(b))) {
                piece.owner = Some(index);
            }
        }

        self.list.clear();
        self.runs.clear();
        for (piece, &blob) in self.pieces.iter().zip(&self.order) {
            let gap = |index: &usize| self.list[*index].extent().gap(piece.extent());
            let takers =
                (0..self.list.len()).filter(|&index| self.list[index].takes(piece, people));
            let index = takers.min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(self.list.len());
            match self.list.get_mut(index) {
                Some(figure) => {
                    figure.bounds = figure.bounds.union(piece.bounds);
                    (figure.area, figure.owner) =
                        (figure.area + piece.area, figure.owner.or(piece.owner));
                }
                None => self.list.push(*piece),
            }
            self.runs.extend(blobs[blob].runs().iter().map(|&run| (index, run)));
        }
    }

    /// Makes `silhouette` the pixels of one figure.
    pub(super) fn trace(&self, figure: usize, silhouette: &mut Silhouette) {
        silhouette.assign(self.runs.iter().filter(|run| run.0 == figure).map(|run| run.1));
    }
}
