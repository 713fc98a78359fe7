//! The `sagoma` command: flags, glue and printing over the `sagoma` library.

mod captions;
mod commands;
mod console;
mod interrupt;
mod options;
mod report;
mod settings;

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::Parser;
use sagoma::io::hide_passwords;

use crate::commands::Command;
use crate::console::{Closed, Console};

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
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object a line
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Print no progress or notes; warnings still go to stderr
    #[arg(short, long, global = true, help_heading = "General")]
    quiet: bool,
    /// Work on at most this many threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZeroUsize>,
}

/// Arguments that parse, but make no sense.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// Runs the command with `arguments`, the first of which is its own name, and gives its exit
/// status. It prints, and may end the process or take over Ctrl-C, so call it once, from a `main`.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        // The message may quote an address.
        Err(error)
            if error.use_stderr() && hide_passwords(&error.to_string()) != error.to_string() =>
        {
            console::to_stderr(error.to_string().trim_end());
            return WRONG_USAGE;
        }
        Err(error) => error.exit(),
    };
    match run(cli) {
        Err(error) if !error.is::<Closed>() => {
            console::to_stderr(format_args!("error: {error:#}"));
            if error.is::<Usage>() { WRONG_USAGE } else { FAILURE }
        }
        _ => 0,
    }
}

fn run(Cli { command, json, quiet, threads }: Cli) -> anyhow::Result<()> {
    if let Some(threads) = threads {
        let cores = std::thread::available_parallelism().unwrap_or(threads);
        rayon::ThreadPoolBuilder::new().num_threads(threads.min(cores).get()).build_global()?;
    }
    command.run(&Console::new(console::Style { json, quiet }))
}
