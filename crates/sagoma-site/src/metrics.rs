//! The counters and gauges of this process, in Prometheus's text format.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::net::Ipv4Addr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use tiny_http::{Header, Response, Server};

use crate::{Error, lock};

/// A name after `sagoma_`, and its help. A name that ends in `_total` is a counter's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Family(&'static str, &'static str);

pub(crate) const FRAMES: Family = Family("frames_total", "Frames watched");
pub(crate) const DROPPED: Family = Family("frames_dropped_total", "Frames lost to overload");
pub(crate) const FRAME_RATE_LIMIT: Family =
    Family("frame_rate_limit", "Frames a second allowed under overload");
pub(crate) const ONLINE: Family = Family("camera_online", "Whether the camera gives frames");
pub(crate) const EVENTS: Family = Family("events_total", "Actions that have started");
pub(crate) const DELIVERED: Family = Family("sink_delivered_total", "Messages delivered");
pub(crate) const LOST: Family = Family("sink_lost_total", "Messages given up");
pub(crate) const WAITING: Family = Family("sink_waiting", "Messages in the queue");
pub(crate) const MESSAGES: Family = Family("hub_messages_total", "Messages from nodes, by outcome");

static REGISTRY: Mutex<BTreeMap<(Family, String), Weak<AtomicU64>>> = Mutex::new(BTreeMap::new());

impl Family {
    /// The series with these labels. It is listed for as long as someone holds it.
    pub(crate) fn with(self, labels: &[(&str, &str)]) -> Metric {
        let label = |&(name, value): &(&str, &str)| {
            let value = value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            format!("{name}=\"{value}\"")
        };
        let labels = Vec::from_iter(labels.iter().map(label)).join(",");
        let mut registry = lock(&REGISTRY);
        let known = registry.entry((self, labels)).or_default();
        let value = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&value);
        Metric(value)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Metric(Arc<AtomicU64>);

impl Metric {
    /// Gives the new value.
    pub(crate) fn add(&self, count: u64) -> u64 {
        self.0.fetch_add(count, Relaxed) + count
    }

    pub(crate) fn subtract(&self, count: u64) {
        self.0.fetch_sub(count, Relaxed);
    }

    pub(crate) fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }
}

/// The metrics of every camera, scene and sink in this process, in Prometheus's text format.
pub fn metrics_text() -> String {
    let (mut text, mut previous) = (String::new(), "");
    lock(&REGISTRY).retain(|&(Family(name, help), ref labels), value| {
        let Some(value) = value.upgrade() else { return false };
        if std::mem::replace(&mut previous, name) != name {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            let _ = writeln!(text, "# HELP sagoma_{name} {help}.\n# TYPE sagoma_{name} {kind}");
        }
        let labels = if labels.is_empty() { String::new() } else { format!("{{{labels}}}") };
        writeln!(text, "sagoma_{name}{labels} {}", value.load(Relaxed)).is_ok()
    });
    text
}

/// Serves [`metrics_text`] at `/metrics` on the loopback interface, until it is dropped.
pub struct MetricsServer(Arc<Server>);

impl MetricsServer {
    /// Listens on `port`, or on any free one for 0.
    pub fn start(port: u16) -> Result<Self, Error> {
        let server = Server::http((Ipv4Addr::LOCALHOST, port));
        let server = Arc::new(
            server.map_err(|cause| Error::setting(format!("metrics port {port}"), cause))?,
        );
        let requests = Arc::clone(&server);
        std::thread::spawn(move || {
            let format: Header =
                "Content-Type: text/plain; version=0.0.4".parse().expect("a header");
            for request in requests.incoming_requests() {
                let response = match request.url().split('?').next() {
                    Some("/metrics") => {
                        Response::from_string(metrics_text()).with_header(format.clone())
                    }
                    _ => Response::from_string("see /metrics\n").with_status_code(404),
                };
                let _ = request.respond(response);
            }
        });
        Ok(Self(server))
    }

    /// The port on which it listens.
    pub fn port(&self) -> u16 {
        self.0.server_addr().to_ip().map_or(0, |address| address.port())
    }
}

impl Drop for MetricsServer {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

impl fmt::Debug for MetricsServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MetricsServer(port {})", self.port())
    }
}
