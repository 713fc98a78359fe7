//! Results on stdout; progress, notes and warnings on stderr.

use std::fmt::Display;
use std::io::{self, Write};
use std::ops::ControlFlow;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use sagoma::io::hide_passwords;
use sagoma::{Progress, Settings, Stage, Tally, Timestamp, Trainer};
use serde::Serialize;

/// Whoever was reading our output has had enough, which is no error.
#[derive(Debug, thiserror::Error)]
#[error("the output was closed")]
pub(crate) struct Closed;

#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub(crate) json: bool,
    pub(crate) quiet: bool,
}

pub(crate) struct Console {
    pub(crate) style: Style,
    /// Shown only on a terminal.
    bar: ProgressBar,
}

impl Console {
    pub(crate) fn new(style: Style) -> Self {
        Self { style, bar: ProgressBar::hidden() }
    }

    /// One that another thread can own. It shares the bar.
    pub(crate) fn detached(&self) -> Self {
        Self { style: self.style, bar: self.bar.clone() }
    }

    /// Prints what our libraries log, from now on.
    pub(crate) fn show_log(&self) {
        if log::set_logger(Box::leak(Box::new(self.detached()))).is_ok() {
            log::set_max_level(log::LevelFilter::Info);
        }
    }

    /// Prints a result, as JSON or as text.
    pub(crate) fn result(&self, json: &impl Serialize, text: impl Display) -> Result<()> {
        if self.style.json { self.print(serde_json::to_string(json)?) } else { self.print(text) }
    }

    pub(crate) fn print(&self, text: impl Display) -> Result<()> {
        match self.bar.suspend(|| writeln!(io::stdout(), "{text}")) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Err(Closed.into()),
            written => written.context("cannot write to standard output"),
        }
    }

    pub(crate) fn note(&self, text: impl Display) {
        if !self.style.quiet {
            self.alert(text);
        }
    }

    pub(crate) fn warn(&self, text: impl Display) {
        self.alert(format_args!("warning: {text}"));
    }

    /// Prints to stderr, however quiet we were asked to be.
    pub(crate) fn alert(&self, text: impl Display) {
        self.bar.suspend(|| to_stderr(text));
    }

    /// Starts a bar of `steps`.
    pub(crate) fn begin(&self, task: &'static str, steps: usize) {
        self.show(task, steps as u64, "{prefix:>16} [{bar:32}] {pos}/{len}  {eta} left");
    }

    pub(crate) fn step(&self) {
        self.bar.inc(1);
    }

    /// Starts a bar over a video of so many seconds, or a spinner if that is unknown.
    pub(crate) fn begin_video(&self, task: &'static str, seconds: Option<f64>) {
        match seconds {
            Some(seconds) => self.show(
                task,
                (seconds * 1e3) as u64,
                "{prefix:>16} [{bar:32}] {percent}%  {eta} left",
            ),
            None => self.show(task, u64::MAX, "{prefix:>16} {spinner} {elapsed}  Ctrl-C ends"),
        }
    }

    pub(crate) fn reach(&self, time: Timestamp) {
        self.bar.set_position((time.seconds() * 1e3) as u64);
    }

    pub(crate) fn end(&self) {
        self.bar.finish_and_clear();
    }

    /// A trainer that shows its progress here.
    pub(crate) fn trainer(&self, settings: Settings) -> Trainer<'_> {
        Trainer::new(settings).on_progress(|Progress { stage, done, total }| {
            match (done, stage) {
                (0, Stage::Clips) => self.begin("Reading clips", total),
                (0, Stage::Watching) => self.begin("Watching", total),
                (0, _) => self.begin("Fitting", total),
                _ if done == total => self.end(),
                _ => self.step(),
            }
            ControlFlow::Continue(())
        })
    }

    fn show(&self, task: &'static str, length: u64, template: &str) {
        if self.style.quiet {
            return;
        }
        let style = ProgressStyle::with_template(template).expect("a valid template");
        self.bar.set_draw_target(ProgressDrawTarget::hidden());
        self.bar.reset();
        self.bar.set_style(style.progress_chars("=> "));
        self.bar.set_length(length);
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
        self.bar.set_prefix(task);
    }
}

impl log::Log for Console {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("sagoma")
    }

    fn log(&self, record: &log::Record<'_>) {
        match record.level() {
            _ if !self.enabled(record.metadata()) => {}
            log::Level::Error | log::Level::Warn => self.warn(record.args()),
            _ => self.note(record.args()),
        }
    }

    fn flush(&self) {}
}

impl Drop for Console {
    fn drop(&mut self) {
        self.end();
    }
}

/// Everything for stderr passes here, so no password does. With stderr gone, nobody can be told.
pub(crate) fn to_stderr(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", hide_passwords(&text.to_string()));
}

/// `1 clip`, `2 clips`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `97.8%`, or a dash for a share of nothing.
pub(crate) fn percent(share: impl Into<Option<f64>>) -> String {
    share.into().map_or("-".into(), |share| format!("{:.1}%", 100.0 * share))
}

/// A [`Tally`] as it is printed: `91 of 93 (97.8%)`, or its three JSON keys.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Accuracy {
    pub(crate) correct: usize,
    pub(crate) total: usize,
    pub(crate) accuracy: f64,
}

impl From<Tally> for Accuracy {
    fn from(tally: Tally) -> Self {
        Self { correct: tally.correct, total: tally.total, accuracy: tally.accuracy() }
    }
}

impl Display for Accuracy {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {} ({})", self.correct, self.total, percent(self.accuracy))
    }
}
