//! How a stream is cut into windows.

use std::collections::BTreeMap;

use crate::head::quantile;
use crate::method::FixedCadence;
use crate::{Corpus, Error};

/// The least that is judged of someone who has just come into view, in seconds.
pub(crate) const SHORTEST_WINDOW: f64 = 0.27;
/// The longest window of any model, in seconds, which bounds a watcher's memory.
const LONGEST_WINDOW: f64 = 30.0;
/// The longest majority filter, which bounds the work for each frame.
const MOST_ANSWERS: usize = 1000;
/// Seconds between readings: a little under three frames at 25 a second, and four at 30.
const HOP: f64 = 0.115;

/// A short window answers early, and a long one holds most of a slow action. Each is a share of
/// the usual length of an action, kept within bounds in seconds.
const WINDOWS: [(f64, f64, f64); 2] = [(0.3, 0.6, 1.5), (0.65, 1.2, 4.0)];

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

    /// Windows that suit the annotated events, or else the clips, which last `seconds`.
    pub(crate) fn following(
        corpus: &Corpus,
        seconds: &[f64],
        ignores: impl Fn(&str) -> bool,
    ) -> Self {
        let events = corpus.examples.iter().flat_map(|example| &example.events);
        let mut spans: Vec<(&str, f64)> = events.map(|e| (&*e.action, e.end - e.start)).collect();
        if spans.is_empty() {
            spans.extend(corpus.examples.iter().map(|e| &*e.action).zip(seconds.iter().copied()));
        }
        let mut by_action = BTreeMap::<&str, Vec<f32>>::new();
        for (action, length) in spans.into_iter().filter(|(action, _)| !ignores(action)) {
            by_action.entry(action).or_default().push(length as f32);
        }
        let medians = by_action.into_values().filter_map(|lengths| quantile(lengths, 0.5));
        let usual = f64::from(quantile(medians.collect(), 0.5).unwrap_or(0.0));
        let windows = WINDOWS.map(|(share, least, most)| (share * usual).max(least).min(most));
        Self { windows: windows.into(), filter: None }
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

    pub(super) fn hop(&self) -> f64 {
        if self.filter.is_some() { 0.0 } else { HOP }
    }

    /// The windows that differ for someone who has been in view for `age` seconds.
    pub(super) fn lengths(&self, age: f64) -> &[f64] {
        let whole = self.windows.partition_point(|&length| length < age);
        &self.windows[..self.windows.len().min(whole + 1)]
    }
}
