//! What every sink keeps count of, and the wait for them at the end.

use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::Report;
use crate::metrics::{self, Metric};

/// Reports that may wait for one sink. Beyond that, the oldest is lost.
pub(crate) const CAPACITY: usize = 10_000;
/// At the end, a sink that has worked may be unreachable for this long.
const OUTAGE: Duration = Duration::from_secs(60);
/// One that has never worked gets this long, and so do all once the program is asked to stop.
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(10);

/// A place that reports are sent to. [`Queued`](crate::Queued) makes one of any destination.
pub trait Sink: Send + Sync {
    /// Queues a report, and returns at once.
    fn send(&self, report: &Report);

    /// What has become of the reports so far.
    fn backlog(&self) -> Backlog;
}

/// What has become of a sink's messages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    /// The sink, without secrets.
    pub name: String,
    /// Not yet delivered.
    pub waiting: u64,
    /// Delivered.
    pub delivered: u64,
    /// Given up, because the queue was full or they were refused again and again.
    pub lost: u64,
    /// Whether it has ever answered.
    pub reached: bool,
}

/// Waits until the sinks are idle or stop making progress, and gives the number of messages that
/// were not delivered. The wait is short once `hurry` holds.
pub fn flush(sinks: &[Arc<dyn Sink>], hurry: impl Fn() -> bool) -> u64 {
    let (begun, mut undelivered) = (Instant::now(), 0);
    for sink in sinks {
        let (mut backlog, mut progressed) = (sink.backlog(), begun);
        while backlog.waiting > 0
            && progressed.elapsed() < if backlog.reached { OUTAGE } else { GRACE }
            && !(hurry() && begun.elapsed() > GRACE)
        {
            std::thread::sleep(POLL);
            let before = std::mem::replace(&mut backlog, sink.backlog());
            if backlog.delivered > before.delivered {
                progressed = Instant::now();
            }
        }
        let Backlog { name, waiting, lost, .. } = backlog;
        if waiting + lost > 0 {
            log::warn!("{name}: messages not delivered: {}", waiting + lost);
        }
        undelivered += waiting + lost;
    }
    undelivered
}

/// Keeps a [`Backlog`] and its metrics, and logs each change between failing and working.
pub(crate) struct Account {
    pub(crate) backlog: Backlog,
    failure: Option<String>,
    waiting: Metric,
    delivered: Metric,
    lost: Metric,
}

impl Account {
    pub(crate) fn new(name: String) -> Self {
        let [waiting, delivered, lost] = [metrics::WAITING, metrics::DELIVERED, metrics::LOST]
            .map(|family| family.with(&[("sink", &name)]));
        Self {
            backlog: Backlog { name, ..Backlog::default() },
            failure: None,
            waiting,
            delivered,
            lost,
        }
    }

    pub(crate) fn queued(&mut self) {
        self.backlog.waiting += 1;
        self.waiting.add(1);
    }

    pub(crate) fn delivered(&mut self) {
        (self.backlog.waiting, self.backlog.delivered) =
            (self.backlog.waiting - 1, self.backlog.delivered + 1);
        self.waiting.subtract(1);
        self.delivered.add(1);
        self.reached();
    }

    pub(crate) fn lost(&mut self, cause: impl Display) {
        let Backlog { name, waiting, lost, .. } = &mut self.backlog;
        (*waiting, *lost) = (*waiting - 1, *lost + 1);
        self.waiting.subtract(1);
        self.lost.add(1);
        if lost.is_power_of_two() {
            log::warn!("{name}: a message is lost, since {cause}; lost so far: {lost}");
        }
    }

    pub(crate) fn reached(&mut self) {
        self.backlog.reached = true;
        if self.failure.take().is_some() {
            log::info!("{} works again", self.backlog.name);
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub(crate) fn failed(&mut self, cause: String) {
        if self.failure.as_ref() != Some(&cause) {
            log::warn!("{}: {cause}; trying again", self.backlog.name);
            self.failure = Some(cause);
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        self.waiting.subtract(self.backlog.waiting);
    }
}
