//! How sources are read together.

use std::time::Duration;

use crate::ReadSettings;

/// How [`Feeds`](crate::Feeds) treats its sources.
#[derive(Clone, Debug, PartialEq)]
pub struct FeedSettings {
    /// How each source is decoded. Start and end do not apply to live ones.
    pub read: ReadSettings,
    /// Frames that may wait for each source, which bounds the delay of a live one.
    pub backlog: usize,
    /// A live source that is silent for this long is connected afresh.
    pub timeout: Duration,
    /// The pause before connecting again.
    pub retry: Duration,
    /// Whether pipes are live, and so drop old frames rather than hold up their writer.
    pub live_pipes: bool,
}

impl Default for FeedSettings {
    fn default() -> Self {
        Self {
            read: ReadSettings::default(),
            backlog: 16,
            // Cameras may send a key frame only every ten seconds.
            timeout: Duration::from_secs(15),
            retry: Duration::from_secs(1),
            live_pipes: false,
        }
    }
}
