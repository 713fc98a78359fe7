//! Choosing which proposed boxes are worth a run of the network.
//!
//! A box that held nobody is tried again only once its pixels have changed, and ever more seldom.
//! Failed runs are also paid for from a token bucket, so that a pet, rain or a moving camera
//! costs a bounded share of the time.

use std::cmp::Reverse;

use sagoma_core::{Frame, Rect, Timestamp};

use super::change::Thumbnail;
use crate::Pose;

/// Failed runs allowed each second while nobody is followed or somebody is missing, and otherwise.
pub(super) const SEARCHING: f64 = 12.0;
pub(super) const FOLLOWING: f64 = 4.0;
/// The most that can be saved up, and the part of it that may go on what is left of a box beside a
/// known person, which is more often their shadow than someone else.
const BURST: f64 = 24.0;
const BURST_BESIDE: f64 = 8.0;
/// Seconds before a box is tried again: at first, and at most. They double with each failure.
const RETRY_SECONDS: [f64; 2] = [0.15, 2.4];
/// The most rejected boxes remembered.
const MOST_REJECTED: usize = 64;
/// A box shorter than this many pixels shows too little.
const SHORTEST: usize = 20;
/// What is left of a box beside a known person may be another if it has this share of their area.
const LEFT_OVER: f32 = 0.35;

#[derive(Debug, Default)]
pub(super) struct Proposals {
    /// Failed runs that time has not yet paid for.
    debt: f64,
    round: Option<Timestamp>,
    rejected: Vec<Rejected>,
}

#[derive(Debug)]
struct Rejected {
    bounds: Rect,
    thumbnail: Thumbnail,
    time: Timestamp,
    failures: u8,
}

impl Rejected {
    fn wait(&self) -> f64 {
        (RETRY_SECONDS[0] * f64::from(self.failures - 1).exp2()).min(RETRY_SECONDS[1])
    }

    fn is_like(&self, bounds: Rect) -> bool {
        2 * self.bounds.intersection(bounds).area() > self.bounds.area().max(bounds.area())
    }
}

impl Proposals {
    pub(super) fn begin_round(&mut self, time: Timestamp, runs_per_second: f64) {
        let seconds = self.round.replace(time).map_or(0.0, |last| time.seconds_since(last));
        self.debt = (self.debt - seconds * runs_per_second).max(0.0);
    }

    /// A box, or part of one, that nobody explains and that is worth a try: of those that have
    /// failed least often, the largest.
    pub(super) fn next(
        &self,
        frame: &Frame<'_>,
        time: Timestamp,
        proposals: &[Rect],
        poses: &[Pose],
    ) -> Option<Rect> {
        let failed = |bounds| self.rejected.iter().filter(move |last| last.is_like(bounds));
        let is_worth_trying = |bounds: &Rect| {
            self.debt < if proposals.contains(bounds) { BURST } else { BURST_BESIDE }
                && bounds.area() > 0
                && bounds.width.max(bounds.height) >= SHORTEST
                && failed(*bounds).all(|last| {
                    time.seconds_since(last.time) >= last.wait()
                        && last.thumbnail.has_changed(frame)
                })
        };
        let unexplained = proposals.iter().filter_map(|&bounds| {
            poses.iter().try_fold(bounds, |bounds, pose| beside(bounds, pose.bounds))
        });
        let failures = |bounds| failed(bounds).map(|last| last.failures).max();
        unexplained
            .filter(is_worth_trying)
            .min_by_key(|&bounds| (failures(bounds), Reverse(bounds.area())))
    }

    pub(super) fn reject(&mut self, frame: &Frame<'_>, time: Timestamp, bounds: Rect, runs: u64) {
        self.debt += runs.max(1) as f64;
        let earlier = self.rejected.extract_if(.., |rejected| rejected.is_like(bounds));
        let is_recent = |last: &Rejected| time.seconds_since(last.time) < 2.0 * RETRY_SECONDS[1];
        let failures =
            earlier.filter(is_recent).map(|last| last.failures).fold(0, u8::max).saturating_add(1);
        if self.rejected.len() == MOST_REJECTED {
            self.rejected.remove(0);
        }
        let thumbnail = Thumbnail::new(frame, bounds, 16);
        self.rejected.push(Rejected { bounds, thumbnail, time, failures });
    }
}

/// The largest part of a box that lies clear of a person, if it could hold another.
fn beside(bounds: Rect, person: Rect) -> Option<Rect> {
    let both = bounds.intersection(person);
    if both.area() == 0 {
        return Some(bounds);
    }
    let (left, top, right, bottom) = (bounds.x, bounds.y, bounds.right(), bounds.bottom());
    let parts = [
        Rect::from_edges(left, top, both.x, bottom),
        Rect::from_edges(both.right(), top, right, bottom),
        Rect::from_edges(left, top, right, both.y),
        Rect::from_edges(left, both.bottom(), right, bottom),
    ];
    let largest = parts.into_iter().max_by_key(|part| part.area())?;
    (largest.area() as f32 >= LEFT_OVER * person.area().min(bounds.area()) as f32)
        .then_some(largest)
}
