//! `builtin:everyday` and the repetition counter. Run with `--nocapture` for the figures.

mod counts;
mod real;
mod rendered;

use sagoma::{Event, Footage, Model, Phase};

/// The events that end in a clip, given the people in it if it has its own.
fn watch(model: &Model, clip: &dyn Footage) -> Vec<Event> {
    let (mut watcher, mut detector) = (model.watcher(1).unwrap(), clip.detector().unwrap());
    let mut events = Vec::new();
    let mut push = |frame: &sagoma::Frame<'_>, time| {
        events.extend(match &mut detector {
            Some(detector) => {
                let people = sagoma::Detector::detect(detector, frame, time)?;
                watcher.push_people(0, frame, time, &people)?
            }
            None => watcher.push(frame, time)?,
        });
        Ok(())
    };
    clip.play(&mut push).unwrap();
    events.extend(watcher.finish());
    events.retain(|event| event.phase == Phase::End);
    events
}
