//! Signals, for the commands that have outputs to close.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// The status with which a shell reports death by Ctrl-C.
const INTERRUPTED: i32 = 130;

static ASKED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on a first Ctrl-C, request to terminate or hang-up only sets the flag that is given. A
/// second Ctrl-C or request ends the process.
pub(crate) fn listen() -> io::Result<Arc<AtomicBool>> {
    listen_with_hang_up(&ASKED)
}

/// The same, but a hang-up sets `hang_up`.
pub(crate) fn listen_with_hang_up(hang_up: &Arc<AtomicBool>) -> io::Result<Arc<AtomicBool>> {
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, INTERRUPTED, Arc::clone(&ASKED))?;
        flag::register(signal, Arc::clone(&ASKED))?;
    }
    #[cfg(unix)]
    flag::register(signal_hook::consts::SIGHUP, Arc::clone(hang_up))?;
    #[cfg(not(unix))]
    let _ = hang_up;
    Ok(Arc::clone(&ASKED))
}

pub(crate) fn asked() -> bool {
    ASKED.load(Relaxed)
}
