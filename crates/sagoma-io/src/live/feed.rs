//! The thread that decodes one source into its queue.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Instant;

use sagoma_core::{FrameBuf, Timestamp};

use super::{Arrival, Shared, Source, State};
use crate::decode::{Decoder, Video, Y4m};
use crate::{Clip, Error, ReadSettings, ffmpeg, lock};

/// The share by which a camera's clock may be sped up or slowed to meet ours. It takes up the
/// drift between cameras and their different delays at the start, and no action looks different.
const SLEW: f64 = 0.02;

pub(super) fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

pub(super) struct Feed {
    camera: usize,
    source: Source,
    /// The source as errors may name it.
    name: PathBuf,
    shared: Arc<Shared>,
    settings: ReadSettings,
    latest: Option<Timestamp>,
}

impl Feed {
    pub(super) fn new(camera: usize, source: Source, shared: Arc<Shared>) -> Self {
        let settings = ReadSettings { start: None, end: None, ..shared.settings.read.clone() };
        Self { camera, name: source.to_string().into(), source, shared, settings, latest: None }
    }

    /// Plays `file`, or opens the source if it is not one.
    pub(super) fn run(mut self, file: Option<Clip>) {
        let result = match file {
            Some(clip) => self.play(clip),
            None if self.source.connection().is_some() => self.stay_connected(),
            None => self.open_pipe().and_then(|clip| self.play(clip)),
        };
        let mut state = self.tell(Arrival::Ended { camera: self.camera, error: result.err() });
        state.queues[self.camera].ended = true;
    }

    fn play(&mut self, mut clip: Clip) -> Result<(), Error> {
        let (camera, backlog) = (self.camera, self.shared.settings.backlog.max(1));
        let (mut frame, mut offset, mut before) = (FrameBuf::default(), None, Timestamp::ZERO);
        while let Some(mut time) = clip.read(&mut frame)? {
            let full = |state: &mut State| {
                !state.closing
                    && !state.queues[camera].live
                    && state.queues[camera].waiting.len() >= backlog
            };
            let state = self.shared.changed.wait_while(lock(&self.shared.state), full);
            let state = &mut *state.unwrap_or_else(PoisonError::into_inner);
            if state.closing {
                break;
            }
            let now = state.now();
            state.epoch.get_or_insert_with(Instant::now);
            if state.queues[camera].live {
                let resumed = self
                    .latest
                    .map_or(now, |latest| now.max(latest.after(1.0 / self.settings.fps)));
                let offset = offset.get_or_insert(resumed.seconds());
                if state.queues.len() > 1 {
                    let most = SLEW * time.seconds_since(before).max(0.0);
                    *offset += now.seconds_since(time.after(*offset)).clamp(-most, most);
                }
                (before, time) = (time, time.after(*offset));
            }
            self.latest = Some(time);

            let queue = &mut state.queues[camera];
            queue.heard = Some(Instant::now());
            let is_frame =
                |(arrival, _): &(Arrival, FrameBuf)| matches!(arrival, Arrival::Frame { .. });
            if queue.waiting.len() >= backlog
                && let Some(oldest) = queue.waiting.iter().position(is_frame)
            {
                state.spare.extend(queue.waiting.remove(oldest).map(|(_, pixels)| pixels));
                queue.dropped += 1;
            }
            let pixels = std::mem::replace(&mut frame, state.spare.pop().unwrap_or_default());
            let original_size = clip.original_size();
            queue.waiting.push_back((Arrival::Frame { camera, time, original_size }, pixels));
            self.shared.changed.notify_all();
        }
        Ok(())
    }

    fn stay_connected(&mut self) -> Result<(), Error> {
        let (camera, mut lost) = (self.camera, false);
        while let Some((command, input)) = self.source.connection() {
            lock(&self.shared.state).queues[camera].heard = Some(Instant::now());
            let video = self.spawn(command, &input)?;
            let result =
                Clip::from_decoder(&self.name, Box::new(video), &self.settings).and_then(|clip| {
                    if std::mem::take(&mut lost) {
                        drop(self.tell(Arrival::Restored { camera }));
                    }
                    // What knows its length is a file behind an address.
                    let recording = clip.duration().is_some_and(|seconds| seconds > 0.0);
                    lock(&self.shared.state).queues[camera].live = !recording;
                    self.play(clip)
                });

            let mut state = lock(&self.shared.state);
            let queue = &mut state.queues[camera];
            let cause = match result {
                Ok(()) if !queue.live => return Ok(()),
                _ if queue.child.is_none() => {
                    format!("silent for {} s", self.shared.settings.timeout.as_secs_f64())
                }
                Ok(()) => "the stream ended".into(),
                Err(Error::Decode { cause, .. } | Error::Truncated { cause, .. }) => {
                    self.source.scrub(&cause)
                }
                Err(_) => "the stream has no frames".into(),
            };
            let cause = Error::Offline { name: self.source.to_string(), cause };
            queue.failed = true;
            let (live, hopeless) =
                (queue.live, state.epoch.is_none() && state.queues.iter().all(|q| q.failed));
            drop(state);
            if hopeless || !live {
                return Err(cause);
            }
            if !std::mem::replace(&mut lost, true) {
                drop(self.tell(Arrival::Lost { camera, cause }));
            }
            let (state, retry) = (lock(&self.shared.state), self.shared.settings.retry);
            let paused =
                self.shared.changed.wait_timeout_while(state, retry, |state| !state.closing);
            if paused.unwrap_or_else(PoisonError::into_inner).0.closing {
                break;
            }
        }
        Ok(())
    }

    fn open_pipe(&self) -> Result<Clip, Error> {
        let unreadable = |cause| Error::read(&self.name, cause);
        let mut pipe: Box<dyn Read + Send> = match self.source.path() {
            Some(path) => Box::new(File::open(path).map_err(unreadable)?),
            None => Box::new(io::stdin()),
        };
        let mut head = Vec::new();
        pipe.by_ref().take(Y4m::MAGIC.len() as u64).read_to_end(&mut head).map_err(unreadable)?;
        if head.is_empty() {
            return Err(Error::no_frames(&self.name, "nothing was written to it"));
        }
        let (is_y4m, mut pipe) = (head == Y4m::MAGIC, Cursor::new(head).chain(pipe));
        let decoder: Box<dyn Decoder> = if is_y4m {
            Box::new(Y4m::new(&self.name, BufReader::new(pipe), self.settings.fps)?)
        } else {
            let mut command = ffmpeg::command();
            command.args(["-protocol_whitelist", "pipe"]).stdin(Stdio::piped());
            let video = self.spawn(command, "pipe:0")?;
            let mut input = video.process().take_stdin();
            std::thread::spawn(move || io::copy(&mut pipe, &mut input));
            Box::new(video)
        };
        lock(&self.shared.state).queues[self.camera].live = self.shared.settings.live_pipes;
        Clip::from_decoder(&self.name, decoder, &self.settings)
    }

    /// Starts an ffmpeg that the reader can end.
    fn spawn(&self, command: Command, input: &str) -> Result<Video, Error> {
        let mut state = lock(&self.shared.state);
        let video = Video::spawn(&self.name, command, input, &self.settings)?;
        if state.closing {
            video.process().killer().kill();
        }
        state.queues[self.camera].child = Some(video.process().killer());
        Ok(video)
    }

    fn tell(&self, news: Arrival) -> MutexGuard<'_, State> {
        let mut state = lock(&self.shared.state);
        state.queues[self.camera].waiting.push_back((news, FrameBuf::default()));
        self.shared.changed.notify_all();
        state
    }
}
