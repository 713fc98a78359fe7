//! Trains on a folder with one sub-folder of clips for each action, and names other clips.
//!
//! `cargo run --release -p sagoma-examples --example quick_start -- DATASET CLIP...`

use sagoma::{ClipFile, Corpus, Trainer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths = std::env::args_os().skip(1);
    let corpus = Corpus::open(paths.next().ok_or("usage: quick_start DATASET CLIP...")?)?;
    let (model, report) = Trainer::default().train(&corpus)?;
    println!("{} of {} clips right when held out", report.estimate.correct, report.estimate.total);
    for path in paths {
        let prediction = model.predict(&ClipFile::new(&path))?;
        println!("{}: {} ({:.2})", path.display(), prediction.answer, prediction.confidence);
    }
    Ok(())
}
