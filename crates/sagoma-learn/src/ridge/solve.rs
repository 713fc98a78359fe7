//! Positive definite systems, solved with matrix products.

use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::Error;

/// Up to this size nalgebra's own factorisation is as quick as splitting the matrix.
const SMALL: usize = 48;
/// Rows of a product that one thread takes at a time.
const BAND: usize = 256;

/// The lower triangular `R` for which `RᵀR` is the inverse of a positive definite matrix: the
/// inverse of its Cholesky factor.
pub(super) struct InverseRoot(pub(super) Array2<f64>);

impl InverseRoot {
    /// Reads the lower triangle of `matrix`.
    pub(super) fn of(matrix: ArrayView2<'_, f64>) -> Result<Self, Error> {
        let size = matrix.nrows();
        if size <= SMALL {
            let factor = DMatrix::from_fn(size, size, |i, j| matrix[[i, j]]).cholesky();
            let identity = DMatrix::identity(size, size);
            let root = factor.and_then(|factor| factor.l().solve_lower_triangular(&identity));
            let root = root.ok_or_else(|| Error::numerical("the kernel matrix is singular"))?;
            return Ok(Self(Array2::from_shape_fn((size, size), |cell| root[cell])));
        }
        let half = size / 2;
        let Self(upper) = Self::of(matrix.slice(s![..half, ..half]))?;
        let across = product(matrix.slice(s![half.., ..half]), upper.t());
        let rest = &matrix.slice(s![half.., half..]) - product(across.view(), across.t());
        let Self(lower) = Self::of(rest.view())?;
        let corner = -product(lower.view(), product(across.view(), upper.view()).view());
        let mut root = Array2::zeros((size, size));
        root.slice_mut(s![..half, ..half]).assign(&upper);
        root.slice_mut(s![half.., ..half]).assign(&corner);
        root.slice_mut(s![half.., half..]).assign(&lower);
        Ok(Self(root))
    }

    pub(super) fn solve(&self, targets: ArrayView2<'_, f64>) -> Array2<f64> {
        product(self.0.t(), product(self.0.view(), targets).view())
    }
}

/// `left` times `right`, in bands whose size does not depend on the number of threads.
pub(super) fn product(left: ArrayView2<'_, f64>, right: ArrayView2<'_, f64>) -> Array2<f64> {
    let mut out = Array2::zeros((left.nrows(), right.ncols()));
    let bands = out.axis_chunks_iter_mut(Axis(0), BAND).into_par_iter();
    bands.zip(left.axis_chunks_iter(Axis(0), BAND)).for_each(|(mut out, left)| {
        ndarray::linalg::general_mat_mul(1.0, &left, &right, 0.0, &mut out);
    });
    out
}
