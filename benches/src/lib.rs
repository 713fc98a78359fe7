//! Real inputs for the benchmarks, and the harness that times Sagoma beside its peers.

pub mod data;
pub mod peers;

/// The most memory that a process has held so far, on Linux.
pub fn peak_megabytes(process: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kibibytes = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}
