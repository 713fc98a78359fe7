use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use rayon::prelude::*;
use sagoma::io::{Dataset, write_descriptors};
use serde_json::json;

use super::clip_name;
use crate::console::{Console, count};
use crate::options::{Seeing, files_of};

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
}

impl Describe {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let (model, dataset) =
            (self.seeing.model(&self.model, None, 1)?, Dataset::open(&self.dataset)?);
        let mut spared = files_of(&self.dataset, &dataset);
        spared.push(self.model);
        let output = self.seeing.output(&self.output, &spared)?;
        spared.push(self.output);
        let labels = self.labels.map(|path| self.seeing.output(&path, &spared)).transpose()?;
        labels.iter().chain([&output]).try_for_each(|output| output.check())?;

        let examples = self.seeing.corpus(&dataset).examples;
        console.begin("Describing", examples.len());
        let described = examples.par_iter().map(|example| model.describe(&*example.footage));
        let described = described.inspect(|_| console.step()).collect::<Result<Vec<_>, _>>()?;
        console.end();
        let mut rows = Vec::new();
        for (entry, row) in dataset.entries.iter().zip(&described) {
            if row.is_none() {
                console.warn(format_args!("{} shows nobody, so its row is NaN", clip_name(entry)));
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
