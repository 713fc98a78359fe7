use sagoma_core::Timestamp;

/// Why something could not be described.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// A setting is out of range.
    #[error("{name} must be {expected}, but is {value}")]
    Setting { name: &'static str, expected: &'static str, value: f64 },
    /// A cell of an array is NaN, infinite, or negative where it cannot be.
    #[error("the {what} at {index:?} is {value}")]
    Cell { what: &'static str, index: Vec<usize>, value: f64 },
    /// There is nothing to work on.
    #[error("there are no {what}")]
    Empty { what: &'static str },
    /// A frame is older than the one before it.
    #[error("a frame at {time} came after one at {previous}")]
    TimeReversed { time: Timestamp, previous: Timestamp },
    /// A mask is too large, or differs in size from those before it.
    #[error(transparent)]
    Frame(#[from] sagoma_core::Error),
}

/// Refuses a setting that is not `valid`.
pub(crate) fn check_setting(
    valid: bool,
    name: &'static str,
    expected: &'static str,
    value: impl Into<f64>,
) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::Setting { name, expected, value: value.into() }) }
}

/// Refuses a setting that is not a finite number above 0.
pub(crate) fn check_positive(name: &'static str, value: f32) -> Result<(), Error> {
    check_setting(value.is_finite() && value > 0.0, name, "finite and above 0", value)
}
