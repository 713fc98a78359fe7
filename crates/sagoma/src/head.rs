//! A fitted recogniser of any method, with its calibration.
//!
//! A model has two heads: one for whole clips and one for the windows of a stream.

use std::sync::Arc;

use sagoma_core::{Descriptor, Opinion, Scores, Sighting, Timed, Timestamp};
use sagoma_fuse::{Combiners, Fusion, FusionSettings, Record};

use crate::method::{Picture, Recogniser, Verdict};
use crate::{Error, store};

/// The features of one person's recent frames.
pub(crate) struct Features<D: Descriptor>(Vec<Timed<D::Feature>>);

impl<D: Descriptor> Features<D> {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    pub(crate) fn observe(&mut self, descriptor: &D, time: Timestamp, sighting: &Sighting<'_>) {
        self.0.push(Timed { time, value: descriptor.observe(sighting) });
    }

    pub(crate) fn forget_before(&mut self, time: Timestamp) {
        self.0.drain(..self.0.partition_point(|feature| feature.time < time));
    }

    /// Describes the frames from `since` on.
    pub(crate) fn describe(&self, descriptor: &D, since: Timestamp) -> Option<D::Output> {
        let window = &self.0[self.0.partition_point(|feature| feature.time < since)..];
        if window.is_empty() { None } else { descriptor.describe(window) }
    }
}

/// The start of a window that holds every frame.
pub(crate) const EVER: Timestamp = Timestamp::from_nanos(i64::MIN);

/// [`Features`] and their recogniser, with the method's types hidden.
pub(crate) trait Trail: Send {
    fn observe(&mut self, time: Timestamp, sighting: &Sighting<'_>);
    fn forget_before(&mut self, time: Timestamp);
    fn judge(&self, since: Timestamp) -> Result<Option<Verdict>, Error>;
    fn export(&self) -> Result<Option<Vec<f32>>, Error>;
}

impl<R: Recogniser> Trail for (Arc<R>, Features<R::Descriptor>) {
    fn observe(&mut self, time: Timestamp, sighting: &Sighting<'_>) {
        self.1.observe(self.0.descriptor(), time, sighting);
    }

    fn forget_before(&mut self, time: Timestamp) {
        self.1.forget_before(time);
    }

    fn judge(&self, since: Timestamp) -> Result<Option<Verdict>, Error> {
        self.1.describe(self.0.descriptor(), since).map(|sample| self.0.judge(&sample)).transpose()
    }

    fn export(&self) -> Result<Option<Vec<f32>>, Error> {
        self.1.describe(self.0.descriptor(), EVER).map(|sample| self.0.export(&sample)).transpose()
    }
}

/// A [`Recogniser`] with its types hidden.
pub(crate) trait AnyRecogniser: Send + Sync {
    fn method(&self) -> &'static str;
    fn trail(self: Arc<Self>) -> Box<dyn Trail>;
    fn draw(&self) -> Vec<Picture>;
    fn encode(&self) -> Result<Vec<u8>, Error>;
}

impl<R: Recogniser> AnyRecogniser for R {
    fn method(&self) -> &'static str {
        R::NAME
    }

    fn trail(self: Arc<Self>) -> Box<dyn Trail> {
        Box::new((self, Features::<R::Descriptor>::new()))
    }

    fn draw(&self) -> Vec<Picture> {
        self.pictures()
    }

    fn encode(&self) -> Result<Vec<u8>, Error> {
        store::encode(&self.store())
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
pub(crate) struct Head {
    pub(crate) recogniser: Arc<dyn AnyRecogniser>,
    pub(crate) calibration: Calibration,
    /// The strangeness above which an action is unknown.
    pub(crate) threshold: f32,
}

/// What one or more cameras make of one performance.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    /// For each class of the head.
    pub(crate) probabilities: Scores,
    /// The likeliest class.
    pub(crate) class: usize,
    /// The strangeness as a multiple of the head's threshold.
    pub(crate) strangeness: f32,
}

impl Head {
    pub(crate) fn trail(&self) -> Box<dyn Trail> {
        self.recogniser.clone().trail()
    }

    /// Fuses the verdicts of the cameras that see someone. The strangeness is the middle one of
    /// those that agree with the answer, so that one poor view cannot make it unknown.
    pub(crate) fn read(
        &self,
        fusion: Fusion,
        verdicts: &[&Verdict],
    ) -> Result<Option<Reading>, Error> {
        let Some(probabilities) = self.calibration.fuse(fusion, verdicts)? else { return Ok(None) };
        let class = probabilities.best().unwrap_or(0);
        let agrees = |verdict: &&&Verdict| verdict.scores.best() == Some(class);
        let any_agrees = verdicts.iter().any(|verdict| agrees(&verdict));
        let voices = verdicts.iter().filter(|verdict| !any_agrees || agrees(verdict));
        let strangeness = quantile(voices.map(|verdict| verdict.strangeness).collect(), 0.5);
        let strangeness = strangeness.unwrap_or(0.0) / self.threshold;
        Ok(Some(Reading { probabilities, class, strangeness }))
    }
}

/// The value with a `share` of the others below it, interpolated.
pub(crate) fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    let place = share * values.len().checked_sub(1)? as f32;
    let (below, above) = (values[place as usize], values[place.ceil() as usize]);
    Some(below + place.fract() * (above - below))
}
