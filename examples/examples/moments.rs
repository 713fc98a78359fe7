//! The `moments` method from its parts: the moments of each frame, twelve affine invariants and
//! support vector machines.

use ndarray::Array1;
use sagoma_examples::{Clip, Outcome, labels, matrix, render, report};
use sagoma_learn::{ScalerParams, SvmParams};
use sagoma_represent::{PlaneMoments, VolumeMoments};

fn invariants(clip: &Clip) -> Outcome<Array1<f32>> {
    let runs = clip.silhouettes.iter().map(|frame| frame.value.runs().iter().copied());
    let frames = (0..).map(f64::from).zip(runs.map(PlaneMoments::from_runs));
    let volume = VolumeMoments::from_frames(frames);
    let twelve = [volume.average().invariants()?, volume.invariants()?].concat();
    // They differ by many powers of ten, and some are negative.
    Ok(twelve.into_iter().map(|value| value.cbrt() as f32).collect())
}

fn main() -> Outcome {
    let (known, new) = (render(0..4)?, render(4..6)?);

    let features = matrix(&known, invariants)?;
    let scaler = ScalerParams::default().train(features.view())?;
    let features = scaler.standardise(features.view())?;
    let machines = SvmParams::default().train(features.view(), &labels(&known))?;

    let features = scaler.standardise(matrix(&new, invariants)?.view())?;
    report(&new, machines.classify(features.view())?);
    Ok(())
}
