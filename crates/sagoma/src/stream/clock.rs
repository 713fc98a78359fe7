//! One time line for cameras that each have a clock of their own.

use sagoma_core::Timestamp;

/// Clocks that differ by less than this many seconds are taken to agree, and a camera that has been
/// silent for longer has dropped out.
const TOLERANCE: f64 = 1.0;

#[derive(Clone, Copy, Debug)]
struct CameraClock {
    /// Added to the camera's seconds to give the scene's.
    offset: f64,
    /// The scene's time at its latest message.
    heard: f64,
}

/// The scene's time never goes back. It follows the slowest of the live cameras' clocks, unless
/// that would take it back; a clock that disagrees with it gets an offset.
#[derive(Clone, Debug)]
pub(super) struct SceneClock {
    pub(super) origin: Option<Timestamp>,
    now: Option<f64>,
    cameras: Vec<Option<CameraClock>>,
}

impl SceneClock {
    pub(super) fn new(cameras: usize) -> Self {
        Self { origin: None, now: None, cameras: vec![None; cameras] }
    }

    /// Takes the time of a camera's message. Gives the scene's time now, and that of the message,
    /// which may be a little earlier.
    pub(super) fn advance(&mut self, camera: usize, time: Timestamp) -> (f64, f64) {
        let seconds = time.seconds_since(*self.origin.get_or_insert(time));
        let mut now = self.now.unwrap_or(seconds);
        let agrees = |offset: &f64| (seconds + offset - now).abs() <= TOLERANCE;
        let mut offsets = [0.0].into_iter().chain(self.cameras[camera].map(|clock| clock.offset));
        let mut offset = offsets.find(agrees).unwrap_or(now - seconds);
        now = now.max(seconds + offset);
        self.cameras[camera] = Some(CameraClock { offset, heard: now });

        // If every live clock is ahead of the scene's, that time has really passed.
        let live = self.cameras.iter().flatten().filter(|clock| now - clock.heard <= TOLERANCE);
        let gap = live.map(|clock| -clock.offset).fold(f64::INFINITY, f64::min);
        if gap > 0.0 {
            for clock in self.cameras.iter_mut().flatten() {
                (clock.offset, clock.heard) = (clock.offset + gap, clock.heard + gap);
            }
            (now, offset) = (now + gap, offset + gap);
        }
        self.now = Some(now);
        (now, seconds + offset)
    }

    /// Forgets a camera's clock, and gives the scene's time.
    pub(super) fn forget(&mut self, camera: usize) -> f64 {
        self.cameras[camera] = None;
        self.now.unwrap_or(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The scene's time after each of these messages of a camera and its seconds.
    fn times(messages: &[(usize, f64)]) -> Vec<f64> {
        let mut clock = SceneClock::new(2);
        let advance =
            |&(camera, at): &(usize, f64)| clock.advance(camera, Timestamp::from_seconds(at)).0;
        messages.iter().map(advance).collect()
    }

    #[test]
    fn a_clock_that_is_ahead_or_behind_is_brought_into_step() {
        for error in [5.0, -5.0] {
            let messages = [(0, 0.0), (1, error), (1, error + 0.5), (0, 0.5), (0, 1.0)];
            assert_eq!(times(&messages), [0.0, 0.0, 0.5, 0.5, 1.0]);
        }
    }

    #[test]
    fn a_pause_of_all_the_cameras_counts() {
        assert_eq!(times(&[(0, 0.0), (0, 60.0)]), [0.0, 60.0]);
        assert_eq!(times(&[(0, 0.0), (1, 0.0), (1, 60.0), (0, 60.0)]), [0.0, 0.0, 0.0, 60.0]);
    }

    #[test]
    fn time_goes_on_when_a_clock_starts_again() {
        assert_eq!(times(&[(0, 0.0), (0, 9.0), (0, 0.0), (0, 0.5)]), [0.0, 9.0, 9.0, 9.5]);
    }
}
