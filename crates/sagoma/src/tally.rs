//! Counting right answers.

use serde::{Deserialize, Serialize};

/// A count of right answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Right answers.
    pub correct: usize,
    /// All cases, including those in which nobody was found.
    pub total: usize,
}

impl Tally {
    /// The share that is right; 0 if there are no cases.
    pub fn accuracy(self) -> f64 {
        self.correct as f64 / self.total.max(1) as f64
    }

    pub(crate) fn count(&mut self, right: bool) {
        self.correct += usize::from(right);
        self.total += 1;
    }
}
