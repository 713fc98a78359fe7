use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use rayon::prelude::*;
use sagoma::io::Content;
use sagoma::{Answer, Footage, Model, Prediction};
use serde::Serialize;

use crate::console::Console;
use crate::options::{Fusing, Seeing, Span};
use crate::outputs::Replacing;
use crate::report;
use crate::sensitivity::SensitivityFlags;

/// Clips that each thread takes between printings: enough to keep the threads evenly busy.
const BATCH: usize = 8;

/// Name the action in each clip
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma predict actions.sagoma new.mp4 other.gif frames/
  sagoma predict actions.sagoma left.mp4 right.mp4 --together
  sagoma predict actions.sagoma long.mp4 --start 62 --end 65 --json")]
pub(crate) struct Predict {
    /// A model from `sagoma train`, or builtin:everyday
    model: PathBuf,
    /// Videos, GIFs, Y4M files or folders of images
    #[arg(required = true, value_name = "CLIP")]
    clips: Vec<PathBuf>,
    /// The clips are views of one action: give one answer
    #[arg(long)]
    together: bool,
    /// Write a page that shows what was seen in each clip, and the nearest training clips
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    fusing: Fusing,
    #[command(flatten)]
    sensitivity: SensitivityFlags,
    #[command(flatten)]
    span: Span,
    #[command(flatten)]
    seeing: Seeing,
    #[command(flatten)]
    replacing: Replacing,
}

#[derive(Serialize)]
struct Line<'a> {
    path: &'a str,
    status: &'a str,
    action: Option<&'a str>,
    confidence: f32,
    repetitions: Option<u32>,
    scores: BTreeMap<&'a str, f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    paths: Option<&'a [String]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    views: Option<&'a [Option<f32>]>,
}

impl Predict {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        self.span.check()?;
        let cameras = if self.together { self.clips.len() } else { 1 };
        let mut model = self.seeing.model(&self.model, self.fusing.fusion, cameras)?;
        model.sensitivity = self.sensitivity.of(&model.actions())?;
        let settings = self.seeing.reading_within(&self.span)?;
        let clips = self.seeing.footage(&self.clips, &settings)?;
        let mut outputs =
            self.replacing.sparing(self.seeing.files().chain(&self.clips).chain([&self.model]));
        let page =
            self.report.as_ref().map(|path| outputs.file(path, Content::Report)).transpose()?;
        let answer = |views: &[Box<dyn Footage>]| {
            let prediction =
                model.predict_together(&Vec::from_iter(views.iter().map(|clip| &**clip)))?;
            let explain = page.is_some().then(|| report::explanation(&model, views, &prediction));
            Ok::<_, sagoma::Error>((explain.transpose()?, prediction))
        };

        let (takes, mut explanations, mut failures) =
            (Vec::from_iter(clips.chunks(cameras)), Vec::new(), 0);
        if takes.len() > 1 {
            console.begin("Predicting", takes.len());
        }
        for batch in takes.chunks(BATCH * rayon::current_num_threads()) {
            let answers: Vec<_> = match batch {
                [only] => vec![answer(only)],
                _ => batch
                    .par_iter()
                    .map(|views| answer(views))
                    .inspect(|_| console.step())
                    .collect(),
            };
            for (views, answer) in batch.iter().zip(answers) {
                match answer {
                    Ok((explanation, prediction)) => {
                        explanations.extend(explanation);
                        self.print(console, &model, views, &prediction)?;
                    }
                    Err(error) if takes.len() == 1 => return Err(error.into()),
                    Err(error) => {
                        failures += 1;
                        console.alert(format_args!("error: {error}"));
                    }
                }
            }
        }
        if let Some(page) = page {
            page.write(report::answers_page(&self.model.display().to_string(), &explanations))?;
            console.note(format_args!("Wrote {}", page.path().display()));
        }
        if failures > 0 {
            bail!("{failures} of {} clips could not be read", clips.len());
        }
        Ok(())
    }

    fn print(
        &self,
        console: &Console,
        model: &Model,
        clips: &[Box<dyn Footage>],
        prediction: &Prediction,
    ) -> Result<()> {
        let Prediction { answer, confidence, scores, repetitions, views, .. } = prediction;
        let paths: Vec<String> = clips.iter().map(|clip| clip.name()).collect();
        let likeliest = scores.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or("", |best| &best.0);
        let (status, mut text) = match answer {
            Answer::Recognised(action) => {
                ("recognised", format!("{action} ({:.0}%)", 100.0 * confidence))
            }
            Answer::Unknown => ("unknown", format!("unknown (nearest to {likeliest})")),
            Answer::Nobody => ("nobody", "nobody".into()),
        };
        if let Some(count) = repetitions {
            text += &format!(", {count} times");
        }
        let angles: Vec<_> = views.iter().flatten().map(|degrees| format!("{degrees}°")).collect();
        if !angles.is_empty() {
            text += &format!(", seen from {}", angles.join(", "));
        }
        let line = Line {
            path: &paths[0],
            status,
            action: answer.action(),
            confidence: *confidence,
            repetitions: *repetitions,
            scores: scores.iter().map(|(action, score)| (&**action, *score)).collect(),
            view: views[0],
            paths: self.together.then_some(&paths),
            views: (self.together && !model.views().is_empty()).then_some(views),
        };
        console.result(&line, format_args!("{}: {text}", paths.join(" + ")))
    }
}
