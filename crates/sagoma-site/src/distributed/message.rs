//! The versioned message from a node to a hub, and the topics between them.

use sagoma::{Model, Rect, Size};
use serde::{Deserialize, Serialize};

use crate::update::{News, Update};

pub(super) const VERSION: u32 = 1;
/// Room for the most people that a camera judges, with a model of a hundred actions.
pub(super) const LARGEST: usize = 1 << 20;
/// The most characters of a camera's complaint that are passed on.
const LONGEST_CAUSE: usize = 300;
/// No message has waited longer, in seconds.
const OLDEST: f64 = 1e7;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Message {
    pub(super) version: u32,
    /// The checksum of the model.
    pub(super) model: u32,
    /// Random, and new each time that the node starts the camera.
    pub(super) run: u32,
    /// Counts the camera's messages in this run, from 0.
    pub(super) sequence: u64,
    /// Seconds for which it waited at the node. No date is sent, so no clock need be right.
    pub(super) age: f64,
    pub(super) update: Update,
}

/// What became of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Outcome {
    Accepted,
    Oversized,
    Malformed,
    OtherVersion,
    OtherModel,
    UnknownCamera,
    Repeated,
    Late,
    Missed,
}

impl Outcome {
    /// Its label in metrics, and what a warning says.
    pub(super) const fn describe(self) -> (&'static str, &'static str) {
        match self {
            Self::Accepted => ("accepted", ""),
            Self::Oversized => ("oversized", "is too large"),
            Self::Malformed => ("malformed", "is malformed"),
            Self::OtherVersion => ("other_version", "is of another version of Sagoma"),
            Self::OtherModel => ("other_model", "has scores from another model"),
            Self::UnknownCamera => ("unknown_camera", "is from no camera of this hub"),
            Self::Repeated => ("repeated", "is a repeat"),
            Self::Late => ("late", "came after the scene had moved on"),
            Self::Missed => ("missed", "was lost on the way"),
        }
    }
}

impl Message {
    /// Reads a message, if it is one that a node with this model could have sent.
    pub(super) fn parse(payload: &[u8], model: &Model, checksum: u32) -> Result<Self, Outcome> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let mut message: Self = serde_json::from_slice(payload).map_err(|_| {
            let other = serde_json::from_slice(payload)
                .is_ok_and(|Versioned { version }| version != VERSION);
            if other { Outcome::OtherVersion } else { Outcome::Malformed }
        })?;
        if message.version != VERSION {
            return Err(Outcome::OtherVersion);
        }
        if message.model != checksum {
            return Err(Outcome::OtherModel);
        }
        let is_sound = match &mut message.update.news {
            News::Scores { scores, working, stored } => {
                let is_size = |size: &Size| size.checked().is_ok_and(|size| size.area() > 0);
                let fits = |Rect { x, y, width, height }| {
                    x.saturating_add(width) <= working.width
                        && y.saturating_add(height) <= working.height
                };
                is_size(working)
                    && is_size(stored)
                    && scores.tracks.iter().all(|track| fits(track.bounds))
                    && scores.check(model).is_ok()
            }
            News::Lost { cause } => {
                *cause = cause
                    .chars()
                    .filter(|letter| !letter.is_control())
                    .take(LONGEST_CAUSE)
                    .collect();
                true
            }
            News::Reset | News::Ended => true,
        };
        let is_timely = (0.0..OLDEST).contains(&message.age) && message.update.time.nanos() >= 0;
        (is_sound && is_timely).then_some(message).ok_or(Outcome::Malformed)
    }
}

/// The topics of one hub.
pub(super) struct Topics(String);

impl Topics {
    pub(super) fn of(prefix: &str, hub: &str) -> Self {
        Self(format!("{prefix}/hubs/{hub}"))
    }

    pub(super) fn availability(&self) -> String {
        format!("{}/available", self.0)
    }

    pub(super) fn scores(&self, camera: &str) -> String {
        format!("{}/scores/{camera}", self.0)
    }

    /// Retains the actions under way in a scene, for the hub's successor.
    pub(super) fn handover(&self, scene: &str) -> String {
        format!("{}/handover/{scene}", self.0)
    }
}
