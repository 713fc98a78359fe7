//! The command line as a whole, and the choice of a command.

use std::num::NonZeroUsize;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    demo, describe, evaluate, index, inspect, pose, predict, segment, serve, train, watch,
};
use crate::console::Console;
use crate::options::{Learning, Seeing};
use crate::settings::to_toml;

/// Learn human actions from a few clips, and recognise them in video from fixed cameras.
#[derive(Parser)]
#[command(
    name = "sagoma",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  sagoma demo                             See it work, on rendered figures
  sagoma train clips -o actions.sagoma    Learn from a folder of clips for each action
  sagoma predict actions.sagoma new.mp4   Name the action in a clip
  sagoma watch actions.sagoma webcam:0    Report who does what, and when"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print one JSON object a line
    #[arg(long, global = true, help_heading = "General")]
    pub(crate) json: bool,
    /// Print no progress or notes; warnings still go to stderr
    #[arg(short, long, global = true, help_heading = "General")]
    pub(crate) quiet: bool,
    /// Work on at most this many threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    pub(crate) threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Demo(demo::Demo),
    Train(train::Train),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Watch(Box<watch::Watch>),
    Serve(serve::Serve),
    Segment(segment::Segment),
    Index(index::Index),
    Inspect(inspect::Inspect),
    Describe(describe::Describe),
    /// Install the pose networks, for --pose
    #[command(subcommand)]
    Pose(pose::Pose),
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
            Self::Serve(command) => command.run(console),
            Self::Segment(command) => command.run(console),
            Self::Index(command) => command.run(console),
            Self::Inspect(command) => command.run(console),
            Self::Describe(command) => command.run(console),
            Self::Pose(command) => command.run(console),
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
