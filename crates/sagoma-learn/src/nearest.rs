use ndarray::{Array2, ArrayView2, s};
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

use crate::kernel::{Panel, ReferencePoints, map_chunks, map_rows};
use crate::linfa_traits::classifier;
use crate::stored::stored;
use crate::{Error, check};

/// The rejection threshold: how far a sample may lie from its nearest template.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Threshold {
    /// Any distance.
    #[default]
    None,
    /// This Euclidean distance.
    Distance(f32),
    /// The distance within which this share of the templates have another template.
    Quantile(f32),
}

/// The settings of a [`NearestTemplate`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NearestParams {
    /// When a match is rejected.
    pub threshold: Threshold,
}

impl NearestParams {
    fn validate(&self) -> Result<(), Error> {
        match self.threshold {
            Threshold::None => Ok(()),
            Threshold::Distance(distance) => check::not_negative("threshold", distance),
            Threshold::Quantile(share) => {
                check::setting("threshold", share, "from 0 to 1", (0.0..=1.0).contains(&share))
            }
        }
    }

    /// Keeps every sample as a template.
    pub fn train(
        &self,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
    ) -> Result<NearestTemplate, Error> {
        self.validate()?;
        check::labelled(samples, labels)?;
        let (templates, labels) = (samples.to_owned(), labels.to_vec());
        let mut model =
            NearestTemplate::from_parts(NearestParts { templates, labels, threshold: None })?;
        model.parts.threshold = match self.threshold {
            Threshold::None => None,
            Threshold::Distance(distance) => Some(distance),
            Threshold::Quantile(share) => {
                let neighbours = model.nearest(samples, |sample, template| sample != template);
                let mut gaps: Vec<f32> = neighbours.iter().map(|found| found.distance).collect();
                let rank = (share * gaps.len() as f32).ceil() as usize;
                let index = rank.clamp(1, gaps.len()) - 1;
                Some(*gaps.select_nth_unstable_by(index, f32::total_cmp).1)
            }
        };
        Ok(model)
    }
}

/// What a [`NearestTemplate`] has learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NearestParts {
    /// A template in each row.
    pub templates: Array2<f32>,
    /// The class of each template.
    pub labels: Vec<usize>,
    /// The distance beyond which a match is rejected.
    pub threshold: Option<f32>,
}

/// A sample's nearest neighbour among the templates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// Its row among the training samples.
    pub template: usize,
    /// Its class, or `None` if it lies beyond the threshold.
    pub class: Option<usize>,
    /// The Euclidean distance to it.
    pub distance: f32,
}

/// A nearest-neighbour classifier (1-NN) that rejects a sample if none is near.
///
/// It is computed directly, so it has no seed and nothing to converge.
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::{NearestParams, Threshold};
///
/// let params = NearestParams { threshold: Threshold::Distance(2.0) };
/// let model = params.train(array![[0.0, 0.0], [10.0, 0.0]].view(), &[0, 1])?;
/// let found = model.matches(array![[9.0, 0.0], [3.0, 4.0]].view())?;
/// assert_eq!((found[0].class, found[0].distance), (Some(1), 1.0));
/// assert_eq!((found[1].class, found[1].distance), (None, 5.0));
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NearestTemplate {
    parts: NearestParts,
    classes: usize,
    references: ReferencePoints,
}

impl NearestTemplate {
    /// Checks stored parts.
    pub fn from_parts(parts: NearestParts) -> Result<Self, Error> {
        let classes = check::labelled(parts.templates.view(), &parts.labels)?;
        check::not_negative("threshold", parts.threshold.unwrap_or_default())?;
        let references = ReferencePoints::new(InstructionSet::preferred(), parts.templates.view());
        Ok(Self { parts, classes, references })
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.classes
    }

    /// The length of a sample.
    pub fn features(&self) -> usize {
        self.parts.templates.ncols()
    }

    /// The nearest template to each row.
    pub fn matches(&self, samples: ArrayView2<'_, f32>) -> Result<Vec<Match>, Error> {
        check::input(samples, self.features())?;
        Ok(self.nearest(samples, |_, _| true))
    }

    /// Minus the distance from each row to the nearest template of each class, whatever the
    /// threshold. A class with no template is as far as an `f32` can measure.
    pub fn decision_values(&self, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        check::input(samples, self.features())?;
        Ok(map_rows(samples, self.classes, |samples| {
            let squares = self.references.measure(samples);
            let mut values = Panel::zeros(samples.nrows(), self.classes);
            for row in 0..samples.nrows() {
                let values = values.row_mut(row);
                values.fill(f32::MAX);
                for (&square, &class) in squares.row(row).iter().zip(&self.parts.labels) {
                    values[class] = values[class].min(square);
                }
                values.iter_mut().for_each(|value| *value = -value.sqrt());
            }
            values
        }))
    }

    fn nearest(
        &self,
        samples: ArrayView2<'_, f32>,
        may_match: impl Fn(usize, usize) -> bool + Sync,
    ) -> Vec<Match> {
        let NearestParts { templates, labels, threshold } = &self.parts;
        let chunks = map_chunks(samples.nrows(), |rows| {
            let squares = self.references.measure(samples.slice(s![rows.clone(), ..]));
            let matches = rows.enumerate().map(|(row, sample)| {
                let squares = squares.row(row);
                let template = (0..squares.len())
                    .filter(|&template| may_match(sample, template))
                    .min_by(|&a, &b| squares[a].total_cmp(&squares[b]))
                    .expect("at least two templates");
                // Taken again directly, so that a template is at exactly 0 from itself.
                let distance =
                    (&samples.row(sample) - &templates.row(template)).pow2().sum().sqrt();
                let is_near = threshold.is_none_or(|threshold| distance <= threshold);
                Match { template, class: is_near.then_some(labels[template]), distance }
            });
            matches.collect::<Vec<_>>()
        });
        chunks.concat()
    }
}

stored!(NearestTemplate, NearestParts);
classifier!(NearestParams => NearestTemplate);

#[cfg(test)]
mod tests {
    use ndarray::array;
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;
    use crate::testing::{squared_distances, uniform};

    #[test]
    fn a_quantile_is_taken_of_the_gaps_between_templates() {
        let samples = array![[0.0], [1.0], [4.0], [10.0]];
        for (share, gap) in [(0.0, 1.0), (0.5, 1.0), (0.75, 3.0), (1.0, 6.0)] {
            let params = NearestParams { threshold: Threshold::Quantile(share) };
            let model = params.train(samples.view(), &[0, 0, 1, 1]).unwrap();
            assert_eq!(model.parts().threshold, Some(gap));
        }
    }

    proptest! {
        #![proptest_config(strategies::seeded(32))]

        #[test]
        fn no_template_is_nearer_than_the_match(count in 3..50_usize, seed: u64) {
            let (templates, samples) = (uniform(count, 5, seed), uniform(70, 5, !seed));
            let labels: Vec<usize> = (0..count).map(|i| i % 3).collect();
            let model = NearestParams::default().train(templates.view(), &labels).unwrap();
            let squares = squared_distances(&samples, &templates);
            let classes = model.classify(samples.view()).unwrap();
            for (row, found) in model.matches(samples.view()).unwrap().into_iter().enumerate() {
                prop_assert!(squares.row(row).iter().all(|s| s.sqrt() > found.distance - 1e-5));
                prop_assert_eq!(found.class, Some(classes[row]));
            }
        }
    }
}
