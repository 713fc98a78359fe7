//! Video, image folders, live streams and data sets in; masks and video out.

mod clip;
mod dataset;
mod decode;
mod error;
mod ffmpeg;
mod listing;
mod working;

pub use clip::{Clip, ReadSettings};
pub use dataset::{Dataset, Entry, TrueEvent};
pub use error::Error;
