//! The scenes that a model was trained in, and the allowance that it makes for others.

use crate::method::{Recogniser, Sample, Verdict};
use crate::vision::{SceneSignature, Shapes};
use crate::{Error, Input};

/// How many times stranger a trained action may look in a scene unlike any of training.
const NEW_SCENE: f32 = 3.0;
/// The most scenes that a model remembers, which bounds the time to compare one with them all.
const MOST_SCENES: usize = 256;

#[derive(Clone, Debug)]
pub(crate) struct Domain {
    /// Masks, silhouettes in video or boxes; [`Input::Auto`] for several kinds.
    pub(crate) input: Input,
    /// No two are alike. Empty if they are not known, when only another kind of input is new.
    pub(crate) scenes: Vec<SceneSignature>,
}

impl Domain {
    /// The domain of these training clips.
    pub(crate) fn of<'a>(clips: impl Iterator<Item = (Input, &'a SceneSignature)>) -> Self {
        let (mut kind, mut scenes) = (None, Vec::<SceneSignature>::new());
        for (input, scene) in clips {
            kind = Some(if kind.is_none_or(|kind| kind == input) { input } else { Input::Auto });
            if scenes.len() < MOST_SCENES
                && scenes.iter().all(|known| known.similarity(scene) < 1.0)
            {
                scenes.push(scene.clone());
            }
        }
        Self { input: kind.unwrap_or_default(), scenes }
    }

    /// Adds the domain of an earlier model.
    pub(crate) fn inherit(&mut self, earlier: &Self) {
        let own = self.scenes.iter().map(|scene| (self.input, scene));
        let input = if self.scenes.is_empty() || self.input == earlier.input {
            earlier.input
        } else {
            Input::Auto
        };
        *self = Self {
            input,
            ..Self::of(own.chain(earlier.scenes.iter().map(|scene| (input, scene))))
        };
    }

    /// What the recognisers were shown as a person's pixels.
    pub(crate) fn shapes(&self) -> Shapes {
        if self.input == Input::Crops { Shapes::Boxes } else { Shapes::Silhouettes }
    }

    pub(crate) fn shift(&self, input: Input, scene: &SceneSignature) -> Shift {
        let nearest = self.scenes.iter().map(|known| known.similarity(scene)).reduce(f32::max);
        let same_kind = self.input == Input::Auto || self.input == input;
        let novelty = 1.0 - nearest.unwrap_or(f32::from(same_kind));
        Shift { novelty, allowance: novelty }
    }
}

/// How far a camera lies outside a [`Domain`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Shift {
    /// From 0 in a scene of training to 1 in one unlike them all.
    novelty: f32,
    /// The share of [`NEW_SCENE`] that is allowed, on a logarithmic scale.
    allowance: f32,
}

impl Shift {
    /// The same shift, with as much allowance as any scene gets.
    pub(crate) fn lenient(self) -> Self {
        Self { allowance: 1.0, ..self }
    }

    /// A verdict, less the strangeness that comes only from the scene.
    pub(crate) fn judge<R: Recogniser>(
        self,
        recogniser: &R,
        sample: &Sample<R>,
    ) -> Result<Verdict, Error> {
        let verdict = recogniser.judge_elsewhere(sample, self.novelty)?;
        Ok(Verdict { strangeness: verdict.strangeness / NEW_SCENE.powf(self.allowance), ..verdict })
    }
}
