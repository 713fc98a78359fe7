//! What a model knows of its actions in time: how long each lasts, and which follows which.

use sagoma_fuse::EventSettings;
use sagoma_learn::quantile;

use crate::corpus::rank;
use crate::{Annotation, Error};

/// The full support that starts an action, as a share of its usual length, and the bounds of that
/// in seconds. A brief action would be over before it had gathered as much as a long one needs.
const EVIDENCE: (f64, f64, f64) = (0.07, 0.06, 0.4);
/// The odds of a transition are raised to this power, since successive windows are far from
/// independent and each would count them again.
const TEMPERING: f32 = 0.35;
/// No transition changes an action's odds by more than this factor, so none is ruled out.
const STRONGEST: f32 = 2.0;

/// Both lists follow the model's labels, and are empty where nothing is known.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Timing {
    /// The median length of each action in seconds, or 0.
    pub(crate) seconds: Vec<f32>,
    /// For each action, the factor on the odds of each action that might come next.
    pub(crate) transitions: Vec<Vec<f32>>,
}

impl Timing {
    /// From the actions of each training clip. `labels` is sorted and holds them all.
    pub(crate) fn fit<'a>(
        clips: impl Iterator<Item = &'a [Annotation]>,
        labels: &[String],
    ) -> Self {
        let count = labels.len();
        let (mut lengths, mut counts) = (vec![Vec::new(); count], vec![vec![0.0; count]; count]);
        for events in clips {
            let mut events =
                Vec::from_iter(events.iter().map(|event| (rank(labels, &event.action), event)));
            events.sort_by(|a, b| a.1.start.total_cmp(&b.1.start));
            events
                .iter()
                .for_each(|&(label, event)| lengths[label].push((event.end - event.start) as f32));
            events.windows(2).for_each(|pair| counts[pair[0].0][pair[1].0] += 1.0);
        }
        // Laplace's smoothing, over the actions that ever follow another.
        let follows =
            Vec::from_iter((0..count).map(|next| counts.iter().any(|row| row[next] > 0.0)));
        let successors = follows.iter().filter(|&&follows| follows).count() as f32;
        let gains = |row: &Vec<f32>| {
            let even = row.iter().sum::<f32>() / successors + 1.0;
            let gain =
                |seen: f32| ((seen + 1.0) / even).powf(TEMPERING).clamp(1.0 / STRONGEST, STRONGEST);
            row.iter()
                .zip(&follows)
                .map(|(&seen, &follows)| if follows { gain(seen) } else { 1.0 })
                .collect()
        };
        Self {
            seconds: lengths
                .into_iter()
                .map(|own| quantile(own, 0.5).unwrap_or(0.0).max(0.0))
                .collect(),
            transitions: counts.iter().filter(|_| successors > 0.0).map(gains).collect(),
        }
    }

    /// Takes from an `earlier` model's timing what this one lacks. `places` has the index here of
    /// each of that model's labels.
    pub(crate) fn inherit(&mut self, earlier: &Self, places: &[usize]) {
        for (&place, &seconds) in places.iter().zip(&earlier.seconds).filter(|(_, s)| **s > 0.0) {
            self.seconds[place] = seconds;
        }
        if self.transitions.is_empty() && !earlier.transitions.is_empty() {
            self.transitions = vec![vec![1.0; self.seconds.len()]; self.seconds.len()];
            for (&from, row) in places.iter().zip(&earlier.transitions) {
                places.iter().zip(row).for_each(|(&to, &gain)| self.transitions[from][to] = gain);
            }
        }
    }

    /// The detector's threshold for an action.
    pub(crate) fn threshold(&self, label: usize, settings: &EventSettings) -> f64 {
        let (share, least, most) = EVIDENCE;
        let known = self.seconds.get(label).filter(|&&seconds| seconds > 0.0);
        known.map_or(settings.threshold, |&seconds| (share * f64::from(seconds)).clamp(least, most))
    }

    /// The factor on the odds of an action that would follow another.
    pub(crate) fn transition(&self, from: usize, to: usize) -> f32 {
        self.transitions.get(from).map_or(1.0, |row| row[to])
    }

    /// Refuses stored numbers that do not fit this many labels.
    pub(crate) fn checked(self, labels: usize) -> Result<Self, Error> {
        let mut lengths = [self.seconds.len(), self.transitions.len()].into_iter();
        let sound = lengths.all(|length| length == 0 || length == labels)
            && self.transitions.iter().all(|row| row.len() == labels)
            && self.transitions.iter().flatten().all(|gain| (0.01..100.0).contains(gain));
        sound.then_some(self).ok_or_else(|| Error::damaged("its timing does not fit its actions"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_usually_follows_gains_and_what_is_brief_needs_little_evidence() {
        let labels = ["ignore", "sit", "stand"].map(String::from);
        let event = |turn: u8| {
            let (action, length) = [("sit", 1.0), ("stand", 4.0)][usize::from(turn % 2)];
            Annotation {
                action: action.into(),
                start: 5.0 * f64::from(turn),
                end: 5.0 * f64::from(turn) + length,
            }
        };
        let timing = Timing::fit([&Vec::from_iter((0..20).map(event))[..]].into_iter(), &labels);
        assert!(timing.transition(1, 2) > 1.2 && timing.transition(1, 1) < 0.6);
        assert_eq!(timing.transition(1, 0), 1.0);
        let settings = EventSettings::default();
        let thresholds = [0, 1, 2].map(|label| timing.threshold(label, &settings));
        assert_eq!(thresholds, [settings.threshold, 0.07, 0.28]);
    }
}
