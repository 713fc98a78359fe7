//! The half of a watcher that turns one camera's frames into scores.

use sagoma_core::{Detection, Frame, Mask, Rect, Sighting, Skeleton, Timed, Timestamp};
use sagoma_fuse::Cues;
use sagoma_represent::PoseSample;

use super::message::MOST_POSES;
use super::{CameraScores, TrackScores, cues};
use crate::domain::Shift;
use crate::features::Scorer;
use crate::method::Verdict;
use crate::tracks::{TrackBuffer, TrackState, Tracks};
use crate::vision::{CropScaler, PersonFinder, SceneEstimator};
use crate::{Error, Footage, MAX_PEOPLE, Model, Origin};

/// Each longer window changes more slowly and costs more, so it is judged this many times less
/// often.
const SLOWER: usize = 3;
/// The seconds over which a person's movement is measured for matching.
const MOVEMENT_SECONDS: f64 = 0.21;
/// Someone with more than this share of their box in another's is occluded.
const OCCLUDED: f32 = 0.05;
/// The least seconds between the poses that repetitions are counted from.
const POSE_STEP: f64 = 0.035;

/// Finds the people in one camera's frames, and scores them about eight times a second. A
/// [`SceneWatcher`](super::SceneWatcher) turns the scores into events.
pub struct CameraWatcher {
    model: Model,
    camera: usize,
    finder: PersonFinder,
    /// Made at the first frame.
    scaler: Option<CropScaler>,
    tracks: Tracks<ScoredTrack>,
    scene: SceneEstimator,
    shift: Shift,
    last_scored: Option<Timestamp>,
}

struct ScoredTrack {
    scorer: Box<dyn Scorer>,
    /// The latest on each window.
    verdicts: Vec<Verdict>,
    /// How often they have been judged.
    turns: usize,
    /// Those that have not been sent, and the time of the latest.
    poses: Vec<Timed<PoseSample>>,
    last_pose: Option<Timestamp>,
    /// The latest that were sent.
    bounds: Rect,
    cues: Cues,
    /// When their box last overlapped someone else's.
    last_overlap: Option<Timestamp>,
}

impl TrackBuffer for ScoredTrack {
    fn observe(&mut self, time: Timestamp, sighting: &Sighting<'_>, skeletons: &[Skeleton]) {
        self.scorer.observe(time, sighting, skeletons);
        if self.poses.len() < MOST_POSES
            && self.last_pose.is_none_or(|last| time.seconds_since(last) >= POSE_STEP)
            && let Some(value) = PoseSample::new(sighting.silhouette, skeletons)
            && value.is_sound()
        {
            self.last_pose = Some(time);
            self.poses.push(Timed { time, value });
        }
    }

    fn forget_before(&mut self, time: Timestamp) {
        self.scorer.forget_before(time);
    }
}

impl Model {
    /// The half of a watcher for one camera. Its number only goes to [`Vision::detector`].
    ///
    /// [`Vision::detector`]: crate::Vision::detector
    pub fn camera_watcher(&self, camera: usize) -> Result<CameraWatcher, Error> {
        self.check(1)?;
        let detector = self.vision.detector_at(Origin::Camera(camera))?;
        Ok(CameraWatcher::new(
            self,
            camera,
            PersonFinder::new(&self.vision, detector, self.domain.shapes()),
        ))
    }

    /// All the scores of a clip that is watched as a camera, and the seconds that it lasts.
    pub(crate) fn score_stream(
        &self,
        footage: &dyn Footage,
    ) -> Result<(Vec<CameraScores>, f64), Error> {
        let finder = PersonFinder::new(
            &self.vision,
            self.vision.detector_for(footage)?,
            self.domain.shapes(),
        );
        let (mut camera, mut scores, mut last) =
            (CameraWatcher::new(self, 0, finder), Vec::new(), None);
        let played = footage.play(&mut |frame, time| {
            last = Some(time);
            camera.push(frame, time).map(|new| scores.extend(new))
        });
        played.map_err(|error| error.in_clip(&footage.name()))?;
        let (first, last) =
            scores.first().zip(last).ok_or_else(|| Error::NoFrames { clip: footage.name() })?;
        let seconds = last.seconds_since(first.time);
        Ok((scores, seconds))
    }
}

impl CameraWatcher {
    fn new(model: &Model, camera: usize, finder: PersonFinder) -> Self {
        let (tracks, (scene, shift)) = (Tracks::new(model.cadence.longest()), Default::default());
        Self {
            model: model.clone(),
            camera,
            scaler: None,
            finder,
            tracks,
            scene,
            shift,
            last_scored: None,
        }
    }

    /// Takes the next frame, and gives scores when they are due, even if nobody is in view.
    ///
    /// A frame of another size than the last, or of an earlier time, is refused until a
    /// [reset](Self::reset).
    pub fn push(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
    ) -> Result<Option<CameraScores>, Error> {
        let mut scaler = self.scaler.take().unwrap_or_else(|| self.finder.crop_scaler());
        let frame = scaler.fit(frame);
        let scores = self.finder.push(&frame, time, None).and_then(|()| self.score(&frame, time));
        self.scaler = Some(scaler);
        scores
    }

    /// The same, with the people that your own detector found in the frame.
    pub fn push_people(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        people: &[Detection],
    ) -> Result<Option<CameraScores>, Error> {
        self.finder.push(frame, time, Some(people))?;
        self.score(frame, time)
    }

    /// Forgets the scene, its people and the clock.
    pub fn reset(&mut self) -> Result<(), Error> {
        self.finder.reset(self.model.vision.detector_at(Origin::Camera(self.camera))?);
        self.tracks = Tracks::new(self.model.cadence.longest());
        (self.scene, self.scaler, self.last_scored) = Default::default();
        Ok(())
    }

    /// The people in the latest frame.
    pub fn people(&self) -> &[Detection] {
        self.finder.people()
    }

    /// The foreground of the latest frame.
    pub fn mask(&self) -> &Mask {
        self.finder.mask()
    }

    fn score(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Option<CameraScores>, Error> {
        let Self { model, finder, tracks, .. } = self;
        if self.scene.push(finder.frames().latest(), time) {
            self.shift = model.shift(finder.input(), &self.scene.signature(finder.input()));
        }
        let newcomer = || ScoredTrack {
            scorer: model.windows.scorer(),
            verdicts: Vec::new(),
            turns: 0,
            poses: Vec::new(),
            last_pose: None,
            bounds: Rect::default(),
            cues: Cues::default(),
            last_overlap: None,
        };
        tracks.update(finder.people(), finder.frames(), time, newcomer);

        let due =
            self.last_scored.is_none_or(|last| time.seconds_since(last) >= model.cadence.hop());
        let mut unjudged = |id| tracks.ready(id).is_some_and(|track| track.buffer.turns == 0);
        if !due && !finder.people().iter().any(|person| unjudged(person.id)) {
            return Ok(None);
        }
        self.last_scored = Some(time);
        let mut scores = CameraScores { time, tracks: Vec::new() };
        for Detection { id, bounds, silhouette, .. } in finder.people() {
            let Some((track, silhouette)) = tracks.ready(*id).zip(silhouette.as_ref()) else {
                continue;
            };
            // Someone else's pixels make a window as strange as a new scene does.
            let overlaps = |other: &Detection| {
                other.id != *id
                    && other.bounds.intersection(*bounds).area() as f32
                        > OCCLUDED * bounds.area() as f32
            };
            if finder.people().iter().any(overlaps) {
                track.buffer.last_overlap = Some(time);
            }
            let is_occluded =
                track.buffer.last_overlap >= Some(time.after(-model.cadence.longest()));
            let verdicts =
                judge(track, model, if is_occluded { self.shift.lenient() } else { self.shift })?;
            if !verdicts.is_empty() {
                let movement = cues::movement(track.recent(MOVEMENT_SECONDS));
                track.buffer.cues = Cues { movement, colour: cues::colour(frame, silhouette) };
                track.buffer.bounds = *bounds;
                scores.tracks.push(report(*id, track, verdicts));
            }
        }
        // A recogniser may learn something from a person's being lost, as in the middle of a fall.
        for (id, track) in tracks.lost(time).take(MAX_PEOPLE.saturating_sub(scores.tracks.len())) {
            if track.buffer.turns > 0 && track.buffer.scorer.observe_absence(time) {
                let verdicts = judge(track, model, self.shift)?;
                scores.tracks.extend((!verdicts.is_empty()).then(|| report(id, track, verdicts)));
            }
        }
        Ok(Some(scores))
    }
}

fn report(id: u64, track: &mut TrackState<ScoredTrack>, verdicts: Vec<Verdict>) -> TrackScores {
    let (age, ScoredTrack { bounds, cues, poses, .. }) = (track.age() as f32, &mut track.buffer);
    let poses = std::mem::take(poses);
    TrackScores { id, bounds: *bounds, age, verdicts, cues: cues.clone(), poses }
}

/// Renews the verdicts that are due, and gives them all.
fn judge(
    track: &mut TrackState<ScoredTrack>,
    model: &Model,
    shift: Shift,
) -> Result<Vec<Verdict>, Error> {
    let mut earlier = std::mem::take(&mut track.buffer.verdicts).into_iter();
    track.buffer.turns += 1;
    for (rank, &length) in model.cadence.lengths(track.age()).iter().enumerate() {
        let due = track.buffer.turns.is_multiple_of(SLOWER.pow(rank as u32));
        let verdict = match earlier.next() {
            Some(kept) if !due => Some(kept),
            _ => track.buffer.scorer.judge(track.window_start(length), shift)?,
        };
        track.buffer.verdicts.extend(verdict);
    }
    Ok(track.buffer.verdicts.clone())
}

impl std::fmt::Debug for CameraWatcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "CameraWatcher({:?}, camera {})", self.model, self.camera)
    }
}
