//! Global motion compensation: the shift of the whole picture between two frames.
//!
//! Each block of a grid gives a shift by the method of Lucas and Kanade, and their median is the
//! next guess, from the coarsest level of a pyramid to the finest. A hand-held camera turns far
//! more than it rolls or travels, so a shift is a good model between successive frames.

use sagoma_core::{Frame, FrameBuf, FramePair, PixelFormat};

use super::plane::Plane;

/// Pixels along the longer side at the finest level.
const FINEST: usize = 120;
/// Four levels follow a shift of a tenth of the picture.
const LEVELS: usize = 4;
/// The side of a block, in pixels of its level.
const BLOCK: usize = 6;
/// The least mean squared gradient across a block's weaker direction, in grey levels a pixel.
const TEXTURE: f32 = 1.5;
/// A block that is within this many of the finest pixels of a shift agrees with it.
const AGREEMENT: f32 = 0.25;
/// A smaller shift, in the finest pixels, is noise.
const STILL: f32 = 0.05;

/// How far the background moved between two grey frames, in pixels to the right and down.
///
/// It is `None` for a still camera, and unless textured blocks in most of the picture agree, so
/// someone who crosses a plain wall is not taken for the background.
pub fn camera_shift(frames: &FramePair<'_>) -> Option<[f32; 2]> {
    let size = frames.after.size();
    let pitch = (size.width.max(size.height) / FINEST).max(1);
    let grey =
        [frames.before, frames.after].iter().all(|frame| frame.format() == PixelFormat::Grey);
    if !grey || frames.before.size() != size || size.width.min(size.height) < 4 * BLOCK * pitch {
        return None;
    }
    let mut pyramid = vec![
        [frames.before, frames.after].map(|frame| Plane::downsampled(&frame, size.into(), pitch)),
    ];
    let unshifted = block_shifts(&pyramid[0], [0.0; 2]);
    let agreeing = |blocks: &[Block], [x, y]: [f32; 2], within: f32| {
        Vec::from_iter(
            blocks.iter().filter(|b| (b.shift[0] - x).hypot(b.shift[1] - y) < within).copied(),
        )
    };
    if 3 * agreeing(&unshifted, [0.0; 2], STILL).len() >= unshifted.len() {
        return None;
    }
    while let Some(level) = pyramid.last().filter(|_| pyramid.len() < LEVELS) {
        pyramid.push(level.each_ref().map(Plane::halved));
    }
    let (mut shift, mut blocks) = ([0.0; 2], Vec::new());
    for level in pyramid.iter().rev() {
        shift = shift.map(|along| 2.0 * along);
        for _ in 0..2 {
            blocks = block_shifts(level, shift);
            shift = [0, 1].map(|axis| median(&blocks, axis).unwrap_or(shift[axis]));
        }
    }
    let inliers = agreeing(&blocks, shift, AGREEMENT);
    let columns = inliers.iter().map(|block| block.column);
    let breadth = columns.clone().max()? - columns.min()?;
    let is_background = 3 * inliers.len() > blocks.len() && 3 * breadth > 2 * pyramid[0][0].width;
    is_background.then(|| shift.map(|along| along * pitch as f32))
}

#[derive(Clone, Copy)]
struct Block {
    column: usize,
    shift: [f32; 2],
}

fn median(blocks: &[Block], axis: usize) -> Option<f32> {
    let mut values = Vec::from_iter(blocks.iter().map(|block| block.shift[axis]));
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(blocks.len() / 2, f32::total_cmp).1)
}

/// One step from a guess, in each textured block whose earlier place is in the picture.
fn block_shifts([before, after]: &[Plane; 2], guess: [f32; 2]) -> Vec<Block> {
    let [(right, across), (down, along)] = guess.map(split);
    let step = |left: usize, top: usize| {
        let from_x = left.checked_add_signed(right).filter(|x| x + BLOCK < before.width)?;
        let from_y = top.checked_add_signed(down).filter(|y| y + BLOCK < before.height)?;
        let [mut xx, mut xy, mut yy, mut xe, mut ye] = [0.0; 5];
        for row in 0..BLOCK {
            let [above, own, below] =
                [0, 1, 2].map(|k| &after.row(top + row + k - 1)[left - 1..][..BLOCK + 2]);
            let [upper, lower] = [0, 1].map(|k| &before.row(from_y + row + k)[from_x..][..=BLOCK]);
            for i in 0..BLOCK {
                let earlier = mix(
                    mix(upper[i], upper[i + 1], across),
                    mix(lower[i], lower[i + 1], across),
                    along,
                );
                let (x, y) = ((own[i + 2] - own[i]) / 2.0, (below[i + 1] - above[i + 1]) / 2.0);
                let error = earlier - own[i + 1];
                [xx, xy, yy, xe, ye] =
                    [xx + x * x, xy + x * y, yy + y * y, xe + x * error, ye + y * error];
            }
        }
        let determinant = xx * yy - xy * xy;
        let change = [yy * xe - xy * ye, xx * ye - xy * xe];
        let shift = [0, 1].map(|axis| guess[axis] + change[axis] / determinant);
        (determinant > TEXTURE * (BLOCK * BLOCK) as f32 * (xx + yy))
            .then_some(Block { column: left, shift })
    };
    let starts = |length: usize| (1..length.saturating_sub(BLOCK)).step_by(BLOCK);
    starts(after.height)
        .flat_map(|top| starts(after.width).filter_map(move |left| step(left, top)))
        .collect()
}

/// Where a shifted pixel comes from: whole pixels, and a share of the next.
fn split(shift: f32) -> (isize, f32) {
    ((-shift).floor() as isize, -shift - (-shift).floor())
}

#[inline]
fn mix(a: f32, b: f32, share: f32) -> f32 {
    a + (b - a) * share
}

/// The earlier of two grey frames of one size, moved by a [`camera_shift`] so that its background
/// lies on the later one's. What has newly come into view is copied from the later one.
pub fn stabilised(frames: &FramePair<'_>, shift: [f32; 2]) -> FrameBuf {
    let (before, mut out): (Frame<'_>, _) = (frames.before, frames.after.to_buf());
    let [(right, across), (down, along)] = shift.map(split);
    let weight = |share: f32| (share * 256.0) as u16;
    let blend = |a: u8, b: u8, weight: u16| {
        ((u16::from(a) * (256 - weight) + u16::from(b) * weight + 128) >> 8) as u8
    };
    let (across, along) = (weight(across), weight(along));
    for y in 0..out.size().height {
        let Some(from) = y.checked_add_signed(down).filter(|from| from + 1 < before.size().height)
        else {
            continue;
        };
        let [upper, lower] =
            [0, 1].map(|k| before.row(from + k).get(right.max(0) as usize..).unwrap_or_default());
        let pixels = out.row_mut(y).iter_mut().skip(right.min(0).unsigned_abs());
        for ((pixel, [a, b]), [c, d]) in
            pixels.zip(upper.array_windows()).zip(lower.array_windows())
        {
            *pixel = blend(blend(*a, *b, across), blend(*c, *d, across), along);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::{Size, strategies};

    use super::*;

    const SIZE: Size = Size::new(240, 180);

    /// A textured figure at column `walker`, before a background of some contrast.
    fn view([right, down]: [f32; 2], contrast: f32, walker: f32) -> FrameBuf {
        let texture = |x: f32, y: f32| {
            (x / 5.0).sin() * (y / 6.0).cos() + (x / 23.0 + 1.0).sin() * (y / 19.0).sin()
        };
        let pixel = |index: usize| {
            let (x, y) = ((index % SIZE.width) as f32, (index / SIZE.width) as f32);
            let figure = ((x - walker).abs() < 25.0).then(|| 50.0 * texture(y, x - walker));
            (128.0 + figure.unwrap_or(contrast * texture(x - right, y - down))) as u8
        };
        FrameBuf::from_vec((0..SIZE.area()).map(pixel).collect(), SIZE, PixelFormat::Grey).unwrap()
    }

    proptest! {
        #![proptest_config(strategies::seeded(16))]

        #[test]
        fn a_pan_is_found_and_undone_in_spite_of_a_walker(angle in 0.0..6.3_f32, length in 0.5..9.0_f32) {
            let shift = [length * angle.cos(), length * angle.sin()];
            let (before, after) = (view([0.0; 2], 50.0, 60.0), view(shift, 50.0, 64.0));
            let frames = FramePair { before: before.view(), after: after.view(), seconds: 0.04 };
            let found = camera_shift(&frames).unwrap();
            prop_assert!((found[0] - shift[0]).hypot(found[1] - shift[1]) < 0.2, "{found:?}");
            for (ours, theirs) in stabilised(&frames, found).view().rows().zip(after.view().rows()) {
                prop_assert!(ours.iter().zip(theirs).skip(110).all(|(a, b)| a.abs_diff(*b) <= 4));
            }
        }
    }

    #[test]
    fn a_walker_does_not_move_a_still_camera_even_before_a_plain_wall() {
        for contrast in [50.0, 0.0] {
            let [before, after] = [60.0, 63.0].map(|walker| view([0.0; 2], contrast, walker));
            let frames = FramePair { before: before.view(), after: after.view(), seconds: 0.04 };
            assert_eq!(camera_shift(&frames), None);
        }
    }
}
