//! The tracker on scripted scenes. People are bars of a grey level of their own, and a stand-in for
//! the networks finds the bar that is nearest to the middle of a region.

use sagoma_core::{PixelFormat, Point, Skeleton};

use super::*;
use crate::region::distance;

const SIZE: Size = Size::new(320, 120);
const PEOPLE: [u8; 2] = [120, 240];
const PET: u8 = 60;

#[derive(Debug)]
struct Bars {
    shows_faces: bool,
}

fn poses(frame: &Frame<'_>) -> impl Iterator<Item = Pose> {
    let row = frame.row(60);
    PEOPLE.into_iter().filter_map(move |level| {
        let left = row.iter().position(|&other| other == level)?;
        let right = row.iter().rposition(|&other| other == level)? + 1;
        let bounds = Rect::from_edges(left, 20, right, 100);
        let rows = std::array::from_fn(|joint| [bounds.centre().x, 25.0 + 4.0 * joint as f32, 1.0]);
        let (skeleton, region) = (Skeleton::from_coco(rows), Region::around(bounds));
        Some(Pose {
            presence: 0.95,
            confidence: Some(0.7),
            skeleton,
            bounds,
            silhouette: None,
            region,
        })
    })
}

impl Networks for Bars {
    fn detect(&self, frame: &Frame<'_>) -> Result<Vec<Region>, Error> {
        Ok(poses(frame).filter(|_| self.shows_faces).map(|pose| pose.region).collect())
    }

    fn estimate(&self, frame: &Frame<'_>, region: Region, _: Detail) -> Result<Pose, Error> {
        let gap = |pose: &Pose| distance(pose.region.centre, region.centre);
        let inside = poses(frame).filter(|pose| gap(pose) < 0.3 * region.side);
        Ok(inside.min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or_default())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Cue {
    Faces,
    Proposals,
    /// Proposals in the first second only.
    Fading,
}

/// Plays six seconds at 30 frames a second. `scene` gives each bar's level and left edge, from
/// back to front. The result has each frame's ids and centres.
fn play(cue: Cue, scene: impl Fn(f64) -> Vec<(u8, f64)>) -> (Vec<Vec<(u64, Point)>>, NetworkRuns) {
    let networks = Box::new(Bars { shows_faces: cue == Cue::Faces });
    let mut tracker = PoseTracker::with_networks(networks, PoseSettings::default()).unwrap();
    let frames = Vec::from_iter((0..180).map(|index| {
        let time = Timestamp::of_frame(index, 30.0);
        let (mut frame, mut boxes) = (FrameBuf::new(SIZE, PixelFormat::Grey), Vec::new());
        for (level, left) in scene(time.seconds()) {
            let bar = Rect::new(left as usize, 20, 20, 80);
            (bar.y..bar.bottom()).for_each(|y| frame.row_mut(y)[bar.x..bar.right()].fill(level));
            boxes
                .extend((cue == Cue::Proposals || cue == Cue::Fading && index < 30).then_some(bar));
        }
        let people = tracker.update(&frame.view(), time, &boxes).unwrap();
        people.iter().map(|person| (person.id, person.bounds.centre())).collect()
    }));
    (frames, tracker.runs())
}

#[test]
fn an_unchanged_empty_scene_is_looked_at_once() {
    let (frames, runs) = play(Cue::Faces, |_| vec![]);
    assert!(frames.iter().all(Vec::is_empty));
    assert_eq!(runs, NetworkRuns { detector: 1, joints: 0, masks: 0 });
}

#[test]
fn a_walker_costs_ten_runs_a_second_and_someone_still_one() {
    for (speed, expected) in [(40.0, 58..=62), (0.0, 6..=8)] {
        for cue in [Cue::Faces, Cue::Proposals] {
            let (frames, runs) = play(cue, |seconds| vec![(PEOPLE[0], 10.0 + speed * seconds)]);
            assert!(frames.iter().all(|people| matches!(people[..], [(1, _)])));
            assert!(
                expected.contains(&(runs.joints + runs.masks)) && runs.detector <= 6,
                "{runs:?}"
            );
        }
    }
}

#[test]
fn ids_survive_a_crossing_and_a_meeting() {
    let crossing = |seconds: f64| 20.0 + 43.0 * seconds;
    let meeting = |seconds: f64| 150.0 - 43.0 * ((seconds - 3.0).abs() - 0.4).max(0.0);
    for path in [&crossing as &dyn Fn(f64) -> f64, &meeting] {
        let scene = |seconds| vec![(PEOPLE[0], path(seconds)), (PEOPLE[1], 300.0 - path(seconds))];
        let (frames, _) = play(Cue::Proposals, scene);
        let left_first = frames[0].iter().min_by(|a, b| a.1.x.total_cmp(&b.1.x)).unwrap().0;
        assert_eq!(Vec::from_iter(frames[179].iter().map(|person| person.0)), [1, 2]);
        let (_, end) = frames[179][left_first as usize - 1];
        assert!((f64::from(end.x) - 10.0 - path(5.9)).abs() < 2.0, "{end:?}");
    }
}

#[test]
fn a_pet_is_nobody_and_costs_a_bounded_number_of_runs() {
    for (speed, most) in [(45.0, 96), (0.0, 2)] {
        let (frames, runs) = play(Cue::Proposals, |seconds| vec![(PET, 10.0 + speed * seconds)]);
        assert!(frames.iter().all(Vec::is_empty));
        assert!((1..=most).contains(&runs.joints), "{runs:?}");
    }
}

#[test]
fn a_doubtful_track_without_support_ends() {
    let (frames, _) = play(Cue::Fading, |_| vec![(PEOPLE[0], 50.0)]);
    assert_eq!((frames[90].len(), frames[179].len()), (1, 0));
}

#[test]
fn bad_settings_and_frames_are_refused() {
    let new = |settings| PoseTracker::with_networks(Box::new(Bars { shows_faces: true }), settings);
    assert!(new(PoseSettings { rate: f32::NAN, ..Default::default() }).is_err());
    let mut tracker = new(PoseSettings::default()).unwrap();
    let [wide, tall] =
        [SIZE, Size::new(120, 320)].map(|size| FrameBuf::new(size, PixelFormat::Grey));
    let outside = [Rect::new(300, 100, 900, 900), Rect::new(900, 900, 50, 50)];
    tracker.update(&wide.view(), Timestamp::ZERO.after(1.0), &outside).unwrap();
    assert!(matches!(
        tracker.update(&tall.view(), Timestamp::ZERO.after(2.0), &[]),
        Err(Error::Frame(_))
    ));
    assert!(matches!(
        tracker.update(&wide.view(), Timestamp::ZERO, &[]),
        Err(Error::TimeReversed { .. })
    ));
    tracker.reset();
    assert!(tracker.update(&tall.view(), Timestamp::ZERO, &[]).is_ok());
}
