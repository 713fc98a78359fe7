//! From frames to the people in them.

mod actor;
mod crops;
mod finder;
mod frames;
mod input;
mod pose;
mod scan;
mod scene;

use std::fmt;
use std::sync::Arc;

use sagoma_core::{
    Detection, Detector, Frame, FrameBuf, Mask, Segmenter, Silhouette, Skeleton, Timestamp,
};
use sagoma_segment::{
    ChromaKey, ChromaKeySettings, Gmm, GmmSettings, SceneSegmenter, SceneSettings, Tracker,
    TrackerSettings,
};
use serde::{Deserialize, Serialize};

pub(crate) use actor::Actors;
pub(crate) use crops::CropScaler;
pub(crate) use finder::{PersonFinder, Shapes};
pub(crate) use frames::GreyFrames;
pub use pose::PoseOptions;
pub(crate) use scan::ScannedClip;
pub(crate) use scene::{SceneEstimator, SceneSignature};

use crate::{AnyDetector, Error, Footage};

/// What the frames hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    /// Masks if most frames are pure black and white, and otherwise video.
    #[default]
    Auto,
    /// Ready masks: bright pixels, or ones among zeros, are the person.
    Masks,
    /// Raw video, to be segmented.
    Video,
    /// Each frame is one person's box, cut out by another tracker.
    Crops,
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
    /// None of them. Training sets this when its people came from your own segmenter, detector or
    /// tracks, so that the model refuses video until it is given those again.
    Custom,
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

/// The frames that a detector is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin<'a> {
    /// The clip with this [name](Footage::name).
    Clip(&'a str),
    /// A watcher's camera, counted from 0.
    Camera(usize),
}

type MakeDetector = dyn Fn(Origin<'_>) -> Result<AnyDetector, Error> + Send + Sync;

/// Makes a [`Detector`] of your own for each clip or camera.
#[derive(Clone)]
pub struct DetectorFactory(Arc<MakeDetector>);

impl DetectorFactory {
    /// A factory that calls `make`, once for each clip or camera and again after a reset.
    pub fn new<D: Detector + Send + 'static>(
        make: impl Fn(Origin<'_>) -> Result<D, D::Error> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(move |origin| {
            make(origin).map(AnyDetector::new).map_err(|error| Error::Other(error.into()))
        }))
    }
}

impl fmt::Debug for DetectorFactory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DetectorFactory")
    }
}

/// How people are found in frames.
///
/// A model remembers the choice of segmenter and its settings, and whether its input was crops.
/// It does not remember `background`, `custom` or `detector`, which belong to the clips in hand.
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
    /// Whether and how the pose networks find people.
    pub pose: PoseOptions,
    /// The scene with nobody in it, at the size of the frames.
    #[serde(skip)]
    pub background: Option<FrameBuf>,
    /// A segmenter of your own, which takes the place of `segmenter`.
    #[serde(skip)]
    pub custom: Option<SegmenterFactory>,
    /// A detector of your own, which takes the place of the segmenter and the tracker.
    #[serde(skip)]
    pub detector: Option<DetectorFactory>,
}

impl Vision {
    /// Shows `viewer` each frame of a clip with its foreground and its people.
    pub fn people(
        &self,
        footage: &dyn Footage,
        foresight: Foresight,
        mut viewer: impl FnMut(&Frame<'_>, Timestamp, &Mask, &[Detection]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let scan = || ScannedClip::new(footage, self, Shapes::Silhouettes);
        let clip = (foresight == Foresight::LookAhead).then(scan).transpose()?;
        let mut finder = match &clip {
            Some(clip) => clip.finder(foresight)?,
            None => PersonFinder::new(self, self.detector_for(footage)?, Shapes::Silhouettes),
        };
        let footage = clip.as_ref().map_or(footage, |clip| clip.footage());
        let played = footage.play(&mut |frame, time| {
            finder.push(frame, time, None)?;
            viewer(frame, time, finder.mask(), finder.people())
        });
        played.map_err(|error| error.in_clip(&footage.name()))
    }

    /// Segments a clip, showing `viewer` each frame with its mask.
    pub fn masks(
        &self,
        footage: &dyn Footage,
        foresight: Foresight,
        mut viewer: impl FnMut(&Frame<'_>, Timestamp, &Mask) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.people(footage, foresight, |frame, time, mask, _| viewer(frame, time, mask))
    }

    /// Shows `viewer` each frame of a clip with the pixels that a recogniser takes for the actor.
    pub fn actor(
        &self,
        footage: &dyn Footage,
        mut viewer: impl FnMut(&Frame<'_>, Timestamp, &Silhouette),
    ) -> Result<(), Error> {
        self.actor_with_joints(footage, |frame, time, silhouette, _| {
            viewer(frame, time, silhouette)
        })
    }

    /// The same, with the skeletons of the actors where they are known.
    pub fn actor_with_joints(
        &self,
        footage: &dyn Footage,
        mut viewer: impl FnMut(&Frame<'_>, Timestamp, &Silhouette, &[Skeleton]),
    ) -> Result<(), Error> {
        let clip = ScannedClip::new(footage, self, Shapes::Silhouettes)?;
        Actors::of_whole(&clip)?.replay(|view| {
            viewer(view.frame, view.time, view.sighting.silhouette, view.skeletons)
        })?;
        Ok(())
    }

    /// Whether the camera's own motion is taken out of frames of this kind. Only the pose networks
    /// can follow people on a camera that moves.
    fn stabilises(&self, input: Input) -> bool {
        self.pose.enabled && input == Input::Video
    }

    /// The clip's own detector, or else the factory's.
    pub(crate) fn detector_for(&self, footage: &dyn Footage) -> Result<Option<AnyDetector>, Error> {
        match footage.detector()? {
            None => self.detector_at(Origin::Clip(&footage.name())),
            own => Ok(own),
        }
    }

    pub(crate) fn detector_at(&self, origin: Origin<'_>) -> Result<Option<AnyDetector>, Error> {
        self.detector.as_ref().map(|factory| factory.0(origin)).transpose()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        SceneSegmenter::new(self.scene.clone())?;
        Gmm::new(self.gmm.clone())?;
        ChromaKey::new(self.chroma_key)?;
        self.pose.check()?;
        self.tracker().map(drop)
    }

    pub(crate) fn tracker(&self) -> Result<Tracker, Error> {
        Ok(Tracker::new(self.tracker)?)
    }
}
