//! What a watcher reports.

use sagoma_core::{Rect, Skeleton};
use serde::{Deserialize, Serialize};

/// Whether an [`Event`] opens or closes an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// The action has been recognised and goes on.
    Start,
    /// It is over.
    End,
}

/// The start or the end of one action by one person or group. Times are seconds from the first
/// frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// Which of the two it is.
    pub phase: Phase,
    /// Who acts. With one camera and a detector of your own, it is that detector's id. Sagoma never
    /// uses one of its own ids again for someone else.
    pub track: u64,
    /// What they do; `None` if it is unknown.
    pub action: Option<String>,
    /// The estimated onset, which is earlier than the report.
    pub start: f64,
    /// The estimated end, once there is one.
    pub end: Option<f64>,
    /// The mean probability of the likeliest action so far.
    pub confidence: f32,
    /// How often the movement has been done since the onset; `None` if it has not been repeated.
    pub repetitions: Option<u32>,
    /// Where they were last seen, in the pixels of `camera`.
    pub bounds: Rect,
    /// The first camera that saw them there.
    pub camera: usize,
}

/// Someone in a camera's latest frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Person {
    /// Their id in events.
    pub track: u64,
    /// Where they are.
    pub bounds: Rect,
    /// The start of the action that they are in, if any, with its confidence and repetitions so far.
    pub doing: Option<Event>,
    /// Their joints, where those are known. They are not serialised.
    #[serde(skip)]
    pub skeletons: Vec<Skeleton>,
}
