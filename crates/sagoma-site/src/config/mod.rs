//! The site file, and what it asks of one process.

mod file;
mod plan;

pub use self::plan::Role;
pub(crate) use self::plan::{Plan, ScenePlan};
