//! The rules that make one answer of several cameras' scores.

use pyo3::prelude::*;
use sagoma::fuse::{Opinion, Record};

use crate::error::invalid;
use crate::{jobs, json};

/// A camera's scores, and its view if that is known.
type Given = (Vec<f32>, Option<usize>);

fn opinion((scores, view): Given) -> Opinion {
    Opinion { scores: scores.into(), view }
}

#[pyclass(frozen, module = "sagoma._native")]
pub(crate) struct Combiners(sagoma::fuse::Combiners);

#[pymethods]
impl Combiners {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        json::unpickle(state).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        json::pickle(&self.0)
    }

    #[staticmethod]
    fn fit(
        py: Python<'_>,
        records: Vec<(Given, usize)>,
        actions: usize,
        views: usize,
        settings: &str,
    ) -> PyResult<Self> {
        let record = |(given, action)| Record { action, opinion: opinion(given) };
        let (records, settings) =
            (Vec::from_iter(records.into_iter().map(record)), json::parse(settings)?);
        jobs::briefly(py, || {
            sagoma::fuse::Combiners::fit(&records, actions, views, &settings)
                .map(Self)
                .map_err(invalid)
        })
    }

    fn combine(&self, rule: &str, cameras: Vec<Given>) -> PyResult<Option<Vec<f32>>> {
        let cameras = Vec::from_iter(cameras.into_iter().map(opinion).map(Some));
        let fused = self.0.get(rule.parse().map_err(invalid)?).combine(&cameras);
        Ok(fused.map_err(invalid)?.map(|probabilities| probabilities.to_vec()))
    }
}
