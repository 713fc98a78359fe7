//! Snapshots and clips of events, within a disk budget.

mod archive;
mod recorder;

pub use self::archive::{Archive, ArchiveSettings};
pub(crate) use self::recorder::Recorder;
