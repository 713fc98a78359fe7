//! Steadying answers over time.

use std::collections::VecDeque;

/// Replaces each answer of a stream with the commonest of the last few.
///
/// In a tie the previous output stands if it is among the commonest; otherwise the most recent of
/// them wins. The filter answers from its first input.
///
/// ```
/// use sagoma_fuse::MajorityFilter;
///
/// let mut filter = MajorityFilter::new(3);
/// let steady: String = "wwrwwrrr".chars().map(|answer| filter.push(answer)).collect();
/// assert_eq!(steady, "wwwwwwrr");
/// ```
#[derive(Clone, Debug)]
pub struct MajorityFilter<T> {
    length: usize,
    recent: VecDeque<T>,
    output: Option<T>,
}

impl<T: Clone + PartialEq> MajorityFilter<T> {
    /// A filter over `length` answers. At 1 or 0 it passes them through.
    pub fn new(length: usize) -> Self {
        Self { length, recent: VecDeque::new(), output: None }
    }

    /// Takes the next answer and gives the filtered one.
    pub fn push(&mut self, answer: T) -> T {
        if self.recent.len() >= self.length {
            self.recent.pop_front();
        }
        self.recent.push_back(answer.clone());
        let standing = |candidate: &&T| {
            let count = self.recent.iter().filter(|other| other == candidate).count();
            (count, self.output.as_ref() == Some(candidate))
        };
        let winner = self.recent.iter().max_by_key(standing).map_or(answer, T::clone);
        self.output.insert(winner).clone()
    }

    /// Forgets every answer.
    pub fn reset(&mut self) {
        *self = Self::new(self.length);
    }
}
