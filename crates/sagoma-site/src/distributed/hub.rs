//! Fuses the scores that nodes publish, and raises the alarms.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, Instant, SystemTime};

use rumqttc::Publish;

use super::inbox::Inbox;
use super::message::{LARGEST, Message, Outcome, Topics};
use crate::metrics::{self, Metric};
use crate::mqtt::{Endpoint, Incoming, Session};
use crate::scene::Scene;
use crate::sink::CAPACITY;
use crate::update::News;
use crate::{Broker, Error, Report, SceneSpec};

/// After connecting, scores are collected for this long, so that those which nodes have kept can be
/// put in order.
const SETTLING: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(100);
/// Messages that may wait for the hub's thread. Beyond that the broker keeps or drops them.
const QUEUE: usize = 4096;

pub(crate) struct Hub {
    pub(crate) broker: Arc<Broker>,
    topics: Topics,
    incoming: Receiver<(Instant, Incoming)>,
    scenes: BTreeMap<String, Fused>,
    /// The scene and the place of the camera that each topic of scores belongs to.
    routes: HashMap<String, (String, usize)>,
    epoch: Instant,
    connected: Option<Instant>,
    ticked: Instant,
    outcomes: HashMap<Outcome, Metric>,
}

struct Fused {
    scene: Scene,
    /// The checksum of its model.
    model: u32,
    inbox: Inbox,
    /// Whether what the broker retains of it is an earlier hub's.
    is_new: bool,
}

impl Hub {
    pub(crate) fn connect(endpoint: &Endpoint, name: &str) -> Self {
        let (topics, (sender, incoming)) =
            (Topics::of(&endpoint.prefix, name), sync_channel(QUEUE));
        let listen = move |mut incoming: Incoming| {
            if let Incoming::Message(message) = &mut incoming
                && message.payload.len() > LARGEST
            {
                incoming = Incoming::Oversized(std::mem::take(&mut message.topic));
            }
            let _ = sender.send((Instant::now(), incoming));
        };
        let listener =
            Some((vec![topics.handover("+"), topics.scores("+")], Box::new(listen) as _));
        let session = Session {
            availability: topics.availability(),
            subscriber: None,
            capacity: CAPACITY,
            listener,
        };
        let (broker, now) = (Arc::new(Broker::with(endpoint, session)), Instant::now());
        let (scenes, routes, connected, outcomes) = Default::default();
        Self {
            broker,
            topics,
            incoming,
            scenes,
            routes,
            epoch: now,
            connected,
            ticked: now,
            outcomes,
        }
    }

    /// Begins a scene, whose model has this checksum.
    pub(crate) fn add(&mut self, spec: SceneSpec, model: u32) -> Result<(), Error> {
        let routes = spec.cameras.iter().enumerate();
        self.routes.extend(
            routes.map(|(index, c)| (self.topics.scores(&c.name), (spec.name.clone(), index))),
        );
        let (name, inbox) = (spec.name.clone(), Inbox::new(spec.cameras.len()));
        self.scenes.insert(
            name,
            Fused { scene: Scene::new(spec)?.continuous(), model, inbox, is_new: true },
        );
        Ok(())
    }

    /// Closes a scene's events, and forgets it.
    pub(crate) fn remove(&mut self, name: &str, observe: &dyn Fn(&Report)) {
        self.routes.retain(|_, (scene, _)| scene != name);
        if let Some(mut fused) = self.scenes.remove(name) {
            fused.scene.finish();
            fused.scene.dispatch(None).iter().for_each(observe);
            self.broker.client.retain(self.topics.handover(name), String::new());
        }
    }

    /// Works for about a tenth of a second.
    pub(crate) fn poll(&mut self, observe: &dyn Fn(&Report)) {
        while let Some(left) = TICK.checked_sub(self.ticked.elapsed())
            && let Ok((arrived, incoming)) = self.incoming.recv_timeout(left)
        {
            match incoming {
                Incoming::Connected => self.connected = Some(arrived),
                Incoming::Disconnected => self.connected = None,
                Incoming::Oversized(topic) => self.count(Outcome::Oversized, 1, &topic),
                Incoming::Message(message) => match self.receive(&message, arrived, observe) {
                    Ok(missed) => {
                        self.count(Outcome::Accepted, 1, &message.topic);
                        self.count(Outcome::Missed, missed, &message.topic);
                    }
                    Err(None) => {}
                    Err(Some(outcome)) => self.count(outcome, 1, &message.topic),
                },
            }
        }
        self.ticked = Instant::now();
        let (is_settled, now) = (self.is_settled(), self.epoch.elapsed().as_secs_f64());
        for fused in self.scenes.values_mut() {
            if is_settled {
                fused.advance(now, &self.broker, &self.topics, observe);
                fused.scene.tick().unwrap_or_else(|error| log::warn!("{error}"));
                fused.dispatch(&self.broker, &self.topics, observe);
            } else {
                fused.scene.excuse_silence();
            }
        }
    }

    fn is_settled(&self) -> bool {
        self.connected.is_some_and(|since| since.elapsed() >= SETTLING)
    }

    /// Gives how many messages before this one were lost, or why it is refused if it is a node's.
    fn receive(
        &mut self,
        message: &Publish,
        arrived: Instant,
        observe: &dyn Fn(&Report),
    ) -> Result<u64, Option<Outcome>> {
        let is_settled = self.is_settled();
        let Some((name, camera)) = self.routes.get(&message.topic) else {
            let name = message
                .topic
                .strip_prefix(&self.topics.handover(""))
                .ok_or(Outcome::UnknownCamera)?;
            if let Some(fused) =
                self.scenes.get_mut(name).filter(|fused| fused.is_new && message.retain)
            {
                fused.scene.take_over(serde_json::from_slice(&message.payload).unwrap_or_default());
                fused.is_new = false;
            }
            return Err(None);
        };
        let fused = self.scenes.get_mut(name).ok_or(Outcome::UnknownCamera)?;
        if message.retain {
            return Err(Some(Outcome::Repeated));
        }
        let message = Message::parse(&message.payload, &fused.scene.spec.model, fused.model)?;
        let missed = fused.inbox.accept(*camera, message, (arrived - self.epoch).as_secs_f64())?;
        if is_settled {
            fused.advance(self.epoch.elapsed().as_secs_f64(), &self.broker, &self.topics, observe);
        }
        Ok(missed)
    }

    fn count(&mut self, outcome: Outcome, count: u64, topic: &str) {
        let (label, complaint) = outcome.describe();
        let counter = self
            .outcomes
            .entry(outcome)
            .or_insert_with(|| metrics::MESSAGES.with(&[("outcome", label)]));
        let total = counter.add(count);
        // The first is told, and then every tenfold.
        if outcome != Outcome::Accepted
            && total.checked_ilog10() > total.wrapping_sub(count).checked_ilog10()
        {
            log::warn!("a message on {topic:?} {complaint}; such messages so far: {total}");
        }
    }
}

impl Fused {
    /// Takes the updates that are ready, at the hub's time `now`.
    fn advance(&mut self, now: f64, broker: &Broker, topics: &Topics, observe: &dyn Fn(&Report)) {
        while let Some((camera, update, made)) = self.inbox.next(now) {
            self.is_new = false;
            let taken =
                SystemTime::now() - Duration::try_from_secs_f64(now - made).unwrap_or_default();
            self.scene.take(camera, &update, taken).unwrap_or_else(|error| log::warn!("{error}"));
            self.dispatch(broker, topics, observe);
            if update.news == News::Ended && self.scene.has_ended() {
                self.scene.restart().unwrap_or_else(|error| log::warn!("{error}"));
                self.inbox.restart();
            }
        }
    }

    fn dispatch(&mut self, broker: &Broker, topics: &Topics, observe: &dyn Fn(&Report)) {
        let reports = self.scene.dispatch(None);
        if reports.iter().any(|report| report.started_at.is_some()) {
            let handover =
                serde_json::to_string(&self.scene.handover()).expect("reports are plain data");
            broker.client.retain(topics.handover(&self.scene.spec.name), handover);
        }
        reports.iter().for_each(observe);
    }
}
