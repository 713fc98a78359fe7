//! From frames to the people in them.

mod cast;
mod eye;
mod reel;

use std::fmt;
use std::sync::Arc;

use sagoma_core::{Frame, FrameBuf, Mask, Segmenter, Timestamp};
use sagoma_segment::{
    ChromaKey, ChromaKeySettings, Gmm, GmmSettings, SceneSegmenter, SceneSettings, Tracker,
    TrackerSettings,
};
use serde::{Deserialize, Serialize};

pub(crate) use cast::sight_actor;
pub(crate) use eye::{Eye, stir};
pub(crate) use reel::Reel;

use crate::{Error, Footage};

/// What the frames hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    /// Masks if every frame is pure black and white, and otherwise video.
    #[default]
    Auto,
    /// Ready masks: bright pixels, or ones among zeros, are the person.
    Masks,
    /// Raw video, to be segmented.
    Video,
}

/// One of the built-in segmenters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SegmenterName {
    /// [`SceneSegmenter`], which copes with real rooms.
    #[default]
    Scene,
    /// [`Gmm`], the plain mixture.
    Gmm,
    /// [`ChromaKey`], for a blue or green screen.
    ChromaKey,
}

/// Which frames a mask may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foresight {
    /// The whole clip gives the first background, as when training and predicting.
    LookAhead,
    /// Past frames only, as when watching.
    Live,
}

/// Makes a segmenter of your own for each clip or camera.
#[derive(Clone)]
pub struct SegmenterFactory(Arc<dyn Fn() -> Box<dyn Segmenter + Send> + Send + Sync>);

impl SegmenterFactory {
    /// A factory that calls `make`.
    pub fn new<S: Segmenter + Send + 'static>(
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move || Box::new(make())))
    }
}

impl fmt::Debug for SegmenterFactory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SegmenterFactory")
    }
}

/// How people are found in frames.
///
/// A model remembers the choice of segmenter and its settings, but not `input`, `background` or
/// `custom`, which belong to the clips in hand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vision {
    /// What the frames hold.
    pub input: Input,
    /// Which segmenter video goes through.
    pub segmenter: SegmenterName,
    /// The settings of the default segmenter.
    pub scene: SceneSettings,
    /// The settings of the plain mixture.
    pub gmm: GmmSettings,
    /// The settings of the chroma key.
    pub chroma_key: ChromaKeySettings,
    /// The settings of the tracker.
    pub tracker: TrackerSettings,
    /// The scene with nobody in it, at the size of the frames.
    #[serde(skip)]
    pub background: Option<FrameBuf>,
    /// A segmenter of your own, which takes the place of `segmenter`.
    #[serde(skip)]
    pub custom: Option<SegmenterFactory>,
}

impl Vision {
    /// Segments a clip, showing `viewer` each frame with its mask.
    pub fn masks(
        &self,
        footage: &dyn Footage,
        foresight: Foresight,
        mut viewer: impl FnMut(&Frame<'_>, Timestamp, &Mask) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let reel = (foresight == Foresight::LookAhead).then(|| Reel::load(footage, self));
        let reel = reel.transpose()?;
        let mut eye = reel.as_ref().map_or_else(|| Eye::new(self), |reel| reel.eye(foresight));
        let footage = reel.as_ref().map_or(footage, |reel| reel.footage());
        let played = footage.play(&mut |frame, time| {
            eye.see(frame, time)?;
            viewer(frame, time, eye.mask())
        });
        played.map_err(|error| error.in_clip(&footage.name()))
    }

    /// Shows `viewer` each frame of a clip with the pixels that a recogniser takes for the actor.
    pub fn actor(
        &self,
        footage: &dyn Footage,
        mut viewer: impl FnMut(&Frame<'_>, Timestamp, &sagoma_core::Silhouette),
    ) -> Result<(), Error> {
        let reel = Reel::load(footage, self)?;
        sight_actor(&reel, |frame, time, sighting| viewer(frame, time, sighting.silhouette))?;
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        SceneSegmenter::new(self.scene.clone())?;
        Gmm::new(self.gmm.clone())?;
        ChromaKey::new(self.chroma_key)?;
        self.tracker().map(drop)
    }

    pub(crate) fn tracker(&self) -> Result<Tracker, Error> {
        Ok(Tracker::new(self.tracker)?)
    }
}
