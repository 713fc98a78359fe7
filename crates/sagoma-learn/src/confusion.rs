use ndarray::{Array2, ArrayView2};

use crate::{Error, check};

/// A confusion matrix: how often each true class was taken for each class.
///
/// ```
/// use sagoma_learn::Confusion;
///
/// let confusion = Confusion::from_pairs(3, [(0, 0), (0, 1), (1, 1), (1, 1)])?;
/// assert_eq!((confusion.correct(), confusion.total(), confusion.accuracy()), (3, 4, 0.75));
/// assert_eq!((confusion.recall(0), confusion.precision(0)), (Some(0.5), Some(1.0)));
/// assert_eq!((confusion.recall(2), confusion.precision(2)), (None, None));
/// assert_eq!(confusion.counts().row(0).to_vec(), [1, 1, 0]);
/// assert!(Confusion::from_pairs(3, [(0, 3)]).is_err());
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    counts: Array2<usize>,
}

impl Confusion {
    /// Counts pairs of `(truth, guess)`, each an index under `classes`.
    pub fn from_pairs(
        classes: usize,
        pairs: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, Error> {
        check::limit("classes", classes, check::MAX_CLASSES)?;
        let mut counts = Array2::zeros((classes, classes));
        for (truth, guess) in pairs {
            let class = truth.max(guess);
            *counts.get_mut((truth, guess)).ok_or(Error::UnknownClass { class, classes })? += 1;
        }
        Ok(Self { counts })
    }

    /// A row for each true class and a column for each guess.
    pub fn counts(&self) -> ArrayView2<'_, usize> {
        self.counts.view()
    }

    /// The number of right guesses.
    pub fn correct(&self) -> usize {
        self.counts.diag().sum()
    }

    /// The number of guesses.
    pub fn total(&self) -> usize {
        self.counts.sum()
    }

    /// The share of guesses that are right; 0 if there are none.
    pub fn accuracy(&self) -> f64 {
        share(self.correct(), self.total()).unwrap_or(0.0)
    }

    /// The share of the guesses of `class` that are right; `None` if it was never guessed.
    pub fn precision(&self, class: usize) -> Option<f64> {
        share(*self.counts.get((class, class))?, self.counts.column(class).sum())
    }

    /// The share of the samples of `class` that were found; `None` if it has none.
    pub fn recall(&self, class: usize) -> Option<f64> {
        share(*self.counts.get((class, class))?, self.counts.row(class).sum())
    }
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
