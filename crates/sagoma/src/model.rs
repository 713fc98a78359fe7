//! A trained model, and its answers on whole clips.

use std::fmt;

use rayon::prelude::*;
use sagoma_fuse::Fusion;

use crate::head::{EVER, Head, Trail};
use crate::method::{Picture, Verdict};
use crate::stream::Cadence;
use crate::vision::{Reel, sight_actor};
use crate::{Error, Footage, Input, Vision};

/// The most cameras whose answers can be fused.
pub const MAX_CAMERAS: usize = 64;
/// How much stranger video looks to a model of masks, and masks to a model of video.
const OTHER_KIND: f32 = 1.5;

/// All that is needed to recognise actions, in clips and in streams. Clones share their weights.
#[derive(Clone)]
pub struct Model {
    /// How people are found. Change it to suit another scene or other input.
    pub vision: Vision,
    /// How the answers of several cameras become one.
    pub fusion: Fusion,
    pub(crate) labels: Vec<Label>,
    pub(crate) clips: Head,
    pub(crate) windows: Head,
    pub(crate) cadence: Cadence,
    /// Whether it was trained on masks or on video; [`Input::Auto`] for both.
    pub(crate) trained_on: Input,
}

#[derive(Clone, Debug)]
pub(crate) struct Label {
    pub(crate) name: String,
    /// Learnt only so that it is never reported.
    pub(crate) ignored: bool,
}

/// What a clip shows.
#[derive(Clone, Debug, PartialEq, Eq)]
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
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// What it shows.
    pub answer: Answer,
    /// The highest of the scores; 0 if nobody is in view.
    pub confidence: f32,
    /// The probability of each action, given that it is a trained one; empty if nobody is in view.
    /// Actions to ignore are not listed.
    pub scores: Vec<(String, f32)>,
    /// How unlike the training clips of the likeliest action it is. Above 1, it is unknown.
    pub strangeness: f32,
    /// For each clip, the angle in degrees that the person is seen from, if training had views.
    pub views: Vec<Option<f32>>,
}

impl Model {
    /// The name of its method.
    pub fn method(&self) -> &'static str {
        self.clips.recogniser.method()
    }

    /// The actions that it can report, sorted.
    pub fn actions(&self) -> Vec<&str> {
        self.labels.iter().filter(|label| !label.ignored).map(|label| &*label.name).collect()
    }

    /// The actions that it has learnt to ignore, sorted.
    pub fn ignored(&self) -> Vec<&str> {
        self.labels.iter().filter(|label| label.ignored).map(|label| &*label.name).collect()
    }

    /// The angles, in degrees, of the views that it can name.
    pub fn views(&self) -> Vec<f32> {
        self.clips.calibration.angles.iter().map(|&angle| angle as f32).collect()
    }

    /// The lengths, in seconds, of the windows that it cuts a stream into.
    pub fn window_seconds(&self) -> &[f64] {
        &self.cadence.windows
    }

    /// Pictures of what it has learnt from whole clips, each with its action if it has one.
    pub fn pictures(&self) -> Vec<(Option<&str>, Picture)> {
        let name = |class: usize| &*self.label(&self.clips, class).name;
        self.clips.recogniser.draw().into_iter().map(|p| (p.class.map(name), p)).collect()
    }

    /// Names the action in a clip.
    pub fn predict(&self, clip: &dyn Footage) -> Result<Prediction, Error> {
        self.predict_together(&[clip])
    }

    /// Names one action from several views of it, in any order. They may differ in size, frame
    /// rate and start time, and some may show nobody.
    pub fn predict_together(&self, clips: &[&dyn Footage]) -> Result<Prediction, Error> {
        check_cameras(clips.len())?;
        let judge = |clip: &&dyn Footage| {
            let (trail, input) = self.follow(*clip)?;
            Ok::<_, Error>(trail.judge(EVER)?.map(|verdict| self.allowing_for(input, verdict)))
        };
        let verdicts = if let [clip] = clips {
            vec![judge(clip)]
        } else {
            clips.par_iter().map(judge).collect()
        };
        let verdicts: Vec<Option<Verdict>> = verdicts.into_iter().collect::<Result<_, _>>()?;
        let views = verdicts.iter().map(|v| self.clips.calibration.angle(v.as_ref()?)).collect();
        let seen: Vec<&Verdict> = verdicts.iter().flatten().collect();
        let Some(reading) = self.clips.read(self.fusion, &seen)? else {
            let (answer, scores) = (Answer::Nobody, Vec::new());
            return Ok(Prediction { answer, confidence: 0.0, scores, strangeness: 0.0, views });
        };

        let scores: Vec<(String, f32)> = (reading.probabilities.iter().enumerate())
            .map(|(class, &probability)| (self.label(&self.clips, class), probability))
            .filter(|(label, _)| !label.ignored)
            .map(|(label, probability)| (label.name.clone(), probability))
            .collect();
        let best = self.label(&self.clips, reading.class);
        let known = !best.ignored && reading.strangeness <= 1.0;
        let answer = if known { Answer::Recognised(best.name.clone()) } else { Answer::Unknown };
        let confidence = scores.iter().map(|&(_, score)| score).fold(0.0, f32::max);
        Ok(Prediction { answer, confidence, scores, strangeness: reading.strangeness, views })
    }

    /// The method's description of a clip as one vector, or `None` if nobody is in view.
    pub fn describe(&self, clip: &dyn Footage) -> Result<Option<Vec<f32>>, Error> {
        self.follow(clip)?.0.export()
    }

    pub(crate) fn label(&self, head: &Head, class: usize) -> &Label {
        &self.labels[head.calibration.actions[class]]
    }

    /// Discounts the strangeness that comes only from the kind of input.
    pub(crate) fn allowing_for(&self, input: Input, verdict: Verdict) -> Verdict {
        let other_kind = self.trained_on != Input::Auto && self.trained_on != input;
        let allowance = if other_kind { OTHER_KIND } else { 1.0 };
        Verdict { strangeness: verdict.strangeness / allowance, ..verdict }
    }

    fn follow(&self, clip: &dyn Footage) -> Result<(Box<dyn Trail>, Input), Error> {
        let (reel, mut trail) = (Reel::load(clip, &self.vision)?, self.clips.trail());
        if reel.frames == 1 {
            return Err(Error::OneFrame { clip: clip.name() });
        }
        sight_actor(&reel, |_, time, sighting| trail.observe(time, sighting))?;
        Ok((trail, reel.input))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({}: {:?})", self.method(), self.actions())
    }
}

pub(crate) fn check_cameras(found: usize) -> Result<(), Error> {
    if (1..=MAX_CAMERAS).contains(&found) { Ok(()) } else { Err(Error::Cameras { found }) }
}
