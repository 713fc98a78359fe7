//! Limits and versions that several modules name.

/// The most cameras whose answers can be fused.
pub const MAX_CAMERAS: usize = 64;
/// The most people in one frame who are judged. With more, the largest are.
pub const MAX_PEOPLE: usize = 256;
/// The version of the model file that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;
/// The largest model file: 1 GiB.
pub const MAX_MODEL_BYTES: u64 = 1 << 30;
