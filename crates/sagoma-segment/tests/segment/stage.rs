//! Draws scenes of boxes, and runs segmenters on them.

use sagoma_core::{FrameBuf, Mask, PixelFormat, Rect, Segmenter, Size, Timestamp};
use sagoma_segment::{BackgroundSampler, SceneSegmenter, Tracker};

pub(crate) const SIZE: Size = Size::new(160, 120);
pub(crate) const RATE: f64 = 25.0;
pub(crate) const BODY: Rect = Rect::new(60, 40, 20, 60);
pub(crate) const RED: [i32; 3] = [190, 30, 40];

/// A number from 0 to 255 that looks random.
pub(crate) fn hash(a: usize, b: usize, c: usize) -> i32 {
    let mix = |state: u64, part: usize| {
        (state.rotate_left(29) ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    ([a, b, c, 1].into_iter().fold(1, mix) >> 56) as i32
}

/// A wall of slightly different tiles.
pub(crate) fn wall(x: usize, y: usize) -> [i32; 3] {
    [130, 140, 120].map(|level| level + hash(x / 6, y / 6, 0) / 24)
}

/// Large patches of any colour.
pub(crate) fn clutter(x: usize, y: usize) -> [i32; 3] {
    [1, 2, 3].map(|channel| 60 + hash(x / 11, y / 9, channel) / 2)
}

/// Large grey and green furniture.
pub(crate) fn room(x: usize, y: usize) -> [i32; 3] {
    [40, 60, 50].map(|level| level + hash(x / 23, y / 17, 4) / 3 + hash(x / 4, y / 4, 5) / 24)
}

pub(crate) fn holds(rect: Rect, x: usize, y: usize) -> bool {
    (rect.x..rect.right()).contains(&x) && (rect.y..rect.bottom()).contains(&y)
}

/// Frame number `index`, with a little sensor noise.
pub(crate) fn draw(index: usize, colour: impl Fn(usize, usize) -> [i32; 3]) -> FrameBuf {
    let pixel = |at: usize| {
        let noise = hash(at, index, 7) % 5 - 2;
        colour(at % SIZE.width, at / SIZE.width).map(|level| (level + noise).clamp(0, 255) as u8)
    };
    FrameBuf::from_vec((0..SIZE.area()).flat_map(pixel).collect(), SIZE, PixelFormat::Rgb).unwrap()
}

/// Red boxes before the wall.
pub(crate) fn boxes(index: usize, rects: &[Rect]) -> FrameBuf {
    draw(index, |x, y| if rects.iter().any(|&rect| holds(rect, x, y)) { RED } else { wall(x, y) })
}

pub(crate) fn step(segmenter: &mut impl Segmenter, index: usize, frame: &FrameBuf) -> Mask {
    let mut mask = Mask::default();
    segmenter.segment(&frame.view(), Timestamp::of_frame(index, RATE), &mut mask).unwrap();
    mask
}

pub(crate) fn run(
    segmenter: &mut impl Segmenter,
    count: usize,
    frame: impl Fn(usize) -> FrameBuf,
) -> Vec<Mask> {
    (0..count).map(|index| step(segmenter, index, &frame(index))).collect()
}

pub(crate) fn live(count: usize, frame: impl Fn(usize) -> FrameBuf) -> Vec<Mask> {
    run(&mut SceneSegmenter::default(), count, frame)
}

pub(crate) fn ahead(count: usize, frame: impl Fn(usize) -> FrameBuf) -> Vec<Mask> {
    let (mut segmenter, mut sampler) = (SceneSegmenter::default(), BackgroundSampler::default());
    (0..count).for_each(|index| sampler.push(&frame(index).view()).unwrap());
    segmenter.look_ahead(&sampler);
    run(&mut segmenter, count, frame)
}

/// The index of the last mask in which the tracker lists anyone.
pub(crate) fn last_tracked(masks: &[Mask]) -> Option<usize> {
    let mut tracker = Tracker::default();
    let mut is_tracked = |&index: &usize| {
        !tracker.update(&masks[index], Timestamp::of_frame(index, RATE)).is_empty()
    };
    (0..masks.len()).filter(&mut is_tracked).last()
}

pub(crate) fn mask_of(rects: &[Rect]) -> Mask {
    Mask::from_fn(SIZE, |x, y| rects.iter().any(|&rect| holds(rect, x, y)))
}

#[track_caller]
pub(crate) fn assert_shows(mask: &Mask, rects: &[Rect]) {
    let mut score = sagoma_segment::MaskScore::default();
    score.add(mask, &mask_of(rects).to_frame().view()).unwrap();
    assert!(score.intersection_over_union() > 0.85, "{score:?}");
}
