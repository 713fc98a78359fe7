//! Limits on input that errors name.

/// The most sources that can be read together.
pub const MAX_CAMERAS: usize = 64;
