//! Small images laid out as one picture.

use ndarray::Array2;
use sagoma_core::{FrameBuf, PixelFormat, Size};

use super::Picture;

/// Pixels between tiles, and their grey.
const GUTTER: usize = 2;
const GUTTER_GREY: u8 = 64;
/// Tiles are enlarged until they are about this tall.
const TILE_HEIGHT: usize = 64;

impl Picture {
    /// Tiles of one shape, from 0 for black to 1 for white, in rows of `columns`. There is no
    /// picture of no tiles, or of more than a frame can hold.
    pub(super) fn montage(
        kind: &'static str,
        class: Option<usize>,
        tiles: &[Array2<f32>],
        columns: usize,
    ) -> Option<Self> {
        let (height, width) = tiles.first()?.dim();
        let zoom = (TILE_HEIGHT / height).max(1);
        let (across, down) = (width * zoom + GUTTER, height * zoom + GUTTER);
        let size =
            Size::new(columns * across - GUTTER, tiles.len().div_ceil(columns) * down - GUTTER);
        let mut frame = FrameBuf::new(size.checked().ok()?, PixelFormat::Grey);
        for y in 0..size.height {
            for (x, pixel) in frame.row_mut(y).iter_mut().enumerate() {
                let tile = tiles.get(y / down * columns + x / across);
                let cell = tile.and_then(|tile| tile.get((y % down / zoom, x % across / zoom)));
                let inside = y % down < height * zoom && x % across < width * zoom;
                *pixel = cell
                    .filter(|_| inside)
                    .map_or(GUTTER_GREY, |cell| (255.0 * cell).round() as u8);
            }
        }
        Some(Self { kind, class, frame })
    }
}
