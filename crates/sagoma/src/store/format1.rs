//! The types of format version 1, which never change, and their migration.

use serde::Deserialize;
use serde_bytes::ByteBuf;

use super::format2;
use crate::method::StoredTemplates;
use crate::{Error, codec};

#[derive(Deserialize)]
pub(super) struct Body {
    method: String,
    labels: Vec<(String, bool)>,
    vision: String,
    fusion: String,
    /// Whether the training clips were masks, unless they were of both kinds.
    on_masks: Option<bool>,
    window_seconds: Vec<f64>,
    filter_answers: Option<u32>,
    clips: Recogniser,
    windows: Recogniser,
}

#[derive(Deserialize)]
struct Recogniser {
    actions: Vec<u32>,
    angles: Vec<u32>,
    threshold: f32,
    sharpness: f32,
    priors: Vec<f32>,
    any_view: Vec<Vec<f32>>,
    by_view: Vec<Vec<Vec<f32>>>,
    parameters: ByteBuf,
}

impl Body {
    pub(super) fn upgrade(self) -> Result<format2::Body, Error> {
        let Self {
            method,
            labels,
            vision,
            fusion,
            on_masks,
            window_seconds,
            filter_answers,
            clips,
            windows,
        } = self;
        let trained_on = match on_masks {
            Some(true) => format2::Kind::Masks,
            Some(false) => format2::Kind::Video,
            None => format2::Kind::Several,
        };
        let (clips, windows, scenes) =
            (clips.upgrade(&method)?, windows.upgrade(&method)?, Vec::new());
        Ok(format2::Body {
            method,
            labels,
            vision,
            fusion,
            trained_on,
            scenes,
            window_seconds,
            filter_answers,
            action_seconds: Vec::new(),
            transitions: Vec::new(),
            clips,
            windows,
        })
    }
}

impl Recogniser {
    fn upgrade(self, method: &str) -> Result<format2::Recogniser, Error> {
        let Self { actions, angles, threshold, sharpness, priors, any_view, by_view, parameters } =
            self;
        let parameters = match method {
            "templates" => {
                codec::encode(&StoredTemplates::from_format_1(codec::decode(&parameters)?))?.into()
            }
            _ => parameters,
        };
        Ok(format2::Recogniser {
            actions,
            angles,
            threshold,
            sharpness,
            priors,
            any_view,
            by_view,
            revision: 1,
            parameters,
        })
    }
}
