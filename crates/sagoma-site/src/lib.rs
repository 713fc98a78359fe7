//! Watch many cameras, on one machine or several, and raise alarms.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use sagoma::Model;
//! use sagoma::io::Source;
//! use sagoma_site::{Alarm, CameraSpec, Control, Destination, Rules, SceneSpec, Trust, Webhook};
//!
//! let door = CameraSpec::new("door", Source::parse("rtsp://door.example/live"));
//! let mut scene = SceneSpec::new("hall", Model::load("actions.sagoma")?, vec![door]);
//! let rules = Rules { actions: vec!["fall".into()], cooldown: 60.0, ..Rules::default() };
//! let webhook = Webhook::new("https://alarms.example/fall", &Trust::default())?;
//! scene.alarms.push(Alarm::new(rules, vec![Arc::new(webhook.queued())]));
//! scene.watch(&Control::default(), &mut |report: &sagoma_site::Report| println!("{report}"))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Watch one scene | [`SceneSpec`], [`Observer`], [`Report`] |
//! | Choose what raises an alarm | [`Alarm`], [`Rules`], [`Zone`], [`StillDown`] |
//! | Send it somewhere | [`Broker`], [`Webhook`], [`Program`], or your own [`Destination`] |
//! | Save snapshots and clips | [`Archive`] |
//! | Run a whole site from a file | [`Site`], [`Role`] |
//!
//! Warnings go to the [`log`] crate, and hold no secret.

mod address;
mod alarm;
mod capture;
mod config;
mod control;
mod distributed;
mod error;
mod evidence;
mod local;
mod metrics;
mod mqtt;
mod report;
mod rules;
mod scene;
mod sink;
mod site;
mod spec;
mod tls;
mod update;
mod zone;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use alarm::Alarm;
pub use config::Role;
pub use control::Control;
pub use error::Error;
pub use evidence::{Archive, ArchiveSettings};
pub use local::{Observer, View};
pub use metrics::{MetricsServer, metrics_text};
pub use mqtt::{Broker, BrokerSettings};
pub use report::{Activity, Kind, Report};
pub use rules::Rules;
pub use sink::{Backlog, Destination, Failure, Program, Queued, Sink, Webhook, flush};
pub use site::Site;
pub use spec::{CameraSpec, SceneSpec, StillDown};
pub use tls::Trust;
pub use zone::Zone;

/// Nothing behind this crate's locks is left half changed by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
