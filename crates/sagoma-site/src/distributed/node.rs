//! The cameras of a node, whose scores go to a hub.

use std::time::Duration;

use super::message::{Message, Topics, VERSION};
use crate::capture::{self, Consumer, OnFailure, Watched};
use crate::mqtt::{Client, Endpoint, Session};
use crate::report::random;
use crate::update::Update;
use crate::{Backlog, Control, Error, Report, SceneSpec, Sink};

/// Messages that may wait for the hub: some minutes of ten cameras.
const CAPACITY: usize = 30_000;
/// A recording is not read while this many wait.
const READ_AHEAD: u64 = 256;

/// A node's connection for the scenes of one hub. Scores wait while that hub is offline.
pub(crate) struct Uplink {
    client: Client,
    topics: Topics,
}

impl Uplink {
    pub(crate) fn connect(endpoint: &Endpoint, node: &str, hub: &str) -> Self {
        let topics = Topics::of(&endpoint.prefix, hub);
        let availability = format!("{}/nodes/{node}/available", endpoint.prefix);
        let session = Session {
            availability,
            subscriber: Some(topics.availability()),
            capacity: CAPACITY,
            listener: None,
        };
        Self { client: endpoint.connect(session), topics }
    }

    /// Watches the cameras of `scene`, whose model has this checksum.
    pub(crate) fn run(
        &self,
        scene: &SceneSpec,
        model: u32,
        control: &Control,
    ) -> Result<(), Error> {
        let (run, sequences) = (random() as u32, vec![0; scene.cameras.len()]);
        let mut publisher = Publisher { uplink: self, scene, model, run, sequences, control };
        capture::run(scene, control, OnFailure::Retry, &mut publisher)
    }
}

/// A node raises no alarms, but waits for its queue at the end as for any sink's.
impl Sink for Uplink {
    fn send(&self, _: &Report) {}

    fn backlog(&self) -> Backlog {
        self.client.backlog()
    }
}

struct Publisher<'a> {
    uplink: &'a Uplink,
    scene: &'a SceneSpec,
    model: u32,
    run: u32,
    sequences: Vec<u64>,
    control: &'a Control,
}

impl Consumer for Publisher<'_> {
    fn take(
        &mut self,
        camera: usize,
        update: Option<Update>,
        _: Option<&Watched<'_>>,
    ) -> Result<(), Error> {
        let Some(update) = update else { return Ok(()) };
        while !update.live
            && self.uplink.backlog().waiting >= READ_AHEAD
            && !self.control.is_stopped()
        {
            std::thread::sleep(Duration::from_millis(5));
        }
        let (model, run, sequence) = (self.model, self.run, self.sequences[camera]);
        self.sequences[camera] += 1;
        let payload = move |waited: Duration| {
            let message = Message {
                version: VERSION,
                model,
                run,
                sequence,
                age: waited.as_secs_f64(),
                update: update.clone(),
            };
            serde_json::to_vec(&message).expect("a message is plain data")
        };
        self.uplink.client.publish(
            self.uplink.topics.scores(&self.scene.cameras[camera].name),
            Box::new(payload),
        );
        Ok(())
    }
}
