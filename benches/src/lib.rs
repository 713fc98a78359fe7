//! Real inputs for the benchmarks, and the harness that times Sagoma beside its peers.

pub mod data;
pub mod peers;
