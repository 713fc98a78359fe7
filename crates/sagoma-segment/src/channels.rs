//! Interleaved pixels as one row of bytes for each channel.

use fearless_simd::{prelude::*, u8x16, u8x64};
use sagoma_core::PixelFormat;

use crate::WORD;

/// Calls the function `$kernel::<_, C>` for the number of channels, on an instruction set.
macro_rules! dispatch_channels {
    ($set:expr, $channels:expr, $kernel:ident($($argument:expr),* $(,)?)) => {
        fearless_simd::dispatch!($set.level(), simd => match $channels {
            1 => $kernel::<_, 1>(simd, $($argument),*),
            _ => $kernel::<_, 3>(simd, $($argument),*),
        })
    };
}
pub(crate) use dispatch_channels;

/// The channels of the 64 pixels of `row` that word number `word` of a mask covers. Pixels past
/// the end of the row are 0.
#[inline(always)]
pub(crate) fn split_word<S: Simd, const C: usize>(
    simd: S,
    row: &[u8],
    word: usize,
) -> [[u8; WORD]; C] {
    let rest = &row[word * WORD * C..];
    let mut padded;
    let pixels = if rest.len() >= WORD * C {
        &rest[..WORD * C]
    } else {
        padded = [[0; WORD]; C];
        padded.as_flattened_mut()[..rest.len()].copy_from_slice(rest);
        padded.as_flattened()
    };
    let mut channels = [[0; WORD]; C];
    if C == 1 {
        channels[0].copy_from_slice(pixels);
        return channels;
    }
    // Sixteen pixels fill three 16-byte pieces. Each channel has its bytes at other offsets in
    // each piece, so two blends and one shuffle gather them.
    let (first, second, third) =
        (pieces(simd, pixels, 0), pieces(simd, pixels, 1), pieces(simd, pixels, 2));
    let phase = u8x64::block_splat(u8x16::from_fn(simd, |i| i as u8 % 3));
    for (channel, out) in (0..).zip(&mut channels) {
        let later = phase.simd_eq((channel + 2) % 3).select(second, third);
        let order = u8x64::block_splat(u8x16::from_fn(simd, |i| (3 * i as u8 + channel) % 16));
        phase
            .simd_eq(channel)
            .select(first, later)
            .swizzle_dyn_within_blocks(order)
            .store_array(out);
    }
    channels
}

/// Every third 16-byte piece of `pixels`, from number `first` on.
#[inline(always)]
fn pieces<S: Simd>(simd: S, pixels: &[u8], first: usize) -> u8x64<S> {
    let piece = |index: usize| &pixels[(first + 3 * index) * 16..][..16];
    let low = u8x16::from_slice(simd, piece(0)).combine(u8x16::from_slice(simd, piece(1)));
    low.combine(u8x16::from_slice(simd, piece(2)).combine(u8x16::from_slice(simd, piece(3))))
}

/// Where red, green and blue are among the channels of a packed format.
pub(crate) fn rgb_order(format: PixelFormat) -> [usize; 3] {
    match format {
        PixelFormat::Grey => [0, 0, 0],
        PixelFormat::Bgr => [2, 1, 0],
        _ => [0, 1, 2],
    }
}
