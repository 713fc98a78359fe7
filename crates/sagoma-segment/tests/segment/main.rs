//! The segmenters and the tracker, on drawn scenes.

mod either;
mod gmm;
mod rendered;
mod scenes;
mod stage;
mod tracks;
