//! How well an input fits each class.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// One number for each class, by index. Higher is a better fit.
///
/// ```
/// use sagoma_core::Scores;
///
/// let scores = Scores::from(vec![0.0, 2.0, 2.0]);
/// assert_eq!(scores.best(), Some(1));
/// assert!((scores.softmax(1.0).iter().sum::<f32>() - 1.0).abs() < 1e-6);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scores(Vec<f32>);

impl Scores {
    /// The class with the highest score, and the first of several. NaN never wins.
    pub fn best(&self) -> Option<usize> {
        let highest = self.highest();
        self.iter().position(|&score| score == highest)
    }

    /// The highest score; minus infinity if there is none.
    pub fn highest(&self) -> f32 {
        self.iter().copied().fold(f32::NEG_INFINITY, f32::max)
    }

    /// Probabilities in proportion to `exp(sharpness * score)`, for a positive `sharpness`.
    #[must_use]
    pub fn softmax(&self, sharpness: f32) -> Self {
        let highest = self.highest();
        self.iter()
            .map(|score| (sharpness * (score - highest)).exp())
            .collect::<Self>()
            .normalised()
    }

    /// Non-negative scores scaled to sum to 1; equal shares if all are 0.
    #[must_use]
    pub fn normalised(mut self) -> Self {
        let (sum, share) = (self.iter().sum::<f32>(), 1.0 / self.len() as f32);
        self.0.iter_mut().for_each(|score| *score = if sum > 0.0 { *score / sum } else { share });
        self
    }
}

impl Deref for Scores {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.0
    }
}

impl From<Vec<f32>> for Scores {
    fn from(scores: Vec<f32>) -> Self {
        Self(scores)
    }
}

impl FromIterator<f32> for Scores {
    fn from_iter<I: IntoIterator<Item = f32>>(scores: I) -> Self {
        Self(scores.into_iter().collect())
    }
}
