//! Falls in new rooms with the pose networks: trains on `urfall`, and watches `gmdcsa` and `mpfdd`.
//!
//! ```sh
//! SAGOMA_DATA=/path/to/data cargo bench --bench new_rooms
//! ```

use anyhow::Result;
use rayon::prelude::*;
use sagoma::io::{Dataset, ReadSettings};
use sagoma::{Corpus, Example, Model, Phase, PoseOptions, Settings, Trainer};
use sagoma_benches::data;

fn main() -> Result<()> {
    let mut settings = Settings::default();
    settings.vision.pose.enabled = true;
    let (model, _) = Trainer::new(settings).train(&corpus("urfall")?)?;
    for name in ["gmdcsa", "mpfdd"] {
        let clips = corpus(name)?.examples;
        let alarms = clips.par_iter().map(|clip| alarms(&model, clip));
        let (mut total, mut found, mut false_alarms) = (0, 0, 0);
        for (clip, alarms) in clips.iter().zip(alarms.collect::<Result<Vec<_>>>()?) {
            // The names of MPFDD's clips say how many people fall.
            let second = clip.footage.name().contains("-F2-");
            let falls = usize::from(clip.action == "fall") + usize::from(second);
            total += falls;
            found += alarms.min(falls);
            false_alarms += alarms.saturating_sub(falls);
        }
        println!("{name}: {found} of {total} falls, and {false_alarms} false");
    }
    Ok(())
}

fn corpus(name: &str) -> Result<Corpus> {
    let reading =
        ReadSettings { working_size: PoseOptions::WORKING_SIZE, threads: 1, ..Default::default() };
    Ok(Corpus::from_dataset(&Dataset::open(data::path(name)?)?, &reading))
}

fn alarms(model: &Model, clip: &Example) -> Result<usize> {
    let (mut watcher, mut events) = (model.watcher(1)?, Vec::new());
    clip.footage
        .play(&mut |frame, time| watcher.push(frame, time).map(|new| events.extend(new)))?;
    events.extend(watcher.finish());
    events.retain(|event| event.phase == Phase::Start && event.action.as_deref() == Some("fall"));
    Ok(events.len())
}
