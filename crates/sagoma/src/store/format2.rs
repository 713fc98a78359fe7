//! The types of format version 2. They serve nothing else: changing a field changes the format.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

#[derive(Serialize, Deserialize)]
pub(super) struct Body {
    pub(super) method: String,
    /// Each name, and whether it is ignored.
    pub(super) labels: Vec<(String, bool)>,
    /// JSON, whose named fields let later releases add settings.
    pub(super) vision: String,
    pub(super) fusion: String,
    pub(super) trained_on: Kind,
    pub(super) scenes: Vec<Scene>,
    pub(super) window_seconds: Vec<f64>,
    pub(super) filter_answers: Option<u32>,
    /// For each label, its usual length, and the factors on the odds of those that follow it. Each
    /// is empty if it is not known.
    pub(super) action_seconds: Vec<f32>,
    pub(super) transitions: Table,
    pub(super) clips: Recogniser,
    pub(super) windows: Recogniser,
}

/// What the recognisers were shown.
#[derive(Serialize, Deserialize)]
pub(super) enum Kind {
    Several,
    Masks,
    Video,
    Boxes,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Scene {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) thumbnail: ByteBuf,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Recogniser {
    pub(super) actions: Vec<u32>,
    pub(super) angles: Vec<u32>,
    pub(super) threshold: f32,
    pub(super) sharpness: f32,
    pub(super) priors: Vec<f32>,
    pub(super) any_view: Table,
    pub(super) by_view: Vec<Table>,
    /// Of the method's descriptor and stored type.
    pub(super) revision: u32,
    /// The method's own stored type, in bincode.
    pub(super) parameters: ByteBuf,
}

pub(super) type Table = Vec<Vec<f32>>;
