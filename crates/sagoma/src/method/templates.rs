//! The default method: [`MotionTemplates`] with kernel ridge regression.

use ndarray::{Array1, Array2, Axis, aview1};
use sagoma_learn::{Mirror, Response, Ridge, RidgeParams, RidgeParts};
use sagoma_represent::MotionTemplates;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Extent, HeldOut, Lesson, Method, Picture, Recogniser, Verdict, test_by_refitting};
use crate::Error;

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
    actions: Ridge,
    /// Names the view, given the angle of each.
    views: Option<(Ridge, Vec<usize>)>,
}

/// Samples for one [`Ridge`].
#[derive(Default)]
struct Task {
    cells: Vec<f32>,
    labels: Vec<usize>,
    groups: Vec<usize>,
}

impl Task {
    fn push(&mut self, sample: impl Iterator<Item = f32>, label: usize, group: usize) {
        self.cells.extend(sample);
        self.labels.push(label);
        self.groups.push(group);
    }

    fn actions(lesson: &Lesson<'_, Vec<f32>>) -> Self {
        let mut task = Self::default();
        task.cells.reserve(lesson.samples.len() * MotionTemplates::LENGTH);
        for (i, sample) in lesson.samples.iter().enumerate() {
            task.push(sample.iter().copied(), lesson.labels[i], lesson.groups[i]);
        }
        task
    }

    /// The samples that have a view, in order, and then their mirror images wherever the opposite
    /// angle is a view too and there is `room`.
    fn views(lesson: &Lesson<'_, Vec<f32>>, room: usize) -> Self {
        let (mut task, partners) = (Self::default(), MotionTemplates::mirror_partners());
        let viewed = || (0..lesson.samples.len()).filter_map(|i| Some((i, lesson.view_labels[i]?)));
        for (i, view) in viewed() {
            task.push(lesson.samples[i].iter().copied(), view, lesson.groups[i]);
        }
        for (i, view) in viewed().take(room.saturating_sub(task.labels.len())) {
            if let Ok(opposite) = lesson.angles.binary_search(&((360 - lesson.angles[view]) % 360))
            {
                let mirrored = partners.iter().map(|&partner| lesson.samples[i][partner]);
                task.push(mirrored, opposite, lesson.groups[i]);
            }
        }
        task
    }

    fn samples(&self) -> Result<ndarray::ArrayView2<'_, f32>, Error> {
        let shape = (self.labels.len(), MotionTemplates::LENGTH);
        aview1(&self.cells).into_shape_with_order(shape).map_err(|error| Error::Other(error.into()))
    }

    fn train(&self, params: &RidgeParams) -> Result<Ridge, Error> {
        Ok(params.train_in_groups(self.samples()?, &self.labels, &self.groups)?)
    }

    fn train_and_test(
        &self,
        params: &RidgeParams,
    ) -> Result<(Ridge, Vec<Option<Response>>), Error> {
        Ok(params.train_and_test(self.samples()?, &self.labels, &self.groups)?)
    }
}

impl TemplatesSettings {
    /// For the actions, and for the views.
    fn params(&self, lesson: &Lesson<'_, Vec<f32>>) -> [RidgeParams; 2] {
        let (Self { regularisation, locality, .. }, seed) = (self.clone(), lesson.seed);
        let landmarks = match lesson.extent {
            Extent::Clips => self.landmarks,
            Extent::Windows => self.window_landmarks.max(lesson.classes),
        };
        [Some(self.mirror), None].map(|likeness| RidgeParams {
            regularisation,
            locality,
            landmarks,
            seed,
            mirror: likeness.map(mirror),
        })
    }
}

fn mirror(likeness: f32) -> Mirror {
    Mirror { partners: MotionTemplates::mirror_partners(), likeness }
}

impl Method for TemplatesSettings {
    type Recogniser = TemplatesRecogniser;

    fn descriptor(&self) -> Result<MotionTemplates, Error> {
        Ok(MotionTemplates)
    }

    fn fit(&self, lesson: &Lesson<'_, Vec<f32>>) -> Result<TemplatesRecogniser, Error> {
        let [for_actions, for_views] = self.params(lesson);
        let actions = Task::actions(lesson).train(&for_actions)?;
        let views =
            (lesson.views > 0).then(|| Task::views(lesson, for_views.landmarks).train(&for_views));
        Ok(TemplatesRecogniser {
            actions,
            views: views.transpose()?.zip(Some(lesson.angles.clone())),
        })
    }

    fn fit_and_test(
        &self,
        lesson: &Lesson<'_, Vec<f32>>,
    ) -> Result<(TemplatesRecogniser, HeldOut), Error> {
        let [for_actions, for_views] = self.params(lesson);
        if lesson.samples.len() > for_actions.landmarks {
            return Ok((self.fit(lesson)?, test_by_refitting(self, lesson)?));
        }
        let (actions, responses) = Task::actions(lesson).train_and_test(&for_actions)?;
        let (mut views, mut view_responses) = (None, Vec::new());
        if lesson.views > 0 {
            let (ridge, responses) =
                Task::views(lesson, for_views.landmarks).train_and_test(&for_views)?;
            (views, view_responses) = (Some((ridge, lesson.angles.clone())), responses);
        }
        let mut view_responses = view_responses.into_iter();
        let verdict = |(response, view): (Option<Response>, &Option<usize>)| {
            let seen = view.and_then(|_| view_responses.next()?);
            let Response { scores, strangeness } = response?;
            let view = seen.and_then(|seen| likeliest_view(&seen, &lesson.angles));
            Some(Verdict { scores, strangeness, view })
        };
        let held_out = responses.into_iter().zip(&lesson.view_labels).map(verdict).collect();
        Ok((TemplatesRecogniser { actions, views }, held_out))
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

impl Recogniser for TemplatesRecogniser {
    const NAME: &'static str = "templates";
    const READS_BOXES: bool = true;
    const FAMILIAR: f32 = 1.0;
    type Descriptor = MotionTemplates;
    type Stored = StoredTemplates;

    fn descriptor(&self) -> &MotionTemplates {
        &MotionTemplates
    }

    fn judge(&self, sample: &Vec<f32>) -> Result<Verdict, Error> {
        let respond = |ridge: &Ridge| {
            ridge.responses(aview1(sample).insert_axis(Axis(0))).map(|mut one| one.remove(0))
        };
        let Response { scores, strangeness } = respond(&self.actions)?;
        let view = match &self.views {
            Some((ridge, angles)) => likeliest_view(&respond(ridge)?, angles),
            None => None,
        };
        Ok(Verdict { scores, strangeness, view })
    }

    fn export(&self, sample: &Vec<f32>) -> Result<Vec<f32>, Error> {
        Ok(sample.clone())
    }

    fn pictures(&self) -> Vec<Picture> {
        let picture = |class: usize| {
            let frame = MotionTemplates::picture(self.actions.class_mean(class)?.as_slice()?)?;
            Some(Picture { kind: "template", class: Some(class), frame })
        };
        (0..self.actions.classes()).filter_map(picture).collect()
    }

    fn store(&self) -> StoredTemplates {
        let views = self.views.as_ref().map(|(ridge, angles)| {
            (StoredRidge::of(ridge), angles.iter().map(|&angle| angle as u16).collect())
        });
        StoredTemplates { actions: StoredRidge::of(&self.actions), views }
    }

    fn restore(stored: StoredTemplates, classes: usize, views: usize) -> Result<Self, Error> {
        let angles = stored.views.iter().flat_map(|(_, angles)| angles);
        let angles = Vec::from_iter(angles.map(|&angle| usize::from(angle)));
        if angles.len() != views || angles.iter().any(|&angle| angle >= 360) {
            return Err(Error::damaged("its views do not fit their angles"));
        }
        let viewer = stored.views.map(|(ridge, _)| ridge.restore(views)).transpose()?;
        Ok(Self { actions: stored.actions.restore(classes)?, views: viewer.zip(Some(angles)) })
    }
}

/// What a model file holds of a [`TemplatesRecogniser`].
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredTemplates {
    actions: StoredRidge,
    views: Option<(StoredRidge, Vec<u16>)>,
}

/// [`RidgeParts`], with its matrices in rows.
#[derive(Debug, Serialize, Deserialize)]
struct StoredRidge {
    landmarks: ByteBuf,
    origin: f32,
    step: f32,
    labels: Vec<u32>,
    likeness: Option<f32>,
    gamma: f32,
    weights: Vec<f32>,
    reach: Vec<f32>,
}

impl StoredRidge {
    fn of(ridge: &Ridge) -> Self {
        let RidgeParts { landmarks, origin, step, labels, mirror, gamma, weights, reach } =
            ridge.parts();
        Self {
            landmarks: ByteBuf::from(landmarks.flatten().to_vec()),
            origin: *origin,
            step: *step,
            labels: labels.iter().map(|&label| label as u32).collect(),
            likeness: mirror.as_ref().map(|mirror| mirror.likeness),
            gamma: *gamma,
            weights: weights.flatten().to_vec(),
            reach: reach.to_vec(),
        }
    }

    fn restore(self, classes: usize) -> Result<Ridge, Error> {
        let count = self.labels.len();
        let landmarks =
            Array2::from_shape_vec((count, MotionTemplates::LENGTH), self.landmarks.into_vec());
        Ok(Ridge::from_parts(RidgeParts {
            landmarks: landmarks.map_err(Error::damaged)?,
            origin: self.origin,
            step: self.step,
            labels: self.labels.iter().map(|&label| label as usize).collect(),
            mirror: self.likeness.map(mirror),
            gamma: self.gamma,
            weights: Array2::from_shape_vec((count, classes), self.weights)
                .map_err(Error::damaged)?,
            reach: Array1::from(self.reach),
        })?)
    }
}
