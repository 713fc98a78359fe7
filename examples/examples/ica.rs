//! The `ica` method from its parts: exponential motion history, independent basis images and the
//! nearest template.

use sagoma_examples::{Clip, Outcome, labels, matrix, render, report};
use sagoma_learn::{IcaParams, NearestParams};
use sagoma_represent::EmhiDescriptor;

fn main() -> Outcome {
    let (known, new) = (render(0..4)?, render(4..6)?);
    let history = |clip: &Clip| Ok(clip.describe(&EmhiDescriptor::default())?.into_flat());

    let histories = matrix(&known, history)?;
    let basis =
        IcaParams { components: Some(16), ..IcaParams::default() }.train(histories.view())?;
    let weights = basis.project(histories.view())?;
    let templates = NearestParams::default().train(weights.view(), &labels(&known))?;

    let weights = basis.project(matrix(&new, history)?.view())?;
    report(&new, templates.classify(weights.view())?);
    Ok(())
}
