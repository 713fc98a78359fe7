//! Background subtraction, mask clean-up, blobs and tracking for fixed cameras.
//!
//! ```
//! use sagoma_segment::{Frame, Mask, PixelFormat, Rect, Size, Timestamp};
//! use sagoma_segment::{SceneSegmenter, Segmenter, Tracker};
//!
//! let (mut segmenter, mut tracker) = (SceneSegmenter::default(), Tracker::default());
//! let (size, mut mask) = (Size::new(160, 120), Mask::default());
//! for index in 0..30 {
//!     // A bright figure walks in from the left of a grey room.
//!     let mut pixels = vec![90; size.area()];
//!     for row in pixels.chunks_mut(size.width).skip(40).take(60) {
//!         row[(3 * index).max(20) - 20..3 * index].fill(220);
//!     }
//!     let time = Timestamp::of_frame(index, 25.0);
//!     segmenter.segment(&Frame::new(&pixels, size, PixelFormat::Grey)?, time, &mut mask)?;
//!     let tracks = tracker.update(&mask, time);
//!     if index == 29 {
//!         assert_eq!(tracks[0].silhouette.bounds(), Rect::new(67, 40, 20, 60));
//!     }
//! }
//! # Ok::<(), sagoma_segment::FrameError>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Get clean masks of people from raw video | [`SceneSegmenter`] |
//! | Start it well on a file | [`BackgroundSampler`] |
//! | Run a plain mixture of Gaussians | [`Gmm`] |
//! | Key out a blue or green screen | [`ChromaKey`] |
//! | Clean up, split or resize masks | [`Morphology`], [`Blobs`], [`resize_mask`] |
//! | Follow people | [`Tracker`], or [`SilhouetteDetector`] from frames |
//! | Choose whom a clip is about | [`ActorSelector`] |
//! | Compare masks with the truth | [`MaskScore`] |

mod actor;
mod blobs;
mod channels;
mod chroma;
mod clock;
mod detector;
mod error;
mod gmm;
mod layout;
mod mixture;
mod morphology;
mod region;
mod resize;
mod rows;
mod sampler;
mod scene;
mod score;
mod shot;
mod track;
mod zoom;

pub use actor::{ActorSelector, ActorSettings, motion_energy};
pub use blobs::Blobs;
pub use chroma::{ChromaKey, ChromaKeySettings};
pub use detector::{DetectionError, SilhouetteDetector};
pub use error::Error;
pub use gmm::{Gmm, GmmSettings};
pub use morphology::Morphology;
pub use region::Region;
pub use resize::resize_mask;
pub use sagoma_core::{
    Detection, Detector, Error as FrameError, Frame, FrameBuf, InstructionSet, Mask, PixelFormat,
    Point, Rect, Run, Segmenter, Silhouette, Size, Timestamp,
};
pub use sampler::BackgroundSampler;
pub use scene::{SceneSegmenter, SceneSettings};
pub use score::MaskScore;
pub use track::{Track, Tracker, TrackerSettings};

/// Pixels in a word of a mask.
const WORD: usize = u64::BITS as usize;
/// 65,536 over the golden ratio, whose multiples spread most evenly.
const GOLDEN: u16 = 40_503;
