//! Events from WebVTT and SubRip files: each line of a cue names an action.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::events::{EventRow, TrueEvent};
use super::labels::{UNKNOWN, comparable};
use crate::Error;
use crate::table::{clock_seconds, label, read_text};

/// A longer line is speech or a drone's telemetry, and no name of an action.
const LONGEST_ACTION: usize = 60;

/// The events that the subtitles in `file` give for `clip`.
pub(super) fn read(file: &Path, clip: &Path) -> Result<Vec<EventRow>, Error> {
    let (text, mut rows) = (read_text(file)?, Vec::new());
    let mut lines = text.lines().map(str::trim).zip(1..).peekable();
    let (mut span, mut comment) = (None, false);
    while let Some((text, line)) = lines.next() {
        let wrong = |cause: String| Error::Row { path: file.into(), line, cause };
        let names_cue = lines.peek().is_some_and(|(next, _)| next.contains("-->"));
        if text.is_empty() {
            (span, comment) = (None, false);
        } else if text.contains("-->") {
            let expected = "times such as 00:01:02.500 --> 00:01:04.000, the second the later";
            span = Some(
                cue_times(text).ok_or_else(|| wrong(format!("\"{text}\" must be {expected}")))?,
            );
        } else if names_cue && (span.is_none() || text.parse::<u64>().is_ok()) {
            span = None;
        } else if let Some((start, end)) = span {
            let action = cue_action(text);
            if action.chars().count() > LONGEST_ACTION || action.contains(char::is_control) {
                return Err(wrong(format!("{action:?} is not the name of an action")));
            }
            if !action.is_empty() && comparable(&action) != UNKNOWN {
                let event = TrueEvent { path: clip.into(), action, start, end };
                rows.push(EventRow { event, subject: None, file: file.into(), line });
            }
        } else {
            comment |= ["WEBVTT", "NOTE", "STYLE", "REGION"].iter().any(|k| text.starts_with(k));
            if !comment && text.parse::<u64>().is_err() {
                return Err(wrong(format!("{text:?} has no times, as in 00:01.000 --> 00:02.500")));
            }
        }
    }
    Ok(rows)
}

/// `[h:]m:s --> [h:]m:s`, with either decimal mark, and perhaps followed by cue settings.
fn cue_times(line: &str) -> Option<(f64, f64)> {
    let seconds = |text: &str| {
        let text = text.split_whitespace().next()?.replace(',', ".");
        clock_seconds(&text).or_else(|| clock_seconds(&format!("0:{text}")))
    };
    let (start, end) = line.split_once("-->")?;
    seconds(start).zip(seconds(end)).filter(|(start, end)| start < end && end.is_finite())
}

/// A cue's text without markup, or the track and confidence that `watch` adds.
fn cue_action(line: &str) -> String {
    static DECORATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"<[^>]*>|\{\\[^}]*\}|^#\d+ (.*) \d+%$").expect("a valid expression")
    });
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&nbsp;", " "), ("&amp;", "&")];
    let text = DECORATION.replace_all(line, "$1").into_owned();
    label(entities.iter().fold(text, |text, (entity, plain)| text.replace(entity, plain)).trim())
}
