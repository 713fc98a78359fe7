//! The default method: blocks of descriptors, each with a kernel ridge regression, fused by weight.

mod blocks;
mod fusion;
mod stored;
mod task;

use ndarray::{Axis, aview1};
use sagoma_learn::{Mirror, Response, Ridge, RidgeParams, RidgeParts, quantile};
use sagoma_represent::{BodyCurves, MotionTemplates};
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

/// A coarse block has few values, so few landmarks cover it, and its classes overlap, so it is
/// regularised this many times more.
const COARSE_LANDMARKS: usize = 192;
const COARSE_SMOOTHING: f32 = 15.0;

/// A sample is idle, and so stranger, if it moves less than this share of what the calmest tenth of
/// its action's landmarks do. Stillness looks alike in any room, so it needs no allowance.
const IDLE: f32 = 0.5;
const CALMEST: f32 = 0.1;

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
    /// For each class, the activity under which a sample is idle.
    idle: Vec<f32>,
    /// Names the view, given the angle of each.
    views: Option<(Ridge, Vec<usize>)>,
    /// The clip of each landmark of the templates, if every clip is one.
    names: Vec<String>,
}

impl TemplatesRecogniser {
    fn new(
        blocks: Vec<Block>,
        regressions: Vec<Ridge>,
        weights: Vec<f32>,
        classes: usize,
        views: Option<(Ridge, Vec<usize>)>,
    ) -> Self {
        let curves = blocks.iter().position(|&block| block == Block::Curves);
        let idle = |class: usize| {
            let activities =
                landmarks(&regressions[curves?], class).map(|values| BodyCurves::activity(&values));
            Some(IDLE * quantile(activities.collect(), CALMEST)?)
        };
        let idle = (0..classes).map(|class| idle(class).unwrap_or(0.0)).collect();
        Self {
            descriptor: BlockDescriptor { blocks },
            regressions,
            weights,
            idle,
            views,
            names: Vec::new(),
        }
    }
}

/// The training samples of a class that a regression has kept, in order.
fn landmarks(ridge: &Ridge, class: usize) -> impl Iterator<Item = Vec<f32>> {
    let RidgeParts { landmarks, origin, step, labels, .. } = ridge.parts();
    let rows = landmarks.outer_iter().zip(labels).filter(move |&(_, &label)| label == class);
    rows.map(move |(row, _)| row.iter().map(|&steps| origin + step * f32::from(steps)).collect())
}

impl TemplatesSettings {
    fn params(&self, lesson: &Lesson<'_, Blocks>, block: Block) -> RidgeParams {
        let landmarks = match lesson.extent {
            Extent::Clips => self.landmarks,
            Extent::Windows => self.window_landmarks.max(lesson.classes),
        };
        let mirror =
            block.mirror_partners().map(|partners| Mirror { partners, likeness: self.mirror });
        let Self { regularisation, locality, .. } = *self;
        let (regularisation, landmarks) = match block.is_coarse() {
            true => (
                COARSE_SMOOTHING * regularisation,
                landmarks.min(COARSE_LANDMARKS.max(2 * lesson.classes)),
            ),
            false => (regularisation, landmarks),
        };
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
        let suits = |block: &Block| *block != Block::Overhead || lesson.extent == Extent::Windows;
        for block in Block::ALL.into_iter().filter(suits) {
            let task = Task::actions(lesson, block);
            if block == Block::Templates || task.teaches(block.least_share() * count as f32) {
                let (ridge, responses) = task.train_and_test(&self.params(lesson, block), count)?;
                by_sample.iter_mut().zip(responses).for_each(|(own, response)| own.push(response));
                blocks.push(block);
                regressions.push(ridge);
            }
        }

        let independent = distinct(lesson.groups.iter().zip(&lesson.labels)).len();
        let weights =
            fusion::fit_weights(&by_sample, &lesson.labels, &blocks, lesson.extent, independent);

        let (mut views, mut view_responses) = (None, vec![None; count]);
        if lesson.views > 0 {
            let params = RidgeParams { mirror: None, ..self.params(lesson, Block::Templates) };
            let (ridge, responses) =
                Task::views(lesson, params.landmarks).train_and_test(&params, count)?;
            (views, view_responses) = (Some((ridge, lesson.angles.clone())), responses);
        }
        let verdict = |(responses, seen): (&Vec<_>, Option<Response>)| {
            let Response { scores, strangeness } =
                fusion::fuse(responses, &blocks, &weights, classes)?;
            let view = seen.and_then(|seen| likeliest_view(&seen, &lesson.angles));
            Some(Verdict { scores, strangeness, view })
        };
        let held_out = by_sample.iter().zip(view_responses).map(verdict).collect();
        let has_templates =
            |&(_, sample): &(&String, &&Blocks)| sample.get(Block::Templates).is_some();
        let mut names = Vec::from_iter(
            lesson
                .names
                .iter()
                .zip(&lesson.samples)
                .filter(has_templates)
                .map(|(name, _)| name.clone()),
        );
        if names.len() != regressions[0].parts().labels.len() {
            names.clear();
        }
        let recogniser = TemplatesRecogniser::new(blocks, regressions, weights, classes, views);
        Ok((TemplatesRecogniser { names, ..recogniser }, held_out))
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
        self.judge_elsewhere(sample, 0.0)
    }

    fn judge_elsewhere(&self, sample: &Blocks, novelty: f32) -> Result<Verdict, Error> {
        let discounted =
            |(block, weight): (&Block, &f32)| weight / block.new_scene_discount().powf(novelty);
        let weights =
            Vec::from_iter(self.descriptor.blocks.iter().zip(&self.weights).map(discounted));
        let blocks = self.descriptor.blocks.iter().zip(&self.regressions);
        let responses = blocks.map(|(&block, ridge)| respond(ridge, sample.get(block)));
        let fused = fusion::fuse(
            &responses.collect::<Result<Vec<_>, _>>()?,
            &self.descriptor.blocks,
            &weights,
            self.idle.len(),
        );
        let Response { scores, strangeness } = fused
            .ok_or_else(|| Error::Other("the sample has none of the model's blocks".into()))?;
        let activity = sample.get(Block::Curves).map_or(f32::MAX, BodyCurves::activity);
        let idleness = self.idle[scores.best().unwrap_or(0)] / activity.max(1e-4);
        let strangeness = (strangeness * idleness.max(1.0)).min(f32::MAX);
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

    /// The landmarks of each block, as samples that have only that block.
    fn exemplars(&self) -> Option<Vec<(usize, Vec<Blocks>)>> {
        let blocks = self.descriptor.blocks.iter().zip(&self.regressions);
        let runs = blocks.flat_map(|(&block, ridge)| {
            let of_class = move |class| {
                landmarks(ridge, class).map(move |values| Blocks(vec![(block, values)]))
            };
            (0..ridge.classes()).map(move |class| (class, of_class(class).collect()))
        });
        Some(runs.collect())
    }

    /// Between templates, from the sample or its mirror image.
    fn distances(&self, sample: &Blocks) -> Vec<(&str, usize, f32)> {
        let Some(own) =
            sample.get(Block::Templates).filter(|own| own.len() == MotionTemplates::LENGTH)
        else {
            return Vec::new();
        };
        let RidgeParts { landmarks, origin, step, labels, .. } = self.regressions[0].parts();
        let mirrored =
            Vec::from_iter(MotionTemplates::mirror_partners().into_iter().map(|i| own[i]));
        let clips = self.names.iter().zip(labels).zip(landmarks.outer_iter());
        let distances = clips.map(|((name, &class), landmark)| {
            let [direct, turned] = [own, &mirrored].map(|values| {
                let errors = values
                    .iter()
                    .zip(landmark)
                    .map(|(value, &steps)| origin + step * f32::from(steps) - value);
                errors.map(|error| error * error).sum::<f32>().sqrt()
            });
            (&**name, class, direct.min(turned))
        });
        distances.collect()
    }

    fn pictures(&self) -> Vec<Picture> {
        let picture = |class: usize| {
            let frame =
                MotionTemplates::picture(self.regressions.first()?.class_mean(class)?.as_slice()?)?;
            Some(Picture { kind: "template", class: Some(class), frame })
        };
        (0..self.idle.len()).filter_map(picture).collect()
    }

    fn store(&self) -> StoredTemplates {
        let blocks = self.descriptor.blocks.iter().zip(&self.weights).zip(&self.regressions);
        let blocks = blocks.map(|((block, &weight), ridge)| {
            (block.stored_name().into(), weight, StoredRidge::of(ridge))
        });
        let views = self.views.as_ref().map(|(ridge, angles)| {
            (StoredRidge::of(ridge), angles.iter().map(|&angle| angle as u16).collect())
        });
        StoredTemplates { blocks: blocks.collect(), views, names: self.names.clone() }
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
        let recogniser = Self::new(blocks, regressions, weights, classes, viewer.zip(Some(angles)));
        Ok(Self { names: stored.names, ..recogniser })
    }
}
