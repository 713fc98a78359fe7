//! Trains the default method on 10,000 rendered clips of unequal classes, and prints the time, the
//! peak memory and the model's size. `-- COUNT` changes the number of clips.

use std::time::Instant;

use anyhow::{Context, Result};
use sagoma::{Corpus, Error, Example, Footage, FrameBuf, Mask, Size, Trainer, Viewer};
use sagoma_synth::{Action, Actor, Camera, Figure, Scene};

const FIGURES: u64 = 50;

/// Rendered each time that it is played, as a file would be decoded.
struct Rendered {
    number: u64,
    action: Action,
}

impl Footage for Rendered {
    fn name(&self) -> String {
        self.number.to_string()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        let heading = (self.number * 37 % 360) as f32;
        let actor = Actor::new(Figure::from_seed(self.number % FIGURES)).facing(heading);
        let scene = Scene::new(0, vec![actor.then(self.action, 1.5).centred()]);
        let mut film = scene.film(&Camera { size: Size::new(128, 72), ..Camera::default() })?;
        let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
        scene.times(15.0).try_for_each(|time| {
            film.render(time, &mut frame, &mut mask);
            mask.paint_into(&mut frame);
            viewer(&frame.view(), time)
        })
    }
}

fn main() -> Result<()> {
    let count = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(10_000);
    let example = |number: u64| {
        // The last action has fifteen times as many clips as the first.
        let action = Action::MOVING[(number / FIGURES % 64).isqrt() as usize];
        Example::new(Rendered { number, action }, action.name()).by((number % FIGURES).to_string())
    };
    let corpus: Corpus = (0..count).map(example).collect();
    let start = Instant::now();
    let (model, report) = Trainer::default().train(&corpus)?;
    let (seconds, bytes) = (start.elapsed().as_secs_f64(), model.to_bytes()?.len());
    let peak = sagoma_benches::peak_megabytes(std::process::id()).context("this needs Linux")?;
    println!(
        "{count} rendered clips: {seconds:.0} s, peak {peak:.0} MB, model {:.1} MB",
        bytes as f64 / 1e6
    );
    println!("{:.1}% right with their figures left out", 100.0 * report.estimate.accuracy());
    Ok(())
}
