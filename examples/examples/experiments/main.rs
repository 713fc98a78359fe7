//! The experiments of Iosifidis, Tefas and Pitas (2012) and two more, for any data set. Each prints
//! a table and draws it as an SVG file. No subject is ever tested by a model that saw them.
//!
//! ```sh
//! cargo run --release -p sagoma-examples --example experiments -- DATASET FOLDER cameras angles
//! ```

mod plot;
mod thinned;

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use sagoma::fuse::Fusion;
use sagoma::io::{Cache, Dataset, ReadSettings};
use sagoma::learn::Lattice;
use sagoma::{Corpus, Evaluation, Example, Input, MethodName, Protocol, Settings, Tally, Trainer};
use sagoma_examples::Outcome;

use plot::Plot;

/// Random choices of cameras for each number of them.
const DRAWS: usize = 50;

#[derive(Clone, Copy, ValueEnum)]
enum Experiment {
    /// `som` against the size of its lattice
    Lattice,
    /// Each method against the number of cameras, and each fusion
    Cameras,
    /// One camera at each viewing angle
    Angles,
    /// Testing on every second to every tenth frame
    FrameRate,
    /// Training on some cameras, and testing on each of the others
    NewCameras,
    /// Each method against the number of people that it is trained on
    People,
}

#[derive(Parser)]
struct Options {
    /// A data set with subjects, and for most experiments with takes and views
    dataset: PathBuf,
    /// Where the plots go
    folder: PathBuf,
    #[arg(required = true)]
    experiments: Vec<Experiment>,
    /// The methods to compare
    #[arg(long, value_delimiter = ',', default_values_t = MethodName::ALL)]
    methods: Vec<MethodName>,
    /// Each frame is one person's box
    #[arg(long)]
    crops: bool,
    /// The published methods take their silhouettes from the pose networks
    #[arg(long)]
    pose: bool,
}

fn main() -> Outcome {
    let Options { dataset, folder, experiments, methods, crops, pose } = Options::parse();
    let dataset = Dataset::open(dataset)?;
    let mut study = Study {
        corpus: Corpus::from_dataset(&dataset, &ReadSettings::default()),
        cameras: dataset.entries.into_iter().map(|entry| entry.camera).collect(),
        input: if crops { Input::Crops } else { Input::Auto },
        pose,
        methods,
        features: tempfile::tempdir()?,
        evaluations: Vec::new(),
    };
    std::fs::create_dir_all(&folder)?;
    for experiment in experiments {
        let plots = match experiment {
            Experiment::Lattice => vec![study.lattice()?],
            Experiment::Cameras => study.cameras()?,
            Experiment::Angles => vec![study.angles()?],
            Experiment::FrameRate => vec![study.frame_rate()?],
            Experiment::NewCameras => vec![study.new_cameras()?],
            Experiment::People => vec![study.people()?],
        };
        for plot in plots {
            println!("{plot}");
            plot.save(&folder)?;
        }
    }
    Ok(())
}

struct Study {
    corpus: Corpus,
    /// Of each clip.
    cameras: Vec<Option<String>>,
    methods: Vec<MethodName>,
    input: Input,
    pose: bool,
    /// Holds a cache, so that each method reads each clip once.
    features: tempfile::TempDir,
    /// Of each method on the whole corpus, once an experiment has needed them.
    evaluations: Vec<Evaluation>,
}

/// The clips with nothing to say that they belong together, which spares fitting the combiners.
fn apart(corpus: Corpus) -> Corpus {
    corpus.examples.into_iter().map(|example| Example { take: None, ..example }).collect()
}

/// The accuracy of one camera on the tested clips for which `keep` holds.
fn among(evaluation: &Evaluation, keep: impl Fn(usize) -> bool) -> Tally {
    evaluation.clips.iter().filter(|outcome| keep(outcome.clips[0])).collect()
}

/// The accuracy of `cameras` cameras of each take, chosen at random.
fn with_cameras(evaluation: &Evaluation, fusion: Fusion, cameras: usize) -> Outcome<Tally> {
    let (mut random, mut outcomes) = (StdRng::seed_from_u64(0), Vec::new());
    for _ in 0..DRAWS {
        let mut chosen = vec![false; evaluation.clips.len()];
        for take in &evaluation.takes {
            take.clips.choose_multiple(&mut random, cameras).for_each(|&clip| chosen[clip] = true);
        }
        outcomes.extend(evaluation.fused(fusion, |clip| chosen[clip])?);
    }
    Ok(outcomes.iter().collect())
}

impl Study {
    fn settings(&self, method: MethodName) -> Settings {
        let mut settings = Settings::new(method);
        settings.vision.input = self.input;
        settings.vision.pose.enabled = self.pose && method != MethodName::Templates;
        settings
    }

    fn trainer(&self, settings: Settings) -> Trainer<'static> {
        Trainer::new(settings).with_cache(Cache::new(self.features.path(), Cache::USUAL_BYTES))
    }

    fn evaluate(
        &self,
        settings: Settings,
        corpus: &Corpus,
        test: Option<&Corpus>,
    ) -> Outcome<Evaluation> {
        Ok(self.trainer(settings).evaluate(corpus, Protocol::LeaveOneSubjectOut, test)?)
    }

    fn evaluate_all(&mut self) -> Outcome {
        for &method in &self.methods[self.evaluations.len()..] {
            self.evaluations.push(self.evaluate(self.settings(method), &self.corpus, None)?);
        }
        Ok(())
    }

    fn angle(example: &Example) -> Option<usize> {
        example.view.map(|view| view.round().rem_euclid(360.0) as usize)
    }

    fn lattice(&self) -> Outcome<Plot> {
        let mut plot = Plot::new("lattice", "som: units along each side of the lattice");
        for side in [4, 6, 8, 12, 16, 20] {
            let mut settings = self.settings(MethodName::Som);
            settings.som.map.lattice = Lattice { width: side, height: side };
            let evaluation = self.evaluate(settings, &self.corpus, None)?;
            plot.add("all cameras", side, evaluation.accuracy());
            plot.add("one camera", side, evaluation.single_view());
        }
        Ok(plot)
    }

    /// One plot of the methods, and one of the fusions over all methods together. The fusions of
    /// each method are printed.
    fn cameras(&mut self) -> Outcome<Vec<Plot>> {
        self.evaluate_all()?;
        let mut methods = Plot::new("cameras", "cameras, chosen at random");
        let mut fusions = Plot::new("fusions", "cameras, chosen at random (mean of the methods)");
        for (method, evaluation) in self.methods.iter().zip(&self.evaluations) {
            let most = evaluation.takes.iter().map(|take| take.clips.len()).max().unwrap_or(0);
            print!(
                "{method}, one camera: {:.1}%; all cameras:",
                100.0 * evaluation.single_view().accuracy()
            );
            for fusion in Fusion::ALL {
                let Tally { correct, total } = evaluation.fused(fusion, |_| true)?.iter().collect();
                print!(" {fusion} {correct}/{total}");
                for cameras in 1..=most {
                    let tally = with_cameras(evaluation, fusion, cameras)?;
                    fusions.add(fusion, cameras, tally);
                    if fusion == Fusion::default() {
                        methods.add(method, cameras, tally);
                    }
                }
            }
            println!();
        }
        Ok(vec![methods, fusions])
    }

    /// One plot of the action, and one table of how well each method names the view.
    fn angles(&mut self) -> Outcome<Plot> {
        self.evaluate_all()?;
        let mut plot =
            Plot::new("angles", "one camera: viewing angle in degrees, 0 being the front");
        for (method, evaluation) in self.methods.iter().zip(&self.evaluations) {
            let mut errors = Vec::new();
            for outcome in &evaluation.clips {
                let Some(angle) = Self::angle(&self.corpus.examples[outcome.clips[0]]) else {
                    continue;
                };
                plot.add(method, angle, Tally::from_iter([outcome]));
                let error = outcome.view.map_or(180, |view| angle.abs_diff(view as usize));
                errors.push(error.min(360 - error));
            }
            let within = |most| {
                100.0 * errors.iter().filter(|&&e| e <= most).count() as f64 / errors.len() as f64
            };
            println!(
                "{method} names the view exactly in {:.1}%, within 45 degrees in {:.1}%",
                within(0),
                within(45)
            );
        }
        Ok(plot)
    }

    /// All rates are tested together, so that each fold is trained once.
    fn frame_rate(&self) -> Outcome<Plot> {
        let (corpus, steps) = (apart(self.corpus.clone()), 1..=10);
        let copies =
            |step| corpus.examples.iter().map(move |example| thinned::every(step, example));
        let test: Corpus = steps.clone().flat_map(copies).collect();
        let mut plot = Plot::new("frame-rate", "one camera: every nth frame of the test clips");
        for &method in &self.methods {
            let evaluation = self.evaluate(self.settings(method), &corpus, Some(&test))?;
            for step in steps.clone() {
                plot.add(
                    method,
                    step,
                    among(&evaluation, |clip| clip / corpus.examples.len() + 1 == step),
                );
            }
        }
        Ok(plot)
    }

    /// The mean over the choices of so many cameras in a row, in the order of their names.
    fn new_cameras(&self) -> Outcome<Plot> {
        let names = Vec::from_iter(BTreeSet::from_iter(self.cameras.iter().flatten()));
        let mut plot =
            Plot::new("new-cameras", "cameras in training; one other camera in the test");
        for &method in &self.methods {
            for count in 1..names.len() {
                for first in 0..names.len() {
                    let chosen = Vec::from_iter(names.iter().cycle().skip(first).take(count));
                    let trains = |camera: &Option<String>| {
                        camera.as_ref().is_some_and(|name| chosen.contains(&&name))
                    };
                    let [corpus, test] = [true, false].map(|side| {
                        let clips = self.corpus.examples.iter().zip(&self.cameras);
                        let own = clips.filter(|(_, camera)| trains(camera) == side);
                        apart(own.map(|(example, _)| example.clone()).collect())
                    });
                    let tally =
                        self.evaluate(self.settings(method), &corpus, Some(&test))?.single_view();
                    plot.add(method, count, tally);
                    if count + 1 == names.len() {
                        let left_out = names[(first + count) % names.len()];
                        println!(
                            "{method}, on {left_out} from the others: {:.1}%",
                            100.0 * tally.accuracy()
                        );
                    }
                }
            }
        }
        Ok(plot)
    }

    fn people(&self) -> Outcome<Plot> {
        let mut plot = Plot::new("people", "people in training");
        for &method in &self.methods {
            let trainer = self.trainer(self.settings(method));
            for people in 1..self.corpus.subjects().len() {
                let evaluation =
                    trainer.evaluate(&self.corpus, Protocol::FewSubjects(people), None)?;
                plot.add(method, people, evaluation.accuracy());
            }
        }
        Ok(plot)
    }
}
