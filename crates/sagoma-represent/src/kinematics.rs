//! Kinematic features of the last few seconds of a skeleton.

mod curves;

use sagoma_core::{Descriptor, Joint, Rect, Sighting, Skeleton, Timed, Timestamp};

use crate::body::{Body, HEAD};
use crate::window::median_of_three;
use curves::{CURVES, LEADING};

/// Rows a second to which the frames are resampled.
const RATE: f64 = 12.0;
/// The rows that count as the present.
const RECENT: usize = 15;
/// How many rows ago each leading curve is sampled: densely near the present.
const LAGS: [usize; 12] = [0, 2, 4, 6, 9, 12, 15, 19, 24, 30, 37, 46];
/// Lags at which each leading curve is compared with itself, which shows a rhythm.
const RHYTHM_LAGS: [usize; 3] = [3, 6, 12];

/// Seconds without joints after which someone counts as wholly lost…
const LOST: f64 = 0.5;
/// …and after which nothing more is said of them.
const GONE: f64 = 1.5;
/// The longest that a detector repeats a skeleton between two of its rounds, in seconds.
const HELD: f64 = 0.15;
/// The values that describe a loss.
const LOSS_VALUES: usize = 6;

/// What [`Kinematics`] keeps of one frame. The default is a frame in which the person is lost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KinematicFrame {
    joints: Option<Joints>,
    bounds: Option<Rect>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Joints {
    body: Body,
    /// Of the better seen knee, and of the better seen ankle.
    leg_visibility: [f32; 2],
}

impl KinematicFrame {
    /// Someone's box, and their skeletons, of which the first is followed.
    pub fn new(bounds: Rect, skeletons: &[Skeleton]) -> Self {
        let joints = |skeleton: &Skeleton| {
            let seen = |joint: Joint| {
                let better = skeleton[joint].visibility.max(skeleton[joint.opposite()].visibility);
                (2.0 * better - 0.5).clamp(0.0, 1.0)
            };
            let leg_visibility = [Joint::LeftKnee, Joint::LeftAnkle].map(seen);
            Some(Joints { body: Body::of(skeleton)?, leg_visibility })
        };
        Self {
            joints: skeletons.first().and_then(joints),
            bounds: Some(bounds).filter(|b| b.area() > 0),
        }
    }
}

/// A causal descriptor of 2D joints: what the body is doing at the end of a window.
///
/// It measures heights, distances, joint angles and speeds in each frame, in units of the body's
/// size. It gives their statistics over the last [`Self::SECONDS`] and over the last second or so,
/// and the course of the main ones. These are physical quantities that no texture, mirror or swap
/// of sides changes, so what is learnt from rendered skeletons holds for real ones. It needs no
/// depth, and so takes any estimator's COCO keypoints.
///
/// Estimators often lose someone who falls. So if the last frames have no joints, it describes
/// those before them, and adds for how long the person has been lost, and where their box is
/// now if they still have one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Kinematics;

impl Kinematics {
    /// The most of a window that is looked at.
    pub const SECONDS: f64 = 4.0;
    /// The number of values in a descriptor.
    pub const LENGTH: usize = 6 * CURVES
        + LEADING * (LAGS.len() + RHYTHM_LAGS.len())
        + LEADING * (LEADING - 1) / 2
        + 1
        + LOSS_VALUES;

    /// How much the body moved in the last second or so of a descriptor's window.
    pub fn movement(descriptor: &[f32]) -> f32 {
        descriptor.iter().skip(3 * CURVES).take(CURVES).sum()
    }
}

impl Descriptor for Kinematics {
    type Feature = KinematicFrame;
    type Output = Vec<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> KinematicFrame {
        self.observe_with_joints(sighting, &[])
    }

    fn observe_with_joints(&self, sighting: &Sighting<'_>, joints: &[Skeleton]) -> KinematicFrame {
        KinematicFrame::new(sighting.silhouette.bounds(), joints)
    }

    /// `None` unless joints are known over a quarter of a second, and until lately.
    fn describe(&self, window: &[Timed<KinematicFrame>]) -> Option<Vec<f32>> {
        let last_seen = window.iter().rfind(|frame| frame.value.joints.is_some())?.time;
        let unseen = window.last()?.time.seconds_since(last_seen);
        let frames = resampled(&measurements(window));
        if frames.len() < 3 || unseen > GONE {
            return None;
        }
        let mut sizes = Vec::from_iter(frames.iter().map(|frame| frame.body.size()));
        let size = *sizes.select_nth_unstable_by(frames.len() * 2 / 3, f32::total_cmp).1;
        let measure = |[frame, before]: &[Joints; 2]| {
            curves::measure(frame, &before.body, &frames[0].body, size)
        };
        let rows = median_of_three(&Vec::from_iter(frames.array_windows().map(measure)));

        let mut descriptor = Vec::with_capacity(Self::LENGTH);
        let [mean, deviation] = moments(&rows);
        descriptor.extend([mean, deviation].as_flattened());
        descriptor.extend(moments(&rows[..RECENT.min(rows.len())]).as_flattened());
        for extreme in [f32::min, f32::max] {
            descriptor
                .extend((0..CURVES).map(|c| rows.iter().map(|row| row[c]).fold(mean[c], extreme)));
        }
        for lag in LAGS {
            descriptor.extend(&rows[lag.min(rows.len() - 1)][..LEADING]);
        }
        for lag in RHYTHM_LAGS {
            let pairs = || rows.iter().zip(rows.iter().skip(lag));
            let change = |c: usize| pairs().map(|(a, b)| (a[c] - b[c]).abs()).sum::<f32>();
            descriptor
                .extend((0..LEADING).map(|c| (change(c) / pairs().len().max(1) as f32).sqrt()));
        }
        for a in 0..LEADING {
            descriptor.extend((0..a).map(|b| {
                let sum: f32 = rows.iter().map(|row| (row[a] - mean[a]) * (row[b] - mean[b])).sum();
                // The constant fades the correlation of curves that only jitter.
                sum / rows.len() as f32 / (deviation[a] * deviation[b] + 1e-3)
            }));
        }
        descriptor.push((rows.len() as f32).sqrt());
        descriptor.push((unseen / LOST).min(1.0) as f32);
        let without_joints = window.iter().rev().take_while(|frame| frame.value.joints.is_none());
        let bounds = without_joints.filter_map(|frame| frame.value.bounds).next();
        descriptor.extend(bounds.map_or([0.0; LOSS_VALUES - 1], |b| box_values(b, &frames, size)));
        Some(descriptor)
    }
}

/// The box of someone whose joints are lost, against the joints before: whether there is one, how
/// far its top is below the highest and the latest head, and its sides.
fn box_values(bounds: Rect, frames: &[Joints], size: f32) -> [f32; LOSS_VALUES - 1] {
    let head = |frame: &Joints| frame.body.joints[HEAD][1];
    let highest = frames.iter().take(2 * RECENT).map(head).fold(f32::MAX, f32::min);
    let (top, [width, height]) =
        (bounds.y as f32, [bounds.width, bounds.height].map(|side| side as f32));
    [size, top - highest, top - head(&frames[0]), width, height]
        .map(|value| (value / size).clamp(-2.0, 2.0))
}

/// The frames with joints, without those that only repeat the detector's last round.
fn measurements(window: &[Timed<KinematicFrame>]) -> Vec<(Timestamp, Joints)> {
    let mut known = Vec::from_iter(window.iter().filter_map(|f| Some((f.time, f.value.joints?))));
    known.dedup_by(|later, kept| later.1 == kept.1 && later.0.seconds_since(kept.0) < HELD);
    known
}

/// The last seconds of the measurements at [`RATE`], latest first.
fn resampled(measurements: &[(Timestamp, Joints)]) -> Vec<Joints> {
    let mut known = measurements.iter().rev().copied();
    let Some((end, mut later)) = known.next() else { return Vec::new() };
    let (mut frames, mut later_age) = (vec![later], 0.0);
    for (time, earlier) in known {
        let age = end.seconds_since(time) * RATE;
        while frames.len() as f64 <= age.min(Kinematics::SECONDS * RATE) {
            let share = ((frames.len() as f64 - later_age) / (age - later_age)) as f32;
            let mut frame = later;
            let values = frame.body.joints.as_flattened_mut().iter_mut();
            values
                .zip(earlier.body.joints.as_flattened())
                .for_each(|(a, b)| *a += share * (b - *a));
            frames.push(frame);
        }
        (later, later_age) = (earlier, age);
        if age > Kinematics::SECONDS * RATE {
            break;
        }
    }
    frames
}

/// The mean and the standard deviation of each curve.
fn moments(rows: &[[f32; CURVES]]) -> [[f32; CURVES]; 2] {
    let (mut mean, mut variance) = ([0.0; CURVES], [0.0; CURVES]);
    let share = 1.0 / rows.len() as f32;
    for row in rows {
        (0..CURVES).for_each(|c| mean[c] += share * row[c]);
    }
    for row in rows {
        (0..CURVES).for_each(|c| variance[c] += share * (row[c] - mean[c]).powi(2));
    }
    [mean, variance.map(f32::sqrt)]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    /// Three seconds of someone who leans over and raises an arm, seen through `camera`.
    fn described(
        fps: usize,
        lean: f32,
        camera: impl Fn(usize, [f32; 2]) -> (usize, [f32; 2]),
    ) -> Vec<f32> {
        let heights = [90, 92, 92, 91, 91, 80, 80, 64, 64, 50, 50, 50, 50, 27, 27, 4, 4];
        let frame = |index: usize| {
            let (time, mut rows) = (index as f32 / fps as f32, [[0.0; 3]; 17]);
            for (joint, height) in heights.into_iter().enumerate() {
                let height = height as f32 + if joint == 9 { 15.0 * time } else { 0.0 };
                let x = 9.0 * (joint % 2) as f32 + lean * time * height / 5.0;
                let (joint, [x, y]) = camera(joint, [x, -height]);
                rows[joint] = [x, y, 1.0];
            }
            let value = KinematicFrame::new(Rect::default(), &[Skeleton::from_coco(rows)]);
            Timed { time: Timestamp::of_frame(index, fps as f64), value }
        };
        Kinematics.describe(&Vec::from_iter((0..=3 * fps).map(frame))).unwrap()
    }

    #[test]
    fn place_size_mirroring_sides_and_frame_rate_change_nothing() {
        let plain = described(24, 1.0, |joint, point| (joint, point));
        let gap = |other: Vec<f32>| {
            other.iter().zip(&plain).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
        };
        assert!(
            gap(described(8, 1.0, |joint, [x, y]| (joint, [500.0 - 3.0 * x, 3.0 * y + 70.0])))
                < 0.02
        );
        assert!(
            gap(described(24, 1.0, |joint, point| (Joint::ALL[joint].opposite() as usize, point)))
                < 0.02
        );
        assert!(gap(described(24, 0.0, |joint, point| (joint, point))) > 0.3);
    }

    #[test]
    fn someone_who_is_lost_is_described_with_their_box_for_a_while() {
        let skeleton = Skeleton::from_coco(std::array::from_fn(|j| [0.0, 6.0 * j as f32, 1.0]));
        let described = |lost_frames: usize, bounds: Rect| {
            let frame = |index| {
                let value = KinematicFrame::new(bounds, &[skeleton][..usize::from(index < 10)]);
                Timed { time: Timestamp::of_frame(index, 10.0), value }
            };
            Kinematics.describe(&Vec::from_iter((0..10 + lost_frames).map(frame)))
        };
        let (upright, lying) = (Rect::new(0, 0, 30, 100), Rect::new(0, 70, 100, 30));
        assert_eq!(described(0, upright).unwrap(), described(0, lying).unwrap());
        assert_ne!(described(5, upright).unwrap(), described(5, lying).unwrap());
        assert_eq!(described(20, lying), None);
    }

    proptest! {
        #![proptest_config(strategies::seeded(64))]

        #[test]
        fn any_joints_give_a_finite_descriptor_or_none(
            frames in prop::collection::vec((0.0..0.4, any::<[[f32; 3]; 17]>()), 0..12),
        ) {
            let mut time = Timestamp::ZERO;
            let window = Vec::from_iter(frames.into_iter().map(|(gap, rows)| {
                time = time.after(gap);
                Timed { time, value: KinematicFrame::new(Rect::default(), &[Skeleton::from_coco(rows)]) }
            }));
            if let Some(descriptor) = Kinematics.describe(&window) {
                prop_assert_eq!(descriptor.len(), Kinematics::LENGTH);
                prop_assert!(descriptor.iter().all(|value| value.is_finite()));
            }
        }
    }
}
