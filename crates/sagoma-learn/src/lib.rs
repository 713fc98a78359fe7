//! Small, fast, seeded learners: SOM, MLP, FastICA, SVM and kernel ridge.

mod check;
mod confusion;
mod convergence;
mod eigen;
mod error;
mod folds;
mod ica;
mod kernel;
mod linfa_traits;
mod mlp;
mod nearest;
mod scaler;
mod som;
mod stored;
mod svm;
#[cfg(test)]
mod testing;

pub use confusion::Confusion;
pub use convergence::Convergence;
pub use eigen::SymmetricEigen;
pub use error::Error;
pub use folds::Fold;
pub use ica::{Contrast, IcaBasis, IcaParams, IcaParts};
pub use linfa_traits::Valid;
pub use mlp::{Layer, Mlp, MlpParams, MlpParts};
pub use nearest::{Match, NearestParams, NearestParts, NearestTemplate, Threshold};
pub use scaler::{Scaler, ScalerParams, ScalerParts};
pub use som::{BinaryRows, Lattice, Som, SomParams, SomParts, SomRule, Winners};
pub use svm::{Balance, Gamma, GridSearch, Svm, SvmGrid, SvmParams, SvmParts};
