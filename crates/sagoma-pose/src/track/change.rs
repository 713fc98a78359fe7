//! Frame differencing on thumbnails, to tell whether a network would see anything new.

use sagoma_core::{Frame, Rect};

/// Pixels sampled along each side of a cell.
const SAMPLES: usize = 3;
/// A cell's mean may change by this many levels through noise alone.
const NOISE: i32 = 8;
/// Fewer changed cells than this are speckle.
const LEAST_CELLS: usize = 3;

/// The mean brightness of each cell of a grid over a box.
#[derive(Clone, Debug, Default)]
pub(super) struct Thumbnail {
    bounds: Rect,
    side: usize,
    cells: Vec<i32>,
}

impl Thumbnail {
    /// `bounds` lies inside the frame.
    pub(super) fn new(frame: &Frame<'_>, bounds: Rect, side: usize) -> Self {
        let (mut cells, steps) = (vec![0; side * side], side * SAMPLES);
        let spread =
            |start, length| (0..steps).map(move |at| start + (2 * at + 1) * length / (2 * steps));
        // Green stands for brightness.
        let channels = frame.format().channels();
        let bytes =
            Vec::from_iter(spread(bounds.x, bounds.width).map(|x| x * channels + channels / 2));
        for (step, y) in spread(bounds.y, bounds.height).enumerate().filter(|_| bounds.area() > 0) {
            let (row, cells) = (frame.row(y), &mut cells[step / SAMPLES * side..]);
            for (cell, bytes) in cells.iter_mut().zip(bytes.as_chunks::<SAMPLES>().0) {
                *cell += bytes.iter().map(|&byte| i32::from(row[byte])).sum::<i32>();
            }
        }
        Self { bounds, side, cells }
    }

    pub(super) fn differs_from(&self, other: &Self) -> bool {
        let limit = NOISE * (SAMPLES * SAMPLES) as i32;
        let changed = self.cells.iter().zip(&other.cells).filter(|(a, b)| (*a - *b).abs() > limit);
        changed.count() >= LEAST_CELLS
    }

    /// Whether the same box looks different in a later frame.
    pub(super) fn has_changed(&self, frame: &Frame<'_>) -> bool {
        Self::new(frame, self.bounds, self.side).differs_from(self)
    }
}
