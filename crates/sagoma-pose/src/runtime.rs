//! Running a network on ONNX Runtime.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;
use ort::value::TensorRef;
use sagoma_core::Frame;

use crate::warp::{InputFormat, crop};
use crate::{Error, Region};

/// Loads the runtime. A process can do so only once, so later calls share the first one's.
pub(crate) fn environment(library: &Path) -> Result<Environment, String> {
    static SHARED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut shared = lock(&SHARED);
    if let Some(environment) = &*shared {
        return Ok(environment.clone());
    }
    let builder = ort::init_from(library).map_err(|error| error.to_string())?;
    let environment = builder.with_telemetry(false).build().map_err(|error| error.to_string())?;
    environment.set_log_level(LogLevel::Fatal);
    Ok(shared.insert(environment).clone())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One network. Each run takes one thread, and threads that run it at once get a session each.
pub(crate) struct Network {
    environment: Environment,
    path: PathBuf,
    format: InputFormat,
    /// The number of values in each output.
    lengths: &'static [usize],
    /// Sessions that are not running, each with its input buffer.
    idle: Mutex<Vec<(Session, Vec<f32>)>>,
}

impl Network {
    /// Reads nothing until the first run.
    pub(crate) fn new(
        environment: &Environment,
        path: PathBuf,
        format: InputFormat,
        lengths: &'static [usize],
    ) -> Self {
        Self { environment: environment.clone(), path, format, lengths, idle: Mutex::default() }
    }

    /// Runs on a region of a frame that is not empty, and has `decode` read the outputs.
    pub(crate) fn run<T>(
        &self,
        frame: &Frame<'_>,
        region: Region,
        decode: impl FnOnce(&[&[f32]]) -> T,
    ) -> Result<T, Error> {
        let run = || {
            let idle = lock(&self.idle).pop();
            let (mut session, mut input) = idle.map_or_else(|| self.start(), Ok)?;
            crop(frame, region, self.format, &mut input);
            let shape = [1, 3, self.format.side, self.format.side];
            let outputs = session.run([TensorRef::from_array_view((shape, &*input))?.into()])?;
            let values = (0..outputs.len()).map(|at| Ok(outputs[at].try_extract_tensor()?.1));
            let values = values.collect::<ort::Result<Vec<&[f32]>>>()?;
            if !values.iter().map(|output| output.len()).eq(self.lengths.iter().copied()) {
                return Err(ort::Error::new("it is another network"));
            }
            let decoded = decode(&values);
            drop(outputs);
            lock(&self.idle).push((session, input));
            Ok(decoded)
        };
        run().map_err(|cause| Error::Runtime { path: self.path.clone(), cause: cause.to_string() })
    }

    fn start(&self) -> ort::Result<(Session, Vec<f32>)> {
        let mut builder = Session::builder(&self.environment)?.with_intra_threads(1)?;
        Ok((builder.commit_from_file(&self.path)?, Vec::new()))
    }
}

pub(crate) fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}
