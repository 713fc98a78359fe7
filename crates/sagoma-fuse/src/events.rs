//! Event detection: from a series of class probabilities to segments with a start and an end.
//!
//! Each label other than the current one has a one-sided cumulative sum (CUSUM; Page,
//! "Continuous inspection schemes", Biometrika 41, 1954):
//!
//! ```text
//! e ← max(0, e + Δt (s − max(k, s_current)) / (1 − k))
//! ```
//!
//! where `s` is its support and `k` the drift. The first label whose sum reaches its threshold
//! starts a segment, which lasts until another does or its support is gone.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The most seconds that one update stands for.
const LONGEST_STEP: f64 = 0.25;

/// What someone may be doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Label {
    /// The class with this index.
    Class(usize),
    /// None of the classes.
    Unknown,
}

/// A stretch of time with one label. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    /// What happens.
    pub label: Label,
    /// The estimated onset.
    pub start: f64,
    /// `None` while it goes on.
    pub end: Option<f64>,
    /// The mean confidence so far, while it has had the most support.
    pub confidence: f32,
}

/// How well one label fits one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Support {
    /// The label.
    pub label: Label,
    /// From 0 to 1. The shares of one moment add up to at most 1.
    pub share: f32,
    /// What [`Segment::confidence`] averages.
    pub confidence: f32,
}

/// The settings of an [`EventDetector`]. Times are in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EventSettings {
    /// The CUSUM's drift, as a share of the way from chance to certainty: support at this level is
    /// neither for nor against a label. From 0 to under 1.
    pub drift: f32,
    /// The time of full support that starts a segment of a class.
    pub threshold: f64,
    /// The same for [`Label::Unknown`], which every change from one class to the next resembles.
    pub unknown_threshold: f64,
    /// If given, the threshold for a class whose sum is still rising when the updates
    /// [finish](EventDetector::finish), and so cannot reach the usual one.
    pub final_threshold: Option<f64>,
    /// The time without support that ends a segment.
    pub timeout: f64,
    /// How long something has gone on by the time it first has support.
    pub latency: f64,
}

impl EventSettings {
    /// For a classifier of the last `seconds`. Slow actions, which have long windows, take longer
    /// to tell apart.
    pub fn for_window(seconds: f64) -> Self {
        Self {
            drift: 0.15,
            threshold: 0.25 * seconds,
            unknown_threshold: 1.1 * seconds,
            final_threshold: None,
            timeout: (1.5 * seconds).max(1.0),
            latency: 0.7 * seconds,
        }
    }
}

impl Default for EventSettings {
    fn default() -> Self {
        Self::for_window(1.0)
    }
}

#[derive(Clone, Debug)]
struct OpenSegment {
    segment: Segment,
    last_support: f64,
    updates: f32,
}

/// The CUSUM of a label that might be next.
#[derive(Clone, Copy, Debug)]
struct Candidate {
    evidence: f64,
    start: f64,
    is_rising: bool,
    /// At the latest update.
    confidence: f32,
}

/// Turns one person's noisy class probabilities into segments that do not overlap.
///
/// ```
/// use sagoma_fuse::{EventDetector, EventSettings, Label, Support};
///
/// let mut detector = EventDetector::new(2, EventSettings::default(), 0.0)?;
/// let mut started = Vec::new();
/// // Class 0 for two seconds, with one wrong answer, and then class 1.
/// for step in 1..40 {
///     let label = Label::Class(usize::from(step == 9 || step > 20));
///     let support = [Support { label, share: 0.9, confidence: 0.9 }];
///     let changes = detector.update(f64::from(step) / 10.0, &support);
///     started.extend(changes.iter().filter(|s| s.end.is_none()).map(|s| s.label));
/// }
/// assert_eq!(started, [Label::Class(0), Label::Class(1)]);
/// # Ok::<(), sagoma_fuse::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct EventDetector {
    settings: EventSettings,
    /// One for each class.
    thresholds: Vec<f64>,
    candidates: BTreeMap<Label, Candidate>,
    open: Option<OpenSegment>,
    /// No segment starts before this.
    earliest_start: f64,
    last_update: f64,
}

impl EventDetector {
    /// A detector of this many classes, for someone who came into view at the time `start`.
    pub fn new(classes: usize, settings: EventSettings, start: f64) -> Result<Self, Error> {
        let EventSettings {
            drift,
            threshold,
            unknown_threshold,
            final_threshold,
            timeout,
            latency,
        } = settings;
        if !(0.0..1.0).contains(&drift) {
            return Err(Error::Setting {
                name: "drift",
                expected: "from 0 to under 1",
                value: drift,
            });
        }
        let names = ["threshold", "unknown_threshold", "final_threshold", "timeout", "latency"];
        let times =
            [threshold, unknown_threshold, final_threshold.unwrap_or(0.0), timeout, latency];
        for (name, value) in names.into_iter().zip(times) {
            if !(0.0..f64::INFINITY).contains(&value) {
                let (expected, value) = ("finite and at least 0", value as f32);
                return Err(Error::Setting { name, expected, value });
            }
        }
        let (candidates, open) = (BTreeMap::new(), None);
        let thresholds = vec![threshold; classes];
        Ok(Self {
            settings,
            thresholds,
            candidates,
            open,
            earliest_start: start,
            last_update: start,
        })
    }

    /// The same detector with a threshold for each class, in place of that of its settings.
    #[must_use]
    pub fn with_thresholds(mut self, threshold: impl Fn(usize) -> f64) -> Self {
        self.thresholds = (0..self.thresholds.len()).map(threshold).collect();
        self
    }

    /// Takes the support at the time `now`; a label that is not listed has none. Gives the segment
    /// that ends and the one that starts, if any.
    pub fn update(&mut self, now: f64, support: &[Support]) -> Vec<Segment> {
        let step = (now - std::mem::replace(&mut self.last_update, now)).clamp(0.0, LONGEST_STEP);
        let of = |label: Label| support.iter().find(|support| support.label == label);
        let share = |label: Label| of(label).map_or(0.0, |support| support.share);
        let EventSettings { drift, threshold, unknown_threshold, latency, .. } = self.settings;
        if let Some(OpenSegment { segment, last_support, updates }) = &mut self.open
            && let Some(own) = of(segment.label).filter(|own| own.share > drift)
        {
            *last_support = now;
            if support.iter().all(|other| other.share <= own.share) {
                *updates += 1.0;
                segment.confidence += (own.confidence - segment.confidence) / *updates;
            }
        }

        let current = self.current().map(|segment| segment.label);
        for Support { label, .. } in support.iter().filter(|other| Some(other.label) != current) {
            self.candidates.entry(*label).or_insert(Candidate {
                evidence: 0.0,
                start: now - latency,
                is_rising: false,
                confidence: 0.0,
            });
        }
        // A candidate must also beat the current class, or two near equals would take turns.
        let to_beat = current.filter(|&label| label != Label::Unknown).map_or(0.0, share);
        let drift = drift + (1.0 - drift) / self.thresholds.len().max(2) as f32;
        self.candidates.retain(|&label, Candidate { evidence, is_rising, confidence, .. }| {
            let gain = (share(label) - drift.max(to_beat)) / (1.0 - drift);
            *evidence += step * f64::from(gain);
            (*is_rising, *confidence) = (gain > 0.0, of(label).map_or(0.0, |own| own.confidence));
            *evidence > 0.0
        });
        let needed = |label| match label {
            Label::Class(class) => self.thresholds.get(class).copied().unwrap_or(threshold),
            Label::Unknown => unknown_threshold,
        };
        match self.strongest(|label, candidate| candidate.evidence >= needed(label)) {
            Some(proven) => self.begin(proven, step),
            None => self.expire(now).into_iter().collect(),
        }
    }

    /// Says that there will be no more updates. Gives the segment that ends, and before it any that
    /// reaches the [final threshold](EventSettings::final_threshold).
    pub fn finish(&mut self) -> Vec<Segment> {
        let needed = self.settings.final_threshold.unwrap_or(f64::INFINITY);
        let cut_short = self.strongest(|label, candidate| {
            label != Label::Unknown && candidate.is_rising && candidate.evidence >= needed
        });
        let changes = cut_short.map(|candidate| self.begin(candidate, 0.0));
        changes.into_iter().flatten().chain(self.close()).collect()
    }

    fn strongest(&self, counts: impl Fn(Label, &Candidate) -> bool) -> Option<(Label, Candidate)> {
        let counted = self.candidates.iter().filter(|&(&label, own)| counts(label, own));
        let strongest = counted.max_by(|a, b| a.1.evidence.total_cmp(&b.1.evidence));
        strongest.map(|(&label, &candidate)| (label, candidate))
    }

    /// Starts a segment, and ends the current one no sooner than `step` after its start.
    fn begin(
        &mut self,
        (label, Candidate { start, confidence, .. }): (Label, Candidate),
        step: f64,
    ) -> Vec<Segment> {
        self.candidates.clear();
        if let Some(open) = &mut self.open {
            open.last_support = open.last_support.min(start.max(open.segment.start + step));
        }
        let ended = self.close();
        let segment =
            Segment { label, start: start.max(self.earliest_start), end: None, confidence };
        self.open = Some(OpenSegment { segment, last_support: self.last_update, updates: 1.0 });
        ended.into_iter().chain([segment]).collect()
    }

    /// Ends the current segment if it has timed out by `now`. Call it while there are no updates.
    pub fn expire(&mut self, now: f64) -> Option<Segment> {
        let unsupported = now - self.open.as_ref()?.last_support;
        if unsupported > self.settings.timeout { self.close() } else { None }
    }

    /// The segment under way.
    pub fn current(&self) -> Option<Segment> {
        self.open.as_ref().map(|open| open.segment)
    }

    /// Ends the current segment at its last support.
    pub fn close(&mut self) -> Option<Segment> {
        let OpenSegment { segment, last_support, .. } = self.open.take()?;
        self.earliest_start = last_support;
        Some(Segment { end: Some(last_support), ..segment })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: Label = Label::Class(0);
    const B: Label = Label::Class(1);

    /// The closed segments for an update every 0.1 s: `a`, `b`, `?` for unknown, `~` and `-` for
    /// near ties, and a space for none.
    fn segments(script: &str) -> Vec<Segment> {
        let mut detector = EventDetector::new(2, EventSettings::for_window(0.5), 0.0).unwrap();
        let mut segments = Vec::new();
        for (index, letter) in script.chars().enumerate() {
            let now = 0.1 * (index + 1) as f64;
            let shares = match letter {
                'a' => [0.95, 0.05, 0.0],
                'b' => [0.05, 0.95, 0.0],
                '~' => [0.45, 0.55, 0.0],
                '-' => [0.55, 0.45, 0.0],
                '?' => [0.0, 0.0, 1.0],
                _ => {
                    segments.extend(detector.expire(now));
                    continue;
                }
            };
            let support = [A, B, Label::Unknown].into_iter().zip(shares);
            let support = support.map(|(label, share)| Support { label, share, confidence: share });
            segments.extend(detector.update(now, &Vec::from_iter(support)));
        }
        segments.extend(detector.close());
        segments.retain(|segment| segment.end.is_some());
        assert!(segments.iter().all(|segment| segment.end > Some(segment.start)));
        assert!(segments.windows(2).all(|pair| pair[0].end <= Some(pair[1].start)));
        segments
    }

    fn labels(segments: &[Segment]) -> Vec<Label> {
        segments.iter().map(|segment| segment.label).collect()
    }

    #[test]
    fn a_blip_a_near_tie_or_a_short_gap_does_not_split_an_action() {
        assert_eq!(labels(&segments("aaaaabaaa???aaa     aaa~-~-~~--~-~-aaa")), [A]);
    }

    #[test]
    fn a_change_ends_one_action_where_the_next_starts() {
        let segments = segments("aaaaaaaaaabbbbbbbbbb??????????");
        assert_eq!(labels(&segments), [A, B, Label::Unknown]);
        assert_eq!((segments[0].start, segments[0].end), (0.0, Some(segments[1].start)));
        assert!((segments[1].start - 0.75).abs() < 1e-9);
    }

    #[test]
    fn a_long_gap_ends_an_action_when_it_was_last_seen() {
        let segments = segments("aaaaa               aaaaa");
        assert_eq!((segments.len(), segments[0].end), (2, Some(0.5)));
    }

    #[test]
    fn a_class_that_is_cut_short_needs_less_evidence_and_one_that_has_faded_does_not() {
        let finished = |final_threshold, shares: &[f32]| {
            let settings = EventSettings { threshold: 1.0, final_threshold, ..Default::default() };
            let mut detector = EventDetector::new(2, settings, 0.0).unwrap();
            for (step, &share) in (1..).zip(shares) {
                let support = [Support { label: B, share, confidence: share }];
                assert_eq!(detector.update(f64::from(step) / 10.0, &support), []);
            }
            Vec::from_iter(detector.finish().iter().map(|segment| (segment.label, segment.end)))
        };
        assert_eq!(finished(Some(0.2), &[1.0; 4]), [(B, None), (B, Some(0.4))]);
        assert_eq!(finished(Some(0.2), &[1.0, 1.0, 1.0, 1.0, 0.5]), []);
        assert_eq!([finished(Some(0.2), &[1.0]), finished(None, &[1.0; 4])], [[], []]);
    }

    #[test]
    fn settings_out_of_range_are_refused() {
        let usual = EventSettings::default();
        for bad in
            [EventSettings { drift: 1.0, ..usual }, EventSettings { timeout: f64::NAN, ..usual }]
        {
            assert!(EventDetector::new(2, bad, 0.0).is_err());
        }
    }
}
