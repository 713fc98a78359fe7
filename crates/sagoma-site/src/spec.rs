//! What a scene is made of.

use std::sync::Arc;

use sagoma::io::{FeedSettings, Source};
use sagoma::{Model, Vision};

use crate::error::check_range;
use crate::rules::check_names;
use crate::{Alarm, Archive, Broker, Error, Zone};

/// One camera of a scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CameraSpec {
    /// Its name in reports, topics and metrics: letters, digits, `-` and `_`.
    pub name: String,
    /// Its number in reports. It differs from the others' in the scene.
    pub number: usize,
    /// Where its frames come from.
    pub source: Source,
    /// How it finds people, if not as the scene's model does.
    pub vision: Option<Vision>,
    /// Named parts of its picture.
    pub zones: Vec<Zone>,
    /// Frames beyond this rate are skipped.
    pub max_fps: Option<f64>,
}

impl CameraSpec {
    /// A camera with no zones.
    pub fn new(name: impl Into<String>, source: Source) -> Self {
        Self {
            name: name.into(),
            number: 0,
            source,
            vision: None,
            zones: Vec::new(),
            max_fps: None,
        }
    }
}

/// When someone who has not got up is reported.
#[derive(Clone, Debug, PartialEq)]
pub struct StillDown {
    /// Seconds after the onset of the action.
    pub seconds: f64,
    /// The actions that leave someone down.
    pub actions: Vec<String>,
}

impl StillDown {
    /// So many seconds after a `fall`.
    pub fn after(seconds: f64) -> Self {
        Self { seconds, actions: vec!["fall".into()] }
    }
}

/// Cameras that show one place, and what is done about its events.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SceneSpec {
    /// Its name in reports, topics and metrics: letters, digits, `-` and `_`.
    pub name: String,
    /// What it recognises.
    pub model: Model,
    /// People are matched between these, and their scores fused.
    pub cameras: Vec<CameraSpec>,
    /// How the cameras are read.
    pub feeds: FeedSettings,
    /// When someone who has not got up is reported, if at all.
    pub still_down: Option<StillDown>,
    /// Seconds of silence after which a camera is reported offline.
    pub offline_after: f64,
    /// What is done about reports.
    pub alarms: Vec<Alarm>,
    /// Where the state of each camera is published.
    pub broker: Option<Arc<Broker>>,
    /// Where alarms save their snapshots and clips.
    pub archive: Option<Arc<Archive>>,
}

impl SceneSpec {
    /// The default of [`offline_after`](Self::offline_after).
    pub const OFFLINE_AFTER: f64 = 10.0;

    /// A scene with no alarms, whose cameras are numbered from 0.
    pub fn new(name: impl Into<String>, model: Model, mut cameras: Vec<CameraSpec>) -> Self {
        cameras.iter_mut().zip(0..).for_each(|(camera, number)| camera.number = number);
        let (feeds, still_down, alarms, broker, archive) = Default::default();
        let (name, offline_after) = (name.into(), Self::OFFLINE_AFTER);
        Self { name, model, cameras, feeds, still_down, offline_after, alarms, broker, archive }
    }

    /// Refuses a setting that is out of range, or a name that cannot be part of a topic.
    pub fn check(&self) -> Result<(), Error> {
        check_name(&self.name)?;
        self.model.scene_watcher(self.cameras.len())?;
        for camera in &self.cameras {
            check_name(&camera.name)?;
            camera.max_fps.map(|fps| check_range("max_fps", fps, 0.1, 1e4)).transpose()?;
        }
        if let Some(StillDown { seconds, actions }) = &self.still_down {
            check_range("still_down", *seconds, 1.0, 86_400.0)?;
            check_names("action", actions, &self.model.actions())?;
        }
        check_range("offline_after", self.offline_after, 0.5, 86_400.0)
    }
}

/// Refuses a name that cannot be part of a topic, a metric's label or an entity's id.
pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    let allowed = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    if (1..=64).contains(&name.chars().count()) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(Error::setting(format!("{name:?}"), "a name has up to 64 letters, digits, `-` and `_`"))
}
