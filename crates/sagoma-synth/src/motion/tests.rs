use sagoma_core::Joint;

use super::*;
use crate::{Figure, Vector, body};

const SEEDS: u64 = 40;

/// The joints of a figure of unit height.
fn joints(motion: &Motion, seconds: f64) -> [Vector; 17] {
    let figure = Figure { height: 1.0, ..Figure::from_seed(0) };
    body::build(&figure, &motion.state(seconds), &mut Vec::new())
}

/// For each seed, the height of a joint through the activity's interval.
fn heights(activity: Activity, joint: Joint) -> impl Iterator<Item = Vec<f32>> {
    (0..SEEDS).map(move |seed| {
        let motion = Motion::new(activity, seed);
        let interval = motion.intervals().iter().find(|i| i.activity == activity).unwrap();
        let times = (0..=100)
            .map(|step| interval.start + f64::from(step) / 100.0 * (interval.end - interval.start));
        times.map(|time| joints(&motion, time)[joint as usize].y).collect()
    })
}

fn range(values: &[f32]) -> f32 {
    values.iter().fold(f32::MIN, |a, &b| a.max(b)) - values.iter().fold(f32::MAX, |a, &b| a.min(b))
}

#[test]
fn each_activity_moves_the_body_as_its_name_says() {
    use {Activity::*, Joint::*};
    // A fall may end on all fours, with the hips a little over a third of the height up.
    for (seed, y) in heights(Fall, LeftHip).enumerate() {
        assert!(y[100] < 0.4 && y[100] < y[0], "{seed}: from {} to {}", y[0], y[100]);
    }
    assert!(heights(SitDown, LeftHip).all(|y| y[0] - y[100] > 0.1));
    assert!(heights(StandUp, LeftHip).all(|y| y[100] - y[0] > 0.1));
    assert!(heights(LieDown, Nose).all(|y| y[100] < y[0]));
    for activity in [Bend, Squat, Lunge, PullUp, PushUp] {
        assert!(heights(activity, LeftShoulder).all(|y| range(&y) > 0.07), "{activity}");
    }
    assert!(heights(PullUp, LeftWrist).all(|y| range(&y) < 0.06));
    assert!(heights(JumpingJack, LeftWrist).all(|y| range(&y) > 0.3));
}

#[test]
fn motions_are_seeded_continuous_and_above_the_floor() {
    for (activity, seed) in Activity::ALL.into_iter().flat_map(|a| (0..8).map(move |s| (a, s))) {
        let motion = Motion::new(activity, seed);
        assert_eq!(motion, Motion::new(activity, seed));
        assert_ne!(motion, Motion::new(activity, seed + 1));
        assert!(motion.intervals().windows(2).all(|pair| pair[0].end <= pair[1].start));
        let times = (0..(motion.duration() * 50.0) as u32).map(|step| f64::from(step) / 50.0);
        let frames = Vec::from_iter(times.map(|time| joints(&motion, time)));
        for [before, after] in frames.array_windows() {
            let hip = Joint::LeftHip as usize;
            assert!((after[hip] - before[hip]).norm() < 0.08, "{activity} {seed}");
            assert!(after.iter().all(|joint| joint.y > -0.02), "{activity} {seed}");
        }
    }
}

#[test]
fn a_motion_repeats_as_often_as_asked() {
    for count in [0, 1, 7] {
        let motion = Motion::repeated(Activity::JumpingJack, count, 3);
        let times = (0..(motion.duration() * 25.0) as u32).map(|step| f64::from(step) / 25.0);
        let raised = Vec::from_iter(
            times.map(|time| joints(&motion, time)[Joint::LeftWrist as usize].y > 0.85),
        );
        assert_eq!(raised.windows(2).filter(|pair| pair == &[false, true]).count(), count as usize);
    }
}
