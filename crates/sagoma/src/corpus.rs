//! Labelled clips.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Error, Footage};

/// The action under which clips of things to ignore are filed, and the class of the time between
/// annotated events.
pub const IGNORE: &str = "ignore";

/// With more distinct angles than this, each would have too few clips, so they are rounded.
const MOST_VIEWS: usize = 16;
/// The step, in degrees, that they are then rounded to.
const VIEW_STEP: f32 = 45.0;

/// An action at a known time in a clip or a stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    /// What happens.
    pub action: String,
    /// Seconds from the first frame.
    pub start: f64,
    /// Seconds from the first frame.
    pub end: f64,
}

/// A clip and what is known of it.
#[derive(Clone)]
pub struct Example {
    /// Its frames.
    pub footage: Arc<dyn Footage>,
    /// What it shows.
    pub action: String,
    /// Who performs. Evaluation keeps subjects apart.
    pub subject: Option<String>,
    /// Clips that share a take are one performance seen by several cameras.
    pub take: Option<String>,
    /// The angle in degrees from which the person is seen, 0 being the front.
    pub view: Option<f32>,
    /// When things happen. If there are any, a [`Watcher`](crate::Watcher) learns to report
    /// these, and to ignore the rest of the clip. File a whole recording, which is about no one
    /// action, under [`IGNORE`].
    pub events: Vec<Annotation>,
}

impl Example {
    /// A clip of `action`, of which nothing else is known.
    pub fn new(footage: impl Footage + 'static, action: impl Into<String>) -> Self {
        let (footage, action) = (Arc::new(footage), action.into());
        Self { footage, action, subject: None, take: None, view: None, events: Vec::new() }
    }

    /// The same clip, performed by `subject`.
    #[must_use]
    pub fn by(self, subject: impl Into<String>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    /// Its events, or else its own action over all its `seconds`.
    pub(crate) fn annotations(&self, seconds: f64) -> Vec<Annotation> {
        let whole = || vec![Annotation { action: self.action.clone(), start: 0.0, end: seconds }];
        if self.events.is_empty() { whole() } else { self.events.clone() }
    }

    /// Whether it is about its events alone.
    pub(crate) fn is_recording(&self) -> bool {
        self.action.eq_ignore_ascii_case(IGNORE)
            && self.events.iter().any(|e| e.action != self.action)
    }
}

impl fmt::Debug for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Example({}: {})", self.footage.name(), self.action)
    }
}

/// The clips to train or test on.
#[derive(Clone, Debug, Default)]
pub struct Corpus {
    /// Reports refer to these by index.
    pub examples: Vec<Example>,
}

impl Corpus {
    /// The names of the clips' actions, sorted.
    pub fn actions(&self) -> Vec<String> {
        distinct(self.examples.iter().map(|example| example.action.clone()))
    }

    /// The names of the actions of its clips and of their events, sorted. With any event,
    /// [`IGNORE`] is among them.
    pub fn labels(&self) -> Vec<String> {
        let events = self.examples.iter().flat_map(|example| &example.events);
        let of_events = events.flat_map(|event| [event.action.clone(), IGNORE.into()]);
        distinct(self.actions().into_iter().chain(of_events))
    }

    /// The names of the subjects, sorted.
    pub fn subjects(&self) -> Vec<String> {
        distinct(self.examples.iter().filter_map(|example| example.subject.clone()))
    }

    /// The clips for which `keep` holds.
    #[must_use]
    pub fn filtered(&self, mut keep: impl FnMut(&Example) -> bool) -> Self {
        self.examples.iter().filter(|example| keep(example)).cloned().collect()
    }

    /// The clips of each performance, in the order of their first clips.
    pub(crate) fn takes(&self) -> Result<Vec<Vec<usize>>, Error> {
        let (mut takes, mut named) = (Vec::<Vec<usize>>::new(), BTreeMap::new());
        for (index, example) in self.examples.iter().enumerate() {
            let next = takes.len();
            let take = example.take.as_ref().map_or(next, |t| *named.entry(t).or_insert(next));
            takes.resize(next.max(take + 1), Vec::new());
            takes[take].push(index);
            let first = &self.examples[takes[take][0]];
            if (&first.action, &first.subject) != (&example.action, &example.subject) {
                return Err(Error::MixedTake { take: example.take.clone().unwrap_or_default() });
            }
        }
        Ok(takes)
    }
}

impl FromIterator<Example> for Corpus {
    fn from_iter<I: IntoIterator<Item = Example>>(examples: I) -> Self {
        Self { examples: examples.into_iter().collect() }
    }
}

pub(crate) fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    BTreeSet::from_iter(items).into_iter().collect()
}

/// The position of an item in a [`distinct`] list that holds it.
pub(crate) fn rank<T: Ord>(distinct: &[T], item: &T) -> usize {
    distinct.partition_point(|other| other < item)
}

/// What is known of a clip, as indices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tag {
    pub(crate) action: usize,
    /// Clips with no subject share one.
    pub(crate) subject: usize,
    pub(crate) take: usize,
    /// Whole degrees, from 0 to 359.
    pub(crate) view: Option<u16>,
}

impl Tag {
    /// The tag of each clip. `labels` is sorted and holds all their actions.
    pub(crate) fn all(corpus: &Corpus, labels: &[String]) -> Result<Vec<Self>, Error> {
        let examples = &corpus.examples;
        let subjects = distinct(examples.iter().map(|example| &example.subject));
        let rounded = |example: &Example, step: f32| {
            example.view.map(|view| ((view / step).round() * step).rem_euclid(360.0) as u16)
        };
        let angles = distinct(examples.iter().filter_map(|example| rounded(example, 1.0)));
        let step = if angles.len() > MOST_VIEWS { VIEW_STEP } else { 1.0 };
        let tag = |example: &Example| Self {
            action: rank(labels, &example.action),
            subject: rank(&subjects, &&example.subject),
            take: 0,
            view: rounded(example, step),
        };
        let mut tags: Vec<Self> = examples.iter().map(tag).collect();
        for (take, clips) in corpus.takes()?.into_iter().enumerate() {
            clips.into_iter().for_each(|clip| tags[clip].take = take);
        }
        Ok(tags)
    }
}
