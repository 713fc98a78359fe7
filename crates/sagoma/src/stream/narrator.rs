//! From one person's readings to the starts and ends of their actions.

use sagoma_fuse::MajorityFilter;

use crate::Model;
use crate::head::Reading;

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(format!("K_{name}")).map_or(default, |v| v.parse().unwrap())
}

/// What someone is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// The case for one topic.
#[derive(Clone, Copy, Debug)]
struct Case {
    topic: Topic,
    /// Seconds of support, less seconds of doubt, since it was last at 0.
    evidence: f64,
    start: f64,
    last_support: f64,
    confidence: f32,
    readings: f32,
}

pub(super) struct Narrator {
    /// The topic of each class.
    topics: Vec<Topic>,
    filter: Option<MajorityFilter<Topic>>,
    rivals: Vec<Case>,
    open: Option<Case>,
    /// No episode starts before this.
    floor: f64,
    heard: Option<f64>,
}

impl Narrator {
    pub(super) fn new(model: &Model, now: f64) -> Self {
        let topic = |class| match model.label(&model.windows, class).ignored {
            true => Topic::Ignored,
            false => Topic::Class(class),
        };
        Self {
            topics: (0..model.windows.calibration.actions.len()).map(topic).collect(),
            filter: model.cadence.filter.map(MajorityFilter::new),
            rivals: Vec::new(),
            open: None,
            floor: now,
            heard: None,
        }
    }

    /// Weighs the readings of the windows that end `now`, each with its length.
    pub(super) fn hear(&mut self, now: f64, readings: &[(f64, Reading)]) -> Vec<Episode> {
        let Some(&(shortest, _)) = readings.first() else { return Vec::new() };
        let step = self.heard.replace(now).map_or(0.12, |last| (now - last).min(0.3));
        let count = readings.len() as f32;
        let mut support: Vec<(Topic, f32)> = Vec::new();
        let mut add = |topic: Topic, share: f32| match support.iter_mut().find(|s| s.0 == topic) {
            Some(found) => found.1 += share / count,
            None => support.push((topic, share / count)),
        };
        for (_, reading) in readings {
            let strange = ((reading.strangeness - knob("S0", 0.95) as f32)
                / knob("S1", 0.2) as f32)
                .clamp(0.0, 1.0);
            add(Topic::Unknown, strange);
            for (&topic, &p) in self.topics.iter().zip(reading.probabilities.iter()) {
                add(topic, p * (1.0 - strange));
            }
        }
        let confidence =
            readings.iter().map(|(_, r)| r.probabilities.highest()).sum::<f32>() / count;
        let best =
            support.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(Topic::Unknown, |s| s.0);
        if let Some(filter) = &mut self.filter {
            support = vec![(filter.push(best), 1.0)];
        }
        let share =
            |topic: Topic| support.iter().find(|s| s.0 == topic).map_or(0.0, |s| f64::from(s.1));

        if let Some(open) = &mut self.open
            && share(open.topic) >= knob("HOLD", 0.4)
        {
            open.last_support = now;
            open.readings += 1.0;
            open.confidence += (confidence - open.confidence) / open.readings;
        }
        for &(topic, _) in &support {
            if self.open.is_none_or(|open| open.topic != topic)
                && self.rivals.iter().all(|c| c.topic != topic)
            {
                let start = now - shortest * knob("BACK", 0.7);
                self.rivals.push(Case {
                    topic,
                    evidence: 0.0,
                    start,
                    last_support: now,
                    confidence,
                    readings: 1.0,
                });
            }
        }
        let doubt = knob("DOUBT", 0.5);
        for case in &mut self.rivals {
            case.evidence += step * (share(case.topic) - doubt) / (1.0 - doubt);
            case.last_support = now;
            case.confidence = confidence;
        }
        self.rivals.retain(|case| case.evidence > 0.0);
        let needed = |topic| match (
            self.filter.is_some(),
            topic,
            self.open.is_some_and(|o| matches!(o.topic, Topic::Class(_))),
        ) {
            (true, ..) => 0.0,
            (_, Topic::Unknown, _) => knob("UNK", 1.0),
            (_, _, true) => knob("SWITCH", 0.35),
            _ => knob("START", 0.25),
        };
        let Some(&winner) = self.rivals.iter().find(|case| case.evidence >= needed(case.topic))
        else {
            return Vec::new();
        };
        self.rivals.clear();
        if let Some(open) = &mut self.open {
            open.last_support = open.last_support.min(winner.start.max(open.start + step));
        }
        let ended = self.close();
        self.open = Some(Case { start: winner.start.max(self.floor), ..winner });
        ended.into_iter().chain(self.open()).collect()
    }

    /// Ends an action that has gone unsupported for too long.
    pub(super) fn wait(&mut self, now: f64) -> Option<Episode> {
        if now - self.open?.last_support > knob("PATIENCE", 1.2) { self.close() } else { None }
    }

    pub(super) fn open(&self) -> Option<Episode> {
        let Case { topic, start, confidence, .. } = self.open?;
        Some(Episode { topic, start, end: None, confidence })
    }

    pub(super) fn close(&mut self) -> Option<Episode> {
        let episode = self.open()?;
        self.floor = self.open.take()?.last_support;
        Some(Episode { end: Some(self.floor), ..episode })
    }
}
