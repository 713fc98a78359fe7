//! Running the library without the GIL.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sagoma::Progress;

use crate::error::invalid;

/// How often a long call looks for Ctrl-C.
pub(crate) const POLL: Duration = Duration::from_millis(50);

static IMPORTED_IN: OnceLock<u32> = OnceLock::new();

pub(crate) fn remember_process() {
    IMPORTED_IN.get_or_init(std::process::id);
}

/// A pool for a child of `fork`, which inherits rayon's global pool but none of its threads.
fn pool_after_fork(_: Python<'_>) -> PyResult<Option<&'static ThreadPool>> {
    /// Locked only with the GIL, so never while `os.fork` runs.
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);

    let process = std::process::id();
    if IMPORTED_IN.get() == Some(&process) {
        return Ok(None);
    }
    let mut pool = POOL.lock().map_err(invalid)?;
    if pool.is_none_or(|(owner, _)| owner != process) {
        let fresh = ThreadPoolBuilder::new().build().map_err(invalid)?;
        *pool = Some((process, Box::leak(Box::new(fresh))));
    }
    Ok(pool.map(|(_, pool)| pool))
}

fn within<T: Send>(pool: Option<&ThreadPool>, work: impl FnOnce() -> T + Send) -> T {
    match pool {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// Does short work, such as one frame's, on this thread.
pub(crate) fn briefly<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> PyResult<T> + Send,
) -> PyResult<T> {
    let pool = pool_after_fork(py)?;
    py.detach(|| within(pool, work))
}

/// Does long work on another thread, while this one calls `on_progress(stage, done, total)` and
/// runs signal handlers. An exception from either is raised at once; the work learns of it when
/// it next fails to send its progress.
pub(crate) fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    on_progress: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce(&Sender<Progress>) -> PyResult<T> + Send + 'static,
) -> PyResult<T> {
    let ((progress, mut reports), pool) = (channel(), pool_after_fork(py)?);
    let worker = std::thread::Builder::new().spawn(move || within(pool, || work(&progress)))?;
    loop {
        let receiver = &mut reports;
        match (py.detach(move || receiver.recv_timeout(POLL)), on_progress) {
            (Err(RecvTimeoutError::Disconnected), _) => break,
            (Ok(Progress { stage, done, total }), Some(callback)) => {
                callback.call1((format!("{stage:?}").to_lowercase(), done, total))?;
            }
            _ => {}
        }
        py.check_signals()?;
    }
    py.detach(|| worker.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
