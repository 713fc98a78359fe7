//! A descriptor such as a user might write.

use ndarray::{Array1, array};
use sagoma_core::{Descriptor, Rect, Sighting, Timed};

/// How a person's box moves and changes shape, in units of its greatest height.
#[derive(Clone, Copy, Debug)]
pub struct Stature;

impl Descriptor for Stature {
    type Feature = Rect;
    type Output = Array1<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> Rect {
        sighting.silhouette.bounds()
    }

    fn describe(&self, window: &[Timed<Rect>]) -> Option<Array1<f32>> {
        let [first, .., last] = window else { return None };
        let series = |of: fn(Rect) -> usize| {
            Array1::from_iter(window.iter().map(|frame| of(frame.value) as f32))
        };
        let tallest = window.iter().map(|frame| frame.value.height).max()? as f32;
        let travel = (last.value.centre().x - first.value.centre().x).abs();
        let speed = travel / last.time.seconds_since(first.time) as f32;
        let (widths, heights, feet) =
            (series(|b| b.width), series(|b| b.height), series(Rect::bottom));
        Some(array![speed, widths.std(0.0), heights.std(0.0), feet.std(0.0)] / tallest)
    }
}
