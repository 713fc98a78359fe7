//! Training data for recognisers of joints, by domain randomisation.

use nalgebra::{Rotation2, Vector2};
use sagoma_core::{Detection, Joint, Point, Rect, Size, Skeleton, Timed};

use crate::camera::Projection;
use crate::estimator::Estimator;
use crate::random::Random;
use crate::{Actor, Camera, Figure, Motion, Scene, Vector};

/// Metres from the camera within which nobody comes.
const CLEARANCE: f32 = 1.0;
/// Pixels by which the picture is widened, so that nobody leaves it.
const MARGIN: f32 = 2000.0;

/// A [`Motion`] as a pose estimator would report it, with no pixels rendered.
///
/// The seed chooses the figure, the frame rate and the camera: from the floor to the ceiling, near
/// or far, a little askew, fixed or hand-held, and sometimes with the legs or the head out of
/// view. The joints jitter and drift, hidden limbs are guessed, a folded body shrinks, and now and
/// then sides are swapped, a joint strays, the whole skeleton is misfitted or frames are missed.
///
/// ```
/// use sagoma_synth::{Activity, Motion, SkeletonClip};
///
/// let motion = Motion::new(Activity::Fall, 1);
/// let clip = SkeletonClip::new(&motion, 1);
/// assert!(clip.frames.iter().flat_map(|frame| &frame.value).count() > 20);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkeletonClip {
    /// Each frame, timed from the motion's start. Where the estimator misses the person, there is
    /// a box with no skeleton, as from background subtraction, or nobody.
    pub frames: Vec<Timed<Option<Detection>>>,
}

impl SkeletonClip {
    /// The motion from the viewpoint with this number.
    pub fn new(motion: &Motion, seed: u64) -> Self {
        let r = &Random::new(seed, 0);
        let figure = Figure::from_seed(r.seed());
        let actor = Actor::new(figure.clone()).performing(motion.clone()).centred();
        let scene = Scene::new(0, vec![actor]);
        let (camera, fps) = (viewpoint(r, &scene.actors[0]), r.uniform(8.0, 20.0));
        let projection = Projection::new(&camera);

        let times = Vec::from_iter(scene.times(fps.into()));
        let mut truths =
            Vec::from_iter(times.iter().map(|&time| scene.skeletons(&camera, time)[0]));
        let heights = Vec::from_iter(times.iter().map(|time| {
            let body = scene.actors[0].state(time.seconds()).position + Vector::y() * 0.7;
            figure.height / projection.pixel_width((body - projection.position).norm())
        }));
        move_camera(r, &mut truths, &heights, fps);
        let [top, bottom] = visible_rows(r, &truths);

        let mut estimator = Estimator::new(r);
        let in_view = |point: Point| (top..bottom).contains(&point.y);
        let (has_foreground, raggedness) = (r.chance(0.65), r.log_uniform(0.02, 0.15));
        let estimate = |((time, truth), height): ((_, &Skeleton), f32)| {
            let value = match estimator.estimate(truth, height, 1.0 / fps, in_view) {
                Some(skeleton) => Some(
                    Detection::new(0, bounds(&skeleton, [top, bottom], || 0.0))
                        .with_skeleton(skeleton),
                ),
                None => {
                    let margin = || height * (0.06 + r.normal(raggedness));
                    has_foreground
                        .then(|| Detection::new(0, bounds(truth, [top, bottom], margin)))
                        .filter(|person| person.bounds.area() > 0)
                }
            };
            Timed { time, value }
        };
        Self { frames: times.into_iter().zip(&truths).zip(heights).map(estimate).collect() }
    }
}

/// The box of the joints between two rows, with a margin on each side.
fn bounds(skeleton: &Skeleton, rows: [f32; 2], margin: impl Fn() -> f32) -> Rect {
    let points = skeleton.keypoints.map(|key| key.position);
    let edge = |of: fn(Point) -> f32, sign: f32| {
        sign * (points.map(|point| sign * of(point)).into_iter().fold(f32::MIN, f32::max)
            + margin())
    };
    let (top, bottom) = (edge(|p| p.y, -1.0).max(rows[0]), edge(|p| p.y, 1.0).min(rows[1]));
    let [left, right] = [-1.0, 1.0].map(|sign| edge(|p| p.x, sign) as usize);
    Rect::from_edges(left, top as usize, right, bottom as usize)
}

/// A camera on the floor, at hand height or high on a wall, clear of the actor's path.
fn viewpoint(r: &Random, actor: &Actor) -> Camera {
    let height = match r.below(8) {
        0 => r.uniform(0.2, 0.7),
        1..=4 => r.uniform(0.7, 1.8),
        _ => r.uniform(1.8, 3.2),
    };
    let (azimuth, distance) = (r.uniform(0.0, 360.0), r.log_uniform(1.8, 8.0));
    let (sin, cos) = azimuth.to_radians().sin_cos();
    let path = (0..=8).map(|step| actor.state(actor.duration() * f64::from(step) / 8.0).position);
    let nearest = path.map(|at| at.x * sin + at.z * cos).fold(0.0, f32::max);
    let distance = distance.max(nearest + CLEARANCE + 0.8 * actor.figure.height);
    Camera { size: Size::new(640, 480), azimuth, distance, height, field_of_view: 50.0 }
}

/// Rolls the camera, and if it is hand-held, shakes it and pans it after the person.
fn move_camera(r: &Random, truths: &mut [Skeleton], heights: &[f32], fps: f32) {
    let roll = Rotation2::new(r.normal(0.06));
    let hand_held = r.chance(0.25);
    let [shake, pan, tilt] =
        [0.08, 3.0, 0.8].map(|most| f32::from(hand_held) * r.uniform(0.0, most) / fps);
    let (mut aim, mut velocity, mut origin) = (Vector2::zeros(), Vector2::zeros(), None);
    for (truth, height) in truths.iter_mut().zip(heights) {
        let Point { x, y } = truth[Joint::LeftHip].position;
        let lag = Vector2::new(x, y) - *origin.get_or_insert(Vector2::new(x, y)) - aim;
        velocity = velocity * 0.8 + Vector2::from_fn(|_, _| r.normal(0.6 * shake * height));
        aim += velocity + Vector2::new(pan * lag.x, tilt * lag.y);
        for key in &mut truth.keypoints {
            let moved = roll * (Vector2::new(key.position.x, key.position.y) - aim);
            key.position = Point { x: moved.x + MARGIN, y: moved.y + MARGIN };
        }
    }
}

/// The rows between which joints are seen. The frame's edge or furniture may hide the rest.
fn visible_rows(r: &Random, truths: &[Skeleton]) -> [f32; 2] {
    let rows = truths.iter().flat_map(|truth| truth.keypoints.map(|key| key.position.y));
    let (top, bottom) =
        rows.fold((f32::MAX, f32::MIN), |(top, bottom), y| (top.min(y), bottom.max(y)));
    let cut = |probability, most| if r.chance(probability) { r.uniform(0.0, most) } else { -1.0 };
    [top + cut(0.12, 0.2) * (bottom - top), bottom - cut(0.28, 0.42) * (bottom - top)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Activity;

    #[test]
    fn clips_are_seeded_and_finite_and_show_each_kind_of_error() {
        let (mut missed, mut hidden) = (0, 0);
        for (seed, activity) in (0..60).zip(Activity::ALL.into_iter().cycle()) {
            let motion = Motion::new(activity, seed);
            let clip = SkeletonClip::new(&motion, seed);
            assert_eq!(clip, SkeletonClip::new(&motion, seed));
            assert_ne!(clip, SkeletonClip::new(&motion, seed + 1));
            let keys = || {
                clip.frames
                    .iter()
                    .flat_map(|frame| &frame.value)
                    .flat_map(|p| &p.skeletons)
                    .flat_map(|s| s.keypoints)
            };
            assert!(keys().all(|key| (key.position.x + key.position.y).abs() < 1e4));
            hidden += usize::from(keys().any(|key| key.visibility < 0.2));
            missed += usize::from(
                clip.frames.iter().any(|f| f.value.iter().all(|p| p.skeletons.is_empty())),
            );
        }
        assert!((5..55).contains(&missed) && (5..55).contains(&hidden), "{missed} {hidden}");
    }
}
