mod alarms;
mod output;
mod totals;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use anyhow::{Result, bail};
use clap::Args;
use sagoma::io::{Content, MAX_CAMERAS, ReadSettings, Source, TrueEvent, same_label};
use sagoma::{Annotation, DetectorFactory, Model, StreamScore};
use sagoma_site::{CameraSpec, Control, SceneSpec, flush};

use self::alarms::Alarms;
use self::output::{Job, Run};
use self::totals::Totals;
use crate::console::{Closed, Console};
use crate::interrupt;
use crate::options::{Fusing, Seeing, Span};
use crate::outputs::Replacing;
use crate::sensitivity::SensitivityFlags;
use crate::usage::Usage;

/// Just under half of 24 frames a second. Accuracy falls below about 8.
const THINNED_FPS: f64 = 11.5;

/// The most letters of a file's name that go into a camera's.
const LONGEST_NAME: usize = 48;

/// Report who does what, and when, in untrimmed or live video
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma watch actions.sagoma hall.mp4 --overlay seen.mp4 --events hall.vtt
  sagoma watch actions.sagoma webcam:0 --summary
  sagoma watch actions.sagoma rtsp://door.example/live rtsp://desk.example/live --together
  sagoma watch actions.sagoma rtsp://door.example/live --mqtt mqtt://home.example --actions fall
  ffmpeg -i hall.mp4 -f yuv4mpegpipe - | sagoma watch actions.sagoma -

Ctrl-C closes the open events and completes the outputs.")]
pub(crate) struct Watch {
    /// A model from `sagoma train`, or builtin:everyday
    model: PathBuf,
    /// A file, webcam:N, a URL, or - for standard input; each is watched alone
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The sources are cameras on one scene: match their people, and fuse their answers
    #[arg(long)]
    together: bool,
    /// Write the video with boxes and labels: GIF, Y4M, MP4 and so on; source 2 goes to OUT-2
    #[arg(long, value_name = "OUT")]
    overlay: Option<PathBuf>,
    /// Add the events to a log: WebVTT if it ends in .vtt, and otherwise CSV; may be repeated
    #[arg(long, value_name = "FILE")]
    events: Vec<PathBuf>,
    /// At the end, print the time and the repetitions of each action and person
    #[arg(long)]
    summary: bool,
    /// Score against the true events in this table of path, action, start and end
    #[arg(long, value_name = "events.csv")]
    truth: Option<PathBuf>,
    /// Drop old frames from a pipe, as from a camera, rather than make its writer wait
    #[arg(long)]
    live: bool,
    /// Watch at most this many frames a second of each source
    #[arg(long, value_name = "N", value_parser = crate::options::within(0.1, 1e4))]
    max_fps: Option<f64>,
    /// Decode every frame of a large file, also those that no other depends on
    #[arg(long)]
    every_frame: bool,
    #[command(flatten)]
    fusing: Fusing,
    #[command(flatten)]
    span: Span,
    #[command(flatten)]
    sensitivity: SensitivityFlags,
    #[command(flatten)]
    alarms: Alarms,
    #[command(flatten)]
    seeing: Seeing,
    #[command(flatten)]
    replacing: Replacing,
}

impl Watch {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let sources: Vec<Source> = self.sources.iter().map(Source::parse).collect();
        if sources.iter().filter(|&source| *source == Source::Stdin).count() > 1 {
            return Err(Usage("standard input can be only one of the sources".into()).into());
        }
        if self.together && sources.len() > MAX_CAMERAS {
            return Err(Usage(format!("--together takes at most {MAX_CAMERAS} sources")).into());
        }
        self.span.check()?;
        let mut model = self.seeing.model(&self.model, self.fusing.fusion, sources.len())?;
        model.sensitivity = self.sensitivity.of(&model.actions())?;
        // Tracks count frames, so they need all of them.
        let has_tracks = self.seeing.tracks_of(&self.sources)?.iter().any(Option::is_some);
        let every_frame = self.every_frame || self.overlay.is_some() || has_tracks;
        let thin_to_fps = (!every_frame).then_some(THINNED_FPS);
        let read = ReadSettings { thin_to_fps, ..self.seeing.reading_within(&self.span)? };
        let mut scenes = self.scenes(&model, &sources, &read)?;
        let sinks = self.alarms.arm(&mut scenes)?;
        let mut jobs = self.jobs(scenes, &sources)?;
        let score = self
            .truth
            .as_ref()
            .map(|table| self.read_truth(table, &mut jobs, &read))
            .transpose()?;
        let totals =
            Totals { score, summary: self.summary.then(Default::default), ..Totals::default() };
        let run = Run {
            console,
            control: Control::stopped_by(interrupt::listen()?),
            totals: Mutex::new(totals),
            sources: sources.len(),
            scenes: jobs.len(),
            has_sinks: !sinks.is_empty(),
            unreachable: Mutex::new(0),
        };

        let begun = Instant::now();
        if jobs.len() > 1 {
            console.begin_video("Watching", None);
        }
        let (mut errors, elapsed) = (run_all(&jobs, &run), begun.elapsed());
        console.end();
        let undelivered = flush(&sinks, || run.control.is_stopped());
        run.totals().undelivered = run.has_sinks.then_some(undelivered);
        let names = Vec::from_iter(sources.iter().map(Source::to_string));
        errors
            .extend(run.totals().print_summary(console, (jobs.len() > 1).then_some(&names)).err());
        run.totals().print(console, elapsed)?;
        errors.retain(|error| !error.is::<Closed>());
        match errors.pop() {
            Some(error) if jobs.len() == 1 => Err(error),
            _ if run.is_hopeless() => bail!("none of the sources can be read"),
            Some(_) => bail!("{} of {} sources failed", errors.len() + 1, jobs.len()),
            None if undelivered > 0 && !run.control.is_stopped() => {
                bail!("not every alarm was delivered")
            }
            None => Ok(()),
        }
    }

    /// One scene in all, or one for each source.
    fn scenes(
        &self,
        model: &Model,
        sources: &[Source],
        read: &ReadSettings,
    ) -> Result<Vec<SceneSpec>> {
        let tracks = self.seeing.tracks_of(&self.sources)?;
        let mut cameras = Vec::new();
        for ((source, name), tracks) in sources.iter().zip(self.names(sources)?).zip(tracks) {
            let mut camera = CameraSpec::new(name, source.clone());
            camera.max_fps = self.max_fps;
            if let Some(tracks) = tracks {
                let Some(clip) = source.path().filter(|_| is_recording(source)) else {
                    return Err(Usage(
                        "--tracks count a file's frames, so the source must be a file".into(),
                    )
                    .into());
                };
                camera.vision.insert(model.vision.clone()).detector =
                    Some(DetectorFactory::from_tracks(&tracks, clip, read)?);
            }
            cameras.push(camera);
        }
        let size = if self.together { cameras.len() } else { 1 };
        let scene = |(cameras, first): (&[CameraSpec], usize)| {
            let mut scene = SceneSpec::new(&cameras[0].name, model.clone(), cameras.to_vec());
            scene.cameras.iter_mut().for_each(|camera| camera.number += first);
            (scene.feeds.read, scene.feeds.live_pipes) = (read.clone(), self.live);
            scene
        };
        Ok(cameras.chunks(size).zip(0..).map(scene).collect())
    }

    /// Those of `--names`, or else each source's file or host.
    fn names(&self, sources: &[Source]) -> Result<Vec<String>, Usage> {
        let given = &self.alarms.names;
        if !given.is_empty() {
            let is_right = given.len() == sources.len()
                && HashSet::<&String>::from_iter(given).len() == given.len();
            return is_right
                .then(|| given.clone())
                .ok_or(Usage("--names needs a different name for each source".into()));
        }
        let mut taken = HashSet::new();
        let name = |source: &Source| {
            let shown = source.to_string();
            let host = shown
                .split_once("://")
                .and_then(|(_, rest)| rest.split(['/', '?']).next()?.rsplit('@').next());
            let text = source.path().and_then(Path::file_stem).map(|stem| stem.to_string_lossy());
            let letters = text.as_deref().or(host).unwrap_or(&shown).chars().take(LONGEST_NAME);
            let stem = String::from_iter(
                letters.map(|c| if c.is_alphanumeric() || c == '_' { c } else { '-' }),
            );
            let mut names =
                [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
            names
                .find(|name| !name.is_empty() && taken.insert(name.clone()))
                .expect("names never run out")
        };
        Ok(sources.iter().map(name).collect())
    }

    /// Claims the outputs of each scene, before any is written.
    fn jobs(&self, scenes: Vec<SceneSpec>, sources: &[Source]) -> Result<Vec<Job>> {
        let files = sources
            .iter()
            .filter_map(|s| s.path().or((*s == Source::Stdin).then_some("/dev/stdin".as_ref())));
        let named =
            self.seeing.files().chain(&self.truth).chain([&self.model]).map(PathBuf::as_path);
        let (mut outputs, mut jobs) =
            (self.replacing.sparing(files.chain(named)), Vec::<Job>::new());
        for scene in scenes {
            let numbers = scene.cameras.iter().map(|camera| camera.number);
            let overlays =
                self.overlay.iter().flat_map(|path| numbers.clone().map(|n| numbered(path, n)));
            let overlays = overlays
                .map(|path| outputs.file(&path, Content::Overlay))
                .collect::<Result<_>>()?;
            // A table says which source each row is from, but subtitles belong to one video.
            let log = |(index, path): (usize, &PathBuf)| match jobs.first() {
                Some(first) if !path.extension().is_some_and(|e| e.eq_ignore_ascii_case("vtt")) => {
                    Ok(first.logs[index].clone())
                }
                _ => outputs.unchecked(&numbered(path, scene.cameras[0].number)),
            };
            let logs = self.events.iter().enumerate().map(log).collect::<Result<_>>()?;
            jobs.push(Job { scene, overlays, logs, truth: None });
        }
        Ok(jobs)
    }

    /// Gives each scene the rows of its first source that has any.
    fn read_truth(
        &self,
        table: &Path,
        jobs: &mut [Job],
        read: &ReadSettings,
    ) -> Result<(StreamScore, Vec<String>)> {
        let (events, mut warnings) = TrueEvent::read_for(table, &self.sources, read)?;
        let (first, last) = (read.start.unwrap_or(0.0), read.end.unwrap_or(f64::INFINITY));
        for Job { scene, truth, .. } in jobs {
            let files = scene.cameras.iter().filter_map(|camera| camera.source.path());
            let mut rows =
                files.map(|file| Vec::from_iter(events.iter().filter(|event| event.is_in(file))));
            let rows = rows.find(|rows| !rows.is_empty()).unwrap_or_default();
            if rows.is_empty() {
                let (table, source) = (table.display(), &scene.cameras[0].source);
                warnings
                    .push(format!("{table} has no row for {source}, so its every event is false"));
            }
            let annotation = |event: &TrueEvent| {
                let known = scene
                    .model
                    .actions()
                    .into_iter()
                    .find(|action| same_label(action, &event.action));
                let (start, end) = event.within(first, last)?;
                Some(Annotation {
                    action: known.unwrap_or(&event.action).into(),
                    start: first + start,
                    end: first + end,
                })
            };
            *truth = Some(rows.into_iter().filter_map(annotation).collect());
        }
        Ok((StreamScore::default(), warnings))
    }
}

/// Watches live scenes all at once, and recordings as threads come free.
fn run_all(jobs: &[Job], run: &Run<'_>) -> Vec<anyhow::Error> {
    let watch = |job: &Job| {
        let error = job.run(run).err()?;
        if jobs.len() > 1 && !error.is::<Closed>() {
            run.console.alert(format_args!("error: {error:#}"));
        }
        Some(error)
    };
    let (recordings, live): (Vec<_>, Vec<_>) =
        jobs.iter().partition(|job| is_recording(&job.scene.cameras[0].source));
    let next = AtomicUsize::new(0);
    let take = || {
        recordings.get(next.fetch_add(1, Relaxed)).copied().filter(|_| !run.control.is_stopped())
    };
    std::thread::scope(|scope| {
        let live = live.into_iter().map(|job| scope.spawn(move || Vec::from_iter(watch(job))));
        let workers = (0..rayon::current_num_threads().min(recordings.len()))
            .map(|_| scope.spawn(|| std::iter::from_fn(take).filter_map(watch).collect()));
        let threads = Vec::from_iter(live.chain(workers));
        threads
            .into_iter()
            .flat_map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}

fn is_recording(source: &Source) -> bool {
    source
        .path()
        .is_some_and(|path| !path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()))
}

/// `seen.mp4` for the source at index 0, then `seen-2.mp4` and so on.
fn numbered(path: &Path, index: usize) -> PathBuf {
    if index == 0 {
        return path.into();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{}.{}", index + 1, path.extension().unwrap_or_default().display()));
    path.with_file_name(name)
}
