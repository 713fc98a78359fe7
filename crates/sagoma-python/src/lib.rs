//! `sagoma._native`, the compiled half of the Python package.
//!
//! It converts arrays and calls the library. Settings and results cross as JSON, so their keys are
//! those of the Rust types, and `python/sagoma` gives them their keywords, classes and docstrings.

#![cfg(feature = "python")]

mod arrays;
mod clip;
mod descriptors;
mod error;
mod fusion;
mod jobs;
mod json;
mod learners;
mod model;
mod people;
mod subtractor;
mod training;
mod watcher;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;
    use std::path::PathBuf;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        clip::Clip,
        descriptors::{describe, describe_joints},
        fusion::Combiners,
        learners::Learner,
        model::Model,
        people::{PoseTracker, Tracker, install_pose},
        subtractor::Subtractor,
        training::{Dataset, Settings},
        watcher::{Feeds, Watcher},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::jobs::remember_process();
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }

    /// Binds cached features to this module's file, and not to the interpreter's.
    #[pyfunction]
    fn set_program(file: PathBuf) {
        sagoma::io::Cache::set_program(file);
    }

    /// Runs the `sagoma` command, and gives its exit status.
    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let status = py.detach(|| sagoma_cli::main(arguments));
        // Python's exit does not flush Rust's buffer. A closed pipe is no failure of the command.
        let _ = std::io::stdout().flush();
        status
    }
}
