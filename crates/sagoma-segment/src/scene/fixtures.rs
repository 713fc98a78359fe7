//! Drawn pictures and masks for the tests of the stages.

pub(super) use sagoma_core::Rect;
use sagoma_core::{FrameBuf, InstructionSet, Mask, PixelFormat, Size};

use super::picture::Picture;

pub(super) const SIZE: Size = Size::new(160, 120);
pub(super) const BODY: Rect = Rect::new(60, 40, 20, 60);
pub(super) const WALL: [u8; 3] = [130, 140, 120];
pub(super) const RED: [u8; 3] = [190, 30, 40];

pub(super) fn places() -> impl Iterator<Item = (usize, usize)> {
    (0..SIZE.area()).map(|at| (at % SIZE.width, at / SIZE.width))
}

pub(super) fn tiles(x: usize, y: usize) -> [u8; 3] {
    [3, 5, 7].map(|step| 40 + (((x / 7 + 1) * (y / 5 + 2) * step * 37) % 160) as u8)
}

pub(super) fn frame(colour: impl Fn(usize, usize) -> [u8; 3]) -> FrameBuf {
    let bytes = places().flat_map(|(x, y)| colour(x, y)).collect();
    FrameBuf::from_vec(bytes, SIZE, PixelFormat::Rgb).unwrap()
}

pub(super) fn picture(colour: impl Fn(usize, usize) -> [u8; 3]) -> Picture {
    let mut picture = Picture::default();
    super::register::convert(InstructionSet::default(), &frame(colour).view(), &mut picture);
    picture
}

/// Red boxes before a plain wall.
pub(super) fn boxes(rects: &[Rect]) -> Picture {
    let mask = mask(rects);
    picture(|x, y| if mask.get(x, y) { RED } else { WALL })
}

pub(super) fn mask(rects: &[Rect]) -> Mask {
    let mut mask = Mask::new(SIZE);
    rects.iter().for_each(|&rect| mask.set_rect(rect, true));
    mask
}
