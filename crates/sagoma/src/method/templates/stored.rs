//! What a model file holds of the default method. Changing a field here changes the format.

use ndarray::{Array1, Array2};
use sagoma_learn::{Mirror, Ridge, RidgeParts};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::Block;
use crate::Error;

/// What a model file holds of a [`TemplatesRecogniser`](super::TemplatesRecogniser).
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredTemplates {
    /// Each block's name with its revision, its weight and its regression.
    pub(super) blocks: Vec<(String, f32, StoredRidge)>,
    pub(super) views: StoredViews,
    /// The clip of each landmark of the templates, or none.
    pub(super) names: Vec<String>,
}

/// The regression that names the view, and the angle of each view.
type StoredViews = Option<(StoredRidge, Vec<u16>)>;

impl StoredTemplates {
    /// From its form in format 1, which had the templates as its only block.
    pub(crate) fn from_format_1((actions, views): (StoredRidge, StoredViews)) -> Self {
        Self {
            blocks: vec![(Block::Templates.stored_name().into(), 1.0, actions)],
            views,
            names: Vec::new(),
        }
    }
}

/// [`RidgeParts`], with its matrices in rows.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct StoredRidge {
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
    pub(super) fn of(ridge: &Ridge) -> Self {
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

    /// A regression of a block's values on at most so many classes.
    pub(super) fn restore(self, block: Block, classes: usize) -> Result<Ridge, Error> {
        if self.reach.len() > classes {
            return Err(Error::damaged("a regression does not fit its actions"));
        }
        let count = self.labels.len();
        let landmarks = Array2::from_shape_vec((count, block.length()), self.landmarks.into_vec());
        let weights = Array2::from_shape_vec((count, self.reach.len()), self.weights);
        let mirror = block.mirror_partners().zip(self.likeness);
        Ok(Ridge::from_parts(RidgeParts {
            landmarks: landmarks.map_err(Error::damaged)?,
            origin: self.origin,
            step: self.step,
            labels: self.labels.iter().map(|&label| label as usize).collect(),
            mirror: mirror.map(|(partners, likeness)| Mirror { partners, likeness }),
            gamma: self.gamma,
            weights: weights.map_err(Error::damaged)?,
            reach: Array1::from(self.reach),
        })?)
    }
}
