//! The outputs of a command, which harm no input, no other output and no file of the user's.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use sagoma::io::{Content, Dataset, Output};

#[derive(Args)]
pub(crate) struct Replacing {
    /// Replace a file even if it is not an earlier output of this kind
    #[arg(long, help_heading = "General")]
    force: bool,
}

impl Replacing {
    /// Outputs that spare these inputs.
    pub(crate) fn sparing(&self, inputs: impl IntoIterator<Item: Into<PathBuf>>) -> Outputs {
        Outputs { spared: inputs.into_iter().map(Into::into).collect(), force: self.force }
    }
}

pub(crate) struct Outputs {
    /// The inputs, and the outputs so far.
    spared: Vec<PathBuf>,
    force: bool,
}

impl Outputs {
    /// Also spares every file that the data set at `path` is made of.
    pub(crate) fn and_dataset(mut self, path: &Path, dataset: &Dataset) -> Result<Self> {
        self.spared.extend(Dataset::tables(path)?.into_iter().flatten());
        let files = dataset.entries.iter().flat_map(|e| e.tracks.iter().chain([&e.path]));
        self.spared.extend(files.cloned());
        Ok(self)
    }

    /// A file for `content`, which is known to be writable.
    pub(crate) fn file(&mut self, path: &Path, content: Content) -> Result<Output> {
        let output = self.unchecked(path)?.holding(content)?;
        output.check()?;
        Ok(output)
    }

    /// A `clips.csv`. Users edit these, so only an identical one counts as an earlier output.
    pub(crate) fn table(&mut self, path: &Path, dataset: &Dataset) -> Result<Output> {
        let output = self.unchecked(path)?.holding_exactly(&dataset.table_at(path))?;
        output.check()?;
        Ok(output)
    }

    /// An output whose writer knows what it may replace: a log of events, or a folder of masks.
    pub(crate) fn unchecked(&mut self, path: &Path) -> Result<Output> {
        let output = Output::new(path).sparing(&self.spared)?.forced(self.force);
        self.spared.push(path.into());
        Ok(output)
    }
}
