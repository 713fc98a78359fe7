//! A data set from what its file names say.

use std::path::{Path, PathBuf};

use regex_lite::{Captures, Regex};

use super::{Dataset, Entry};
use crate::paths::resolve;
use crate::table::label;
use crate::{Error, listing};

const FIELDS: [&str; 5] = ["action", "subject", "take", "camera", "view"];

/// The clips below a folder, labelled by a pattern of their names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Index {
    /// The clips whose names fit.
    pub dataset: Dataset,
    /// Those whose names do not.
    pub skipped: Vec<PathBuf>,
}

impl Index {
    /// Matches `pattern` against the end of each clip's path, with or without its extension.
    ///
    /// In a pattern such as `{action}/{subject}_*`, `*` stands for any text within one name and
    /// `?` for one character. `{action}`, `{subject}`, `{take}`, `{camera}` and `{view}` each take
    /// as little as they can. Clips whose paths differ only in camera and view are one take.
    pub fn from_names(folder: impl AsRef<Path>, pattern: &str) -> Result<Self, Error> {
        let (folder, regex) = (folder.as_ref(), compile(pattern)?);
        let mut index = Self::default();
        for clip in listing::Contents::of(folder)?.clips {
            let relative = clip.strip_prefix(folder).unwrap_or(&clip);
            let stem = if clip.is_dir() { relative.into() } else { relative.with_extension("") };
            let names = [&stem, relative].map(|path| path.to_string_lossy().replace('\\', "/"));
            match names.iter().find_map(|name| Some(entry(&clip, name, &regex.captures(name)?))) {
                Some(entry) => index.dataset.entries.push(entry),
                None => index.skipped.push(clip),
            }
        }
        if index.dataset.entries.is_empty() {
            let cause = match index.skipped.first() {
                Some(clip) => format!("no name fits \"{pattern}\"; one is {}", clip.display()),
                None => "no clips found".into(),
            };
            return Err(Error::dataset(folder, cause));
        }
        Ok(index)
    }
}

fn compile(pattern: &str) -> Result<Regex, Error> {
    let wrong = |cause: String| Error::Pattern { pattern: pattern.into(), cause };
    let tokens = Regex::new(r"\{[^{}]*\}|(?s).").expect("a valid expression");
    let mut regex = String::from("(?:^|/)");
    for token in tokens.find_iter(pattern).map(|token| token.as_str()) {
        regex += &match token.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some("view") => r"(?<view>-?\d{1,3})".into(),
            Some(field) if FIELDS.contains(&field) => format!("(?<{field}>[^/]+?)"),
            Some(_) => return Err(wrong(format!("has {token}; use {}", FIELDS.join(", ")))),
            None if token == "*" => "[^/]*?".into(),
            None if token == "?" => "[^/]".into(),
            None => regex_lite::escape(token),
        };
    }
    if !pattern.contains("{action}") {
        return Err(wrong("needs {action}".into()));
    }
    Regex::new(&(regex + "$")).map_err(|_| wrong("names a field twice".into()))
}

fn entry(clip: &Path, name: &str, found: &Captures<'_>) -> Entry {
    let field = |field| found.name(field).map(|text| label(text.as_str()));
    let take = if field("take").is_some() {
        // Takes are often numbered afresh for each person and action.
        Some(
            ["subject", "action", "take"]
                .into_iter()
                .filter_map(field)
                .collect::<Vec<_>>()
                .join("_"),
        )
    } else {
        let spans = ["camera", "view"].map(|field| found.name(field).map(|text| text.range()));
        let shared =
            name.char_indices().filter(|(at, _)| !spans.iter().flatten().any(|s| s.contains(at)));
        field("camera").map(|_| shared.map(|(_, letter)| letter).collect())
    };
    Entry {
        path: resolve(clip),
        action: field("action").unwrap_or_default(),
        subject: field("subject"),
        take,
        camera: field("camera"),
        view: field("view").and_then(|text| text.parse().ok()).map(|v: f32| v.rem_euclid(360.0)),
        ..Entry::default()
    }
}
