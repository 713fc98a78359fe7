//! The state of one track.

use sagoma_core::{Frame, Joint, Point, Rect, Skeleton, Timestamp};

use super::change::Thumbnail;
use crate::estimator::CONVINCING;
use crate::region::distance;
use crate::{Pose, Region};

/// Seconds between estimates for someone who does not move.
const STILL_SECONDS: f64 = 1.0;
/// Seconds between looks for someone who is out of sight.
const LOOK_SECONDS: f64 = 0.2;
/// Seconds of unconvincing poses after which other orientations are tried.
const DOUBT_SECONDS: f64 = 0.7;
/// The time constant of the velocity, in seconds.
const VELOCITY_SECONDS: f32 = 0.25;
/// The time constant of the appearance, in seconds.
const APPEARANCE_SECONDS: f32 = 2.0;
/// Someone out of sight is taken to keep their pace for this many seconds.
const COASTING_SECONDS: f32 = 1.0;
/// How far from where they are expected a person may be, in sides of their region: at once, and
/// for each second out of sight.
const GATE: [f32; 2] = [0.5, 0.5];
/// A difference in colour of this many levels counts as much as a shift of one side.
const COLOUR_LEVELS: f32 = 150.0;
/// A track ends after this many seconds with no support from motion, a proposal or the detector,
/// unless the network is sure of it. It has slid on to something that is only like a person.
const UNSUPPORTED_SECONDS: f64 = 3.0;
const SURE: f32 = 0.98;
/// Cells along each side of the thumbnail that shows whether a person has moved.
const CELLS: usize = 24;

#[derive(Debug)]
pub(super) struct Person {
    pub id: u64,
    pub pose: Pose,
    /// The latest round that had them.
    pub seen: Timestamp,
    pub is_in_view: bool,
    /// Of the hips, in pixels a second.
    velocity: Point,
    appearance: Appearance,
    /// When the network last looked for them.
    looked: Timestamp,
    /// Their box when their pose was last estimated.
    thumbnail: Thumbnail,
    supported: Timestamp,
    /// When their pose was last convincing, or last compared with others.
    verified: Timestamp,
}

impl Person {
    pub(super) fn new(
        id: u64,
        frame: &Frame<'_>,
        time: Timestamp,
        pose: Pose,
        look: Appearance,
    ) -> Self {
        Self {
            id,
            thumbnail: thumbnail(frame, &pose),
            pose,
            seen: time,
            is_in_view: true,
            velocity: Point::default(),
            appearance: look,
            looked: time,
            supported: time,
            verified: time,
        }
    }

    pub(super) fn expected_region(&self, time: Timestamp) -> Region {
        let seconds = (time.seconds_since(self.seen) as f32).min(COASTING_SECONDS);
        let (Point { x, y }, velocity) = (self.pose.region.centre, self.velocity);
        let centre = Point { x: x + velocity.x * seconds, y: y + velocity.y * seconds };
        Region { centre, ..self.pose.region }
    }

    /// Whether their last pose still holds. A change counts as support.
    pub(super) fn is_still(&mut self, frame: &Frame<'_>, time: Timestamp) -> bool {
        let has_moved = self.thumbnail.has_changed(frame);
        if has_moved {
            self.supported = time;
        }
        !has_moved && time.seconds_since(self.looked) < STILL_SECONDS
    }

    /// Whether their poses have been unconvincing for long enough to try turning the region. A
    /// track that starts the wrong way up stays so otherwise.
    pub(super) fn doubts(&mut self, pose: &Pose, time: Timestamp) -> bool {
        let is_weak = pose.confidence.is_some_and(|confidence| confidence < CONVINCING);
        let is_due = time.seconds_since(self.verified) >= DOUBT_SECONDS;
        if is_due || !is_weak {
            self.verified = time;
        }
        is_weak && is_due
    }

    /// Whether it is time to look again for someone out of sight.
    pub(super) fn takes_another_look(&mut self, time: Timestamp) -> bool {
        let is_due = time.seconds_since(self.looked) >= LOOK_SECONDS;
        if is_due {
            self.looked = time;
        }
        is_due
    }

    /// How badly a pose fits this track, if it can be theirs at all.
    pub(super) fn cost(&self, time: Timestamp, pose: &Pose, look: &Appearance) -> Option<f32> {
        let (expected, found) = (self.expected_region(time), pose.region);
        let shift = distance(expected.centre, found.centre) / expected.side.max(found.side);
        let scaling = (expected.side / found.side).ln().abs() / 4.0;
        let cost = shift + scaling + self.appearance.distance(look) / COLOUR_LEVELS;
        let unseen = time.seconds_since(self.seen) as f32;
        (shift + scaling < GATE[0] + GATE[1] * unseen).then_some(cost)
    }

    pub(super) fn observe(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        pose: Pose,
        look: Appearance,
    ) {
        let seconds = time.seconds_since(self.seen) as f32;
        let share = |constant: f32| 1.0 - (-seconds / constant).exp();
        let (from, to) = (self.pose.region.centre, pose.region.centre);
        self.velocity.x += share(VELOCITY_SECONDS) * ((to.x - from.x) / seconds - self.velocity.x);
        self.velocity.y += share(VELOCITY_SECONDS) * ((to.y - from.y) / seconds - self.velocity.y);
        self.appearance.approach(&look, share(APPEARANCE_SECONDS));
        // A pose that was only repeated keeps its thumbnail, so that slow motion adds up.
        if pose.skeleton != self.pose.skeleton || time.seconds_since(self.looked) >= STILL_SECONDS {
            (self.thumbnail, self.looked) = (thumbnail(frame, &pose), time);
        }
        (self.pose, self.seen, self.is_in_view) = (pose, time, true);
    }

    pub(super) fn find_support(&mut self, time: Timestamp, proposals: &[Rect], faces: &[Region]) {
        let bounds = self.pose.bounds;
        if self.pose.presence > SURE
            || proposals.iter().any(|other| 4 * other.intersection(bounds).area() > bounds.area())
            || faces.iter().any(|&face| is_same_place(face, self.pose.region))
        {
            self.supported = time;
        }
    }

    pub(super) fn is_alive(&self, time: Timestamp, hidden_seconds: f32) -> bool {
        time.seconds_since(self.seen) <= hidden_seconds.into()
            && (!self.is_in_view || time.seconds_since(self.supported) <= UNSUPPORTED_SECONDS)
    }
}

/// Whether two regions are centred on the same hips.
pub(super) fn is_same_place(a: Region, b: Region) -> bool {
    distance(a.centre, b.centre) < 0.15 * a.side.min(b.side)
}

fn thumbnail(frame: &Frame<'_>, pose: &Pose) -> Thumbnail {
    let margin = pose.bounds.width.max(pose.bounds.height) / 16;
    Thumbnail::new(frame, pose.bounds.grown(margin, frame.size()), CELLS)
}

/// The mean colours of the torso and of the thighs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Appearance([f32; 6]);

impl Appearance {
    pub(super) fn of(frame: &Frame<'_>, skeleton: &Skeleton) -> Self {
        use Joint::*;
        const STEPS: [f32; 7] = [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8];
        let size = frame.size();
        let colour = |lines: [(Joint, Joint); 2]| {
            let mut mean = [0.0; 3];
            for (from, to) in
                lines.map(|(from, to)| (skeleton[from].position, skeleton[to].position))
            {
                for step in STEPS {
                    let x = ((from.x + step * (to.x - from.x)) as usize).min(size.width - 1);
                    let y = ((from.y + step * (to.y - from.y)) as usize).min(size.height - 1);
                    for (mean, level) in mean.iter_mut().zip(frame.rgb(x, y)) {
                        *mean += f32::from(level) / (2 * STEPS.len()) as f32;
                    }
                }
            }
            mean
        };
        let [a, b, c] = colour([(LeftShoulder, RightHip), (RightShoulder, LeftHip)]);
        let [d, e, f] = colour([(LeftHip, LeftKnee), (RightHip, RightKnee)]);
        Self([a, b, c, d, e, f])
    }

    /// The mean difference, in levels.
    fn distance(&self, other: &Self) -> f32 {
        self.0.iter().zip(other.0).map(|(a, b)| (a - b).abs()).sum::<f32>() / 6.0
    }

    fn approach(&mut self, other: &Self, share: f32) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += share * (other - *own));
    }
}
