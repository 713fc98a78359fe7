//! Squared distances from samples to landmarks, in whole steps.

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{Array2, ArrayView1, ArrayView2, Zip};
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

use crate::kernel::map_chunks;
use crate::{Error, check};

/// A sample may lie this many steps outside the range of the training samples, and is clamped
/// beyond that.
const OVERSHOOT: f32 = 255.0;
/// With more, the product of a sample and a landmark could overflow 32 bits.
const MAX_FEATURES: usize = 16_384;
/// Samples measured at a time where their number has no bound.
pub(super) const BATCH_ROWS: usize = 1024;
/// Samples that stay in the cache while the landmarks pass.
const CACHED_ROWS: usize = 16;
/// Landmarks that share each load of a sample.
const BLOCK: usize = 4;

/// A reflection symmetry: the permutation of the features that gives a sample's mirror image.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mirror {
    /// For each feature, the one that it changes places with, or itself.
    pub partners: Vec<usize>,
    /// How much a mirror image counts beside the sample itself, from 0 to 1.
    pub likeness: f32,
}

pub(super) fn check_features(features: usize, mirror: Option<&Mirror>) -> Result<(), Error> {
    check::limit("features", features, MAX_FEATURES)?;
    let Some(Mirror { partners, likeness }) = mirror else { return Ok(()) };
    check::setting("likeness", *likeness, "from 0 to 1", (0.0..=1.0).contains(likeness))?;
    check::count("partners in the mirror", features, partners.len())?;
    (0..features).try_for_each(|feature| {
        let mutual = partners.get(partners[feature]) == Some(&feature);
        check::setting("partners", partners[feature] as f64, "in mutual pairs", mutual)
    })
}

/// The whole number of steps from `origin` to `value`.
#[inline(always)]
pub(super) fn steps(value: f32, origin: f32, step: f32) -> i16 {
    let exact = ((value - origin) / step).clamp(-OVERSHOOT, f32::from(u8::MAX) + OVERSHOOT);
    (exact + OVERSHOOT + 0.5) as i16 - OVERSHOOT as i16
}

pub(super) fn norms(landmarks: ArrayView2<'_, u8>) -> Vec<i64> {
    let add = |sum: u32, &step: &u8| sum + u32::from(step).pow(2);
    let level = InstructionSet::preferred().level();
    let rows = landmarks.rows().into_iter();
    rows.map(|row| dispatch!(level, _simd => i64::from(row.fold(0, add)))).collect()
}

/// Quantised landmarks in standard layout, and the scale that quantises a sample.
pub(super) struct QuantisedLandmarks<'a> {
    pub(super) landmarks: ArrayView2<'a, u8>,
    pub(super) norms: &'a [i64],
    pub(super) origin: f32,
    pub(super) step: f32,
    pub(super) mirror: Option<&'a Mirror>,
}

/// A row for each sample and a column for each landmark.
pub(super) struct Distances {
    /// From the sample, and from its mirror image.
    pub(super) squares: Array2<[f32; 2]>,
    likeness: f64,
}

impl QuantisedLandmarks<'_> {
    pub(super) fn measure(&self, samples: ArrayView2<'_, f32>) -> Distances {
        self.measure_with(InstructionSet::preferred(), samples)
    }

    pub(super) fn measure_with(
        &self,
        set: InstructionSet,
        samples: ArrayView2<'_, f32>,
    ) -> Distances {
        let chunks = map_chunks(samples.nrows(), |rows| {
            let images: Vec<_> = rows.map(|row| self.images(samples.row(row))).collect();
            let measure = |images| dispatch!(set.level(), simd => squares(simd, images, self));
            images.chunks(CACHED_ROWS).flat_map(measure).collect::<Vec<_>>()
        });
        let shape = (samples.nrows(), self.landmarks.nrows());
        Distances {
            squares: Array2::from_shape_vec(shape, chunks.concat()).expect("a cell for each pair"),
            likeness: self.mirror.map_or(0.0, |mirror| mirror.likeness.into()),
        }
    }

    /// A sample and its mirror image in steps, and their squared length.
    fn images(&self, sample: ArrayView1<'_, f32>) -> ([Vec<i16>; 2], i64) {
        let direct = sample.mapv(|value| steps(value, self.origin, self.step)).to_vec();
        let mirrored = match self.mirror {
            Some(mirror) => mirror.partners.iter().map(|&partner| direct[partner]).collect(),
            None => direct.clone(),
        };
        let norm = direct.iter().map(|&step| i64::from(step).pow(2)).sum();
        ([direct, mirrored], norm)
    }
}

#[simd]
fn squares<S: Simd>(
    simd: S,
    samples: &[([Vec<i16>; 2], i64)],
    quantised: &QuantisedLandmarks<'_>,
) -> Vec<[f32; 2]> {
    let (count, features) = quantised.landmarks.dim();
    let cells = quantised.landmarks.to_slice().expect("standard layout");
    let mut squares = vec![[0.0; 2]; samples.len() * count];
    for first in (0..count).step_by(BLOCK) {
        let row = |offset: usize| &cells[(first + offset).min(count - 1) * features..][..features];
        let block = [row(0), row(1), row(2), row(3)];
        for (out, (images, norm)) in squares.chunks_exact_mut(count).zip(samples) {
            let products = products(simd, images, block);
            for ((out, products), own) in
                out[first..].iter_mut().zip(products).zip(&quantised.norms[first..])
            {
                *out = products.map(|product| (norm + own - 2 * i64::from(product)) as f32);
            }
        }
    }
    squares
}

/// The dot product of each of two images with each landmark of a block.
#[simd]
fn products<S: Simd>(simd: S, images: &[Vec<i16>; 2], block: [&[u8]; BLOCK]) -> [[i32; 2]; BLOCK] {
    let (features, lanes, half) = (images[0].len(), S::u8s::LEN, S::i16s::LEN);
    let (direct, mirrored) = (&images[0][..features], &images[1][..features]);
    let mut sums = [[S::i32s::splat(simd, 0); 2]; BLOCK];
    let whole = features - features % lanes;
    for start in (0..whole).step_by(lanes) {
        let (direct, mirrored) = (&direct[start..][..lanes], &mirrored[start..][..lanes]);
        for (sums, landmark) in sums.iter_mut().zip(block) {
            let (low, high) = S::u8s::from_slice(simd, &landmark[start..][..lanes]).widen();
            let (low, high): (S::i16s, S::i16s) = (low.bitcast(), high.bitcast());
            for (sum, image) in sums.iter_mut().zip([direct, mirrored]) {
                *sum += low.pairwise_dot_product(S::i16s::from_slice(simd, &image[..half]));
                *sum += high.pairwise_dot_product(S::i16s::from_slice(simd, &image[half..]));
            }
        }
    }
    let mut products = [[0; 2]; BLOCK];
    for ((products, sums), landmark) in products.iter_mut().zip(sums).zip(block) {
        for ((product, sum), image) in products.iter_mut().zip(sums).zip([direct, mirrored]) {
            *product = sum.reduce_sum();
            for (&a, &b) in image[whole..].iter().zip(&landmark[whole..]) {
                *product += i32::from(a) * i32::from(b);
            }
        }
    }
    products
}

impl Distances {
    pub(super) fn kernel(&self, gamma: f32) -> Array2<f64> {
        let likeness = |square: f32| (-f64::from(gamma) * f64::from(square)).exp();
        Zip::from(&self.squares).par_map_collect(|&[direct, mirrored]| match self.likeness {
            0.0 => likeness(direct),
            share => likeness(direct) + share * likeness(mirrored),
        })
    }

    /// The smaller of each pair, if mirror images count at all.
    pub(super) fn nearest(&self) -> Array2<f32> {
        let mirrors = self.likeness > 0.0;
        self.squares.mapv(|[direct, mirrored]| if mirrors { direct.min(mirrored) } else { direct })
    }
}
