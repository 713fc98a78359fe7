//! A trained model, and what it holds.

use std::fmt;

use sagoma_fuse::Fusion;

use crate::cadence::Cadence;
use crate::calibrated::{CalibratedRecogniser, FusedScores};
use crate::domain::{Domain, Shift};
use crate::method::Picture;
use crate::timing::Timing;
use crate::vision::SceneSignature;
use crate::{Error, Input, MAX_CAMERAS, Sensitivity, Vision};

/// All that is needed to recognise actions, in clips and in streams. Clones share their weights.
#[derive(Clone)]
pub struct Model {
    /// How people are found. Change it to suit another scene or other input.
    pub vision: Vision,
    /// How the answers of several cameras become one.
    pub fusion: Fusion,
    /// How readily actions are reported. It is not saved.
    pub sensitivity: Sensitivity,
    pub(crate) labels: Vec<Label>,
    pub(crate) clips: CalibratedRecogniser,
    pub(crate) windows: CalibratedRecogniser,
    pub(crate) cadence: Cadence,
    pub(crate) domain: Domain,
    pub(crate) timing: Timing,
}

#[derive(Clone, Debug)]
pub(crate) struct Label {
    pub(crate) name: String,
    /// Learnt only so that it is never reported.
    pub(crate) ignored: bool,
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

    pub(crate) fn label(&self, recogniser: &CalibratedRecogniser, class: usize) -> &Label {
        &self.labels[recogniser.calibration.actions[class]]
    }

    /// How far a camera lies outside what it was trained on. Where it has been taught what to
    /// ignore, that does the rejecting, and every camera gets the whole allowance.
    pub(crate) fn shift(&self, input: Input, scene: &SceneSignature) -> Shift {
        let taught_to_ignore = self.labels.iter().any(|label| label.ignored);
        let shift = self.domain.shift(input, scene);
        if taught_to_ignore { shift.lenient() } else { shift }
    }

    /// For each class of a recogniser, the factor that the sensitivity puts on its odds.
    pub(crate) fn gains(&self, recogniser: &CalibratedRecogniser) -> Vec<f32> {
        let labels = recogniser.calibration.actions.iter().map(|&action| &self.labels[action]);
        labels
            .map(|label| if label.ignored { 1.0 } else { self.sensitivity.odds(&label.name) })
            .collect()
    }

    /// Refuses settings that have been changed to something out of range.
    pub(crate) fn check(&self, cameras: usize) -> Result<(), Error> {
        if !(1..=MAX_CAMERAS).contains(&cameras) {
            return Err(Error::Cameras { found: cameras });
        }
        self.sensitivity.check(&self.actions())?;
        self.vision.check()
    }
}

impl FusedScores {
    /// The class to report under these [gains](Model::gains), and its strangeness under them.
    /// A low gain makes a class stranger, and never hands its place to a less likely one.
    pub(crate) fn decide(&self, gains: &[f32]) -> (usize, f32) {
        let weighted =
            self.probabilities.iter().zip(gains).map(|(share, gain)| share * gain.max(1.0));
        let class = sagoma_core::Scores::from_iter(weighted).best().unwrap_or(0);
        (class, self.strangeness / gains[class].sqrt())
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({}: {:?})", self.method(), self.actions())
    }
}
