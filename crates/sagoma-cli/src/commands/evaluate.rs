use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use sagoma::io::{Content, Dataset, Entry, Output, same_label};
use sagoma::{Corpus, Protocol, Sensitivity, Settings};
use serde_json::json;

use crate::console::Console;
use crate::options::{Learning, Seeing};
use crate::outputs::Replacing;
use crate::report::{self, Figures, StreamSummary, Summary};
use crate::sensitivity::SensitivityFlags;
use crate::usage::Usage;

/// Measure accuracy on people who were left out of training
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma evaluate clips.csv --report report.html
  sagoma evaluate clips.csv --protocol one-subject
  sagoma evaluate masks --test videos
  sagoma evaluate recordings --streams --report report.html
  sagoma evaluate cameras.csv --method som --fusion bayes-view")]
pub(crate) struct Evaluate {
    /// A folder with a sub-folder of clips for each action, or a clips.csv
    dataset: PathBuf,
    /// How the clips are split
    #[arg(long, default_value = "leave-one-subject-out")]
    protocol: ProtocolName,
    /// Test on this data set; still no clip is scored by a model that saw its subject
    #[arg(long, value_name = "DATASET")]
    test: Option<PathBuf>,
    /// Test on these subjects, and train once on all the others
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', conflicts_with_all = ["test", "protocol"])]
    test_subjects: Vec<String>,
    /// Score `watch` on whole recordings against their events, in place of `predict` on clips
    #[arg(long)]
    streams: bool,
    /// Write a page with the confusion matrix and the wrong clips, or with each recording's timeline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    sensitivity: SensitivityFlags,
    #[command(flatten)]
    learning: Learning,
    #[command(flatten)]
    seeing: Seeing,
    #[command(flatten)]
    replacing: Replacing,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum ProtocolName {
    /// Test each subject on a model of all the others
    LeaveOneSubjectOut,
    /// Train on each subject alone, and test on all the others
    OneSubject,
}

/// What is to be measured, once the flags have been checked.
struct Job<'a> {
    corpus: Corpus,
    test: Option<Corpus>,
    protocol: Protocol,
    settings: Settings,
    sensitivity: Sensitivity,
    /// Of the data set under test.
    entries: &'a [Entry],
    name: String,
    page: Option<Output>,
}

impl Job<'_> {
    fn write_page(&self, console: &Console, html: impl FnOnce() -> Result<String>) -> Result<()> {
        if let Some(page) = &self.page {
            page.write(html()?)?;
            console.note(format_args!("Wrote {}", page.path().display()));
        }
        Ok(())
    }
}

impl Evaluate {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let settings = self.learning.settings(&self.seeing)?;
        let mut training = self.seeing.dataset(&self.dataset, console)?;
        let mut outputs =
            self.replacing.sparing(self.seeing.files()).and_dataset(&self.dataset, &training)?;
        let test = match &self.test {
            Some(path) => {
                let mut test = self.seeing.dataset(path, console)?;
                test.respell_as(&training);
                outputs = outputs.and_dataset(path, &test)?;
                Some(test)
            }
            None => self.split_off(&mut training)?,
        };
        test.iter().try_for_each(|test| check_apart(&training, test, console))?;
        let page =
            self.report.as_ref().map(|path| outputs.file(path, Content::Report)).transpose()?;

        let (corpus, test_corpus) =
            (self.seeing.corpus(&training), test.as_ref().map(|t| self.seeing.corpus(t)));
        let protocol = match self.protocol {
            ProtocolName::LeaveOneSubjectOut => Protocol::LeaveOneSubjectOut,
            ProtocolName::OneSubject => Protocol::ONE_SUBJECT,
        };
        let job = Job {
            sensitivity: self
                .sensitivity
                .of(&Vec::from_iter(corpus.labels().iter().map(|name| &**name)))?,
            entries: &test.as_ref().unwrap_or(&training).entries,
            name: self.test.as_ref().unwrap_or(&self.dataset).display().to_string(),
            corpus,
            test: test_corpus,
            protocol,
            settings,
            page,
        };
        if self.streams { self.on_streams(job, console) } else { self.on_clips(job, console) }
    }

    fn on_clips(&self, job: Job<'_>, console: &Console) -> Result<()> {
        let trainer = self.learning.trainer(job.settings.clone(), console);
        let evaluation =
            trainer.evaluate(&job.corpus, job.protocol, job.test.as_ref())?.at(&job.sensitivity)?;
        let mut summary = Summary::new(&evaluation, job.entries, &job.settings)?;
        summary.protocol = self.protocol_name(evaluation.protocol, console);
        job.write_page(console, || {
            let corpus = job.test.as_ref().unwrap_or(&job.corpus);
            let mistakes =
                report::mistakes(&evaluation, job.entries, corpus, &job.settings.vision)?;
            Ok(report::page(&job.name, &summary, &mistakes))
        })?;
        for take in evaluation.takes.iter().filter(|_| console.style.json) {
            let entry = &job.entries[take.clips[0]];
            console.print(json!({
                "path": entry.path.to_string_lossy(),
                "start": entry.start,
                "take": entry.take,
                "subject": entry.subject,
                "action": evaluation.labels[take.truth],
                "guess": take.guess.map(|guess| &evaluation.labels[guess]),
                "answer": take.answer.to_string(),
                "confidence": take.confidence,
                "strangeness": take.strangeness,
            }))?;
        }
        console.result(&summary, &summary)
    }

    fn on_streams(&self, job: Job<'_>, console: &Console) -> Result<()> {
        let trainer = self.learning.trainer(job.settings.clone(), console);
        let evaluation = trainer.evaluate_streams(&job.corpus, job.protocol, job.test.as_ref())?;
        let protocol = self.protocol_name(evaluation.protocol, console);
        let summary =
            StreamSummary::new(&evaluation, &job.sensitivity, job.settings.method, protocol)?;
        job.write_page(console, || Ok(report::stream_page(&job.name, &summary, job.entries)))?;
        for clip in summary.clips.iter().filter(|_| console.style.json) {
            let (entry, figures) =
                (&job.entries[clip.clip], Figures::of(std::slice::from_ref(clip), |_| true));
            let mut line = serde_json::to_value(figures)?;
            line["path"] = entry.path.to_string_lossy().into();
            line["subject"] = entry.subject.clone().into();
            console.print(line)?;
        }
        console.result(&summary, &summary)
    }

    /// What to call the protocol that was run, with a warning if it is not the one asked for.
    fn protocol_name(&self, protocol: Protocol, console: &Console) -> String {
        if protocol == Protocol::Stratified {
            console.warn(
                "with fewer than two subjects the folds are stratified, so new people may score \
                 lower; name who performs in the `subject` column of a clips.csv",
            );
        }
        if self.test_subjects.is_empty() { protocol.to_string() } else { "fixed-split".into() }
    }

    /// Moves the clips of `--test-subjects` into a data set of their own.
    fn split_off(&self, training: &mut Dataset) -> Result<Option<Dataset>, Usage> {
        let mut test = Dataset { entries: Vec::new(), events: training.events.clone() };
        for name in &self.test_subjects {
            let theirs = |entry: &Entry| {
                entry.subject.as_ref().is_some_and(|subject| same_label(subject, name))
            };
            test.entries.extend(training.entries.extract_if(.., |entry| theirs(entry)));
            if !test.entries.iter().any(theirs) {
                return Err(Usage(format!("{} has no subject `{name}`", self.dataset.display())));
            }
        }
        Ok(Some(test).filter(|test| !test.entries.is_empty()))
    }
}

/// Fails if a clip would be scored by a model that was trained on it.
fn check_apart(training: &Dataset, test: &Dataset, console: &Console) -> Result<()> {
    let shared = test.overlaps(training);
    let kept_apart =
        |(one, other): &&(&Entry, &Entry)| one.subject.is_some() && one.subject == other.subject;
    let leaks: Vec<_> = shared.iter().filter(|pair| !kept_apart(pair)).collect();
    if let Some((tested, trained)) = leaks.first() {
        bail!(
            "the test clip {} is also in the training set, as {}; remove it from one. Such clips in all: {}",
            tested.name(),
            trained.name(),
            leaks.len()
        );
    }
    if let Some((tested, _)) = shared.first() {
        console.warn(format_args!(
            "the test clip {} is also in the training set, so it is scored without its subject. Such clips in all: {}",
            tested.name(), shared.len()
        ));
    }
    Ok(())
}
