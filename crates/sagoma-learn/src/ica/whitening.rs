//! The principal components that FastICA starts from.
//!
//! linfa-ica has a whitening of its own, but it does not sort the components or drop those of
//! variance 0. Given rows that are already white, it has nothing to get wrong.

use ndarray::{Array2, ArrayView2, s};

use crate::{Error, SymmetricEigen};

/// A component with less than this share of the images' energy is the rounding of their cells.
const NOISE: f64 = 1e-12;

/// Up to `most` of the strongest principal components as white rows, and the rank.
pub(super) fn whiten(
    images: ArrayView2<'_, f32>,
    most: usize,
) -> Result<(Array2<f64>, usize), Error> {
    let length = images.ncols() as f64;
    let mut centred = images.as_standard_layout().mapv(f64::from);
    let energy = centred.fold(0.0, |sum, value| sum + value * value) / length;
    for mut image in centred.rows_mut() {
        image -= image.sum() / length;
    }
    // `Z Zᵀ` and `Zᵀ Z` have the same eigenvalues, so the smaller one is decomposed.
    let is_wide = centred.nrows() <= centred.ncols();
    let short_side = if is_wide { centred.view() } else { centred.t() };
    let covariance = short_side.dot(&short_side.t()) / length;
    let SymmetricEigen { values, vectors } = SymmetricEigen::new(covariance.view())?;
    let rank = values.iter().take_while(|&&variance| variance > NOISE * energy).count();
    if rank == 0 {
        return Err(Error::numerical("every image is flat, so their rank is 0"));
    }
    let kept = rank.min(most);
    let (variances, directions) = (values.slice(s![..kept]), vectors.slice(s![.., ..kept]));
    let white = if is_wide {
        (&directions / &variances.sqrt()).t().dot(&centred)
    } else {
        &directions.t() * length.sqrt()
    };
    Ok((white, rank))
}
