//! Keeping a live source in step with the reader and with the other cameras.

use std::time::Duration;

use sagoma_core::Timestamp;

/// The share by which a camera's clock may be sped up or slowed to meet ours. It takes up the
/// drift between cameras and their different delays at the start, and no action looks different.
const SLEW: f64 = 0.02;
/// The most seconds for which a live source waits at a stretch.
const LONGEST_WAIT: f64 = 1.0;
/// The seconds of waiting that each second of video earns. It is less than 1, so that a source
/// which has been held up catches up again.
const WAIT_EARNED: f64 = 0.8;

/// The pace of one connection.
///
/// Frames may come in bursts, as from each segment of HLS. A reader that is faster than the
/// camera gets them all: the source waits for it, out of an allowance that the video's own time
/// fills (a token bucket). A slower reader exhausts the allowance, and frames are dropped.
pub(super) struct Pace {
    /// The stream's time at its latest frame.
    latest: Timestamp,
    /// Seconds from the stream's clock to ours.
    offset: Option<f64>,
    allowance: f64,
}

impl Pace {
    pub(super) fn new() -> Self {
        Self { latest: Timestamp::ZERO, offset: None, allowance: LONGEST_WAIT }
    }

    /// How long the frame at the stream's `time` may wait for room.
    pub(super) fn allowance(&mut self, time: Timestamp) -> Duration {
        let earned = WAIT_EARNED * time.seconds_since(self.latest);
        self.allowance = (self.allowance + earned).clamp(0.0, LONGEST_WAIT);
        Duration::from_secs_f64(self.allowance)
    }

    pub(super) fn waited(&mut self, time: Duration) {
        self.allowance -= time.as_secs_f64();
    }

    /// Our time for the stream's. The first frame is at `first`, and later ones are drawn towards
    /// `now` if that is given.
    pub(super) fn place(
        &mut self,
        time: Timestamp,
        first: Timestamp,
        now: Option<Timestamp>,
    ) -> Timestamp {
        let offset = self.offset.get_or_insert(first.seconds());
        if let Some(now) = now {
            let most = SLEW * time.seconds_since(self.latest).max(0.0);
            *offset += now.seconds_since(time.after(*offset)).clamp(-most, most);
        }
        self.latest = time;
        time.after(*offset)
    }
}
