//! The peers' side: one Python process, in a virtual environment of its own.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use ndarray::{ArrayBase, Data, Dimension};
use ndarray_npy::WritableElement;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tempfile::TempPath;

use super::table::Timing;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers");

/// A Python function that does a job with another library, and its arguments.
#[must_use]
pub struct Peer {
    pub(super) name: &'static str,
    function: &'static str,
    values: Map<String, Value>,
    arrays: Vec<(&'static str, TempPath)>,
}

impl Peer {
    /// `name` is for the table, and `function` is `module.function`.
    pub fn new(name: &'static str, function: &'static str) -> Self {
        Self { name, function, values: Map::new(), arrays: Vec::new() }
    }

    /// Passes a keyword argument through JSON.
    pub fn value(mut self, keyword: &str, value: impl Serialize) -> Self {
        self.values.insert(keyword.to_owned(), json!(value));
        self
    }

    /// Passes a keyword argument as a numpy array.
    pub fn array(
        mut self,
        keyword: &'static str,
        array: &ArrayBase<impl Data<Elem: WritableElement>, impl Dimension>,
    ) -> Result<Self> {
        let path = tempfile::NamedTempFile::with_suffix(".npy")?.into_temp_path();
        ndarray_npy::write_npy(&path, array)?;
        self.arrays.push((keyword, path));
        Ok(self)
    }
}

/// `worker.py`, which answers each line of JSON with another.
pub(super) struct Python {
    child: Child,
    answers: BufReader<ChildStdout>,
    versions: String,
}

impl Python {
    pub(super) fn start() -> Result<Self> {
        let mut child = Command::new(install()?)
            .arg(Path::new(SOURCES).join("worker.py"))
            // Where these are set, they keep OpenBLAS from choosing its best kernels.
            .env_remove("OPENBLAS_CORETYPE")
            .env_remove("OPENBLAS_L2_SIZE")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(child.stdout.take().expect("a pipe"));
        let mut python = Self { child, answers, versions: String::new() };
        python.versions = python.answer()?;
        Ok(python)
    }

    pub(super) fn versions(&self) -> &str {
        &self.versions
    }

    /// Runs the peer once.
    pub(super) fn call(&mut self, peer: &Peer, threads: usize) -> Result<Timing> {
        let Peer { function, values, arrays, .. } = peer;
        let arrays = Vec::from_iter(arrays.iter().map(|(keyword, path)| (keyword, &**path)));
        let request =
            json!({ "function": function, "threads": threads, "values": values, "arrays": arrays });
        let requests = self.child.stdin.as_mut().expect("a pipe");
        requests.write_all(format!("{request}\n").as_bytes())?;
        self.answer()
    }

    fn answer<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut line = String::new();
        ensure!(self.answers.read_line(&mut line)? > 0, "Python stopped with the error above");
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.child.wait().ok();
    }
}

/// Makes the environment unless it already has these requirements, and gives its interpreter.
fn install() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let target = program.ancestors().nth(3).context("this is not in Cargo's target folder")?;
    let (folder, wanted) = (target.join("peers"), Path::new(SOURCES).join("requirements.txt"));
    let (python, installed) = (folder.join("bin/python"), folder.join("requirements.txt"));
    if std::fs::read(&installed).ok() != Some(std::fs::read(&wanted)?) {
        eprintln!("Installing the peers in {}", folder.display());
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        succeed(Command::new(&python).args(["-m", "pip", "install", "-q", "-r"]).arg(&wanted))?;
        std::fs::copy(wanted, installed)?;
    }
    Ok(python)
}

/// Runs a command to its end, with anything that it prints sent to standard error.
pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.stdout(std::io::stderr()).status();
    let status = status.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} ended with {status}");
    Ok(())
}
