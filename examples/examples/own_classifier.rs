//! Fusing the scores of a classifier of your own across cameras, with `sagoma-fuse` alone.

use sagoma_fuse::{Combiners, Error, Fusion, FusionSettings, Opinion, Record};

const ACTIONS: [&str; 3] = ["stand", "walk", "run"];
/// Metres a second.
const SPEEDS: [f32; 3] = [0.0, 1.4, 3.5];
/// The share of a person's speed that shows across the image from the side and from near the front.
const VIEWS: [f32; 2] = [1.0, 0.3];

/// Our classifier knows only the speed across the image, so a runner who comes towards the camera
/// looks like a walker. It does know which view it has.
fn classify(speed: f32, view: usize) -> Opinion {
    let seen = speed * VIEWS[view];
    Opinion { scores: SPEEDS.iter().map(|usual| -(seen - usual).abs()).collect(), view: Some(view) }
}

fn main() -> Result<(), Error> {
    // What it made of people whose actions are known, and whom it was not tuned on.
    let mut records = Vec::new();
    for (action, speed) in SPEEDS.into_iter().enumerate() {
        for pace in [0.8, 0.9, 1.0, 1.1, 1.2] {
            let record = |view| Record { action, opinion: classify(speed * pace, view) };
            records.extend((0..VIEWS.len()).map(record));
        }
    }
    let combiners =
        Combiners::fit(&records, ACTIONS.len(), VIEWS.len(), &FusionSettings::default())?;

    println!("A runner is seen by two cameras in front and one at the side. A fourth sees nobody.");
    let cameras =
        [Some(1), Some(1), Some(0), None].map(|view| view.map(|view| classify(3.3, view)));
    for fusion in Fusion::ALL {
        let probabilities = combiners.get(fusion).combine(&cameras)?.unwrap_or_default();
        let action = probabilities.best().map_or("nobody", |action| ACTIONS[action]);
        println!("{fusion:>10}: {action} ({:.2})", probabilities.highest());
    }
    Ok(())
}
