//! Per-frame features: silhouette gradients and optical flow.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array2;
use sagoma_core::{InstructionSet, Point, Sighting, Silhouette};

use super::histogram::{Histogram, edges, soft_bin};
use crate::{Crop, FlowVector, optical_flow};

/// Pixels along the body at which its outline is traced: enough for a forearm.
const OUTLINE_PIXELS: f32 = 36.0;
/// Pixels along the body at which flow is estimated.
const FLOW_PIXELS: f32 = 48.0;
/// Flow is taken this share of the body beyond its box, for limbs that the mask has missed.
const FLOW_MARGIN: f32 = 0.25;
/// Body lengths a second. At a low frame rate the margin must hold where a limb was a frame ago.
const LIMB_SPEED: f32 = 4.0;
/// Pixels of background around a body that the estimates need.
const BORDER: usize = 4;

/// The per-frame features of [`MotionTemplates`](super::MotionTemplates): gradients and flow.
#[derive(Clone, Debug)]
pub struct Glimpse {
    pub(super) silhouette: Silhouette,
    /// The mean squared distance of the pixels from their centroid.
    pub(super) spread: f32,
    /// Contour points, each with its gradient binned by orientation.
    pub(super) outline: Vec<(Point, Histogram)>,
    pub(super) flow: Vec<FlowVector>,
    /// Motion energy: the moving area times the square root of its speed.
    pub(super) motion: f32,
    /// The mean velocity of what moves, to the right and down.
    pub(super) mean_flow: [f32; 2],
}

impl Glimpse {
    pub(super) fn of(sighting: &Sighting<'_>) -> Self {
        let (silhouette, bounds) = (sighting.silhouette, sighting.silhouette.bounds());
        let body = bounds.width.max(bounds.height) as f32;
        let seconds = sighting.frames.map_or(0.0, |pair| pair.seconds);
        let margin = FLOW_MARGIN.max(LIMB_SPEED * seconds).min(1.0);
        let region = bounds.grown((body * margin) as usize + BORDER, sighting.scene);
        let pitch = (body / FLOW_PIXELS).round() as usize;
        let flow = sighting.frames.map_or_else(Vec::new, |pair| optical_flow(&pair, region, pitch));
        let total =
            |of: fn([f32; 2]) -> f32| flow.iter().map(|f| f.weight * of(f.velocity)).sum::<f32>();
        let level = InstructionSet::preferred().level();
        Self {
            silhouette: silhouette.clone(),
            spread: spread(silhouette),
            outline: dispatch!(level, simd => outline(simd, silhouette, (body / OUTLINE_PIXELS).max(1.0))),
            motion: total(|[x, y]| (x * x + y * y).sqrt().sqrt()),
            mean_flow: [total(|[x, _]| x), total(|[_, y]| y)]
                .map(|sum| sum / total(|_| 1.0).max(f32::MIN_POSITIVE)),
            flow,
        }
    }
}

fn spread(silhouette: &Silhouette) -> f32 {
    let centroid = silhouette.centroid();
    let squares = silhouette.runs().iter().map(|run| {
        let length = run.length() as f32;
        let x = run.columns().start as f32 + length / 2.0 - centroid.x;
        let y = run.row() as f32 + 0.5 - centroid.y;
        length * (x * x + length * length / 12.0 + y * y)
    });
    squares.sum::<f32>() / silhouette.area().max(1) as f32
}

#[simd]
fn outline<S: Simd>(simd: S, silhouette: &Silhouette, pitch: f32) -> Vec<(Point, Histogram)> {
    let (bounds, centre) = (silhouette.bounds(), silhouette.bounds().centre());
    let cells = |pixels: usize| (pixels as f32 / pitch).ceil() as usize + BORDER;
    let mut image = Array2::zeros((cells(bounds.height), cells(bounds.width)));
    let (width, height) = (image.ncols() as f32 * pitch, image.nrows() as f32 * pitch);
    Crop { centre, width, height }.sample(silhouette, &mut image);
    let corner =
        Point { x: centre.x - (width - pitch) / 2.0, y: centre.y - (height - pitch) / 2.0 };
    let mut outline = Vec::with_capacity(image.len() / 3);
    edges(&image, |column, row, [x, y]| {
        let at = Point { x: corner.x + column as f32 * pitch, y: corner.y + row as f32 * pitch };
        outline.push((at, (soft_bin(simd, [x, y], (x * x + y * y).sqrt()) * pitch).to_array()));
    });
    outline
}
