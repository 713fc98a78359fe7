//! Affine warps: a frame into a network's input, and its mask back into the frame.

use sagoma_core::{Frame, PixelFormat, Run, Silhouette, Size};

use crate::Region;
use crate::region::enclose;

/// Bits of a fixed-point coordinate below the pixel.
const FRACTION: u32 = 16;
/// Bits for each channel of a pixel that is packed into a word, so that all three are interpolated
/// at once. A level times two 6-bit weights fits.
const LANE: u32 = 21;
const WEIGHT: u32 = 6;

/// What lies outside the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Border {
    Black,
    Replicate,
}

/// How a network wants its picture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InputFormat {
    pub side: usize,
    /// The value of black. White is 1.
    pub black: f32,
    pub border: Border,
}

/// Samples a region bilinearly into planes of red, green and blue. The frame is not empty.
pub(crate) fn crop(frame: &Frame<'_>, region: Region, format: InputFormat, planes: &mut Vec<f32>) {
    planes.resize(3 * format.side * format.side, 0.0);
    let pack =
        |r: u8, g: u8, b: u8| u64::from(r) | u64::from(g) << LANE | u64::from(b) << (2 * LANE);
    match frame.format() {
        PixelFormat::Grey => sample(frame, region, format, planes, |[v]| pack(v, v, v)),
        PixelFormat::Rgb => sample(frame, region, format, planes, |[r, g, b]| pack(r, g, b)),
        PixelFormat::Bgr => sample(frame, region, format, planes, |[b, g, r]| pack(r, g, b)),
        _ => crop(&frame.converted(PixelFormat::Rgb).view(), region, format, planes),
    }
}

fn sample<const CHANNELS: usize>(
    frame: &Frame<'_>,
    region: Region,
    InputFormat { side, black, border }: InputFormat,
    planes: &mut [f32],
    pack: impl Fn([u8; CHANNELS]) -> u64,
) {
    let rows = Vec::from_iter(frame.rows().map(|row| row.as_chunks::<CHANNELS>().0));
    let (last_x, last_y) = (frame.size().width - 1, frame.size().height - 1);
    let to_frame = region.to_frame(side);
    // Through i32, so that no step along a row can overflow.
    let fixed = |value: f32| i64::from((value * (1 << FRACTION) as f32) as i32);
    let (step_x, step_y) = (fixed(to_frame.cos), fixed(to_frame.sin));
    let (right, bottom) = ((last_x as i64) << FRACTION, (last_y as i64) << FRACTION);
    let blend = |a: u64, b: u64, at: i64| {
        let weight = (at >> (FRACTION - WEIGHT)) as u64 % (1 << WEIGHT);
        a * ((1 << WEIGHT) - weight) + b * weight
    };
    let gain = (1.0 - black) / (255 << (2 * WEIGHT)) as f32;
    let mut packed = vec![0; side];
    for v in 0..side {
        let start = to_frame.apply(0.5, v as f32 + 0.5);
        let (mut exact_x, mut exact_y) = (fixed(start.x - 0.5), fixed(start.y - 0.5));
        for pixel in &mut packed {
            let (x, y) = (exact_x.clamp(0, right), exact_y.clamp(0, bottom));
            let (column, row) = ((x >> FRACTION) as usize, (y >> FRACTION) as usize);
            let next = (column + 1).min(last_x);
            let across = |row: &[[u8; CHANNELS]]| blend(pack(row[column]), pack(row[next]), x);
            *pixel = blend(across(rows[row]), across(rows[(row + 1).min(last_y)]), y);
            if border == Border::Black
                && (x - exact_x).abs().max((y - exact_y).abs()) > 1 << (FRACTION - 1)
            {
                *pixel = 0;
            }
            (exact_x, exact_y) = (exact_x + step_x, exact_y + step_y);
        }
        for (channel, plane) in (0..).zip(planes.chunks_exact_mut(side * side)) {
            for (value, pixel) in plane[v * side..][..side].iter_mut().zip(&packed) {
                *value = black + gain * ((pixel >> (channel * LANE)) % (1 << LANE)) as i32 as f32;
            }
        }
    }
}

/// The pixels of a frame at which a crop's logits, `side` to a row, are positive.
pub(crate) fn silhouette(logits: &[f32], side: usize, region: Region, frame: Size) -> Silhouette {
    let to_frame = region.to_frame(side);
    let ends = logits.chunks_exact(side).enumerate().filter_map(|(v, row)| {
        let first = row.iter().position(|&logit| logit > 0.0)?;
        let last = row.iter().rposition(|&logit| logit > 0.0)?;
        Some([first, last].map(|u| to_frame.apply(u as f32 + 0.5, v as f32 + 0.5)))
    });
    let bounds = enclose(ends.flatten(), 1.5 * region.side / side as f32, frame);
    let (to_crop, inside) = (to_frame.inverse(), 0.0..(side - 1) as f32);
    let is_set = |x: usize, y: usize| {
        let at = to_crop.apply(x as f32 + 0.5, y as f32 + 0.5);
        let (u, v) = (at.x - 0.5, at.y - 0.5);
        inside.contains(&u) && inside.contains(&v) && {
            let (column, row) = (u as usize, v as usize);
            let mix = |a: f32, b: f32, share: f32| a + (b - a) * share;
            let across = |at: usize| mix(logits[at], logits[at + 1], u - column as f32);
            let at = row * side + column;
            mix(across(at), across(at + side), v - row as f32) > 0.0
        }
    };
    let mut runs = Vec::new();
    for y in bounds.y..bounds.bottom() {
        let mut columns = bounds.x..bounds.right();
        while let Some(start) = columns.find(|&x| is_set(x, y)) {
            let end = columns.find(|&x| !is_set(x, y)).unwrap_or(bounds.right());
            runs.push(Run::new(y, start..end));
        }
    }
    runs.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use proptest::prelude::*;
    use sagoma_core::{Mask, Point, Rect, strategies};

    use super::*;

    fn naive(frame: &Frame<'_>, at: Point, channel: usize) -> f32 {
        let Size { width, height } = frame.size();
        let x = (at.x - 0.5).clamp(0.0, width as f32 - 1.0);
        let y = (at.y - 0.5).clamp(0.0, height as f32 - 1.0);
        let tent = |offset: f32| (1.0 - offset.abs()).max(0.0);
        let pixels = (0..height).flat_map(|row| (0..width).map(move |column| (column, row)));
        let term = |(column, row)| {
            let weight = tent(column as f32 - x) * tent(row as f32 - y);
            weight * f32::from(frame.rgb(column, row)[channel]) / 255.0
        };
        pixels.map(term).sum()
    }

    proptest! {
        #![proptest_config(strategies::seeded(48))]

        #[test]
        fn a_crop_matches_its_naive_twin(
            frame in strategies::frame(Size::new(12, 9)),
            (x, y, side, angle) in (-5f32..15.0, -5f32..15.0, 1f32..30.0, -4f32..4.0),
        ) {
            prop_assume!(frame.size().area() > 0);
            let (region, mut planes) = (Region { centre: Point { x, y }, side, angle }, Vec::new());
            let format = InputFormat { side: 8, black: 0.0, border: Border::Replicate };
            crop(&frame.view(), region, format, &mut planes);
            for (index, value) in planes.iter().enumerate() {
                let at = region.to_frame(8).apply((index % 8) as f32 + 0.5, (index / 8 % 8) as f32 + 0.5);
                prop_assert!((value - naive(&frame.view(), at, index / 64)).abs() < 2.0 / 64.0);
            }
        }
    }

    #[test]
    fn a_letterbox_has_black_bars() {
        let frame = Frame::new(&[255; 8], Size::new(4, 2), PixelFormat::Grey).unwrap();
        let (format, mut planes) =
            (InputFormat { side: 4, black: -1.0, border: Border::Black }, vec![]);
        crop(&frame, Region::letterbox(frame.size()), format, &mut planes);
        assert_eq!(planes[..16], [[-1.0; 4], [1.0; 4], [1.0; 4], [-1.0; 4]].concat());
    }

    #[test]
    fn a_mask_is_turned_back_into_the_frame() {
        let upright = |index: usize| (3..5).contains(&(index % 8)) && (1..4).contains(&(index / 8));
        let logits = Vec::from_iter((0..64).map(|index| if upright(index) { 1.0 } else { -1.0 }));
        let region = Region { centre: Point { x: 10.0, y: 6.0 }, side: 8.0, angle: FRAC_PI_2 };
        let size = Size::new(20, 12);
        let lying = Rect::new(10, 5, 3, 2);
        let expected =
            Mask::from_fn(size, |x, y| lying.intersection(Rect::new(x, y, 1, 1)).area() > 0);
        assert_eq!(silhouette(&logits, 8, region, size).to_mask(size), expected);
        assert!(silhouette(&[-1.0; 64], 8, region, size).is_empty());
    }
}
