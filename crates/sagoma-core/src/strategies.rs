//! Random inputs for property tests, ours and yours.
//!
//! ```
//! use proptest::prelude::*;
//! use sagoma_core::{Silhouette, Size, strategies};
//!
//! proptest!(strategies::seeded(32), |(mask in strategies::mask(Size::new(80, 20)))| {
//!     prop_assert_eq!(Silhouette::from_mask(&mask).area(), mask.count());
//! });
//! ```

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{FrameBuf, Mask, PixelFormat, Run, Scores, Silhouette, Size};

/// Settings that run the same `cases` every time and write no files.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(0);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Sizes up to `largest`. Empty ones, and widths at the edge of a mask's word, come often.
pub fn size(largest: Size) -> impl Strategy<Value = Size> {
    let edge = prop::sample::select(&[0, 1, 63, 64, 65, 128][..]);
    let width = prop_oneof![3 => 0..=largest.width, 1 => edge];
    (width, 0..=largest.height).prop_map(move |(w, h)| Size::new(w.min(largest.width), h))
}

/// Masks of any size up to `largest`.
pub fn mask(largest: Size) -> impl Strategy<Value = Mask> {
    size(largest).prop_flat_map(mask_of)
}

/// Masks of one size: noise of any density, or a few boxes.
pub fn mask_of(size: Size) -> impl Strategy<Value = Mask> {
    let noise = (vec(any::<u8>(), size.area()), 0..=256_u16).prop_map(move |(draws, density)| {
        Mask::from_fn(size, |x, y| u16::from(draws[y * size.width + x]) < density)
    });
    prop_oneof![noise, silhouette(size).prop_map(move |shape| shape.to_mask(size))]
}

/// Unions of one to five boxes inside a frame of `size`; never empty unless the frame is.
pub fn silhouette(size: Size) -> impl Strategy<Value = Silhouette> {
    let span = |length: usize| {
        let pixel = 0..length.max(1);
        (pixel.clone(), pixel).prop_map(move |(a, b)| a.min(b)..length.min(a.max(b) + 1))
    };
    vec((span(size.width), span(size.height)), 1..=5).prop_map(|boxes| {
        let runs = |(columns, rows): (std::ops::Range<usize>, std::ops::Range<usize>)| {
            rows.map(move |row| Run::new(row, columns.clone()))
        };
        boxes.into_iter().flat_map(runs).collect()
    })
}

/// Frames of noise, in grey, RGB or BGR and of any size up to `largest`.
pub fn frame(largest: Size) -> impl Strategy<Value = FrameBuf> {
    let format = prop::sample::select(&[PixelFormat::Grey, PixelFormat::Rgb, PixelFormat::Bgr][..]);
    (size(largest), format).prop_flat_map(|(size, format)| frame_of(size, format))
}

/// Frames of noise, in one size and format.
pub fn frame_of(size: Size, format: PixelFormat) -> impl Strategy<Value = FrameBuf> {
    vec(any::<u8>(), format.byte_length(size))
        .prop_map(move |bytes| FrameBuf::from_vec(bytes, size, format).expect("a matching length"))
}

/// Tables of one to `most_rows` rows, each with probabilities for `classes` classes.
pub fn score_table(most_rows: usize, classes: usize) -> impl Strategy<Value = Vec<Scores>> {
    let row = vec(0.0..1.0_f32, classes).prop_map(|row| Scores::from(row).normalised());
    vec(row, 1..=most_rows.max(1))
}

/// The map `p -> matrix p + shift` in `N` dimensions.
#[derive(Clone, Copy, Debug)]
pub struct AffineMap<const N: usize> {
    /// The linear part, by rows.
    pub matrix: [[f64; N]; N],
    /// The translation.
    pub shift: [f64; N],
    /// The determinant of the matrix: negative for a reflection, and never near 0.
    pub determinant: f64,
}

impl<const N: usize> AffineMap<N> {
    /// Where the map takes a point.
    pub fn apply(&self, point: [f64; N]) -> [f64; N] {
        std::array::from_fn(|i| {
            self.shift[i] + self.matrix[i].iter().zip(point).map(|(m, p)| m * p).sum::<f64>()
        })
    }
}

/// Well-conditioned affine maps, about half of them reflections.
pub fn affine_map<const N: usize>() -> impl Strategy<Value = AffineMap<N>> {
    let scale = (0.5..2.0, any::<bool>()).prop_map(|(s, flip): (f64, _)| if flip { -s } else { s });
    (vec(-1.0..1.0, N * N), vec(scale, N), vec(-50.0..50.0, N)).prop_map(|(shear, scale, shift)| {
        // Two shears around a scaling, so that the determinant is the product of the scales.
        let unit = |i: usize, j: usize| if i == j { 1.0 } else { shear[i * N + j] };
        let entry = |i, j| (0..=usize::min(i, j)).map(|k| unit(i, k) * scale[k] * unit(k, j)).sum();
        AffineMap {
            matrix: std::array::from_fn(|i| std::array::from_fn(|j| entry(i, j))),
            shift: std::array::from_fn(|i| shift[i]),
            determinant: scale.iter().product(),
        }
    })
}
