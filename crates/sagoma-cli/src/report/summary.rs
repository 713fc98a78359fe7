//! An evaluation of clips as JSON and as text.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use sagoma::fuse::Fusion;
use sagoma::io::Entry;
use sagoma::{Answered, Evaluation, MethodName, Outcome, Settings, Tally};
use serde::Serialize;

use crate::console::{Accuracy, count, percent};

/// A view counts as named if it is within this many degrees.
const VIEW_TOLERANCE: f32 = 45.0;

#[derive(Serialize)]
pub(crate) struct Summary {
    #[serde(flatten)]
    pub(super) overall: Accuracy,
    answered: Answered,
    single_view: Accuracy,
    pub(super) labels: Vec<String>,
    /// A row for each true action.
    pub(super) confusion: Vec<Vec<usize>>,
    /// Takes in which nobody was found: wrong, and in no column of the matrix.
    nobody: usize,
    pub(super) precision: Vec<Option<f64>>,
    pub(super) recall: Vec<Option<f64>>,
    pub(super) subjects: BTreeMap<String, Accuracy>,
    views: Option<Accuracy>,
    method: MethodName,
    pub(crate) protocol: String,
    fusion: Fusion,
}

impl Summary {
    pub(crate) fn new(
        evaluation: &Evaluation,
        entries: &[Entry],
        settings: &Settings,
    ) -> Result<Self> {
        let (takes, confusion) = (&evaluation.takes, evaluation.confusion()?);
        let actions = 0..evaluation.labels.len();
        let recall = |action| {
            let tally: Tally = takes.iter().filter(|take| take.truth == action).collect();
            (tally.total > 0).then(|| tally.accuracy())
        };
        let mut subjects = BTreeMap::<String, Vec<&Outcome>>::new();
        for take in takes {
            if let Some(subject) = &entries[take.clips[0]].subject {
                subjects.entry(subject.clone()).or_default().push(take);
            }
        }
        let turns: Vec<Option<f32>> = (evaluation.clips.iter())
            .filter_map(|clip| {
                entries[clip.clips[0]]
                    .view
                    .map(|truth| Some((clip.view? - truth).rem_euclid(360.0)))
            })
            .collect();
        let named =
            turns.iter().flatten().filter(|&&turn| turn.min(360.0 - turn) <= VIEW_TOLERANCE);
        let views = Tally { correct: named.count(), total: turns.len() };
        Ok(Self {
            overall: evaluation.accuracy().into(),
            answered: evaluation.answered(),
            single_view: evaluation.single_view().into(),
            labels: evaluation.labels.clone(),
            confusion: confusion.counts().rows().into_iter().map(|row| row.to_vec()).collect(),
            nobody: takes.iter().filter(|take| take.guess.is_none()).count(),
            precision: actions.clone().map(|action| confusion.precision(action)).collect(),
            recall: actions.map(recall).collect(),
            subjects: subjects
                .into_iter()
                .map(|(name, takes)| (name, Tally::from_iter(takes).into()))
                .collect(),
            views: turns.iter().any(Option::is_some).then(|| views.into()),
            method: settings.method,
            protocol: evaluation.protocol.to_string(),
            fusion: settings.fusion,
        })
    }

    fn is_fused(&self) -> bool {
        self.single_view.total != self.overall.total
    }

    /// How it was measured.
    pub(super) fn conditions(&self) -> String {
        let fusion = if self.is_fused() {
            format!(", cameras fused by {}", self.fusion)
        } else {
            String::new()
        };
        format!("{}, {}{fusion}", self.method, self.protocol)
    }

    /// The other figures, most of which only some data sets have.
    pub(super) fn asides(&self) -> impl Iterator<Item = String> {
        let Answered { right, wrong, unknown, nobody } = self.answered;
        let asides = [
            (self.nobody > 0).then(|| {
                format!("Nobody was found in {}, counted as wrong", count(self.nobody, "take"))
            }),
            self.views.map(|views| format!("View named within {VIEW_TOLERANCE}°: {views}")),
            self.is_fused().then(|| format!("One camera alone: {}", self.single_view)),
            Some(format!(
                "Answered as by predict: {right} right, {wrong} wrong, {unknown} unknown, {nobody} nobody"
            )),
        ];
        asides.into_iter().flatten()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CORNER: &str = "true \\ guessed";
        let name =
            self.labels.iter().map(|label| label.chars().count()).fold(CORNER.len(), usize::max);
        let largest = self.confusion.iter().flatten().copied().fold(self.labels.len(), usize::max);
        let cell = largest.to_string().len() + 1;
        write!(f, "{:cell$} {CORNER:name$}", "")?;
        (1..=self.labels.len()).try_for_each(|number| write!(f, "{number:cell$}"))?;
        writeln!(f, "  recall  precision")?;
        for (action, row) in self.confusion.iter().enumerate() {
            write!(f, "{:cell$} {:name$}", action + 1, self.labels[action])?;
            for &takes in row {
                if takes == 0 { write!(f, "{:>cell$}", ".") } else { write!(f, "{takes:cell$}") }?;
            }
            writeln!(
                f,
                "{:>8}{:>11}",
                percent(self.recall[action]),
                percent(self.precision[action])
            )?;
        }
        writeln!(f)?;
        self.asides().try_for_each(|aside| writeln!(f, "{aside}"))?;
        write!(f, "Accuracy: {}; {}", self.overall, self.conditions())
    }
}
