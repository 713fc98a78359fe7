//! Where reports go. Each sink has a bounded queue and a thread of its own.

mod backlog;
mod program;
mod queued;
mod webhook;

pub(crate) use self::backlog::{Account, CAPACITY};
pub use self::backlog::{Backlog, Sink, flush};
pub use self::program::Program;
pub use self::queued::{Destination, Failure, Queued};
pub use self::webhook::Webhook;
