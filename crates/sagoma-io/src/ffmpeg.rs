//! The ffmpeg program, as a child that never outlives its owner.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, OnceLock};

use crate::{Error, lock};

/// A command that prints nothing but its log, with the level on each line.
pub(crate) fn command() -> Command {
    let mut command = Command::new("ffmpeg");
    command.args(["-hide_banner", "-nostdin", "-nostats", "-loglevel", "repeat+level+info"]);
    command.env("AV_LOG_FORCE_NOCOLOR", "1").env_remove("FFREPORT");
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    // Ctrl-C must reach only us, so that we can end the child in good order.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// The two sets of options that the supported versions of ffmpeg understand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// Before 5.1: `-vsync`, and no options in a concat script.
    Legacy,
    Current,
}

static DIALECT: OnceLock<Dialect> = OnceLock::new();

impl Dialect {
    /// The best guess that starts no process. For whoever can try again if it is wrong.
    pub(crate) fn assumed() -> Self {
        DIALECT.get().copied().unwrap_or(Self::Current)
    }

    /// Asks ffmpeg, once. Builds name their own version freely, but not libavformat's.
    pub(crate) fn installed() -> Self {
        const LIBAVFORMAT_OF_5_1: (u32, u32) = (59, 27);
        let libavformat = || {
            let output = command().arg("-version").stdout(Stdio::piped()).output().ok()?;
            let text = String::from_utf8_lossy(&output.stdout);
            let version = text.lines().find_map(|line| line.strip_prefix("libavformat"))?;
            let mut numbers = version.split('.').map(|number| number.trim().parse().ok());
            numbers.next()?.zip(numbers.next()?)
        };
        *DIALECT.get_or_init(|| match libavformat() {
            Some(version) if version < LIBAVFORMAT_OF_5_1 => Self::Legacy,
            _ => Self::Current,
        })
    }
}

/// A path as ffmpeg must be told it, or a leading `-` is an option and a `:` a protocol.
pub(crate) fn file_url(path: &Path) -> OsString {
    let mut url = OsString::from("file:");
    url.push(path);
    url
}

/// One line of the log.
pub(crate) struct Line {
    pub(crate) level: Level,
    /// The part of ffmpeg that wrote it, such as `h264`, if the line says.
    pub(crate) component: String,
    pub(crate) text: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Info,
    Warning,
    Error,
}

impl Line {
    /// Takes apart `[h264 @ 0x55d0] [error] text`.
    fn parse(mut text: &str) -> Self {
        let (mut level, mut component) = (Level::Info, "");
        while let Some((tag, rest)) = text.strip_prefix('[').and_then(|t| t.split_once("] ")) {
            text = rest;
            level = match tag {
                "info" => break,
                "warning" => Level::Warning,
                "error" | "fatal" | "panic" => Level::Error,
                _ => {
                    component = tag.split(" @").next().unwrap_or(tag);
                    continue;
                }
            };
            break;
        }
        Self { level, component: component.into(), text: text.trim_end().into() }
    }
}

/// A running ffmpeg, killed when dropped.
pub(crate) struct Process {
    child: Arc<Mutex<Child>>,
    /// Ends when the child does.
    pub(crate) log: Receiver<Line>,
}

impl Process {
    /// Starts `command` for the file or stream called `name`.
    pub(crate) fn spawn(name: &Path, command: &mut Command) -> Result<Self, Error> {
        let mut child =
            command.spawn().map_err(|cause| Error::NoFfmpeg { path: name.into(), cause })?;
        let stderr = BufReader::new(child.stderr.take().expect("the log is piped"));
        let (sender, log) = mpsc::channel();
        std::thread::spawn(move || {
            let mut lines = stderr.split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(Line::parse(&String::from_utf8_lossy(&line))))
        });
        Ok(Self { child: Arc::new(Mutex::new(child)), log })
    }

    pub(crate) fn take_stdout(&self) -> ChildStdout {
        let stdout = lock(&self.child).stdout.take().expect("the output is piped");
        // With room for a few frames, ffmpeg decodes ahead while we work. It runs without, too.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&stdout, 1 << 20);
        stdout
    }

    pub(crate) fn take_stdin(&self) -> ChildStdin {
        lock(&self.child).stdin.take().expect("the input is piped")
    }

    pub(crate) fn killer(&self) -> Killer {
        Killer(Arc::clone(&self.child))
    }

    /// Waits for a child whose log has ended.
    pub(crate) fn wait(&self) -> io::Result<ExitStatus> {
        lock(&self.child).wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.killer().kill();
    }
}

/// Ends a [`Process`] from another thread, which wakes whoever is reading from it.
pub(crate) struct Killer(Arc<Mutex<Child>>);

impl Killer {
    pub(crate) fn kill(&self) {
        let mut child = lock(&self.0);
        let _ = child.kill().and_then(|()| child.wait());
    }
}
