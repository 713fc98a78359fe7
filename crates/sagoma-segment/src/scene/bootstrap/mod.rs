//! Bootstrapping: finding people who were in view when the background was taken from a frame.

mod bodies;
mod envelope;
mod inpaint;
mod saliency;

use sagoma_core::{Silhouette, Size};
use serde::{Deserialize, Serialize};

pub(super) use self::bodies::BodyFinder;
pub(super) use self::envelope::{EnvelopeFinder, NewEnvelopes};
pub(super) use self::inpaint::Inpainter;
use crate::clock::Ticker;

/// The background may hold a person for this many seconds after it was taken from a frame.
const PERIOD: f32 = 20.0;
/// Most of them show themselves within this many seconds.
const EARLY: f32 = 2.0;
/// Seconds between searches for them, early on and later.
const SEARCH_INTERVALS: [f32; 2] = [0.125, 0.5];
/// More doubtful blobs at once than this are leaves or water, and not one person's limbs.
const MOST_LIMBS: f32 = 9.0;
/// Two people who sway can make that many too. This many are certainly foliage.
const FOLIAGE: f32 = 3.0 * MOST_LIMBS;
/// The clutter level fades over about this many seconds, which outlasts a lull in the wind.
const CLUTTER_SECONDS: f32 = 5.0;
/// Lines of the frames for which the sizes in the searches were chosen.
const USUAL_HEIGHT: usize = 270;

/// How tall a person may be, if any of the `parts` is theirs: `ratio` times the longest part, but no
/// less than a usual frame, and no more than this one.
fn tallest_person(parts: &[Silhouette], ratio: usize, frame: Size) -> Option<usize> {
    let longest = parts.iter().map(|part| part.bounds().width.max(part.bounds().height)).max()?;
    Some((ratio * longest).max(USUAL_HEIGHT).min(frame.height))
}

/// When the background may hold a person, and when to look for one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Bootstrap {
    /// Seconds since the background was taken from a frame, up to [`PERIOD`].
    age: f32,
    searches: Ticker,
    /// The recent peak in the number of small blobs whose outline is no edge.
    clutter: f32,
}

impl Bootstrap {
    /// For a background that is known to be empty.
    pub(super) fn over() -> Self {
        Self { age: PERIOD, ..Self::default() }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.age.is_finite() && self.clutter.is_finite()
    }

    /// Starts the period again, since something has been absorbed into the background.
    pub(super) fn restart(&mut self) {
        self.age = 0.0;
    }

    pub(super) fn note_clutter(&mut self, blobs: usize) {
        self.clutter = self.clutter.max(blobs as f32);
    }

    /// Moves on by `seconds`, and tells whether a search is due.
    pub(super) fn advance(&mut self, seconds: f32) -> bool {
        self.age = PERIOD.min(self.age + seconds);
        self.clutter *= (-seconds / CLUTTER_SECONDS).exp();
        self.searches.advance(seconds, SEARCH_INTERVALS[usize::from(self.age >= EARLY)]).is_some()
    }

    pub(super) fn is_running(&self) -> bool {
        self.age < PERIOD
    }

    pub(super) fn has_foliage(&self) -> bool {
        self.clutter > FOLIAGE
    }

    /// Whether small blobs with no clear outline may be the limbs of someone in the background.
    pub(super) fn expects_limbs(&self) -> bool {
        self.is_running() && self.clutter <= MOST_LIMBS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn searches_thin_out_and_the_period_ends() {
        let mut bootstrap = Bootstrap::default();
        let mut searches = |frames| (0..frames).filter(|_| bootstrap.advance(1.0 / 32.0)).count();
        assert_eq!([searches(32), searches(32), searches(64)], [8, 7, 4]);
        assert!(bootstrap.expects_limbs());
        bootstrap.note_clutter(40);
        assert!(bootstrap.has_foliage() && !bootstrap.expects_limbs());
        bootstrap.advance(PERIOD);
        assert!(!bootstrap.is_running() && !bootstrap.has_foliage());
    }
}
