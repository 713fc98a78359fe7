//! Alignment of a window: a stabilised square crop, and each frame's weight and phase.

use sagoma_core::{Point, Timed};

use super::Glimpse;

/// The square's side in radii of gyration: about 1.3 times the height of someone standing.
const SIDE: f32 = 4.6;
/// The side of the square around the moving parts, in their radii of gyration.
const GESTURE_SIDE: f32 = 3.5;
/// Seconds over which the square follows the body sideways, which takes out travel.
const FOLLOW_ACROSS: f32 = 0.25;
/// Seconds over which it follows up and down: slowly, so that jumps and crouches still show.
const FOLLOW_DOWN: f32 = 1.0;
/// How many times faster than its mean flow a body may be taken to travel.
const MAX_SPEED_OVER_FLOW: f32 = 1.5;
/// A bounce under this share of the side does not make the body low or high.
const MIN_BOUNCE: f32 = 0.003;
/// The share of the weight that is spread over all frames, so that still ones have a place too.
const STILL_WEIGHT: f32 = 0.01;

pub(super) struct Alignment {
    /// In pixels.
    pub(super) side: f32,
    pub(super) frames: Vec<FrameAlignment>,
    /// The middle of the square around the moving parts, from the middle of the main one.
    pub(super) gesture_offset: Point,
    pub(super) gesture_side: f32,
    /// Sides a second.
    pub(super) travel: f32,
    /// The mean distance of the centroid above or below the middle, in sides.
    pub(super) bounce: f32,
    /// The mean speed at which the moving parts rise or sink together, in sides a second.
    pub(super) vertical_speed: f32,
    /// The mean motion energy, with lengths in sides.
    pub(super) motion_energy: f32,
}

/// The alignment of one frame.
pub(super) struct FrameAlignment {
    pub(super) centre: Point,
    /// The square's velocity to the right, in pixels a second.
    pub(super) drift: f32,
    /// The frame's share of the window's motion.
    pub(super) weight: f32,
    /// The share of that motion which came before it.
    pub(super) phase: f32,
    /// From 0 when the body is high to 1 when it is low.
    pub(super) lowness: f32,
}

impl Alignment {
    pub(super) fn new(window: &[Timed<&Glimpse>]) -> Option<Self> {
        let all_features = || window.iter().map(|frame| &frame.value);
        if window.len() < 2 || all_features().all(|features| features.silhouette.is_empty()) {
            return None;
        }
        let times =
            Vec::from_iter(window.iter().map(|f| f.time.seconds_since(window[0].time) as f32));
        // The root keeps a burst of motion from being all that counts.
        let weights = shares(all_features().map(|features| features.motion.sqrt() + f32::EPSILON));
        let mean =
            |of: &dyn Fn(usize) -> f32| (0..window.len()).map(|i| weights[i] * of(i)).sum::<f32>();
        // A frame with more of the body says more about where it is.
        let confidence = shares(all_features().zip(&weights).map(|(features, weight)| {
            features.silhouette.area() as f32 * (weight + STILL_WEIGHT / window.len() as f32)
        }));
        let spread: f32 = all_features()
            .zip(&confidence)
            .map(|(features, confidence)| confidence * features.spread)
            .sum();
        let side = SIDE * spread.sqrt().max(1.0);

        let centroids = all_features().map(|features| features.silhouette.centroid());
        let (xs, ys): (Vec<f32>, Vec<f32>) = centroids.map(|point| (point.x, point.y)).unzip();
        let across = local_linear_fit(&times, &xs, &confidence, FOLLOW_ACROSS);
        let down = local_linear_fit(&times, &ys, &confidence, FOLLOW_DOWN);
        // A centroid also moves when a mask gains or loses a part. So the flow bounds the speed.
        let mean_flows = Vec::from_iter(all_features().map(|features| features.mean_flow[0]));
        let flow_speed = local_linear_fit(&times, &mean_flows, &confidence, FOLLOW_ACROSS);
        let drift = |i: usize| {
            let (slope, most) = (across[i].1, MAX_SPEED_OVER_FLOW * flow_speed[i].0);
            if window[i].value.flow.is_empty() {
                slope
            } else {
                slope.clamp(most.min(0.0), most.max(0.0))
            }
        };
        let dip = |i: usize| (ys[i] - down[i].0) / side;
        let usual_dip = mean(&dip);
        let swing = mean(&|i| (dip(i) - usual_dip).powi(2)).sqrt() + MIN_BOUNCE;

        let mut elapsed = 0.0;
        let aligned = |i: usize| {
            elapsed += weights[i];
            FrameAlignment {
                centre: Point { x: across[i].0, y: down[i].0 },
                drift: drift(i),
                weight: weights[i],
                phase: elapsed - weights[i] / 2.0,
                lowness: (0.5 + 0.5 * (dip(i) - usual_dip) / swing).clamp(0.0, 1.0),
            }
        };
        let frames = Vec::from_iter((0..window.len()).map(aligned));
        let (gesture_offset, radius) = moving_parts(window, &frames);
        Some(Self {
            side,
            gesture_offset,
            gesture_side: GESTURE_SIDE * radius,
            travel: mean(&|i| drift(i).abs()) / side,
            bounce: mean(&|i| dip(i).abs()),
            vertical_speed: mean(&|i| window[i].value.mean_flow[1].abs()) / side,
            motion_energy: mean(&|i| window[i].value.motion) / side.powf(2.5),
            frames,
        })
    }
}

fn shares(amounts: impl Iterator<Item = f32>) -> Vec<f32> {
    let amounts = Vec::from_iter(amounts);
    let total: f32 = amounts.iter().sum();
    amounts.into_iter().map(|amount| amount / total).collect()
}

/// At each time, the value and the slope of a line fitted to the values within about `seconds`.
/// Unlike a moving average, a line does not lag at the ends of a window.
fn local_linear_fit(
    times: &[f32],
    values: &[f32],
    confidence: &[f32],
    seconds: f32,
) -> Vec<(f32, f32)> {
    /// A ridge term that holds the slope at 0 where the times are too close to give one, in square
    /// seconds.
    const RIDGE: f32 = 1e-4;
    let fit = |(&now, &own): (&f32, &f32)| {
        let mut sums = [0.0; 5];
        for ((&time, &value), &confidence) in times.iter().zip(values).zip(confidence) {
            let (lag, value) = (time - now, value - own);
            let weight = confidence / (1.0 + (lag / (2.0 * seconds)).powi(2)).powi(4);
            let terms = [1.0, lag, value, lag * lag, lag * value];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }
        let [_, lag, value, lag_lag, lag_value] =
            sums.map(|sum| sum / sums[0].max(f32::MIN_POSITIVE));
        let slope = (lag_value - lag * value) / ((lag_lag - lag * lag).max(0.0) + RIDGE);
        (own + value - slope * lag, slope)
    };
    times.iter().zip(values).map(fit).collect()
}

/// The centroid of the flow in the stabilised square, from its middle, and the radius of gyration.
fn moving_parts(window: &[Timed<&Glimpse>], frames: &[FrameAlignment]) -> (Point, f32) {
    let mut sums = [f32::MIN_POSITIVE, 0.0, 0.0, 0.0];
    for (frame, aligned) in window.iter().zip(frames) {
        for vector in &frame.value.flow {
            let (u, v) = (vector.velocity[0] - aligned.drift, vector.velocity[1]);
            let (x, y) = (vector.at.x - aligned.centre.x, vector.at.y - aligned.centre.y);
            let weight = vector.weight * (u * u + v * v).sqrt();
            sums.iter_mut()
                .zip([1.0, x, y, x * x + y * y])
                .for_each(|(sum, term)| *sum += weight * term);
        }
    }
    let [_, x, y, squares] = sums.map(|sum| sum / sums[0]);
    (Point { x, y }, (squares - x * x - y * y).max(1.0).sqrt())
}
