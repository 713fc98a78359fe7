//! The kinds of error that a pose estimator makes, applied to true joints.

use nalgebra::{Rotation2, Rotation3, Vector2};
use sagoma_core::{Joint, Keypoint, Point, Skeleton};

use crate::random::Random;
use crate::{Vector, ease};

type Pixel = Vector2<f32>;

/// Each limb joint of the left side, after the joint that it hangs from.
const LIMBS: [(Joint, Joint); 4] = [
    (Joint::LeftShoulder, Joint::LeftElbow),
    (Joint::LeftElbow, Joint::LeftWrist),
    (Joint::LeftHip, Joint::LeftKnee),
    (Joint::LeftKnee, Joint::LeftAnkle),
];
/// Seconds over which a joint's slow error is correlated.
const DRIFT_SECONDS: f32 = 0.5;
/// How much larger errors are for someone lying or upside down, whom estimators know less well.
const NOT_UPRIGHT: f32 = 2.2;
/// How much larger the slow error of a hidden joint is.
const HIDDEN: f32 = 3.5;

/// Nobody is found once the shoulders and the hips are all this far out of view, from 0 to 1.
const OUT_OF_VIEW: f32 = 0.6;

/// The mean pose that an estimator falls back on: the left joints of someone upright, from the
/// middle of the shoulders, in body heights.
const MEAN_POSE: [(Joint, [f32; 2]); 6] = [
    (Joint::LeftShoulder, [0.12, 0.0]),
    (Joint::LeftElbow, [0.17, 0.15]),
    (Joint::LeftWrist, [0.17, 0.28]),
    (Joint::LeftHip, [0.07, 0.3]),
    (Joint::LeftKnee, [0.08, 0.52]),
    (Joint::LeftAnkle, [0.08, 0.73]),
];
/// The speed of the shoulders, in body heights a second, that doubles the rate of losing someone.
const BLURRING_SPEED: f32 = 0.25;

/// A fault that lasts for some frames.
#[derive(Clone, Copy)]
enum Fault {
    /// Nobody is found.
    Missed,
    /// Left and right are exchanged.
    Swapped,
    /// One limb joint is misplaced, by this many body heights.
    Stray(usize, Pixel),
    /// The skeleton is turned by an angle, scaled by a factor and moved by body heights.
    Misfit(f32, f32, Pixel),
    /// The joints are scattered by this many body heights, as often just before a loss.
    Scrambled(f32),
}

/// One estimator on one person: fixed biases, jitter, slow drift, guesses and gross faults.
pub(crate) struct Estimator<'a> {
    random: &'a Random,
    /// Standard deviations in body heights.
    jitter: f32,
    drift: f32,
    /// Faults a second.
    fault_rate: f32,
    /// The factor on each of [`LIMBS`].
    lengths: [f32; 4],
    /// The factors on the widths of the shoulders and of the hips.
    widths: [f32; 2],
    /// How far down the torso the hips are misplaced, as a share of it.
    hip_drop: f32,
    /// How far a hidden joint is drawn from the truth towards a short, straight limb.
    guessing: f32,
    guessed_length: f32,
    /// The factor on depth, and the tilt of the 3D joints in radians.
    depth: (f32, f32),
    /// How far a compact body, folded or seen end on, is drawn towards [`MEAN_POSE`], and the size
    /// of that pose.
    collapse: (f32, f32),
    /// Times a second that someone who is still and not upright is lost.
    loss_rate: f32,
    neck: Option<Pixel>,
    errors: [Vector; 17],
    hidden: [f32; 17],
    fault: Option<(Fault, f32)>,
}

impl<'a> Estimator<'a> {
    pub(crate) fn new(r: &'a Random) -> Self {
        let difficulty = r.log_uniform(0.4, 2.5);
        Self {
            random: r,
            jitter: difficulty * r.log_uniform(0.0015, 0.007),
            drift: difficulty * r.log_uniform(0.003, 0.012),
            fault_rate: difficulty * r.log_uniform(0.02, 0.5),
            lengths: [(); 4].map(|()| r.uniform(0.78, 1.08)),
            widths: [r.uniform(0.85, 1.3), r.uniform(0.9, 1.5)],
            hip_drop: r.uniform(0.0, 0.2),
            guessing: r.uniform(0.2, 1.0),
            guessed_length: r.uniform(0.25, 0.8),
            depth: (r.uniform(0.5, 1.3), r.normal(0.2)),
            collapse: (r.uniform(-0.5, 1.2).clamp(0.0, 1.0), r.uniform(0.2, 0.6)),
            loss_rate: r.log_uniform(0.015, 0.8),
            neck: None,
            errors: [Vector::zeros(); 17],
            hidden: [0.0; 17],
            fault: None,
        }
    }

    /// The estimate of a true skeleton, `seconds` after the last. The body is `height` pixels tall
    /// when upright, and only points that are `in_view` are seen.
    pub(crate) fn estimate(
        &mut self,
        truth: &Skeleton,
        height: f32,
        seconds: f32,
        in_view: impl Fn(Point) -> bool,
    ) -> Option<Skeleton> {
        let r = self.random;
        let exact = truth.keypoints.map(|key| Pixel::new(key.position.x, key.position.y));
        let torso = middle(&exact, Joint::LeftHip) - middle(&exact, Joint::LeftShoulder);
        let upright = (torso.y / (0.2 * height)).clamp(0.0, 1.0);
        let difficulty = NOT_UPRIGHT + upright * (1.0 - NOT_UPRIGHT);
        for (hidden, key) in self.hidden.iter_mut().zip(&truth.keypoints) {
            *hidden += (f32::from(!in_view(key.position)) - *hidden) * (seconds / 0.15).min(1.0);
        }

        let mut points = self.biased(&exact, torso);
        let collapse = self.collapse(&mut points, height);
        let kept = (-seconds / DRIFT_SECONDS).exp();
        for (index, (point, error)) in points.iter_mut().zip(&mut self.errors).enumerate() {
            let distal = LIMBS.iter().any(|&(_, end)| index.wrapping_sub(end as usize) < 2);
            let size = height * difficulty * if distal { 1.6 } else { 0.8 };
            let fresh = (1.0 - kept * kept).sqrt();
            *error = *error * kept + Vector::from_fn(|_, _| r.normal(fresh));
            let drift =
                error.xy() * self.drift * (1.0 + HIDDEN * self.hidden[index].max(0.4 * collapse));
            *point += (drift + Pixel::from_fn(|_, _| r.normal(self.jitter))) * size;
        }
        let neck = middle(&exact, Joint::LeftShoulder);
        let speed = (neck - self.neck.replace(neck).unwrap_or(neck)).norm() / height / seconds;
        if r.chance(self.loss_rate * (1.1 - upright) * (1.0 + speed / BLURRING_SPEED) * seconds) {
            self.fault = Some((Fault::Missed, r.log_uniform(0.2, 3.0)));
        }
        self.apply_fault(&mut points, height, seconds, difficulty)?;
        let trunk = [Joint::LeftShoulder, Joint::LeftHip].map(|left| [left, left.opposite()]);
        if trunk.as_flattened().iter().all(|&joint| self.hidden[joint as usize] > OUT_OF_VIEW) {
            return None;
        }

        let keypoint = |index: usize| Keypoint {
            position: Point { x: points[index].x, y: points[index].y },
            visibility: (1.0 - self.hidden[index]
                + (0.12 + collapse) * (self.errors[index].z - collapse))
                .clamp(0.02, 1.0),
        };
        let world = truth.world.map(|world| self.lifted(&points, &world, height));
        Some(Skeleton { keypoints: std::array::from_fn(keypoint), world })
    }

    /// The joints with this estimator's proportions, and its guesses at hidden limbs.
    fn biased(&self, exact: &[Pixel; 17], torso: Pixel) -> [Pixel; 17] {
        let mut points = *exact;
        for side in 0..2 {
            for (left, width) in [Joint::LeftShoulder, Joint::LeftHip].into_iter().zip(self.widths)
            {
                let index = left as usize + side;
                points[index] = middle(exact, left).lerp(&exact[index], width);
            }
            points[Joint::LeftHip as usize + side] += torso * self.hip_drop;
            for ((from, to), length) in LIMBS.into_iter().zip(self.lengths) {
                let (from, to) = (from as usize + side, to as usize + side);
                let (seen, guess) =
                    ((exact[to] - exact[from]) * length, torso * self.guessed_length);
                let is_leg = from >= Joint::LeftHip as usize;
                let guessing = self.hidden[to] * self.guessing * if is_leg { 1.0 } else { 0.3 };
                points[to] = points[from] + seen.lerp(&guess, guessing);
            }
        }
        points
    }

    /// Draws a compact body towards a small upright one, and gives how far.
    fn collapse(&self, points: &mut [Pixel; 17], height: f32) -> f32 {
        let neck = middle(points, Joint::LeftShoulder);
        let length = (middle(points, Joint::LeftAnkle) - neck).norm() / height;
        let compactness = ease((0.62 - length) / 0.35);
        let share =
            (self.collapse.0 * compactness * (1.0 + 0.25 * self.errors[0].z)).clamp(0.0, 1.0);
        let left = (points[Joint::LeftShoulder as usize].x - neck.x).signum();
        for (joint, [x, y]) in MEAN_POSE {
            let weight = if joint >= Joint::LeftHip { share } else { 0.3 * share };
            for (side, sign) in [left, -left].into_iter().enumerate() {
                let mean = neck + Pixel::new(sign * x, y) * self.collapse.1 * height;
                let point = &mut points[joint as usize + side];
                *point = point.lerp(&mean, weight);
            }
        }
        share
    }

    /// Starts, continues or ends a fault. `None` if nobody is found.
    fn apply_fault(
        &mut self,
        points: &mut [Pixel; 17],
        height: f32,
        seconds: f32,
        difficulty: f32,
    ) -> Option<()> {
        let r = self.random;
        self.fault = match self.fault {
            Some((fault, left)) if left > seconds => Some((fault, left - seconds)),
            Some((Fault::Misfit(..) | Fault::Scrambled(_), _)) if r.chance(0.4) => {
                Some((Fault::Missed, r.log_uniform(0.2, 2.0)))
            }
            _ => None,
        };
        if self.fault.is_none() && r.chance(self.fault_rate * difficulty * seconds) {
            let offset = |deviation: f32| Pixel::from_fn(|_, _| r.normal(deviation));
            let (slip, limb) = (r.log_uniform(0.2, 1.5), LIMBS[r.below(4) as usize].1 as usize);
            let fault = match r.below(8) {
                0 => Fault::Missed,
                1 => Fault::Swapped,
                2 | 3 => Fault::Misfit(r.normal(slip), r.uniform(0.4, 1.15), offset(0.2 * slip)),
                4 => Fault::Scrambled(r.uniform(0.03, 0.15)),
                _ => Fault::Stray(limb + r.below(2) as usize, offset(0.12)),
            };
            self.fault = Some((fault, r.log_uniform(0.05, 1.5)));
        }
        match self.fault.map(|(fault, _)| fault) {
            None => {}
            Some(Fault::Missed) => return None,
            Some(Fault::Swapped) => *points = Joint::ALL.map(|j| points[j.opposite() as usize]),
            Some(Fault::Stray(joint, offset)) => points[joint] += offset * height,
            Some(Fault::Scrambled(scatter)) => {
                let hips = middle(points, Joint::LeftHip);
                for (point, error) in points.iter_mut().zip(&self.errors) {
                    *point = point.lerp(&hips, 0.4) + error.xy() * scatter * height;
                }
            }
            Some(Fault::Misfit(angle, factor, offset)) => {
                let (pivot, turn) = (middle(points, Joint::LeftHip), Rotation2::new(angle));
                *points =
                    points.map(|point| pivot + turn * (point - pivot) * factor + offset * height);
            }
        }
        Some(())
    }

    /// 3D joints that agree with the estimated 2D ones, with a poor sense of depth.
    fn lifted(&self, points: &[Pixel; 17], world: &[[f32; 3]; 17], height: f32) -> [[f32; 3]; 17] {
        const METRES_TALL: f32 = 1.7;
        const DEPTH_DRIFT: f32 = 0.06;
        let hips = middle(points, Joint::LeftHip);
        let tilt = Rotation3::from_axis_angle(&Vector::x_axis(), self.depth.1);
        std::array::from_fn(|index| {
            let flat = (points[index] - hips) * (METRES_TALL / height);
            let depth = (tilt * Vector::from(world[index])).z * self.depth.0;
            [flat.x, flat.y, depth + DEPTH_DRIFT * self.errors[index].z]
        })
    }
}

fn middle(points: &[Pixel; 17], left: Joint) -> Pixel {
    (points[left as usize] + points[left.opposite() as usize]) / 2.0
}
