use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use sagoma::io::{Content, Entry};
use sagoma::{Model, TrainingReport};
use serde_json::json;

use crate::console::{Accuracy, Console, count, percent};
use crate::options::{Learning, Seeing};
use crate::outputs::Replacing;

/// The most lines of one kind in the report as text.
const LISTED: usize = 8;

/// Learn actions from labelled clips
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma train clips -o actions.sagoma
  sagoma train clips.csv -o actions.sagoma --method som --paper
  sagoma train more-clips --from actions.sagoma -o actions.sagoma
  sagoma train studio -o actions.sagoma --chroma-key green

Clips filed under the action `ignore` are learnt as things never to report.")]
pub(crate) struct Train {
    /// A folder with a sub-folder of clips for each action, a clips.csv, or recordings with events
    dataset: PathBuf,
    /// The model file to write; an earlier model is replaced
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Add the clips to this model, without the clips that it was trained on
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["method", "paper"])]
    from: Option<PathBuf>,
    #[command(flatten)]
    learning: Learning,
    #[command(flatten)]
    seeing: Seeing,
    #[command(flatten)]
    replacing: Replacing,
}

impl Train {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let (begun, earlier) = (Instant::now(), self.from.as_ref().map(Model::load).transpose()?);
        let settings = match &earlier {
            Some(model) => self.learning.settings_from(model, &self.seeing)?,
            None => self.learning.settings(&self.seeing)?,
        };
        let mut dataset = self.seeing.dataset(&self.dataset, console)?;
        earlier
            .iter()
            .for_each(|model| dataset.respell(&[model.actions(), model.ignored()].concat()));
        let outputs = self.replacing.sparing(self.seeing.files());
        let output =
            outputs.and_dataset(&self.dataset, &dataset)?.file(&self.output, Content::Model)?;
        let corpus = self.seeing.corpus(&dataset);
        let trainer = self.learning.trainer(settings, console);
        let (model, report) = match &earlier {
            Some(model) => trainer.train_from(model, &corpus)?,
            None => trainer.train(&corpus)?,
        };
        output.write(model.to_bytes()?)?;

        let (entries, subjects) = (&dataset.entries, corpus.subjects().len());
        let path = |clip: usize| entries[clip].path.to_string_lossy();
        let estimate = (report.estimate.total > 0).then(|| Accuracy::from(report.estimate));
        let json = json!({
            "model": self.output.to_string_lossy(),
            "method": model.method(),
            "labels": model.actions(),
            "clips": entries.len(),
            "subjects": subjects,
            "estimate": estimate,
            "confused": Vec::from_iter(report.confusions.iter().map(|(action, guess, clips)| {
                json!({ "action": action, "guess": guess, "clips": clips })
            })),
            "mislabelled": Vec::from_iter(report.suspects.iter().map(|suspect| {
                json!({ "path": path(suspect.clip), "guess": suspect.looks_like, "confidence": suspect.confidence })
            })),
            "nobody": Vec::from_iter(report.nobody.iter().map(|&clip| path(clip))),
            "empty_frames": report.gaps.frames,
        });

        let mut text = format!(
            "Learnt {} from {} in {:.1} s: {}\n",
            count(model.actions().len(), "action"),
            count(entries.len(), "clip"),
            begun.elapsed().as_secs_f64(),
            model.actions().join(", "),
        );
        match estimate {
            Some(estimate) if subjects > 1 => {
                writeln!(text, "Estimate on people left out: {estimate}")
            }
            Some(estimate) => {
                writeln!(text, "Estimate on clips left out: {estimate}; new people may score lower")
            }
            None => writeln!(text, "No estimate of accuracy: it takes two clips of an action"),
        }?;
        write!(
            text,
            "{}Saved {} ({})",
            findings(&report, entries),
            self.output.display(),
            model.method()
        )?;
        console.result(&json, text)
    }
}

/// What deserves a look, under a heading for each kind.
fn findings(report: &TrainingReport, entries: &[Entry]) -> String {
    let section = |heading: &str, lines: Vec<String>| {
        let rest = (lines.len() > LISTED).then(|| format!("and {} more", lines.len() - LISTED));
        let listed: String =
            lines.iter().take(LISTED).chain(&rest).map(|line| format!("  {line}\n")).collect();
        if lines.is_empty() { listed } else { format!("{heading}:\n{listed}") }
    };
    let confused = report.confusions.iter().map(|(action, guess, clips)| {
        format!("{action} taken for {guess} in {}", count(*clips, "clip"))
    });
    let suspects = report.suspects.iter().map(|suspect| {
        let (name, sure) = (entries[suspect.clip].name(), percent(f64::from(suspect.confidence)));
        format!("{name} looks like {} ({sure})", suspect.looks_like)
    });
    let nobody = report.nobody.iter().map(|&clip| entries[clip].name());
    let mut text = section("Confused", confused.collect())
        + &section("Check the labels of", suspects.collect())
        + &section(
            "Nobody was found in these; see why with `sagoma segment --overlay`",
            nobody.collect(),
        );
    if report.gaps.frames > 0 {
        let (frames, clips) =
            (count(report.gaps.frames, "frame"), count(report.gaps.clips, "clip"));
        text += &format!("Skipped {frames} with nobody in view, in {clips}\n");
    }
    text
}
