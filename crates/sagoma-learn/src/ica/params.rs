use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::whitening::whiten;
use super::{Contrast, IcaBasis, IcaParts, rotation};
use crate::{Convergence, Error, check};

/// The settings of an [`IcaBasis`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct IcaParams {
    /// The most basis images, which span the strongest principal components; `None` for the rank.
    pub components: Option<usize>,
    /// How unlike a Gaussian is measured.
    pub contrast: Contrast,
    /// The most fixed-point steps. With 0 the basis is the white principal components.
    pub iterations: usize,
    /// The largest [residual](IcaParts::convergence) that counts as converged.
    pub tolerance: f32,
    /// Chooses the initial rotation.
    pub seed: u64,
}

impl Default for IcaParams {
    fn default() -> Self {
        let contrast = Contrast::Gaussian;
        Self { components: None, contrast, iterations: 200, tolerance: 1e-4, seed: 0 }
    }
}

impl IcaParams {
    /// The limit on the number of images or their length, whichever is less. Their covariance has
    /// that many rows and columns, and decomposing it takes time in its cube.
    pub const MAX_RANK: usize = 4096;

    pub(super) fn validate(&self) -> Result<(), Error> {
        check::at_least_one("components", self.components.unwrap_or(1))?;
        check::positive("tolerance", self.tolerance)
    }

    /// Learns a basis for the rows.
    pub fn train(&self, images: ArrayView2<'_, f32>) -> Result<IcaBasis, Error> {
        self.validate()?;
        let side = images.nrows().min(images.ncols());
        check::limit("images, each of at least as many pixels,", side, Self::MAX_RANK)?;
        check::records(images)?;
        let (white, rank) = whiten(images, self.components.unwrap_or(usize::MAX))?;
        let mut sources = if self.iterations == 0 { white } else { rotation::turn(self, white)? };
        // The sign of a source is arbitrary. With this one, its rare large values are the bright
        // ones.
        for mut source in sources.rows_mut() {
            source *= source.fold(0.0, |skew, value| skew + value.powi(3)).signum();
        }
        let residual = rotation::next_step(self.contrast, sources.view())?;
        let convergence = Convergence::judge(residual as f32, self.tolerance);
        let basis = sources.as_standard_layout().mapv(|value| value as f32);
        IcaBasis::from_parts(IcaParts { basis, rank, convergence })
    }
}
