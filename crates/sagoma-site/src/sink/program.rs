//! Reports on the standard input of a program.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::queued::{Destination, Failure};
use crate::{Error, Report, lock};

/// A program that runs for longer is killed.
const TIMEOUT: Duration = Duration::from_secs(30);
/// Few, since a program that fails may have done part of its work.
const ATTEMPTS: u32 = 3;
const POLL: Duration = Duration::from_millis(5);

/// Runs a program for each report, with no shell, and one line of JSON on its standard input.
///
/// What it prints goes to standard error. A status other than 0 is a failure.
pub struct Program {
    program: PathBuf,
    arguments: Vec<OsString>,
    running: Mutex<Option<Child>>,
}

impl Program {
    /// For a program and its arguments. A program that cannot be found is an error here.
    pub fn new(command: impl IntoIterator<Item: Into<OsString>>) -> Result<Self, Error> {
        let mut words = command.into_iter().map(Into::into);
        let program =
            PathBuf::from(words.next().ok_or_else(|| Error::setting("exec", "names no program"))?);
        if !can_run(&program) {
            return Err(Error::setting(
                program.display(),
                "no such program, or it is not executable",
            ));
        }
        Ok(Self { program, arguments: words.collect(), running: Mutex::new(None) })
    }

    /// `None` if it was killed.
    fn run(&self, input: String) -> io::Result<Option<ExitStatus>> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(io::stderr());
        // Ctrl-C must not cut short the delivery of the last events.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let (mut child, begun) = (command.spawn()?, Instant::now());
        // A report fits in a pipe's buffer, and a program need not read it.
        let _ = child.stdin.take().map(|mut pipe| pipe.write_all(input.as_bytes()));
        *lock(&self.running) = Some(child);
        while begun.elapsed() < TIMEOUT {
            match lock(&self.running).as_mut().map(Child::try_wait).transpose()? {
                Some(None) => {}
                ended => return Ok(ended.flatten()),
            }
            std::thread::sleep(POLL);
        }
        self.cancel();
        Ok(None)
    }
}

impl Destination for Program {
    fn name(&self) -> String {
        self.program.display().to_string()
    }

    fn deliver(&self, report: &Report) -> Result<(), Failure> {
        let cause = match self.run(report.to_json() + "\n") {
            Ok(Some(status)) if status.success() => return Ok(()),
            Ok(Some(status)) => format!("it ended with {status}"),
            Ok(None) => format!("it ran for over {} s", TIMEOUT.as_secs()),
            Err(cause) => return Err(Failure::Unavailable(cause.to_string())),
        };
        Err(Failure::Refused { cause, attempts: ATTEMPTS })
    }

    fn cancel(&self) {
        if let Some(mut child) = lock(&self.running).take() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Program({})", self.name())
    }
}

fn can_run(program: &Path) -> bool {
    let is_executable = |path: &Path| {
        #[cfg(unix)]
        return path.metadata().is_ok_and(|found| {
            found.is_file() && std::os::unix::fs::MetadataExt::mode(&found) & 0o111 != 0
        });
        #[cfg(not(unix))]
        return path.is_file() || path.with_extension("exe").is_file();
    };
    if program.components().count() > 1 {
        return is_executable(program);
    }
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).any(|folder| is_executable(&folder.join(program)))
}
