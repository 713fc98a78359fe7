use std::f64::consts::TAU;

use proptest::prelude::*;
use sagoma_core::{Run, Silhouette, Size, Skeleton, strategies};

use super::*;

/// A bar whose top sinks by `depth` of 40 pixels.
fn bar(depth: f64) -> PoseSample {
    let rows = (10.0 + 40.0 * depth) as usize..110;
    PoseSample::from_silhouette(&Silhouette::from_iter(rows.map(|y| Run::new(y, 40..60)))).unwrap()
}

/// Someone whose knees and upper body sink by `depth`.
fn squatter(depth: f64) -> PoseSample {
    let rows = [10, 8, 8, 9, 9, 20, 20, 36, 36, 50, 50, 50, 50, 73, 73, 96, 96];
    let row = |joint: usize| {
        let sunk = depth as f32 * [30.0, 6.0, 0.0][joint.saturating_sub(11) / 2];
        [50.0 + 8.0 * (joint % 2) as f32, rows[joint] as f32 + sunk, 1.0]
    };
    PoseSample::from_skeleton(&Skeleton::from_coco(std::array::from_fn(row))).unwrap()
}

/// A counter that has seen each cycle, given as its length and the pause after it.
fn counted(cycles: &[(f64, f64)], fps: f64, body: fn(f64) -> PoseSample) -> RepetitionCounter {
    let (mut counter, mut frame, mut start) = (RepetitionCounter::default(), 0, 0.0);
    for &(length, pause) in cycles {
        while (frame as f64) < (start + length + pause) * fps {
            let phase = ((frame as f64 / fps - start) / length).min(1.0);
            let time = Timestamp::from_seconds(1.8e9).after(frame as f64 / fps);
            counter.push(time, body(0.5 - 0.5 * (TAU * phase).cos()));
            assert!(counter.recent.len() < CAPACITY);
            frame += 1;
        }
        start += length + pause;
    }
    counter
}

#[test]
fn what_is_done_once_or_not_at_all_does_not_repeat() {
    for body in [bar, squatter] {
        assert_eq!(counted(&[], 25.0, body).count(), None);
        assert_eq!(counted(&[(2.0, 90.0)], 25.0, body).count(), None);
        assert_eq!(counted(&[(2.0, 0.0); 2], 25.0, body).count(), Some(2));
    }
    assert_eq!(counted(&[(1.0, 0.0); 20], 25.0, |depth| bar(0.04 * depth)).count(), None);
}

#[test]
fn a_long_set_with_long_rests_is_counted_in_constant_memory() {
    let set = [[(1.5, 0.0); 49].as_slice(), &[(1.5, 70.0)]].concat();
    assert_eq!(counted(&set.repeat(6), 10.0, squatter).count(), Some(300));
}

#[test]
fn a_rest_between_two_alternating_poses_ends_a_repetition() {
    let mut counter = RepetitionCounter::default();
    for frame in 0..8 * 50 {
        let (turn, phase) = (frame / 50, f64::min((frame % 50) as f64 / 35.0, 1.0));
        let depth = 0.5 - 0.5 * (TAU * phase).cos();
        let stride = (depth * [0.0, 30.0][turn % 2]) as usize;
        let row = |y: usize| Run::new(y, if y < 90 { 40..60 } else { 40 - stride..60 + stride });
        let body = Silhouette::from_iter(((10.0 + 40.0 * depth) as usize..110).map(row));
        counter.push(Timestamp::of_frame(frame, 25.0), PoseSample::from_silhouette(&body).unwrap());
    }
    assert_eq!(counter.count(), Some(8));
}

#[test]
fn stale_frames_and_silhouettes_among_joints_are_ignored() {
    let mut counter = counted(&[(1.0, 0.2); 4], 25.0, squatter);
    for frame in 0..100 {
        let depth = (frame / 10 % 2) as f64;
        counter.push(Timestamp::of_frame(frame, 25.0), squatter(depth));
        counter.push(Timestamp::from_seconds(1.9e9).after(frame as f64 / 25.0), bar(depth));
    }
    assert_eq!(counter.count(), Some(4));
    assert_eq!(PoseSample::from_skeleton(&Skeleton::default()), None);
    assert_eq!(PoseSample::from_silhouette(&Silhouette::default()), None);
}

proptest! {
    #![proptest_config(strategies::seeded(24))]

    #[test]
    fn the_count_is_exact_at_any_tempo_and_frame_rate(
        cycles in prop::collection::vec((0.6..5.0, prop_oneof![Just(0.1), 0.1..8.0]), 2..30),
        fps in 10.0..60.0,
    ) {
        for body in [bar, squatter] {
            prop_assert_eq!(counted(&cycles, fps, body).count(), Some(cycles.len() as u32));
        }
    }

    #[test]
    fn any_input_gives_a_count_that_the_frames_could_hold(
        frames in prop::collection::vec((any::<i64>(), strategies::silhouette(Size::new(30, 30)), any::<[[f32; 3]; 17]>()), 0..40),
    ) {
        let mut counter = RepetitionCounter::default();
        for (time, silhouette, joints) in &frames {
            let joints = PoseSample::from_skeleton(&Skeleton::from_coco(*joints));
            let sample = joints.or(PoseSample::from_silhouette(silhouette));
            sample.into_iter().for_each(|sample| counter.push(Timestamp::from_nanos(*time), sample));
        }
        prop_assert!(counter.count().unwrap_or(0) as usize <= frames.len() / 2);
    }
}
