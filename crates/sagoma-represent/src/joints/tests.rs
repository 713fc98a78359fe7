use proptest::prelude::*;
use sagoma_core::{Joint, Point, Timestamp, strategies};

use super::*;

/// How far each joint swings along each axis, and how fast.
type Motion = Vec<([f32; 3], f32)>;

fn motion() -> impl Strategy<Value = Motion> {
    prop::collection::vec(([-12f32..12.0, -12f32..12.0, -12f32..12.0], 1f32..6.0), 17)
}

/// A standing figure 170 pixels tall, whose joints swing about their places.
fn figure(motion: &Motion, seconds: f64, has_depth: bool) -> Skeleton {
    const DOWN: [f32; 9] = [0.0, -2.0, 0.0, 25.0, 55.0, 80.0, 78.0, 120.0, 160.0];
    let points: [[f32; 3]; 17] = std::array::from_fn(|joint| {
        let ((reach, pace), side) = (motion[joint], if joint % 2 == 0 { -25.0 } else { 25.0 });
        let rest = [side, DOWN[joint.div_ceil(2)], 0.0];
        std::array::from_fn(|axis| rest[axis] + reach[axis] * (pace * seconds as f32 + 1.0).sin())
    });
    let world = has_depth.then(|| points.map(|point| point.map(|along| along / 100.0)));
    Skeleton { world, ..Skeleton::from_coco(points.map(|[x, y, _]| [x, y, 1.0])) }
}

fn moved(mut skeleton: Skeleton, map: impl Fn(Point) -> Point) -> Skeleton {
    skeleton.keypoints.iter_mut().for_each(|keypoint| keypoint.position = map(keypoint.position));
    skeleton
}

fn swapped(Skeleton { keypoints, world }: Skeleton) -> Skeleton {
    let other = Joint::ALL.map(|joint| joint.opposite() as usize);
    Skeleton {
        keypoints: other.map(|at| keypoints[at]),
        world: world.map(|world| other.map(|at| world[at])),
    }
}

fn describe(rate: usize, people: impl Fn(f64) -> Vec<Skeleton>) -> Option<Vec<f32>> {
    let frame = |index| {
        let time = Timestamp::of_frame(index, rate as f64);
        Timed { time, value: JointFrame::of(&people(time.seconds())) }
    };
    JointDescriptor.describe(&Vec::from_iter((0..=2 * rate).map(frame)))
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!([a.len(), b.len()], [JointDescriptor::LENGTH; 2]);
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

proptest! {
    #![proptest_config(strategies::seeded(24))]

    #[test]
    fn place_size_sides_and_frame_rate_count_for_far_less_than_the_motion(
        own in motion(), other in motion(), has_depth: bool, zoom in 0.2f32..5.0, shift in -900f32..900.0,
    ) {
        let at = |seconds| figure(&own, seconds, has_depth);
        let plain = describe(30, |seconds| vec![at(seconds)]).unwrap();
        let from = |rate, of: &dyn Fn(f64) -> Skeleton| distance(&plain, &describe(rate, |t| vec![of(t)]).unwrap());
        let placed = |Point { x, y }| Point { x: zoom * x + shift, y: zoom * y - shift };
        prop_assert!(from(30, &|t| moved(at(t), placed)) < 1e-4);
        let swapping = |t: f64| if (t * 3.5).fract() < 0.5 { swapped(at(t)) } else { at(t) };
        prop_assert!(from(30, &swapping) < 1e-3);
        let unlike = from(30, &|t| figure(&other, t, has_depth));
        prop_assert!(from(12, &at) < 0.02 * unlike);
        prop_assert!(from(30, &|t| at((t * 10.0 + 1e-6).floor() / 10.0)) < 0.05 * unlike);
    }

    #[test]
    fn curves_follow_a_drop_and_not_place_size_or_a_mirror(
        own in motion(), zoom in 0.2f32..5.0, shift in -900f32..900.0,
    ) {
        let curves = |map: &dyn Fn(f32, Point) -> Point| {
            let frame = |index| {
                let time = Timestamp::of_frame(index, 25.0);
                let skeleton = moved(figure(&own, time.seconds(), false), |at| map(time.seconds() as f32, at));
                Timed { time, value: JointFrame::of(&[skeleton]) }
            };
            JointCurves.describe(&Vec::from_iter((0..40).map(frame))).unwrap()
        };
        let plain = curves(&|_, at| at);
        let gap = |other: Vec<f32>| other.iter().zip(&plain).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
        prop_assert_eq!(plain.len(), JointCurves::LENGTH);
        let [placed, dropping] = [
            curves(&|_, Point { x, y }| Point { x: shift - zoom * x, y: zoom * y + shift }),
            curves(&|seconds, Point { x, y }| Point { x, y: y + 60.0 * seconds }),
        ];
        prop_assert!(gap(placed) < 0.01 && gap(dropping) > 0.4);
    }

    #[test]
    fn a_mirror_permutes_the_values(own in motion(), other in motion(), has_depth: bool) {
        let partner = |t| moved(figure(&other, t, has_depth), |Point { x, y }| Point { x: x + 90.0, y });
        let pair = |t| [figure(&own, t, has_depth), partner(t)];
        let mirror = |skeleton: Skeleton| {
            let world = skeleton.world.map(|world| world.map(|[x, y, z]| [-x, y, z]));
            swapped(Skeleton { world, ..moved(skeleton, |Point { x, y }| Point { x: -x, y }) })
        };
        let plain = describe(25, |t| pair(t).into()).unwrap();
        let permuted = Vec::from_iter(JointDescriptor::mirror_partners().into_iter().map(|at| plain[at]));
        prop_assert!(distance(&permuted, &describe(25, |t| pair(t).map(mirror).into()).unwrap()) < 1e-4);
        prop_assert!(distance(&permuted, &plain) > 1e-3);
    }

    #[test]
    fn a_partner_changes_only_the_values_of_the_pair(own in motion()) {
        let with = |gap: Option<f32>| describe(25, |t| {
            let skeleton = figure(&own, t, true);
            let partner = gap.map(|gap| moved(skeleton, |Point { x, y }| Point { x: x + gap, y }));
            [skeleton].into_iter().chain(partner).collect()
        });
        let [alone, near, far] = [None, Some(70.0), Some(200.0)].map(|gap| with(gap).unwrap());
        let own = ..JointDescriptor::PAIR.start;
        prop_assert!(alone[own] == near[own] && alone[JointDescriptor::PAIR].iter().all(|&value| value == 0.0));
        prop_assert!(distance(&near, &far) > 0.3);
    }

    #[test]
    fn any_numbers_give_finite_values_or_none(rows in prop::collection::vec(any::<[[f32; 3]; 17]>(), 9)) {
        let values = describe(4, |seconds| vec![Skeleton::from_coco(rows[(seconds * 4.0) as usize])]);
        prop_assert!(values.iter().flatten().all(|value| value.is_finite() && *value >= 0.0));
    }
}

#[test]
fn a_moment_of_joints_is_too_little() {
    let still = figure(&vec![([0.0; 3], 1.0); 17], 0.0, false);
    let seen_for =
        |limit: f64| describe(30, |seconds| Vec::from_iter((seconds < limit).then_some(still)));
    assert!(seen_for(0.0).is_none() && seen_for(0.1).is_none() && seen_for(0.3).is_some());
}
