//! The loop from sources to scores, which `watch`, `serve` and nodes all run.

use std::time::{Duration, Instant};

use sagoma::core::Detection;
use sagoma::core::Error::{FormatMismatch, SizeMismatch};
use sagoma::io::{self, Arrival, Clip, Feeds, Source};
use sagoma::{CameraWatcher, Frame, FrameBuf, Size, Timestamp};

use crate::control::{PERIOD, Sample};
use crate::metrics::{self, Metric};
use crate::update::{News, Update};
use crate::{CameraSpec, Control, Error, SceneSpec};

/// What a camera's failure leads to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnFailure {
    /// An error, as for someone at a terminal.
    Stop,
    /// A warning and another try, as for a service.
    Retry,
}

/// A frame that has been watched.
pub(crate) struct Watched<'a> {
    pub(crate) frame: Frame<'a>,
    pub(crate) time: Timestamp,
    pub(crate) stored: Size,
    pub(crate) live: bool,
    pub(crate) people: &'a [Detection],
}

/// Takes what the cameras make. They are numbered by their place in the scene.
pub(crate) trait Consumer {
    /// The sources are open, and last so many seconds if that is known.
    fn opened(&mut self, _seconds: Option<f64>) {}

    /// A frame, news, or both.
    fn take(
        &mut self,
        camera: usize,
        update: Option<Update>,
        frame: Option<&Watched<'_>>,
    ) -> Result<(), Error>;

    fn dropped(&mut self, _frames: u64) {}

    /// Called about ten times a second or more.
    fn tick(&mut self) -> Result<(), Error> {
        Ok(())
    }
}

struct Camera<'a> {
    spec: &'a CameraSpec,
    watcher: CameraWatcher,
    latest: Option<Timestamp>,
    /// The last failure that was logged, so that a lasting one is logged once.
    complaint: Option<String>,
    /// The earliest time of the next frame under `max_fps`, and under the limit of an overload.
    due: [f64; 2],
    limit: Option<f64>,
    /// Frames offered and watched in this period.
    counts: [u32; 2],
    overflowed: u64,
    frames: Metric,
    dropped: Metric,
}

struct Capture<'a, C> {
    cameras: Vec<Camera<'a>>,
    control: &'a Control,
    on_failure: OnFailure,
    consumer: &'a mut C,
    /// Added to the times of sources that were opened again.
    resumed: f64,
}

/// Watches a scene's cameras until they end or are stopped. One that fails is an error, once the
/// others are done.
pub(crate) fn run(
    scene: &SceneSpec,
    control: &Control,
    on_failure: OnFailure,
    consumer: &mut impl Consumer,
) -> Result<(), Error> {
    let cameras =
        scene.cameras.iter().enumerate().map(|(index, spec)| Camera::new(scene, index, spec));
    let cameras = cameras.collect::<Result<_, _>>()?;
    let (mut capture, begun) =
        (Capture { cameras, control, on_failure, consumer, resumed: 0.0 }, Instant::now());
    // Opening the sources again would replay any file among them.
    let may_return = on_failure == OnFailure::Retry
        && !scene.cameras.iter().any(|c| c.source.path().is_some_and(|path| path.exists()))
        && scene.cameras.iter().any(|c| matches!(c.source, Source::Url(_) | Source::Webcam(_)));
    let (mut usable, mut failure) = (Vec::new(), None);
    for (index, camera) in scene.cameras.iter().enumerate() {
        // Feeds opens all of its files or none.
        let file = camera.source.path().filter(|path| {
            on_failure == OnFailure::Retry
                && !path.metadata().is_ok_and(|m| !m.is_file() && !m.is_dir())
        });
        match file.map(|path| Clip::open(path, &scene.feeds.read)) {
            Some(Err(error)) => {
                failure = failure.or(capture.end(index, Some(error), false, false)?)
            }
            _ => usable.push(index),
        }
    }
    while !usable.is_empty() {
        let sources =
            Vec::from_iter(usable.iter().map(|&index| scene.cameras[index].source.clone()));
        let failed = capture.follow(Feeds::open(&sources, &scene.feeds)?, &usable, may_return)?;
        if failed.is_none() || !may_return {
            failure = failure.or(failed);
            break;
        }
        let paused = Instant::now();
        while paused.elapsed() < scene.feeds.retry {
            if control.is_stopped() {
                return Ok(());
            }
            capture.consumer.tick()?;
            std::thread::sleep(Duration::from_millis(100));
        }
        capture.resumed = begun.elapsed().as_secs_f64();
    }
    failure.map_or(Ok(()), |error| Err(error.into()))
}

impl<C: Consumer> Capture<'_, C> {
    /// Reads `feeds`, whose sources are the cameras at `indices`, and gives the first's failure.
    fn follow(
        &mut self,
        mut feeds: Feeds,
        indices: &[usize],
        may_return: bool,
    ) -> Result<Option<io::Error>, Error> {
        let (mut frame, mut failure, mut period) = (FrameBuf::default(), None, Instant::now());
        self.consumer.opened(feeds.duration());
        self.cameras.iter_mut().for_each(|camera| camera.overflowed = 0);
        while let Some(arrival) = feeds.read(&mut frame).filter(|_| !self.control.is_stopped()) {
            match arrival {
                Arrival::Frame { camera, time, original_size } => {
                    let time = time.after(self.resumed);
                    self.watch(
                        indices[camera],
                        frame.view(),
                        time,
                        original_size,
                        feeds.is_live(camera),
                    )?;
                }
                Arrival::Lost { camera, cause } => self.lose(indices[camera], &cause)?,
                Arrival::Restored { .. } | Arrival::Idle => {}
                Arrival::Ended { camera, error } => {
                    let error =
                        self.end(indices[camera], error, feeds.is_live(camera), may_return)?;
                    failure = failure.or(error);
                }
            }
            if period.elapsed() >= PERIOD {
                self.measure(
                    &feeds,
                    indices,
                    Some(std::mem::replace(&mut period, Instant::now()).elapsed()),
                );
            }
            self.consumer.tick()?;
        }
        self.measure(&feeds, indices, None);
        Ok(failure)
    }

    fn watch(
        &mut self,
        index: usize,
        frame: Frame<'_>,
        time: Timestamp,
        stored: Size,
        live: bool,
    ) -> Result<(), Error> {
        let camera = &mut self.cameras[index];
        if !camera.is_due(0, camera.spec.max_fps, time) {
            return Ok(());
        }
        camera.counts[0] += 1;
        if !camera.is_due(1, camera.limit.filter(|_| live), time) {
            camera.dropped.add(1);
            self.consumer.dropped(1);
            return Ok(());
        }
        camera.counts[1] += 1;
        let mut pushed = self.control.in_turn(|| camera.watcher.push(&frame, time));
        if let Err(sagoma::Error::Frame(change @ (SizeMismatch { .. } | FormatMismatch { .. }))) =
            &pushed
            && camera.latest.is_some()
        {
            log::warn!("{}: {change}; its scene is reset at {time}", camera.spec.source);
            camera.watcher.reset()?;
            self.consumer.take(index, Some(Update { time, live, news: News::Reset }), None)?;
            pushed = camera.watcher.push(&frame, time);
        }
        let scores = match pushed
            .map_err(|cause| Error::Camera { name: camera.spec.source.to_string(), cause })
        {
            Ok(scores) => scores,
            Err(error) if self.on_failure == OnFailure::Retry => return self.lose(index, &error),
            Err(error) => return Err(error),
        };
        if camera.complaint.take().is_some() {
            log::info!("{} is back", camera.spec.source);
        }
        camera.latest = Some(time);
        camera.frames.add(1);
        let update = scores.map(|scores| Update {
            time,
            live,
            news: News::Scores { scores, working: frame.size(), stored },
        });
        self.consumer.take(
            index,
            update,
            Some(&Watched { frame, time, stored, live, people: camera.watcher.people() }),
        )
    }

    fn lose(&mut self, index: usize, cause: &dyn std::error::Error) -> Result<(), Error> {
        let (camera, cause) = (&mut self.cameras[index], cause.to_string());
        camera.watcher.reset()?;
        if camera.complaint.replace(cause.clone()).is_some() {
            return Ok(());
        }
        log::warn!("{cause}; reconnecting");
        let update = Update {
            time: camera.latest.unwrap_or_default(),
            live: true,
            news: News::Lost { cause },
        };
        self.consumer.take(index, Some(update), None)
    }

    /// Passes on the end of a source, and gives back its error.
    fn end(
        &mut self,
        index: usize,
        error: Option<io::Error>,
        live: bool,
        may_return: bool,
    ) -> Result<Option<io::Error>, Error> {
        match &error {
            Some(cause) if may_return => return self.lose(index, cause).map(|()| error),
            Some(cause) if self.cameras.len() > 1 => log::warn!("{cause}"),
            _ => {}
        }
        let time = self.cameras[index].latest.unwrap_or_default();
        self.consumer.take(index, Some(Update { time, live, news: News::Ended }), None)?;
        Ok(error)
    }

    /// Counts the frames that overflowed, and after a whole `period` revises the frame rate.
    fn measure(&mut self, feeds: &Feeds, indices: &[usize], period: Option<Duration>) {
        for (source, (&index, total)) in indices.iter().zip(feeds.dropped()).enumerate() {
            let camera = &mut self.cameras[index];
            let dropped = total - std::mem::replace(&mut camera.overflowed, total);
            camera.dropped.add(dropped);
            self.consumer.dropped(dropped);
            if let Some(period) = period.filter(|_| feeds.is_live(source)) {
                let [offered, watched] = std::mem::take(&mut camera.counts)
                    .map(|count| f64::from(count) / period.as_secs_f64());
                camera.limit =
                    self.control.report(Sample { offered, watched, dropped: dropped > 0 });
            }
        }
    }
}

impl<'a> Camera<'a> {
    fn new(scene: &SceneSpec, index: usize, spec: &'a CameraSpec) -> Result<Self, Error> {
        let mut model = scene.model.clone();
        model.vision = spec.vision.clone().unwrap_or(model.vision);
        let [frames, dropped] =
            [metrics::FRAMES, metrics::DROPPED].map(|f| f.with(&[("camera", &spec.name)]));
        let (watcher, due) = (model.camera_watcher(index)?, [f64::NEG_INFINITY; 2]);
        let (latest, complaint, limit, counts, overflowed) = Default::default();
        Ok(Self {
            spec,
            watcher,
            latest,
            complaint,
            due,
            limit,
            counts,
            overflowed,
            frames,
            dropped,
        })
    }

    /// Whether a frame at `time` keeps within `fps`, by the limiter at index `which`.
    fn is_due(&mut self, which: usize, fps: Option<f64>, time: Timestamp) -> bool {
        let (Some(step), seconds) = (fps.map(f64::recip), time.seconds()) else { return true };
        let is_due = seconds >= self.due[which];
        if is_due {
            // Half a step of credit absorbs jitter, and keeps the mean rate.
            self.due[which] = self.due[which].max(seconds - step / 2.0) + step;
        }
        is_due
    }
}
