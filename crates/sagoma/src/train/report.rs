//! What training finds out about the clips.

use std::collections::BTreeMap;

use super::DescribedClip;
use crate::head::Head;
use crate::method::HeldOut;
use crate::{Corpus, Error, Tally};

/// A wrong answer given with this confidence points at the label, not at the model.
const SUSPICIOUS: f32 = 0.7;

/// How well training went, and which clips to look at. Clips are indices into the corpus.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TrainingReport {
    /// Accuracy by clip, each scored without its subject, or without its take if there is only
    /// one subject. Clips whose action nobody else performs are not counted.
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
#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    /// Its index in the corpus.
    pub clip: usize,
    /// The action that it looks like.
    pub looks_like: String,
    /// The probability of that action.
    pub confidence: f32,
}

/// Frames that were skipped because they show nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gaps {
    /// How many frames.
    pub frames: usize,
    /// In how many clips.
    pub clips: usize,
}

impl TrainingReport {
    /// `held_out` follows the clips that have a sample.
    pub(super) fn new<S>(
        corpus: &Corpus,
        clips: &[DescribedClip<S>],
        head: &Head,
        held_out: HeldOut,
        labels: &[String],
    ) -> Result<Self, Error> {
        let (seen, nobody) = (0..clips.len()).partition(|&clip| clips[clip].sample.is_some());
        let (seen, mut report): (Vec<usize>, _) = (seen, Self { nobody, ..Self::default() });
        let mut confusions = BTreeMap::<_, usize>::new();
        for (clip, verdict) in seen.into_iter().zip(held_out) {
            report.gaps.frames += clips[clip].empty_frames;
            report.gaps.clips += usize::from(clips[clip].empty_frames > 0);
            let Some(verdict) = verdict else { continue };
            let probabilities = head.calibration.combiners.sum.calibrate(&verdict.scores)?;
            let guess = &labels[head.calibration.actions[probabilities.best().unwrap_or(0)]];
            let (truth, confidence) = (&corpus.examples[clip].action, probabilities.highest());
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
