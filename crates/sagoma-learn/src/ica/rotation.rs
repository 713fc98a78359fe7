//! The rotation from whitened rows to independent sources.

use linfa::DatasetBase;
use linfa::traits::{Fit, Predict};
use linfa_ica::fast_ica::{FastIca, GFunc};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::IcaParams;
use crate::{Error, SymmetricEigen};

/// FastICA's contrast function `G`, whose mean measures a source's non-Gaussianity.
///
/// Kurtosis is left out. On small whole-numbered data it can be exactly that of a Gaussian, where
/// a step has no direction and linfa-ica panics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contrast {
    /// `log cosh u`, for sources of any kind.
    LogCosh,
    /// `-exp(-u² / 2)`, for sparse sources such as parts of pictures.
    Gaussian,
}

impl Contrast {
    /// The first and second derivatives of `G`.
    fn derivatives(self, u: f64) -> (f64, f64) {
        match self {
            Self::LogCosh => (u.tanh(), 1.0 - u.tanh().powi(2)),
            Self::Gaussian => {
                let bell = (-u * u / 2.0).exp();
                (u * bell, (1.0 - u * u) * bell)
            }
        }
    }
}

/// The independent sources of white rows. It works in `f64` because linfa-ica takes square roots
/// of eigenvalues that `f32` can round to below 0.
pub(super) fn turn(params: &IcaParams, white: Array2<f64>) -> Result<Array2<f64>, Error> {
    let function = match params.contrast {
        Contrast::LogCosh => GFunc::Logcosh(1.0),
        Contrast::Gaussian => GFunc::Exp,
    };
    let length = white.ncols() as f64;
    let pixels = DatasetBase::from(white.reversed_axes());
    let ica = FastIca::params()
        .gfunc(function)
        .max_iter(params.iterations)
        .tol(params.tolerance.into())
        .random_state(params.seed as usize)
        .fit(&pixels)
        .map_err(Error::numerical)?;
    // Its sources have length 1, where ours have variance 1.
    let sources: Array2<f64> = ica.predict(&pixels.records);
    Ok(sources.reversed_axes() * length.sqrt())
}

/// `1 - |cos|` of the widest angle by which one more step would rotate a source. linfa-ica does not
/// say whether it converged, and this is the measure that it stops on.
pub(super) fn next_step(contrast: Contrast, sources: ArrayView2<'_, f64>) -> Result<f64, Error> {
    // In the sources' own coordinates the step is `E[g(s) sᵀ] - diag(E[g'(s)])`, made orthogonal.
    let mut slopes = sources.as_standard_layout().into_owned();
    let mut curvatures = Array2::<f64>::zeros((sources.nrows(), sources.nrows()));
    for (mut row, curvature) in slopes.outer_iter_mut().zip(curvatures.diag_mut()) {
        for value in &mut row {
            let (first, second) = contrast.derivatives(*value);
            *value = first;
            *curvature += second;
        }
    }
    let step = slopes.dot(&sources.t()) - curvatures;
    let SymmetricEigen { values, vectors } = SymmetricEigen::new(step.dot(&step.t()).view())?;
    let roots = values.mapv(|value| value.max(f64::MIN_POSITIVE).sqrt());
    let turn = (&vectors / &roots).dot(&vectors.t()).dot(&step);
    Ok(turn.diag().fold(0.0, |widest, cos| (1.0 - cos.abs()).max(widest)))
}
