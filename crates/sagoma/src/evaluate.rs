//! Measuring a method on people that it has not seen.

mod clips;
mod protocol;
mod streams;

pub use clips::{Answered, Evaluation, Outcome};
pub use protocol::Protocol;
pub use streams::{StreamEvaluation, WatchedClip};
