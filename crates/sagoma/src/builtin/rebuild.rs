//! Training the built-in model from rendered skeletons.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array2, Axis};
use rayon::prelude::*;
use sagoma_core::Descriptor;
use sagoma_fuse::{Fusion, FusionSettings};
use sagoma_learn::{MlpParams, ScalerParams, quantile};
use sagoma_represent::Kinematics;
use sagoma_synth::Activity;

use super::ensemble::{Ensemble, StoredEnsemble};
use super::recogniser::{Class, KinematicsRecogniser, Moments};
use super::windows;
use crate::cadence::Cadence;
use crate::calibrated::{CalibratedRecogniser, Calibration};
use crate::domain::Domain;
use crate::method::{Recogniser, Verdict};
use crate::model::Label;
use crate::timing::Timing;
use crate::{Error, IGNORE, Input, Model, PoseOptions, Sensitivity, Vision};

/// The rounds of clips that confidences are calibrated on, as a share of those trained on.
const CALIBRATION_SHARE: u64 = 16;
/// A sample is unknown at this many times the strangeness that 99% of rendered ones stay under.
const UNKNOWN_BEYOND: f32 = 2.0;

/// How [`Model::everyday`] is made. The default gives the model that ships, with the same answers
/// on any number of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EverydayRecipe {
    /// Rounds of rendered clips. Each has a clip or a few of every activity.
    pub rounds: u32,
    /// The networks whose answers are averaged.
    pub networks: usize,
    /// The times that each network sees each window.
    pub passes: usize,
    /// Chooses the clips and the first weights.
    pub seed: u32,
}

impl Default for EverydayRecipe {
    fn default() -> Self {
        Self { rounds: 2500, networks: 4, passes: 7, seed: 0 }
    }
}

impl EverydayRecipe {
    /// Renders the skeletons and trains on them. The default takes minutes and a few gigabytes.
    pub fn train(&self) -> Result<Model, Error> {
        let (first, rounds) = (u64::from(self.seed) << 33, u64::from(self.rounds));
        let (samples, labels) = rendered_windows(first..first + rounds);
        let scaler = ScalerParams::default().train(samples.view())?;
        let samples = scaler.standardise(samples.view())?;
        let train = |network: usize| {
            let params = |pass: usize| MlpParams {
                hidden: vec![128, 64],
                batch: 64,
                // The rate falls evenly towards 0.
                rate: 0.02 * (self.passes - pass) as f32 / self.passes as f32,
                weight_decay: 1e-3,
                passes: 1,
                seed: first + (network * self.passes + pass) as u64,
                ..MlpParams::default()
            };
            let begun = params(0).train(samples.view(), &labels)?;
            (1..self.passes)
                .try_fold(begun, |mlp, pass| params(pass).refine(&mlp, samples.view(), &labels))
        };
        let networks: Vec<_> =
            (0..self.networks).into_par_iter().map(train).collect::<Result<_, _>>()?;
        let stored = StoredEnsemble::of(&scaler, &networks);
        let ensemble = Arc::new(Ensemble::new(stored, Kinematics::LENGTH, Activity::ALL.len())?);
        let classes = Activity::ALL.map(class).into();
        let recogniser =
            KinematicsRecogniser { descriptor: Moments::Last, ensemble, classes, adapter: None };

        let held_out = first + rounds..first + rounds + rounds.div_ceil(CALIBRATION_SHARE);
        let (samples, labels) = rendered_windows(held_out.clone());
        let moments = samples.axis_chunks_iter(Axis(0), 1).map(|row| row.to_owned()).zip(labels);
        let whole = |(activity, seed)| {
            Some((
                Moments::All.describe(&windows::features(&windows::rendered(activity, seed).1))?,
                activity as usize,
            ))
        };
        let whole_clips = KinematicsRecogniser { descriptor: Moments::All, ..recogniser.clone() };
        Ok(Model {
            vision: Vision {
                pose: PoseOptions { enabled: true, masks: false, ..Default::default() },
                ..Default::default()
            },
            fusion: Fusion::Sum,
            sensitivity: Sensitivity::default(),
            labels: Activity::ALL.map(label).into(),
            clips: calibrated(whole_clips, clips(held_out).filter_map(whole))?,
            windows: calibrated(recogniser, moments)?,
            cadence: Cadence { windows: vec![Kinematics::SECONDS], filter: None },
            timing: Timing::default(),
            domain: Domain { input: Input::Auto, scenes: Vec::new() },
        })
    }
}

fn label(activity: Activity) -> Label {
    let ignored = activity == Activity::Idle;
    Label { name: if ignored { IGNORE } else { activity.name() }.into(), ignored }
}

/// Idling and walking surround other actions, and must not outvote them. A fall is brief.
fn class(activity: Activity) -> Class {
    let (weight, cap) = match activity {
        Activity::Idle => (0.3, 0.4),
        Activity::Walk => (1.0, 1.0),
        Activity::Fall => (2.5, 1e3),
        _ => (1.0, 1e3),
    };
    let repeats = activity.is_cyclic();
    Class { output: Some(activity as u32), repeats, weight, cap }
}

/// The activity and the seed of each clip in these rounds.
fn clips(rounds: Range<u64>) -> impl Iterator<Item = (Activity, u64)> {
    let of_activity = |round: u64, activity: Activity| {
        let count = windows::clips_in_round(activity);
        (0..count).map(move |clip| (activity, round * count + clip))
    };
    rounds.flat_map(move |round| Activity::ALL.into_iter().flat_map(move |a| of_activity(round, a)))
}

/// A descriptor in each row, and the index of each one's activity.
pub(super) fn rendered_windows(rounds: Range<u64>) -> (Array2<f32>, Vec<usize>) {
    let of_clip = |(activity, seed)| windows::of_clip(activity, seed);
    let windows: Vec<_> =
        Vec::from_iter(clips(rounds)).into_par_iter().flat_map_iter(of_clip).collect();
    let shape = (windows.len(), Kinematics::LENGTH);
    let samples = Array2::from_shape_fn(shape, |(row, column)| windows[row].0[column]);
    (samples, windows.iter().map(|&(_, activity)| activity as usize).collect())
}

/// The recogniser with confidences and a threshold that suit these samples and their classes.
pub(super) fn calibrated(
    recogniser: KinematicsRecogniser,
    samples: impl Iterator<Item = (Array2<f32>, usize)>,
) -> Result<CalibratedRecogniser, Error> {
    let judged = samples.map(|(sample, class)| Ok((recogniser.judge(&sample)?, class)));
    let verdicts: Vec<(Verdict, usize)> = judged.collect::<Result<_, Error>>()?;
    let usual = quantile(verdicts.iter().map(|(verdict, _)| verdict.strangeness).collect(), 0.99);
    let classes = (Vec::from_iter(0..recogniser.classes.len()), Vec::new());
    let records = verdicts.iter().map(|(verdict, class)| (verdict, *class));
    Ok(CalibratedRecogniser {
        calibration: Calibration::fit(classes, records, &FusionSettings::default())?,
        threshold: UNKNOWN_BEYOND * usual.unwrap_or(1.0),
        recogniser: Arc::new(recogniser),
    })
}
