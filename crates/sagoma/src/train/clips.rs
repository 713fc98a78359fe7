//! Describing whole clips.

use sagoma_core::Descriptor;

use super::Trainer;
use crate::head::{EVER, Features};
use crate::progress::map_reporting;
use crate::vision::{Reel, sight_actor};
use crate::{Corpus, Error, Example, Input, Stage};

/// All that is kept of a clip.
pub(crate) struct DescribedClip<S> {
    /// `None` if it shows nobody.
    pub(crate) sample: Option<S>,
    pub(super) seconds: f64,
    /// Frames that show nobody.
    pub(super) empty_frames: usize,
    frames: usize,
    pub(super) input: Input,
}

impl Trainer<'_> {
    pub(crate) fn describe_clips<D: Descriptor<Output: Send> + Sync>(
        &self,
        descriptor: &D,
        examples: &[&Example],
    ) -> Result<Vec<DescribedClip<D::Output>>, Error> {
        map_reporting(&self.listener, Stage::Clips, examples, |example| {
            let reel = Reel::load(&*example.footage, &self.settings.vision)?;
            let Reel { seconds, frames, input, .. } = reel;
            if frames == 1 {
                return Err(Error::OneFrame { clip: example.footage.name() });
            }
            let mut features = Features::new();
            let empty_frames =
                sight_actor(&reel, |_, time, seen| features.observe(descriptor, time, seen))?;
            let sample = features.describe(descriptor, EVER);
            Ok(DescribedClip { sample, seconds, empty_frames, frames, input })
        })
    }

    /// Refuses a clip of blank masks, which is a fault in the data, unless it is meant to be
    /// ignored or another camera saw the take. Video in which nobody was found is only reported.
    pub(crate) fn check_seen<S>(
        &self,
        corpus: &Corpus,
        clips: &[DescribedClip<S>],
    ) -> Result<(), Error> {
        let blank =
            |&i: &usize| clips[i].input == Input::Masks && clips[i].empty_frames == clips[i].frames;
        for take in corpus.takes()? {
            let example = &corpus.examples[take[0]];
            if take.iter().all(blank) && !self.ignores(&example.action) {
                return Err(Error::EmptyMasks { clip: example.footage.name() });
            }
        }
        Ok(())
    }
}
