//! Which clips train, and which test.

use std::fmt;

use sagoma_learn::Fold;

use crate::corpus::{distinct, rank};
use crate::{Corpus, Error, Example};

const STRATIFIED_FOLDS: usize = 5;

/// How clips are split into folds. Clips with no subject count as those of one more person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Protocol {
    /// Each subject is tested by a recogniser trained on all the others.
    #[default]
    LeaveOneSubjectOut,
    /// Each subject in turn, with the next ones in sorted order up to this many, trains a
    /// recogniser that is tested on all the others. A turn with only one action is passed over.
    FewSubjects(usize),
    /// Five folds that share out the takes of each action, whoever performs them.
    Stratified,
}

impl Protocol {
    /// Train on each subject alone.
    pub const ONE_SUBJECT: Self = Self::FewSubjects(1);

    /// The protocol that applies, and its folds. Their `train` indexes `corpus`, and their `test`
    /// the corpus under test.
    pub(super) fn split(
        self,
        corpus: &Corpus,
        test: Option<&Corpus>,
        seed: u64,
    ) -> Result<(Self, Vec<Fold>), Error> {
        let subjects = distinct(corpus.examples.iter().map(|example| &example.subject));
        if test.is_none() && (subjects.len() < 2 || self == Self::Stratified) {
            return Ok((Self::Stratified, stratified(corpus, seed)?));
        }
        let tested = test.unwrap_or(corpus);
        // The unnamed people of two corpora are not the same people.
        let seat = |example: &Example| match example.subject {
            None if test.is_some() => None,
            _ => subjects.binary_search(&&example.subject).ok(),
        };
        let fold = |trains: &dyn Fn(usize) -> bool, tests: &dyn Fn(Option<usize>) -> bool| Fold {
            train: select(corpus, |example| trains(rank(&subjects, &&example.subject))),
            test: select(tested, |example| tests(seat(example))),
        };
        let count = subjects.len();
        let mut folds: Vec<Fold> = match self {
            Self::FewSubjects(few) => (0..count)
                .map(|first| {
                    let trains = |subject: usize| (subject + count - first) % count < few;
                    fold(&trains, &|seat| !seat.is_some_and(trains))
                })
                .collect(),
            _ => distinct(tested.examples.iter().map(seat))
                .into_iter()
                .map(|out| fold(&|subject| Some(subject) != out, &|seat| seat == out))
                .collect(),
        };
        let teaches = |fold: &Fold| {
            Corpus::from_iter(fold.train.iter().map(|&clip| corpus.examples[clip].clone()))
                .labels()
                .len()
                > 1
        };
        if matches!(self, Self::FewSubjects(_)) && folds.iter().any(teaches) {
            folds.retain(teaches);
        }
        folds.retain(|fold| !fold.test.is_empty());
        if folds.is_empty() || folds.iter().any(|fold| fold.train.is_empty()) {
            let reason = "the subjects under test must be other people than those who train; \
                          add subjects, or leave out the subject column of the test set";
            return Err(Error::NoFolds { reason });
        }
        if corpus.labels().len() > 1 && !folds.iter().all(teaches) {
            let reason = "without the subject under test, only one action is left to learn; \
                          each action needs a second subject";
            return Err(Error::NoFolds { reason });
        }
        Ok((if self == Self::Stratified { Self::default() } else { self }, folds))
    }
}

fn select(corpus: &Corpus, keep: impl Fn(&Example) -> bool) -> Vec<usize> {
    (0..corpus.examples.len()).filter(|&clip| keep(&corpus.examples[clip])).collect()
}

fn stratified(corpus: &Corpus, seed: u64) -> Result<Vec<Fold>, Error> {
    let (takes, actions) = (corpus.takes()?, corpus.actions());
    if takes.len() == actions.len() {
        return Err(Error::NoFolds { reason: "each action has one take; record a second" });
    }
    let action = |take: &Vec<usize>| rank(&actions, &corpus.examples[take[0]].action);
    let clips = |chosen: Vec<usize>| distinct(chosen.into_iter().flat_map(|t| takes[t].clone()));
    let folds = Fold::stratified(&Vec::from_iter(takes.iter().map(action)), STRATIFIED_FOLDS, seed);
    Ok(folds.into_iter().map(|f| Fold { train: clips(f.train), test: clips(f.test) }).collect())
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LeaveOneSubjectOut => f.write_str("leave-one-subject-out"),
            Self::FewSubjects(1) => f.write_str("one-subject"),
            Self::FewSubjects(few) => write!(f, "{few}-subjects"),
            Self::Stratified => f.write_str("stratified"),
        }
    }
}
