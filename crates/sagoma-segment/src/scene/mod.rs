//! The default segmenter.

mod background;
mod barrier;
mod clean;
mod exposure;
mod foresight;
mod history;
mod model;
mod outline;
mod picture;
mod resident;
mod review;
mod sets;
mod settings;
mod shake;
mod stillness;
mod surprise;
mod workspace;

use sagoma_core::{Frame, FrameBuf, InstructionSet, Mask, Segmenter, Timestamp};
use serde::{Deserialize, Serialize};

use self::model::Model;
pub use self::settings::SceneSettings;
use self::workspace::Workspace;
use crate::{BackgroundSampler, Error};

/// Clean masks of the people in a fixed camera's view.
///
/// On top of a mixture of Gaussians like [`Gmm`](crate::Gmm)'s, it undoes changes of exposure and
/// camera shake, leaves out shadows, holds on to people who stop, clears ghosts, and recovers the
/// body of someone who has been there since the first frame, once they move a limb.
///
/// It can start in three ways: from its first frame, from a [picture of the empty
/// scene](Self::set_background), or from a [look ahead](Self::look_ahead) through a file. Save and
/// restore it with serde. The [crate's front page](crate) has an example.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct SceneSegmenter {
    settings: SceneSettings,
    model: Option<Model>,
    frozen: bool,
    #[serde(skip)]
    work: Workspace,
    #[serde(skip)]
    packed: FrameBuf,
}

impl SceneSegmenter {
    /// A segmenter that starts from its first frame.
    pub fn new(settings: SceneSettings) -> Result<Self, Error> {
        settings.validate()?;
        Ok(Self { settings, ..Self::default() })
    }

    /// Runs on `instructions` in place of the preferred set. The results are the same.
    #[must_use]
    pub fn with_instructions(mut self, instructions: InstructionSet) -> Self {
        self.work.instructions = instructions;
        self
    }

    /// The settings.
    pub fn settings(&self) -> &SceneSettings {
        &self.settings
    }

    /// Starts again from a picture of the empty scene, in the size and format of the frames to come.
    pub fn set_background(&mut self, empty: &Frame<'_>) {
        let empty = &empty.packed(&mut self.packed);
        self.model = Some(Model::from_frame(empty, &self.settings, &mut self.work).trusted());
    }

    /// Starts again from samples of the clip that is about to be segmented, or of the empty scene.
    ///
    /// The background is their median at one exposure, less anyone who stood in one place for long
    /// enough to get into it. With no samples, this is a [reset](Segmenter::reset).
    pub fn look_ahead(&mut self, sampler: &BackgroundSampler) {
        self.model = foresight::model_of(sampler.samples(), &self.settings, &mut self.work);
    }

    /// The scene without its foreground, once there has been a frame.
    pub fn background(&self) -> Option<FrameBuf> {
        self.model.as_ref().map(|model| model.background.picture.to_frame())
    }

    /// Stops learning. Frames are still segmented, and exposure and shake are still undone.
    pub fn freeze(&mut self) {
        self.frozen = true;
    }

    /// Learns again after [`SceneSegmenter::freeze`].
    pub fn thaw(&mut self) {
        self.frozen = false;
    }
}

impl Segmenter for SceneSegmenter {
    fn segment(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        mask: &mut Mask,
    ) -> Result<(), sagoma_core::Error> {
        let Self { settings, model, frozen, work, packed } = self;
        let frame = &frame.packed(packed);
        let model = model.get_or_insert_with(|| Model::from_frame(frame, settings, work));
        model.background.layout().admit(frame)?;
        let seconds = model.clock.advance(time);
        model.register(frame, work);
        model.detect(settings, work);
        if !*frozen && settings.learning_rate > 0.0 {
            model.learn(frame, seconds, settings, work);
        }
        model.report(work, mask);
        settings.ignore.iter().for_each(|region| region.erase(mask));
        Ok(())
    }

    fn reset(&mut self) {
        self.model = None;
    }
}

#[derive(Deserialize)]
struct Unchecked {
    settings: SceneSettings,
    model: Option<Model>,
    frozen: bool,
}

impl TryFrom<Unchecked> for SceneSegmenter {
    type Error = Error;

    fn try_from(Unchecked { settings, model, frozen }: Unchecked) -> Result<Self, Error> {
        model.iter().try_for_each(Model::validate)?;
        Ok(Self { model, frozen, ..Self::new(settings)? })
    }
}
