//! Events, states and scores over MQTT 3.1.1.

mod broker;
mod client;
mod discovery;
mod outbox;

pub use self::broker::{Broker, BrokerSettings};
pub(crate) use self::broker::{CameraState, Endpoint};
pub(crate) use self::client::{Client, Incoming, Session};
