//! A trained model.

use std::path::PathBuf;

use pyo3::prelude::*;
use sagoma::Sensitivity;

use crate::clip::Clip;
use crate::error::raise;
use crate::training::Settings;
use crate::{jobs, json};

#[pyclass(frozen, module = "sagoma._native")]
pub(crate) struct Model(pub(crate) sagoma::Model);

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python<'_>, file: &[u8]) -> PyResult<Self> {
        jobs::briefly(py, || sagoma::Model::from_bytes(file).map(Self).map_err(raise))
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().map_err(raise)?,))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        jobs::briefly(py, || sagoma::Model::load(path).map(Self).map_err(raise))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        jobs::briefly(py, || self.0.save(path).map_err(raise))
    }

    fn method(&self) -> &'static str {
        self.0.method()
    }

    fn actions(&self) -> Vec<&str> {
        self.0.actions()
    }

    /// Those that can change after training, among defaults.
    fn settings(&self) -> Settings {
        let (vision, fusion) = (self.0.vision.clone(), self.0.fusion);
        Settings(sagoma::Settings { vision, fusion, ..Default::default() })
    }

    fn changed(&self, settings: &Settings, sensitivity: Option<&str>) -> PyResult<Self> {
        let mut model = self.0.clone();
        (model.vision, model.fusion) = (settings.0.vision.clone(), settings.0.fusion);
        if let Some(sensitivity) = sensitivity {
            model.sensitivity = json::parse::<Sensitivity>(sensitivity)?;
            model.sensitivity.check(&model.actions()).map_err(raise)?;
        }
        Ok(Self(model))
    }

    fn predict(&self, py: Python<'_>, clips: Vec<Py<Clip>>) -> PyResult<String> {
        let (model, clips) =
            (self.0.clone(), Vec::from_iter(clips.iter().map(|c| c.get().0.clone())));
        jobs::interruptibly(py, None, move |_| {
            let clips = Vec::from_iter(clips.iter().map(|clip| &**clip));
            json::print(&model.predict_together(&clips).map_err(raise)?)
        })
    }

    fn describe(&self, py: Python<'_>, clip: &Clip) -> PyResult<Option<Vec<f32>>> {
        let (model, clip) = (self.0.clone(), clip.0.clone());
        jobs::interruptibly(py, None, move |_| model.describe(&*clip).map_err(raise))
    }
}
