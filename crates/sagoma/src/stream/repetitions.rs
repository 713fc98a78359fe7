//! Counting one person's repetitions from the onset of each of their actions.

use std::collections::{BTreeMap, VecDeque};

use sagoma_core::{Timed, Timestamp};
use sagoma_fuse::TrackKey;
use sagoma_represent::{PoseSample, RepetitionCounter};

/// The latest samples that are kept, about ten seconds of them. An action is recognised some time
/// after its onset, and these are then counted.
const HISTORY: usize = 250;

#[derive(Default)]
struct View {
    /// On the scene's clock.
    history: VecDeque<Timed<PoseSample>>,
    counter: RepetitionCounter,
}

/// A counter for each camera's track of one person.
#[derive(Default)]
pub(super) struct Repetitions {
    views: BTreeMap<TrackKey, View>,
    /// The highest count of the tracks that have gone since the onset.
    departed: Option<u32>,
}

impl Repetitions {
    pub(super) fn push(&mut self, track: TrackKey, sample: Timed<PoseSample>) {
        let view = self.views.entry(track).or_default();
        if view.history.len() == HISTORY {
            view.history.pop_front();
        }
        view.history.push_back(sample);
        view.counter.push(sample.time, sample.value);
    }

    /// Forgets the tracks that no longer show this person.
    pub(super) fn retain(&mut self, members: &[TrackKey]) {
        for (_, view) in self.views.extract_if(.., |track, _| !members.contains(track)) {
            self.departed = self.departed.max(view.counter.count());
        }
    }

    /// Counts afresh from `onset`, in seconds on the scene's clock.
    pub(super) fn restart(&mut self, onset: f64) {
        self.departed = None;
        for View { history, counter } in self.views.values_mut() {
            *counter = RepetitionCounter::default();
            let since = history.iter().filter(|s| s.time >= Timestamp::from_seconds(onset));
            since.for_each(|sample| counter.push(sample.time, sample.value));
        }
    }

    /// The highest of the cameras' counts, since a poor view misses repetitions.
    pub(super) fn count(&self) -> Option<u32> {
        self.views.values().map(|view| view.counter.count()).fold(self.departed, Ord::max)
    }
}
