//! The pixels of one person, as runs.

use std::ops::Range;

use crate::{Mask, Point, Rect, Size};

/// An unbroken stretch of pixels in one row. Runs sort in reading order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Run {
    row: u16,
    start: u16,
    end: u16,
}

impl Run {
    /// The pixels of `columns` in `row`. Coordinates stop at 65,535, far outside any frame.
    #[inline]
    pub fn new(row: usize, columns: Range<usize>) -> Self {
        let [row, start, end] = [row, columns.start, columns.end.max(columns.start)]
            .map(|coordinate| u16::try_from(coordinate).unwrap_or(u16::MAX));
        Self { row, start, end }
    }

    /// The row.
    #[inline]
    pub fn row(self) -> usize {
        self.row.into()
    }

    /// The columns.
    #[inline]
    pub fn columns(self) -> Range<usize> {
        self.start.into()..self.end.into()
    }

    /// The number of pixels.
    #[inline]
    pub fn length(self) -> usize {
        (self.end - self.start).into()
    }
}

/// A set of pixels in a frame's coordinates: a person, a group, or any blob. It need not be
/// connected, and may be empty.
///
/// ```
/// use sagoma_core::{Mask, Point, Silhouette};
///
/// let silhouette = Silhouette::from_mask(&Mask::from_picture("....
///                                                             .##.
///                                                             .##."));
/// assert_eq!(silhouette.area(), 4);
/// assert_eq!(silhouette.centroid(), Point { x: 2.0, y: 2.0 });
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Silhouette {
    runs: Vec<Run>,
    bounds: Rect,
    area: usize,
    centroid: Point,
}

impl Silhouette {
    /// All the set pixels of a mask.
    pub fn from_mask(mask: &Mask) -> Self {
        mask.runs().collect()
    }

    /// Becomes the union of `runs`, in any order, reusing its memory.
    pub fn assign(&mut self, runs: impl IntoIterator<Item = Run>) {
        self.runs.clear();
        runs.into_iter().filter(|run| run.length() > 0).for_each(|run| self.runs.push(run));
        self.runs.sort_unstable();
        self.runs.dedup_by(|run, kept| {
            let touches = run.row == kept.row && run.start <= kept.end;
            if touches {
                kept.end = kept.end.max(run.end);
            }
            touches
        });

        let (mut left, mut right, mut area) = (u16::MAX, 0, 0);
        let (mut twice_x, mut twice_y) = (0, 0);
        for run in &self.runs {
            (left, right) = (left.min(run.start), right.max(run.end));
            area += run.length();
            twice_x += run.length() as u64 * (u64::from(run.start) + u64::from(run.end));
            twice_y += run.length() as u64 * (2 * u64::from(run.row) + 1);
        }
        let mean = |twice: u64| (twice as f64 / (2 * area.max(1)) as f64) as f32;
        (self.area, self.centroid) = (area, Point { x: mean(twice_x), y: mean(twice_y) });
        self.bounds = self.runs.first().zip(self.runs.last()).map_or_else(Rect::default, |ends| {
            Rect::from_edges(left.into(), ends.0.row(), right.into(), ends.1.row() + 1)
        });
    }

    /// The runs in reading order. No two touch within a row.
    #[inline]
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The smallest box around the pixels.
    #[inline]
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// The number of pixels.
    #[inline]
    pub fn area(&self) -> usize {
        self.area
    }

    /// Whether it has no pixels.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// The centre of mass; the origin if there are no pixels.
    #[inline]
    pub fn centroid(&self) -> Point {
        self.centroid
    }

    /// The pixels that lie in a box.
    #[must_use]
    pub fn within(&self, rect: Rect) -> Self {
        let rows = self.runs.iter().filter(|run| (rect.y..rect.bottom()).contains(&run.row()));
        let columns =
            |run: &Run| run.columns().start.max(rect.x)..run.columns().end.min(rect.right());
        rows.map(|run| Run::new(run.row(), columns(run))).collect()
    }

    /// Whether it fills its box, as that of someone known only by their box does.
    pub fn is_box(&self) -> bool {
        self.area == self.bounds.area()
    }

    /// The pixels that fall inside a mask of `size`.
    pub fn to_mask(&self, size: Size) -> Mask {
        let mut mask = Mask::new(size);
        self.runs.iter().for_each(|&run| mask.set_run(run, true));
        mask
    }
}

/// Every pixel of the box.
impl From<Rect> for Silhouette {
    fn from(rect: Rect) -> Self {
        (rect.y..rect.bottom()).map(|y| Run::new(y, rect.x..rect.right())).collect()
    }
}

impl FromIterator<Run> for Silhouette {
    fn from_iter<I: IntoIterator<Item = Run>>(runs: I) -> Self {
        let mut silhouette = Self::default();
        silhouette.assign(runs);
        silhouette
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_in_any_order_are_united() {
        let runs = [Run::new(3, 4..6), Run::new(1, 2..3), Run::new(3, 1..5), Run::new(0, 7..7)];
        let silhouette = Silhouette::from_iter(runs);
        assert_eq!(silhouette.runs(), [Run::new(1, 2..3), Run::new(3, 1..6)]);
        assert_eq!((silhouette.area(), silhouette.bounds()), (6, Rect::new(1, 1, 5, 3)));
        assert_eq!(silhouette.centroid(), Point { x: 20.0 / 6.0, y: 19.0 / 6.0 });
        assert_eq!(Silhouette::from_iter([]), Silhouette::default());
    }
}
