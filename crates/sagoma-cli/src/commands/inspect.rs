use std::collections::HashSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use sagoma::Model;
use sagoma::io::{Content, write_png};
use serde_json::json;

use crate::console::{Console, count};
use crate::outputs::Replacing;

/// Letters of an action that are kept in a file name, well within any system's limit.
const LONGEST_NAME: usize = 48;

/// Show what a model holds
#[derive(Args)]
#[command(after_help = "Example:\n  sagoma inspect actions.sagoma -o pictures")]
pub(crate) struct Inspect {
    /// A model from `sagoma train`, or builtin:everyday
    model: PathBuf,
    /// Draw its templates, prototypes, hit maps or basis images into this folder
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
}

impl Inspect {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let model = Model::load(&self.model)?;
        let pictures = self.output.as_ref().map(|folder| self.draw(&model, folder)).transpose()?;
        // A built-in model has no file.
        let bytes = match self.model.metadata() {
            Ok(file) => file.len(),
            Err(_) => model.to_bytes()?.len() as u64,
        };
        let json = json!({
            "path": self.model.to_string_lossy(),
            "bytes": bytes,
            "method": model.method(),
            "labels": model.actions(),
            "ignored": model.ignored(),
            "views": model.views(),
            "windows": model.window_seconds(),
            "fusion": model.fusion,
            "vision": model.vision,
            "pictures": Vec::from_iter(pictures.iter().flatten().map(|path| path.to_string_lossy())),
        });

        let facts = [
            ("Method", vec![model.method().into()]),
            ("Actions", model.actions().into_iter().map(String::from).collect()),
            ("Ignored", model.ignored().into_iter().map(String::from).collect()),
            ("Views", model.views().iter().map(|degrees| format!("{degrees}°")).collect()),
            (
                "Windows",
                model.window_seconds().iter().map(|length| format!("{length:.2} s")).collect(),
            ),
            ("Fusion", vec![model.fusion.to_string()]),
            ("Segmenter", Vec::from_iter(json["vision"]["segmenter"].as_str().map(String::from))),
        ];
        let mut text = format!("{} ({} kB)", self.model.display(), bytes.div_ceil(1000));
        for (name, values) in facts.iter().filter(|(_, values)| !values.is_empty()) {
            write!(text, "\n  {name:10} {}", values.join(", "))?;
        }
        if let Some((folder, pictures)) = self.output.zip(pictures) {
            write!(text, "\nDrew {} in {}", count(pictures.len(), "picture"), folder.display())?;
        }
        console.result(&json, text)
    }

    fn draw(&self, model: &Model, folder: &Path) -> Result<Vec<PathBuf>> {
        let (mut files, mut taken) = (Vec::new(), HashSet::new());
        let mut outputs = self.replacing.sparing([&self.model]);
        for (action, picture) in model.pictures() {
            // An action may hold anything, slashes included.
            let safe = |letter: char| if letter.is_alphanumeric() { letter } else { '-' };
            let letters = action.iter().flat_map(|action| ['-'].into_iter().chain(action.chars()));
            let stem: String =
                picture.kind.chars().chain(letters.take(LONGEST_NAME).map(safe)).collect();
            let mut names =
                std::iter::once(stem.clone()).chain((2..).map(|n| format!("{stem}-{n}")));
            let name =
                names.find(|name| taken.insert(name.to_lowercase())).expect("names never run out");
            if picture.frame.size().area() > 0 {
                files.push((outputs.file(&folder.join(name + ".png"), Content::Picture)?, picture));
            }
        }
        files.iter().try_for_each(|(file, picture)| write_png(file, &picture.frame.view()))?;
        Ok(files.iter().map(|(file, _)| file.path().into()).collect())
    }
}
