//! Counting a window's arrows into the grids of every template.

use fearless_simd::{f32x8, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{Array2, Zip};
use sagoma_core::{Point, Timed};

use super::roses::{Grid, between, edges, rose};
use super::stage::{Mark, Stage};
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

pub(super) struct Tally(Vec<Grid>);

/// Where each template's slices start.
const FLOW: usize = 0;
const GESTURE: usize = FLOW + PHASES;
const GESTURE_LOW: usize = GESTURE + PHASES;
const OUTLINE_LOW: usize = GESTURE_LOW + 2;
const SPREAD: usize = OUTLINE_LOW + 2;
const SWEEP: usize = SPREAD + 1;
const FLICKER: usize = SWEEP + 1;

impl Tally {
    /// A template's slices, and the total count that is only noise.
    pub(super) fn slices(&self, template: Template) -> (&[Grid], f32) {
        match template {
            Template::FlowByPhase => (&self.0[FLOW..GESTURE], FLOW_NOISE),
            Template::GestureByPhase => (&self.0[GESTURE..GESTURE_LOW], FLOW_NOISE),
            Template::GestureByHeight => (&self.0[GESTURE_LOW..OUTLINE_LOW], FLOW_NOISE),
            Template::OutlineByHeight => (&self.0[OUTLINE_LOW..SPREAD], SHAPE_NOISE),
            Template::OutlineSpread => (&self.0[SPREAD..SWEEP], SHAPE_NOISE),
            Template::Sweep => (&self.0[SWEEP..FLICKER], SHAPE_NOISE),
            Template::Flicker => (&self.0[FLICKER..], SHAPE_NOISE / 10.0),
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
pub(super) fn gather<S: Simd>(simd: S, window: &[Timed<Glimpse>], stage: &Stage) -> Tally {
    let mut tally = Tally(vec![Grid::EMPTY; FLICKER + 1]);
    let even = 1.0 / window.len() as f32;
    let [mut now, mut before, mut mean, mut squares, mut flicker] =
        [(); 5].map(|()| Array2::<f32>::zeros((PIXELS, PIXELS)));
    for (index, (Timed { value: glimpse, .. }, mark)) in window.iter().zip(&stage.marks).enumerate()
    {
        let [outline, flow, gesture] = arrows(simd, glimpse, mark, stage);
        let ((phase, onward), highness) = (between(mark.phase - 0.5, PHASES), 1.0 - mark.lowness);
        tally.share(FLOW + phase, onward, &flow, even);
        tally.share(GESTURE + phase, onward, &gesture, even);
        tally.share(GESTURE_LOW, highness, &gesture, even);
        tally.share(OUTLINE_LOW, highness, &outline, mark.weight);
        tally.0[SPREAD].merge(&outline, |sum, count| sum + mark.weight * count * count);

        std::mem::swap(&mut now, &mut before);
        let crop = Crop { centre: mark.centre, width: stage.side, height: stage.side };
        crop.sample(&glimpse.silhouette, &mut now);
        let step = if index == 0 { 0.0 } else { even };
        let [mean, squares, flicker] = [&mut mean, &mut squares, &mut flicker].map(cells);
        let (now, before) = (cells(&mut now), cells(&mut before));
        for i in 0..PIXELS * PIXELS {
            mean[i] += mark.weight * now[i];
            squares[i] += mark.weight * now[i] * now[i];
            flicker[i] += step * (now[i] - before[i]).abs();
        }
    }

    let deviation = |square: f32, mean: f32| (square - mean * mean).max(0.0).sqrt();
    let mut usual = tally.0[OUTLINE_LOW].clone();
    usual.merge(&tally.0[OUTLINE_LOW + 1], |low, high| low + high);
    tally.0[SPREAD].merge(&usual, deviation);
    let sweep =
        Zip::from(&squares).and(&mean).map_collect(|&square, &mean| deviation(square, mean));
    for (slice, image) in [(SWEEP, &sweep), (FLICKER, &flicker)] {
        let peak = image.fold(f32::MIN_POSITIVE, |peak, &value| peak.max(value));
        edges(&(image / peak), |column, row, [x, y]| {
            let place = [column, row].map(|pixel| (pixel as f32 + 0.5) / PIXELS as f32 - 0.5);
            let rose = rose(simd, [x, y], (x * x + y * y).sqrt());
            tally.0[slice].add(simd, place, rose * (peak / PIXELS as f32));
        });
    }
    tally
}

#[inline(always)]
fn cells(image: &mut Array2<f32>) -> &mut [f32; PIXELS * PIXELS] {
    image.as_slice_mut().and_then(|cells| cells.as_mut_array()).expect("a whole square")
}

/// One frame's outline, its flow, and its flow in the square around the moving parts.
#[inline(always)]
fn arrows<S: Simd>(simd: S, glimpse: &Glimpse, mark: &Mark, stage: &Stage) -> [Grid; 3] {
    let mut grids = [Grid::EMPTY; 3];
    let [outline, flow, gesture] = &mut grids;
    let (scale, gesture_scale) = (1.0 / stage.side, 1.0 / stage.gesture_side);
    let (centre, offset) = (mark.centre, stage.gesture_offset);
    let gesture_centre = Point { x: centre.x + offset.x, y: centre.y + offset.y };
    let place = |at: Point, centre: Point, scale: f32| {
        [(at.x - centre.x) * scale, (at.y - centre.y) * scale]
    };
    for (at, rose) in &glimpse.outline {
        outline.add(simd, place(*at, centre, scale), f32x8::load_array_ref(simd, rose) * scale);
    }
    for vector in &glimpse.flow {
        let [u, v] = [(vector.velocity[0] - mark.drift) * scale, vector.velocity[1] * scale];
        let speed = (u * u + v * v).sqrt();
        let rose = rose(simd, [u, v], speed) * (vector.weight * scale * scale);
        flow.add(simd, place(vector.at, centre, scale), rose * (1.0 / (speed + SLOW).sqrt()));
        gesture.add(simd, place(vector.at, gesture_centre, gesture_scale), rose);
    }
    grids
}
