use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use sagoma::Corpus;
use sagoma::io::{self, Output};
use serde_json::json;

use crate::console::{Console, count};
use crate::usage::Usage;

/// Write a clips.csv from what the file names say
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma index clips --pattern '{subject}_{action}'      ann_wave.mp4
  sagoma index clips --pattern '{action}/{subject}_*'    wave/ann_2.mp4
  sagoma index clips --pattern '{subject}_{action}_{take}_{camera}'")]
pub(crate) struct Index {
    /// The folder to search, at any depth
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The end of each path, with {action}, {subject}, {take}, {camera}, {view}, * and ?
    #[arg(long)]
    pattern: String,
    /// The table to write [default: DIR/clips.csv]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the table if there is one
    #[arg(long)]
    force: bool,
}

impl Index {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let io::Index { dataset, skipped } =
            match io::Index::from_names(&self.folder, &self.pattern) {
                Err(error @ io::Error::Pattern { .. }) => {
                    return Err(Usage(error.to_string()).into());
                }
                index => index?,
            };
        let clips = dataset.entries.iter().map(|entry| &entry.path).chain(&skipped);
        let table = self.output.unwrap_or_else(|| self.folder.join("clips.csv"));
        let output = Output::new(&table).sparing(clips)?;
        if table.is_file() && !self.force {
            bail!("{} exists; add --force to replace it", table.display());
        }
        dataset.write_table(&output)?;

        if let Some(example) = skipped.first() {
            let clips = count(skipped.len(), "clip");
            console.warn(format_args!(
                "the pattern leaves out {clips}, such as {}",
                example.display()
            ));
        }
        let corpus = Corpus::from_dataset(&dataset, &Default::default());
        let (clips, actions, subjects) =
            (dataset.entries.len(), corpus.actions(), corpus.subjects());
        let path = table.to_string_lossy();
        let skipped = Vec::from_iter(skipped.iter().map(|clip| clip.to_string_lossy()));
        console.result(
            &json!({ "path": path, "clips": clips, "labels": actions, "subjects": subjects, "skipped": skipped }),
            format_args!(
                "Wrote {path}: {}, {}, {} ({})",
                count(clips, "clip"),
                count(subjects.len(), "subject"),
                count(actions.len(), "action"),
                actions.join(", "),
            ),
        )
    }
}
