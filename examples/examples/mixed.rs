//! Parts of different methods, with a descriptor of our own: the motion history and basis of `ica`,
//! the invariants of `moments` and the perceptron of `som`. [`Stature`] is in `src/stature.rs`.

use ndarray::{Axis, concatenate};
use sagoma_examples::{Clip, Outcome, Stature, labels, matrix, render, report};
use sagoma_learn::{IcaParams, MlpParams, ScalerParams};
use sagoma_represent::{EmhiDescriptor, MomentDescriptor, MomentSettings};

fn main() -> Outcome {
    let (known, new) = (render(0..4)?, render(4..6)?);
    let moments = MomentDescriptor::new(MomentSettings::paper())?;
    let history = |clip: &Clip| Ok(clip.describe(&EmhiDescriptor::default())?.into_flat());
    let basis = IcaParams { components: Some(12), ..IcaParams::default() };
    let basis = basis.train(matrix(&known, history)?.view())?;

    let features = |clips: &[Clip]| -> Outcome<_> {
        Ok(concatenate![
            Axis(1),
            basis.project(matrix(clips, history)?.view())?,
            matrix(clips, |clip| Ok(clip.describe(&moments)?.into_flat()))?,
            matrix(clips, |clip| clip.describe(&Stature))?
        ])
    };
    let training = features(&known)?;
    let scaler = ScalerParams::default().train(training.view())?;
    let training = scaler.standardise(training.view())?;
    let network = MlpParams::default().train(training.view(), &labels(&known))?;

    report(&new, network.classify(scaler.standardise(features(&new)?.view())?.view())?);
    Ok(())
}
