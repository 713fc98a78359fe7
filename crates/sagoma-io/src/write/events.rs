//! Events as a table or as subtitles. Both are logs, which several runs and processes can share.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::LazyLock;

use regex_lite::Regex;
use sagoma_core::Rect;
use same_file::Handle;

use crate::table::{line, path_cell, text_cell};
use crate::{Error, Output, Source};

const COLUMNS: [&str; 12] = [
    "path",
    "action",
    "start",
    "end",
    "track",
    "confidence",
    "x",
    "y",
    "width",
    "height",
    "repetitions",
    "started_at",
];
/// The columns that every log has. Those of version 0.1 have no others.
const REQUIRED_COLUMNS: usize = 10;
/// Bytes of an existing file that are read to tell whether it is a log.
const HEAD: u64 = 4096;

/// An event that has ended.
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// How often the movement was repeated, if it is one that repeats.
    pub repetitions: Option<u32>,
    /// The date and time at which it began, if the source is live.
    pub started_at: Option<String>,
}

impl EventRecord {
    fn label(&self) -> &str {
        self.action.as_deref().unwrap_or("unknown")
    }
}

/// Adds events to a log: WebVTT if the output ends in `.vtt`, and otherwise CSV.
///
/// The table has the columns of an `events.csv`. Each event is on the disk, whole, as soon as it
/// is written. Earlier events stay, any number of writers can share one file, and a log that is
/// moved away is begun again.
#[derive(Debug)]
pub struct EventWriter {
    output: Output,
    /// The `path` cell.
    source: String,
    /// A pipe or a device stays open, and a file is opened for each event.
    pipe: Option<File>,
}

impl EventWriter {
    /// Opens the log for the events of `source`. A file that is no log of events is refused,
    /// unless the output is [forced](Output::forced).
    pub fn create(output: &Output, source: &Source) -> Result<Self, Error> {
        let source = match source.path() {
            Some(path) => path_cell(output.path(), path),
            None => text_cell(&source.to_string()),
        };
        let mut writer = Self { output: output.clone(), source, pipe: None };
        if output.path().metadata().is_ok_and(|found| !found.is_file()) {
            let pipe = File::options().append(true).open(output.path());
            let pipe = pipe.and_then(|mut pipe| pipe.write_all(&writer.header()).map(|()| pipe));
            writer.pipe = Some(pipe.map_err(|cause| output.error(cause))?);
        } else {
            writer.open()?;
        }
        Ok(writer)
    }

    /// Adds an event.
    pub fn write(&mut self, event: &EventRecord) -> Result<(), Error> {
        let written = match self.pipe.as_ref() {
            Some(mut pipe) => pipe.write_all(&self.entry(event, COLUMNS.len())),
            None => self.open().map(|(file, columns)| append(&file, self.entry(event, columns)))?,
        };
        written.map_err(|cause| self.output.error(cause))
    }

    /// Puts subtitles in the order of their starts, as players want, and drops repeated cues.
    pub fn finish(self) -> Result<(), Error> {
        if !self.is_subtitles() || self.pipe.is_some() {
            return Ok(());
        }
        let (mut locked, _) = self.open()?;
        let text = locked.rewind().and_then(|()| io::read_to_string(&locked));
        let text = text.map_err(|cause| self.output.error(cause))?;
        let mut cues: Vec<_> = text.split("\n\n").skip(1).map(str::trim).collect();
        cues.retain(|cue| !cue.is_empty());
        cues.sort_by_key(|cue| (cue.find(':'), *cue));
        cues.dedup();
        self.output.write_with(|file| {
            file.write_all(&self.header())?;
            cues.iter().try_for_each(|cue| writeln!(file, "\n{cue}"))
        })
    }

    fn is_subtitles(&self) -> bool {
        self.output.has_extension("vtt")
    }

    fn header(&self) -> Vec<u8> {
        if self.is_subtitles() { b"WEBVTT\n".into() } else { line(COLUMNS) }
    }

    /// The locked file with its header, and how many columns it has.
    fn open(&self) -> Result<(File, usize), Error> {
        let failed = |cause| self.output.error(cause);
        let (file, mut head) = (self.lock().map_err(failed)?, Vec::new());
        (&file).take(HEAD).read_to_end(&mut head).map_err(failed)?;
        if let Some(columns) = self.columns_of_log(&String::from_utf8_lossy(&head)) {
            return Ok((file, columns));
        }
        if !head.is_empty() && !self.output.is_forced() {
            return Err(self.output.foreign("log of events"));
        }
        file.set_len(0).and_then(|()| append(&file, self.header())).map_err(failed)?;
        Ok((file, COLUMNS.len()))
    }

    fn lock(&self) -> io::Result<File> {
        let path = self.output.path();
        path.parent().map(fs::create_dir_all).transpose()?;
        loop {
            let file =
                File::options().read(true).write(true).create(true).truncate(false).open(path)?;
            // Some network file systems have no locks, and the log is wanted there too.
            let _ = file.lock();
            // Whoever held the lock may have replaced the file.
            if Handle::from_path(path).ok() == Some(Handle::from_file(file.try_clone()?)?) {
                return Ok(file);
            }
        }
    }

    /// How many of [`COLUMNS`] a file that begins with `head` has, if it is a log.
    fn columns_of_log(&self, head: &str) -> Option<usize> {
        static CUES: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^WEBVTT\n($|\n\S+ --> \S+\n#\d+ .* \d+%\n)").expect("a valid expression")
        });
        if self.is_subtitles() {
            return CUES.is_match(head).then_some(0);
        }
        let names: Vec<_> =
            head.trim_start_matches('\u{feff}').lines().next()?.split(',').collect();
        (names.len() >= REQUIRED_COLUMNS && COLUMNS.starts_with(&names)).then_some(names.len())
    }

    fn entry(&self, event: &EventRecord, columns: usize) -> Vec<u8> {
        if self.is_subtitles() {
            return cue(event).into_bytes();
        }
        let Rect { x, y, width, height } = event.bounds;
        let cells = [
            self.source.clone(),
            text_cell(event.label()),
            format!("{:.3}", event.start),
            format!("{:.3}", event.end),
            event.track.to_string(),
            format!("{:.3}", event.confidence),
        ];
        let optional = [event.repetitions.map(|count| count.to_string()), event.started_at.clone()];
        let cells = cells.into_iter().chain([x, y, width, height].map(|n| n.to_string()));
        line(cells.chain(optional.map(Option::unwrap_or_default)).take(columns))
    }
}

/// Adds whole lines to a locked file, or nothing if the disk is full.
fn append(mut file: &File, mut lines: Vec<u8>) -> io::Result<()> {
    let (length, mut last) = (file.seek(SeekFrom::End(0))?, [b'\n']);
    if length > 0 {
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    if last != [b'\n'] {
        lines.insert(0, b'\n');
    }
    file.write_all(&lines).and_then(|()| file.sync_data()).inspect_err(|_| {
        let _ = file.set_len(length);
    })
}

fn cue(event: &EventRecord) -> String {
    // A cue must last, and its text is markup that ends at an empty line.
    let [start, end] = [event.start, event.end.max(event.start + 0.001)].map(|seconds| {
        let millis = (seconds * 1000.0).round() as u64;
        let (minutes, seconds) = (millis / 60_000, millis / 1000 % 60);
        format!("{:02}:{:02}:{seconds:02}.{:03}", minutes / 60, minutes % 60, millis % 1000)
    });
    let text = event.label().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let (text, percent) = (text.replace(char::is_control, " "), 100.0 * event.confidence);
    format!("\n{start} --> {end}\n#{} {text} {percent:.0}%\n", event.track)
}
