use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

use super::machine::Problem;
use super::screening::Screening;
use super::{Svm, SvmParts};
use crate::scaler::column_moments;
use crate::{Convergence, Error, check};

/// The width of the kernel `exp(-gamma d²)`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gamma {
    /// This number over the sum of the features' variances, so that it suits data of any scale.
    Relative(f32),
    /// This number.
    Absolute(f32),
}

/// Class weighting: what counts equally when a class is set against the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Balance {
    /// Each sample, which favours large classes.
    Samples,
    /// The two sides: a sample's cost is `c n / 2m`, where `m` of the `n` samples are on its side.
    Classes,
}

/// The settings of an [`Svm`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SvmParams {
    /// The cost of a sample inside the margin.
    pub c: f32,
    /// The width of the kernel.
    pub gamma: Gamma,
    /// What counts equally.
    pub balance: Balance,
    /// The solver's tolerance on margins.
    pub tolerance: f32,
    /// Draws the folds of an [`SvmGrid`](super::SvmGrid) that has one subject. Training needs none.
    pub seed: u64,
}

impl Default for SvmParams {
    fn default() -> Self {
        let (gamma, balance) = (Gamma::Relative(1.0), Balance::Classes);
        Self { c: 10.0, gamma, balance, tolerance: 1e-3, seed: 0 }
    }
}

impl SvmParams {
    /// The most samples. If all were support vectors, a class's kernel matrix would take 800 MB,
    /// and each thread solves a class.
    pub const MAX_SAMPLES: usize = 10_000;

    pub(super) fn validate(&self) -> Result<(), Error> {
        let (Gamma::Relative(gamma) | Gamma::Absolute(gamma)) = self.gamma;
        check::positive("c", self.c)?;
        check::positive("gamma", gamma)?;
        check::positive("tolerance", self.tolerance)
    }

    /// Learns to give each row its label.
    pub fn train(&self, samples: ArrayView2<'_, f32>, labels: &[usize]) -> Result<Svm, Error> {
        self.validate()?;
        check::limit("samples for an SVM", samples.nrows(), Self::MAX_SAMPLES)?;
        let classes = check::labelled(samples, labels)?;
        let gamma = match self.gamma {
            Gamma::Absolute(gamma) => gamma,
            Gamma::Relative(gamma) => {
                let spread = column_moments(samples).1.sum() as f32;
                // Identical samples have no scale, and any will do.
                Some(gamma / spread).filter(|gamma| gamma.is_finite()).unwrap_or(gamma)
            }
        };
        let screening = Screening::new(InstructionSet::preferred(), samples, gamma);
        let solve = |class| Problem::new(self, gamma, samples, labels, class).solve(&screening);
        let machines = (0..classes).into_par_iter().map(solve).collect::<Result<Vec<_>, _>>()?;

        let mut rows =
            Vec::from_iter(machines.iter().flat_map(|m| &m.support).map(|&(row, _)| row));
        rows.sort_unstable();
        rows.dedup();
        let mut coefficients = Array2::zeros((rows.len(), classes));
        for (class, machine) in machines.iter().enumerate() {
            for &(row, coefficient) in &machine.support {
                coefficients[[rows.partition_point(|&other| other < row), class]] = coefficient;
            }
        }
        let convergence = Convergence {
            converged: machines.iter().all(|machine| machine.convergence.converged),
            residual: machines.iter().map(|m| m.convergence.residual).fold(0.0, f32::max),
        };
        let intercepts = machines.iter().map(|machine| machine.intercept).collect();
        let support = samples.select(Axis(0), &rows);
        Svm::from_parts(SvmParts { support, coefficients, intercepts, gamma, convergence })
    }
}
