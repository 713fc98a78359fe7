//! The steady square that a window's frames are seen through, and their places in time.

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
const OUTRUN: f32 = 1.5;
/// A bounce under this share of the side does not make the body low or high.
const LEVEL: f32 = 0.003;
/// The share of the weight that is spread over all frames, so that still ones have a place too.
const STILL_WEIGHT: f32 = 0.01;

pub(super) struct Stage {
    /// In pixels.
    pub(super) side: f32,
    pub(super) marks: Vec<Mark>,
    /// The middle of the square around the moving parts, from the middle of the main one.
    pub(super) gesture_offset: Point,
    pub(super) gesture_side: f32,
    /// Sides a second.
    pub(super) travel: f32,
    /// The mean distance of the centroid above or below the middle, in sides.
    pub(super) bounce: f32,
    /// The mean speed at which the moving parts rise or sink together, in sides a second.
    pub(super) heave: f32,
    /// The mean of the glimpses' motion, with lengths in sides.
    pub(super) bustle: f32,
}

/// Where one frame stands.
pub(super) struct Mark {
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

impl Stage {
    pub(super) fn set(window: &[Timed<Glimpse>]) -> Option<Self> {
        let glimpses = || window.iter().map(|frame| &frame.value);
        if window.len() < 2 || glimpses().all(|glimpse| glimpse.silhouette.is_empty()) {
            return None;
        }
        let times =
            Vec::from_iter(window.iter().map(|f| f.time.seconds_since(window[0].time) as f32));
        // The root keeps a burst of motion from being all that counts.
        let weights = shares(glimpses().map(|glimpse| glimpse.motion.sqrt() + f32::EPSILON));
        let mean =
            |of: &dyn Fn(usize) -> f32| (0..window.len()).map(|i| weights[i] * of(i)).sum::<f32>();
        // A frame with more of the body says more about where it is.
        let trust = shares(glimpses().zip(&weights).map(|(glimpse, weight)| {
            glimpse.silhouette.area() as f32 * (weight + STILL_WEIGHT / window.len() as f32)
        }));
        let spread: f32 =
            glimpses().zip(&trust).map(|(glimpse, trust)| trust * glimpse.spread).sum();
        let side = SIDE * spread.sqrt().max(1.0);

        let centroids = glimpses().map(|glimpse| glimpse.silhouette.centroid());
        let (xs, ys): (Vec<f32>, Vec<f32>) = centroids.map(|point| (point.x, point.y)).unzip();
        let across = trend(&times, &xs, &trust, FOLLOW_ACROSS);
        let down = trend(&times, &ys, &trust, FOLLOW_DOWN);
        // A centroid also moves when a mask gains or loses a part. Travel is what the flow bears out.
        let headings = Vec::from_iter(glimpses().map(|glimpse| glimpse.heading[0]));
        let borne = trend(&times, &headings, &trust, FOLLOW_ACROSS);
        let drift = |i: usize| {
            let (slope, most) = (across[i].1, OUTRUN * borne[i].0);
            if window[i].value.flow.is_empty() {
                slope
            } else {
                slope.clamp(most.min(0.0), most.max(0.0))
            }
        };
        let dip = |i: usize| (ys[i] - down[i].0) / side;
        let usual_dip = mean(&dip);
        let swing = mean(&|i| (dip(i) - usual_dip).powi(2)).sqrt() + LEVEL;

        let mut elapsed = 0.0;
        let mark = |i: usize| {
            elapsed += weights[i];
            Mark {
                centre: Point { x: across[i].0, y: down[i].0 },
                drift: drift(i),
                weight: weights[i],
                phase: elapsed - weights[i] / 2.0,
                lowness: (0.5 + 0.5 * (dip(i) - usual_dip) / swing).clamp(0.0, 1.0),
            }
        };
        let marks = Vec::from_iter((0..window.len()).map(mark));
        let (gesture_offset, radius) = moving_parts(window, &marks);
        Some(Self {
            side,
            gesture_offset,
            gesture_side: GESTURE_SIDE * radius,
            travel: mean(&|i| drift(i).abs()) / side,
            bounce: mean(&|i| dip(i).abs()),
            heave: mean(&|i| window[i].value.heading[1].abs()) / side,
            bustle: mean(&|i| window[i].value.motion) / side.powf(2.5),
            marks,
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
fn trend(times: &[f32], values: &[f32], trust: &[f32], seconds: f32) -> Vec<(f32, f32)> {
    /// Holds the slope at 0 where the times are too close to give one, in square seconds.
    const STIFFNESS: f32 = 1e-4;
    let fit = |(&now, &own): (&f32, &f32)| {
        let mut sums = [0.0; 5];
        for ((&time, &value), &trust) in times.iter().zip(values).zip(trust) {
            let (lag, value) = (time - now, value - own);
            let weight = trust / (1.0 + (lag / (2.0 * seconds)).powi(2)).powi(4);
            let terms = [1.0, lag, value, lag * lag, lag * value];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }
        let [_, lag, value, lag_lag, lag_value] =
            sums.map(|sum| sum / sums[0].max(f32::MIN_POSITIVE));
        let slope = (lag_value - lag * value) / ((lag_lag - lag * lag).max(0.0) + STIFFNESS);
        (own + value - slope * lag, slope)
    };
    times.iter().zip(values).map(fit).collect()
}

/// The centroid of the flow in the steady square, from its middle, and the radius of gyration.
fn moving_parts(window: &[Timed<Glimpse>], marks: &[Mark]) -> (Point, f32) {
    let mut sums = [f32::MIN_POSITIVE, 0.0, 0.0, 0.0];
    for (frame, mark) in window.iter().zip(marks) {
        for vector in &frame.value.flow {
            let (u, v) = (vector.velocity[0] - mark.drift, vector.velocity[1]);
            let (x, y) = (vector.at.x - mark.centre.x, vector.at.y - mark.centre.y);
            let weight = vector.weight * (u * u + v * v).sqrt();
            sums.iter_mut()
                .zip([1.0, x, y, x * x + y * y])
                .for_each(|(sum, term)| *sum += weight * term);
        }
    }
    let [_, x, y, squares] = sums.map(|sum| sum / sums[0]);
    (Point { x, y }, (squares - x * x - y * y).max(1.0).sqrt())
}
