//! Evaluations and answers as JSON, as text and as pages.

mod answers;
mod mistakes;
mod page;
mod streams;
mod summary;
mod timelines;

use anyhow::Result;
use sagoma::io::Entry;
use sagoma::{Corpus, Evaluation, Settings};

pub(crate) use self::answers::{answers_page, explanation};
pub(crate) use self::mistakes::mistakes;
pub(crate) use self::page::page;
pub(crate) use self::streams::{Figures, StreamSummary};
pub(crate) use self::summary::Summary;
pub(crate) use self::timelines::stream_page;

/// An evaluation in each form that `sagoma evaluate` gives.
#[derive(Clone, Debug)]
pub struct Report {
    /// The summary that `--json` prints last.
    pub json: String,
    /// The confusion matrix and the figures.
    pub text: String,
    /// The page of `--report`.
    pub html: String,
}

impl Report {
    /// Reports on the data set under test, given as `entries` and as their `corpus`. The clips
    /// that went wrong are read again, for their pictures.
    pub fn new(
        name: &str,
        evaluation: &Evaluation,
        entries: &[Entry],
        corpus: &Corpus,
        settings: &Settings,
    ) -> Result<Self> {
        let summary = Summary::new(evaluation, entries, settings)?;
        let html = page(name, &summary, &mistakes(evaluation, entries, corpus, &settings.vision)?);
        Ok(Self { json: serde_json::to_string(&summary)?, text: summary.to_string(), html })
    }
}
