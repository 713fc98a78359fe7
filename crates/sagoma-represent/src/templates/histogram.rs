//! Orientation histograms on a grid of cells, as in HOG and HOF.

use std::f32::consts::FRAC_1_SQRT_2;

use fearless_simd::{f32x8, prelude::*};
use ndarray::Array2;

pub(super) const DIRECTIONS: usize = 8;
/// Cells along each side of a grid, before it is pooled.
const CELLS: usize = 12;
/// A slope under this, in coverage for each pixel, is not an edge.
const MIN_GRADIENT: f32 = 0.01;

const DIAGONAL: f32 = FRAC_1_SQRT_2;
/// The directions, clockwise on the screen from the right.
pub(super) const COSINES: Histogram =
    [1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL, 0.0, DIAGONAL];
pub(super) const SINES: Histogram = [0.0, DIAGONAL, 1.0, DIAGONAL, 0.0, -DIAGONAL, -1.0, -DIAGONAL];

/// An orientation histogram.
pub(super) type Histogram = [f32; DIRECTIONS];

pub(super) const fn mirrored_direction(direction: usize) -> usize {
    (DIRECTIONS * 3 / 2 - direction) % DIRECTIONS
}

/// Soft-bins a vector of known length into the two orientations on either side of it.
#[inline(always)]
pub(super) fn soft_bin<S: Simd>(simd: S, [x, y]: [f32; 2], length: f32) -> f32x8<S> {
    let along = f32x8::load_array(simd, COSINES) * x + f32x8::load_array(simd, SINES) * y;
    (along - DIAGONAL * length).max(0.0) * (1.0 / (1.0 - DIAGONAL))
}

/// Calls `visit` with the column, the row and the Sobel gradient of each inner pixel on an edge.
#[inline(always)]
pub(super) fn edges(image: &Array2<f32>, mut visit: impl FnMut(usize, usize, [f32; 2])) {
    let (height, width) = image.dim();
    let Some((cells, inner)) = image.as_slice().zip(width.checked_sub(2)) else { return };
    let (mut across, mut down) = (vec![0.0; inner], vec![0.0; inner]);
    for y in 1..height.saturating_sub(1) {
        let part = |row: usize, column: usize| &cells[(y + row - 1) * width + column..][..inner];
        let (above, below) =
            ([part(0, 0), part(0, 1), part(0, 2)], [part(2, 0), part(2, 1), part(2, 2)]);
        let (left, right) = (part(1, 0), part(1, 2));
        let (across, down) = (&mut across[..inner], &mut down[..inner]);
        for x in 0..inner {
            let (falling, rising) = (below[2][x] - above[0][x], above[2][x] - below[0][x]);
            across[x] = (falling + rising + 2.0 * (right[x] - left[x])) / 8.0;
            down[x] = (falling - rising + 2.0 * (below[1][x] - above[1][x])) / 8.0;
        }
        for x in 0..inner {
            if across[x].abs() + down[x].abs() > MIN_GRADIENT {
                visit(x + 1, y, [across[x], down[x]]);
            }
        }
    }
}

/// A histogram for each cell of a square.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Grid([Histogram; CELLS * CELLS]);

impl Grid {
    pub(super) const EMPTY: Self = Self([[0.0; DIRECTIONS]; CELLS * CELLS]);

    /// Adds a histogram bilinearly to the four cells around a place, given from -0.5 to 0.5 across
    /// the square. A place outside goes to the border.
    #[inline(always)]
    pub(super) fn add<S: Simd>(&mut self, simd: S, [x, y]: [f32; 2], histogram: f32x8<S>) {
        let ((column, right), (row, down)) = (between(x, CELLS), between(y, CELLS));
        let (upper, lower) = (histogram * (1.0 - down), histogram * down);
        for (first, share) in [(row * CELLS + column, upper), ((row + 1) * CELLS + column, lower)] {
            let [near, far] = &mut self.0[first..][..2] else { unreachable!("two cells") };
            (f32x8::load_array_ref(simd, near) + share * (1.0 - right)).store_array(near);
            (f32x8::load_array_ref(simd, far) + share * right).store_array(far);
        }
    }

    /// Combines each count with its like in `other`.
    #[inline(always)]
    pub(super) fn merge(&mut self, other: &Self, combine: impl Fn(f32, f32) -> f32) {
        for (own, &other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *own = combine(*own, other);
        }
    }

    /// Appends the counts of a coarser grid with `cells` cells a side, by row, column and
    /// direction.
    pub(super) fn pool_into(&self, cells: usize, out: &mut Vec<f32>) {
        let places: [_; CELLS] =
            std::array::from_fn(|cell| between((cell as f32 + 0.5) / CELLS as f32 - 0.5, cells));
        let start = out.len();
        out.resize(start + cells * cells * DIRECTIONS, 0.0);
        let (out, width) = (&mut out[start..], cells * DIRECTIONS);
        let add = |sums: &mut [f32], counts: &[f32], share: f32| {
            sums.iter_mut().zip(counts).for_each(|(sum, count)| *sum += share * count);
        };
        for (histograms, (row, down)) in self.0.chunks_exact(CELLS).zip(places) {
            let mut pooled = [[0.0; DIRECTIONS]; CELLS];
            for (histogram, (column, right)) in histograms.iter().zip(places) {
                add(&mut pooled[column], histogram, 1.0 - right);
                add(&mut pooled[column + 1], histogram, right);
            }
            add(&mut out[row * width..][..width], pooled.as_flattened(), 1.0 - down);
            add(&mut out[(row + 1) * width..][..width], pooled.as_flattened(), down);
        }
    }
}

/// The cell whose middle lies before a place from -0.5 to 0.5, and how far the place is on the way
/// to the next cell's middle.
#[inline(always)]
pub(super) fn between(place: f32, cells: usize) -> (usize, f32) {
    let last = (cells - 1) as f32;
    let exact = (place * cells as f32 + last / 2.0).clamp(0.0, last);
    let before = (exact as u8).min(cells as u8 - 2);
    (before.into(), exact - f32::from(before))
}
