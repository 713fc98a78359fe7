//! Soft-binned histograms over slices of a window.

use std::f32::consts::TAU;

/// Evenly spaced bins. A value is shared between the two nearest.
#[derive(Clone, Copy)]
pub(super) enum Bins {
    /// So many round a circle, the first at 0 radians.
    Circular(usize),
    /// So many from 0 to a greatest value.
    Linear(usize, f32),
}

impl Bins {
    pub(super) const fn count(self) -> usize {
        let (Self::Circular(count) | Self::Linear(count, _)) = self;
        count
    }

    fn shares(self, value: f32) -> [(usize, f32); 2] {
        let place = match self {
            Self::Circular(count) => (value / TAU + 1.0) * count as f32,
            Self::Linear(count, most) => (value / most).clamp(0.0, 1.0) * (count - 1) as f32,
        };
        let (bin, next) = (place as usize % self.count(), place.fract());
        [(bin, 1.0 - next), ((bin + 1) % self.count(), next)]
    }
}

/// The share of each sample that goes to each slice.
pub(super) struct Slices {
    count: usize,
    shares: Vec<[(usize, f32); 2]>,
}

impl Slices {
    pub(super) fn whole(samples: usize) -> Self {
        Self::phases(samples, 1)
    }

    pub(super) fn phases(samples: usize, count: usize) -> Self {
        let bins = Bins::Linear(count, (samples - 1) as f32);
        Self { count, shares: (0..samples).map(|at| bins.shares(at as f32)).collect() }
    }

    /// Two slices, for standard scores below and above 0.
    pub(super) fn by_sign(scores: &[f32]) -> Self {
        let shares = scores.iter().map(|score| Bins::Linear(2, 2.0).shares(1.0 + score.tanh()));
        Self { count: 2, shares: shares.collect() }
    }
}

/// Counts each sample's values and weights by slice, by kind and by bin. Each two successive
/// values are of one kind. The counts add up to 1, or to less where a sample's weights are small
/// beside `noise`.
pub(super) fn histogram<const N: usize>(
    samples: impl Iterator<Item = [(f32, f32); N]>,
    bins: Bins,
    slices: &Slices,
    noise: f32,
) -> Vec<f32> {
    let mut counts = vec![0.0; slices.count * N / 2 * bins.count()];
    for (sample, in_slices) in samples.zip(&slices.shares) {
        for (index, (value, weight)) in sample.into_iter().enumerate() {
            for (bin, share) in bins.shares(value) {
                for (slice, in_slice) in in_slices {
                    counts[(slice * N / 2 + index / 2) * bins.count() + bin] +=
                        weight * share * in_slice;
                }
            }
        }
    }
    let total = counts.iter().sum::<f32>() + noise * slices.shares.len() as f32;
    counts.into_iter().map(|count| count / total).collect()
}
