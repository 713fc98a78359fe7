//! Adding clips to the built-in model.

use sagoma_learn::Fold;

use super::{Trainer, TrainingReport};
use crate::builtin::{Extension, Moments};
use crate::corpus::{Tag, distinct, rank};
use crate::method::Recogniser;
use crate::progress::{map_by_rank, once_reporting};
use crate::vision::{ScannedClip, Shapes};
use crate::{Corpus, Error, Example, Model, Stage};

/// The folds of the report's estimate.
const FOLDS: usize = 3;

impl Trainer<'_> {
    /// Adds new actions, more examples of known ones and clips to ignore to [`Model::everyday`],
    /// or to a model that was made from it. One clip of one action is enough.
    pub(super) fn extend_built_in(
        &self,
        base: &Model,
        corpus: &Corpus,
    ) -> Result<(Model, TrainingReport), Error> {
        self.settings.check()?;
        let extension = Extension::new(base, &corpus.labels(), |name| self.settings.ignores(name))?;
        let names = Vec::from_iter(extension.labels.iter().map(|label| label.name.clone()));
        let tags = Tag::all(corpus, &names)?;
        let mut vision = self.settings.vision.clone();
        if !vision.pose.enabled {
            vision.pose = base.vision.pose;
        }
        let order = |example: &Example| example.footage.rank();
        let clips =
            map_by_rank(&self.listener, Stage::Clips, &corpus.examples, order, |example| {
                let clip =
                    ScannedClip::new(&*example.footage, &vision, Shapes::AsGiven)?.with_motion()?;
                self.describe_scanned(&Moments::All, &clip, example, None)
            })?;

        let several_subjects = distinct(tags.iter().map(|tag| tag.subject)).len() > 1;
        let (mut taught, mut groups) = (Vec::new(), Vec::new());
        for (clip, tag) in clips.iter().zip(&tags) {
            for span in clip.seen_spans() {
                taught.extend(
                    span.sample.as_ref().map(|sample| (sample, rank(&names, &span.action))),
                );
                groups.push(if several_subjects { tag.subject } else { tag.take });
            }
        }
        let actions = corpus.actions();
        if let Some(name) = actions.iter().find(|&name| taught.iter().all(|t| names[t.1] != *name))
            && corpus.examples.iter().all(|example| example.events.is_empty())
        {
            return Err(Error::Other(format!("no clip of `{name}` shows anyone's joints").into()));
        }
        if taught.is_empty() {
            return Err(Error::TooFewActions { actions });
        }

        once_reporting(&self.listener, Stage::Fitting, || {
            let mut held_out = vec![None; taught.len()];
            for Fold { train, test } in Fold::by_group(&groups, FOLDS) {
                let part = Vec::from_iter(train.iter().map(|&index| taught[index]));
                let recogniser = extension.fit(&part)?;
                for index in test.into_iter().filter(|&i| part.iter().any(|t| t.1 == taught[i].1)) {
                    held_out[index] = Some(recogniser.judge(taught[index].0)?);
                }
            }
            let model = extension.model(&taught)?;
            let report = TrainingReport::new(&clips, &model.clips.calibration, held_out, &names)?;
            Ok((model, report))
        })
    }
}
