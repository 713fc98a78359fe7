//! Times Sagoma and a peer on the same data, in turns, on the same number of threads.
//!
//! A topic is a Rust file and a Python file in `benches/peers`. The Rust side declares the jobs:
//!
//! ```no_run
//! use sagoma_benches::data;
//! use sagoma_benches::peers::{Bench, Peer};
//! use sagoma_core::{Mask, Size};
//!
//! fn run(bench: &mut Bench) -> anyhow::Result<()> {
//!     bench.job("Threshold, 360x240", |job| {
//!         let footage = data::footage(Size::new(360, 240), 100)?;
//!         let frames = data::frames(footage.view())?;
//!         let peer = Peer::new("OpenCV", "segment.threshold").array("frames", &footage)?;
//!         job.per(100, "frame").against(peer.value("level", 127)).run(|watch| {
//!             let mut mask = Mask::default();
//!             watch.time(|| frames.iter().for_each(|frame| mask.threshold(frame, 127)));
//!             watch.note(format!("{} pixels", mask.count()));
//!             Ok(())
//!         })
//!     })
//! }
//! ```
//!
//! and `segment.py` has `def threshold(watch: Stopwatch, frames: Bytes, level: int) -> None`, which
//! does the same work inside `with watch:`.

mod job;
mod python;
mod table;

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use clap::Parser;
use sagoma_core::InstructionSet;

pub use job::{Job, Stopwatch};
pub use python::{Peer, succeed};

use python::Python;
use table::Row;

/// Times Sagoma beside its peers on the data that SAGOMA_DATA names, and prints a Markdown table.
#[derive(Parser)]
#[command(name = "peers")]
struct Options {
    /// Run only the jobs whose names hold this, in any case
    #[arg(default_value = "")]
    filter: String,
    /// Leave out the jobs whose names hold this; may be repeated
    #[arg(long)]
    skip: Vec<String>,
    /// Print a JSON object for each row
    #[arg(long)]
    json: bool,
    /// The numbers of threads to give each side
    #[arg(long, value_delimiter = ',', default_value = "1,2", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Vec<u16>,
    /// Time Sagoma only, on one instruction set
    #[arg(long)]
    alone: bool,
    /// Passed by `cargo bench`, and not by `cargo test`
    #[arg(long, hide = true)]
    bench: bool,
}

/// One run of the benchmark.
pub struct Bench {
    options: Options,
    /// Started by the first job that has a peer.
    python: Option<Python>,
    rows: Vec<Row>,
}

impl Bench {
    /// Reads the command line, runs each topic and prints the table.
    pub fn main(topics: &[fn(&mut Self) -> Result<()>]) -> Result<()> {
        let mut bench = Self { options: Options::parse(), python: None, rows: Vec::new() };
        if !bench.options.bench {
            return Ok(());
        }
        topics.iter().try_for_each(|topic| topic(&mut bench))?;
        if bench.rows.is_empty() {
            eprintln!("No job is left to run.");
            return Ok(());
        }
        if !bench.options.alone && InstructionSet::preferred().to_string() == "avx512" {
            bench.add_avx2()?;
        }
        if bench.options.json {
            return bench.rows.iter().try_for_each(Row::print_json);
        }
        table::print(&bench.rows, bench.python.as_ref().map(Python::versions));
        Ok(())
    }

    /// Calls `body` if the filter lets `name` through. Load the job's data inside it.
    pub fn job(&mut self, name: &str, body: impl FnOnce(Job<'_>) -> Result<()>) -> Result<()> {
        let holds = |part: &String| name.to_lowercase().contains(&part.to_lowercase());
        if !holds(&self.options.filter) || self.options.skip.iter().any(holds) {
            return Ok(());
        }
        body(Job::new(self, name)).map_err(|error| error.context(name.to_owned()))
    }

    /// A process keeps the instruction set that it starts with, so another one times AVX2.
    fn add_avx2(&mut self) -> Result<()> {
        eprintln!("Again with AVX2:");
        let mut again = Command::new(std::env::current_exe()?);
        again.args(["--bench", "--alone", "--json"]).env("SAGOMA_SIMD", "avx2");
        again.args(self.options.threads.iter().map(|threads| format!("--threads={threads}")));
        again.args(self.options.skip.iter().map(|name| format!("--skip={name}")));
        let output = again.args(["--", &self.options.filter]).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "the run with AVX2 failed");
        for again in serde_json::Deserializer::from_slice(&output.stdout).into_iter() {
            let Row { job, threads, sagoma, .. } = again?;
            let rows = self.rows.iter_mut().filter(|row| row.job == job && row.threads == threads);
            rows.for_each(|row| row.avx2_seconds = Some(sagoma.seconds));
        }
        Ok(())
    }
}
