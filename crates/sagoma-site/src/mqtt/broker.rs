//! The topics that alarms and home automation read.

use std::fmt;

use rumqttc::{MqttOptions, TlsConfiguration, Transport};
use serde::Serialize;

use super::client::{Client, Session};
use super::discovery::Discovery;
use crate::address::Address;
use crate::report::random;
use crate::sink::CAPACITY;
use crate::spec::check_name;
use crate::{Backlog, Error, Report, Sink, Trust};

const DEFAULT_PREFIX: &str = "sagoma";

/// How to reach a broker.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BrokerSettings {
    /// `mqtt://` or `mqtts://`, perhaps a user and a password, the host, and perhaps a path that
    /// replaces the topic prefix `sagoma`. `{env:NAME}` and `{file:PATH}` are filled in.
    pub url: String,
    /// Who may sign its certificate.
    pub trust: Trust,
    /// The topic prefix under which Home Assistant discovers the cameras, if it should.
    pub discovery: Option<String>,
}

impl BrokerSettings {
    /// With discovery under `homeassistant`.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), trust: Trust::default(), discovery: Some("homeassistant".into()) }
    }
}

impl fmt::Debug for BrokerSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BrokerSettings").field("discovery", &self.discovery).finish_non_exhaustive()
    }
}

/// Settings that have been checked, with their secrets filled in.
#[derive(Clone)]
pub(crate) struct Endpoint {
    address: Address,
    transport: Transport,
    settings: BrokerSettings,
    pub(crate) prefix: String,
}

impl Endpoint {
    pub(crate) fn new(settings: &BrokerSettings) -> Result<Self, Error> {
        let address = Address::parse("mqtt", &settings.url, "mqtt")?;
        let path = Some(address.uri.path().trim_matches('/')).filter(|path| !path.is_empty());
        let prefix = path.unwrap_or(DEFAULT_PREFIX).to_owned();
        settings
            .discovery
            .iter()
            .chain([&prefix])
            .flat_map(|p| p.split('/'))
            .try_for_each(check_name)?;
        let transport = match address.secure {
            true => Transport::Tls(TlsConfiguration::Rustls(settings.trust.for_mqtt()?)),
            false => Transport::Tcp,
        };
        Ok(Self { address, transport, settings: settings.clone(), prefix })
    }

    pub(crate) fn connect(&self, session: Session) -> Client {
        let port =
            self.address.uri.port_u16().unwrap_or(if self.address.secure { 8883 } else { 1883 });
        let mut options =
            MqttOptions::new(format!("sagoma{:016x}", random()), self.address.host(), port);
        options.set_transport(self.transport.clone());
        if let Some((user, password)) = &self.address.login {
            options.set_credentials(user, password);
        }
        Client::connect(self.address.shown(), options, session)
    }
}

impl PartialEq for Endpoint {
    fn eq(&self, other: &Self) -> bool {
        (&self.address, &self.settings) == (&other.address, &other.settings)
    }
}

/// The retained state of a camera.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub(crate) struct CameraState {
    pub(crate) online: bool,
    pub(crate) people: usize,
    /// The latest of `actions`.
    pub(crate) action: Option<String>,
    /// The actions under way in its view.
    pub(crate) actions: Vec<String>,
    pub(crate) still_down: bool,
}

/// A connection to an MQTT broker. As a [`Sink`] it publishes to `sagoma/events`.
pub struct Broker {
    pub(crate) client: Client,
    pub(crate) prefix: String,
    discovery: Option<Discovery>,
}

impl Broker {
    /// Returns at once, and keeps trying to connect. `sagoma/available` says whether it has.
    pub fn connect(settings: &BrokerSettings) -> Result<Self, Error> {
        Ok(Self::alone(&Endpoint::new(settings)?))
    }

    pub(crate) fn alone(endpoint: &Endpoint) -> Self {
        let availability = format!("{}/available", endpoint.prefix);
        Self::with(
            endpoint,
            Session { availability, subscriber: None, capacity: CAPACITY, listener: None },
        )
    }

    pub(crate) fn with(endpoint: &Endpoint, session: Session) -> Self {
        let (prefix, availability) = (endpoint.prefix.clone(), session.availability.clone());
        let discovery = endpoint.settings.discovery.clone();
        let discovery =
            discovery.map(|root| Discovery { root, prefix: prefix.clone(), availability });
        Self { client: endpoint.connect(session), prefix, discovery }
    }

    /// Tells Home Assistant of a camera.
    pub(crate) fn announce(&self, camera: &str, actions: &[&str]) {
        for (topic, config) in self.entities(camera, actions) {
            self.client.retain(topic, config);
        }
    }

    /// Clears the topics of a camera, but for those of `kept` actions if it remains.
    pub(crate) fn withdraw(&self, camera: &str, actions: &[&str], kept: Option<&[&str]>) {
        let remaining = kept.map(|kept| self.entities(camera, kept)).unwrap_or_default();
        let topics = self.entities(camera, actions).into_iter().map(|(topic, _)| topic);
        let gone = topics.filter(|topic| remaining.iter().all(|(other, _)| other != topic));
        for topic in gone.chain(kept.is_none().then(|| self.state_topic(camera))) {
            self.client.retain(topic, String::new());
        }
    }

    pub(crate) fn set_state(&self, camera: &str, state: &CameraState) {
        let json = serde_json::to_string(state).expect("a state is plain data");
        self.client.retain(self.state_topic(camera), json);
    }

    fn entities(&self, camera: &str, actions: &[&str]) -> Vec<(String, String)> {
        let state = self.state_topic(camera);
        self.discovery
            .iter()
            .flat_map(|discovery| discovery.entities(camera, &state, actions))
            .collect()
    }

    fn state_topic(&self, camera: &str) -> String {
        format!("{}/cameras/{camera}/state", self.prefix)
    }
}

impl Sink for Broker {
    fn send(&self, report: &Report) {
        let json = report.to_json();
        self.client
            .publish(format!("{}/events", self.prefix), Box::new(move |_| json.clone().into()));
    }

    fn backlog(&self) -> Backlog {
        self.client.backlog()
    }
}

impl fmt::Debug for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Broker({})", self.backlog().name)
    }
}
