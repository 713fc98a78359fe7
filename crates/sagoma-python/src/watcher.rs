//! Events from frames that Python pushes, or from sources that the library reads.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Instant;

use pyo3::prelude::*;
use sagoma::core::Error::{FormatMismatch, SizeMismatch};
use sagoma::io::{Arrival, FeedSettings, Source};
use sagoma::{Error, Event, FrameBuf, Size, Timestamp};

use crate::arrays::{Image, timestamp};
use crate::clip::Reading;
use crate::error::{invalid, raise};
use crate::model::Model;
use crate::people::{Given, detections};
use crate::{jobs, json};

/// Most frames have no events, and then cost Python no parsing.
fn print_each(events: &[Event]) -> PyResult<Vec<String>> {
    events.iter().map(json::print).collect()
}

/// The lock is never contended: it only makes the class `Sync`.
#[pyclass(module = "sagoma._native")]
pub(crate) struct Watcher(Mutex<sagoma::Watcher>);

impl Watcher {
    fn inner(&mut self) -> PyResult<&mut sagoma::Watcher> {
        self.0.get_mut().map_err(invalid)
    }
}

#[pymethods]
impl Watcher {
    #[new]
    fn new(model: &Model, cameras: usize) -> PyResult<Self> {
        Ok(Self(model.0.watcher(cameras).map_err(raise)?.into()))
    }

    fn push(
        &mut self,
        image: &Bound<'_, PyAny>,
        channels: Option<&str>,
        time: f64,
        camera: usize,
        people: Option<Vec<Given<'_>>>,
    ) -> PyResult<Vec<String>> {
        let (py, image, time) = (image.py(), Image::new(image, channels)?, timestamp(time)?);
        let (frame, watcher) = (image.frame(), self.inner()?);
        let people = people.map(|people| detections(&people, frame.size())).transpose()?;
        jobs::briefly(py, || {
            let events = match people {
                Some(people) => watcher.push_people(camera, &frame, time, &people),
                None => watcher.push_from(camera, &frame, time),
            };
            print_each(&events.map_err(raise)?)
        })
    }

    fn people(&mut self, camera: usize) -> PyResult<String> {
        json::print(&self.inner()?.people(camera))
    }

    fn reset(&mut self, camera: usize) -> PyResult<Vec<String>> {
        print_each(&self.inner()?.reset(camera).map_err(raise)?)
    }

    fn finish(&mut self) -> PyResult<Vec<String>> {
        print_each(&self.inner()?.finish())
    }
}

/// Sources and their watcher, until they end or are closed.
#[pyclass(module = "sagoma._native")]
pub(crate) struct Feeds(Mutex<Option<Open>>);

struct Open {
    feeds: sagoma::io::Feeds,
    watcher: sagoma::Watcher,
    frame: FrameBuf,
    /// For each camera, the size at which its frames are watched and that at which they are stored.
    sizes: Vec<Option<[Size; 2]>>,
    /// The first source that failed. It is raised once the others have ended.
    failure: Option<Error>,
}

/// Events, and warnings.
type Batch = (Vec<Event>, Vec<String>);

impl Open {
    /// Takes one arrival, and says whether there may be more.
    fn step(&mut self, (events, warnings): &mut Batch) -> Result<bool, Error> {
        let Some(arrival) = self.feeds.read(&mut self.frame) else {
            let closed = self.watcher.finish();
            events.extend(self.rescaled(closed));
            return Ok(false);
        };
        match arrival {
            Arrival::Frame { camera, time, original_size } => {
                let mut pushed = self.watcher.push_from(camera, &self.frame.view(), time);
                if let Err(Error::Frame(change @ (SizeMismatch { .. } | FormatMismatch { .. }))) =
                    &pushed
                    && self.sizes[camera].is_some()
                {
                    warnings.push(format!("camera {camera}: {change}; its scene is reset"));
                    let closed = self.watcher.reset(camera)?;
                    events.extend(self.rescaled(closed));
                    pushed = self.watcher.push_from(camera, &self.frame.view(), time);
                }
                self.sizes[camera] = Some([self.frame.size(), original_size]);
                events.extend(self.rescaled(pushed?));
            }
            Arrival::Lost { camera, cause } => {
                warnings.push(format!("{cause}; reconnecting"));
                let closed = self.watcher.reset(camera)?;
                events.extend(self.rescaled(closed));
            }
            Arrival::Ended { error: Some(error), .. } => {
                self.failure.get_or_insert(error.into());
            }
            _ => {}
        }
        Ok(true)
    }

    /// With their boxes in the pixels of their sources.
    fn rescaled(&self, mut events: Vec<Event>) -> Vec<Event> {
        for event in &mut events {
            if let Some([watched, stored]) = self.sizes[event.camera] {
                event.bounds = event.bounds.rescaled(watched, stored);
            }
        }
        events
    }
}

#[pymethods]
impl Feeds {
    #[new]
    fn new(
        py: Python<'_>,
        model: &Model,
        sources: Vec<PathBuf>,
        reading: Reading,
    ) -> PyResult<Self> {
        let watcher = model.0.watcher(sources.len()).map_err(raise)?.with_origin(Timestamp::ZERO);
        let settings = FeedSettings { read: reading.settings(), ..FeedSettings::default() };
        jobs::interruptibly(py, None, move |_| {
            let sources = Vec::from_iter(sources.iter().map(Source::parse));
            let feeds = sagoma::io::Feeds::open(&sources, &settings).map_err(raise)?;
            let (frame, sizes) = (FrameBuf::default(), vec![None; sources.len()]);
            Ok(Self(Some(Open { feeds, watcher, frame, sizes, failure: None }).into()))
        })
    }

    /// Events and warnings as soon as there are any, or none after a moment so that Python can run
    /// its signal handlers. `None` is the end.
    fn read(&mut self, py: Python<'_>) -> PyResult<Option<(Vec<String>, Vec<String>)>> {
        let Some(open) = self.0.get_mut().map_err(invalid)? else { return Ok(None) };
        jobs::briefly(py, || {
            let (begun, mut batch) = (Instant::now(), Batch::default());
            while batch.0.is_empty() && begun.elapsed() < jobs::POLL {
                if !open.step(&mut batch).map_err(raise)? && batch == Batch::default() {
                    return open.failure.take().map_or(Ok(None), |error| Err(raise(error)));
                }
            }
            Ok(Some((print_each(&batch.0)?, batch.1)))
        })
    }

    /// Stops the readers, and their ffmpeg processes.
    fn close(&mut self, py: Python<'_>) -> PyResult<()> {
        let open = self.0.get_mut().map_err(invalid)?.take();
        py.detach(|| drop(open));
        Ok(())
    }
}
