//! Background subtraction, a frame at a time.

use pyo3::prelude::*;
use sagoma::segment::{Gmm, SceneSegmenter, Segmenter};
use sagoma::{Mask, Timestamp};
use serde::{Deserialize, Serialize};

use crate::arrays::{Image, mask_to, shaped, timestamp};
use crate::error::invalid;
use crate::{jobs, json};

#[derive(Serialize, Deserialize)]
enum Kind {
    Gmm(Box<Gmm>),
    Scene(Box<SceneSegmenter>),
}

/// The two have the same methods, but share a trait for only some.
macro_rules! either {
    ($kind:expr, $segmenter:ident => $body:expr) => {
        match $kind {
            Kind::Gmm($segmenter) => $body,
            Kind::Scene($segmenter) => $body,
        }
    };
}

#[pyclass(module = "sagoma._native")]
pub(crate) struct Subtractor {
    kind: Kind,
    mask: Mask,
}

#[pymethods]
impl Subtractor {
    #[new]
    fn new(state: &[u8]) -> PyResult<Self> {
        Ok(Self { kind: json::unpickle(state)?, mask: Mask::default() })
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        json::pickle(&self.kind)
    }

    #[staticmethod]
    fn gmm(settings: &str) -> PyResult<Self> {
        let gmm = Gmm::new(json::parse(settings)?).map_err(invalid)?;
        Ok(Self { kind: Kind::Gmm(gmm.into()), mask: Mask::default() })
    }

    #[staticmethod]
    fn scene(settings: &str) -> PyResult<Self> {
        let scene = SceneSegmenter::new(json::parse(settings)?).map_err(invalid)?;
        Ok(Self { kind: Kind::Scene(scene.into()), mask: Mask::default() })
    }

    fn settings(&self) -> PyResult<String> {
        either!(&self.kind, segmenter => json::print(segmenter.settings()))
    }

    fn apply<'py>(
        &mut self,
        image: &Bound<'py, PyAny>,
        channels: &str,
        time: f64,
        learn: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, image, time): (_, _, Timestamp) =
            (image.py(), Image::new(image, Some(channels))?, timestamp(time)?);
        let Self { kind, mask } = self;
        jobs::briefly(py, || {
            either!(kind, segmenter => {
                if learn { segmenter.thaw() } else { segmenter.freeze() }
                segmenter.segment(&image.frame(), time, mask).map_err(invalid)
            })
        })?;
        mask_to(py, &self.mask, u8::MAX)
    }

    fn reset(&mut self) {
        either!(&mut self.kind, segmenter => segmenter.reset());
    }

    fn set_background(&mut self, image: &Bound<'_, PyAny>, channels: &str) -> PyResult<()> {
        let (py, image) = (image.py(), Image::new(image, Some(channels))?);
        jobs::briefly(py, || {
            either!(&mut self.kind, segmenter => segmenter.set_background(&image.frame()));
            Ok(())
        })
    }

    fn background<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let picture = either!(&self.kind, segmenter => segmenter.background());
        let array = picture.map(|picture| {
            let (size, depth) = (picture.size(), picture.format().channels());
            let shape = [size.height, size.width, depth];
            shaped(py, picture.bytes().to_vec(), &shape[..if depth == 1 { 2 } else { 3 }])
        });
        array.transpose()
    }
}
