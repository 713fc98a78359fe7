//! A fitted recogniser of any method, with its calibration.
//!
//! A model has two: one for whole clips and one for the windows of a stream.

use std::any::Any;
use std::sync::Arc;

use sagoma_core::{Opinion, Scores};
use sagoma_fuse::{Combiners, EventSettings, Fusion, FusionSettings, Record};
use sagoma_learn::quantile;

use crate::features::{FeatureBuffer, Scorer};
use crate::method::{Picture, Recogniser, Verdict};
use crate::{Error, codec};

/// A [`Recogniser`] with its types hidden.
pub(crate) trait AnyRecogniser: Any + Send + Sync {
    fn method(&self) -> &'static str;
    fn revision(&self) -> u32;
    fn scorer(self: Arc<Self>) -> Box<dyn Scorer>;
    fn draw(&self) -> Vec<Picture>;
    fn counts(&self, class: usize) -> bool;
    fn events(&self) -> Option<EventSettings>;
    fn encode(&self) -> Result<Vec<u8>, Error>;
}

impl<R: Recogniser> AnyRecogniser for R {
    fn method(&self) -> &'static str {
        R::NAME
    }

    fn revision(&self) -> u32 {
        R::REVISION
    }

    fn scorer(self: Arc<Self>) -> Box<dyn Scorer> {
        Box::new((self, FeatureBuffer::<R::Descriptor>::default()))
    }

    fn draw(&self) -> Vec<Picture> {
        self.pictures()
    }

    fn counts(&self, class: usize) -> bool {
        self.repeats(class)
    }

    fn events(&self) -> Option<EventSettings> {
        self.event_settings()
    }

    fn encode(&self) -> Result<Vec<u8>, Error> {
        codec::encode(&self.store())
    }
}

/// What turns a recogniser's verdicts into probabilities of actions.
#[derive(Clone, Debug)]
pub(crate) struct Calibration {
    /// For each class, the index of its action among the model's labels.
    pub(crate) actions: Vec<usize>,
    /// For each view, its angle in degrees.
    pub(crate) angles: Vec<usize>,
    pub(crate) combiners: Combiners,
}

impl Calibration {
    /// Fits the combiners on verdicts and their true classes. Priors in `settings` follow the
    /// model's labels.
    pub(crate) fn fit<'a>(
        (actions, angles): (Vec<usize>, Vec<usize>),
        verdicts: impl Iterator<Item = (&'a Verdict, usize)>,
        settings: &FusionSettings,
    ) -> Result<Self, Error> {
        let record = |(verdict, action)| Record { action, opinion: opinion(verdict) };
        let records: Vec<Record> = verdicts.map(record).collect();
        let priors = settings.priors.as_ref().map(|all| actions.iter().map(|&a| all[a]).collect());
        let settings = FusionSettings { priors, ..settings.clone() };
        let combiners = Combiners::fit(&records, actions.len(), angles.len(), &settings)?;
        Ok(Self { actions, angles, combiners })
    }

    /// The probability of each class, from the cameras that see someone. A camera alone gives
    /// its calibrated scores whatever the fusion.
    pub(crate) fn fuse(
        &self,
        fusion: Fusion,
        verdicts: &[&Verdict],
    ) -> Result<Option<Scores>, Error> {
        let fusion = if verdicts.len() == 1 { Fusion::Sum } else { fusion };
        let opinions: Vec<_> = verdicts.iter().map(|verdict| Some(opinion(verdict))).collect();
        Ok(self.combiners.get(fusion).combine(&opinions)?)
    }

    /// The angle, in degrees, of the view that a verdict names.
    pub(crate) fn angle(&self, verdict: &Verdict) -> Option<f32> {
        self.angles.get(verdict.view?).map(|&angle| angle as f32)
    }
}

fn opinion(verdict: &Verdict) -> Opinion {
    Opinion { scores: verdict.scores.clone(), view: verdict.view }
}

#[derive(Clone)]
pub(crate) struct CalibratedRecogniser {
    pub(crate) recogniser: Arc<dyn AnyRecogniser>,
    pub(crate) calibration: Calibration,
    /// The strangeness above which an action is unknown.
    pub(crate) threshold: f32,
}

/// What one or more cameras make of one performance.
#[derive(Clone, Debug)]
pub(crate) struct FusedScores {
    /// For each class.
    pub(crate) probabilities: Scores,
    /// The strangeness as a multiple of the threshold.
    pub(crate) strangeness: f32,
}

impl CalibratedRecogniser {
    pub(crate) fn scorer(&self) -> Box<dyn Scorer> {
        self.recogniser.clone().scorer()
    }

    /// Fuses the verdicts of the cameras that see someone. The strangeness is the median of those
    /// that agree with the answer, so that one poor view cannot make it unknown.
    pub(crate) fn fuse(
        &self,
        fusion: Fusion,
        verdicts: &[&Verdict],
    ) -> Result<Option<FusedScores>, Error> {
        let Some(probabilities) = self.calibration.fuse(fusion, verdicts)? else { return Ok(None) };
        let class = probabilities.best();
        let agrees = |verdict: &&&Verdict| verdict.scores.best() == class;
        let any_agrees = verdicts.iter().any(|verdict| agrees(&verdict));
        let counted = verdicts.iter().filter(|verdict| !any_agrees || agrees(verdict));
        let strangeness = quantile(counted.map(|verdict| verdict.strangeness).collect(), 0.5);
        Ok(Some(FusedScores {
            probabilities,
            strangeness: strangeness.unwrap_or(0.0) / self.threshold,
        }))
    }
}
