//! The default segmenter.

mod background;
mod batch;
mod bootstrap;
mod change;
mod clean;
#[cfg(test)]
mod fixtures;
mod flicker;
mod ghosts;
mod history;
mod idle;
mod model;
mod outline;
mod picture;
mod register;
mod relight;
mod settings;
mod stillness;

use sagoma_core::{Frame, FrameBuf, InstructionSet, Mask, Segmenter, Timestamp};
use serde::{Deserialize, Serialize};

use self::bootstrap::Bootstrap;
use self::idle::IdleGate;
use self::model::{Model, Stages};
use self::picture::Picture;
pub use self::settings::SceneSettings;
use crate::clock::Clock;
use crate::shot::{Continuity, Shots};
use crate::{BackgroundSampler, Error};

/// A shot with this many frames of movement is a scene, which displaces any earlier one.
const SCENE_FRAMES: u32 = 250;

/// Clean masks of the people in a fixed camera's view.
///
/// On top of a mixture of Gaussians like [`Gmm`](crate::Gmm)'s, it undoes changes of exposure and
/// camera shake, leaves out shadows, holds on to people who stop, clears ghosts, and recovers the
/// body of someone who has been there since the first frame, once they move a limb. Blank frames,
/// fades and title cards give empty masks, and leave the background as it was.
///
/// It can start in three ways: from its first frame, from a [picture of the empty
/// scene](Self::set_background), or from a [look ahead](Self::look_ahead) through a file. Save and
/// restore it with serde. The [crate's front page](crate) has an example.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct SceneSegmenter {
    settings: SceneSettings,
    shots: Shots<Model>,
    clock: Clock,
    idle: IdleGate,
    frozen: bool,
    #[serde(skip)]
    stages: Stages,
    /// The latest frame, at the background's exposure and position.
    #[serde(skip)]
    picture: Picture,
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
        self.stages.instructions = instructions;
        self
    }

    /// The settings.
    pub fn settings(&self) -> &SceneSettings {
        &self.settings
    }

    /// Starts again from a picture of the empty scene, in the size and format of the frames to come.
    pub fn set_background(&mut self, empty: &Frame<'_>) {
        self.reset();
        let empty = &empty.packed(&mut self.packed);
        register::convert(self.stages.instructions, empty, &mut self.picture);
        let model = Model::new(&self.picture, Bootstrap::over(), &self.settings, &self.stages);
        self.shots = Shots::known(empty, model);
    }

    /// Starts again from samples of the clip that is about to be segmented, or of the empty scene.
    ///
    /// The background is their median at one exposure, less anyone who stood in one place for long
    /// enough to get into it. With no samples, this is a [reset](Segmenter::reset).
    pub fn look_ahead(&mut self, sampler: &BackgroundSampler) {
        self.reset();
        let samples = sampler.samples();
        if let Some(model) = batch::model_of(samples, &self.settings, &mut self.stages) {
            self.shots = Shots::known(&samples[0].view(), model);
        }
    }

    /// The scene without its foreground, once there has been a frame.
    pub fn background(&self) -> Option<FrameBuf> {
        self.shots.current().map(|model| model.background.picture.to_frame())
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
        let Self { settings, shots, clock, idle, frozen, stages, picture, packed } = self;
        shots.current().map_or(Ok(()), |model| model.background.layout().admit(frame))?;
        let frame = &frame.packed(packed);
        mask.reset(frame.size());
        let Some(seconds) = idle.admit(stages.instructions, frame, clock.advance(time)) else {
            return Ok(());
        };
        let new_model = |picture: &mut Picture, stages: &Stages| {
            register::convert(stages.instructions, frame, picture);
            Model::new(picture, Bootstrap::default(), settings, stages)
        };
        let learns = !*frozen && settings.learning_rate > 0.0;
        if !learns && shots.current().is_none() {
            *shots = Shots::known(frame, new_model(picture, stages));
        }
        let continuity = shots.follow(frame);
        let model = match (continuity, shots.current_mut()) {
            (Continuity::Steady | Continuity::Relit, Some(model)) => model,
            (Continuity::Cut, _) if learns => shots.start(new_model(picture, stages), SCENE_FRAMES),
            _ => return Ok(()),
        };
        model.register(frame, stages, picture);
        if continuity == Continuity::Relit && learns {
            model.relight(picture, settings, stages);
        }
        let is_same_view = model.detect(picture, settings, stages);
        if learns && is_same_view {
            model.learn(picture, seconds, settings, stages);
        } else if learns {
            *model = new_model(picture, stages);
        }
        if let (Continuity::Steady, Some(tolerance)) = (continuity, model.idle_tolerance(settings))
        {
            idle.close(frame, tolerance);
        }
        model.report(stages, mask);
        settings.ignore.iter().for_each(|region| region.erase(mask));
        Ok(())
    }

    fn reset(&mut self) {
        (self.shots, self.clock, self.idle) = Default::default();
    }
}

#[derive(Deserialize)]
struct Unchecked {
    settings: SceneSettings,
    shots: Shots<Model>,
    clock: Clock,
    idle: IdleGate,
    frozen: bool,
}

impl TryFrom<Unchecked> for SceneSegmenter {
    type Error = Error;

    fn try_from(
        Unchecked { settings, shots, clock, idle, frozen }: Unchecked,
    ) -> Result<Self, Error> {
        shots.states().try_for_each(Model::validate)?;
        let layout = shots.current().map(|model| model.background.layout());
        let is_alike = shots.states().all(|model| Some(model.background.layout()) == layout);
        Error::check_state("shots", shots.is_sound() && is_alike)?;
        Ok(Self { shots, clock, idle, frozen, ..Self::new(settings)? })
    }
}
