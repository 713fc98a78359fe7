//! From one person's readings to the starts and ends of their actions.
//!
//! Each reading shares out its support among the topics. A topic gathers evidence while its share
//! is well above chance and loses it below, as in a cumulative-sum test for a change. The first to
//! gather enough starts an episode, which lasts until another does or its support is gone.

use std::collections::BTreeMap;
use std::ops::Range;

use sagoma_fuse::MajorityFilter;

use crate::Model;
use crate::head::Reading;

/// Over this range of strangeness, in thresholds, support passes from the classes to the unknown.
/// It lies under 1 because the threshold lets through the shortest and slowest windows too,
/// which are the strangest, and because an action has many readings in which to be found.
const STRANGE: Range<f32> = 0.67..0.82;
/// The weight of a window beside the next shorter one. A long one still holds the last action.
const LONGER: f32 = 0.45;
/// A share of support this far from chance to certainty is neither for nor against a topic.
const DOUBT: f32 = 0.27;
/// The full support that starts an action, in lengths of the shortest window: slow actions take
/// longer to tell apart.
const ENOUGH: f64 = 0.25;
/// The same for the unknown, which every change from one action to the next resembles.
const ENOUGH_UNKNOWN: f64 = 1.1;
/// Seconds without support that end an episode.
const PATIENCE: f64 = 1.0;
/// The share of the shortest window that an action fills by the time it first shows.
const HEAD_START: f64 = 0.7;
/// The most seconds that one reading stands for.
const LONGEST_STEP: f64 = 0.25;

/// What someone is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Topic {
    Class(usize),
    Unknown,
    Ignored,
}

/// One action from its start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Episode {
    pub(super) topic: Topic,
    pub(super) start: f64,
    pub(super) end: Option<f64>,
    pub(super) confidence: f32,
}

/// The episode under way.
struct Open {
    episode: Episode,
    last_support: f64,
    readings: f32,
}

/// The case for a topic that might be next.
struct Case {
    evidence: f64,
    start: f64,
}

pub(super) struct Narrator {
    /// The topic of each class.
    topics: Vec<Topic>,
    filter: Option<MajorityFilter<Topic>>,
    rivals: BTreeMap<Topic, Case>,
    open: Option<Open>,
    /// No episode starts before this.
    floor: f64,
    heard: f64,
}

impl Narrator {
    /// For someone who comes into view `now`.
    pub(super) fn new(model: &Model, now: f64) -> Self {
        let topic = |class| match model.label(&model.windows, class).ignored {
            true => Topic::Ignored,
            false => Topic::Class(class),
        };
        let topics = (0..model.windows.calibration.actions.len()).map(topic).collect();
        Self::of_topics(topics, model.cadence.filter, now)
    }

    fn of_topics(topics: Vec<Topic>, filter: Option<usize>, now: f64) -> Self {
        let filter = filter.map(MajorityFilter::new);
        Self { topics, filter, rivals: BTreeMap::new(), open: None, floor: now, heard: now }
    }

    /// Weighs the readings of the windows that end `now`, each with its length, shortest first.
    /// Gives the episodes that end and start.
    pub(super) fn hear(&mut self, now: f64, readings: &[(f64, Reading)]) -> Vec<Episode> {
        let step = (now - std::mem::replace(&mut self.heard, now)).min(LONGEST_STEP);
        let Some((shortest, first)) = readings.first() else { return Vec::new() };
        let support = self.support(readings);
        let share = |topic: &Topic| support.get(topic).copied().unwrap_or(0.0);
        let confidence = |topic: Topic| match topic {
            Topic::Class(class) => first.probabilities[class],
            _ => first.probabilities.highest(),
        };
        let current = self.open.as_ref().map(|open| open.episode.topic);
        if let Some(Open { episode, last_support, readings }) = &mut self.open
            && share(&episode.topic) > DOUBT
        {
            (*last_support, *readings) = (now, *readings + 1.0);
            episode.confidence += (confidence(episode.topic) - episode.confidence) / *readings;
        }

        // A rival must also beat the action under way, or two near equals would take turns.
        let held = current.filter(|&topic| topic != Topic::Unknown).map_or(0.0, |t| share(&t));
        for &topic in support.keys().filter(|&&topic| Some(topic) != current) {
            let start = now - HEAD_START * shortest;
            self.rivals.entry(topic).or_insert(Case { evidence: 0.0, start });
        }
        let doubt = DOUBT + (1.0 - DOUBT) / self.topics.len().max(2) as f32;
        self.rivals.retain(|topic, case| {
            case.evidence += step * f64::from((share(topic) - doubt.max(held)) / (1.0 - doubt));
            case.evidence > 0.0
        });
        let needed = |topic: Topic| match topic {
            _ if self.filter.is_some() => 0.0,
            Topic::Unknown => ENOUGH_UNKNOWN * shortest,
            _ => ENOUGH * shortest,
        };
        let proven = self.rivals.iter().filter(|&(&topic, case)| case.evidence >= needed(topic));
        let winner = proven.max_by(|a, b| a.1.evidence.total_cmp(&b.1.evidence));
        let Some((&topic, &Case { start, .. })) = winner else { return Vec::new() };

        self.rivals.clear();
        if let Some(open) = &mut self.open {
            open.last_support = open.last_support.min(start.max(open.episode.start + step));
        }
        let ended = self.close();
        let (start, confidence) = (start.max(self.floor), confidence(topic));
        let episode = Episode { topic, start, end: None, confidence };
        self.open = Some(Open { episode, last_support: now, readings: 1.0 });
        ended.into_iter().chain([episode]).collect()
    }

    /// Each topic's share, from 0 to 1.
    fn support(&mut self, readings: &[(f64, Reading)]) -> BTreeMap<Topic, f32> {
        if let (Some(filter), Some((_, reading))) = (&mut self.filter, readings.first()) {
            let known = reading.strangeness <= 1.0;
            let answer = if known { self.topics[reading.class] } else { Topic::Unknown };
            return [(filter.push(answer), 1.0)].into();
        }
        let weights = (0..readings.len() as i32).map(|rank| LONGER.powi(rank));
        let (total, mut support) = (weights.clone().sum::<f32>(), BTreeMap::new());
        for ((_, reading), weight) in readings.iter().zip(weights) {
            let strange = (reading.strangeness - STRANGE.start) / (STRANGE.end - STRANGE.start);
            let strange = strange.clamp(0.0, 1.0);
            let known = reading.probabilities.iter().map(|share| share * (1.0 - strange));
            for (&topic, share) in self.topics.iter().zip(known).chain([(&Topic::Unknown, strange)])
            {
                *support.entry(topic).or_default() += share * weight / total;
            }
        }
        support
    }

    /// Ends an episode that has gone unsupported for too long.
    pub(super) fn wait(&mut self, now: f64) -> Option<Episode> {
        if now - self.open.as_ref()?.last_support > PATIENCE { self.close() } else { None }
    }

    pub(super) fn open(&self) -> Option<Episode> {
        self.open.as_ref().map(|open| open.episode)
    }

    pub(super) fn close(&mut self) -> Option<Episode> {
        let Open { episode, last_support, .. } = self.open.take()?;
        self.floor = last_support;
        Some(Episode { end: Some(last_support), ..episode })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The closed episodes for a reading every 0.1 s: `a`, `b`, `?` for a strange one, `~` and `-`
    /// for near ties, and a space for none.
    fn narrate(script: &str, filter: Option<usize>) -> Vec<Episode> {
        let mut narrator = Narrator::of_topics(vec![Topic::Class(0), Topic::Class(1)], filter, 0.0);
        let mut episodes = Vec::new();
        for (index, letter) in script.chars().enumerate() {
            let (a, strangeness) = match letter {
                'a' => (0.95, 0.5),
                'b' => (0.05, 0.5),
                '~' => (0.45, 0.5),
                '-' => (0.55, 0.5),
                _ => (0.95, 2.0),
            };
            let (now, class) = (0.1 * (index + 1) as f64, usize::from(a < 0.5));
            let reading = Reading { probabilities: vec![a, 1.0 - a].into(), class, strangeness };
            let readings = Vec::from_iter((letter != ' ').then_some((0.5, reading)));
            episodes.extend(narrator.hear(now, &readings).into_iter().chain(narrator.wait(now)));
        }
        episodes.extend(narrator.close());
        episodes.retain(|episode| episode.end.is_some());
        assert!(episodes.iter().all(|episode| episode.end > Some(episode.start)));
        assert!(episodes.windows(2).all(|pair| pair[0].end <= Some(pair[1].start)));
        episodes
    }

    fn topics(script: &str, filter: Option<usize>) -> Vec<Topic> {
        narrate(script, filter).iter().map(|episode| episode.topic).collect()
    }

    const A: Topic = Topic::Class(0);
    const B: Topic = Topic::Class(1);

    #[test]
    fn a_blip_a_near_tie_or_a_short_gap_does_not_split_an_action() {
        assert_eq!(topics("aaaaabaaa???aaa     aaa~-~-~~--~-~-aaa", None), [A]);
    }

    #[test]
    fn a_change_ends_one_action_where_the_next_starts() {
        let episodes = narrate("aaaaaaaaaabbbbbbbbbb??????????", None);
        assert_eq!(Vec::from_iter(episodes.iter().map(|e| e.topic)), [A, B, Topic::Unknown]);
        assert_eq!((episodes[0].start, episodes[0].end), (0.0, Some(episodes[1].start)));
        assert!((episodes[1].start - 0.75).abs() < 1e-9);
    }

    #[test]
    fn a_long_gap_ends_an_action_when_it_was_last_seen() {
        let episodes = narrate("aaaaa               aaaaa", None);
        assert_eq!((episodes.len(), episodes[0].end), (2, Some(0.5)));
    }

    #[test]
    fn a_majority_filter_takes_the_place_of_evidence() {
        assert_eq!(topics("aaaaaaaaaaabbbbbaaaaaaaaaaabbbbbb", Some(11)), [A, B]);
    }
}
