//! What is printed, published and posted.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// What a [`Report`] announces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// An action has been recognised.
    #[default]
    Start,
    /// It is over.
    End,
    /// Someone who fell has not been seen to get up.
    StillDown,
    /// A camera has gone silent.
    Offline,
    /// It is back.
    Online,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 5] =
        [Self::Start, Self::End, Self::StillDown, Self::Offline, Self::Online];

    /// Its name in JSON and in settings.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::End => "end",
            Self::StillDown => "still-down",
            Self::Offline => "offline",
            Self::Online => "online",
        }
    }
}

/// One action by one person or group.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// Who acts, within their scene.
    pub track: u64,
    /// What they do; `None` if it is unknown.
    pub action: Option<String>,
    /// The estimated onset, in seconds on the scene's clock.
    pub start: f64,
    /// The estimated end, once there is one.
    pub end: Option<f64>,
    /// The mean probability so far.
    pub confidence: f32,
    /// How often the movement was repeated, if it is one that repeats.
    pub repetitions: Option<u32>,
    /// Left, top, width and height, in the source's own pixels.
    #[serde(rename = "box")]
    pub bounds: [usize; 4],
    /// The zones that they have been in during the action.
    pub zones: Vec<String>,
}

impl Activity {
    /// The action, or `unknown`.
    pub fn label(&self) -> &str {
        self.action.as_deref().unwrap_or("unknown")
    }
}

/// An event, with where and when it happened. Empty fields are left out of its JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Report {
    /// What it announces.
    pub event: Kind,
    /// `None` for news of a camera.
    #[serde(flatten)]
    pub activity: Option<Activity>,
    /// The camera's [number](crate::CameraSpec::number).
    pub camera: usize,
    /// When it was reported, in seconds on the scene's clock.
    pub time: f64,
    /// Unique to one action or one outage, and shared by the reports on it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The name of the scene.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub scene: String,
    /// The name of the camera.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub camera_name: String,
    /// The camera's file or address, without secrets.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// When it was reported, in UTC.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reported_at: String,
    /// The onset in UTC, if the camera is live.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<String>,
    /// The end in UTC, if the camera is live.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<String>,
    /// Why a camera is offline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    /// A picture of this moment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<PathBuf>,
    /// A video of the action, which appears once it is complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clip: Option<PathBuf>,
    /// The watcher's own event, for a start or an end. It is not serialised.
    #[serde(skip)]
    pub raw: Option<sagoma::Event>,
}

impl Report {
    /// One line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an archive's folders have Unicode names")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.event.name();
        let Some(activity @ Activity { track, start, end, .. }) = &self.activity else {
            let cause = self.cause.iter().map(|cause| format!(": {cause}"));
            return write!(f, "{:9.2} s  {kind}{}", self.time, String::from_iter(cause));
        };
        let moment = if self.event == Kind::StillDown { self.time } else { end.unwrap_or(*start) };
        write!(f, "{moment:9.2} s  #{track}  {kind:5}  {}", activity.label())?;
        if activity.action.is_some() {
            write!(f, " ({:.0}%)", 100.0 * activity.confidence)?;
        }
        if self.event != Kind::Start {
            write!(f, " after {:.2} s", moment - start)?;
        }
        if let Some(count) = activity.repetitions.filter(|_| self.event == Kind::End) {
            write!(f, ", {count} times")?;
        }
        if !activity.zones.is_empty() {
            write!(f, " in {}", activity.zones.join(", "))?;
        }
        Ok(())
    }
}

/// RFC 3339, in UTC.
pub(crate) fn date(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time.max(SystemTime::UNIX_EPOCH)).to_string()
}

/// `20270104T120000Z-` and 48 random bits. Ids sort by time, and serve as file names.
pub(crate) fn new_id() -> String {
    let stamp = date(SystemTime::now())[..19].replace(['-', ':'], "");
    format!("{stamp}Z-{:012x}", random() >> 16)
}

pub(crate) fn is_id(text: &str) -> bool {
    let shape = text.bytes().map(|byte| if byte.is_ascii_hexdigit() { b'0' } else { byte });
    shape.eq(*b"00000000T000000Z-000000000000")
}

/// Bits that differ in each call and each process.
pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(SystemTime::now())
}
