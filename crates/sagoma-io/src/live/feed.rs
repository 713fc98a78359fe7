//! The thread that decodes one source into its queue.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::PathBuf;
use std::sync::{Arc, MutexGuard};
use std::time::{Duration, Instant};

use sagoma_core::{FrameBuf, Timestamp};

use super::address;
use super::connect::{self, Connection, Route};
use super::pace::Pace;
use super::queue::{Arrival, Shared, State};
use super::source::Source;
use crate::decode::{Decoder, Format, Input, Video, Y4m, read_head};
use crate::{Clip, Error, ReadSettings, lock};

/// What a source has turned out to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It has an end, and waits for the reader.
    Recording,
    /// It goes on whether it is read or not.
    Live,
    /// Live, and timed by arrival, which waiting would distort.
    Untimed,
    /// One picture for each connection.
    Snapshot,
}

pub(super) struct Feed {
    camera: usize,
    source: Source,
    /// The source as errors may name it.
    name: PathBuf,
    shared: Arc<Shared>,
    latest: Option<Timestamp>,
    /// The route that last gave frames.
    route: Option<Route>,
}

impl Feed {
    pub(super) fn new(camera: usize, source: Source, shared: Arc<Shared>) -> Self {
        Self { camera, name: source.to_string().into(), source, shared, latest: None, route: None }
    }

    /// Plays `file`, or opens the source if it is not one.
    pub(super) fn run(mut self, file: Option<Clip>) {
        let result = match file {
            Some(clip) => self.play(clip, Kind::Recording),
            None if self.source.reconnects() => self.stay_connected(),
            None => self.open_pipe().and_then(|(clip, kind)| self.play(clip, kind)),
        };
        let mut state = self.tell(Arrival::Ended { camera: self.camera, error: result.err() });
        state.queues[self.camera].ended = true;
    }

    fn play(&mut self, mut clip: Clip, kind: Kind) -> Result<(), Error> {
        let (camera, settings) = (self.camera, &self.shared.settings);
        let full = |state: &State| state.queues[camera].waiting.len() >= settings.backlog.max(1);
        let (mut frame, mut pace) = (FrameBuf::default(), Pace::new());
        lock(&self.shared.state).queues[camera].live = kind != Kind::Recording;
        while let Some(time) = clip.read(&mut frame)? {
            let patience = match kind {
                Kind::Recording => Duration::MAX,
                Kind::Live => pace.allowance(time),
                Kind::Untimed | Kind::Snapshot => Duration::ZERO,
            };
            let (watched, since) =
                (lock(&self.shared.state).queues[camera].heard.take(), Instant::now());
            let state = &mut *self.shared.wait(patience, full);
            pace.waited(since.elapsed());
            if state.closing {
                break;
            }
            let now = state.now();
            state.epoch.get_or_insert_with(Instant::now);
            let time = if kind == Kind::Recording {
                Timestamp::from_nanos(clip.origin().nanos().saturating_add(time.nanos()))
            } else {
                let step = 1.0 / settings.read.fps;
                let resumed = self.latest.map_or(now, |latest| now.max(latest.after(step)));
                pace.place(time, resumed, (state.queues.len() > 1).then_some(now))
            };
            self.latest = Some(time);

            if full(state) {
                state.spare.extend(state.queues[camera].drop_oldest());
            }
            let pixels = std::mem::replace(&mut frame, state.spare.pop().unwrap_or_default());
            let arrival = Arrival::Frame { camera, time, original_size: clip.original_size() };
            state.queues[camera].waiting.push_back((arrival, pixels));
            state.queues[camera].heard = watched.map(|_| Instant::now());
            self.shared.changed.notify_all();
        }
        Ok(())
    }

    fn stay_connected(&mut self) -> Result<(), Error> {
        let (camera, mut lost) = (self.camera, false);
        loop {
            let expanded = match &self.source {
                Source::Url(template) => address::expand(template),
                _ => Ok(String::new()),
            };
            let address = expanded.clone().unwrap_or_default();
            let (mut kind, begun) = (Kind::Live, Instant::now());
            let expanded = expanded.map_err(|cause| Error::decode(&self.name, cause));
            let result = expanded.and_then(|_| self.connect(&address)).and_then(|(clip, found)| {
                if std::mem::take(&mut lost) {
                    drop(self.tell(Arrival::Restored { camera }));
                }
                kind = found;
                self.play(clip, kind)
            });

            let pause = match (result, kind) {
                (Err(error @ Error::NoFfmpeg { .. }), _) => return Err(error),
                (Ok(()), Kind::Recording) => return Ok(()),
                (Ok(()), Kind::Snapshot) => {
                    let interval = Duration::from_secs_f64(1.0 / self.shared.settings.read.fps);
                    interval.saturating_sub(begun.elapsed())
                }
                (result, _) => {
                    let cause = self.explain(result, &address);
                    if kind == Kind::Recording || self.give_up() {
                        return Err(cause);
                    }
                    if !std::mem::replace(&mut lost, true) {
                        drop(self.tell(Arrival::Lost { camera, cause }));
                    }
                    self.shared.settings.retry
                }
            };
            if self.shared.wait(pause, |_| true).closing {
                return Ok(());
            }
        }
    }

    /// Tries each route to the source, the one that last worked first.
    fn connect(&mut self, address: &str) -> Result<(Clip, Kind), Error> {
        let mut routes = Route::all(address).to_vec();
        routes.sort_by_key(|&route| Some(route) != self.route);
        let mut routes = routes.into_iter().peekable();
        loop {
            let route = routes.next().expect("the last route ends the loop");
            let opened = self.open_route(address, route);
            if opened.is_ok() {
                self.route = Some(route);
            }
            let silent = lock(&self.shared.state).queues[self.camera].silent;
            if opened.is_ok() || silent || routes.peek().is_none() {
                return opened;
            }
        }
    }

    fn open_route(&self, address: &str, route: Route) -> Result<(Clip, Kind), Error> {
        let settings = &self.shared.settings;
        let Connection { input, finite } = match &self.source {
            Source::Webcam(device) => Connection::to_webcam(device),
            _ => Connection::to_address(&self.name, address, route, settings)?,
        };
        let mut video = self.spawn(input, Some(Instant::now()))?;
        let kind = match video.look_ahead(2) {
            1 if video.is_mjpeg() => Kind::Snapshot,
            0 => Kind::Live,
            _ if finite || video.duration().is_some_and(|seconds| seconds > 0.0) => Kind::Recording,
            _ if video.is_untimed() => Kind::Untimed,
            _ => Kind::Live,
        };
        self.start(Box::new(video), kind)
    }

    fn open_pipe(&self) -> Result<(Clip, Kind), Error> {
        let (unreadable, settings) =
            (|cause| Error::read(&self.name, cause), &self.shared.settings);
        let mut pipe: Box<dyn Read + Send> = match self.source.path() {
            Some(path) => Box::new(File::open(path).map_err(unreadable)?),
            None => Box::new(io::stdin()),
        };
        let head = read_head(&mut pipe).map_err(unreadable)?;
        if head.is_empty() {
            return Err(Error::no_frames(&self.name, "nothing was written to it"));
        }
        let kind = if settings.live_pipes { Kind::Live } else { Kind::Recording };
        if Format::of(&head) == Format::Y4m {
            let reader = BufReader::new(Cursor::new(head).chain(pipe));
            return self.start(Box::new(Y4m::new(&self.name, reader, settings.read.fps)?), kind);
        }
        let input = Input::pipe(&self.name, head, pipe, &settings.read)?;
        let video =
            self.spawn(if kind == Kind::Live { connect::live(input) } else { input }, None)?;
        let kind = if video.is_untimed() { Kind::Untimed } else { kind };
        self.start(Box::new(video), kind)
    }

    fn start(&self, decoder: Box<dyn Decoder>, kind: Kind) -> Result<(Clip, Kind), Error> {
        let read = &self.shared.settings.read;
        let settings: ReadSettings =
            if kind == Kind::Recording { read.clone() } else { read.whole() };
        Ok((Clip::from_decoder(&self.name, decoder, &settings)?, kind))
    }

    /// Starts an ffmpeg that the reader can end, and will if it is silent from `heard` on.
    fn spawn(&self, input: Input, heard: Option<Instant>) -> Result<Video, Error> {
        let mut state = lock(&self.shared.state);
        let video = Video::spawn(&self.name, input, &self.shared.settings.read)?;
        if state.closing {
            video.killer().kill();
        }
        let queue = &mut state.queues[self.camera];
        (queue.child, queue.heard) = (Some(video.killer()), heard);
        Ok(video)
    }

    /// Why a connection ended, with no piece of its address's secrets.
    fn explain(&self, result: Result<(), Error>, address: &str) -> Error {
        let mut state = lock(&self.shared.state);
        let queue = &mut state.queues[self.camera];
        (queue.child, queue.heard) = (None, None);
        let silent = std::mem::take(&mut queue.silent)
            || matches!(&result, Err(Error::Read { cause, .. }) if cause.kind() == io::ErrorKind::TimedOut);
        let name = self.source.to_string();
        let cause = match result {
            _ if silent => format!("silent for {} s", self.shared.settings.timeout.as_secs_f64()),
            Ok(()) => "the stream ended".into(),
            Err(Error::Read { cause, .. }) => address::scrub(&cause.to_string(), address, &name),
            Err(Error::Decode { cause, .. } | Error::Truncated { cause, .. }) => {
                address::scrub(&cause, address, &name)
            }
            Err(_) => "the stream has no frames".into(),
        };
        Error::Offline { name, cause }
    }

    /// Notes a failure, and tells whether every source has failed before any gave a frame.
    fn give_up(&self) -> bool {
        let mut state = lock(&self.shared.state);
        state.queues[self.camera].failed = true;
        state.epoch.is_none() && state.queues.iter().all(|queue| queue.failed)
    }

    fn tell(&self, news: Arrival) -> MutexGuard<'_, State> {
        let mut state = lock(&self.shared.state);
        state.queues[self.camera].waiting.push_back((news, FrameBuf::default()));
        self.shared.changed.notify_all();
        state
    }
}
