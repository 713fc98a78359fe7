use ndarray::{Array1, Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::linfa_traits::transformer;
use crate::stored::stored;
use crate::{Error, check};

/// Dividing by less could overflow, so a feature that varies less counts as constant.
const LEAST_DEVIATION: f32 = 1e-20;

/// The settings of a [`Scaler`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScalerParams {
    /// No feature is divided by less than this share of the features' mean deviation. Above 0, it
    /// keeps a feature that hardly varied in training from swamping the rest when it does.
    pub floor: f32,
}

impl ScalerParams {
    fn validate(&self) -> Result<(), Error> {
        check::not_negative("floor", self.floor)
    }

    /// Measures the mean and standard deviation of each column.
    pub fn train(&self, samples: ArrayView2<'_, f32>) -> Result<Scaler, Error> {
        self.validate()?;
        check::records(samples)?;
        let (mean, variance) = column_moments(samples);
        let deviation = variance.mapv(|variance| variance.sqrt() as f32);
        let floor = self.floor * deviation.sum() / deviation.len() as f32;
        let scale = deviation.mapv(|deviation| match deviation.max(floor) {
            scale if scale < LEAST_DEVIATION => 1.0,
            scale => scale,
        });
        Scaler::from_parts(ScalerParts { mean: mean.mapv(|mean| mean as f32), scale })
    }
}

/// The mean and variance of each column. That of a constant column is exactly 0.
pub(crate) fn column_moments(samples: ArrayView2<'_, f32>) -> (Array1<f64>, Array1<f64>) {
    let count = samples.nrows() as f64;
    let mean = samples.fold_axis(ndarray::Axis(0), 0.0, |sum, &x| sum + f64::from(x)) / count;
    let mut squares = Array1::zeros(mean.len());
    for row in samples.rows() {
        let cells = ndarray::Zip::from(&mut squares).and(row).and(&mean);
        cells.for_each(|sum, &x, mean| *sum += (f64::from(x) - mean).powi(2));
    }
    (mean, squares / count)
}

/// What a [`Scaler`] has learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScalerParts {
    /// The mean of each feature.
    pub mean: Array1<f32>,
    /// What each feature is divided by: its standard deviation, or 1 if it is constant.
    pub scale: Array1<f32>,
}

/// The standard scaler: `z = (x - mean) / deviation` for each feature.
///
/// It is computed directly, so it has no seed and nothing to converge.
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::ScalerParams;
///
/// let scaler = ScalerParams::default().train(array![[1.0, 7.0], [5.0, 7.0]].view())?;
/// assert_eq!(scaler.standardise(array![[7.0, 8.0]].view())?, array![[2.0, 1.0]]);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scaler {
    parts: ScalerParts,
}

impl Scaler {
    /// Checks stored parts.
    pub fn from_parts(parts: ScalerParts) -> Result<Self, Error> {
        check::matrix("means", parts.mean.view().insert_axis(ndarray::Axis(0)))?;
        check::vector("scales", parts.scale.view(), parts.mean.len())?;
        let least = parts.scale.fold(f32::INFINITY, |least, &scale| least.min(scale));
        check::setting("scale", least, "at least 1e-20", least >= LEAST_DEVIATION)?;
        Ok(Self { parts })
    }

    /// The length of a sample.
    pub fn features(&self) -> usize {
        self.parts.mean.len()
    }

    /// The samples in standard deviations from the mean.
    pub fn standardise(&self, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        check::input(samples, self.features())?;
        Ok((&samples - &self.parts.mean) / &self.parts.scale)
    }
}

stored!(Scaler, ScalerParts);
transformer!(ScalerParams => Scaler, standardise);

#[cfg(test)]
mod tests {
    use ndarray::{Axis, array};
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;
    use crate::testing::uniform;

    #[test]
    fn the_floor_holds_back_a_feature_that_hardly_varies() {
        let samples = array![[-4.0, 0.0], [4.0, 1e-9]];
        let scaler = ScalerParams { floor: 0.25 }.train(samples.view()).unwrap();
        assert_eq!(scaler.parts().scale, array![4.0, 0.5]);
    }

    proptest! {
        #![proptest_config(strategies::seeded(32))]

        #[test]
        fn training_samples_become_standard(rows in 5..40_usize, power in -9..9, seed: u64) {
            let samples = (uniform(rows, 3, seed) + 20.0) * 10.0_f32.powi(power);
            let scaler = ScalerParams::default().train(samples.view()).unwrap();
            let standard = scaler.standardise(samples.view()).unwrap();
            prop_assert!(standard.mean_axis(Axis(0)).unwrap().iter().all(|m| m.abs() < 1e-4));
            prop_assert!(standard.std_axis(Axis(0), 0.0).iter().all(|s| (s - 1.0).abs() < 1e-4));
        }
    }
}
