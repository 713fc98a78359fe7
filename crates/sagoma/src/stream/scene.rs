//! The half of a watcher that fuses the cameras' scores and detects events.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sagoma_core::{Detection, Timed, Timestamp};
use sagoma_fuse::{Matcher, TrackKey};

use super::clock::SceneClock;
use super::series::Series;
use super::{CameraScores, Event, Person, TrackScores};
use crate::tracks::TRACK_TIMEOUT;
use crate::{Error, Model};

/// A camera's scores are fused with the others' for this many seconds after they arrive.
const FRESH: f64 = 0.35;

/// The latest scores of one camera's track.
struct View {
    /// The scene's time when they arrived.
    arrived: f64,
    scores: TrackScores,
}

/// Turns the [`CameraScores`] of one scene's cameras into events. It matches people between the
/// cameras, and judges someone who is not matched from their own camera alone.
pub struct SceneWatcher {
    model: Model,
    cameras: usize,
    clock: SceneClock,
    views: BTreeMap<TrackKey, View>,
    matcher: Matcher,
    last_matched: f64,
    /// One for each person.
    series: Vec<Series>,
    last_track: u64,
    /// No event starts before this: the origin, or the latest reset.
    earliest: f64,
}

impl Model {
    /// The half of a watcher that fuses this many cameras on one scene.
    pub fn scene_watcher(&self, cameras: usize) -> Result<SceneWatcher, Error> {
        self.check(cameras)?;
        Ok(SceneWatcher {
            model: self.clone(),
            cameras,
            clock: SceneClock::new(cameras),
            views: BTreeMap::new(),
            matcher: Matcher::default(),
            last_matched: f64::NEG_INFINITY,
            series: Vec::new(),
            last_track: 0,
            earliest: 0.0,
        })
    }
}

impl SceneWatcher {
    /// Counts the times of events from `origin`, and not from the first scores.
    #[must_use]
    pub fn with_origin(mut self, origin: Timestamp) -> Self {
        self.clock.origin = Some(origin);
        self
    }

    /// Takes a camera's next scores. Those that do not fit the model are refused, and change
    /// nothing. A camera whose clock is more than a second from the others' is brought into step.
    pub fn push(&mut self, camera: usize, scores: &CameraScores) -> Result<Vec<Event>, Error> {
        self.check(camera)?;
        scores.check(&self.model)?;
        let (now, taken) = self.clock.advance(camera, scores.time);
        let mut has_newcomer = false;
        for track in &scores.tracks {
            let view = View { arrived: now, scores: track.clone() };
            has_newcomer |= self.views.insert((camera, track.id), view).is_none();
            if self.cameras > 1 {
                let sum = &self.model.windows.calibration.combiners.sum;
                let probabilities = sum.calibrate(&track.verdicts[0].scores)?;
                self.matcher.observe((camera, track.id), taken, &track.cues, &probabilities);
            }
        }
        let mut events = self.forget(|_, view| now - view.arrived > TRACK_TIMEOUT);
        let hop = self.model.cadence.hop();
        if has_newcomer || now - self.last_matched >= hop {
            self.last_matched = now;
            events.extend(self.regroup(now)?);
        }

        let is_listed =
            |&(own, id): &TrackKey| own == camera && scores.tracks.iter().any(|t| t.id == id);
        for series in &mut self.series {
            series.repetitions.retain(&series.members);
            for track in scores.tracks.iter().filter(|t| series.members.contains(&(camera, t.id))) {
                for &Timed { time, value } in &track.poses {
                    let time = Timestamp::from_seconds(taken + time.seconds_since(scores.time));
                    series.repetitions.push((camera, track.id), Timed { time, value });
                }
            }
            // Cameras take turns, so a person is judged when any of theirs reports after a hop.
            let waited = now - series.last_update;
            let due = self.cameras == 1 || (waited > 0.0 && waited >= hop);
            if due && series.members.iter().any(is_listed) {
                let views = series.members.iter().map(|key| (key.0, &self.views[key]));
                let fresh = views.filter(|(_, view)| now - view.arrived <= FRESH);
                let fresh = Vec::from_iter(fresh.map(|(camera, view)| (camera, &view.scores)));
                events.extend(series.update(&self.model, now, &fresh)?);
            } else {
                events.extend(series.expire(&self.model, now));
            }
        }
        Ok(events)
    }

    /// Forgets a camera's people and its clock, and closes the events that rested on it alone.
    pub fn reset(&mut self, camera: usize) -> Result<Vec<Event>, Error> {
        self.check(camera)?;
        self.earliest = self.clock.forget(camera).max(self.earliest);
        Ok(self.forget(|(own, _), _| own == camera))
    }

    /// Closes the open events, at the end of the input.
    pub fn finish(&mut self) -> Vec<Event> {
        self.forget(|_, _| true)
    }

    /// Someone whom a camera sees, with their id in events and what they are doing. With several
    /// cameras, `None` until they have been judged.
    pub fn person(&self, camera: usize, seen: &Detection) -> Option<Person> {
        let series = self.series.iter().find(|series| series.members.contains(&(camera, seen.id)));
        let track = series.map(|series| series.track).or((self.cameras == 1).then_some(seen.id))?;
        let doing = series.and_then(|series| series.doing(&self.model));
        Some(Person { track, bounds: seen.bounds, doing, skeletons: seen.skeletons.clone() })
    }

    fn check(&self, camera: usize) -> Result<(), Error> {
        let cameras = self.cameras;
        if camera < cameras { Ok(()) } else { Err(Error::UnknownCamera { camera, cameras }) }
    }

    /// Drops some tracks, and closes the events of those who have no other.
    fn forget(&mut self, is_gone: impl Fn(TrackKey, &View) -> bool) -> Vec<Event> {
        self.views.retain(|&key, view| !is_gone(key, view));
        self.matcher.retain(|key| self.views.contains_key(&key));
        self.series.iter_mut().for_each(|s| s.members.retain(|key| self.views.contains_key(key)));
        let left = self.series.extract_if(.., |series| series.members.is_empty());
        left.flat_map(|series| series.finish(&self.model)).collect()
    }

    /// Matches the tracks afresh. Each series, oldest first, goes on with the group that has most of
    /// its tracks; one that gets no group is closed, and a group that is left over starts one.
    fn regroup(&mut self, now: f64) -> Result<Vec<Event>, Error> {
        let mut groups = match self.cameras {
            1 => self.views.keys().map(|&key| vec![key]).collect(),
            _ => self.matcher.groups(),
        };
        let mut events = Vec::new();
        self.series.retain_mut(|series| {
            let shared = |group: &Vec<TrackKey>| {
                group.iter().filter(|key| series.members.contains(key)).count()
            };
            let best = (0..groups.len()).min_by_key(|&index| Reverse(shared(&groups[index])));
            let own = best.filter(|&index| shared(&groups[index]) > 0);
            match own {
                Some(index) => series.members = groups.remove(index),
                None => events.extend(series.close(&self.model)),
            }
            own.is_some()
        });
        for members in groups {
            self.last_track += 1;
            let track = if self.cameras == 1 { members[0].1 } else { self.last_track };
            let age = members.iter().map(|key| self.views[key].scores.age).fold(0.0, f32::max);
            self.series.push(Series::new(
                &self.model,
                track,
                members,
                (now - f64::from(age)).max(self.earliest),
            )?);
        }
        Ok(events)
    }
}

impl std::fmt::Debug for SceneWatcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SceneWatcher({:?}, {} cameras)", self.model, self.cameras)
    }
}
