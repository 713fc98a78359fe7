//! The model that needs no training, `builtin:everyday`.

mod adapter;
mod ensemble;
mod extension;
mod rebuild;
mod recogniser;
mod windows;

use std::path::Path;

pub(crate) use extension::Extension;
pub use rebuild::EverydayRecipe;
pub(crate) use recogniser::{KinematicsRecogniser, Moments};

use crate::{Error, Model};

/// What marks the name of a built-in model where a path is expected.
const PREFIX: &str = "builtin:";
const EVERYDAY: &[u8] = include_bytes!("builtin/everyday.sagoma");

impl Model {
    /// `builtin:everyday`: falls, sitting, standing and lying down, walking, running, jumping,
    /// bending, waving and five exercises, learnt from rendered skeletons alone. It is not a
    /// medical or safety device.
    ///
    /// It reads joints from the pose networks, which need the `pose` feature. To give it the COCO
    /// keypoints of a detector of your own instead, set `model.vision.pose.enabled` to `false`.
    ///
    /// ```
    /// let model = sagoma::Model::everyday()?;
    /// assert!(model.actions().contains(&"fall"));
    /// # Ok::<(), sagoma::Error>(())
    /// ```
    pub fn everyday() -> Result<Self, Error> {
        Self::from_bytes(EVERYDAY)
    }
}

/// The bytes of the model that a path such as `builtin:everyday` names; `None` for any other path.
pub(crate) fn bytes(path: &Path) -> Option<Result<&'static [u8], Error>> {
    Some(match path.to_str()?.strip_prefix(PREFIX)? {
        "everyday" => Ok(EVERYDAY),
        name => Err(Error::Setting { name: "builtin", allowed: "everyday", value: name.into() }),
    })
}
