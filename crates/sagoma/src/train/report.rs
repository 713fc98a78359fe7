//! What training finds out about the clips.

use std::collections::BTreeMap;

use serde::Serialize;

use super::DescribedClip;
use crate::calibrated::Calibration;
use crate::method::HeldOut;
use crate::{Error, Tally};

/// A wrong answer given with this confidence points at the label, not at the model.
const SUSPICIOUS: f32 = 0.7;

/// How well training went, and which clips to look at. Clips are indices into the corpus.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TrainingReport {
    /// Accuracy by clip, each scored without its subject, or without its take if there is only
    /// one subject. Clips whose action nobody else performs are not counted, and each event of
    /// a whole recording counts as a clip.
    pub estimate: Tally,
    /// A true action, what it was taken for, and how often; commonest first.
    pub confusions: Vec<(String, String, usize)>,
    /// Clips that look mislabelled, surest first.
    pub suspects: Vec<Suspect>,
    /// Clips that show nobody, and so taught nothing.
    pub nobody: Vec<usize>,
    /// Frames that show nobody, in the other clips.
    pub gaps: Gaps,
}

/// A clip that looks like another action than its label says.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Suspect {
    /// Its index in the corpus.
    pub clip: usize,
    /// The action that it looks like.
    pub looks_like: String,
    /// The probability of that action.
    pub confidence: f32,
}

/// Frames that were skipped because they show nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Gaps {
    /// How many frames.
    pub frames: usize,
    /// In how many clips.
    pub clips: usize,
}

impl TrainingReport {
    /// `held_out` follows the spans that have a sample.
    pub(super) fn new<S>(
        clips: &[DescribedClip<S>],
        calibration: &Calibration,
        held_out: HeldOut,
        labels: &[String],
    ) -> Result<Self, Error> {
        let (mut report, mut confusions) = (Self::default(), BTreeMap::<_, usize>::new());
        for (index, clip) in clips.iter().enumerate() {
            if clip.seen_spans().next().is_none() {
                report.nobody.push(index);
            } else if clip.empty_frames > 0 {
                report.gaps.frames += clip.empty_frames;
                report.gaps.clips += 1;
            }
        }
        let spans = clips.iter().enumerate();
        let spans = spans
            .flat_map(|(index, clip)| clip.seen_spans().map(move |span| (index, &span.action)));
        for ((clip, truth), verdict) in spans.zip(held_out) {
            let Some(verdict) = verdict else { continue };
            let probabilities = calibration.combiners.sum.calibrate(&verdict.scores)?;
            let guess = &labels[calibration.actions[probabilities.best().unwrap_or(0)]];
            let confidence = probabilities.highest();
            report.estimate.count(guess == truth);
            if guess != truth {
                *confusions.entry((truth, guess)).or_default() += 1;
                if confidence >= SUSPICIOUS {
                    report.suspects.push(Suspect { clip, looks_like: guess.clone(), confidence });
                }
            }
        }
        let named = |((truth, guess), count): ((&String, &String), usize)| {
            (truth.clone(), guess.clone(), count)
        };
        report.confusions = confusions.into_iter().map(named).collect();
        report.confusions.sort_by_key(|&(.., count)| std::cmp::Reverse(count));
        report.suspects.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        Ok(report)
    }
}
