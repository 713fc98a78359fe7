//! Sizes, boxes and points, in pixels. `x` runs right and `y` down.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The longest side of a frame.
pub const MAX_SIDE: usize = 8192;

/// The width and height of a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Size {
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Size {
    /// A size of `width` columns and `height` rows.
    #[inline]
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// The number of pixels.
    #[inline]
    pub const fn area(self) -> usize {
        self.width * self.height
    }

    /// This size, or an error if a side is longer than [`MAX_SIDE`].
    pub fn checked(self) -> Result<Self, Error> {
        if self.width.max(self.height) > MAX_SIDE {
            return Err(Error::TooLarge { size: self });
        }
        Ok(self)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// A position. Pixel `(x, y)` covers the unit square whose centre is `(x + 0.5, y + 0.5)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Distance from the left edge.
    pub x: f32,
    /// Distance from the top edge.
    pub y: f32,
}

/// An upright box of whole pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    /// The first column.
    pub x: usize,
    /// The first row.
    pub y: usize,
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Rect {
    /// The box whose top left pixel is `(x, y)`.
    #[inline]
    pub const fn new(x: usize, y: usize, width: usize, height: usize) -> Self {
        Self { x, y, width, height }
    }

    /// The box between four edges; empty if they cross.
    #[inline]
    pub const fn from_edges(left: usize, top: usize, right: usize, bottom: usize) -> Self {
        Self::new(left, top, right.saturating_sub(left), bottom.saturating_sub(top))
    }

    /// One past the last column.
    #[inline]
    pub const fn right(self) -> usize {
        self.x + self.width
    }

    /// One past the last row.
    #[inline]
    pub const fn bottom(self) -> usize {
        self.y + self.height
    }

    /// The width and height.
    #[inline]
    pub const fn size(self) -> Size {
        Size::new(self.width, self.height)
    }

    /// The number of pixels.
    #[inline]
    pub const fn area(self) -> usize {
        self.size().area()
    }

    /// The middle of the box.
    pub fn centre(self) -> Point {
        Point { x: (self.x + self.right()) as f32 / 2.0, y: (self.y + self.bottom()) as f32 / 2.0 }
    }

    /// The pixels that lie in both boxes.
    pub fn intersection(self, other: Self) -> Self {
        let (right, bottom) = (self.right().min(other.right()), self.bottom().min(other.bottom()));
        Self::from_edges(self.x.max(other.x), self.y.max(other.y), right, bottom)
    }

    /// The smallest box that holds every pixel of both.
    pub fn union(self, other: Self) -> Self {
        if self.area() == 0 || other.area() == 0 {
            return if self.area() == 0 { other } else { self };
        }
        let (right, bottom) = (self.right().max(other.right()), self.bottom().max(other.bottom()));
        Self::from_edges(self.x.min(other.x), self.y.min(other.y), right, bottom)
    }

    /// The box with `margin` more pixels on each side, as far as `frame` reaches.
    pub fn grown(self, margin: usize, frame: Size) -> Self {
        let (left, top) = (self.x.saturating_sub(margin), self.y.saturating_sub(margin));
        Self::from_edges(left, top, self.right() + margin, self.bottom() + margin)
            .intersection(frame.into())
    }

    /// The same region after its frame is resized, rounded outwards.
    pub fn rescaled(self, from: Size, to: Size) -> Self {
        let (width, height) = (from.width.max(1), from.height.max(1));
        Self::from_edges(
            self.x * to.width / width,
            self.y * to.height / height,
            (self.right() * to.width).div_ceil(width),
            (self.bottom() * to.height).div_ceil(height),
        )
    }
}

impl From<Size> for Rect {
    fn from(size: Size) -> Self {
        Self::new(0, 0, size.width, size.height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn boxes_combine() {
        let (a, b) = (Rect::new(0, 0, 4, 4), Rect::new(2, 3, 5, 5));
        assert_eq!(a.intersection(b), Rect::new(2, 3, 2, 1));
        assert_eq!(a.union(b), Rect::new(0, 0, 7, 8));
        assert_eq!(b.union(Rect::default()), b);
        assert_eq!(a.intersection(Rect::new(9, 0, 1, 1)).area(), 0);
        assert_eq!(b.grown(3, Size::new(8, 20)), Rect::new(0, 0, 8, 11));
        assert_eq!(b.rescaled(Size::new(10, 10), Size::new(5, 20)), Rect::new(1, 6, 3, 10));
    }
}
