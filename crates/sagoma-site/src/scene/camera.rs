//! What a scene knows of one camera.

use std::time::Instant;

use sagoma::{Rect, Size};

use crate::metrics::{self, Metric};
use crate::mqtt::CameraState;
use crate::{Activity, CameraSpec};

/// Whether a camera gives frames.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Presence {
    /// It has given none yet.
    Awaited,
    Online,
    /// It has been reported offline, under this id.
    Offline(String),
    Ended,
}

pub(super) struct Camera {
    pub(super) presence: Presence,
    /// When it last gave scores, or began to be waited for.
    pub(super) heard: Instant,
    /// Why it dropped out, if that is known.
    pub(super) cause: Option<String>,
    pub(super) live: bool,
    pub(super) working: Size,
    pub(super) stored: Size,
    /// The id and the box of each person in its latest scores.
    pub(super) people: Vec<(u64, Rect)>,
    pub(super) published: Option<CameraState>,
    pub(super) online: Metric,
}

impl Camera {
    pub(super) fn new(spec: &CameraSpec) -> Self {
        let (working, stored, people, cause, published) = Default::default();
        let online = metrics::ONLINE.with(&[("camera", &spec.name)]);
        let (presence, heard) = (Presence::Awaited, Instant::now());
        Self { presence, heard, cause, live: false, working, stored, people, published, online }
    }

    /// Gives an activity this box, and adds the zones that it lies in. Tells whether any is new.
    pub(super) fn place(&self, spec: &CameraSpec, activity: &mut Activity, bounds: Rect) -> bool {
        let Rect { x, y, width, height } = bounds.rescaled(self.working, self.stored);
        activity.bounds = [x, y, width, height];
        let before = activity.zones.len();
        for zone in spec.zones.iter().filter(|zone| zone.holds(bounds, self.working)) {
            if !activity.zones.iter().any(|name| name == zone.name()) {
                activity.zones.push(zone.name().into());
            }
        }
        activity.zones.len() > before
    }
}
