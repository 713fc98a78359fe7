//! Ctrl-C, for the commands that have outputs to close.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The status with which a shell reports death by Ctrl-C.
const INTERRUPTED: i32 = 130;

static ASKED: AtomicBool = AtomicBool::new(false);

/// From now on a first Ctrl-C, or request to terminate, only asks. A second one ends the process.
pub(crate) fn listen() -> Result<(), ctrlc::Error> {
    ctrlc::set_handler(|| {
        if ASKED.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    })
}

pub(crate) fn asked() -> bool {
    ASKED.load(Relaxed)
}
