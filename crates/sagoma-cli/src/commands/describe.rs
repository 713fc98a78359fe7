use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rayon::prelude::*;
use sagoma::io::{Content, write_descriptors};
use serde_json::json;

use crate::console::{Console, count};
use crate::options::Seeing;
use crate::outputs::Replacing;

/// Export the descriptor of each clip, for use elsewhere
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma describe actions.sagoma clips -o descriptors.csv
  sagoma describe actions.sagoma clips -o descriptors.npy --labels labels.csv")]
pub(crate) struct Describe {
    /// A model, whose method and settings are used
    model: PathBuf,
    /// A folder with a sub-folder of clips for each action, or a clips.csv
    dataset: PathBuf,
    /// A NumPy array if it ends in .npy, and otherwise CSV; a row for each clip
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Also write the clips in the order of the rows, as CSV
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    seeing: Seeing,
    #[command(flatten)]
    replacing: Replacing,
}

impl Describe {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let (model, dataset) = (
            self.seeing.model(&self.model, None, 1)?,
            self.seeing.dataset(&self.dataset, console)?,
        );
        let outputs = self.replacing.sparing(self.seeing.files().chain([&self.model]));
        let mut outputs = outputs.and_dataset(&self.dataset, &dataset)?;
        let output = outputs.file(&self.output, Content::Descriptors)?;
        let labels = self.labels.map(|path| outputs.table(&path, &dataset)).transpose()?;

        let examples = self.seeing.corpus(&dataset).examples;
        console.begin("Describing", examples.len());
        let described = examples.par_iter().map(|example| model.describe(&*example.footage));
        let described = described.inspect(|_| console.step()).collect::<Result<Vec<_>, _>>()?;
        console.end();
        let mut rows = Vec::new();
        for (entry, row) in dataset.entries.iter().zip(&described) {
            if row.is_none() {
                console.warn(format_args!("{} shows nobody, so its row is NaN", entry.name()));
            }
            rows.push((entry, row.as_deref().unwrap_or_default()));
        }
        write_descriptors(&output, &rows)?;
        labels.iter().try_for_each(|labels| dataset.write_table(labels))?;

        let (path, columns) = (
            output.path().to_string_lossy(),
            described.iter().flatten().next().map_or(0, Vec::len),
        );
        console.result(
            &json!({ "path": path, "rows": rows.len(), "columns": columns }),
            format_args!("Wrote {path}: {} of {columns} numbers", count(rows.len(), "row")),
        )
    }
}
