//! The flags that several commands share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use sagoma::fuse::Fusion;
use sagoma::io::{Cache, Dataset, ReadSettings, Tracks};
use sagoma::segment::{BackgroundSampler, ChromaKeySettings, Region};
use sagoma::{
    ClipFile, Corpus, Footage, Input, MethodName, Model, PoseOptions, SegmenterName, Settings,
    Trainer,
};

use crate::console::Console;
use crate::settings::Overrides;
use crate::usage::Usage;

/// What to train.
#[derive(Args)]
#[command(next_help_heading = "Method")]
pub(crate) struct Learning {
    /// The recogniser [default: templates]
    #[arg(long, value_parser = one_of::<MethodName>(MethodName::ALL.map(MethodName::name)))]
    method: Option<MethodName>,
    /// Use the settings of the method's paper, not the best that are known
    #[arg(long)]
    paper: bool,
    /// The same seed gives the same model [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Read every clip afresh, and keep no features in the user's cache folder
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    fusing: Fusing,
}

impl Learning {
    /// A trainer that shows its progress.
    pub(crate) fn trainer<'a>(&self, settings: Settings, console: &'a Console) -> Trainer<'a> {
        match Cache::of_user().filter(|_| !self.no_cache) {
            Some(cache) => console.trainer(settings).with_cache(cache),
            None => console.trainer(settings),
        }
    }

    pub(crate) fn settings(&self, seeing: &Seeing) -> Result<Settings> {
        let method = self.method.unwrap_or(seeing.overrides.over(Settings::default())?.method);
        if self.paper && method == MethodName::Templates {
            return Err(Usage("--paper needs --method som, moments or ica".into()).into());
        }
        let base = if self.paper { Settings::paper(method) } else { Settings::new(method) };
        self.settings_over(base, seeing)
    }

    /// The settings for adding to a model, which finds people and fuses as it did unless told not to.
    pub(crate) fn settings_from(&self, model: &Model, seeing: &Seeing) -> Result<Settings> {
        let (vision, fusion) = (model.vision.clone(), model.fusion);
        self.settings_over(Settings { vision, fusion, ..Settings::default() }, seeing)
    }

    fn settings_over(&self, base: Settings, seeing: &Seeing) -> Result<Settings> {
        let (method, settings) = (base.method, seeing.over(base)?);
        let (seed, fusion) =
            (self.seed.unwrap_or(settings.seed), self.fusing.fusion.unwrap_or(settings.fusion));
        Ok(Settings { method, seed, fusion, ..settings })
    }
}

#[derive(Args)]
pub(crate) struct Fusing {
    /// How the answers of several cameras become one
    #[arg(long, value_parser = one_of::<Fusion>(Fusion::ALL.map(Fusion::name)))]
    pub(crate) fusion: Option<Fusion>,
}

/// The part of each file to read.
#[derive(Args)]
pub(crate) struct Span {
    /// Skip this many seconds of each file
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0, 1e9))]
    pub(crate) start: Option<f64>,
    /// Stop at this many seconds into each file
    #[arg(long, value_name = "SECONDS", value_parser = within(0.0, 1e9))]
    pub(crate) end: Option<f64>,
}

impl Span {
    pub(crate) fn check(&self) -> Result<(), Usage> {
        if self.end.is_some_and(|end| end <= self.start.unwrap_or(0.0)) {
            return Err(Usage("--end must be after the start".into()));
        }
        Ok(())
    }
}

/// How frames are read, and people found in them.
#[derive(Args)]
#[command(next_help_heading = "Video")]
pub(crate) struct Seeing {
    /// What the frames hold [default: masks if they are pure black and white]
    #[arg(long)]
    input: Option<InputKind>,
    /// Find people with the pose networks (`sagoma pose install`); a model remembers this
    #[arg(long)]
    pose: bool,
    /// Take the people from another tracker: a MOT Challenge file for each clip, or a folder with NAME.txt for NAME.mp4
    #[arg(long, value_name = "FILE|DIR", conflicts_with_all = ["input", "background", "chroma_key"])]
    tracks: Vec<PathBuf>,
    /// An image or a clip of the scene with nobody in it
    #[arg(long, value_name = "FILE")]
    background: Option<PathBuf>,
    /// Key out a screen in place of learning the background: blue, green, or a hue in degrees
    #[arg(long, value_name = "COLOUR", value_parser = screen, conflicts_with = "background")]
    chroma_key: Option<ChromaKeySettings>,
    /// Never see anyone in this part of the frame, given in shares from 0 to 1; may be repeated
    #[arg(long, value_name = "LEFT,TOP,RIGHT,BOTTOM", value_parser = region, conflicts_with = "chroma_key")]
    ignore_region: Vec<Region>,
    /// Frames a second of sources that state no rate, such as folders of images
    #[arg(long, value_parser = within(0.001, 1e4), default_value_t = ReadSettings::default().fps)]
    fps: f64,
    /// Scale frames down until their shorter side is this long; 0 never scales [default: 270, or 540
    /// with the pose networks]
    #[arg(long, value_name = "PIXELS")]
    working_size: Option<usize>,
    /// The default, once the settings or the model are known.
    #[arg(skip)]
    usual_size: OnceLock<usize>,
    /// Decode in hardware: auto, or one of the methods that `ffmpeg -hwaccels` lists
    #[arg(long, value_name = "METHOD")]
    hwaccel: Option<String>,
    #[command(flatten)]
    overrides: Overrides,
}

#[derive(Clone, Copy, ValueEnum)]
enum InputKind {
    /// Ready masks
    Masks,
    /// Video in which people are to be found
    Video,
    /// Each frame is one person's box, cut out by another tracker
    Crops,
}

impl Seeing {
    /// Ask once the settings or the model are known, since the pose networks want larger frames.
    pub(crate) fn reading(&self) -> ReadSettings {
        // Unless `--threads` holds us back, ffmpeg knows best.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = Some(rayon::current_num_threads()).filter(|&ours| ours < cores).unwrap_or(0);
        ReadSettings {
            fps: self.fps,
            working_size: self
                .working_size
                .or(self.usual_size.get().copied())
                .unwrap_or(ReadSettings::default().working_size),
            threads,
            hwaccel: self.hwaccel.clone(),
            ..Default::default()
        }
    }

    pub(crate) fn reading_within(&self, span: &Span) -> Result<ReadSettings, Usage> {
        span.check()?;
        Ok(ReadSettings { start: span.start, end: span.end, ..self.reading() })
    }

    /// Opens a data set, and warns of what was left out.
    pub(crate) fn dataset(&self, path: &Path, console: &Console) -> Result<Dataset> {
        let (mut dataset, warnings) = Dataset::read(path, &self.reading())?;
        if !self.tracks.is_empty() {
            let mut files = Vec::from_iter(dataset.entries.iter().map(|entry| entry.path.clone()));
            if files.iter().all(|file| *file == files[0]) {
                files.truncate(1);
            }
            let tracks = self.tracks_of(&files)?.into_iter().cycle();
            dataset
                .entries
                .iter_mut()
                .zip(tracks)
                .for_each(|(entry, tracks)| entry.tracks = tracks);
        }
        warnings.iter().for_each(|warning| console.warn(warning));
        Ok(dataset)
    }

    /// The file of tracks for each clip: from `--tracks`, or else from beside it.
    pub(crate) fn tracks_of(&self, clips: &[PathBuf]) -> Result<Vec<Option<PathBuf>>, Usage> {
        match &self.tracks[..] {
            [] => Ok(clips.iter().map(|clip| Tracks::beside(clip)).collect()),
            [folder] if folder.is_dir() => {
                let (files, mut owners) = (
                    Vec::from_iter(clips.iter().map(|clip| Tracks::in_folder(folder, clip))),
                    HashMap::new(),
                );
                match files
                    .iter()
                    .zip(clips)
                    .find(|&(file, clip)| *owners.entry(file).or_insert(clip) != clip)
                {
                    Some((file, _)) => {
                        Err(Usage(format!("{} would serve two clips of one name", file.display())))
                    }
                    None => Ok(files.iter().cloned().map(Some).collect()),
                }
            }
            files if files.len() == clips.len() => Ok(files.iter().cloned().map(Some).collect()),
            _ => Err(Usage("give --tracks once for each clip, or once with a folder".into())),
        }
    }

    /// Each of these clips, with its tracks if it has any.
    pub(crate) fn footage(
        &self,
        clips: &[PathBuf],
        settings: &ReadSettings,
    ) -> Result<Vec<Box<dyn Footage>>, Usage> {
        let footage = |(path, tracks): (&PathBuf, Option<PathBuf>)| -> Box<dyn Footage> {
            let clip = ClipFile { path: path.clone(), settings: settings.clone() };
            match tracks {
                Some(tracks) => Box::new(clip.with_tracks(tracks)),
                None => Box::new(clip),
            }
        };
        Ok(clips.iter().zip(self.tracks_of(clips)?).map(footage).collect())
    }

    /// The clips of a data set. They are decoded side by side, so each on one thread.
    pub(crate) fn corpus(&self, dataset: &Dataset) -> Corpus {
        Corpus::from_dataset(dataset, &ReadSettings { threads: 1, ..self.reading() })
    }

    /// A model that sees as these flags say, through so many cameras.
    pub(crate) fn model(
        &self,
        path: &Path,
        fusion: Option<Fusion>,
        cameras: usize,
    ) -> Result<Model> {
        if cameras > 1 && self.background.is_some() {
            return Err(Usage(
                "--background is one camera's picture, so it takes one source".into(),
            )
            .into());
        }
        let mut model = Model::load(path)?;
        let stored =
            Settings { vision: model.vision.clone(), fusion: model.fusion, ..Default::default() };
        let settings = self.outside_training(stored)?;
        (model.vision, model.fusion) = (settings.vision, fusion.unwrap_or(settings.fusion));
        Ok(model)
    }

    pub(crate) fn outside_training(&self, settings: Settings) -> Result<Settings> {
        self.overrides.check_outside_training()?;
        self.over(settings)
    }

    /// The files that these flags name.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.background.iter().chain(&self.tracks).chain(&self.overrides.file)
    }

    fn over(&self, settings: Settings) -> Result<Settings> {
        let mut settings = self.overrides.over(settings)?;
        let vision = &mut settings.vision;
        vision.pose.enabled |= self.pose;
        if vision.pose.enabled {
            self.usual_size.get_or_init(|| PoseOptions::WORKING_SIZE);
        }
        vision.scene.ignore.extend_from_slice(&self.ignore_region);
        vision.input = match self.input {
            Some(InputKind::Masks) => Input::Masks,
            Some(InputKind::Video) => Input::Video,
            Some(InputKind::Crops) => Input::Crops,
            None => vision.input,
        };
        if let Some(screen) = self.chroma_key {
            (vision.segmenter, vision.chroma_key) = (SegmenterName::ChromaKey, screen);
        }
        if let Some(path) = &self.background {
            let mut sampler = BackgroundSampler::default();
            let clip = ClipFile { path: path.clone(), settings: self.reading() };
            clip.play(&mut |frame, _| Ok(sampler.push(frame)?)).context("--background")?;
            vision.background = sampler.median();
        }
        Ok(settings)
    }
}

/// Parses one of `names`, which help and completions list.
fn one_of<T>(names: impl Into<PossibleValuesParser>) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    names.into().try_map(|name| name.parse::<T>())
}

pub(crate) fn within(least: f64, most: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (least..=most).contains(number));
        number.ok_or(format!("expected a number from {least} to {most}"))
    }
}

fn screen(text: &str) -> Result<ChromaKeySettings, String> {
    Ok(match text {
        "blue" => ChromaKeySettings::BLUE,
        "green" => ChromaKeySettings::GREEN,
        hue => {
            let hue = within(0.0, 360.0)(hue).map_err(|cause| format!("{cause}, blue or green"))?;
            ChromaKeySettings { hue: hue as f32, ..ChromaKeySettings::default() }
        }
    })
}

fn region(text: &str) -> Result<Region, String> {
    let shares = text.split(',').map(|share| within(0.0, 1.0)(share).map(|share| share as f32));
    match shares.collect::<Result<Vec<_>, _>>()?[..] {
        [left, top, right, bottom] if left < right && top < bottom => {
            Ok(Region { left, top, right, bottom })
        }
        _ => Err("expected four edges, as in 0.8,0,1,0.25 for the top right corner".into()),
    }
}
