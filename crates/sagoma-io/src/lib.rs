//! Video, image folders, live streams and data sets in; masks, video and events out.
//!
//! Folders of images, GIF and Y4M are read and written in pure Rust. Every other format goes
//! through the `ffmpeg` program, version 4.4 or later.
//!
//! ```
//! use sagoma_core::{FrameBuf, Mask, Timestamp};
//! use sagoma_io::{Clip, Output, ReadSettings, VideoWriter};
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let path = folder.path().join("dot.gif");
//! let mut video = VideoWriter::create(&Output::new(&path))?;
//! for (index, picture) in ["#..", ".#.", "..#"].into_iter().enumerate() {
//!     let frame = Mask::from_picture(picture).to_frame();
//!     video.write(&frame.view(), Timestamp::of_frame(index, 10.0))?;
//! }
//! video.finish()?;
//!
//! let mut clip = Clip::open(&path, &ReadSettings::default())?;
//! let (mut frame, mut seconds) = (FrameBuf::default(), Vec::new());
//! while let Some(time) = clip.read(&mut frame)? {
//!     seconds.push(time.seconds());
//! }
//! assert_eq!(seconds, [0.0, 0.1, 0.2]);
//! assert_eq!(frame.bytes(), [0, 0, 255]);
//! # Ok::<(), sagoma_io::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read one file or folder | [`Clip`] |
//! | Read many clips, or many parts of one file | [`ClipSet`] |
//! | Read cameras, streams or several files in step | [`Feeds`], [`Source`] |
//! | List labelled clips and events | [`Dataset`], [`TrueEvent`], [`Index`] |
//! | Read another tracker's boxes | [`Tracks`] |
//! | Pair frames with their ground truth | [`TrueMasks`] |
//! | Write without harming a file | [`Output`], [`Content`] |
//! | Write pictures | [`VideoWriter`], [`MaskFolder`], [`png`], [`Overlay`] |
//! | Write results | [`EventWriter`], [`write_descriptors`] |

mod cache;
mod clip;
mod clip_set;
mod dataset;
mod decode;
mod error;
mod ffmpeg;
mod geometry;
mod limits;
mod listing;
mod live;
mod output;
mod overlay;
mod paths;
mod series;
mod settings;
mod table;
mod tracks;
mod truth;
mod working;
mod write;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cache::{Cache, content_digest};
pub use clip::Clip;
pub use clip_set::ClipSet;
pub use dataset::{Dataset, Entry, Index, TrueEvent, same_label};
pub use error::Error;
pub use limits::MAX_CAMERAS;
pub use live::{Arrival, FeedSettings, Feeds, Source, expand_address, hide_passwords};
pub use output::{Content, Output};
pub use overlay::{Colour, Overlay};
pub use settings::ReadSettings;
pub use tracks::{TimedTracks, Tracks};
pub use truth::TrueMasks;
pub use write::{
    EventRecord, EventWriter, MaskFolder, VideoWriter, jpeg, png, write_descriptors, write_png,
};

/// Nothing behind this crate's locks is left half changed by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
