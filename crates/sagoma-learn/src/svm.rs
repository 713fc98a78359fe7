//! The support vector machine.

mod grid;
mod machine;
mod params;
mod radial;
mod screening;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView2};
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

pub use grid::{GridSearch, SvmGrid};
pub use params::{Balance, Gamma, SvmParams};

use crate::linfa_traits::classifier;
use crate::stored::stored;
use crate::{Convergence, Error, check};
use radial::RadialSums;

/// What an [`Svm`] has learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SvmParts {
    /// The samples that any class rests on, each once.
    pub support: Array2<f32>,
    /// The signed dual coefficients: a row for each support vector and a column for each class.
    pub coefficients: Array2<f32>,
    /// One for each class.
    pub intercepts: Array1<f32>,
    /// The `gamma` of the kernel.
    pub gamma: f32,
    /// The residual is the most by which any margin misses the conditions for an optimum.
    pub convergence: Convergence,
}

/// One support vector machine with a Gaussian kernel for each class, against all the others.
///
/// The decision value of class `c` is `Σ coefficient[i, c] exp(-gamma |x - support[i]|²) +
/// intercept[c]`. linfa-svm solves each machine. They share their support vectors, so a prediction
/// measures each distance once. [Standardise](crate::Scaler) the features first.
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::SvmParams;
///
/// let samples = array![[-2.0], [-1.8], [0.0], [0.1], [1.9], [2.0]];
/// let svm = SvmParams::default().train(samples.view(), &[0, 0, 1, 1, 2, 2])?;
/// assert_eq!(svm.classify(array![[0.2], [2.2]].view())?, [1, 2]);
/// assert!(svm.decision_values(array![[0.2]].view())?[[0, 1]] > 0.0);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Svm {
    parts: SvmParts,
    sums: RadialSums,
}

impl Svm {
    /// Checks stored parts.
    pub fn from_parts(parts: SvmParts) -> Result<Self, Error> {
        let SvmParts { support, coefficients, intercepts, gamma, convergence } = &parts;
        check::matrix("support vectors", support.view())?;
        check::matrix("coefficients", coefficients.view())?;
        check::count("rows of coefficients", support.nrows(), coefficients.nrows())?;
        check::vector("intercepts", intercepts.view(), coefficients.ncols())?;
        check::positive("gamma", *gamma)?;
        convergence.validate()?;
        let set = InstructionSet::preferred();
        let sums = RadialSums::new(set, support.view(), coefficients.view(), *gamma);
        Ok(Self { parts, sums })
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.parts.intercepts.len()
    }

    /// The length of a sample.
    pub fn features(&self) -> usize {
        self.parts.support.ncols()
    }

    /// How training ended.
    pub fn convergence(&self) -> Convergence {
        self.parts.convergence
    }

    /// For each row and class, a value that is 1 on the class's margin and -1 on that of the rest.
    /// A class that had no samples gets -1000.
    pub fn decision_values(&self, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        check::input(samples, self.features())?;
        Ok(self.sums.at(samples) + &self.parts.intercepts)
    }
}

stored!(Svm, SvmParts);
classifier!(SvmParams => Svm);
