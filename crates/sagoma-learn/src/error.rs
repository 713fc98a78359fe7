use crate::check::MAX_MAGNITUDE;

/// Why data, settings or a stored model were refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// An array has no rows or no columns.
    #[error("the {array} are empty: {rows} rows of {columns} columns")]
    Empty { array: &'static str, rows: usize, columns: usize },
    /// A cell is NaN or infinite. Rows and columns count from 0.
    #[error("the {array} hold {value} at row {row}, column {column}")]
    NotFinite { array: &'static str, row: usize, column: usize, value: f32 },
    /// A cell is so large that arithmetic on it would overflow.
    #[error("the {array} hold {value:e} at row {row}, column {column}, past ±{MAX_MAGNITUDE:e}")]
    TooLarge { array: &'static str, row: usize, column: usize, value: f32 },
    /// Samples differ in length from those that the model was trained on.
    #[error("expected {expected} features, but got {found}")]
    Width { expected: usize, found: usize },
    /// Two things that go together differ in length, as when a sample has no label.
    #[error("expected {expected} {what}, but got {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    /// There is nothing to tell apart.
    #[error("every sample is of class {class}, and a classifier needs at least two classes")]
    OneClass { class: usize },
    /// A label is not the index of a class.
    #[error("class {class} is out of range for {classes} classes")]
    UnknownClass { class: usize, classes: usize },
    /// A setting is out of range.
    #[error("`{name}` must be {allowed}, but is {value}")]
    Setting { name: &'static str, value: f64, allowed: &'static str },
    /// The job is larger than a learner's stated limit.
    #[error("{found} {what} are past the limit of {limit}")]
    Limit { what: &'static str, found: usize, limit: usize },
    /// The data cannot be learnt from, or a solver broke down on it.
    #[error("cannot learn from these samples: {cause}")]
    Numerical { cause: String },
}

impl Error {
    pub(crate) fn numerical(cause: impl ToString) -> Self {
        Self::Numerical { cause: cause.to_string() }
    }
}

impl From<linfa::Error> for Error {
    fn from(error: linfa::Error) -> Self {
        Self::numerical(error)
    }
}
