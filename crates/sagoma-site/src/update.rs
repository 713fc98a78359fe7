//! What a camera tells its scene. It holds no pixels, and may cross a network.

use sagoma::{CameraScores, Size, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Update {
    /// That of the camera's latest frame.
    pub(crate) time: Timestamp,
    /// Whether time passes as it does on a clock, and not as fast as a file can be read.
    pub(crate) live: bool,
    pub(crate) news: News,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum News {
    /// Scores of a frame of the `working` size, which is `stored` in the source.
    Scores { scores: CameraScores, working: Size, stored: Size },
    /// The camera has forgotten its people.
    Reset,
    /// It has dropped out.
    Lost { cause: String },
    /// Its source has ended.
    Ended,
}
