//! Files and lists of arrays as footage.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use sagoma::io::ReadSettings;
use sagoma::{AnyDetector, ClipFile, Detection, Error, Footage, Frame, Timestamp, Viewer};

use crate::arrays::{Image, timestamp};
use crate::error::invalid;
use crate::people::{Given, detections};

/// How files are read: the keywords of the same names, which Python has checked.
#[derive(FromPyObject)]
pub(crate) struct Reading {
    fps: f64,
    start: Option<f64>,
    end: Option<f64>,
    working_size: usize,
}

impl Reading {
    pub(crate) fn settings(&self) -> ReadSettings {
        let &Self { fps, start, end, working_size } = self;
        ReadSettings { fps, start, end, working_size, ..ReadSettings::default() }
    }
}

#[pyclass(frozen, module = "sagoma._native")]
pub(crate) struct Clip(pub(crate) Arc<dyn Footage>);

#[pymethods]
impl Clip {
    #[staticmethod]
    fn file(path: PathBuf, reading: Reading) -> Self {
        Self(Arc::new(ClipFile { path, settings: reading.settings() }))
    }

    #[staticmethod]
    fn arrays(
        name: String,
        frames: Vec<(Bound<'_, PyAny>, f64)>,
        channels: Option<&str>,
        people: Option<Vec<Vec<Given<'_>>>>,
    ) -> PyResult<Self> {
        let timed =
            |(image, time): &(_, f64)| Ok((Image::new(image, channels)?, timestamp(*time)?));
        let frames = frames.iter().map(timed).collect::<PyResult<Vec<_>>>()?;
        if !frames.is_sorted_by(|a, b| a.1 < b.1) {
            return Err(invalid("the times of the frames must rise"));
        }
        let people = people.map(|people| {
            let in_frames = people.iter().zip(&frames);
            in_frames.map(|(people, (image, _))| detections(people, image.frame().size())).collect()
        });
        let people: Option<PyResult<_>> = people;
        Ok(Self(Arc::new(Arrays { name, frames, people: people.transpose()? })))
    }
}

/// Like a [`sagoma::Recording`], but it holds the caller's arrays in place of copies.
struct Arrays {
    name: String,
    frames: Vec<(Image, Timestamp)>,
    people: Option<Vec<Vec<Detection>>>,
}

impl Footage for Arrays {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        self.frames.iter().try_for_each(|(image, time)| viewer(&image.frame(), *time))
    }

    fn detector(&self) -> Result<Option<AnyDetector>, Error> {
        Ok(self.people.clone().map(Vec::into_iter).map(|mut people| {
            AnyDetector::new(move |_: &Frame<'_>, _: Timestamp| {
                Ok::<_, Error>(people.next().unwrap_or_default())
            })
        }))
    }
}
