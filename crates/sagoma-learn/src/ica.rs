//! Independent component analysis of images.

mod params;
mod rotation;
#[cfg(test)]
mod tests;
mod whitening;

use ndarray::{Array2, ArrayView2};
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

pub use params::IcaParams;
pub use rotation::Contrast;

use crate::kernel::{Panel, Strided, map_rows, multiply_add};
use crate::linfa_traits::transformer;
use crate::stored::stored;
use crate::{Convergence, Error, check};

/// What an [`IcaBasis`] has learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IcaParts {
    /// A basis image in each row. They have mean 0 and variance 1, and are uncorrelated.
    pub basis: Array2<f32>,
    /// How many independent directions the training images had, once each lost its mean.
    pub rank: usize,
    /// The residual is `1 - |cos|` of the widest angle by which one more step would rotate a basis
    /// image.
    pub convergence: Convergence,
}

/// Independent component analysis (ICA): statistically independent basis images, by FastICA.
///
/// The rows of `Z` are training images, or any signals of one length `n`, each less its mean. They
/// are taken as mixtures of sources `U = W Z`. Principal components make the rows of `U` white, so
/// that `U Uᵀ = n I`, and linfa-ica rotates them until they are least like Gaussians. The features
/// of an image `x` are the weights that best rebuild it from the basis: `b = x U⁺ = x Uᵀ / n`.
///
/// The rotation leaves Euclidean distances between features unchanged. It matters to what the basis
/// images look like and to what a single feature means, but not to a
/// [`NearestTemplate`](crate::NearestTemplate).
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::IcaParams;
///
/// // The third image is the sum of the others, so two basis images are enough.
/// let images = array![[9.0, 0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 9.0, 0.0, 0.0], [9.0, 0.0, 9.0, 0.0, 0.0]];
/// let ica = IcaParams::default().train(images.view())?;
/// assert_eq!((ica.rank(), ica.basis().dim()), (2, (2, 5)));
/// let features = ica.project(images.view())?;
/// assert!((features[[0, 0]] + features[[1, 0]] - features[[2, 0]]).abs() < 1e-5);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
///
/// This is the basis of Chiu and Tsai, GRAPP 2012.
#[derive(Clone, Debug)]
pub struct IcaBasis {
    parts: IcaParts,
    pseudoinverse: Panel,
}

impl IcaBasis {
    /// Checks stored parts.
    pub fn from_parts(parts: IcaParts) -> Result<Self, Error> {
        check::matrix("basis images", parts.basis.view())?;
        check::limit("basis images", parts.basis.nrows(), parts.rank)?;
        parts.convergence.validate()?;
        let pseudoinverse = Panel::from_view((&parts.basis / parts.basis.ncols() as f32).t());
        Ok(Self { parts, pseudoinverse })
    }

    /// A basis image in each row.
    pub fn basis(&self) -> ArrayView2<'_, f32> {
        self.parts.basis.view()
    }

    /// The number of basis images: as many as were asked for, or the rank if that is less.
    pub fn components(&self) -> usize {
        self.parts.basis.nrows()
    }

    /// How many independent directions the training images had.
    pub fn rank(&self) -> usize {
        self.parts.rank
    }

    /// The length of an image.
    pub fn features(&self) -> usize {
        self.parts.basis.ncols()
    }

    /// How training ended.
    pub fn convergence(&self) -> Convergence {
        self.parts.convergence
    }

    /// The weight of each basis image in each row.
    pub fn project(&self, images: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        check::input(images, self.features())?;
        let set = InstructionSet::preferred();
        Ok(map_rows(images, self.components(), |images| {
            let mut weights = Panel::zeros(images.nrows(), self.components());
            let images = images.as_standard_layout();
            multiply_add(set, Strided::of(&images), &self.pseudoinverse, &mut weights);
            weights
        }))
    }
}

stored!(IcaBasis, IcaParts);
transformer!(IcaParams => IcaBasis, project);
