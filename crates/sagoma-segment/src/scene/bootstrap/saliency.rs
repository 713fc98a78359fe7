//! Saliency by the minimum barrier distance: the least range of
//! colour along any path from the sides or the top of a window.
//!
//! The bottom is left out because it often cuts through a person's legs.

use sagoma_core::{Mask, Rect, Run, Size};

use crate::scene::picture::{Colour, Picture};

/// The search runs on square cells, about this many in the height of the tallest person.
const ROWS: usize = 72;
/// Sweeps down and up again. Paths seldom turn back more often.
const SWEEPS: usize = 2;
/// Something stands out by at least this much.
const LEAST_BARRIER: u16 = 20;
/// It also stands out this many times as much as the window's median cell.
const ABOVE_TEXTURE: u16 = 2;
/// One cell in this many is at or above the window's peak, so that a speck cannot set it.
const PEAK_CELLS: usize = 100;
/// Beside something vivid, less than the peak over this is the scene's own texture.
const BELOW_PEAK: u16 = 4;

/// The best path to a cell so far. The fourth channel is padding that makes a word.
#[derive(Clone, Copy, Debug)]
struct Cell {
    colour: [u8; 4],
    low: [u8; 4],
    high: [u8; 4],
    barrier: u16,
}

#[inline(always)]
fn distance(a: [u8; 4], b: [u8; 4]) -> u16 {
    Colour([a[0], a[1], a[2]]).distance(Colour([b[0], b[1], b[2]])) as u16
}

impl Cell {
    /// Takes the path through `neighbour` if it is better.
    #[inline(always)]
    fn relax(&mut self, neighbour: &Self) {
        if neighbour.barrier >= self.barrier {
            return;
        }
        let low: [u8; 4] = std::array::from_fn(|c| neighbour.low[c].min(self.colour[c]));
        let high: [u8; 4] = std::array::from_fn(|c| neighbour.high[c].max(self.colour[c]));
        let barrier = distance(low, high);
        if barrier < self.barrier {
            *self = Self { low, high, barrier, ..*self };
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Saliency {
    cells: Vec<Cell>,
    sorted: Vec<u16>,
}

impl Saliency {
    /// Makes `salient` the pixels that stand out within the columns of `window`, and returns the
    /// side of a cell. People are up to `tallest` pixels tall.
    pub(super) fn find_salient(
        &mut self,
        picture: &Picture,
        window: Rect,
        tallest: usize,
        salient: &mut Mask,
    ) -> usize {
        let size = picture.size();
        let side = tallest.div_ceil(ROWS).max(window.width.div_ceil(4 * ROWS)).max(1);
        let grid = Size::new(window.width / side, size.height / side);
        salient.reset(size);
        if grid.area() == 0 {
            return side;
        }
        let places = (0..grid.height).flat_map(|y| (0..grid.width).map(move |x| (x, y)));
        self.cells.clear();
        self.cells.extend(places.clone().map(|(x, y)| {
            // The mean of two pixels on the cell's diagonal.
            let [a, b] = [side / 4, 3 * side / 4]
                .map(|i| picture.get(window.x + x * side + i, y * side + i).0);
            let colour = [a[0].midpoint(b[0]), a[1].midpoint(b[1]), a[2].midpoint(b[2]), 0];
            let is_source = x == 0 || y == 0 || x + 1 == grid.width;
            Cell {
                colour,
                low: colour,
                high: colour,
                barrier: if is_source { 0 } else { u16::MAX },
            }
        }));
        self.sharpen(grid.width);
        self.raster_scan(grid.width);

        self.sorted.clear();
        self.sorted.extend(self.cells.iter().map(|cell| cell.barrier));
        let median = *self.sorted.select_nth_unstable(grid.area() / 2).1;
        let peak = *self.sorted.select_nth_unstable(grid.area() - 1 - grid.area() / PEAK_CELLS).1;
        let threshold =
            LEAST_BARRIER.max(median.saturating_mul(ABOVE_TEXTURE)).max(peak / BELOW_PEAK);
        for ((x, y), _) in places.zip(&self.cells).filter(|(_, cell)| cell.barrier > threshold) {
            let left = window.x + x * side;
            (y * side..(y + 1) * side)
                .for_each(|y| salient.set_run(Run::new(y, left..left + side), true));
        }
        side
    }

    /// Gives a cell whose colour is a blend of those above and below it the nearer of the two. A
    /// skyline would otherwise stand out from both sky and land.
    fn sharpen(&mut self, width: usize) {
        for index in width..self.cells.len() - width {
            let [above, own, below] =
                [index - width, index, index + width].map(|index| self.cells[index].colour);
            let (up, down) = (distance(own, above), distance(own, below));
            if 4 * (up + down) <= 5 * distance(above, below) {
                let colour = if up < down { above } else { below };
                self.cells[index] = Cell { colour, low: colour, high: colour, ..self.cells[index] };
            }
        }
    }

    fn raster_scan(&mut self, width: usize) {
        let cells = &mut self.cells[..];
        for _ in 0..SWEEPS {
            for index in width..cells.len() {
                let (above, left) = (cells[index - width], cells[index - 1]);
                cells[index].relax(&above);
                cells[index].relax(&left);
            }
            for index in (width..cells.len() - 1).rev() {
                let (below, right) =
                    (*cells.get(index + width).unwrap_or(&cells[index]), cells[index + 1]);
                cells[index].relax(&below);
                cells[index].relax(&right);
            }
        }
    }
}
