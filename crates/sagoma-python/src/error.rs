//! Errors as exceptions.

use std::fmt::Display;

use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyValueError};
use sagoma::Error;

/// A `ValueError`.
pub(crate) fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// An `OSError` of the fitting kind if a file or a stream failed, and otherwise a `ValueError`.
pub(crate) fn raise(error: impl Into<Error>) -> PyErr {
    let error = error.into();
    let mut cause = &error;
    while let Error::Clip { cause: inner, .. } | Error::ModelFile { cause: inner, .. } = cause {
        cause = inner;
    }
    match cause {
        Error::System(cause) => std::io::Error::new(cause.kind(), error.to_string()).into(),
        Error::Io(_) => PyOSError::new_err(error.to_string()),
        _ => invalid(error),
    }
}
