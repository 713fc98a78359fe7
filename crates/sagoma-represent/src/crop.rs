//! Normalising silhouettes for position and scale.

mod stabilised;

use ndarray::Array2;
use sagoma_core::{Point, Sighting, Silhouette, Size, Timed};
use serde::{Deserialize, Serialize};

/// A region of interest with sub-pixel edges.
///
/// ```
/// use sagoma_represent::ndarray::{Array2, array};
/// use sagoma_represent::{Crop, Mask, Point, Silhouette};
///
/// let silhouette = Silhouette::from_mask(&Mask::from_picture(".###
///                                                             ..##"));
/// let mut image = Array2::zeros((1, 2));
/// Crop { centre: Point { x: 2.0, y: 1.0 }, width: 4.0, height: 2.0 }.sample(&silhouette, &mut image);
/// assert_eq!(image, array![[0.25, 1.0]]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crop {
    /// The middle of the box.
    pub centre: Point,
    /// Its width in pixels.
    pub width: f32,
    /// Its height in pixels.
    pub height: f32,
}

impl Crop {
    /// Lays `image` over the box, and sets each cell to the share of it that the silhouette covers.
    pub fn sample(&self, silhouette: &Silhouette, image: &mut Array2<f32>) {
        let (rows, columns) = image.dim();
        let Some(cells) = image.as_slice_mut() else {
            *image = Array2::zeros((rows, columns));
            return self.sample(silhouette, image);
        };
        cells.fill(0.0);
        let onto = |pixel: usize, centre: f32, extent: f32, cells: usize| {
            let cells = cells as f32;
            ((pixel as f32 - centre) * (cells / extent) + cells / 2.0).clamp(0.0, cells)
        };

        // A run adds a step up and a step down to each row it crosses; summing along rows fills it.
        for run in silhouette.runs() {
            let [top, bottom] =
                [run.row(), run.row() + 1].map(|y| onto(y, self.centre.y, self.height, rows));
            let [left, right] = [run.columns().start, run.columns().end]
                .map(|x| onto(x, self.centre.x, self.width, columns));
            let mut y = top as u32;
            while (y as f32) < bottom {
                let cover = bottom.min((y + 1) as f32) - top.max(y as f32);
                let row = &mut cells[y as usize * columns..][..columns];
                add_step(row, left, cover);
                add_step(row, right, -cover);
                y += 1;
            }
        }
        for row in cells.chunks_exact_mut(columns.max(1)) {
            let mut cover = 0.0;
            for cell in row {
                cover += *cell;
                *cell = cover.clamp(0.0, 1.0);
            }
        }
    }
}

/// Adds the differences of a row that rises by `height` at `position`.
#[inline]
fn add_step(row: &mut [f32], position: f32, height: f32) {
    let column = position as u32;
    let late = (position - column as f32) * height;
    match &mut row[column as usize..] {
        [] => {}
        [last] => *last += height - late,
        [cut, next, ..] => (*cut, *next) = (*cut + height - late, *next + late),
    }
}

/// A silhouette and the frame's size: the per-frame feature of shape descriptors.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// The person's pixels.
    pub silhouette: Silhouette,
    /// The size of the frame.
    pub scene: Size,
}

impl From<&Sighting<'_>> for Outline {
    fn from(sighting: &Sighting<'_>) -> Self {
        Self { silhouette: sighting.silhouette.clone(), scene: sighting.scene }
    }
}

/// How the frames of a window are cropped. One size of box serves the whole window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Framing {
    /// The whole frame.
    Scene,
    /// The smallest box that holds the body in every frame when centred on its centre of mass.
    Tight,
    /// A square that follows the body sideways and stays at one height, so that travel is taken
    /// out while jumping and crouching still show. Columns that are seldom
    /// occupied hardly count, so passers-by do not drag it off someone who stays.
    Steady,
}

impl Framing {
    /// The box of each frame.
    pub fn crops(self, window: &[Timed<Outline>]) -> Vec<Crop> {
        let bodies = || window.iter().map(|frame| &frame.value.silhouette);
        match self {
            Self::Scene => {
                let whole = |frame: &Timed<Outline>| {
                    let Size { width, height } = frame.value.scene;
                    let (width, height) = (width as f32, height as f32);
                    Crop { centre: Point { x: width / 2.0, y: height / 2.0 }, width, height }
                };
                window.iter().map(whole).collect()
            }
            Self::Tight => {
                let (mut width, mut height) = (1.0_f32, 1.0_f32);
                for body in bodies() {
                    let (bounds, middle) = (body.bounds(), body.bounds().centre());
                    width =
                        width.max(bounds.width as f32 + 2.0 * (body.centroid().x - middle.x).abs());
                    height = height
                        .max(bounds.height as f32 + 2.0 * (body.centroid().y - middle.y).abs());
                }
                bodies().map(|body| Crop { centre: body.centroid(), width, height }).collect()
            }
            Self::Steady => stabilised::crops(bodies()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::{Timestamp, strategies};

    use super::*;

    const SCENE: Size = Size::new(40, 30);

    proptest! {
        #![proptest_config(strategies::seeded(96))]

        #[test]
        fn sampling_matches_a_pixel_by_pixel_twin(
            mask in strategies::mask_of(SCENE),
            (x, y, width, height) in (-5.0..45.0_f32, -5.0..35.0_f32, 2.0..60.0_f32, 2.0..60.0_f32),
            shape in (0..12_usize, 0..12_usize),
        ) {
            let mut image = Array2::ones((shape.1, shape.0)).reversed_axes();
            let crop = Crop { centre: Point { x, y }, width, height };
            crop.sample(&Silhouette::from_mask(&mask), &mut image);
            let overlap = |cell: usize, cells: usize, centre: f32, extent: f32, pixel: usize| {
                let step = extent / cells as f32;
                let start = centre - extent / 2.0 + cell as f32 * step;
                ((start + step).min(pixel as f32 + 1.0) - start.max(pixel as f32)).max(0.0) / step
            };
            for ((row, column), &found) in image.indexed_iter() {
                let pixels = mask.runs().flat_map(|run| run.columns().map(move |x| (x, run.row())));
                let cover = |(px, py)| {
                    overlap(column, shape.1, x, width, px) * overlap(row, shape.0, y, height, py)
                };
                prop_assert!((found - pixels.map(cover).sum::<f32>()).abs() < 1e-3);
            }
        }

        #[test]
        fn a_tight_crop_loses_nothing(bodies in prop::collection::vec(strategies::silhouette(SCENE), 1..5)) {
            let frame = |silhouette| Timed { time: Timestamp::ZERO, value: Outline { silhouette, scene: SCENE } };
            let window: Vec<_> = bodies.iter().cloned().map(frame).collect();
            let mut image = Array2::zeros((8, 8));
            for (crop, body) in Framing::Tight.crops(&window).iter().zip(&bodies) {
                crop.sample(body, &mut image);
                let area = image.sum() / 64.0 * crop.width * crop.height;
                prop_assert!((area - body.area() as f32).abs() < 0.05);
            }
        }
    }
}
