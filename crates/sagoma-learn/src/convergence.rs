use serde::{Deserialize, Serialize};

use crate::{Error, check};

/// The convergence status of training.
///
/// A model that did not converge is still usable: it is the one that the last step gave.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Convergence {
    /// Whether the residual came under the learner's tolerance.
    pub converged: bool,
    /// What was left when training stopped. Each learner says what it measures.
    pub residual: f32,
}

impl Convergence {
    pub(crate) fn judge(residual: f32, tolerance: f32) -> Self {
        Self { converged: residual <= tolerance, residual }
    }

    pub(crate) fn validate(self) -> Result<(), Error> {
        check::not_negative("residual", self.residual)
    }
}
