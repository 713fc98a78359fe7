//! The fitted learners behind the scikit-learn estimators.

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use sagoma::learn::ndarray::Array2;
use sagoma::learn::{Mlp, MlpParams, Ridge, RidgeParams, Som, SomParams, Svm, SvmParams};
use serde::{Deserialize, Serialize};

use crate::arrays::{matrix, shaped};
use crate::error::invalid;
use crate::{jobs, json};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Params {
    Som(SomParams),
    Mlp(MlpParams),
    Ridge(RidgeParams),
    Svm(SvmParams),
}

#[derive(Serialize, Deserialize)]
enum Fitted {
    Som(Som),
    Mlp(Mlp),
    Ridge(Ridge),
    Svm(Svm),
}

#[pyclass(frozen, module = "sagoma._native")]
pub(crate) struct Learner(Fitted);

fn to_numpy<'py>(py: Python<'py>, array: &Array2<f32>) -> PyResult<Bound<'py, PyAny>> {
    shaped(py, array.iter().copied().collect(), array.shape())
}

#[pymethods]
impl Learner {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        json::unpickle(state).map(Self)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        json::pickle(&self.0)
    }

    #[staticmethod]
    fn fit(params: &str, samples: PyReadonlyArray2<'_, f32>, labels: Vec<usize>) -> PyResult<Self> {
        let (params, rows) = (json::parse(params)?, matrix(&samples)?.to_owned());
        jobs::interruptibly(samples.py(), None, move |_| {
            let fitted = match params {
                Params::Som(params) => params.train(rows.view()).map(Fitted::Som),
                Params::Mlp(params) => params.train(rows.view(), &labels).map(Fitted::Mlp),
                Params::Ridge(params) => params.train(rows.view(), &labels).map(Fitted::Ridge),
                Params::Svm(params) => params.train(rows.view(), &labels).map(Fitted::Svm),
            };
            fitted.map(Self).map_err(invalid)
        })
    }

    /// A classifier's decision values, or a map's squared distances.
    fn apply<'py>(&self, samples: PyReadonlyArray2<'py, f32>) -> PyResult<Bound<'py, PyAny>> {
        let rows = matrix(&samples)?;
        let values = jobs::briefly(samples.py(), || {
            let values = match &self.0 {
                Fitted::Som(som) => som.squared_distances(rows),
                Fitted::Mlp(mlp) => mlp.decision_values(rows),
                Fitted::Ridge(ridge) => ridge.decision_values(rows),
                Fitted::Svm(svm) => svm.decision_values(rows),
            };
            values.map_err(invalid)
        })?;
        to_numpy(samples.py(), &values)
    }

    fn converged(&self) -> bool {
        match &self.0 {
            Fitted::Som(som) => som.convergence().converged,
            Fitted::Mlp(mlp) => mlp.convergence().converged,
            Fitted::Ridge(_) => true,
            Fitted::Svm(svm) => svm.convergence().converged,
        }
    }

    fn prototypes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let Fitted::Som(som) = &self.0 else { return Err(invalid("only a map has prototypes")) };
        to_numpy(py, &som.parts().prototypes)
    }
}
