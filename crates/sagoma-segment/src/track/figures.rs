//! Uniting the blobs that are pieces of one body.

use std::cmp::Reverse;

use sagoma_core::{Mask, Rect, Run, Silhouette};

use super::extent::Extent;
use super::person::Person;
use crate::Blobs;

/// Only this many of the largest blobs are looked at, which bounds the work for a frame.
const MOST_BLOBS: usize = 128;
/// Times that the pieces are gone through.
const PASSES: usize = 2;
/// A blob under this share of its neighbour's area may be a hand, a foot or a head.
pub(super) const LIMB_SHARE: f32 = 0.25;
/// The widest gap between the pieces of a body, in lengths of the two together.
const WIDEST_GAP: f32 = 0.12;
/// Pieces one above the other share at least this much of the narrower one's width, and less than
/// this much of the shorter one's height.
const STACKED_SHARE: f32 = 0.4;
/// A blob with this much of its box in a person's expected box is part of them.
const INSIDE_SHARE: f32 = 0.75;
/// The widest gap between pieces of which neither is a whole person: a torso between two arms.
const WIDEST_LIMB_GAP: f32 = 0.3;
/// Upright pieces side by side are one person only across a gap this narrow, as their legs are.
const NARROW_GAP: f32 = 0.05;
/// Someone standing is at least this many times as high as wide.
const UPRIGHT: f32 = 1.8;
/// Their mean width is at least this share of their height. That of a limb or an edge is less.
const STOUT: f32 = 0.12;
/// Of two people side by side, the shorter has at least this share of the other's height.
const LIKE_HEIGHT: f32 = 0.5;

/// Whether `area` pixels in a box have the shape of someone standing.
pub(super) fn is_upright(extent: Extent, area: f32) -> bool {
    let [width, height] = extent.sides;
    height >= UPRIGHT * width && area >= STOUT * height * height
}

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

    pub(super) fn is_known(&self) -> bool {
        self.owner.is_some()
    }

    pub(super) fn is_upright(&self) -> bool {
        is_upright(self.extent(), self.area)
    }

    /// Whether the two look like people who stand next to each other.
    fn stands_beside(&self, other: &Self) -> bool {
        let (a, b, both) = (self.extent(), other.extent(), self.bounds.union(other.bounds));
        self.is_upright()
            && other.is_upright()
            && a.sides[1].min(b.sides[1]) > LIKE_HEIGHT * both.height as f32
            && a.overlap(b, 0) < STACKED_SHARE
            && !is_upright(both.into(), self.area + other.area)
    }

    fn absorb(&mut self, piece: &Self, people: &[Person]) {
        let owners = [self.owner, piece.owner].into_iter().flatten();
        self.owner = owners.min_by_key(|&owner| (!people[owner].is_whole(), people[owner].id));
        (self.bounds, self.area) = (self.bounds.union(piece.bounds), self.area + piece.area);
    }

    /// Whether the smaller `piece` belongs to this figure.
    fn takes(&self, piece: &Self, people: &[Person]) -> bool {
        let owners = [self.owner, piece.owner].map(|owner| owner.map(|owner| &people[owner]));
        let whole = owners.iter().flatten().filter(|owner| owner.is_whole()).count();
        let (body, part) = (self.extent(), piece.extent());
        let gap = body.gap(part) / Extent::from(self.bounds.union(piece.bounds)).length();
        let is_stacked =
            body.overlap(part, 0) > STACKED_SHARE && body.overlap(part, 1) < STACKED_SHARE;
        if whole == 2 || gap > WIDEST_LIMB_GAP {
            return false;
        }
        let is_expected = owners.into_iter().zip([part, body]).any(|(owner, stray)| {
            owner.is_some_and(|owner| stray.share_in(owner.envelope) > INSIDE_SHARE)
        });
        let is_limb = piece.area < LIMB_SHARE * self.area;
        if gap < WIDEST_GAP && (is_limb || is_stacked || part.share_in(body) > INSIDE_SHARE) {
            true
        } else if self.stands_beside(piece) {
            is_expected && gap < NARROW_GAP
        } else {
            is_expected || whole == 0 && (gap < WIDEST_GAP || !self.is_upright())
        }
    }
}

/// The figures of one frame.
#[derive(Clone, Debug, Default)]
pub(super) struct Figures {
    pub list: Vec<Figure>,
    blobs: Blobs,
    order: Vec<usize>,
    pieces: Vec<Figure>,
    /// For each piece, the index of its figure.
    labels: Vec<usize>,
    /// Each run, with the index of its figure.
    runs: Vec<(usize, Run)>,
}

impl Figures {
    /// Finds the figures, largest blob first. Blobs under `least_area` are left out.
    pub(super) fn gather(&mut self, mask: &Mask, least_area: f32, people: &[Person]) {
        let blobs = self.blobs.find(mask, least_area.ceil() as usize);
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
        let by_rank = [true, false].into_iter().flat_map(|is_whole| {
            let ranked = move |(_, person): &(usize, &Person)| {
                person.id.is_some() && person.is_whole() == is_whole
            };
            people.iter().enumerate().filter(ranked)
        });
        for (index, person) in by_rank {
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

        // A figure that has grown may reach pieces that it did not before.
        self.list.clone_from(&self.pieces);
        self.labels.clear();
        self.labels.extend(0..self.list.len());
        for _ in 0..PASSES {
            let mut index = 1;
            while index < self.list.len() {
                let piece = self.list[index];
                let gap = |taker: &usize| self.list[*taker].extent().gap(piece.extent());
                let takers = (0..index).filter(|&taker| self.list[taker].takes(&piece, people));
                let Some(taker) = takers.min_by(|a, b| gap(a).total_cmp(&gap(b))) else {
                    index += 1;
                    continue;
                };
                self.list[taker].absorb(&piece, people);
                self.list.remove(index);
                for label in &mut self.labels {
                    *label =
                        if *label == index { taker } else { *label - usize::from(*label > index) };
                }
            }
        }
        self.runs.clear();
        for (&label, &blob) in self.labels.iter().zip(&self.order) {
            self.runs.extend(blobs[blob].runs().iter().map(|&run| (label, run)));
        }
    }

    /// Makes `silhouette` the pixels of one figure.
    pub(super) fn trace(&self, figure: usize, silhouette: &mut Silhouette) {
        silhouette.assign(self.runs.iter().filter(|run| run.0 == figure).map(|run| run.1));
    }
}
