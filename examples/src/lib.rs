//! Rendered clips for the examples to learn from, so that each runs with no data.

mod footage;
mod stature;
mod tracked;

use sagoma_core::{Descriptor, FrameBuf, Mask, Sighting, Silhouette, Size, Timed};
use sagoma_synth::{Action, Actor, Camera, Figure, Scene};

pub use footage::{mask_corpus, masks};
pub use stature::Stature;
pub use tracked::{BoxedFrame, model, two_people};

/// What the examples return.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const SECONDS: f64 = 2.0;
const FRAMES_PER_SECOND: f64 = 25.0;

/// The silhouettes of one figure doing one thing.
#[derive(Clone, Debug)]
pub struct Clip {
    /// The action's index in [`Action::MOVING`].
    pub label: usize,
    /// The size of the frames.
    pub scene: Size,
    /// The figure in each frame that shows it.
    pub silhouettes: Vec<Timed<Silhouette>>,
}

impl Clip {
    /// What a descriptor makes of the whole clip.
    pub fn describe<D: Descriptor>(&self, descriptor: &D) -> Outcome<D::Output> {
        let observe = |&Timed { time, value: ref silhouette }: &Timed<Silhouette>| {
            let sighting = Sighting { silhouette, scene: self.scene, frames: None };
            Timed { time, value: descriptor.observe(&sighting) }
        };
        let features: Vec<_> = self.silhouettes.iter().map(observe).collect();
        Ok(descriptor.describe(&features).ok_or("the clip shows too little")?)
    }
}

/// A clip of every action by each of the figures that `seeds` give, seen from the side.
pub fn render(seeds: std::ops::Range<u64>) -> Outcome<Vec<Clip>> {
    let (camera, mut clips) = (Camera::default(), Vec::new());
    let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
    for seed in seeds {
        for (label, action) in Action::MOVING.into_iter().enumerate() {
            let actor = Actor::new(Figure::from_seed(seed)).facing(70.0).then(action, SECONDS);
            let scene = Scene::new(seed, vec![actor.centred()]);
            let mut film = scene.film(&camera)?;
            let mut silhouettes = Vec::new();
            for time in scene.times(FRAMES_PER_SECOND) {
                film.render(time, &mut frame, &mut mask);
                if !mask.is_empty() {
                    silhouettes.push(Timed { time, value: Silhouette::from_mask(&mask) });
                }
            }
            clips.push(Clip { label, scene: camera.size, silhouettes });
        }
    }
    Ok(clips)
}

/// The label of each clip.
pub fn labels(clips: &[Clip]) -> Vec<usize> {
    clips.iter().map(|clip| clip.label).collect()
}

/// A matrix with a row for each clip.
pub fn matrix(
    clips: &[Clip],
    row: impl Fn(&Clip) -> Outcome<ndarray::Array1<f32>>,
) -> Outcome<ndarray::Array2<f32>> {
    let rows: Vec<_> = clips.iter().map(row).collect::<Outcome<_>>()?;
    Ok(ndarray::stack(ndarray::Axis(0), &Vec::from_iter(rows.iter().map(|row| row.view())))?)
}

/// Prints the wrong guesses and the tally.
pub fn report(clips: &[Clip], guesses: impl IntoIterator<Item = usize>) {
    let mut right = 0;
    for (clip, guess) in clips.iter().zip(guesses) {
        if guess == clip.label {
            right += 1;
        } else {
            println!("{} was taken for {}", Action::MOVING[clip.label], Action::MOVING[guess]);
        }
    }
    println!("{right} of {} rendered clips of new figures were recognised", clips.len());
}
