//! The recogniser of the built-in model: networks that name what a skeleton is doing now.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};
use sagoma_core::{Descriptor, Sighting, Skeleton, Timed};
use sagoma_fuse::EventSettings;
use sagoma_represent::{KinematicFrame, Kinematics};
use serde::{Deserialize, Serialize};

use super::adapter::{Adapter, StoredAdapter};
use super::ensemble::{Ensemble, StoredEnsemble};
use crate::Error;
use crate::method::{Recogniser, Verdict};

/// Seconds between the windows of a whole clip.
const HOP: f64 = 0.2;
/// A clip's first windows hold little, and count in full only after this many.
const WARM_UP: f32 = 8.0;
/// The threshold outlasts the estimator's brief faults. The networks answer about a second after an
/// action's onset, however long the window is.
const EVENTS: EventSettings = EventSettings {
    drift: 0.3,
    threshold: 0.7,
    unknown_threshold: 2.0,
    final_threshold: Some(0.3),
    timeout: 1.5,
    latency: 1.0,
};

/// [`Kinematics`] at the end of a window, or all along a clip: a row for each moment.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Moments {
    Last,
    All,
}

impl Descriptor for Moments {
    type Feature = KinematicFrame;
    type Output = Array2<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> Self::Feature {
        Kinematics.observe(sighting)
    }

    fn observe_with_joints(&self, sighting: &Sighting<'_>, joints: &[Skeleton]) -> Self::Feature {
        Kinematics.observe_with_joints(sighting, joints)
    }

    fn describe(&self, frames: &[Timed<Self::Feature>]) -> Option<Array2<f32>> {
        let (mut values, mut previous) = (Vec::new(), frames.first()?.time);
        for (index, frame) in frames.iter().enumerate() {
            if index + 1 == frames.len() || *self == Self::All && frame.time >= previous.after(HOP)
            {
                let start = frame.time.after(-Kinematics::SECONDS);
                let window = &frames[frames.partition_point(|frame| frame.time < start)..=index];
                values.extend(Kinematics.describe(window).into_iter().flatten());
                previous = frame.time;
            }
        }
        let shape = (values.len() / Kinematics::LENGTH, Kinematics::LENGTH);
        Array2::from_shape_vec(shape, values).ok().filter(|rows| !rows.is_empty())
    }
}

/// How a class is treated.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Class {
    /// The networks' output for it, if they have one.
    pub(super) output: Option<u32>,
    pub(super) repeats: bool,
    /// What a second of it counts for when a whole clip is named, and the most that it can.
    pub(super) weight: f32,
    pub(super) cap: f32,
}

impl Class {
    /// An action that the user added.
    pub(super) const TAUGHT: Self = Self { output: None, repeats: true, weight: 1.0, cap: 1e3 };
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Stored {
    descriptor: Moments,
    ensemble: StoredEnsemble,
    classes: Vec<Class>,
    adapter: Option<StoredAdapter>,
}

#[derive(Clone)]
pub(crate) struct KinematicsRecogniser {
    pub(super) descriptor: Moments,
    pub(super) ensemble: Arc<Ensemble>,
    pub(super) classes: Vec<Class>,
    pub(super) adapter: Option<Arc<Adapter>>,
}

impl KinematicsRecogniser {
    /// Each class's share of a clip. Probabilities are squared, so that a long stretch of doubt
    /// does not outweigh a short and clear action.
    fn pooled(&self, probabilities: &Array2<f32>) -> Array1<f32> {
        let ramp = (1..=probabilities.nrows()).map(|row| (row as f32 / WARM_UP).min(1.0));
        let seconds = (ramp.collect::<Array1<f32>>() * HOP as f32).dot(&probabilities.pow2());
        let evidence = |(class, seconds): (&Class, f32)| {
            1.0 / (1.0 / (class.weight * seconds) + 1.0 / class.cap)
        };
        let evidence = Array1::from_iter(self.classes.iter().zip(seconds).map(evidence));
        &evidence / evidence.sum()
    }
}

impl Recogniser for KinematicsRecogniser {
    const NAME: &'static str = "kinematics";
    const READS_BOXES: bool = true;
    type Descriptor = Moments;
    type Stored = Stored;

    fn descriptor(&self) -> &Moments {
        &self.descriptor
    }

    fn judge(&self, sample: &Array2<f32>) -> Result<Verdict, Error> {
        let rows = self.ensemble.standardise(sample.view())?;
        let outputs = self.ensemble.probabilities(rows.view())?;
        let mut probabilities =
            Array2::from_shape_fn((rows.nrows(), self.classes.len()), |(row, class)| {
                self.classes[class].output.map_or(0.0, |output| outputs[[row, output as usize]])
            });
        if let Some(adapter) = &self.adapter {
            adapter.apply(&rows, &mut probabilities)?;
        }
        let shares = match self.descriptor {
            Moments::Last => probabilities.sum_axis(Axis(0)),
            Moments::All => self.pooled(&probabilities),
        };
        Ok(Verdict {
            scores: shares.iter().map(|share| share.max(1e-6).ln()).collect(),
            // The distance from the mean of the training windows, in standard deviations.
            strangeness: rows.pow2().mean().unwrap_or(0.0).sqrt(),
            view: None,
        })
    }

    fn export(&self, sample: &Array2<f32>) -> Result<Vec<f32>, Error> {
        Ok(sample.mean_axis(Axis(0)).unwrap_or_default().to_vec())
    }

    fn repeats(&self, class: usize) -> bool {
        self.classes[class].repeats
    }

    fn absence(&self) -> Option<KinematicFrame> {
        Some(KinematicFrame::default())
    }

    fn event_settings(&self) -> Option<EventSettings> {
        Some(EVENTS)
    }

    fn store(&self) -> Stored {
        let (ensemble, classes) = (self.ensemble.stored.clone(), self.classes.clone());
        let adapter = self.adapter.as_ref().map(|adapter| adapter.store());
        Stored { descriptor: self.descriptor, ensemble, classes, adapter }
    }

    fn restore(stored: Stored, count: usize, views: usize) -> Result<Self, Error> {
        let Stored { descriptor, ensemble, classes, adapter } = stored;
        let outputs = classes.iter().filter_map(|class| class.output).count();
        let sound = |class: &Class| {
            class.output.is_none_or(|output| (output as usize) < outputs)
                && [class.weight, class.cap].iter().all(|&value| value > 0.0 && value.is_finite())
        };
        if classes.len() != count || views != 0 || !classes.iter().all(sound) {
            return Err(Error::damaged("its classes do not fit its actions"));
        }
        let ensemble = Arc::new(Ensemble::new(ensemble, Kinematics::LENGTH, outputs)?);
        let adapter = adapter.map(|stored| Adapter::restore(stored, count, Kinematics::LENGTH));
        Ok(Self { descriptor, ensemble, classes, adapter: adapter.transpose()?.map(Arc::new) })
    }
}
