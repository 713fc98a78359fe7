//! Accumulating a window's histograms into the grids of every template.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{Array2, Zip};
use sagoma_core::{Point, Timed};

use super::alignment::{Alignment, FrameAlignment};
use super::histogram::{Grid, between, edges, soft_bin};
use super::{Glimpse, PHASES, Template};
use crate::Crop;

/// Pixels along the side of the square in which silhouettes are laid over each other.
const PIXELS: usize = 40;
/// Speeds well under this, in sides a second, count in proportion; those above, by their root.
const SLOW: f32 = 0.02;
/// The total count at which a template has half its squared length. Well under it, as when
/// someone stands still, the template fades, where scaling would blow up its noise.
const FLOW_NOISE: f32 = 2e-4;
/// The same for the templates of shape.
const SHAPE_NOISE: f32 = 0.02;

pub(super) struct Accumulator(Vec<Grid>);

/// Where each template's slices start.
const FLOW: usize = 0;
const GESTURE: usize = FLOW + PHASES;
const GESTURE_LOW: usize = GESTURE + PHASES;
const OUTLINE_LOW: usize = GESTURE_LOW + 2;
const SPREAD: usize = OUTLINE_LOW + 2;
const MASK_DEVIATION: usize = SPREAD + 1;
const FRAME_DIFFERENCE: usize = MASK_DEVIATION + 1;

impl Accumulator {
    /// A template's slices, and the total count that is only noise.
    pub(super) fn slices(&self, template: Template) -> (&[Grid], f32) {
        match template {
            Template::FlowByPhase => (&self.0[FLOW..GESTURE], FLOW_NOISE),
            Template::GestureByPhase => (&self.0[GESTURE..GESTURE_LOW], FLOW_NOISE),
            Template::GestureByHeight => (&self.0[GESTURE_LOW..OUTLINE_LOW], FLOW_NOISE),
            Template::OutlineByHeight => (&self.0[OUTLINE_LOW..SPREAD], SHAPE_NOISE),
            Template::OutlineSpread => (&self.0[SPREAD..MASK_DEVIATION], SHAPE_NOISE),
            Template::MaskDeviation => (&self.0[MASK_DEVIATION..FRAME_DIFFERENCE], SHAPE_NOISE),
            Template::FrameDifference => (&self.0[FRAME_DIFFERENCE..], SHAPE_NOISE / 10.0),
        }
    }

    /// Shares a frame's grid between a slice and the next.
    #[inline(always)]
    fn share(&mut self, slice: usize, onward: f32, grid: &Grid, weight: f32) {
        self.0[slice].merge(grid, |sum, count| sum + weight * (1.0 - onward) * count);
        self.0[slice + 1].merge(grid, |sum, count| sum + weight * onward * count);
    }
}

#[simd]
pub(super) fn accumulate<S: Simd>(
    simd: S,
    window: &[Timed<&Glimpse>],
    alignment: &Alignment,
) -> Accumulator {
    let mut accumulator = Accumulator(vec![Grid::EMPTY; FRAME_DIFFERENCE + 1]);
    let even = 1.0 / window.len() as f32;
    let [mut now, mut before, mut mean, mut squares, mut difference] =
        [(); 5].map(|()| Array2::<f32>::zeros((PIXELS, PIXELS)));
    for (index, (Timed { value: features, .. }, aligned)) in
        window.iter().zip(&alignment.frames).enumerate()
    {
        let [outline, flow, gesture] = frame_histograms(simd, features, aligned, alignment);
        let ((phase, onward), highness) =
            (between(aligned.phase - 0.5, PHASES), 1.0 - aligned.lowness);
        accumulator.share(FLOW + phase, onward, &flow, even);
        accumulator.share(GESTURE + phase, onward, &gesture, even);
        accumulator.share(GESTURE_LOW, highness, &gesture, even);
        accumulator.share(OUTLINE_LOW, highness, &outline, aligned.weight);
        accumulator.0[SPREAD].merge(&outline, |sum, count| sum + aligned.weight * count * count);

        std::mem::swap(&mut now, &mut before);
        let crop = Crop { centre: aligned.centre, width: alignment.side, height: alignment.side };
        crop.sample(&features.silhouette, &mut now);
        let step = if index == 0 { 0.0 } else { even };
        let [mean, squares, difference] = [&mut mean, &mut squares, &mut difference].map(cells);
        let (now, before) = (cells(&mut now), cells(&mut before));
        for i in 0..PIXELS * PIXELS {
            mean[i] += aligned.weight * now[i];
            squares[i] += aligned.weight * now[i] * now[i];
            difference[i] += step * (now[i] - before[i]).abs();
        }
    }

    let deviation = |square: f32, mean: f32| (square - mean * mean).max(0.0).sqrt();
    let mut usual = accumulator.0[OUTLINE_LOW].clone();
    usual.merge(&accumulator.0[OUTLINE_LOW + 1], |low, high| low + high);
    accumulator.0[SPREAD].merge(&usual, deviation);
    let mask_deviation =
        Zip::from(&squares).and(&mean).map_collect(|&square, &mean| deviation(square, mean));
    for (slice, image) in [(MASK_DEVIATION, &mask_deviation), (FRAME_DIFFERENCE, &difference)] {
        let peak = image.fold(f32::MIN_POSITIVE, |peak, &value| peak.max(value));
        edges(&(image / peak), |column, row, [x, y]| {
            let place = [column, row].map(|pixel| (pixel as f32 + 0.5) / PIXELS as f32 - 0.5);
            let histogram = soft_bin(simd, [x, y], (x * x + y * y).sqrt());
            accumulator.0[slice].add(simd, place, histogram * (peak / PIXELS as f32));
        });
    }
    accumulator
}

#[inline(always)]
fn cells(image: &mut Array2<f32>) -> &mut [f32; PIXELS * PIXELS] {
    image.as_slice_mut().and_then(|cells| cells.as_mut_array()).expect("a whole square")
}

/// One frame's HOG, its HOF, and its HOF in the square around the moving parts.
#[inline(always)]
fn frame_histograms<S: Simd>(
    simd: S,
    features: &Glimpse,
    aligned: &FrameAlignment,
    alignment: &Alignment,
) -> [Grid; 3] {
    let mut grids = [Grid::EMPTY; 3];
    let [outline, flow, gesture] = &mut grids;
    let (scale, gesture_scale) = (1.0 / alignment.side, 1.0 / alignment.gesture_side);
    let (centre, offset) = (aligned.centre, alignment.gesture_offset);
    let gesture_centre = Point { x: centre.x + offset.x, y: centre.y + offset.y };
    let place = |at: Point, centre: Point, scale: f32| {
        [(at.x - centre.x) * scale, (at.y - centre.y) * scale]
    };
    for (at, histogram) in &features.outline {
        outline.add(
            simd,
            place(*at, centre, scale),
            f32x8::load_array_ref(simd, histogram) * scale,
        );
    }
    for vector in &features.flow {
        let [u, v] = [(vector.velocity[0] - aligned.drift) * scale, vector.velocity[1] * scale];
        let speed = (u * u + v * v).sqrt();
        let histogram = soft_bin(simd, [u, v], speed) * (vector.weight * scale * scale);
        flow.add(simd, place(vector.at, centre, scale), histogram * (1.0 / (speed + SLOW).sqrt()));
        gesture.add(simd, place(vector.at, gesture_centre, gesture_scale), histogram);
    }
    grids
}
