//! Small, fast, seeded learners: SOM, MLP, FastICA, SVM and kernel ridge.
//!
//! They know nothing of images. Samples are the rows of an `f32` array, and labels are class
//! indices. Each learner's settings are a plain struct whose `train` gives a fitted model.
//!
//! ```
//! use sagoma_learn::ndarray::array;
//! use sagoma_learn::{Confusion, ScalerParams, SvmParams};
//!
//! let samples = array![[1.0, 200.0], [1.2, 220.0], [3.0, 210.0], [3.3, 190.0]];
//! let scaler = ScalerParams::default().train(samples.view())?;
//! let svm = SvmParams::default().train(scaler.standardise(samples.view())?.view(), &[0, 0, 1, 1])?;
//! assert!(svm.convergence().converged);
//!
//! let unseen = scaler.standardise(array![[1.1, 205.0], [3.1, 205.0]].view())?;
//! let guesses = svm.classify(unseen.view())?;
//! assert_eq!(Confusion::from_pairs(2, [0, 1].into_iter().zip(guesses))?.accuracy(), 1.0);
//! # Ok::<(), sagoma_learn::Error>(())
//! ```
//!
//! - Every call checks its input, and gives an [`Error`] that names the cause.
//! - The same seed gives the same bytes on any number of threads.
//! - An iterative learner reports its [`Convergence`].
//! - A model is `Send`, `Sync` and serialisable, and is checked again when it is read. Its `parts`
//!   and `from_parts` serve a storage format of your own.
//! - linfa's `ParamGuard`, `Fit`, `Predict` and `Transformer` wrap the same calls, and a classifier
//!   is also a [`Classifier`].
//!
//! | Feature | Adds |
//! |---|---|
//! | `lapack` | [`SymmetricEigen`] by the system's OpenBLAS, in place of nalgebra |

mod check;
#[cfg(test)]
mod conformance;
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
mod novelty;
mod quantile;
mod ridge;
mod scaler;
#[cfg(test)]
mod scikit_learn;
mod som;
mod stored;
mod subset;
mod svm;
#[cfg(test)]
mod testing;

pub use confusion::Confusion;
pub use convergence::Convergence;
pub use eigen::SymmetricEigen;
pub use error::Error;
pub use folds::Fold;
pub use ica::{Contrast, IcaBasis, IcaParams, IcaParts};
pub use linfa;
pub use linfa_traits::Valid;
pub use mlp::{Layer, Mlp, MlpParams, MlpParts};
pub use ndarray;
pub use nearest::{Match, NearestParams, NearestParts, NearestTemplate, Threshold};
pub use novelty::{Novelty, NoveltyParams, NoveltyParts};
pub use quantile::quantile;
pub use ridge::{Mirror, Response, Ridge, RidgeParams, RidgeParts};
pub use sagoma_core::{Classifier, Scores};
pub use scaler::{Scaler, ScalerParams, ScalerParts};
pub use som::{BinaryRows, Lattice, Som, SomParams, SomParts, SomRule, Winners};
pub use subset::balanced_subset;
pub use svm::{Balance, Gamma, GridSearch, Svm, SvmGrid, SvmParams, SvmParts};
