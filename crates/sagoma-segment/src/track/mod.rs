//! Following people from mask to mask.

mod extent;
mod figures;
mod group;
mod person;

use sagoma_core::{Mask, Silhouette, Timestamp};
use serde::{Deserialize, Serialize};

use self::figures::{Figures, LIMB_SHARE};
use self::group::Group;
use self::person::Person;
use crate::Error;
use crate::clock::Clock;
use crate::layout::{least_area, usual_area};

/// The most people followed at once.
const MOST_PEOPLE: usize = 64;
/// Someone is waited for no more than this many times as long as they have been seen.
const PATIENCE: f32 = 3.0;
/// How far outside their expected box a person may be found, in body lengths for each second
/// between frames. It covers a runner whose speed is not known yet.
const REACH: f32 = 3.0;
/// A person with this much of their expected box in another's figure has joined them.
const JOINED_SHARE: f32 = 0.5;

/// A newcomer under this share of the largest person's area is listed only once they have travelled.
const MINOR_SHARE: f32 = 0.15;
/// The largest area fades over about this many seconds.
const LARGEST_SECONDS: f32 = 3.0;
/// A blob under this share of the smallest person is speckle, even beside a body.
const SPECKLE_SHARE: f32 = 0.1;

/// The settings of a [`Tracker`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrackerSettings {
    /// The least area of a new person, as a share of the frame. At the default or below, a
    /// smaller figure of 30 pixels or more counts too, if it stands upright and moves.
    pub smallest_size: f32,
    /// How long a person can be out of sight and keep their id.
    pub hidden_seconds: f32,
}

impl Default for TrackerSettings {
    fn default() -> Self {
        Self { smallest_size: 0.0015, hidden_seconds: 0.7 }
    }
}

/// One person, or one group of people who touch, in the current frame.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Track {
    /// The same for as long as the track lasts, and never used again. The first is 1.
    pub id: u64,
    /// All its pixels. Empty while the person is hidden or in a group.
    pub silhouette: Silhouette,
    /// The ids of the people in a group, in order. Empty for a person.
    pub members: Vec<u64>,
}

/// Gives each person in a run of masks an id that lasts through fragmentation, brief hiding and
/// meetings.
///
/// People who touch become a group with an id of its own. Their tracks stay listed, empty, and go
/// on when they part. A newcomer is listed once they move, or from their second frame if they stand
/// upright. Someone who reappears far from where they were gets a new id.
///
/// ```
/// use sagoma_segment::{Mask, Size, Timestamp};
/// use sagoma_segment::{Tracker, TrackerSettings};
///
/// let mut tracker = Tracker::new(TrackerSettings::default())?;
/// for step in 0..20 {
///     // A walker, cut in two at the waist.
///     let is_body = |x, y| (step..step + 10).contains(&x) && (10..50).contains(&y) && y != 30;
///     let mask = Mask::from_fn(Size::new(80, 60), is_body);
///     let tracks = tracker.update(&mask, Timestamp::of_frame(step, 25.0));
///     assert_eq!((tracks.len(), tracks[0].id, tracks[0].silhouette.area()), (1, 1, 390));
/// }
/// # Ok::<(), sagoma_segment::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Tracker {
    settings: TrackerSettings,
    clock: Clock,
    last_id: u64,
    /// Whoever is in the first mask is reported at once, and anyone later in their second frame.
    has_begun: bool,
    /// The area of the largest person of late.
    largest: f32,
    people: Vec<Person>,
    groups: Vec<Group>,
    figures: Figures,
    /// Possible matches: how doubtful the person is, the cost, the person, the figure.
    pairs: Vec<(u8, f32, usize, usize)>,
    tracks: Vec<Track>,
    /// Tracks of earlier frames, kept for their memory.
    spare: Vec<Track>,
}

impl Tracker {
    /// A tracker that has seen nobody.
    pub fn new(settings: TrackerSettings) -> Result<Self, Error> {
        Error::check_setting("smallest_size", settings.smallest_size, 0.0..=1.0)?;
        Error::check_setting("hidden_seconds", settings.hidden_seconds, 0.0..=3600.0)?;
        Ok(Self { settings, ..Self::default() })
    }

    /// The settings.
    pub fn settings(&self) -> &TrackerSettings {
        &self.settings
    }

    /// Ends all tracks. Their ids are not used again.
    pub fn reset(&mut self) {
        *self = Self { settings: self.settings, last_id: self.last_id, ..Self::default() };
    }

    /// Takes the next mask and lists the tracks in order of id. One that is no longer listed has
    /// ended.
    pub fn update(&mut self, mask: &Mask, time: Timestamp) -> &[Track] {
        let seconds = self.clock.advance(time);
        let least_area = least_area(
            self.settings.smallest_size,
            TrackerSettings::default().smallest_size,
            mask.size(),
        );
        let usual_area = usual_area(self.settings.smallest_size, mask.size()).max(least_area);
        self.spare.append(&mut self.tracks);
        self.people.iter_mut().for_each(|person| person.coast(seconds));
        self.figures.gather(mask, least_area.min(SPECKLE_SHARE * usual_area), &self.people);
        let figures = self.figures.list.iter();
        let areas =
            figures.filter(|figure| figure.is_known() || !self.has_begun).map(|figure| figure.area);
        self.largest = areas.fold(self.largest * (-seconds / LARGEST_SECONDS).exp(), f32::max);
        self.match_people(seconds);
        self.join_neighbours();
        for figure in 0..self.figures.list.len() {
            self.report(figure, [least_area, usual_area], seconds);
        }
        self.report_unseen(seconds);
        self.has_begun = true;
        self.tracks.sort_unstable_by_key(|track| track.id);
        &self.tracks
    }

    /// Pairs people with figures one to one, the best fits first.
    fn match_people(&mut self, seconds: f32) {
        self.pairs.clear();
        for (index, person) in self.people.iter_mut().enumerate() {
            person.figure = None;
            let (expected, is_doubtful) = (
                person.extent,
                u8::from(person.hidden > 0.0 || !person.is_whole()) + u8::from(person.id.is_none()),
            );
            let reach = (REACH * seconds).min(1.0) * expected.length();
            for (figure, found) in self.figures.list.iter().enumerate() {
                let is_scrap =
                    person.group.is_some() && found.area < LIMB_SHARE * person.usual_area;
                let known = if person.is_whole() { expected } else { person.envelope };
                if known.gap(found.extent()) < reach && !is_scrap {
                    let cost = expected.mismatch(found.extent()) / expected.length();
                    self.pairs.push((is_doubtful, cost, index, figure));
                }
            }
        }
        self.pairs
            .sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
        for &(_, _, index, figure) in &self.pairs {
            let is_free = || self.people.iter().all(|person| person.figure != Some(figure));
            if self.people[index].figure.is_none() && is_free() {
                self.people[index].figure = Some(figure);
            }
        }
    }

    /// Puts each person who is left over in the figure that has swallowed them. One who was only a
    /// piece of it is forgotten.
    fn join_neighbours(&mut self) {
        let Self { people, groups, figures, .. } = self;
        people.retain_mut(|person| {
            if person.figure.is_some() || person.hidden > 0.0 {
                return true;
            }
            let shares = figures.list.iter().map(|figure| person.extent.share_in(figure.extent()));
            let best = shares.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            person.figure = best.filter(|best| best.1 > JOINED_SHARE).map(|best| best.0);
            let group = groups.iter().find(|group| Some(group.id) == person.group);
            person.figure.is_none() || !group.is_some_and(Group::is_one_person)
        });
    }

    /// Of those who share a figure, forgets any who were only pieces of another, or carried by them.
    fn merge_pieces(&mut self, figure: usize) {
        let inside = || self.people.iter().filter(|person| person.figure == Some(figure));
        let largest = inside().map(|person| person.peak_area).fold(0.0, f32::max);
        let is_large = |person: &Person| person.peak_area >= LIMB_SHARE * largest;
        let rank = |person: &Person| {
            (!is_large(person) || !person.is_whole(), person.id.is_none(), person.id)
        };
        let Some(first) = inside().map(rank).min() else { return };
        let mut is_first = true;
        self.people.retain(|person| {
            person.figure != Some(figure)
                || !rank(person).0
                || rank(person) == first && std::mem::take(&mut is_first)
        });
    }

    /// Lists the person or the group that one figure shows.
    fn report(&mut self, index: usize, [least_area, usual_area]: [f32; 2], seconds: f32) {
        let (figure, here) = (self.figures.list[index], Some(index));
        self.merge_pieces(index);
        if self.people.iter().all(|person| person.figure != here) {
            // Speckle must leave room for people.
            let room = if figure.area < usual_area { MOST_PEOPLE * 3 / 4 } else { MOST_PEOPLE };
            if figure.area < least_area || self.people.len() >= room {
                return;
            }
            self.people.push(Person::in_figure(index, figure.extent()));
        }

        let mut track = self.blank_track();
        self.figures.trace(index, &mut track.silhouette);
        let mut inside = self.people.iter_mut().filter(|person| person.figure == here);
        if let (Some(person), None) = (inside.next(), inside.next()) {
            let is_repeated = person.seen > 0.0;
            person.observe(&track.silhouette, seconds);
            let is_small = figure.area < usual_area;
            let is_certain = if figure.area < MINOR_SHARE * self.largest {
                person.has_travelled && (!is_small || person.has_stood())
            } else if is_small {
                person.has_moved && person.has_stood()
            } else {
                !self.has_begun || is_repeated && (person.has_moved || figure.is_upright())
            };
            if person.id.is_none() && !is_certain {
                return self.spare.push(track);
            }
            track.id = *person.id.get_or_insert_with(|| next_id(&mut self.last_id));
            return self.tracks.push(track);
        }

        for person in self.people.iter_mut().filter(|person| person.figure == here) {
            track.members.push(*person.id.get_or_insert_with(|| next_id(&mut self.last_id)));
        }
        track.members.sort_unstable();
        let known = self.groups.iter().position(|group| group.members == track.members);
        let group = known.unwrap_or_else(|| {
            self.groups.push(Group::new(next_id(&mut self.last_id), track.members.clone()));
            self.groups.len() - 1
        });
        track.id = self.groups[group].id;
        for person in self.people.iter_mut().filter(|person| person.figure == here) {
            person.lose_sight();
            (person.group, person.hidden) = (Some(track.id), 0.0);
        }
        self.groups[group].place(&figure, &mut self.people, seconds);
        self.tracks.push(track);
    }

    /// Lists those who are hidden or in a group, and ends what has been gone too long.
    fn report_unseen(&mut self, seconds: f32) {
        for person in self.people.iter_mut().filter(|person| person.figure.is_none()) {
            person.lose_sight();
            (person.hidden, person.group) = (person.hidden + seconds, None);
        }
        self.people.retain(|person| {
            let patience = self.settings.hidden_seconds.min(PATIENCE * person.seen);
            person.hidden <= if person.id.is_some() { patience } else { 0.0 }
        });
        self.groups.retain(|group| self.tracks.iter().any(|track| track.id == group.id));
        for index in 0..self.people.len() {
            let person = &self.people[index];
            if let Some(id) = person.id.filter(|_| person.hidden > 0.0 || person.group.is_some()) {
                let track = Track { id, ..self.blank_track() };
                self.tracks.push(track);
            }
        }
    }

    fn blank_track(&mut self) -> Track {
        let mut track = self.spare.pop().unwrap_or_default();
        track.silhouette.assign([]);
        track.members.clear();
        track
    }
}

fn next_id(last: &mut u64) -> u64 {
    *last += 1;
    *last
}
