//! Delivery in order, with retries, on a thread of its own.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::backlog::{Account, Backlog, CAPACITY, Sink};
use crate::{Report, lock};

/// The pause after a first failure. It doubles up to the longest.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(4)];
/// A report waits this long for its snapshot to be written.
const SNAPSHOT_WAIT: Duration = Duration::from_secs(2);

/// Why a report was not delivered. The cause is logged, so it holds no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// No report could be delivered now. It is tried until it can.
    Unavailable(String),
    /// This report was refused. It is given up after so many attempts, and the next is tried.
    Refused {
        /// Why.
        cause: String,
        /// The most attempts.
        attempts: u32,
    },
}

/// Something that takes one report at a time, and may be slow or fail.
pub trait Destination: Send + Sync + Sized + 'static {
    /// What logs and metrics call it.
    fn name(&self) -> String;

    /// Delivers a report.
    fn deliver(&self, report: &Report) -> Result<(), Failure>;

    /// Abandons a delivery that is under way, when the sink is dropped.
    fn cancel(&self) {}

    /// A sink that delivers to it.
    fn queued(self) -> Queued {
        let state =
            State { reports: VecDeque::new(), account: Account::new(self.name()), closed: false };
        let shared = Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() });
        let (destination, queue) = (Arc::new(self), Arc::clone(&shared));
        let cancelled = Arc::clone(&destination);
        std::thread::spawn(move || while queue.deliver_next(&*destination) {});
        Queued { shared, cancel: Box::new(move || cancelled.cancel()) }
    }
}

/// A [`Destination`] behind a bounded queue. Dropping it abandons what waits, so
/// [`flush`](crate::flush) it first.
pub struct Queued {
    shared: Arc<Shared>,
    cancel: Box<dyn Fn() + Send + Sync>,
}

struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    reports: VecDeque<(Instant, Report)>,
    account: Account,
    closed: bool,
}

impl Shared {
    /// Whether the sink is still open.
    fn deliver_next(&self, destination: &impl Destination) -> bool {
        let idle =
            self.changed.wait_while(lock(&self.state), |s| s.reports.is_empty() && !s.closed);
        let next = Some(idle.unwrap_or_else(PoisonError::into_inner)).filter(|state| !state.closed);
        let Some((queued, report)) = next.and_then(|mut state| state.reports.pop_front()) else {
            return false;
        };
        while queued.elapsed() < SNAPSHOT_WAIT && report.snapshot.iter().any(|path| !path.exists())
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        let (mut pause, mut refusals) = (PAUSES[0], 0);
        loop {
            let (outcome, mut state) = (destination.deliver(&report), lock(&self.state));
            refusals += u32::from(matches!(outcome, Err(Failure::Refused { .. })));
            match outcome {
                _ if state.closed => return false,
                Ok(()) => break state.account.delivered(),
                Err(Failure::Refused { cause, attempts }) if refusals >= attempts => {
                    break state.account.lost(cause);
                }
                Err(Failure::Refused { cause, .. } | Failure::Unavailable(cause)) => {
                    state.account.failed(cause);
                }
            }
            let paused = self.changed.wait_timeout_while(state, pause, |state| !state.closed);
            if paused.unwrap_or_else(PoisonError::into_inner).0.closed {
                return false;
            }
            pause = (2 * pause).min(PAUSES[1]);
        }
        true
    }
}

impl Sink for Queued {
    fn send(&self, report: &Report) {
        let mut state = lock(&self.shared.state);
        state.reports.push_back((Instant::now(), report.clone()));
        state.account.queued();
        if state.reports.len() > CAPACITY {
            state.reports.pop_front();
            state.account.lost("the queue is full");
        }
        self.shared.changed.notify_all();
    }

    fn backlog(&self) -> Backlog {
        lock(&self.shared.state).account.backlog.clone()
    }
}

impl Drop for Queued {
    fn drop(&mut self) {
        lock(&self.shared.state).closed = true;
        self.shared.changed.notify_all();
        (self.cancel)();
    }
}

impl fmt::Debug for Queued {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.backlog().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{SyncSender, sync_channel};

    use super::*;

    /// Blocks until the test takes the report.
    struct Rendezvous(SyncSender<usize>);

    impl Destination for Rendezvous {
        fn name(&self) -> String {
            "rendezvous".into()
        }

        fn deliver(&self, report: &Report) -> Result<(), Failure> {
            self.0.send(report.camera).map_err(|cause| Failure::Unavailable(cause.to_string()))
        }
    }

    #[test]
    fn a_stuck_destination_blocks_nobody_and_loses_only_the_oldest() {
        let (sender, taken) = sync_channel(0);
        let (sink, sent) = (Rendezvous(sender).queued(), CAPACITY + 50);
        (0..sent).for_each(|camera| sink.send(&Report { camera, ..Report::default() }));
        let Backlog { waiting, lost, .. } = sink.backlog();
        assert!((49..=50).contains(&lost) && waiting + lost == sent as u64);
        let delivered = Vec::from_iter(taken.iter().take(waiting as usize));
        assert!(delivered.is_sorted() && delivered.ends_with(&Vec::from_iter(51..sent)));
    }
}
