/// Why a combiner could not be fitted, rebuilt or applied.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// There is nothing to choose between.
    #[error("fusion needs at least one action")]
    NoActions,
    /// Scores, priors or a row of a table have the wrong length.
    #[error("expected one of the {what} for each of {actions} actions, but got {found}")]
    Length { what: &'static str, actions: usize, found: usize },
    /// A score is NaN or infinite.
    #[error("the score of action {action} is {value}")]
    NotFinite { action: usize, value: f32 },
    /// A record names an action or a view that does not exist.
    #[error("record {record} names {what} {index}, but there are {count}")]
    Index { record: usize, what: &'static str, index: usize, count: usize },
    /// Priors, or a row of a table, cannot be read as probabilities.
    #[error("the {what} {values:?} are not probabilities")]
    Probabilities { what: &'static str, values: Vec<f32> },
    /// A setting is out of range.
    #[error("{name} must be {expected}, but is {value}")]
    Setting { name: &'static str, expected: &'static str, value: f32 },
    /// A name is not that of a [`Fusion`](crate::Fusion).
    #[error("no fusion is called `{name}`; use vote, bayes, bayes-view or sum")]
    UnknownFusion { name: String },
}
