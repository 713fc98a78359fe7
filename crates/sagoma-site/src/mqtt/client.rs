//! A connection that is kept up, announces itself, and delivers at least once.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rumqttc::{Connection, Event, LastWill, MqttOptions, Packet, Publish, QoS};

use super::outbox::{Outbox, Payload, WINDOW};
use crate::{Backlog, lock};

const RETRY: Duration = Duration::from_millis(500);
/// The broker sends our last will after one and a half of these.
const KEEP_ALIVE: Duration = Duration::from_secs(5);
/// After a broker's restart, its subscribers get this long to return before messages are sent.
const SUBSCRIBERS_RETURN: Duration = Duration::from_secs(3);
/// How long closing waits for the last states to be acknowledged.
const CLOSING: Duration = Duration::from_secs(1);
/// MQTT's own limit. A packet above the client's would end the connection, and not be skipped.
const LARGEST_PACKET: usize = 1 << 28;
const TICK: Duration = Duration::from_millis(50);
const ONLINE: &str = "online";
const OFFLINE: &str = "offline";

pub(crate) enum Incoming {
    Connected,
    Disconnected,
    Message(Publish),
    /// The topic of a message that was too large to keep.
    Oversized(String),
}

type Listener = Box<dyn Fn(Incoming) + Send>;

/// What a client does on each connection.
pub(crate) struct Session {
    /// The retained topic that says `online`, or by the last will `offline`.
    pub(crate) availability: String,
    /// The availability of the one subscriber, for whom messages are kept while it is offline.
    pub(crate) subscriber: Option<String>,
    /// Messages that may wait.
    pub(crate) capacity: usize,
    /// Topic filters, and who gets their messages.
    pub(crate) listener: Option<(Vec<String>, Listener)>,
}

pub(crate) struct Client {
    state: Arc<Mutex<State>>,
    availability: String,
}

struct State {
    outbox: Outbox,
    /// Present while connected.
    handle: Option<rumqttc::Client>,
    hold: Hold,
    closed: bool,
}

/// Why messages are kept back.
#[derive(Clone, Copy)]
enum Hold {
    None,
    Until(Instant),
    SubscriberOffline,
}

impl Client {
    /// Returns at once, and connects on a thread of its own.
    pub(super) fn connect(name: String, mut options: MqttOptions, session: Session) -> Self {
        let availability = session.availability.clone();
        options.set_keep_alive(KEEP_ALIVE).set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
        options.set_last_will(LastWill::new(&availability, OFFLINE, QoS::AtLeastOnce, true));
        let mut outbox = Outbox::new(name, session.capacity);
        outbox.retain(availability.clone(), ONLINE.into());
        let state =
            Arc::new(Mutex::new(State { outbox, handle: None, hold: Hold::None, closed: false }));
        let (shared, timed) = (Arc::clone(&state), Arc::clone(&state));
        std::thread::spawn(move || {
            while !lock(&shared).closed {
                let (handle, connection) = rumqttc::Client::new(options.clone(), 2 * WINDOW);
                let cause = converse(&shared, &session, handle, connection);
                let was_connected = lock(&shared).disconnected(cause);
                session
                    .listener
                    .iter()
                    .filter(|_| was_connected)
                    .for_each(|(_, tell)| tell(Incoming::Disconnected));
                std::thread::sleep(RETRY);
            }
        });
        // Polling the connection with a timeout would cancel it in mid-write, so holds end here.
        std::thread::spawn(move || {
            while !lock(&timed).closed {
                std::thread::sleep(TICK);
                lock(&timed).pump();
            }
        });
        Self { state, availability }
    }

    pub(crate) fn publish(&self, topic: String, payload: Payload) {
        let mut state = lock(&self.state);
        state.outbox.push(topic, payload);
        state.pump();
    }

    /// Sets a retained topic. An empty payload clears it.
    pub(crate) fn retain(&self, topic: String, payload: String) {
        let mut state = lock(&self.state);
        state.outbox.retain(topic, payload);
        state.pump();
    }

    pub(crate) fn backlog(&self) -> Backlog {
        lock(&self.state).outbox.backlog()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.retain(self.availability.clone(), OFFLINE.into());
        let begun = Instant::now();
        let busy = |state: &State| state.handle.is_some() && !state.outbox.has_sent_retained();
        while begun.elapsed() < CLOSING && busy(&lock(&self.state)) {
            std::thread::sleep(TICK / 10);
        }
        let mut state = lock(&self.state);
        state.closed = true;
        let _ = state.handle.take().map(|handle| handle.try_disconnect());
    }
}

/// Runs one connection, and gives the cause of its end.
fn converse(
    state: &Mutex<State>,
    session: &Session,
    handle: rumqttc::Client,
    mut connection: Connection,
) -> String {
    connection.eventloop.network_options.set_tcp_nodelay(true);
    let tell =
        |incoming| session.listener.iter().zip([incoming]).for_each(|((_, tell), news)| tell(news));
    loop {
        let packet = match connection.recv() {
            Ok(Ok(Event::Incoming(packet))) => packet,
            Ok(Ok(Event::Outgoing(_))) => continue,
            Ok(Err(cause)) => return cause.to_string(),
            Err(_) => return "closed".into(),
        };
        match packet {
            Packet::ConnAck(_) if lock(state).closed => return "closed".into(),
            Packet::ConnAck(_) => {
                // The broker takes these in order, so we listen before we say that we are online.
                let filters = session.listener.iter().flat_map(|(filters, _)| filters);
                for filter in filters.chain([&session.availability]).chain(&session.subscriber) {
                    let _ = handle.try_subscribe(filter, QoS::AtMostOnce);
                }
                tell(Incoming::Connected);
                lock(state).connected(handle.clone(), session);
            }
            Packet::PubAck(_) => {
                let mut state = lock(state);
                state.outbox.acknowledge();
                state.pump();
            }
            // The will of an earlier connection can come after this one has begun.
            Packet::Publish(message) if message.topic == session.availability => {
                let mut state = lock(state);
                if message.payload != ONLINE
                    && !message.retain
                    && state.outbox.says(&message.topic, ONLINE)
                {
                    state.outbox.repeat(&message.topic);
                }
            }
            Packet::Publish(message) if Some(&message.topic) == session.subscriber.as_ref() => {
                let mut state = lock(state);
                state.hold =
                    if message.payload == OFFLINE { Hold::SubscriberOffline } else { Hold::None };
                if message.payload == OFFLINE {
                    state.outbox.account.failed("the hub is offline".into());
                }
            }
            Packet::Publish(message) => tell(Incoming::Message(message)),
            _ => {}
        }
    }
}

impl State {
    fn connected(&mut self, handle: rumqttc::Client, session: &Session) {
        if session.subscriber.is_some() || self.outbox.account.has_failed() {
            self.hold = Hold::Until(Instant::now() + SUBSCRIBERS_RETURN);
        }
        self.handle = Some(handle);
        self.outbox.account.reached();
        self.pump();
    }

    /// Whether there was a connection.
    fn disconnected(&mut self, cause: String) -> bool {
        if !self.closed {
            self.outbox.account.failed(cause);
        }
        self.outbox.rewind();
        self.handle.take().is_some()
    }

    fn pump(&mut self) {
        let Some(handle) = &self.handle else { return };
        let held = match self.hold {
            Hold::None => false,
            Hold::Until(end) => Instant::now() < end,
            Hold::SubscriberOffline => true,
        };
        while let Some((topic, payload, retain)) = self.outbox.next(held) {
            // It fails only if the connection has, and then the outbox is rewound.
            let _ = handle.try_publish(topic, QoS::AtLeastOnce, retain, payload);
        }
    }
}
