//! Ways to recognise an action, and the traits that a way of your own implements.
//!
//! The short way to a method of your own is a [`Pipeline`], of any descriptor and any linfa
//! classifier.
//!
//! A [`Method`] is settings: it names a [`Descriptor`] and fits a [`Recogniser`] to that
//! descriptor's samples. All the rest (segmentation, tracking, calibration, rejection, fusion,
//! evaluation, streams and the model file) is shared. Pass your method to
//! [`Trainer::train_with`](crate::Trainer::train_with) or
//! [`Trainer::evaluate_with`](crate::Trainer::evaluate_with).

mod frozen;
mod ica;
mod lesson;
mod mirror;
mod moments;
mod montage;
mod pipeline;
mod rows;
mod som;
mod templates;
mod vector;

use rayon::prelude::*;
use sagoma_core::{Descriptor, FrameBuf, Scores};
use sagoma_fuse::EventSettings;
use sagoma_learn::Fold;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use ica::{IcaRecogniser, IcaSettings, StoredIca};
pub use lesson::{Extent, Lesson};
pub use moments::{MomentsRecogniser, MomentsSettings, StoredMoments};
pub use pipeline::{
    ByLabel, ByScores, OneVsRest, Pipeline, PipelineRecogniser, Scoring, StoredPipeline,
    VectorDescriptor,
};
pub use som::{Pooling, SomRecogniser, SomSettings, StoredSom};
pub use templates::{
    Block, BlockDescriptor, BlockFeatures, Blocks, StoredTemplates, TemplatesRecogniser,
    TemplatesSettings,
};
pub use vector::{FeatureVector, MeanRow};

use crate::Error;

/// Enough folds for each to train on most of the data, and few enough to be quick.
const HELD_OUT_FOLDS: usize = 4;

/// What a recogniser's descriptor makes of a clip or a window.
pub type Sample<R> = <<R as Recogniser>::Descriptor as Descriptor>::Output;

/// A verdict on each sample of a [`Lesson`] by a recogniser that never saw the sample's group, or
/// `None` where the other groups lack its class.
pub type HeldOut = Vec<Option<Verdict>>;

/// Settings from which a [`Recogniser`] is fitted.
pub trait Method: Sync {
    /// What fitting gives.
    type Recogniser: Recogniser;

    /// The descriptor, which must learn nothing: samples are made once and serve every fold.
    fn descriptor(&self) -> Result<<Self::Recogniser as Recogniser>::Descriptor, Error>;

    /// Learns the lesson.
    fn fit(&self, lesson: &Lesson<'_, Sample<Self::Recogniser>>)
    -> Result<Self::Recogniser, Error>;

    /// Learns the lesson, and tests each sample without its group. Confidences, the threshold
    /// for `unknown` and the combiners are fitted on those verdicts.
    ///
    /// Unless overridden, this fits again for each of a few folds.
    fn fit_and_test(
        &self,
        lesson: &Lesson<'_, Sample<Self::Recogniser>>,
    ) -> Result<(Self::Recogniser, HeldOut), Error> {
        Ok((self.fit(lesson)?, test_by_refitting(self, lesson)?))
    }

    /// How a stream is to be cut into windows, if the method prescribes it.
    fn cadence(&self) -> Option<FixedCadence> {
        None
    }
}

/// A fitted method.
pub trait Recogniser: Sized + Send + Sync + 'static {
    /// The method's name in a model file.
    const NAME: &'static str;

    /// The revision of its descriptor and its [stored type](Self::Stored). A model file names it,
    /// and is refused by another.
    const REVISION: u32 = 1;

    /// Whether its descriptor can work from a box alone. If not, a person of whom only the box is
    /// known is given the foreground inside it.
    const READS_BOXES: bool = false;

    /// A strangeness that is never called unknown, however alike the training samples were.
    const FAMILIAR: f32 = 0.0;

    /// What it looks at.
    type Descriptor: Descriptor<Feature: Send, Output: Send + Sync> + Send + Sync;

    /// What a model file holds of it: a type of plain fields that exists only for storage.
    type Stored: Serialize + DeserializeOwned;

    /// The descriptor whose samples it was fitted on.
    fn descriptor(&self) -> &Self::Descriptor;

    /// Scores a sample against the classes of its [`Lesson`].
    fn judge(&self, sample: &Sample<Self>) -> Result<Verdict, Error>;

    /// The same for a sample whose scene has a `novelty` from 0, for one of training, to 1. Override
    /// it if some features hold better than others in a new scene.
    fn judge_elsewhere(&self, sample: &Sample<Self>, _novelty: f32) -> Result<Verdict, Error> {
        self.judge(sample)
    }

    /// The sample as one vector of a fixed length, for use in other tools.
    fn export(&self, sample: &Sample<Self>) -> Result<Vec<f32>, Error>;

    /// The training samples that it has kept, if it can be [trained on](crate::Trainer::train_from)
    /// without its clips: lists of samples in their first order, each with its class.
    fn exemplars(&self) -> Option<Vec<(usize, Vec<Sample<Self>>)>> {
        None
    }

    /// The [named](Lesson::names) training clips that it has kept, each with its class and its
    /// distance from a sample.
    fn distances(&self, _sample: &Sample<Self>) -> Vec<(&str, usize, f32)> {
        Vec::new()
    }

    /// Pictures of what it has learnt.
    fn pictures(&self) -> Vec<Picture> {
        Vec::new()
    }

    /// Whether repetitions are counted for a class. One that happens once, like a fall, has none.
    fn repeats(&self, _class: usize) -> bool {
        true
    }

    /// The feature of a frame in which the person has been lost. If there is one, a watcher goes
    /// on judging them for a second.
    fn absence(&self) -> Option<<Self::Descriptor as Descriptor>::Feature> {
        None
    }

    /// How its verdicts become events, if not as the length of the shortest window suggests.
    fn event_settings(&self) -> Option<EventSettings> {
        None
    }

    /// Its stored form.
    fn store(&self) -> Self::Stored;

    /// Rebuilds it, checking the shapes and the numbers, and that it was fitted on this many
    /// `classes` and `views`.
    fn restore(stored: Self::Stored, classes: usize, views: usize) -> Result<Self, Error>;
}

/// What a recogniser makes of one sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// A finite score for each class, on any scale.
    pub scores: Scores,
    /// How unlike the training samples of the best class it is: from 0 up, on any scale.
    pub strangeness: f32,
    /// The view that it seems to be seen from, if the lesson had views.
    pub view: Option<usize>,
}

/// A picture of something that a recogniser has learnt.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    /// What it shows, as a word fit for a file name.
    pub kind: &'static str,
    /// The class that it belongs to, if to one.
    pub class: Option<usize>,
    /// The pixels.
    pub frame: FrameBuf,
}

/// One window length, an answer on every frame, and a majority filter over those answers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FixedCadence {
    /// The length of the window.
    pub seconds: f64,
    /// The number of answers in the filter.
    pub answers: usize,
}

fn test_by_refitting<M: Method + ?Sized>(
    method: &M,
    lesson: &Lesson<'_, Sample<M::Recogniser>>,
) -> Result<HeldOut, Error> {
    let test = |fold: &Fold| -> Result<Vec<(usize, Verdict)>, Error> {
        let (part, classes, views) = lesson.part(&fold.train);
        if classes.len() < 2 {
            return Ok(Vec::new());
        }
        let recogniser = method.fit(&part)?;
        let taught = fold.test.iter().filter(|&&i| classes.contains(&lesson.labels[i]));
        taught
            .map(|&index| {
                let Verdict { scores, strangeness, view } =
                    recogniser.judge(lesson.samples[index])?;
                let mut all = vec![scores.iter().copied().fold(f32::MAX, f32::min); lesson.classes];
                classes.iter().zip(scores.iter()).for_each(|(&class, &score)| all[class] = score);
                let view = view.and_then(|view| views.get(view).copied());
                Ok((index, Verdict { scores: all.into(), strangeness, view }))
            })
            .collect()
    };
    let folds = Fold::by_group(&lesson.groups, HELD_OUT_FOLDS);
    let mut verdicts = vec![None; lesson.samples.len()];
    for tested in folds.par_iter().map(test).collect::<Vec<_>>() {
        tested?.into_iter().for_each(|(index, verdict)| verdicts[index] = Some(verdict));
    }
    Ok(verdicts)
}
