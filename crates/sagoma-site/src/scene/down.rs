//! Who has fallen, and has not been seen to get up.
//!
//! Only evidence of getting up ends the wait. Someone who lies still may vanish into the
//! background, or behind furniture, and is then still down.

use std::collections::{HashMap, VecDeque};

use sagoma::{Rect, TrackScores};

use crate::Report;

/// Seconds of each person's heights that are kept, to know how tall they stood before a fall.
const HISTORY: f64 = 6.0;
/// Seconds after its report by which a fall has come to rest.
const SETTLING: f64 = 1.5;
/// Someone is up at this share of their former height, if they were below it while down.
const UPRIGHT: f64 = 0.8;
/// Seconds for which they must stay up.
const STEADY: f64 = 1.0;

#[derive(Default)]
pub(super) struct DownMonitor {
    /// By camera and track.
    heights: HashMap<(usize, u64), VecDeque<(f64, usize)>>,
    down: Vec<Down>,
}

struct Down {
    /// The start of the fall.
    report: Report,
    camera: usize,
    track: Option<u64>,
    place: Rect,
    standing: f64,
    lowest: f64,
    last_seen: f64,
    up_since: Option<f64>,
    due: Option<f64>,
}

impl DownMonitor {
    /// Waits until `due` for the person in `bounds` to get up.
    pub(super) fn fall(
        &mut self,
        report: &Report,
        camera: usize,
        track: Option<u64>,
        bounds: Rect,
        due: f64,
    ) {
        let is_same = |down: &Down| {
            down.camera == camera
                && down.track.map_or(overlap(down.place, bounds) > 0, |own| Some(own) == track)
        };
        self.down.retain(|down| down.due.is_some() || !is_same(down));
        // A struggle on the floor may look like more falls, which must not put off the report.
        if !self.down.iter().any(is_same) {
            let earlier =
                track.and_then(|track| self.heights.get(&(camera, track))).into_iter().flatten();
            let standing =
                earlier.map(|&(_, height)| height).fold(bounds.height, usize::max) as f64;
            let (report, lowest, last_seen) = (report.clone(), bounds.height as f64, report.time);
            let (place, up_since, due) = (bounds, None, Some(due));
            self.down.push(Down {
                report,
                camera,
                track,
                place,
                standing,
                lowest,
                last_seen,
                up_since,
                due,
            });
        }
    }

    pub(super) fn observe(&mut self, camera: usize, tracks: &[TrackScores], now: f64) {
        for track in tracks {
            self.heights
                .entry((camera, track.id))
                .or_default()
                .push_back((now, track.bounds.height));
        }
        self.heights.retain(|_, heights| {
            while heights.pop_front_if(|(time, _)| now - *time > HISTORY).is_some() {}
            !heights.is_empty()
        });
        self.down.retain_mut(|down| down.camera != camera || !down.has_got_up(tracks, now));
    }

    /// The camera's ids no longer mean what they did.
    pub(super) fn reset(&mut self, camera: usize) {
        self.heights.retain(|&(own, _), _| own != camera);
        self.down
            .iter_mut()
            .filter(|down| down.camera == camera)
            .for_each(|down| down.track = None);
    }

    /// The start, the camera and the latest box of each fall whose time is up, once.
    pub(super) fn overdue(&mut self, now: f64) -> Vec<(Report, usize, Rect)> {
        let overdue = |down: &mut Down| {
            down.due
                .take_if(|due| now >= *due)
                .map(|_| (down.report.clone(), down.camera, down.place))
        };
        self.down.iter_mut().filter_map(overdue).collect()
    }

    pub(super) fn is_anyone_down(&self, camera: usize) -> bool {
        self.down.iter().any(|down| down.camera == camera && down.due.is_none())
    }
}

impl Down {
    fn has_got_up(&mut self, tracks: &[TrackScores], now: f64) -> bool {
        let own = tracks.iter().find(|track| Some(track.id) == self.track);
        // A new track in their place is them, or a group of them and a helper.
        let successor = |track: &&TrackScores| {
            let is_new = now - f64::from(track.age) >= self.last_seen - STEADY;
            (is_new || self.due.is_none()) && overlap(track.bounds, self.place) > 0
        };
        let Some(track) = own.or_else(|| tracks.iter().find(successor)) else {
            self.up_since = None;
            return false;
        };
        let height = track.bounds.height as f64;
        (self.track, self.last_seen, self.lowest) = (Some(track.id), now, self.lowest.min(height));
        let is_low = height < UPRIGHT * self.standing;
        // Someone who crawls is still down.
        if is_low || now < self.report.time + SETTLING {
            self.place = track.bounds;
        }
        let has_risen = !is_low && self.lowest < UPRIGHT * height;
        let is_up = has_risen || overlap(track.bounds, self.place) == 0;
        self.up_since = is_up.then(|| self.up_since.unwrap_or(now));
        self.up_since.is_some_and(|since| now - since >= STEADY)
    }
}

pub(super) fn overlap(one: Rect, other: Rect) -> usize {
    one.intersection(other).area()
}

#[cfg(test)]
mod tests {
    use super::*;

    const STANDING: Rect = Rect::new(50, 0, 30, 100);
    const LYING: Rect = Rect::new(50, 70, 100, 30);

    /// Whether someone who falls at 2 s, and from 4 s on is `later`, is reported at 10 s.
    fn is_reported(fallen: Rect, later: impl Fn(f64) -> Option<(u64, f64, Rect)>) -> bool {
        let (mut monitor, mut reports) = (DownMonitor::default(), 0);
        for step in 0..150 {
            let now = f64::from(step) / 10.0;
            let seen = if step < 40 {
                Some((1, now, if step < 18 { STANDING } else { fallen }))
            } else {
                later(now)
            };
            let tracks = seen.map(|(id, age, bounds)| TrackScores {
                id,
                age: age as f32,
                bounds,
                ..Default::default()
            });
            monitor.observe(0, tracks.as_slice(), now);
            if step == 20 || step == 30 {
                monitor.fall(
                    &Report { time: now, ..Report::default() },
                    0,
                    Some(1),
                    fallen,
                    now + 8.0,
                );
            }
            let overdue = monitor.overdue(now).len();
            assert!(overdue == 0 || step == 100);
            reports += overdue;
        }
        reports == 1
    }

    #[test]
    fn only_getting_up_or_walking_away_ends_the_wait() {
        let moving = |bounds: Rect| {
            move |now: f64| Some((1, now, Rect { x: (now * 30.0) as usize, ..bounds }))
        };
        assert!(is_reported(LYING, |now| Some((1, now, LYING))), "lies");
        assert!(is_reported(LYING, |_| None), "fades into the background");
        assert!(is_reported(LYING, moving(LYING)), "crawls");
        assert!(is_reported(LYING, |now| Some((2, now, STANDING))), "someone passes");
        assert!(is_reported(STANDING, |now| Some((1, now, STANDING))), "lies, seen from above");
        assert!(!is_reported(LYING, |now| Some((1, now, STANDING))), "gets up");
        assert!(
            !is_reported(LYING, |now| (now > 6.0).then_some((2, now - 6.0, STANDING))),
            "reappears"
        );
        assert!(!is_reported(STANDING, moving(STANDING)), "walks away");
    }
}
