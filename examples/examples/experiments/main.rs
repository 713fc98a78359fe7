//! The experiments of Iosifidis, Tefas and Pitas (2012) and two more, for any data set. Each prints
//! a table and draws it as an SVG file. No subject is ever tested by a model that saw them.
//!
//! ```sh
//! cargo run --release -p sagoma-examples --example experiments -- DATASET FOLDER cameras angles
//! ```

mod plot;
mod thinned;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use sagoma::fuse::Fusion;
use sagoma::learn::Lattice;
use sagoma::{Corpus, Evaluation, Example, MethodName, Protocol, Settings, Tally, Trainer};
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
    /// Training on some of 0, 90, 180 and 270 degrees, and testing on all other angles
    NewAngles,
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
}

fn main() -> Outcome {
    let Options { dataset, folder, experiments } = Options::parse();
    let mut study = Study { corpus: Corpus::open(dataset)?, evaluations: Vec::new() };
    std::fs::create_dir_all(&folder)?;
    for experiment in experiments {
        let plots = match experiment {
            Experiment::Lattice => vec![study.lattice()?],
            Experiment::Cameras => study.cameras()?,
            Experiment::Angles => vec![study.angles()?],
            Experiment::FrameRate => vec![study.frame_rate()?],
            Experiment::NewAngles => vec![study.new_angles()?],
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
    /// Of each method on the whole corpus, once an experiment has needed them.
    evaluations: Vec<Evaluation>,
}

fn evaluate(settings: Settings, corpus: &Corpus, test: Option<&Corpus>) -> Outcome<Evaluation> {
    Ok(Trainer::new(settings).evaluate(corpus, Protocol::LeaveOneSubjectOut, test)?)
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
    fn evaluate_all(&mut self) -> Outcome {
        for &method in &MethodName::ALL[self.evaluations.len()..] {
            self.evaluations.push(evaluate(Settings::new(method), &self.corpus, None)?);
        }
        Ok(())
    }

    fn angle(example: &Example) -> Option<usize> {
        example.view.map(|view| view.round().rem_euclid(360.0) as usize)
    }

    fn lattice(&self) -> Outcome<Plot> {
        let mut plot = Plot::new("lattice", "som: units along each side of the lattice");
        for side in [4, 6, 8, 12, 16, 20] {
            let mut settings = Settings::new(MethodName::Som);
            settings.som.map.lattice = Lattice { width: side, height: side };
            let evaluation = evaluate(settings, &self.corpus, None)?;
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
        for (method, evaluation) in MethodName::ALL.into_iter().zip(&self.evaluations) {
            let most = evaluation.takes.iter().map(|take| take.clips.len()).max().unwrap_or(0);
            print!("{method}, all cameras:");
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
        for (method, evaluation) in MethodName::ALL.into_iter().zip(&self.evaluations) {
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
        for method in MethodName::ALL {
            let evaluation = evaluate(Settings::new(method), &corpus, Some(&test))?;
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

    fn new_angles(&self) -> Outcome<Plot> {
        const SQUARE: [usize; 4] = [0, 90, 180, 270];
        let seen_from = |keep: &dyn Fn(usize) -> bool| {
            apart(self.corpus.filtered(|example| Self::angle(example).is_some_and(keep)))
        };
        let test = seen_from(&|angle| !SQUARE.contains(&angle));
        let mut plot =
            Plot::new("new-angles", "one camera: training angles, of 0, 90, 180 and 270 degrees");
        for method in MethodName::ALL {
            for count in 1..=SQUARE.len() {
                let corpus = seen_from(&|angle| SQUARE[..count].contains(&angle));
                plot.add(
                    method,
                    count,
                    evaluate(Settings::new(method), &corpus, Some(&test))?.single_view(),
                );
            }
        }
        Ok(plot)
    }

    fn people(&self) -> Outcome<Plot> {
        let mut plot = Plot::new("people", "people in training");
        for method in MethodName::ALL {
            let trainer = Trainer::new(Settings::new(method));
            for people in 1..self.corpus.subjects().len() {
                let evaluation =
                    trainer.evaluate(&self.corpus, Protocol::FewSubjects(people), None)?;
                plot.add(method, people, evaluation.accuracy());
            }
        }
        Ok(plot)
    }
}
