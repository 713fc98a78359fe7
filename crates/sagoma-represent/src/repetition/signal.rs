//! What the counter follows: a few coordinates of the body in each frame.

use sagoma_core::{Silhouette, Skeleton};
use serde::{Deserialize, Serialize};

use crate::body::{ANKLES, Body, ELBOWS, HEAD, HIPS, KNEES, SHOULDERS, WRISTS};

/// The coordinates of a sample.
pub(super) const CHANNELS: usize = 20;
/// The shares of a silhouette's area at which its rows and its columns are located.
const QUANTILES: [f32; 7] = [0.01, 0.06, 0.2, 0.5, 0.8, 0.94, 0.99];
/// The weight of the body's height in the frame beside one coordinate of its shape. It is all
/// that shows a small hop, but it also follows a camera that moves.
const ELEVATION_WEIGHT: f32 = 1.5;

/// One frame of the signal that a [`RepetitionCounter`](crate::RepetitionCounter) follows.
///
/// Joints give the middle of each pair and the gap within it, so that left and right lunges count
/// alike and swapped sides do no harm. A silhouette gives quantiles of its rows and columns.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PoseSample {
    /// In pixels. The first is the height in the frame; the others are relative to the body.
    pub(super) values: [f32; CHANNELS],
    /// About the standing height, in pixels.
    pub(super) size: f32,
    pub(super) from_joints: bool,
}

impl PoseSample {
    /// From the first of a person's skeletons if they have one, and otherwise their silhouette.
    pub fn new(silhouette: &Silhouette, skeletons: &[Skeleton]) -> Option<Self> {
        skeletons.first().map_or_else(|| Self::from_silhouette(silhouette), Self::from_skeleton)
    }

    /// `None` if the shoulders or the hips are unknown.
    pub fn from_skeleton(skeleton: &Skeleton) -> Option<Self> {
        let body = Body::of(skeleton)?;
        let origin = body.middle(HIPS);
        let relative = |point: [f32; 2]| [point[0] - origin[0], point[1] - origin[1]];
        let gap = |pair: usize| {
            [0, 1].map(|i| (body.joints[pair][i] - body.joints[pair + 1][i]).abs() / 2.0)
        };
        let elevation = ELEVATION_WEIGHT * (origin[1] + body.middle(SHOULDERS)[1]) / 2.0;
        let middles =
            [SHOULDERS, ELBOWS, WRISTS, KNEES, ANKLES].map(|pair| relative(body.middle(pair)));
        let gaps = [ELBOWS, WRISTS, KNEES, ANKLES].map(gap);
        let values = [
            &[elevation, relative(body.joints[HEAD])[1]],
            middles.as_flattened(),
            gaps.as_flattened(),
        ];
        Some(Self { values: padded(&values), size: body.size(), from_joints: true })
    }

    /// `None` if it is empty.
    pub fn from_silhouette(silhouette: &Silhouette) -> Option<Self> {
        let (bounds, area) = (silhouette.bounds(), silhouette.area() as f32);
        let (mut rows, mut columns) = (vec![0.0; bounds.height], vec![0.0; bounds.width + 1]);
        for run in silhouette.runs() {
            rows[run.row() - bounds.y] += run.length() as f32;
            columns[run.columns().start - bounds.x] += 1.0;
            columns[run.columns().end - bounds.x] -= 1.0;
        }
        (1..columns.len()).for_each(|x| columns[x] += columns[x - 1]);
        let centroid = silhouette.centroid();
        let rows = quantiles(&rows, area).map(|y| y + bounds.y as f32 - centroid.y);
        let columns = quantiles(&columns, area).map(|x| x + bounds.x as f32 - centroid.x);
        let values = padded(&[&[ELEVATION_WEIGHT * centroid.y], &rows, &columns]);
        let size = (bounds.width as f32).hypot(bounds.height as f32);
        (!silhouette.is_empty()).then_some(Self { values, size, from_joints: false })
    }

    /// Whether it can be used. One that was deserialised may hold anything.
    pub fn is_sound(&self) -> bool {
        const FARTHEST: f32 = 1e6;
        self.size > 0.0 && self.values.iter().all(|value| (value / self.size).abs() < FARTHEST)
    }
}

fn padded(parts: &[&[f32]]) -> [f32; CHANNELS] {
    let mut values = parts.iter().copied().flatten().copied();
    std::array::from_fn(|_| values.next().unwrap_or(0.0))
}

/// Where each of [`QUANTILES`] falls in a histogram that sums to `total`.
fn quantiles(histogram: &[f32], total: f32) -> [f32; QUANTILES.len()] {
    let (mut bin, mut before) = (0, 0.0);
    QUANTILES.map(|share| {
        while let Some(&count) = histogram.get(bin) {
            if before + count > share * total {
                return bin as f32 + (share * total - before) / count;
            }
            (bin, before) = (bin + 1, before + count);
        }
        bin as f32
    })
}
