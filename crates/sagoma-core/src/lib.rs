//! The types that Sagoma's crates pass to each other, and the traits between a pipeline's stages.
//!
//! A [`Frame`] borrows your pixels. A [`Detector`] finds the people in it, each a [`Detection`]:
//! an id, a box, and a [`Silhouette`] and a [`Skeleton`] where they are known. Silhouettes are the
//! connected parts of the [`Mask`] that a [`Segmenter`] gives. A [`Descriptor`] sums up one person
//! over a run of frames, a [`Classifier`] gives that summary [`Scores`], and a [`Combiner`] fuses
//! the scores of several cameras.
//!
//! ```
//! use sagoma_core::{Frame, Mask, PixelFormat, Rect, Silhouette, Size};
//!
//! // Three pixels a row, and one byte of padding.
//! let pixels = [0, 255, 255, 9,
//!               0, 255,   0, 9];
//! let frame = Frame::with_stride(&pixels, Size::new(3, 2), PixelFormat::Grey, 4)?;
//! let mask = Mask::from_frame(&frame, 127);
//! let silhouette = Silhouette::from_mask(&mask);
//! assert_eq!(silhouette.area(), 3);
//! assert_eq!(silhouette.bounds(), Rect::new(1, 0, 2, 2));
//! # Ok::<(), sagoma_core::Error>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `image` | `Frame::try_from(&image_buffer)` |
//! | `ndarray` | `Frame::try_from(array_view)` |
//! | `proptest` | `strategies`: random masks, frames, affine maps and score tables |

mod detection;
mod error;
mod frame;
mod geometry;
mod interop;
mod mask;
mod pair;
mod scores;
mod silhouette;
mod simd;
mod skeleton;
#[cfg(any(test, feature = "proptest"))]
pub mod strategies;
mod time;
mod traits;

pub use detection::{Detection, Detector};
pub use error::Error;
pub use frame::{Frame, FrameBuf, PixelFormat};
pub use geometry::{MAX_SIDE, Point, Rect, Size};
pub use mask::Mask;
pub use scores::Scores;
pub use silhouette::{Run, Silhouette};
pub use simd::InstructionSet;
pub use skeleton::{Joint, Keypoint, Skeleton};
pub use time::{Timed, Timestamp};
pub use traits::{Classifier, Combiner, Descriptor, FramePair, Opinion, Segmenter, Sighting};
