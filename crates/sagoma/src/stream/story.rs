//! The events of one person or group.

use sagoma_core::Rect;

use super::camera::Followed;
use super::narrator::{Episode, Narrator, Topic};
use super::{Event, Phase};
use crate::head::Reading;
use crate::{Error, Model};

/// Each longer window changes more slowly and costs more, so it is read this many times less often.
const SLOWER: usize = 3;

pub(super) struct Story {
    pub(super) track: u64,
    /// The tracker's id for them, if there is one camera.
    pub(super) follows: Option<u64>,
    narrator: Narrator,
    /// The latest reading of each window, with its length.
    readings: Vec<(f64, Reading)>,
    turn: usize,
    next_reading: f64,
    last_seen: (usize, Rect),
}

impl Story {
    pub(super) fn new(model: &Model, track: u64, follows: Option<u64>, now: f64) -> Self {
        let (narrator, (readings, last_seen)) = (Narrator::new(model, now), Default::default());
        Self { track, follows, narrator, readings, turn: 0, next_reading: now, last_seen }
    }

    /// Moves on to `now`, given the cameras that see them, each with its track.
    pub(super) fn advance(
        &mut self,
        model: &Model,
        now: f64,
        views: &[(usize, &Followed)],
    ) -> Result<Vec<Event>, Error> {
        let mut episodes = Vec::new();
        if let Some(&(camera, first)) = views.first() {
            self.last_seen = (camera, first.bounds);
            if now >= self.next_reading {
                self.read(model, views)?;
                if !self.readings.is_empty() {
                    self.next_reading = now + model.cadence.hop();
                    episodes = self.narrator.hear(now, &self.readings);
                }
            }
        }
        episodes.extend(self.narrator.wait(now));
        Ok(episodes.iter().filter_map(|episode| self.event(model, episode)).collect())
    }

    fn read(&mut self, model: &Model, views: &[(usize, &Followed)]) -> Result<(), Error> {
        let oldest = views.iter().map(|(_, track)| track.age()).fold(0.0, f64::max);
        let earlier = std::mem::take(&mut self.readings);
        self.turn += 1;
        for (rank, &length) in model.cadence.lengths(oldest).iter().enumerate() {
            let due = self.turn.is_multiple_of(SLOWER.pow(rank as u32));
            if let Some(kept) = earlier.get(rank).filter(|_| !due) {
                self.readings.push(kept.clone());
                continue;
            }
            let verdicts =
                views.iter().filter_map(|(_, track)| track.judge(model, length).transpose());
            let verdicts = verdicts.collect::<Result<Vec<_>, _>>()?;
            let reading = model.windows.read(model.fusion, &Vec::from_iter(&verdicts))?;
            self.readings.extend(reading.map(|reading| (length, reading)));
        }
        Ok(())
    }

    /// The start of the action under way.
    pub(super) fn doing(&self, model: &Model) -> Option<Event> {
        self.event(model, &self.narrator.open()?)
    }

    pub(super) fn close(&mut self, model: &Model) -> Option<Event> {
        let episode = self.narrator.close()?;
        self.event(model, &episode)
    }

    /// `None` for an action to ignore.
    fn event(&self, model: &Model, episode: &Episode) -> Option<Event> {
        let action = match episode.topic {
            Topic::Class(class) => Some(model.label(&model.windows, class).name.clone()),
            Topic::Unknown => None,
            Topic::Ignored => return None,
        };
        let (Episode { start, end, confidence, .. }, (camera, bounds)) = (*episode, self.last_seen);
        let phase = if end.is_some() { Phase::End } else { Phase::Start };
        Some(Event { phase, track: self.track, action, start, end, confidence, bounds, camera })
    }
}
