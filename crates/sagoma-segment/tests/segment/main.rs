//! The segmenters and the tracker, on drawn scenes.

mod either;
mod gmm;
mod scenes;
mod stage;
mod tracks;
