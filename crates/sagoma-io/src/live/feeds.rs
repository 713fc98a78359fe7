//! Frames from several sources at once, in order of time.

use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use sagoma_core::{FrameBuf, Timestamp};

use super::feed::Feed;
use super::queue::{Arrival, Queue, Shared, State};
use super::settings::FeedSettings;
use super::source::Source;
use crate::ffmpeg::Killer;
use crate::limits::MAX_CAMERAS;
use crate::{Clip, Error, lock};

/// The longest that [`Feeds::read`] keeps its caller waiting.
const PATIENCE: Duration = Duration::from_millis(100);

/// Files, pipes, webcams and network streams of one scene, read together.
///
/// Recordings keep their own times and lose no frame. Live sources are placed by when their frames
/// arrive, reconnect when they drop out, and never hold up the others. Dropping this ends every
/// child process.
pub struct Feeds {
    shared: Arc<Shared>,
    /// The threads of files. One that waits on a pipe or a socket cannot be woken.
    threads: Vec<JoinHandle<()>>,
    duration: Option<f64>,
}

impl Feeds {
    /// Starts reading. A file that cannot be opened is an error here; other sources report
    /// through [`read`](Self::read), and end if not one of them can be reached.
    pub fn open(sources: &[Source], settings: &FeedSettings) -> Result<Self, Error> {
        if !(1..=MAX_CAMERAS).contains(&sources.len()) {
            return Err(Error::SourceCount { count: sources.len() });
        }
        let open = |source: &Source| {
            settings.read.check(source.to_string().as_ref())?;
            source.file().map(|path| Clip::open(path, &settings.read)).transpose()
        };
        let clips = sources.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        let duration =
            clips.iter().try_fold(0.0, |most, clip| Some(clip.as_ref()?.duration()?.max(most)));

        let queues =
            sources.iter().map(|s| Queue { live: s.reconnects(), ..Queue::default() }).collect();
        let start = Timestamp::from_seconds(settings.read.start.unwrap_or(0.0));
        let state = Mutex::new(State { queues, start, ..State::default() });
        let shared =
            Arc::new(Shared { settings: settings.clone(), state, changed: Condvar::new() });
        let mut threads = Vec::new();
        for (camera, (source, clip)) in sources.iter().zip(clips).enumerate() {
            let can_be_woken = clip.is_some();
            let feed = Feed::new(camera, source.clone(), Arc::clone(&shared));
            let thread = std::thread::spawn(move || feed.run(clip));
            threads.extend(can_be_woken.then_some(thread));
        }
        Ok(Self { shared, threads, duration })
    }

    /// Gives the next arrival, with its pixels in `frame`, or `None` once all sources have ended.
    pub fn read(&mut self, frame: &mut FrameBuf) -> Option<Arrival> {
        let (mut state, deadline) = (lock(&self.shared.state), Instant::now() + PATIENCE);
        loop {
            for queue in &mut state.queues {
                if queue.heard.is_some_and(|at| at.elapsed() > self.shared.settings.timeout) {
                    queue.silent |= queue.child.take().inspect(Killer::kill).is_some();
                }
            }
            if let Some((arrival, pixels)) = state.next() {
                if matches!(arrival, Arrival::Frame { .. }) {
                    state.spare.push(std::mem::replace(frame, pixels));
                }
                self.shared.changed.notify_all();
                return Some(arrival);
            }
            if state.queues.iter().all(|queue| queue.ended && queue.waiting.is_empty()) {
                return None;
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                return Some(Arrival::Idle);
            };
            state = self
                .shared
                .changed
                .wait_timeout(state, left)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
    }

    /// How many frames of each source were dropped because they were not read in time.
    pub fn dropped(&self) -> Vec<u64> {
        lock(&self.shared.state).queues.iter().map(|queue| queue.dropped).collect()
    }

    /// Whether a source goes on whether it is read or not. That is certain once it has given a frame.
    pub fn is_live(&self, camera: usize) -> bool {
        lock(&self.shared.state).queues.get(camera).is_some_and(|queue| queue.live)
    }

    /// Roughly how many seconds the longest source lasts, if all are files that say.
    pub fn duration(&self) -> Option<f64> {
        self.duration
    }
}

impl Drop for Feeds {
    fn drop(&mut self) {
        let mut state = lock(&self.shared.state);
        state.closing = true;
        state.queues.iter().filter_map(|queue| queue.child.as_ref()).for_each(Killer::kill);
        drop(state);
        self.shared.changed.notify_all();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

impl fmt::Debug for Feeds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Feeds").field("dropped", &self.dropped()).finish_non_exhaustive()
    }
}
