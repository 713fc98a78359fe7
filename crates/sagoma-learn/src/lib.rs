//! Small, fast, seeded learners: SOM, MLP, FastICA, SVM and kernel ridge.

mod check;
mod confusion;
mod convergence;
mod eigen;
mod error;
mod folds;
mod linfa_traits;

pub use confusion::Confusion;
pub use convergence::Convergence;
pub use eigen::SymmetricEigen;
pub use error::Error;
pub use folds::Fold;
pub use linfa_traits::Valid;
