//! Events as a table or as subtitles.

use std::fs::File;
use std::io::{self, Write};

use sagoma_core::Rect;

use crate::table::{path_cell, text_cell};
use crate::{Error, Output, Source};

const COLUMNS: [&str; 10] =
    ["path", "action", "start", "end", "track", "confidence", "x", "y", "width", "height"];

/// An event that has ended.
#[derive(Clone, Debug, PartialEq)]
pub struct EventRecord {
    /// Who acted.
    pub track: u64,
    /// What they did, unless it is unknown.
    pub action: Option<String>,
    /// Seconds at which it began.
    pub start: f64,
    /// Seconds at which it ended.
    pub end: f64,
    /// From 0 to 1.
    pub confidence: f32,
    /// Where they were.
    pub bounds: Rect,
}

impl EventRecord {
    fn label(&self) -> &str {
        self.action.as_deref().unwrap_or("unknown")
    }
}

/// Saves events as WebVTT if the output ends in `.vtt`, and otherwise as CSV.
///
/// The table has the columns of an `events.csv`. It is a log: each row is in the file as soon as
/// it is written, so a run of days loses nothing to a power cut. Subtitles must be in order of
/// their starts, and appear at [`finish`](Self::finish).
#[derive(Debug)]
pub struct EventWriter {
    output: Output,
    format: Format,
}

#[derive(Debug)]
enum Format {
    Table { table: Box<csv::Writer<File>>, source: String },
    Subtitles(Vec<EventRecord>),
}

impl EventWriter {
    /// Starts the file for the events of `source`.
    pub fn create(output: &Output, source: &Source) -> Result<Self, Error> {
        output.check()?;
        if output.has_extension("vtt") {
            return Ok(Self { output: output.clone(), format: Format::Subtitles(Vec::new()) });
        }
        let source = match source.path() {
            Some(path) => path_cell(output.path(), path),
            None => text_cell(&source.to_string()),
        };
        let start = || {
            let mut table = Box::new(csv::Writer::from_path(output.path())?);
            table.write_record(COLUMNS)?;
            table.flush().map(|()| Format::Table { table, source })
        };
        Ok(Self { output: output.clone(), format: start().map_err(|cause| output.error(cause))? })
    }

    /// Adds an event.
    pub fn write(&mut self, event: &EventRecord) -> Result<(), Error> {
        match &mut self.format {
            Format::Subtitles(events) => events.push(event.clone()),
            Format::Table { table, source } => {
                let Rect { x, y, width, height } = event.bounds;
                let cells = [
                    source.clone(),
                    text_cell(event.label()),
                    format!("{:.3}", event.start),
                    format!("{:.3}", event.end),
                    event.track.to_string(),
                    format!("{:.3}", event.confidence),
                ];
                let row = cells.into_iter().chain([x, y, width, height].map(|n| n.to_string()));
                let written = table.write_record(row).map_err(io::Error::from);
                written.and_then(|()| table.flush()).map_err(|cause| self.output.error(cause))?;
            }
        }
        Ok(())
    }

    /// Completes the file.
    pub fn finish(self) -> Result<(), Error> {
        let Format::Subtitles(mut events) = self.format else { return Ok(()) };
        events.sort_by(|a, b| a.start.total_cmp(&b.start));
        self.output.write_with(|file| {
            writeln!(file, "WEBVTT")?;
            events.iter().try_for_each(|event| write_cue(file, event))
        })
    }
}

fn write_cue(file: &mut dyn Write, event: &EventRecord) -> io::Result<()> {
    // A cue must last, and its text is markup that ends at an empty line.
    let [start, end] = [event.start, event.end.max(event.start + 0.001)].map(|seconds| {
        let millis = (seconds * 1000.0).round() as u64;
        let (minutes, seconds) = (millis / 60_000, millis / 1000 % 60);
        format!("{:02}:{:02}:{seconds:02}.{:03}", minutes / 60, minutes % 60, millis % 1000)
    });
    let text = event.label().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let (text, percent) = (text.replace(char::is_control, " "), 100.0 * event.confidence);
    writeln!(file, "\n{start} --> {end}\n#{} {text} {percent:.0}%", event.track)
}
