//! Following everyone in a video with few runs of the networks.
//!
//! The tracker works in rounds, about twelve a second. A round
//!
//! 1. estimates each known person's pose where they are expected, unless their pixels have not
//!    changed;
//! 2. looks for others, in proposed boxes that nobody explains and now and then with the detector;
//! 3. gives each pose to the track that it fits best, by place and by the colours of the clothes.

mod change;
mod person;
mod proposals;
#[cfg(test)]
mod tests;

use sagoma_core::{Detection, Detector, Frame, FrameBuf, Rect, Size, Timestamp};
use serde::{Deserialize, Serialize};

use self::change::Thumbnail;
use self::person::{Appearance, Person};
use self::proposals::{FOLLOWING, Proposals, SEARCHING};
use crate::estimator::{PRESENT, search};
use crate::{Detail, Error, Pose, PoseEstimator, Region};

/// A round may come this share of its interval early, so that 12 a second takes every other frame
/// of 25.
const EARLY: f64 = 0.06;
/// Seconds between runs of the detector on a changing scene, while nobody is followed and while
/// somebody is.
const DETECTOR_SECONDS: [f64; 2] = [0.3, 1.0];
/// The gain in confidence for which a followed pose is given up for one that is turned another way.
const CLEARLY_BETTER: f32 = 0.08;
/// Cells along each side of the thumbnail that shows whether the scene has changed.
const SCENE_CELLS: usize = 48;

/// The settings of a [`PoseTracker`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PoseSettings {
    /// About how many times a second the pose of someone who moves is estimated.
    pub rate: f32,
    /// Whether people get masks.
    pub detail: Detail,
    /// The most people followed at once.
    pub most_people: usize,
    /// How long a person can be out of sight and keep their id.
    pub hidden_seconds: f32,
}

impl Default for PoseSettings {
    fn default() -> Self {
        Self { rate: 12.0, detail: Detail::Joints, most_people: 8, hidden_seconds: 2.0 }
    }
}

impl PoseSettings {
    /// The least seconds between two estimates of one person.
    pub fn interval(&self) -> f64 {
        (1.0 - EARLY) / f64::from(self.rate)
    }

    /// Refuses a setting that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let ranges = [
            ("rate", f64::from(self.rate), 1.0..=1000.0, "from 1 to 1000"),
            ("most_people", self.most_people as f64, 1.0..=64.0, "from 1 to 64"),
            ("hidden_seconds", self.hidden_seconds.into(), 0.0..=60.0, "from 0 to 60"),
        ];
        match ranges.into_iter().find(|(_, value, range, _)| !range.contains(value)) {
            Some((name, value, _, expected)) => Err(Error::Setting { name, expected, value }),
            None => Ok(()),
        }
    }
}

/// How often a tracker has run each network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NetworkRuns {
    /// The detector.
    pub detector: u64,
    /// The landmark network, for joints alone.
    pub joints: u64,
    /// The landmark network, with a mask.
    pub masks: u64,
}

/// What the tracker needs of the networks. Its tests put a scripted scene in their place.
trait Networks: Send + Sync + std::fmt::Debug {
    fn detect(&self, frame: &Frame<'_>) -> Result<Vec<Region>, Error>;
    fn estimate(&self, frame: &Frame<'_>, region: Region, detail: Detail) -> Result<Pose, Error>;
}

impl Networks for PoseEstimator {
    fn detect(&self, frame: &Frame<'_>) -> Result<Vec<Region>, Error> {
        self.detect(frame)
    }

    fn estimate(&self, frame: &Frame<'_>, region: Region, detail: Detail) -> Result<Pose, Error> {
        self.estimate(frame, region, detail)
    }
}

/// The networks, and a count of their runs.
#[derive(Debug)]
struct Counted {
    networks: Box<dyn Networks>,
    runs: NetworkRuns,
}

impl Counted {
    fn estimate(
        &mut self,
        frame: &Frame<'_>,
        region: Region,
        detail: Detail,
    ) -> Result<Pose, Error> {
        *if detail == Detail::Masks { &mut self.runs.masks } else { &mut self.runs.joints } += 1;
        self.networks.estimate(frame, region, detail)
    }
}

/// Finds the people in the frames of one clip or camera, and gives each a lasting id.
///
/// It runs the landmark network about [`rate`](PoseSettings::rate) times a second on someone who
/// moves and once a second on someone who does not. An empty scene that does not change costs no
/// run at all. See the [crate's example](crate).
#[derive(Debug)]
pub struct PoseTracker {
    networks: Counted,
    settings: PoseSettings,
    last_id: u64,
    scene: Scene,
}

/// All that a reset forgets.
#[derive(Debug, Default)]
struct Scene {
    /// The time and the size of the frame of the latest round.
    round: Option<(Timestamp, Size)>,
    /// When the detector last ran, and what it saw.
    detected: Option<(Timestamp, Thumbnail)>,
    /// What it found then.
    faces: Vec<Region>,
    people: Vec<Person>,
    proposals: Proposals,
    detections: Vec<Detection>,
}

impl PoseTracker {
    /// A tracker that has seen nobody.
    pub fn new(estimator: PoseEstimator, settings: PoseSettings) -> Result<Self, Error> {
        Self::with_networks(Box::new(estimator), settings)
    }

    fn with_networks(networks: Box<dyn Networks>, settings: PoseSettings) -> Result<Self, Error> {
        settings.check()?;
        let networks = Counted { networks, runs: NetworkRuns::default() };
        Ok(Self { networks, settings, last_id: 0, scene: Scene::default() })
    }

    /// Ends all tracks, so that frames of another size or time can follow. No id is used again.
    pub fn reset(&mut self) {
        self.scene = Scene::default();
    }

    /// How often each network has run.
    pub fn runs(&self) -> NetworkRuns {
        self.networks.runs
    }

    /// Whether [`update`](Self::update) would look at a frame of this time. For any other it
    /// repeats its last answer.
    pub fn is_due(&self, time: Timestamp) -> bool {
        let interval = self.settings.interval();
        self.scene.round.is_none_or(|(last, _)| time.seconds_since(last) >= interval)
    }

    /// The people in view, in order of id, each with one skeleton. The first id is 1.
    ///
    /// `proposals` are boxes that may hold someone, such as those of foreground blobs. Without
    /// them, only people whose faces the detector can make out are found.
    pub fn update(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        proposals: &[Rect],
    ) -> Result<&[Detection], Error> {
        if let Some((previous, expected)) = self.scene.round {
            if frame.size() != expected {
                return Err(
                    sagoma_core::Error::SizeMismatch { expected, found: frame.size() }.into()
                );
            } else if time < previous {
                return Err(Error::TimeReversed { time, previous });
            }
        }
        if self.is_due(time) && frame.size().area() > 0 {
            self.scene.round = Some((time, frame.size()));
            let mut buffer = FrameBuf::default();
            let frame = &frame.packed(&mut buffer);
            let whole = Rect::from(frame.size());
            let proposals =
                Vec::from_iter(proposals.iter().map(|bounds| bounds.intersection(whole)));
            let mut poses = self.follow(frame, time)?;
            self.run_detector(frame, time, &mut poses)?;
            self.try_proposals(frame, time, &proposals, &mut poses)?;
            self.assign(frame, time, poses);
            self.scene.people.retain_mut(|person| {
                person.find_support(time, &proposals, &self.scene.faces);
                person.is_alive(time, self.settings.hidden_seconds)
            });
            let seen = self.scene.people.iter().filter(|person| person.seen == time);
            self.scene.detections =
                seen.map(|person| person.pose.to_detection(person.id)).collect();
        }
        Ok(&self.scene.detections)
    }

    /// The poses of known people. Where two tracks land on one person, there is one pose.
    fn follow(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Vec<Pose>, Error> {
        let (mut poses, detail) = (Vec::<Pose>::new(), self.settings.detail);
        let mut estimate = |region, detail| self.networks.estimate(frame, region, detail);
        let (mut followed, mut lost) = (Vec::new(), Vec::new());
        for person in &mut self.scene.people {
            let expected = person.expected_region(time);
            if !person.is_in_view {
                lost.extend(person.takes_another_look(time).then_some(vec![expected]));
                continue;
            }
            if person.is_still(frame, time) {
                followed.push(person.pose.clone());
                continue;
            }
            let mut pose = estimate(expected, detail)?;
            if pose.presence < PRESENT {
                lost.push(Region::guesses(person.pose.bounds));
                continue;
            }
            if person.doubts(&pose, time) {
                let turned = search(&pose.region.turned(), &[], detail, &mut estimate)?;
                let better = pose.confidence.map(|confidence| confidence + CLEARLY_BETTER);
                pose = turned.filter(|turned| turned.confidence > better).unwrap_or(pose);
            }
            followed.push(pose);
        }
        followed
            .sort_by(|a, b| b.confidence.unwrap_or(0.0).total_cmp(&a.confidence.unwrap_or(0.0)));
        for pose in followed {
            if !poses.iter().any(|other| pose.coincides_with(other)) {
                poses.push(pose);
            }
        }
        for guesses in lost {
            let found = search(&guesses, &poses, detail, &mut estimate)?;
            poses.extend(found);
        }
        Ok(poses)
    }

    /// Adds the people whom the detector finds, if it is due and the scene has changed.
    fn run_detector(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        poses: &mut Vec<Pose>,
    ) -> Result<(), Error> {
        let last = self.scene.detected.as_ref();
        let interval = DETECTOR_SECONDS[usize::from(!poses.is_empty())];
        if last.is_some_and(|(last, _)| time.seconds_since(*last) < interval) {
            return Ok(());
        }
        let thumbnail = Thumbnail::new(frame, frame.size().into(), SCENE_CELLS);
        if last.is_some_and(|(_, last)| !thumbnail.differs_from(last)) {
            return Ok(());
        }
        self.scene.detected = Some((time, thumbnail));
        self.networks.runs.detector += 1;
        let regions = self.networks.networks.detect(frame)?;
        for &region in &regions {
            if !poses.iter().any(|pose| person::is_same_place(pose.region, region)) {
                self.look(frame, &[region], poses)?;
            }
        }
        self.scene.faces = regions;
        Ok(())
    }

    fn try_proposals(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        proposals: &[Rect],
        poses: &mut Vec<Pose>,
    ) -> Result<(), Error> {
        let is_anyone_missing = poses.len() < self.scene.people.len().max(1);
        self.scene
            .proposals
            .begin_round(time, if is_anyone_missing { SEARCHING } else { FOLLOWING });
        while let Some(bounds) = self.scene.proposals.next(frame, time, proposals, poses) {
            let before = self.networks.runs.joints;
            if !self.look(frame, &Region::guesses(bounds), poses)? {
                self.scene.proposals.reject(
                    frame,
                    time,
                    bounds,
                    self.networks.runs.joints - before,
                );
            }
        }
        Ok(())
    }

    /// Adds a new person if there is room for one and a guess finds one, and says whether it did.
    fn look(
        &mut self,
        frame: &Frame<'_>,
        guesses: &[Region],
        poses: &mut Vec<Pose>,
    ) -> Result<bool, Error> {
        if poses.len() >= self.settings.most_people {
            return Ok(false);
        }
        let estimate = |region, detail| self.networks.estimate(frame, region, detail);
        let found = search(guesses, poses, self.settings.detail, estimate)?;
        Ok(found.map(|pose| poses.push(pose)).is_some())
    }

    /// Pairs poses with tracks, the best fits first. A pose that is left over starts a track.
    fn assign(&mut self, frame: &Frame<'_>, time: Timestamp, poses: Vec<Pose>) {
        let people = &mut self.scene.people;
        let looks = Vec::from_iter(poses.iter().map(|pose| Appearance::of(frame, &pose.skeleton)));
        let mut pairs = Vec::new();
        for (track, person) in people.iter_mut().enumerate() {
            let costs = poses.iter().zip(&looks).map(|(pose, look)| person.cost(time, pose, look));
            pairs.extend(costs.enumerate().filter_map(|(pose, cost)| Some((cost?, track, pose))));
            person.is_in_view = false;
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut free = Vec::from_iter(poses.into_iter().zip(looks).map(Some));
        for (_, track, pose) in pairs {
            if let Some((pose, look)) = free[pose].take_if(|_| !people[track].is_in_view) {
                people[track].observe(frame, time, pose, look);
            }
        }
        for (pose, look) in free.into_iter().flatten() {
            self.last_id += 1;
            people.push(Person::new(self.last_id, frame, time, pose, look));
        }
    }
}

impl Detector for PoseTracker {
    type Error = Error;

    /// [`update`](Self::update), with no proposals.
    fn detect(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Vec<Detection>, Error> {
        self.update(frame, time, &[]).map(<[_]>::to_vec)
    }
}
