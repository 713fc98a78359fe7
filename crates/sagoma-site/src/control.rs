//! What the scenes of one process share: the request to stop, and the frame rate under overload.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::lock;
use crate::metrics::{self, Metric};

/// How often the limit is revised.
pub(crate) const PERIOD: Duration = Duration::from_secs(1);
/// Periods in a row with dropped frames that make an overload, and not a hiccup.
const OVERLOADED: i32 = 2;
/// Periods in a row with none, after which the limit rises.
const CALM: i32 = 3;
const DECREASE: f64 = 0.8;
const INCREASE: f64 = 1.05;
/// Below this rate no action is recognised, so skipping more would gain nothing.
const LEAST_FPS: f64 = 2.0;

/// Stops scenes, and shares the processor between them. Clones do the same.
#[derive(Clone, Debug, Default)]
pub struct Control {
    stop: Arc<AtomicBool>,
    load: Arc<Mutex<Load>>,
    /// How many frames are being watched.
    busy: Arc<(Mutex<usize>, Condvar)>,
}

impl Control {
    /// Stops when `flag` is set, as by a signal handler.
    pub fn stopped_by(flag: Arc<AtomicBool>) -> Self {
        Self { stop: flag, ..Self::default() }
    }

    /// Asks the scenes to close their events and return.
    pub fn stop(&self) {
        self.stop.store(true, Relaxed);
    }

    /// Whether that has been asked.
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }

    /// One that shares this one's load, and is stopped separately.
    pub(crate) fn separate(&self) -> Self {
        Self { stop: Arc::default(), ..self.clone() }
    }

    /// Runs `work` once fewer calls are under way than rayon's pool has threads.
    pub(crate) fn in_turn<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Permit<'a>(&'a (Mutex<usize>, Condvar));
        impl Drop for Permit<'_> {
            fn drop(&mut self) {
                *lock(&self.0.0) -= 1;
                self.0.1.notify_one();
            }
        }
        let ((count, freed), most) = (&*self.busy, rayon::current_num_threads());
        *freed
            .wait_while(lock(count), |count| *count >= most)
            .unwrap_or_else(PoisonError::into_inner) += 1;
        let _permit = Permit(&self.busy);
        work()
    }

    /// Takes a live camera's last period, and gives the highest frame rate that any may have.
    pub(crate) fn report(&self, sample: Sample) -> Option<f64> {
        let mut load = lock(&self.load);
        let Sample { offered, watched, dropped } = load.worst;
        load.worst = Sample {
            offered: offered.max(sample.offered),
            watched: watched.max(sample.watched),
            dropped: dropped || sample.dropped,
        };
        if load.since.get_or_insert_with(Instant::now).elapsed() >= PERIOD {
            load.revise();
        }
        load.limit
    }
}

/// One period of a live camera.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    /// Frames a second that it gave.
    pub(crate) offered: f64,
    /// Frames a second that were watched.
    pub(crate) watched: f64,
    /// Whether its queue overflowed.
    pub(crate) dropped: bool,
}

/// One limit for all cameras, so that the fastest give up frames first (max-min fairness).
#[derive(Debug, Default)]
struct Load {
    since: Option<Instant>,
    worst: Sample,
    /// Periods in a row with dropped frames, or minus those without.
    streak: i32,
    limit: Option<f64>,
    /// The lowest limit that has been warned of, and its gauge.
    announced: Option<(f64, Metric)>,
}

impl Load {
    fn revise(&mut self) {
        let Sample { offered, watched, dropped } = std::mem::take(&mut self.worst);
        self.since = Some(Instant::now());
        self.streak =
            if dropped { self.streak.max(0) + 1 } else { (self.streak.min(0) - 1).max(-CALM) };
        if self.streak >= OVERLOADED {
            let rate = self.limit.map_or(watched, |limit| limit.min(watched));
            (self.limit, self.streak) = (Some((DECREASE * rate).max(LEAST_FPS)), 0);
        } else if self.streak == -CALM {
            self.limit =
                self.limit.map(|limit| INCREASE * limit).filter(|&limit| limit < 1.5 * offered);
        }
        match (self.limit, &self.announced) {
            (Some(limit), Some((lowest, gauge))) if limit > DECREASE * lowest => {
                gauge.set(limit.round() as u64)
            }
            (Some(limit), _) => {
                log::warn!(
                    "overloaded: live cameras are now watched at up to {limit:.1} frames a second"
                );
                let gauge = metrics::FRAME_RATE_LIMIT.with(&[]);
                gauge.set(limit.round() as u64);
                self.announced = Some((limit, gauge));
            }
            (None, Some(_)) => {
                log::info!("no longer overloaded: every frame is watched");
                self.announced = None;
            }
            (None, None) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_settles_under_the_capacity_and_lifts_with_the_load() {
        let mut load = Load::default();
        let mut run = |capacity: f64, periods| {
            Vec::from_iter((0..periods).map(|_| {
                let wanted = load.limit.unwrap_or(25.0).min(25.0);
                load.worst = Sample {
                    offered: 25.0,
                    watched: wanted.min(capacity),
                    dropped: wanted > capacity,
                };
                load.revise();
                load.limit
            }))
        };
        assert_eq!((run(10.0, 1), run(99.0, 1)), (vec![None], vec![None]));
        assert!(run(10.0, 60)[1..].iter().all(|limit| (7.5..11.0).contains(&limit.unwrap())));
        assert_eq!(run(99.0, 60)[59], None);
    }
}
