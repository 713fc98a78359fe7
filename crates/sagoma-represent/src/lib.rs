//! Descriptors of human motion: postures, motion history, affine moments and motion templates.
