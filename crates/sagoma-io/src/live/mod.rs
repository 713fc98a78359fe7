//! Frames from several sources at once, in order of time.
//!
//! Each source has a thread that decodes into a short queue. A recording waits when its queue is
//! full; a live source drops its oldest frame.

mod feed;
mod source;

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use sagoma_core::{FrameBuf, Size, Timestamp};

use self::feed::Feed;
pub use self::source::{Source, hide_passwords};
use crate::ffmpeg::Killer;
use crate::{Clip, Error, ReadSettings, lock};

/// The most sources that can be read together.
pub const MAX_CAMERAS: usize = 64;

/// The longest that [`Feeds::read`] keeps its caller waiting.
const PATIENCE: Duration = Duration::from_millis(100);

/// How [`Feeds`] treats its sources.
#[derive(Clone, Debug, PartialEq)]
pub struct FeedSettings {
    /// How each source is decoded. Start and end apply to files only.
    pub read: ReadSettings,
    /// Frames that may wait for each source, which bounds the delay of a live one.
    pub backlog: usize,
    /// A live source that is silent for this long is connected afresh.
    pub timeout: Duration,
    /// The pause before connecting again.
    pub retry: Duration,
    /// Whether pipes are live, and so drop old frames rather than hold up their writer.
    pub live_pipes: bool,
}

impl Default for FeedSettings {
    fn default() -> Self {
        Self {
            read: ReadSettings::default(),
            backlog: 16,
            // Cameras may send a key frame only every ten seconds.
            timeout: Duration::from_secs(15),
            retry: Duration::from_secs(1),
            live_pipes: false,
        }
    }
}

/// What [`Feeds::read`] found. `camera` is the source's place in the list.
#[derive(Debug)]
#[allow(missing_docs, reason = "each variant says what its fields hold")]
pub enum Arrival {
    /// A frame, its time from the first frame of any source, and its size before scaling. The
    /// times of one camera always rise.
    Frame { camera: usize, time: Timestamp, original_size: Size },
    /// A live source has dropped out, and is being tried again.
    Lost { camera: usize, cause: Error },
    /// It is back.
    Restored { camera: usize },
    /// A source has come to its end, or with an error to an early one.
    Ended { camera: usize, error: Option<Error> },
    /// Nothing for a tenth of a second, so that the caller can attend to other things.
    Idle,
}

/// Files, pipes, webcams and network streams of one scene, read together.
///
/// Recordings all start at time 0 and lose no frame. Live sources are placed by when their frames
/// arrive, reconnect when they drop out, and never hold up the others. Dropping this ends every
/// child process.
pub struct Feeds {
    shared: Arc<Shared>,
    /// The threads that can be woken. One that waits on a pipe cannot.
    threads: Vec<JoinHandle<()>>,
    duration: Option<f64>,
}

struct Shared {
    settings: FeedSettings,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    queues: Vec<Queue>,
    /// Frames that have been read, kept for their memory.
    spare: Vec<FrameBuf>,
    /// When the first frame came.
    epoch: Option<Instant>,
    closing: bool,
}

#[derive(Default)]
struct Queue {
    /// Each arrival, with its pixels if it is a frame.
    waiting: VecDeque<(Arrival, FrameBuf)>,
    live: bool,
    ended: bool,
    /// Whether connecting has failed at least once.
    failed: bool,
    dropped: u64,
    child: Option<Killer>,
    /// When a connection was begun or last gave a frame.
    heard: Option<Instant>,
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
            let file = source.path().filter(|path| !feed::is_pipe(path));
            file.map(|path| Clip::open(path, &settings.read)).transpose()
        };
        let clips = sources.iter().map(open).collect::<Result<Vec<_>, _>>()?;
        let duration =
            clips.iter().try_fold(0.0, |most, clip| Some(clip.as_ref()?.duration()?.max(most)));

        let connects = |source: &Source| source.connection().is_some();
        let queues =
            sources.iter().map(|s| Queue { live: connects(s), ..Queue::default() }).collect();
        let state = Mutex::new(State { queues, ..State::default() });
        let shared =
            Arc::new(Shared { settings: settings.clone(), state, changed: Condvar::new() });
        let mut threads = Vec::new();
        for (camera, (source, clip)) in sources.iter().zip(clips).enumerate() {
            let can_be_woken = clip.is_some() || connects(source);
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
                if queue.live
                    && queue.heard.is_some_and(|at| at.elapsed() > self.shared.settings.timeout)
                {
                    queue.child.take().inspect(Killer::kill);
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

    /// Roughly how many seconds the longest source lasts, if all are files that say.
    pub fn duration(&self) -> Option<f64> {
        self.duration
    }
}

impl State {
    /// Any news, or else the earliest frame that no recording could still come before.
    fn next(&mut self) -> Option<(Arrival, FrameBuf)> {
        let time = |queue: &Queue| match queue.waiting.front()? {
            (Arrival::Frame { time, .. }, _) => Some(Some(*time)),
            _ => Some(None),
        };
        let heads = self.queues.iter().zip(0..).filter_map(|(queue, at)| Some((time(queue)?, at)));
        let (time, camera): (_, usize) = heads.min()?;
        if let Some(time) = time {
            let mut open = self.queues.iter().filter(|queue| !queue.ended);
            let decoding = open.clone().any(|queue| !queue.live && queue.waiting.is_empty());
            // Beside a live source, a recording plays at its natural speed.
            let early =
                !self.queues[camera].live && time > self.now() && open.any(|queue| queue.live);
            if decoding || early {
                return None;
            }
        }
        self.queues[camera].waiting.pop_front()
    }

    fn now(&self) -> Timestamp {
        Timestamp::from_seconds(self.epoch.map_or(0.0, |epoch| epoch.elapsed().as_secs_f64()))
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
