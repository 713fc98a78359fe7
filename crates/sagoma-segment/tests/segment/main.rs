//! The segmenters and the tracker, on drawn scenes.

mod either;
mod gmm;
mod interruptions;
mod rendered;
mod scenes;
mod stage;
mod tracks;
