//! The default method: blocks of descriptors, each with a kernel ridge regression, fused by weight.

mod blocks;
mod fusion;
mod stored;
mod task;

use ndarray::{Axis, aview1};
use sagoma_learn::{Mirror, Response, Ridge, RidgeParams};
use sagoma_represent::MotionTemplates;
use serde::{Deserialize, Serialize};

pub use blocks::{Block, BlockDescriptor, BlockFeatures, Blocks};
pub use stored::StoredTemplates;

use super::{Extent, HeldOut, Lesson, Method, Picture, Recogniser, Verdict};
use crate::Error;
use crate::corpus::distinct;
use stored::StoredRidge;
use task::Task;

/// A view's score gains this share of those of the views within [`NEAR_DEGREES`], since a wrong
/// guess that is close is better than one that is not.
const NEIGHBOURLY: f32 = 0.5;
const NEAR_DEGREES: usize = 60;

/// Settings of the default method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TemplatesSettings {
    /// How much a mirrored clip counts beside the clip itself, from 0 to 1. Just under 1, an
    /// action is known in either direction unless its mirror image was taught as another action.
    pub mirror: f32,
    /// [`RidgeParams::regularisation`].
    pub regularisation: f32,
    /// [`RidgeParams::locality`].
    pub locality: f32,
    /// The most clips that a model keeps, at about 5 kB each.
    pub landmarks: usize,
    /// The most windows that it keeps. Each is compared with every window of a stream.
    pub window_landmarks: usize,
}

impl Default for TemplatesSettings {
    fn default() -> Self {
        let RidgeParams { regularisation, locality, landmarks, .. } = RidgeParams::default();
        Self { mirror: 0.85, regularisation, locality, landmarks, window_landmarks: 512 }
    }
}

/// The default method, fitted.
#[derive(Clone, Debug)]
pub struct TemplatesRecogniser {
    /// Its blocks, with the templates first. The next two lists run in step with them.
    descriptor: BlockDescriptor,
    regressions: Vec<Ridge>,
    weights: Vec<f32>,
    classes: usize,
    /// Names the view, given the angle of each.
    views: Option<(Ridge, Vec<usize>)>,
}

impl TemplatesSettings {
    fn params(&self, lesson: &Lesson<'_, Blocks>, partners: Option<Vec<usize>>) -> RidgeParams {
        let landmarks = match lesson.extent {
            Extent::Clips => self.landmarks,
            Extent::Windows => self.window_landmarks.max(lesson.classes),
        };
        let mirror = partners.map(|partners| Mirror { partners, likeness: self.mirror });
        let Self { regularisation, locality, .. } = *self;
        RidgeParams { regularisation, locality, landmarks, seed: lesson.seed, mirror }
    }
}

impl Method for TemplatesSettings {
    type Recogniser = TemplatesRecogniser;

    fn descriptor(&self) -> Result<BlockDescriptor, Error> {
        Ok(BlockDescriptor { blocks: Block::ALL.into() })
    }

    /// The blocks' weights need the held-out samples, so this is no quicker than testing too.
    fn fit(&self, lesson: &Lesson<'_, Blocks>) -> Result<TemplatesRecogniser, Error> {
        Ok(self.fit_and_test(lesson)?.0)
    }

    fn fit_and_test(
        &self,
        lesson: &Lesson<'_, Blocks>,
    ) -> Result<(TemplatesRecogniser, HeldOut), Error> {
        let (count, classes) = (lesson.samples.len(), lesson.classes);
        let (mut blocks, mut regressions, mut by_sample) =
            (Vec::new(), Vec::new(), vec![Vec::new(); count]);
        for block in Block::ALL {
            let task = Task::actions(lesson, block);
            if block == Block::Templates || task.teaches(block.least_share() * count as f32) {
                let (ridge, responses) =
                    task.train_and_test(&self.params(lesson, block.mirror_partners()), count)?;
                by_sample.iter_mut().zip(responses).for_each(|(own, response)| own.push(response));
                blocks.push(block);
                regressions.push(ridge);
            }
        }
        let priors = Vec::from_iter(blocks.iter().map(|block| block.prior_weight()));
        let independent = distinct(lesson.groups.iter().zip(&lesson.labels)).len();
        let weights = fusion::fit_weights(&by_sample, &lesson.labels, &priors, independent);

        let (mut views, mut view_responses) = (None, vec![None; count]);
        if lesson.views > 0 {
            let params = self.params(lesson, None);
            let (ridge, responses) =
                Task::views(lesson, params.landmarks).train_and_test(&params, count)?;
            (views, view_responses) = (Some((ridge, lesson.angles.clone())), responses);
        }
        let verdict = |(responses, seen): (&Vec<_>, Option<Response>)| {
            let Response { scores, strangeness } = fusion::fuse(responses, &weights, classes)?;
            let view = seen.and_then(|seen| likeliest_view(&seen, &lesson.angles));
            Some(Verdict { scores, strangeness, view })
        };
        let held_out = by_sample.iter().zip(view_responses).map(verdict).collect();
        let descriptor = BlockDescriptor { blocks };
        Ok((TemplatesRecogniser { descriptor, regressions, weights, classes, views }, held_out))
    }
}

fn likeliest_view(response: &Response, angles: &[usize]) -> Option<usize> {
    let share = |a: usize, b: usize| match a.abs_diff(b).min(360 - a.abs_diff(b)) {
        0 => 1.0,
        1..=NEAR_DEGREES => NEIGHBOURLY,
        _ => 0.0,
    };
    let pooled = |&own: &usize| {
        angles.iter().zip(response.scores.iter()).map(|(&other, s)| share(own, other) * s).sum()
    };
    angles.iter().map(pooled).collect::<sagoma_core::Scores>().best()
}

fn respond(ridge: &Ridge, values: Option<&[f32]>) -> Result<Option<Response>, Error> {
    let responses = values.map(|values| ridge.responses(aview1(values).insert_axis(Axis(0))));
    Ok(responses.transpose()?.and_then(|mut one| one.pop()))
}

impl Recogniser for TemplatesRecogniser {
    const NAME: &'static str = "templates";
    const READS_BOXES: bool = true;
    const FAMILIAR: f32 = 1.0;
    type Descriptor = BlockDescriptor;
    type Stored = StoredTemplates;

    fn descriptor(&self) -> &BlockDescriptor {
        &self.descriptor
    }

    fn judge(&self, sample: &Blocks) -> Result<Verdict, Error> {
        let blocks = self.descriptor.blocks.iter().zip(&self.regressions);
        let responses = blocks.map(|(&block, ridge)| respond(ridge, sample.get(block)));
        let fused =
            fusion::fuse(&responses.collect::<Result<Vec<_>, _>>()?, &self.weights, self.classes);
        let Response { scores, strangeness } = fused
            .ok_or_else(|| Error::Other("the sample has none of the model's blocks".into()))?;
        let view = match &self.views {
            Some((ridge, angles)) => respond(ridge, sample.get(Block::Templates))?
                .and_then(|seen| likeliest_view(&seen, angles)),
            None => None,
        };
        Ok(Verdict { scores, strangeness, view })
    }

    /// The model's blocks in order, with zeros for one that the sample lacks.
    fn export(&self, sample: &Blocks) -> Result<Vec<f32>, Error> {
        let values =
            |&block: &Block| sample.get(block).map_or_else(|| vec![0.0; block.length()], Vec::from);
        Ok(self.descriptor.blocks.iter().flat_map(values).collect())
    }

    fn pictures(&self) -> Vec<Picture> {
        let picture = |class: usize| {
            let frame =
                MotionTemplates::picture(self.regressions.first()?.class_mean(class)?.as_slice()?)?;
            Some(Picture { kind: "template", class: Some(class), frame })
        };
        (0..self.classes).filter_map(picture).collect()
    }

    fn store(&self) -> StoredTemplates {
        let blocks = self.descriptor.blocks.iter().zip(&self.weights).zip(&self.regressions);
        let blocks = blocks.map(|((block, &weight), ridge)| {
            (block.stored_name().into(), weight, StoredRidge::of(ridge))
        });
        let views = self.views.as_ref().map(|(ridge, angles)| {
            (StoredRidge::of(ridge), angles.iter().map(|&angle| angle as u16).collect())
        });
        StoredTemplates { blocks: blocks.collect(), views }
    }

    fn restore(stored: StoredTemplates, classes: usize, views: usize) -> Result<Self, Error> {
        let angles = stored.views.iter().flat_map(|(_, angles)| angles);
        let angles = Vec::from_iter(angles.map(|&angle| usize::from(angle)));
        if angles.len() != views || angles.iter().any(|&angle| angle >= 360) {
            return Err(Error::damaged("its views do not fit their angles"));
        }
        let (mut blocks, mut weights, mut regressions) = (Vec::new(), Vec::new(), Vec::new());
        for (name, weight, ridge) in stored.blocks {
            let block = Block::ALL.into_iter().find(|block| block.stored_name() == name);
            let block =
                block.ok_or_else(|| Error::damaged(format!("it has an unknown block `{name}`")))?;
            blocks.push(block);
            weights.push(weight);
            regressions.push(ridge.restore(block, classes)?);
        }
        if blocks.first() != Some(&Block::Templates)
            || !weights.iter().all(|w| (1e-6..1e6).contains(w))
        {
            return Err(Error::damaged("its blocks lack the templates or their weights"));
        }
        let viewer =
            stored.views.map(|(ridge, _)| ridge.restore(Block::Templates, views)).transpose()?;
        let (descriptor, views) = (BlockDescriptor { blocks }, viewer.zip(Some(angles)));
        Ok(Self { descriptor, regressions, weights, classes, views })
    }
}
