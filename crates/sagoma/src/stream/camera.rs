//! The people in front of one camera, each with a trail of recent frames.

use sagoma_core::{Frame, Mask, Point, Rect, Silhouette, Timestamp};
use sagoma_segment::Tracker;

use super::SHORTEST_WINDOW;
use crate::head::Trail;
use crate::method::Verdict;
use crate::vision::Eye;
use crate::{Error, Input, Model, Vision};

/// Frames closer than this, in seconds, are not observed, which bounds the length of a trail.
const CLOSEST: f64 = 0.012;
/// Heights a second that nobody outruns.
const FASTEST: f32 = 4.0;
/// Heights by which a centroid may wander between frames for no reason.
const JITTER: f32 = 0.05;
/// Heights that differ by less than this share belong to the same whole body.
const SAME_SIZE: f32 = 0.25;

pub(super) struct Camera {
    eye: Eye,
    tracker: Tracker,
    followed: Vec<Followed>,
    latest: Option<Timestamp>,
}

pub(super) struct Followed {
    id: u64,
    trail: Box<dyn Trail>,
    /// The first and the latest frame observed.
    seen: Option<(Timestamp, Timestamp)>,
    area: usize,
    input: Input,
    centroid: Point,
    pub(super) bounds: Rect,
    /// Whether they have pixels of their own in the latest frame.
    pub(super) visible: bool,
}

impl Camera {
    pub(super) fn new(vision: &Vision) -> Result<Self, Error> {
        let tracker = vision.tracker()?;
        Ok(Self { eye: Eye::new(vision), tracker, followed: Vec::new(), latest: None })
    }

    pub(super) fn see(
        &mut self,
        model: &Model,
        frame: &Frame<'_>,
        time: Timestamp,
    ) -> Result<(), Error> {
        self.eye.see(frame, time)?;
        self.latest = Some(time);
        let tracks = self.tracker.update(self.eye.mask(), time);
        self.followed.retain(|followed| tracks.iter().any(|track| track.id == followed.id));
        for track in tracks {
            let known = self.followed.iter().position(|followed| followed.id == track.id);
            let index = known.unwrap_or_else(|| {
                let (id, trail, bounds) = (track.id, model.windows.trail(), Rect::default());
                let new = Followed {
                    id,
                    trail,
                    seen: None,
                    area: 0,
                    input: Input::Auto,
                    centroid: Point::default(),
                    bounds,
                    visible: false,
                };
                self.followed.push(new);
                self.followed.len() - 1
            });
            let (followed, silhouette) = (&mut self.followed[index], &track.silhouette);
            (followed.area, followed.visible) = (silhouette.area(), !silhouette.is_empty());
            followed.input = self.eye.input();
            let due = followed.seen.is_none_or(|(_, last)| time.seconds_since(last) >= CLOSEST);
            if followed.visible && due {
                if followed.leaps_to(silhouette, time) {
                    followed.trail.forget_before(time);
                    followed.seen = None;
                    continue;
                }
                (followed.bounds, followed.centroid) = (silhouette.bounds(), silhouette.centroid());
                followed.seen = Some((followed.seen.map_or(time, |(first, _)| first), time));
                followed.trail.forget_before(time.after(-model.cadence.longest()));
                followed.trail.observe(time, &self.eye.sighting(silhouette));
            }
        }
        Ok(())
    }

    pub(super) fn mask(&self) -> &Mask {
        self.eye.mask()
    }

    pub(super) fn heard_since(&self, time: Timestamp) -> bool {
        self.latest.is_some_and(|latest| latest >= time)
    }

    pub(super) fn tracks(&self) -> impl Iterator<Item = u64> {
        self.followed.iter().map(|followed| followed.id)
    }

    /// The track with that id, or else the largest.
    pub(super) fn find(&self, id: Option<u64>) -> Option<&Followed> {
        let wanted = self.followed.iter().filter(|followed| id.is_none_or(|id| id == followed.id));
        wanted.max_by_key(|followed| followed.area)
    }
}

impl Followed {
    /// Whether the whole body is somewhere that it cannot have reached, as after a cut in the
    /// video. A body that merely gains or loses a part changes size as well.
    fn leaps_to(&self, silhouette: &Silhouette, time: Timestamp) -> bool {
        let Some((_, last)) = self.seen else { return false };
        let (to, height) = (silhouette.centroid(), self.bounds.height as f32);
        let whole = (silhouette.bounds().height as f32 / height - 1.0).abs() < SAME_SIZE;
        let distance = (to.x - self.centroid.x).hypot(to.y - self.centroid.y) / height;
        whole && distance > JITTER + FASTEST * time.seconds_since(last) as f32
    }

    /// Seconds for which they have been in view.
    pub(super) fn age(&self) -> f64 {
        self.seen.map_or(0.0, |(first, last)| last.seconds_since(first))
    }

    /// The verdict on their last `seconds`, or on as much as has been seen if that is enough.
    pub(super) fn judge(&self, model: &Model, seconds: f64) -> Result<Option<Verdict>, Error> {
        let Some((_, last)) = self.seen.filter(|_| self.age() >= SHORTEST_WINDOW) else {
            return Ok(None);
        };
        let verdict = self.trail.judge(last.after(-seconds))?;
        Ok(verdict.map(|verdict| model.allowing_for(self.input, verdict)))
    }
}
