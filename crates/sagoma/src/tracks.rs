//! The recent past of each person in front of one camera, for training windows and for streams.

use std::collections::{BTreeMap, VecDeque};

use sagoma_core::{Detection, FrameBuf, Point, Rect, Sighting, Silhouette, Skeleton, Timestamp};
use sagoma_segment::motion_energy;

use crate::cadence::SHORTEST_WINDOW;
use crate::vision::GreyFrames;

/// Someone unseen for this many seconds is forgotten.
pub(crate) const TRACK_TIMEOUT: f64 = 1.0;
/// Frames closer than this, in seconds, are not observed, which bounds a buffer's length.
const CLOSEST: f64 = 0.012;
/// The longest that a detector repeats someone who moves, in seconds.
const HELD: f64 = 0.15;
/// Heights a second that nobody outruns.
const FASTEST: f32 = 4.0;
/// Heights by which a centroid may wander between frames for no reason.
const JITTER: f32 = 0.05;
/// Heights that differ by less than this share belong to the same whole body.
const SAME_SIZE: f32 = 0.25;

/// What is kept of one person's frames.
pub(crate) trait TrackBuffer {
    fn observe(&mut self, time: Timestamp, sighting: &Sighting<'_>, skeletons: &[Skeleton]);
    fn forget_before(&mut self, time: Timestamp);
}

/// A summary of one frame of a track.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TrackPoint {
    pub(crate) time: Timestamp,
    /// The box of the silhouette.
    pub(crate) bounds: Rect,
    pub(crate) centroid: Point,
    pub(crate) area: usize,
    /// The silhouette's [`motion_energy`].
    pub(crate) energy: f32,
}

pub(crate) struct TrackState<B> {
    pub(crate) buffer: B,
    /// The frames of the longest window.
    points: VecDeque<TrackPoint>,
    /// The first frame since they appeared or jumped.
    first_seen: Timestamp,
    last_seen: Timestamp,
    has_joints: bool,
}

/// The state of each track, by id.
pub(crate) struct Tracks<B> {
    states: BTreeMap<u64, TrackState<B>>,
    /// The seconds of the past that are kept.
    memory: f64,
    scratch: FrameBuf,
}

impl<B: TrackBuffer> Tracks<B> {
    pub(crate) fn new(memory: f64) -> Self {
        Self { states: BTreeMap::new(), memory, scratch: FrameBuf::default() }
    }

    /// Takes the people of the latest frame. A newcomer gets a buffer from `new_buffer`.
    pub(crate) fn update(
        &mut self,
        people: &[Detection],
        frames: &GreyFrames,
        time: Timestamp,
        new_buffer: impl Fn() -> B,
    ) {
        for person in people {
            let Some(silhouette) = &person.silhouette else { continue };
            let state = self.states.entry(person.id).or_insert_with(|| TrackState {
                buffer: new_buffer(),
                points: VecDeque::new(),
                first_seen: time,
                last_seen: time,
                has_joints: false,
            });
            state.last_seen = time;
            if state.points.back().is_some_and(|last| time.seconds_since(last.time) < CLOSEST) {
                continue;
            }
            // Whoever gives joints vouches for the person, and their pixels may be a poor guess.
            let had_joints = std::mem::replace(&mut state.has_joints, !person.skeletons.is_empty());
            if !had_joints && !state.has_joints && state.jumps_to(silhouette, time) {
                state.forget_before(time);
                continue;
            }
            state.forget_before(time.after(-self.memory));
            if state.points.is_empty() {
                state.first_seen = time;
            }
            let others = people.iter().filter(|other| other.id != person.id);
            let sighting = frames.sighting_among(
                silhouette,
                others.map(|other| other.bounds),
                &mut self.scratch,
            );
            state.buffer.observe(time, &sighting, &with_partner(person, people));
            let energy = sighting.frames.map_or(0, |pair| motion_energy(silhouette, &pair)) as f32;
            let (bounds, centroid, area) =
                (silhouette.bounds(), silhouette.centroid(), silhouette.area());
            state.points.push_back(TrackPoint { time, bounds, centroid, area, energy });
        }
        self.states.retain(|_, state| time.seconds_since(state.last_seen) <= TRACK_TIMEOUT);
    }

    /// The state of someone who has been in view for long enough to be judged.
    pub(crate) fn ready(&mut self, id: u64) -> Option<&mut TrackState<B>> {
        self.states.get_mut(&id).filter(|state| state.age() >= SHORTEST_WINDOW)
    }

    /// Those who are remembered, but were not in the frame at `time`.
    pub(crate) fn lost(
        &mut self,
        time: Timestamp,
    ) -> impl Iterator<Item = (u64, &mut TrackState<B>)> {
        let lost = self.states.iter_mut().filter(move |(_, state)| state.last_seen < time);
        lost.map(|(&id, state)| (id, state))
    }

    pub(crate) fn buffers(&mut self) -> impl Iterator<Item = &mut B> {
        self.states.values_mut().map(|state| &mut state.buffer)
    }
}

impl<B: TrackBuffer> TrackState<B> {
    /// Seconds for which they have been in view.
    pub(crate) fn age(&self) -> f64 {
        self.points.back().map_or(0.0, |last| last.time.seconds_since(self.first_seen))
    }

    /// The start of the window of their last `seconds`.
    pub(crate) fn window_start(&self, seconds: f64) -> Timestamp {
        self.points.back().map_or(self.last_seen, |last| last.time).after(-seconds)
    }

    /// The frames of their last `seconds`.
    pub(crate) fn recent(
        &self,
        seconds: f64,
    ) -> impl ExactSizeIterator<Item = &TrackPoint> + Clone {
        let start = self.window_start(seconds);
        self.points.range(self.points.partition_point(|point| point.time < start)..)
    }

    fn forget_before(&mut self, time: Timestamp) {
        self.buffer.forget_before(time);
        self.points.drain(..self.points.partition_point(|point| point.time < time));
    }

    /// Whether the whole body is somewhere that it cannot have reached, as after a cut in the
    /// video. A body that merely gains or loses a part changes size as well.
    fn jumps_to(&self, silhouette: &Silhouette, time: Timestamp) -> bool {
        let Some(last) = self.points.back() else { return false };
        // Someone who lies down is as long as they were tall.
        let length = |bounds: Rect| bounds.width.max(bounds.height) as f32;
        let (to, height) = (silhouette.centroid(), length(last.bounds));
        let whole = (length(silhouette.bounds()) / height - 1.0).abs() < SAME_SIZE;
        let distance = (to.x - last.centroid.x).hypot(to.y - last.centroid.y) / height;
        // A silhouette that is repeated between a detector's rounds is as old as its first frame.
        let repeats = self.recent(HELD).filter(|point| point.centroid == last.centroid);
        let measured = repeats.map(|point| point.time).min().unwrap_or(last.time);
        whole && distance > JITTER + FASTEST * time.seconds_since(measured) as f32
    }
}

/// A person's skeletons, and then that of the nearest other person within reach.
fn with_partner(person: &Detection, people: &[Detection]) -> Vec<Skeleton> {
    let (own, reach) =
        (person.bounds.centre(), person.bounds.height.max(person.bounds.width) as f32);
    let others = people.iter().filter(|other| other.id != person.id && person.skeletons.len() == 1);
    let near = others.filter_map(|other| {
        let gap = (other.bounds.centre().x - own.x).hypot(other.bounds.centre().y - own.y);
        Some((gap, other.skeletons.first().filter(|_| gap < reach)?))
    });
    let partner = near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, skeleton)| skeleton);
    person.skeletons.iter().chain(partner).copied().collect()
}
