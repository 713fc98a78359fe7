//! Rendered masks as footage, for the examples that train a whole model.

use sagoma::{Corpus, Example, FrameBuf, Mask, Recording};
use sagoma_synth::{Action, Actor, Camera, Figure, Scene};

use crate::{FRAMES_PER_SECOND, Outcome, SECONDS};

/// The masks of the figure that `seed` gives, doing each action of `script` in turn.
pub fn masks(seed: u64, script: &[Action]) -> Outcome<Recording> {
    let actor = Actor::new(Figure::from_seed(seed)).facing(70.0);
    let actor = script.iter().fold(actor, |actor, &action| actor.then(action, 1.5 * SECONDS));
    let scene = Scene::new(seed, vec![actor.centred()]);
    let mut film = scene.film(&Camera::default())?;
    let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
    let frames = scene.times(FRAMES_PER_SECOND).map(|time| {
        film.render(time, &mut frame, &mut mask);
        mask.to_frame()
    });
    Ok(Recording::from_frames(format!("figure {seed}"), FRAMES_PER_SECOND, frames))
}

/// The masks of each of `actions` by each of the figures that `seeds` give.
pub fn mask_corpus(seeds: std::ops::Range<u64>, actions: &[Action]) -> Outcome<Corpus> {
    let example = |seed, action: Action| {
        Ok(Example::new(masks(seed, &[action])?, action.name()).by(seed.to_string()))
    };
    seeds.flat_map(|seed| actions.iter().map(move |&action| example(seed, action))).collect()
}
