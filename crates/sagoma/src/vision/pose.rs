//! Finding people with the pose networks.

#[cfg(feature = "pose")]
mod finder;
#[cfg(feature = "pose")]
mod identities;
#[cfg(feature = "pose")]
mod silhouettes;

use serde::{Deserialize, Serialize};

#[cfg(feature = "pose")]
pub(super) use self::finder::PoseFinder;
use crate::Error;

/// Whether and how the pose networks find the people in video. They need the `pose` feature, and
/// `sagoma pose install`.
///
/// ```
/// let mut settings = sagoma::Settings::default();
/// settings.vision.pose.enabled = true;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PoseOptions {
    /// Whether they are used. The segmenter then only proposes, and stands in where they fail.
    pub enabled: bool,
    /// Whether the network's masks stand in where the foreground is not a person's shape. Doing
    /// without halves the network's time, and suits a method that reads only joints.
    pub masks: bool,
    /// About how many times a second people are looked at.
    pub rate: f32,
    /// The most people followed at once.
    pub most_people: usize,
    /// Whether something that moves counts as a person though the network never saw one in it.
    /// Training sets this if the network missed many of its people, as it does from overhead.
    pub keep_unconfirmed: bool,
}

impl Default for PoseOptions {
    fn default() -> Self {
        Self { enabled: false, masks: true, rate: 12.0, most_people: 8, keep_unconfirmed: false }
    }
}

impl PoseOptions {
    /// The shorter side to which frames should be scaled down for the networks: twice what
    /// background subtraction needs, so that someone a sixth of that tall still has clear limbs.
    pub const WORKING_SIZE: usize = 540;
    /// The share of people with joints below which the network cannot be trusted to confirm them.
    pub(crate) const RELIABLE: f32 = 0.7;

    pub(super) fn check(&self) -> Result<(), Error> {
        #[cfg(feature = "pose")]
        finder::settings(self).check()?;
        Ok(())
    }
}

/// Cannot be made, in a build without the networks.
#[cfg(not(feature = "pose"))]
pub(super) enum PoseFinder {}

#[cfg(not(feature = "pose"))]
use sagoma_core::{Detection, Frame, Timestamp};

#[cfg(not(feature = "pose"))]
impl PoseFinder {
    pub(super) fn new(_: &super::Vision) -> Result<Self, Error> {
        let allowed = "false in a build without the `pose` feature";
        Err(Error::Setting { name: "pose.enabled", allowed, value: "true".into() })
    }

    pub(super) fn reset(&mut self) {}

    pub(super) fn is_due(&self, _: Timestamp) -> bool {
        match *self {}
    }

    pub(super) fn confirm(
        &mut self,
        _: &Frame<'_>,
        _: Timestamp,
        _: Vec<Detection>,
    ) -> Result<Vec<Detection>, Error> {
        match *self {}
    }

    pub(super) fn add_joints(
        &mut self,
        _: &Frame<'_>,
        _: Timestamp,
        _: &mut [Detection],
        _: super::Shapes,
    ) -> Result<(), Error> {
        match *self {}
    }
}
