//! Another detector's people keep their ids and get their own labels, even while they overlap.

use sagoma::{Detection, Phase};
use sagoma_examples::{Outcome, model, two_people};

fn main() -> Outcome {
    let (mut watcher, mut labels) = (model()?.watcher(1)?, std::collections::BTreeMap::new());
    for (frame, time, [left, right]) in two_people()? {
        // Your detector's ids and boxes. It may give silhouettes and joints too.
        let people = [Detection::new(7, left), Detection::new(12, right)];
        let events = watcher.push_people(0, &frame.view(), time, &people)?;
        let started = events.into_iter().filter(|event| event.phase == Phase::Start);
        labels.extend(started.filter_map(|event| Some((event.track, event.action?))));
    }
    println!("{labels:?}");
    assert_eq!(labels, [(7, "wave".into()), (12, "jump-in-place".into())].into());
    Ok(())
}
