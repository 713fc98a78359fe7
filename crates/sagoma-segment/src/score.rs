//! How well masks agree with the truth.

use sagoma_core::{Error, Frame, Mask};
use serde::{Deserialize, Serialize};

/// CDnet's label for a shadow. It and darker labels are background.
const SHADOW: u8 = 50;
/// CDnet's label for an uncertain outline. Brighter labels are foreground.
const UNKNOWN: u8 = 170;

/// Pixel counts over any number of frames, by the conventions of the CDnet benchmark.
///
/// ```
/// use sagoma_segment::{Frame, Mask, PixelFormat, Size};
/// use sagoma_segment::MaskScore;
///
/// let truth = Frame::new(&[255, 255, 170, 85, 50, 0], Size::new(6, 1), PixelFormat::Grey)?;
/// let mut score = MaskScore::default();
/// score.add(&Mask::from_picture("#####."), &truth)?;
/// assert_eq!((score.precision(), score.recall(), score.f_measure()), (2.0 / 3.0, 1.0, 0.8));
/// # Ok::<(), sagoma_segment::FrameError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MaskScore {
    /// Foreground that was found.
    pub true_positives: u64,
    /// Background that was taken for foreground.
    pub false_positives: u64,
    /// Foreground that was missed.
    pub false_negatives: u64,
}

impl MaskScore {
    /// Counts one frame. In `truth` 255 is foreground, 0 and 50 (shadow) are background, and 85
    /// (outside the region of interest) and 170 (uncertain) are not scored.
    pub fn add(&mut self, mask: &Mask, truth: &Frame<'_>) -> Result<(), Error> {
        if truth.size() != mask.size() {
            return Err(Error::SizeMismatch { expected: mask.size(), found: truth.size() });
        }
        let [foreground, not_background] = [UNKNOWN, SHADOW].map(|l| Mask::from_frame(truth, l));
        let truths = foreground.words().iter().zip(not_background.words());
        for (found, (foreground, not_background)) in mask.words().iter().zip(truths) {
            self.true_positives += u64::from((found & foreground).count_ones());
            self.false_positives += u64::from((found & !not_background).count_ones());
            self.false_negatives += u64::from((!found & foreground).count_ones());
        }
        Ok(())
    }

    /// The share of what was found that is foreground; 1 if nothing was found.
    pub fn precision(&self) -> f64 {
        share(self.true_positives, self.false_positives)
    }

    /// The share of the foreground that was found; 1 if there is none.
    pub fn recall(&self) -> f64 {
        share(self.true_positives, self.false_negatives)
    }

    /// The harmonic mean of precision and recall.
    pub fn f_measure(&self) -> f64 {
        share(2 * self.true_positives, self.false_positives + self.false_negatives)
    }

    /// The intersection of the found and the true foreground, over their union.
    pub fn intersection_over_union(&self) -> f64 {
        share(self.true_positives, self.false_positives + self.false_negatives)
    }
}

fn share(right: u64, wrong: u64) -> f64 {
    if wrong == 0 { 1.0 } else { right as f64 / (right + wrong) as f64 }
}
