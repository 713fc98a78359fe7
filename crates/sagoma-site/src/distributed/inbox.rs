//! Puts the messages of one scene's cameras in order, on one clock.
//!
//! Recordings keep their own times, and are merged as one process would read them. A live camera's
//! times are mapped to the hub's clock by when its messages arrive, less their wait at the node.

use std::collections::VecDeque;

use sagoma::Timestamp;

use super::message::{Message, Outcome};
use crate::update::{News, Update};

/// The share by which a camera's clock is sped up or slowed to meet the hub's.
const SLEW: f64 = 0.03;
/// A clock that is off by more seconds is set, and not slewed.
const STEP: f64 = 15.0;
/// Scores that waited at their node, and are this many seconds behind the scene, are of no use.
const LATE: f64 = 1.0;
/// Seconds for which the other recordings wait for one that is silent.
const PATIENCE: f64 = 10.0;
/// Updates of one camera that may wait: some hours of a recording.
const CAPACITY: usize = 100_000;
/// Earlier runs of a camera that are remembered, so that their messages count as repeats.
const RUNS: usize = 8;

pub(super) struct Inbox {
    cameras: Vec<Stream>,
    /// The hub's time of the first message.
    begun: Option<f64>,
    /// The hub's time at which a live scene's clock reads 0.
    origin: Option<f64>,
    /// The hub's time of the latest live scores given out.
    latest: f64,
}

#[derive(Default)]
struct Stream {
    /// The present run last.
    runs: VecDeque<u32>,
    next_sequence: u64,
    /// The camera's latest seconds, and what is added to them to give the hub's.
    clock: Option<(f64, f64)>,
    /// Each update, with its seconds: the hub's if it is live, and otherwise its own.
    waiting: VecDeque<(f64, Update)>,
    heard: Option<f64>,
    /// Whether recordings do not wait for it.
    live_or_ended: bool,
}

impl Inbox {
    pub(super) fn new(cameras: usize) -> Self {
        let cameras = std::iter::repeat_with(Stream::default).take(cameras).collect();
        Self { cameras, begun: None, origin: None, latest: f64::NEG_INFINITY }
    }

    /// Takes a message that arrived at the hub's time `now`. Gives how many before it were lost.
    pub(super) fn accept(
        &mut self,
        camera: usize,
        message: Message,
        now: f64,
    ) -> Result<u64, Outcome> {
        let (stream, Message { run, sequence, age, update, .. }) =
            (&mut self.cameras[camera], message);
        let is_new_run = !stream.runs.contains(&run);
        if !is_new_run && (stream.runs.back() != Some(&run) || sequence < stream.next_sequence) {
            return Err(Outcome::Repeated);
        }
        let missed = if is_new_run { 0 } else { sequence - stream.next_sequence };
        let (was_running, live) = (is_new_run && stream.heard.is_some(), update.live);
        if is_new_run {
            stream.runs.drain(..stream.runs.len().saturating_sub(RUNS));
            stream.runs.push_back(run);
            stream.clock = None;
        }
        (stream.next_sequence, stream.heard) = (sequence.saturating_add(1), Some(now));
        stream.live_or_ended = live || update.news == News::Ended;
        self.begun.get_or_insert(now);

        let has_scores = matches!(update.news, News::Scores { .. });
        let seconds = match (live, has_scores) {
            (false, _) => update.time.seconds(),
            (true, false) => now - age,
            (true, true) => stream.synchronise(update.time.seconds(), now - age),
        };
        if was_running {
            stream
                .waiting
                .push_back((seconds, Update { time: update.time, live, news: News::Reset }));
        }
        if live && has_scores && age > LATE && seconds < self.latest - LATE {
            return Err(Outcome::Late);
        }
        stream.waiting.push_back((seconds, update));
        Ok(missed)
    }

    /// The earliest update, unless a recording that has not been heard could precede it. It comes
    /// with its camera, and with the hub's time at which it was made.
    pub(super) fn next(&mut self, now: f64) -> Option<(usize, Update, f64)> {
        let heads = self.cameras.iter().enumerate().filter_map(|(index, stream)| {
            let (seconds, update) = stream.waiting.front()?;
            // One process learns of an end as soon as it has read the last frame.
            Some((
                if update.news == News::Ended { f64::NEG_INFINITY } else { *seconds },
                index,
                update.live,
            ))
        });
        let (_, camera, live) = heads.min_by(|a, b| a.0.total_cmp(&b.0))?;
        let is_awaited = |stream: &Stream| {
            let silence = now - stream.heard.or(self.begun).unwrap_or(now);
            stream.waiting.is_empty() && !stream.live_or_ended && silence < PATIENCE
        };
        if !live
            && self.cameras[camera].waiting.len() < CAPACITY
            && self.cameras.iter().any(is_awaited)
        {
            return None;
        }
        let (seconds, mut update) = self.cameras[camera].waiting.pop_front()?;
        if !live {
            return Some((camera, update, now));
        }
        update.time =
            Timestamp::from_seconds((seconds - *self.origin.get_or_insert(seconds)).max(0.0));
        if let News::Scores { scores, .. } = &mut update.news {
            for pose in scores.tracks.iter_mut().flat_map(|track| &mut track.poses) {
                pose.time = update.time.after(pose.time.seconds_since(scores.time));
            }
            (scores.time, self.latest) = (update.time, self.latest.max(seconds));
        }
        Some((camera, update, seconds))
    }

    /// Expects the cameras to start again, after they have all ended.
    pub(super) fn restart(&mut self) {
        (self.begun, self.origin, self.latest) = (None, None, f64::NEG_INFINITY);
        for stream in self.cameras.iter_mut().filter(|stream| stream.waiting.is_empty()) {
            (stream.heard, stream.live_or_ended) = (None, false);
        }
    }
}

impl Stream {
    /// The hub's time for the camera's `seconds`, of which `estimate` is a noisy measure.
    fn synchronise(&mut self, seconds: f64, estimate: f64) -> f64 {
        let measured = estimate - seconds;
        let offset = match self.clock {
            Some((before, offset)) if (measured - offset).abs() < STEP => {
                let most = SLEW * (seconds - before).max(0.0);
                offset + (measured - offset).clamp(-most, most)
            }
            _ => measured,
        };
        self.clock = Some((seconds, offset));
        seconds + offset
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn message(live: bool, run: u32, sequence: u64, seconds: f64, age: f64) -> Message {
        let (scores, working, stored) = Default::default();
        let update = Update {
            time: Timestamp::from_seconds(seconds),
            live,
            news: News::Scores { scores, working, stored },
        };
        Message { version: 1, model: 0, run, sequence, age, update }
    }

    fn drain(inbox: &mut Inbox, now: f64) -> Vec<(usize, f64)> {
        std::iter::from_fn(|| inbox.next(now))
            .map(|(camera, update, _)| (camera, update.time.seconds()))
            .collect()
    }

    #[test]
    fn live_cameras_share_a_clock_whatever_theirs_say() {
        let mut inbox = Inbox::new(2);
        for (camera, error) in [(0, 0.0), (1, 5.0)] {
            for step in 0..2 {
                let seconds = f64::from(step);
                inbox
                    .accept(
                        camera,
                        message(true, 1, step as u64, error + seconds, 9.0 - seconds),
                        9.0,
                    )
                    .unwrap();
            }
        }
        assert_eq!(drain(&mut inbox, 9.0), [(0, 0.0), (1, 0.0), (0, 1.0), (1, 1.0)]);
        inbox.accept(0, message(true, 1, 2, 10.0, 0.0), 10.0).unwrap();
        assert_eq!(drain(&mut inbox, 10.0), [(0, 10.0)]);
        assert_eq!(inbox.accept(1, message(true, 1, 2, 7.0, 8.0), 10.0), Err(Outcome::Late));
    }

    #[test]
    fn recordings_wait_for_each_other_but_not_for_ever() {
        let mut inbox = Inbox::new(2);
        (0..3).for_each(|n| _ = inbox.accept(1, message(false, 1, n, n as f64, 0.0), 0.0));
        assert_eq!(drain(&mut inbox, 1.0), []);
        inbox.accept(0, message(false, 1, 0, 1.0, 0.0), 1.0).unwrap();
        assert_eq!(drain(&mut inbox, 1.0), [(1, 0.0), (0, 1.0)]);
        assert_eq!(drain(&mut inbox, 12.0), [(1, 1.0), (1, 2.0)]);
    }

    #[test]
    fn repeats_are_refused_and_gaps_are_counted() {
        let mut inbox = Inbox::new(1);
        let outcomes = [(1, 5), (1, 5), (1, 8), (2, 0), (1, 9)]
            .map(|(run, sequence)| inbox.accept(0, message(true, run, sequence, 0.0, 0.0), 0.0));
        assert_eq!(outcomes, [Ok(0), Err(Outcome::Repeated), Ok(2), Ok(0), Err(Outcome::Repeated)]);
    }
}
