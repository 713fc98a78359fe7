//! The default segmenter.

mod settings;

use sagoma_core::{Frame, FrameBuf, Mask, Segmenter, Timestamp};
use serde::{Deserialize, Serialize};

pub use self::settings::SceneSettings;
use crate::{BackgroundSampler, Blobs, Error, Gmm, GmmSettings, Morphology};

/// Background subtraction with clean-up.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SceneSegmenter {
    settings: SceneSettings,
    gmm: Gmm,
    #[serde(skip)]
    tools: (Morphology, Blobs),
}

impl SceneSegmenter {
    /// A segmenter that starts from its first frame.
    pub fn new(settings: SceneSettings) -> Result<Self, Error> {
        settings.validate()?;
        let gmm = Gmm::new(GmmSettings { ignore: settings.ignore.clone(), ..Default::default() })?;
        Ok(Self { settings, gmm, ..Self::default() })
    }

    /// The settings.
    pub fn settings(&self) -> &SceneSettings {
        &self.settings
    }

    /// Starts again from a picture of the empty scene.
    pub fn set_background(&mut self, empty: &Frame<'_>) {
        self.gmm.set_background(empty);
    }

    /// Starts again from samples of the clip that is about to be segmented.
    pub fn look_ahead(&mut self, sampler: &BackgroundSampler) {
        sampler.median().inspect(|median| self.set_background(&median.view()));
    }

    /// The scene without its foreground, once there has been a frame.
    pub fn background(&self) -> Option<FrameBuf> {
        self.gmm.background()
    }

    /// Stops learning. Frames are still segmented.
    pub fn freeze(&mut self) {
        self.gmm.freeze();
    }

    /// Learns again after [`SceneSegmenter::freeze`].
    pub fn thaw(&mut self) {
        self.gmm.thaw();
    }
}

impl Segmenter for SceneSegmenter {
    fn segment(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        mask: &mut Mask,
    ) -> Result<(), sagoma_core::Error> {
        self.gmm.segment(frame, time, mask)?;
        let least = self.settings.smallest_size * frame.size().area() as f32;
        self.tools.1.remove_specks(mask, least as usize);
        self.tools.0.close(mask, 1);
        Ok(())
    }

    fn reset(&mut self) {
        self.gmm.reset();
    }
}
