//! The `som` method from its parts: postures, a self-organising map, fuzzy action vectors and a
//! perceptron.

use sagoma_examples::{Clip, Outcome, labels, matrix, render, report};
use sagoma_learn::{BinaryRows, MlpParams, ScalerParams, SomParams};
use sagoma_represent::{Fuzzifier, PostureDescriptor};

fn postures(clips: &[Clip]) -> Outcome<BinaryRows> {
    let descriptor = PostureDescriptor::default();
    let mut rows = BinaryRows::new(descriptor.bits());
    for clip in clips {
        for posture in clip.describe(&descriptor)? {
            rows.push(posture.words())?;
        }
    }
    Ok(rows)
}

fn main() -> Outcome {
    let (known, new) = (render(0..4)?, render(4..6)?);

    // The map learns prototypes from all postures, without their labels.
    let map = SomParams::default().train_binary(&postures(&known)?)?;

    // A clip becomes the mean membership of its postures in each prototype.
    let action_vector = |clip: &Clip| {
        let distances = map.squared_distances_binary(&postures(std::slice::from_ref(clip))?)?;
        Ok(Fuzzifier::default().action_vector(distances.view())?)
    };
    let vectors = matrix(&known, action_vector)?;
    let scaler = ScalerParams { floor: 2.0 }.train(vectors.view())?;
    let vectors = scaler.standardise(vectors.view())?;
    let network = MlpParams::default().train(vectors.view(), &labels(&known))?;

    let vectors = scaler.standardise(matrix(&new, action_vector)?.view())?;
    report(&new, network.classify(vectors.view())?);
    Ok(())
}
