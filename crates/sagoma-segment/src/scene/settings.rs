use serde::{Deserialize, Serialize};

use crate::{Error, Region};

/// The settings of a [`SceneSegmenter`](super::SceneSegmenter).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SceneSettings {
    /// How fast the background follows the scene, per second. With 0 it never changes.
    pub learning_rate: f32,
    /// A pixel starts to look like foreground at this many standard deviations from the background,
    /// from 1 to 10. Lower it to find fainter people, at the price of more noise.
    pub threshold: f32,
    /// How long something that has stopped moving stays foreground, up to 3,600 seconds.
    pub hold_seconds: f32,
    /// The darkest shadow, as a share of the background's brightness. With 1 nothing is a shadow.
    pub darkest_shadow: f32,
    /// The least area of a blob, as a share of the frame. At the default or below, 30 pixels are
    /// always enough.
    pub smallest_size: f32,
    /// Parts of the frame that are never foreground.
    pub ignore: Vec<Region>,
}

impl Default for SceneSettings {
    fn default() -> Self {
        Self {
            learning_rate: 0.1,
            threshold: 2.5,
            hold_seconds: 60.0,
            darkest_shadow: 0.4,
            smallest_size: 0.0004,
            ignore: Vec::new(),
        }
    }
}

impl SceneSettings {
    pub(super) fn validate(&self) -> Result<(), Error> {
        Error::check_setting("learning_rate", self.learning_rate, 0.0..=f32::INFINITY)?;
        Error::check_setting("threshold", self.threshold, 1.0..=10.0)?;
        Error::check_setting("hold_seconds", self.hold_seconds, 0.0..=3600.0)?;
        Error::check_setting("darkest_shadow", self.darkest_shadow, 0.0..=1.0)?;
        Error::check_setting("smallest_size", self.smallest_size, 0.0..=1.0)?;
        self.ignore.iter().try_for_each(Region::validate)
    }
}
