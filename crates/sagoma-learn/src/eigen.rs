//! The one eigendecomposition that the learners share, with its two back ends.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::{Error, check};

/// A symmetric matrix as `V diag(values) Vᵀ`.
///
/// It is computed by nalgebra, or by the system's LAPACK with the `lapack` feature.
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::SymmetricEigen;
///
/// let eigen = SymmetricEigen::new(array![[2.0, 1.0], [1.0, 2.0]].view())?;
/// assert!((eigen.values[0] - 3.0).abs() < 1e-12 && (eigen.values[1] - 1.0).abs() < 1e-12);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SymmetricEigen {
    /// The eigenvalues, largest first.
    pub values: Array1<f64>,
    /// A unit eigenvector in each column, signed so that its largest entry is positive.
    pub vectors: Array2<f64>,
}

impl SymmetricEigen {
    /// Decomposes a symmetric matrix, which must be square, finite and not empty.
    pub fn new(matrix: ArrayView2<'_, f64>) -> Result<Self, Error> {
        check::count("columns in a square matrix", matrix.nrows(), matrix.ncols())?;
        // The sign keeps a finite cell of any size within the range of the shared check.
        let signs = matrix.mapv(|cell| if cell.is_finite() { cell.signum() } else { cell } as f32);
        check::matrix("cells of a symmetric matrix", signs.view())?;
        let (values, vectors) = decompose(matrix)?;

        let mut order: Vec<usize> = (0..values.len()).collect();
        order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        let mut vectors = vectors.select(Axis(1), &order);
        for mut vector in vectors.columns_mut() {
            vector *= vector.fold(0.0_f64, |a, &b| if b.abs() > a.abs() { b } else { a }).signum();
        }
        Ok(Self { values: values.select(Axis(0), &order), vectors })
    }
}

#[cfg(not(feature = "lapack"))]
fn decompose(matrix: ArrayView2<'_, f64>) -> Result<(Array1<f64>, Array2<f64>), Error> {
    /// LAPACK's own bound; two or three are usual.
    const STEPS_PER_VALUE: usize = 30;

    let size = matrix.nrows();
    let eigen = nalgebra::DMatrix::from_fn(size, size, |i, j| matrix[[i, j]])
        .try_symmetric_eigen(f64::EPSILON, STEPS_PER_VALUE * size)
        .ok_or_else(|| Error::numerical("the eigendecomposition did not converge"))?;
    let vectors = Array2::from_shape_fn((size, size), |cell| eigen.eigenvectors[cell]);
    Ok((eigen.eigenvalues.iter().copied().collect(), vectors))
}

#[cfg(feature = "lapack")]
fn decompose(matrix: ArrayView2<'_, f64>) -> Result<(Array1<f64>, Array2<f64>), Error> {
    use ndarray_linalg::{Eigh, UPLO};

    matrix.eigh(UPLO::Lower).map_err(Error::numerical)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    #[test]
    fn unfit_matrices_are_refused() {
        for matrix in [Array2::zeros((0, 0)), Array2::zeros((2, 3)), Array2::eye(2) * f64::NAN] {
            assert!(SymmetricEigen::new(matrix.view()).is_err());
        }
    }

    proptest! {
        #![proptest_config(strategies::seeded(64))]

        #[test]
        fn the_parts_rebuild_the_matrix(
            size in 1..12_usize,
            rank in 0..12_usize,
            cells in vec(-1.0..1.0, 144),
        ) {
            let factor = Array2::from_shape_fn((size, rank), |(i, j)| cells[i * 12 + j]);
            let matrix = factor.dot(&factor.t());
            let SymmetricEigen { values, vectors } = SymmetricEigen::new(matrix.view()).unwrap();
            let is_zero = |error: Array2<f64>| error.iter().all(|cell| cell.abs() < 1e-9);
            prop_assert!(values.iter().rev().is_sorted());
            prop_assert!(is_zero((&vectors * &values).dot(&vectors.t()) - matrix));
            prop_assert!(is_zero(vectors.t().dot(&vectors) - Array2::<f64>::eye(size)));
        }
    }
}
