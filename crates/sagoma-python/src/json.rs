//! Settings and results as JSON, and pickled state as CBOR.

use pyo3::PyResult;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::invalid;

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> PyResult<T> {
    // By way of a value, since a line and column would point into text that the user never saw.
    serde_json::from_value(serde_json::from_str(json).map_err(invalid)?).map_err(invalid)
}

pub(crate) fn print(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(invalid)
}

pub(crate) fn pickle(value: &impl Serialize) -> PyResult<(Vec<u8>,)> {
    let mut state = Vec::new();
    ciborium::into_writer(value, &mut state).map_err(invalid)?;
    Ok((state,))
}

pub(crate) fn unpickle<T: DeserializeOwned>(state: &[u8]) -> PyResult<T> {
    ciborium::from_reader(state).map_err(|cause| invalid(format!("a damaged pickle: {cause}")))
}
