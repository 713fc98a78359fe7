//! The messages that a broker has not yet acknowledged.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use crate::sink::{Account, Backlog};

/// Messages that may await their acknowledgement at once.
pub(super) const WINDOW: usize = 64;

/// Makes a payload from the time for which it has waited.
pub(crate) type Payload = Box<dyn Fn(Duration) -> Vec<u8> + Send>;

struct Message {
    topic: String,
    payload: Payload,
    queued: Instant,
}

/// Messages go in order, and those in flight when a connection fails go again. Retained topics go
/// first, with their latest value only, and all go again since the broker may have forgotten them.
pub(super) struct Outbox {
    capacity: usize,
    waiting: VecDeque<Message>,
    retained: BTreeMap<String, String>,
    changed: BTreeSet<String>,
    /// `None` stands for a retained topic.
    in_flight: VecDeque<Option<Message>>,
    pub(super) account: Account,
}

impl Outbox {
    pub(super) fn new(name: String, capacity: usize) -> Self {
        let (waiting, retained, changed, in_flight) = Default::default();
        Self { capacity, waiting, retained, changed, in_flight, account: Account::new(name) }
    }

    pub(super) fn push(&mut self, topic: String, payload: Payload) {
        self.waiting.push_back(Message { topic, payload, queued: Instant::now() });
        self.account.queued();
        if self.waiting.len() > self.capacity {
            self.waiting.pop_front();
            self.account.lost("the queue is full");
        }
    }

    pub(super) fn retain(&mut self, topic: String, payload: String) {
        if self.retained.get(&topic) != Some(&payload) {
            self.changed.insert(topic.clone());
            self.retained.insert(topic, payload);
        }
    }

    pub(super) fn says(&self, topic: &str, payload: &str) -> bool {
        self.retained.get(topic).is_some_and(|retained| retained == payload)
    }

    pub(super) fn repeat(&mut self, topic: &str) {
        self.changed.extend(self.retained.contains_key(topic).then(|| topic.into()));
    }

    /// The topic and payload to publish now, and whether it is retained.
    pub(super) fn next(&mut self, only_retained: bool) -> Option<(String, Vec<u8>, bool)> {
        if self.in_flight.len() >= WINDOW {
            return None;
        }
        if let Some(topic) = self.changed.pop_first() {
            self.in_flight.push_back(None);
            return Some((topic.clone(), self.retained[&topic].clone().into(), true));
        }
        let message = self.waiting.pop_front_if(|_| !only_retained)?;
        let next = (message.topic.clone(), (message.payload)(message.queued.elapsed()), false);
        self.in_flight.push_back(Some(message));
        Some(next)
    }

    /// A broker acknowledges in the order in which it was sent to.
    pub(super) fn acknowledge(&mut self) {
        if let Some(Some(_)) = self.in_flight.pop_front() {
            self.account.delivered();
        }
    }

    pub(super) fn rewind(&mut self) {
        self.in_flight.drain(..).rev().flatten().for_each(|m| self.waiting.push_front(m));
        self.changed = self.retained.keys().cloned().collect();
    }

    pub(super) fn has_sent_retained(&self) -> bool {
        self.changed.is_empty() && self.in_flight.iter().all(Option::is_some)
    }

    pub(super) fn backlog(&self) -> Backlog {
        self.account.backlog.clone()
    }
}
