//! The default method.

use sagoma_represent::MotionTemplates;
use serde::{Deserialize, Serialize};

use super::{Lesson, Method, Recogniser, Verdict};
use crate::Error;

/// Settings of the default method.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TemplatesSettings {}

/// The nearest training sample names the action.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TemplatesRecogniser {
    exemplars: Vec<(Vec<f32>, usize)>,
    classes: usize,
}

fn unit(sample: &[f32]) -> Vec<f32> {
    let sum: f32 = sample[..6912].iter().sum();
    sample[..6912].iter().map(|value| (value / sum).sqrt()).collect()
}

impl Method for TemplatesSettings {
    type Recogniser = TemplatesRecogniser;

    fn descriptor(&self) -> Result<MotionTemplates, Error> {
        Ok(MotionTemplates)
    }

    fn fit(&self, lesson: &Lesson<'_, Vec<f32>>) -> Result<TemplatesRecogniser, Error> {
        let exemplars = lesson.samples.iter().map(|s| unit(s)).zip(lesson.labels.clone()).collect();
        Ok(TemplatesRecogniser { exemplars, classes: lesson.classes })
    }
}

impl Recogniser for TemplatesRecogniser {
    const NAME: &'static str = "templates";
    type Descriptor = MotionTemplates;
    type Stored = Self;

    fn descriptor(&self) -> &MotionTemplates {
        &MotionTemplates
    }

    fn judge(&self, sample: &Vec<f32>) -> Result<Verdict, Error> {
        let (sample, mut scores) = (unit(sample), vec![0.0_f32; self.classes]);
        for (exemplar, class) in &self.exemplars {
            scores[*class] =
                scores[*class].max(ndarray::aview1(exemplar).dot(&ndarray::aview1(&sample)));
        }
        let scores = sagoma_core::Scores::from(scores);
        Ok(Verdict { strangeness: 1.0 - scores.highest(), scores, view: None })
    }

    fn export(&self, sample: &Vec<f32>) -> Result<Vec<f32>, Error> {
        Ok(unit(sample))
    }

    fn store(&self) -> Self {
        self.clone()
    }

    fn restore(stored: Self, _: usize, _: usize) -> Result<Self, Error> {
        Ok(stored)
    }
}
