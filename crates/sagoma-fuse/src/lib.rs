//! One answer from any number of uncalibrated cameras, however their scores were made.
//!
//! Each camera gives an [`Opinion`], and a [`Combiner`] turns them into a probability for each
//! action. All but [`Vote`] learn from [`Record`]s of how the classifier did on clips that it was
//! not trained on.
//!
//! | Combiner | Each camera contributes |
//! |---|---|
//! | [`Vote`] | one vote for its guess |
//! | [`Bayes`] | P(action \| its guess) |
//! | [`ViewBayes`] | P(action \| its guess, the view that it seems to have) |
//! | [`Sum`] | its scores, calibrated into probabilities |
//!
//! ```
//! use sagoma_fuse::{Combiner, FusionSettings, Opinion, Record, ViewBayes};
//!
//! let (walk, run, front, side) = (0, 1, Some(0), Some(1));
//! let says = |guess, view| Opinion {
//!     scores: (0..2).map(|action| f32::from(action == guess)).collect(),
//!     view,
//! };
//! // From the front, this classifier calls everything a walk.
//! let seen = [(walk, walk, front), (run, walk, front), (walk, walk, side), (run, run, side)];
//! let records = seen.repeat(20).into_iter();
//! let records: Vec<_> =
//!     records.map(|(action, guess, view)| Record { action, opinion: says(guess, view) }).collect();
//! let combiner = ViewBayes::fit(&records, 2, 2, &FusionSettings::default())?;
//!
//! // So one camera at the side outweighs two in front. The fourth sees nobody.
//! let cameras = [Some(says(walk, front)), Some(says(walk, front)), Some(says(run, side)), None];
//! assert_eq!(combiner.combine(&cameras)?.unwrap().best(), Some(run));
//! # Ok::<(), sagoma_fuse::Error>(())
//! ```
//!
//! [`Combiners`] holds all four, to be chosen by name, and [`MajorityFilter`] steadies a stream of
//! answers. The first three combiners and the filter are those of Iosifidis, Tefas and Pitas,
//! "View-invariant action recognition based on artificial neural networks", IEEE TNNLS 23(3), 2012.
//!
//! For streams, a [`Matcher`] finds which tracks of different cameras show one person, and an
//! [`EventDetector`] turns a person's probabilities into segments with a start and an end.

mod bayes;
mod cameras;
mod error;
mod events;
mod filter;
mod fusion;
mod matching;
mod record;
mod sum;
mod vote;

pub use bayes::{Bayes, ViewBayes};
pub use error::Error;
pub use events::{EventDetector, EventSettings, Label, Segment, Support};
pub use filter::MajorityFilter;
pub use fusion::{Combiners, Fusion};
pub use matching::{Cues, MatchSettings, Matcher, TrackKey};
pub use record::{FusionSettings, Record};
pub use sagoma_core::{Combiner, Opinion, Scores};
pub use sum::Sum;
pub use vote::Vote;
