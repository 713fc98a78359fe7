//! Conversion between pixel formats.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::{Frame, FrameBuf, PixelFormat};
use crate::InstructionSet;

/// BT.601's weights of red, green and blue, in 256ths.
const LUMA: [u16; 3] = [77, 150, 29];
/// Pixels converted at once from YUV. It is even, so that no chroma sample is split.
const CHUNK: usize = 64;

/// Fills `out`, which has the frame's size.
pub(super) fn convert(frame: &Frame<'_>, out: &mut FrameBuf) {
    let (from, to) = (frame.format(), out.format());
    if from == to {
        out.data.clear();
        for plane in 0..from.planes() {
            let rows = 0..from.plane_size(plane, frame.size()).height;
            rows.for_each(|y| out.data.extend_from_slice(frame.plane_row(plane, y)));
        }
    } else if to.planes() > 1 {
        encode_yuv(frame, out);
    } else {
        let level = InstructionSet::preferred().level();
        for y in 0..frame.size().height {
            let out = out.row_mut(y);
            match (from.planes(), to.channels()) {
                (1, _) | (_, 1) => {
                    dispatch!(level, simd => convert_row(simd, frame.row(y), from, out, to));
                }
                (_, 3) => dispatch!(level, simd => decode_yuv::<_, 3>(simd, frame, y, out, to)),
                _ => dispatch!(level, simd => decode_yuv::<_, 4>(simd, frame, y, out, to)),
            }
        }
    }
}

/// Converts a row of a frame's first plane. From YUV, that can only be to grey.
#[simd]
pub(crate) fn convert_row<S: Simd>(
    _: S,
    row: &[u8],
    from: PixelFormat,
    out: &mut [u8],
    to: PixelFormat,
) {
    let swap = from.packed() != to.packed();
    match (from.channels(), to.channels()) {
        _ if from == to => out.copy_from_slice(row),
        (1, 1) => out.iter_mut().zip(row).for_each(|(out, &y)| *out = yuv_to_rgb(y, 128, 128)[0]),
        (3, 1) => to_grey::<3>(row, from, out),
        (_, 1) => to_grey::<4>(row, from, out),
        (1, 3) => repack::<1, 3>(row, out, false),
        (1, _) => repack::<1, 4>(row, out, false),
        (3, 3) => repack::<3, 3>(row, out, true),
        (3, _) => repack::<3, 4>(row, out, swap),
        (_, 3) => repack::<4, 3>(row, out, swap),
        _ => repack::<4, 4>(row, out, true),
    }
}

#[inline(always)]
fn to_grey<const FROM: usize>(row: &[u8], from: PixelFormat, out: &mut [u8]) {
    let is_rgb = from.packed() == PixelFormat::Rgb;
    let [first, green, last] = if is_rgb { LUMA } else { [LUMA[2], LUMA[1], LUMA[0]] };
    for (out, pixel) in out.iter_mut().zip(row.as_chunks::<FROM>().0) {
        let [a, b, c] = [pixel[0], pixel[1], pixel[2]].map(u16::from);
        *out = ((first * a + green * b + last * c + 128) >> 8) as u8;
    }
}

/// Changes the number of channels, and swaps red and blue if asked. Alpha becomes opaque.
#[inline(always)]
fn repack<const FROM: usize, const TO: usize>(row: &[u8], out: &mut [u8], swap: bool) {
    for (out, pixel) in out.as_chunks_mut::<TO>().0.iter_mut().zip(row.as_chunks::<FROM>().0) {
        let [a, b, c] = [pixel[0], pixel[1 % FROM], pixel[2 % FROM]];
        let channels = if swap { [c, b, a, u8::MAX] } else { [a, b, c, u8::MAX] };
        *out = std::array::from_fn(|channel| channels[channel]);
    }
}

/// BT.601 in limited range, in 64ths so that it fits 16-bit lanes.
#[inline(always)]
pub(super) fn yuv_to_rgb(y: u8, u: u8, v: u8) -> [u8; 3] {
    let luma = ((u16::from(y) * 149) >> 1) as i16 - 1192 + 32;
    let (u, v) = (i16::from(u) - 128, i16::from(v) - 128);
    [102 * v, -25 * u - 52 * v, 129 * u]
        .map(|chroma| (luma.saturating_add(chroma) >> 6).clamp(0, 255) as u8)
}

#[simd]
fn decode_yuv<S: Simd, const TO: usize>(
    _: S,
    frame: &Frame<'_>,
    y: usize,
    out: &mut [u8],
    to: PixelFormat,
) {
    let (first, last) = if to.packed() == PixelFormat::Rgb { (0, 2) } else { (2, 0) };
    let chunks = frame.row(y).chunks(CHUNK).zip(out.chunks_mut(CHUNK * TO));
    for (index, (luma, out)) in chunks.enumerate() {
        let (mut us, mut vs) = ([[0; 2]; CHUNK / 2], [[0; 2]; CHUNK / 2]);
        let pairs = us.iter_mut().zip(&mut vs);
        if frame.format() == PixelFormat::Nv12 {
            let chroma = frame.plane_row(1, y / 2)[index * CHUNK..].as_chunks().0;
            pairs.zip(chroma).for_each(|((us, vs), &[u, v])| (*us, *vs) = ([u; 2], [v; 2]));
        } else {
            let [u, v] = [1, 2].map(|plane| &frame.plane_row(plane, y / 2)[index * CHUNK / 2..]);
            let chroma = u.iter().zip(v);
            pairs.zip(chroma).for_each(|((us, vs), (&u, &v))| (*us, *vs) = ([u; 2], [v; 2]));
        }
        let mut rgb = [[0; CHUNK]; 3];
        for (x, &luma) in luma.iter().enumerate().take(CHUNK) {
            [rgb[0][x], rgb[1][x], rgb[2][x]] =
                yuv_to_rgb(luma, us.as_flattened()[x], vs.as_flattened()[x]);
        }
        let colours = rgb[first].iter().zip(&rgb[1]).zip(&rgb[last]);
        for (out, ((&a, &b), &c)) in out.as_chunks_mut::<TO>().0.iter_mut().zip(colours) {
            *out = std::array::from_fn(|channel| [a, b, c, u8::MAX][channel]);
        }
    }
}

/// Each chroma sample is that of the mean of its 2x2 pixels.
fn encode_yuv(frame: &Frame<'_>, out: &mut FrameBuf) {
    let (size, is_nv12) = (frame.size(), out.format() == PixelFormat::Nv12);
    let weigh = |rgb: [i32; 3], weights: [i32; 3], base: i32| {
        let sum: i32 = rgb.into_iter().zip(weights).map(|(level, weight)| level * weight).sum();
        (((sum + 128) >> 8) + base) as u8
    };
    let (luma, chroma) = out.data.split_at_mut(size.area());
    for (index, luma) in luma.iter_mut().enumerate() {
        let rgb = frame.rgb(index % size.width, index / size.width);
        *luma = weigh(rgb.map(i32::from), [66, 129, 25], 16);
    }
    let (count, width) = (chroma.len() / 2, size.width.div_ceil(2));
    for index in 0..count {
        let (x, y) = (2 * (index % width), 2 * (index / width));
        let block = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]
            .map(|(x, y)| frame.rgb(x.min(size.width - 1), y.min(size.height - 1)));
        let mean =
            [0, 1, 2].map(|c| (block.iter().map(|rgb| i32::from(rgb[c])).sum::<i32>() + 2) / 4);
        let (u, v) = if is_nv12 { (2 * index, 2 * index + 1) } else { (index, count + index) };
        chroma[u] = weigh(mean, [-38, -74, 112], 128);
        chroma[v] = weigh(mean, [112, -94, -18], 128);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{Size, strategies};

    #[test]
    fn yuv_follows_bt_601() {
        let levels = || (0..=255).step_by(5);
        for (y, u, v) in
            levels().flat_map(|y| levels().flat_map(move |u| levels().map(move |v| (y, u, v))))
        {
            let luma = (f32::from(y) - 16.0) * 255.0 / 219.0;
            let [blue, red] = [u, v].map(|level| (f32::from(level) - 128.0) * 255.0 / 224.0);
            let exact = [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue];
            for (found, chroma) in yuv_to_rgb(y, u, v).into_iter().zip(exact) {
                assert!((f32::from(found) - (luma + chroma).clamp(0.0, 255.0)).abs() < 1.1);
            }
        }
    }

    proptest! {
        #![proptest_config(strategies::seeded(64))]

        #[test]
        fn conversions_match_a_pixel_by_pixel_twin(
            frame in (strategies::size(Size::new(150, 4)), prop::sample::select(&PixelFormat::ALL[..]))
                .prop_flat_map(|(size, format)| strategies::frame_of(size, format)),
        ) {
            prop_assert_eq!(&frame.view().to_buf(), &frame);
            let (frame, size) = (frame.view(), frame.size());
            let copies = PixelFormat::ALL.map(|format| frame.converted(format));
            for (x, y) in (0..size.area()).map(|at| (at % size.width, at / size.width)) {
                let [r, g, b] = frame.rgb(x, y).map(f32::from);
                let luma = match frame.format().planes() {
                    1 => 0.299 * r + 0.587 * g + 0.114 * b,
                    _ => ((f32::from(frame.row(y)[x]) - 16.0) * 255.0 / 219.0).clamp(0.0, 255.0),
                };
                prop_assert!((f32::from(copies[0].view().row(y)[x]) - luma).abs() < 1.1);
                for copy in &copies[1..5] {
                    prop_assert_eq!(copy.view().rgb(x, y), frame.rgb(x, y));
                }
            }
        }

        #[test]
        fn a_colour_survives_yuv(colour: [u8; 3], size in strategies::size(Size::new(5, 5))) {
            let pixels = colour.repeat(size.area());
            for format in [PixelFormat::Nv12, PixelFormat::I420] {
                let yuv = Frame::new(&pixels, size, PixelFormat::Rgb)?.converted(format);
                let back = yuv.view().converted(PixelFormat::Rgb);
                prop_assert!(back.bytes().iter().zip(&pixels).all(|(a, b)| a.abs_diff(*b) <= 3));
            }
        }
    }
}
