mod cast;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use clap::Args;
use rayon::prelude::*;
use sagoma::io::{Content, Dataset, Entry, Output, VideoWriter};
use sagoma::{Corpus, Example, Footage, Model, Settings, Tally};
use serde_json::json;

use crate::captions::Captions;
use crate::console::{Accuracy, Console};
use crate::outputs::{Outputs, Replacing};

/// The seeds of the figures who teach, and of those who are recognised.
const TEACHERS: Range<u64> = 0..6;
const STRANGERS: Range<u64> = 6..9;

/// Render clips, train on some figures, recognise others, and write an annotated GIF
#[derive(Args)]
#[command(after_help = "\
Example:
  sagoma demo --clips && sagoma evaluate sagoma-demo/clips")]
pub(crate) struct Demo {
    /// The folder for the GIF and the model
    #[arg(short, long, value_name = "DIR", default_value = "sagoma-demo")]
    output: PathBuf,
    /// Also save the rendered clips as a data set, to try the other commands on
    #[arg(long)]
    clips: bool,
    #[command(flatten)]
    replacing: Replacing,
}

impl Demo {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let mut outputs = self.replacing.sparing(None::<PathBuf>);
        let gif = outputs.file(&self.output.join("demo.gif"), Content::Overlay)?;
        let saved = outputs.file(&self.output.join("demo.sagoma"), Content::Model)?;
        let begun = Instant::now();
        let corpus: Corpus = cast::clips(TEACHERS).collect();
        console.note(format_args!(
            "Learning from {} rendered clips of {} figures",
            corpus.examples.len(),
            TEACHERS.count()
        ));
        let (model, _) = console.trainer(Settings::default()).train(&corpus)?;
        saved.write(model.to_bytes()?)?;

        console.note(format_args!(
            "Recognising {} other figures, from their pixels",
            STRANGERS.count()
        ));
        let tests: Vec<Example> = cast::clips(STRANGERS).collect();
        let answers = tests.par_iter().map(|test| model.predict(&*test.footage));
        let answers = answers.collect::<Result<Vec<_>, _>>()?;
        let mut tally = Tally { correct: 0, total: tests.len() };
        for action in model.actions() {
            let mut line = format!("  {action:14}");
            for (_, prediction) in
                tests.iter().zip(&answers).filter(|(test, _)| test.action == action)
            {
                tally.correct += usize::from(prediction.answer.action() == Some(action));
                line +=
                    &format!(" | {:13} {:3.0}%", prediction.answer, 100.0 * prediction.confidence);
            }
            console.note(line);
        }

        console.note("Watching a scene with more new figures");
        annotate(&model, &cast::show(), &gif)?;
        if self.clips {
            console.note("Saving the clips");
            save(&[corpus.examples, tests].concat(), &self.output.join("clips"), &mut outputs)?;
        }
        let (accuracy, [gif, saved]) =
            (Accuracy::from(tally), [&gif, &saved].map(|o| o.path().to_string_lossy()));
        let mut json = json!(accuracy);
        (json["gif"], json["model"]) = (json!(gif), json!(saved));
        let seconds = begun.elapsed().as_secs_f64();
        console.result(&json, format_args!("Recognised {accuracy} of the rendered clips. Wrote {gif} and {saved} in {seconds:.1} s"))
    }
}

fn annotate(model: &Model, footage: &dyn Footage, output: &Output) -> Result<()> {
    let (mut watcher, mut captions) = (model.watcher(1)?, Captions::create(output, model)?);
    footage.play(&mut |frame, time| {
        watcher.push(frame, time)?.iter().for_each(|event| captions.hear(event));
        Ok(captions.see(frame, time.seconds(), watcher.people(0))?)
    })?;
    watcher.finish().iter().for_each(|event| captions.hear(event));
    Ok(captions.finish()?)
}

fn save(examples: &[Example], folder: &Path, outputs: &mut Outputs) -> Result<()> {
    let entry = |Example { footage, action, subject, .. }: &Example| {
        let path = folder.join(footage.name());
        Entry { path, action: action.clone(), subject: subject.clone(), ..Entry::default() }
    };
    let dataset = Dataset { entries: examples.iter().map(entry).collect(), events: Vec::new() };
    let files = dataset.entries.iter().map(|entry| outputs.file(&entry.path, Content::Rendering));
    let files = files.collect::<Result<Vec<_>>>()?;
    let table = outputs.table(&folder.join("clips.csv"), &dataset)?;
    examples.par_iter().zip(&files).try_for_each(|(example, file)| -> Result<()> {
        let mut video = VideoWriter::create(file)?;
        example.footage.play(&mut |frame, time| Ok(video.write(frame, time)?))?;
        Ok(video.finish()?)
    })?;
    Ok(dataset.write_table(&table)?)
}
