//! Cameras, streams, pipes and files, read together.
//!
//! Each source has a thread that decodes into a short queue. A recording waits when its queue is
//! full; a live source drops its oldest frame once the reader proves slower than the camera.

mod address;
mod connect;
mod feed;
mod feeds;
mod http;
mod pace;
mod queue;
mod settings;
mod source;

pub use self::address::{expand as expand_address, hide_passwords};
pub use self::feeds::Feeds;
pub use self::queue::Arrival;
pub use self::settings::FeedSettings;
pub use self::source::Source;
