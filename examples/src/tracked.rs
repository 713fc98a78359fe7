//! Rendered video with the true boxes of its figures, which stand in for another detector's.

use sagoma::core::Silhouette;
use sagoma::{
    Corpus, Detection, Example, FrameBuf, Mask, Model, Recording, Rect, Timestamp, Trainer,
};
use sagoma_synth::{Action, Actor, Camera, Figure, Scene};

use crate::{FRAMES_PER_SECOND, Outcome, SECONDS};

/// A frame, its time, and the box of each figure.
pub type BoxedFrame<const FIGURES: usize> = (FrameBuf, Timestamp, [Rect; FIGURES]);

/// Figures who each do an action, so many metres right of the middle.
fn film<const FIGURES: usize>(
    seed: u64,
    figures: [(Action, f32); FIGURES],
) -> Outcome<Vec<BoxedFrame<FIGURES>>> {
    let facing = [30.0, 50.0, 70.0, 90.0][seed as usize % 4];
    let actors = figures.map(|(action, x)| {
        Actor::new(Figure::from_seed(seed))
            .facing(facing)
            .then(action, SECONDS)
            .centred()
            .at(x, 0.0)
    });
    let (all, alone) =
        (Scene::new(seed, actors.to_vec()), actors.map(|actor| Scene::new(0, vec![actor])));
    let (mut film, mut mask) = (all.film(&Camera::default())?, Mask::default());
    let mut frames = Vec::from_iter(
        all.times(FRAMES_PER_SECOND)
            .map(|time| (FrameBuf::default(), time, [Rect::default(); FIGURES])),
    );
    for (index, scene) in alone.iter().enumerate() {
        let mut film = scene.film(&Camera::default())?;
        for (frame, time, boxes) in &mut frames {
            film.render(*time, frame, &mut mask);
            boxes[index] = Silhouette::from_mask(&mask).bounds();
        }
    }
    frames.iter_mut().for_each(|(frame, time, _)| film.render(*time, frame, &mut mask));
    Ok(frames)
}

/// A model that was trained on boxes alone.
pub fn model() -> Outcome<Model> {
    let mut corpus = Corpus::default();
    for (seed, action) in
        (0..4).flat_map(|seed| [Action::Wave, Action::JumpInPlace, Action::Bend].map(|a| (seed, a)))
    {
        let mut clip = Recording::new(action.name());
        for (frame, time, [bounds]) in film(seed, [(action, 0.0)])? {
            clip.push_people(&frame.view(), time, &[Detection::new(1, bounds)]);
        }
        corpus.examples.push(Example::new(clip, action.name()).by(seed.to_string()));
    }
    Ok(Trainer::default().train(&corpus)?.0)
}

/// One figure who waves, close beside one who jumps.
pub fn two_people() -> Outcome<Vec<BoxedFrame<2>>> {
    film(50, [(Action::Wave, -0.25), (Action::JumpInPlace, 0.25)])
}
