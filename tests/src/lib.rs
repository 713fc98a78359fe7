//! Helpers shared by the tests that span several crates.

use std::path::PathBuf;

/// A path inside the folder of real data sets that `SAGOMA_DATA` names.
///
/// # Panics
///
/// When the variable is not set. Tests that call this are marked `#[ignore]`.
pub fn real_data(name: &str) -> PathBuf {
    let root = std::env::var_os("SAGOMA_DATA").expect("SAGOMA_DATA must name the data folder");
    PathBuf::from(root).join(name)
}
