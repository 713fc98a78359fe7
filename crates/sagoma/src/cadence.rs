//! How a stream is cut into windows.

use std::collections::BTreeMap;

use rayon::prelude::*;
use sagoma_learn::quantile;

use crate::method::FixedCadence;
use crate::{Error, Example};

/// The least that is judged of someone who has just come into view, in seconds.
pub(crate) const SHORTEST_WINDOW: f64 = 0.27;
/// The longest window of any model, in seconds, which bounds a watcher's memory.
const LONGEST_WINDOW: f64 = 30.0;
/// The longest majority filter, which bounds the work for each frame.
const MOST_ANSWERS: usize = 1000;
/// Seconds between judgements: a little under three frames at 25 a second, and four at 30.
const HOP: f64 = 0.115;

/// A short window answers early, and a long one holds most of a slow action. Each is a share of
/// the usual length of an action, kept within bounds in seconds.
const WINDOWS: [(f64, f64, f64); 2] = [(0.3, 0.6, 1.5), (0.65, 1.2, 4.0)];

/// The usual length of an action is taken from this many of its clips, before any is described.
const TIMED_CLIPS: usize = 3;
/// That length is rounded, so that one more clip seldom changes the windows of all the others.
const STEPS_PER_OCTAVE: f64 = 3.0;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cadence {
    /// Lengths in seconds, shortest first.
    pub(crate) windows: Vec<f64>,
    /// The answers in a majority filter, which then takes the place of weighing evidence.
    pub(crate) filter: Option<usize>,
}

impl Cadence {
    pub(crate) fn fixed(fixed: FixedCadence) -> Self {
        Self { windows: vec![fixed.seconds], filter: Some(fixed.answers) }
    }

    /// Windows that suit the annotated events, or else the clips.
    pub(crate) fn following(
        examples: &[&Example],
        ignores: impl Fn(&str) -> bool,
    ) -> Result<Self, Error> {
        let mut lengths = BTreeMap::<&str, Vec<f32>>::new();
        for event in examples.iter().flat_map(|e| &e.events).filter(|e| !ignores(&e.action)) {
            lengths.entry(&event.action).or_default().push((event.end - event.start) as f32);
        }
        if lengths.is_empty() {
            let mut clips = BTreeMap::<&str, Vec<&Example>>::new();
            for &example in examples.iter().filter(|example| !ignores(&example.action)) {
                clips.entry(&example.action).or_default().push(example);
            }
            let timed =
                Vec::from_iter(clips.values().flat_map(|clips| clips.iter().take(TIMED_CLIPS)));
            let seconds: Vec<_> = timed.par_iter().map(|clip| clip.footage.seconds()).collect();
            for (clip, seconds) in timed.into_iter().zip(seconds) {
                lengths.entry(&clip.action).or_default().push(seconds? as f32);
            }
        }
        let medians = lengths.into_values().filter_map(|lengths| quantile(lengths, 0.5));
        let usual = f64::from(quantile(medians.collect(), 0.5).unwrap_or(0.0));
        let usual = ((usual.log2() * STEPS_PER_OCTAVE).round() / STEPS_PER_OCTAVE).exp2();
        let windows = WINDOWS.map(|(share, least, most)| (share * usual).max(least).min(most));
        Ok(Self { windows: windows.into(), filter: None })
    }

    pub(crate) fn checked(self) -> Result<Self, Error> {
        let sound = self.windows.iter().all(|&length| length > 0.0 && length <= LONGEST_WINDOW);
        if !sound || !(1..=WINDOWS.len()).contains(&self.windows.len()) || !self.windows.is_sorted()
        {
            let (allowed, value) = ("above 0 and at most 30 s", format!("{:?}", self.windows));
            return Err(Error::Setting { name: "window", allowed, value });
        }
        if let Some(answers) = self.filter.filter(|&answers| answers > MOST_ANSWERS) {
            let value = answers.to_string();
            return Err(Error::Setting { name: "answers", allowed: "at most 1000", value });
        }
        Ok(self)
    }

    pub(crate) fn longest(&self) -> f64 {
        self.windows.iter().copied().fold(0.0, f64::max)
    }

    pub(crate) fn hop(&self) -> f64 {
        if self.filter.is_some() { 0.0 } else { HOP }
    }

    /// The windows that differ for someone who has been in view for `age` seconds.
    pub(crate) fn lengths(&self, age: f64) -> &[f64] {
        let whole = self.windows.partition_point(|&length| length < age);
        &self.windows[..self.windows.len().min(whole + 1)]
    }
}
