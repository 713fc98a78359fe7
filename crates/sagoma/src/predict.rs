//! A model's answers on whole clips.

use std::fmt;

use rayon::prelude::*;
use sagoma_fuse::Fusion;
use sagoma_represent::RepetitionCounter;
use serde::{Deserialize, Serialize};

use crate::domain::Shift;
use crate::features::{EVER, Scorer};
use crate::method::Verdict;
use crate::vision::{Actors, ScannedClip};
use crate::{Error, Footage, Model};

/// What a clip shows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", content = "action", rename_all = "lowercase")]
pub enum Answer {
    /// A trained action.
    Recognised(String),
    /// Someone does something that was not trained, or that was trained to be ignored.
    Unknown,
    /// Nobody is in view.
    Nobody,
}

impl Answer {
    /// The action, if one was recognised.
    pub fn action(&self) -> Option<&str> {
        if let Self::Recognised(action) = self { Some(action) } else { None }
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Recognised(action) => action,
            Self::Unknown => "unknown",
            Self::Nobody => "nobody",
        })
    }
}

/// A model's answer on a clip, or on several views of one action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Prediction {
    /// What it shows.
    pub answer: Answer,
    /// The score of the action that is recognised, or else the highest; 0 if nobody is in view.
    pub confidence: f32,
    /// The probability of each action, given that it is a trained one; empty if nobody is in view.
    /// Actions to ignore are not listed.
    pub scores: Vec<(String, f32)>,
    /// How unlike the training clips of the likeliest action it is. Above 1, it is unknown.
    pub strangeness: f32,
    /// How often the movement is done; `None` if it is not repeated.
    pub repetitions: Option<u32>,
    /// For each clip, the angle in degrees that the person is seen from, if training had views.
    pub views: Vec<Option<f32>>,
}

/// A training clip that resembles another clip.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its folder and file name; empty for one that came from an earlier model.
    pub clip: String,
    /// What it was taught as.
    pub action: String,
    /// Between their descriptors.
    pub distance: f32,
}

impl Model {
    /// The training clips that are most like a clip, nearest first. Only the default method
    /// remembers them, and only while it keeps them all.
    pub fn nearest(&self, clip: &dyn Footage, count: usize) -> Result<Vec<Neighbour>, Error> {
        let (scorer, _) = self.observe(clip, None)?;
        let mut distances = scorer.distances();
        distances.sort_by(|a, b| a.2.total_cmp(&b.2));
        let neighbour = |(clip, class, distance): (&str, usize, f32)| Neighbour {
            clip: clip.into(),
            action: self.label(&self.clips, class).name.clone(),
            distance,
        };
        Ok(distances.into_iter().take(count).map(neighbour).collect())
    }

    /// Names the action in a clip.
    pub fn predict(&self, clip: &dyn Footage) -> Result<Prediction, Error> {
        self.predict_together(&[clip])
    }

    /// Names one action from several views of it, in any order. They may differ in size, frame
    /// rate and start time, and some may show nobody.
    pub fn predict_together(&self, clips: &[&dyn Footage]) -> Result<Prediction, Error> {
        self.check(clips.len())?;
        let judge = |clip: &&dyn Footage| {
            let mut counter = RepetitionCounter::default();
            let (scorer, shift) = self.observe(*clip, Some(&mut counter))?;
            Ok::<_, Error>((scorer.judge(EVER, shift)?, counter.count()))
        };
        let verdicts = if let [clip] = clips {
            vec![judge(clip)]
        } else {
            clips.par_iter().map(judge).collect()
        };
        let (verdicts, counts): (Vec<_>, Vec<_>) =
            verdicts.into_iter().collect::<Result<_, _>>()?;
        let prediction =
            self.answer(self.fusion, &Vec::from_iter(verdicts.iter().map(Option::as_ref)))?;
        let once = (0..self.clips.calibration.actions.len()).any(|class| {
            prediction.answer.action() == Some(&self.label(&self.clips, class).name)
                && !self.clips.recogniser.counts(class)
        });
        // A poor view misses repetitions, so the highest count holds.
        Ok(Prediction {
            repetitions: counts.into_iter().flatten().max().filter(|_| !once),
            ..prediction
        })
    }

    /// The method's description of a clip as one vector, or `None` if nobody is in view.
    pub fn describe(&self, clip: &dyn Footage) -> Result<Option<Vec<f32>>, Error> {
        self.observe(clip, None)?.0.export()
    }

    /// The prediction from each camera's verdict; `None` for a camera that sees nobody.
    pub(crate) fn answer(
        &self,
        fusion: Fusion,
        verdicts: &[Option<&Verdict>],
    ) -> Result<Prediction, Error> {
        let views = verdicts.iter().map(|&v| self.clips.calibration.angle(v?)).collect();
        let seen: Vec<&Verdict> = verdicts.iter().copied().flatten().collect();
        let Some(fused) = self.clips.fuse(fusion, &seen)? else {
            let (answer, scores) = (Answer::Nobody, Vec::new());
            return Ok(Prediction {
                answer,
                confidence: 0.0,
                scores,
                strangeness: 0.0,
                repetitions: None,
                views,
            });
        };
        let scores: Vec<(String, f32)> = (fused.probabilities.iter().enumerate())
            .map(|(class, &probability)| (self.label(&self.clips, class), probability))
            .filter(|(label, _)| !label.ignored)
            .map(|(label, probability)| (label.name.clone(), probability))
            .collect();
        let gains = self.gains(&self.clips);
        let (class, strangeness) = fused.decide(&gains);
        let is_sure = fused.probabilities[class] >= 1.0 - gains[class];
        let best = self.label(&self.clips, class);
        let (answer, confidence) = if !best.ignored && is_sure && strangeness <= 1.0 {
            (Answer::Recognised(best.name.clone()), fused.probabilities[class])
        } else {
            (Answer::Unknown, scores.iter().map(|&(_, score)| score).fold(0.0, f32::max))
        };
        Ok(Prediction { answer, confidence, scores, strangeness, repetitions: None, views })
    }

    /// The features of a clip's actor, and how new its scene is.
    fn observe(
        &self,
        clip: &dyn Footage,
        counter: Option<&mut RepetitionCounter>,
    ) -> Result<(Box<dyn Scorer>, Shift), Error> {
        let clip = ScannedClip::new(clip, &self.vision, self.domain.shapes())?.with_motion()?;
        let (actors, mut scorer) = (Actors::counting(&clip, counter)?, self.clips.scorer());
        let shift = self.shift(actors.input(), &clip.scene);
        actors.replay(|view| scorer.observe(view.time, &view.sighting, view.skeletons))?;
        Ok((scorer, shift))
    }
}
