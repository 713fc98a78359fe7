//! The `sagoma` command: flags, glue and printing over the `sagoma` library.

mod arguments;
mod captions;
mod commands;
mod console;
mod interrupt;
mod options;
mod outputs;
mod report;
mod sensitivity;
mod settings;
mod usage;

use std::ffi::OsString;

use clap::Parser;
use sagoma::io::hide_passwords;

use crate::arguments::Cli;
use crate::console::{Closed, Console};
pub use crate::report::Report;
pub use crate::settings::with_layer;
use crate::usage::Usage;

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
    let console = Console::new(console::Style { json, quiet });
    console.show_log();
    command.run(&console)
}
