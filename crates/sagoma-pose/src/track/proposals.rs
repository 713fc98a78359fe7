//! Choosing which proposed boxes are worth a run of the network.
//!
//! A box that held nobody is tried again only once its pixels have changed, and ever more seldom.
//! Failed runs are also paid for from a token bucket, so that a pet, rain or a moving camera
//! costs a bounded share of the time.

use sagoma_core::{Frame, Rect, Timestamp};

use super::change::Thumbnail;
use crate::Pose;

/// Failed runs allowed each second, while nobody is followed and while somebody is.
const RUNS_PER_SECOND: [f64; 2] = [12.0, 4.0];
/// The most that can be saved up.
const BURST: f64 = 24.0;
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
    wait: f64,
}

impl Rejected {
    fn is_like(&self, bounds: Rect) -> bool {
        2 * self.bounds.intersection(bounds).area() > self.bounds.area().max(bounds.area())
    }
}

impl Proposals {
    pub(super) fn begin_round(&mut self, time: Timestamp, people: usize) {
        let seconds = self.round.replace(time).map_or(0.0, |last| time.seconds_since(last));
        self.debt = (self.debt - seconds * RUNS_PER_SECOND[usize::from(people > 0)]).max(0.0);
    }

    /// The largest box, or part of one, that nobody explains and that is worth a try.
    pub(super) fn next(
        &self,
        frame: &Frame<'_>,
        time: Timestamp,
        proposals: &[Rect],
        poses: &[Pose],
    ) -> Option<Rect> {
        let is_worth_trying = |bounds: &Rect| {
            self.debt < BURST
                && bounds.area() > 0
                && bounds.width.max(bounds.height) >= SHORTEST
                && self.rejected.iter().filter(|rejected| rejected.is_like(*bounds)).all(|last| {
                    time.seconds_since(last.time) >= last.wait && last.thumbnail.has_changed(frame)
                })
        };
        let unexplained = proposals.iter().filter_map(|&bounds| {
            poses.iter().try_fold(bounds, |bounds, pose| beside(bounds, pose.bounds))
        });
        unexplained.filter(is_worth_trying).max_by_key(|bounds| bounds.area())
    }

    pub(super) fn reject(&mut self, frame: &Frame<'_>, time: Timestamp, bounds: Rect, runs: u64) {
        self.debt += runs.max(1) as f64;
        let earlier = self.rejected.extract_if(.., |rejected| rejected.is_like(bounds));
        let is_recent = |last: &Rejected| time.seconds_since(last.time) < 2.0 * RETRY_SECONDS[1];
        let wait =
            earlier.filter(is_recent).map(|last| 2.0 * last.wait).fold(RETRY_SECONDS[0], f64::max);
        if self.rejected.len() == MOST_REJECTED {
            self.rejected.remove(0);
        }
        let thumbnail = Thumbnail::new(frame, bounds, 16);
        self.rejected.push(Rejected { bounds, thumbnail, time, wait: wait.min(RETRY_SECONDS[1]) });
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
