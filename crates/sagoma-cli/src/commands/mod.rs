//! One module for each command: its arguments, and what it does with them.

mod demo;
mod describe;
mod evaluate;
mod index;
mod inspect;
mod predict;
mod segment;
mod train;
mod watch;

use std::path::Path;

use anyhow::Result;
use clap::{CommandFactory, Subcommand};
use sagoma::io::Entry;

use crate::Cli;
use crate::console::Console;
use crate::options::{Learning, Seeing};
use crate::settings::to_toml;

#[derive(Subcommand)]
pub(crate) enum Command {
    Demo(demo::Demo),
    Train(train::Train),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Watch(watch::Watch),
    Segment(segment::Segment),
    Index(index::Index),
    Inspect(inspect::Inspect),
    Describe(describe::Describe),
    /// Print every setting, as a file for --settings
    #[command(after_help = "Example:\n  sagoma settings --method som --paper > paper.toml")]
    Settings {
        #[command(flatten)]
        learning: Learning,
        #[command(flatten)]
        seeing: Seeing,
    },
    /// Print a script that completes commands in a shell
    #[command(after_help = "Example:\n  source <(sagoma completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Demo(command) => command.run(console),
            Self::Train(command) => command.run(console),
            Self::Predict(command) => command.run(console),
            Self::Evaluate(command) => command.run(console),
            Self::Watch(command) => command.run(console),
            Self::Segment(command) => command.run(console),
            Self::Index(command) => command.run(console),
            Self::Inspect(command) => command.run(console),
            Self::Describe(command) => command.run(console),
            Self::Settings { learning, seeing } => {
                let settings = learning.settings(&seeing)?;
                console.result(&settings, to_toml(&settings)?.trim_end())
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "sagoma", &mut script);
                console.print(String::from_utf8(script)?)
            }
        }
    }
}

/// A clip of a data set as a person would look for it: from the working folder, with its span.
pub(crate) fn clip_name(entry: &Entry) -> String {
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let path = entry.path.strip_prefix(here).unwrap_or(&entry.path).display();
    entry.start.map_or_else(|| path.to_string(), |start| format!("{path} from {start} s"))
}
