//! The site file as it is written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use sagoma::fuse::Fusion;
use sagoma::io::hide_passwords;
use sagoma::{Input, Sensitivity};
use serde::Deserialize;

use crate::{Error, Kind};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SiteFile {
    pub(super) metrics: Option<u16>,
    pub(super) ca_file: Option<PathBuf>,
    pub(super) mqtt: Option<MqttTable>,
    pub(super) archive: ArchiveTable,
    pub(super) defaults: SceneTable,
    pub(super) scenes: BTreeMap<String, SceneTable>,
    pub(super) cameras: BTreeMap<String, CameraTable>,
    pub(super) alarms: Vec<AlarmTable>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MqttTable {
    pub(super) url: String,
    /// Home Assistant's topic prefix, or an empty string for no discovery.
    pub(super) discovery: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ArchiveTable {
    pub(super) snapshots: Option<PathBuf>,
    pub(super) clips: Option<PathBuf>,
    pub(super) clip_format: Option<String>,
    pub(super) before: Option<f64>,
    pub(super) after: Option<f64>,
    pub(super) megabytes: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SceneTable {
    pub(super) model: Option<PathBuf>,
    pub(super) sensitivity: Option<SensitivityValue>,
    pub(super) fusion: Option<Fusion>,
    pub(super) input: Option<Input>,
    pub(super) still_down: Option<f64>,
    pub(super) still_down_actions: Option<Vec<String>>,
    pub(super) offline_after: Option<f64>,
    pub(super) max_fps: Option<f64>,
    pub(super) working_size: Option<usize>,
    pub(super) fps: Option<f64>,
    pub(super) hwaccel: Option<String>,
    pub(super) live_pipes: Option<bool>,
    pub(super) hub: Option<String>,
}

impl SceneTable {
    pub(super) fn or(self, defaults: Self) -> Self {
        Self {
            model: self.model.or(defaults.model),
            sensitivity: self.sensitivity.or(defaults.sensitivity),
            fusion: self.fusion.or(defaults.fusion),
            input: self.input.or(defaults.input),
            still_down: self.still_down.or(defaults.still_down),
            still_down_actions: self.still_down_actions.or(defaults.still_down_actions),
            offline_after: self.offline_after.or(defaults.offline_after),
            max_fps: self.max_fps.or(defaults.max_fps),
            working_size: self.working_size.or(defaults.working_size),
            fps: self.fps.or(defaults.fps),
            hwaccel: self.hwaccel.or(defaults.hwaccel),
            live_pipes: self.live_pipes.or(defaults.live_pipes),
            hub: self.hub.or(defaults.hub),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number, or a table such as { overall = 0.5, fall = 0.8 }"
)]
pub(super) enum SensitivityValue {
    Overall(f32),
    ByAction(BTreeMap<String, f32>),
}

impl From<SensitivityValue> for Sensitivity {
    fn from(value: SensitivityValue) -> Self {
        match value {
            SensitivityValue::Overall(overall) => Self::new(overall),
            SensitivityValue::ByAction(mut actions) => Self {
                overall: actions.remove("overall").unwrap_or(Self::default().overall),
                actions,
            },
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CameraTable {
    pub(super) source: String,
    pub(super) scene: Option<String>,
    pub(super) node: Option<String>,
    #[serde(default)]
    pub(super) zones: BTreeMap<String, Vec<f64>>,
    #[serde(default)]
    pub(super) ignore: Vec<[f32; 4]>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct AlarmTable {
    pub(super) scenes: Vec<String>,
    pub(super) actions: Vec<String>,
    pub(super) zones: Vec<String>,
    pub(super) events: Vec<Kind>,
    pub(super) cooldown: f64,
    pub(super) mqtt: bool,
    pub(super) webhook: Option<String>,
    pub(super) exec: Option<Vec<String>>,
    pub(super) snapshot: bool,
    pub(super) clip: bool,
}

impl SiteFile {
    pub(super) fn read(path: &Path) -> Result<Self, Error> {
        let wrong = |cause: String| Error::SiteFile { path: path.into(), cause };
        let text = std::fs::read_to_string(path).map_err(|cause| wrong(cause.to_string()))?;
        // The parser's own message quotes the line, which may hold a password.
        toml::from_str(&text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
            wrong(format!("line {line}: {}", hide_passwords(error.message())))
        })
    }
}
