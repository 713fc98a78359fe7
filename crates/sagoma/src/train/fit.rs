//! From samples to a model: the recognisers, their confidences and their thresholds.

use std::sync::Arc;

use sagoma_fuse::{Combiners, FusionSettings};

use super::describe::{Labelled, PARTS};
use super::{DescribedClip, Windowing, threshold};
use crate::cadence::Cadence;
use crate::calibrated::{CalibratedRecogniser, Calibration};
use crate::corpus::{Tag, distinct, rank};
use crate::domain::Domain;
use crate::method::{Extent, HeldOut, Lesson, Method, Recogniser, Sample, Verdict};
use crate::model::Label;
use crate::timing::Timing;
use crate::{Corpus, Error, Model, SegmenterName, Sensitivity, Settings};

/// A clip to learn from.
pub(crate) struct TrainingClip<'a, S> {
    clip: &'a DescribedClip<S>,
    tag: Tag,
    /// Whether its warped copies count.
    augmented: bool,
}

/// The `chosen` clips. `augmented` is in order.
pub(crate) fn select<'a, S>(
    clips: &'a [DescribedClip<S>],
    tags: &[Tag],
    chosen: &[usize],
    augmented: &[usize],
) -> Vec<TrainingClip<'a, S>> {
    let clip = |&index: &usize| TrainingClip {
        clip: &clips[index],
        tag: tags[index],
        augmented: augmented.binary_search(&index).is_ok(),
    };
    chosen.iter().map(clip).collect()
}

type Training<'a, M> = [TrainingClip<'a, Sample<<M as Method>::Recogniser>>];
/// Something fitted, its recogniser in its own type, and the verdicts on held-out samples.
type Fitted<T, M> = (T, Arc<<M as Method>::Recogniser>, HeldOut);

/// Fits one method to any part of one corpus.
pub(crate) struct Fitter<'a, M> {
    method: &'a M,
    settings: &'a Settings,
    pub(crate) labels: Vec<String>,
    /// With a prior for each label.
    combiners: FusionSettings,
}

impl<'a, M: Method> Fitter<'a, M> {
    /// Refuses what is bound to fail. `labels` is sorted, and holds all those of the corpus.
    pub(crate) fn new(
        method: &'a M,
        settings: &'a Settings,
        corpus: &Corpus,
        labels: Vec<String>,
    ) -> Result<Self, Error> {
        settings.check()?;
        method.descriptor()?;
        let (actions, mut combiners) = (corpus.actions(), settings.combiners.clone());
        if labels.len() < 2 || actions.is_empty() {
            return Err(Error::TooFewActions { actions });
        }
        Combiners::fit(&[], actions.len(), 0, &combiners)?;
        if let Some(priors) = &mut combiners.priors {
            let usual = priors.iter().sum::<f32>() / priors.len() as f32;
            let prior = |label| actions.binary_search(label).map_or(usual, |action| priors[action]);
            *priors = labels.iter().map(prior).collect();
        }
        Ok(Self { method, settings, labels, combiners })
    }

    /// A model of whole clips, which would watch with the same recogniser.
    pub(crate) fn fit_clips(&self, training: &Training<'_, M>) -> Result<Fitted<Model, M>, Error> {
        let (calibrated, recogniser, held_out) = self.fit(training, Extent::Clips)?;
        // An earlier model's samples come from no clip, and so have no actions in time.
        let seen = training
            .iter()
            .map(|own| own.clip)
            .filter(|clip| clip.seen_spans().next().is_some() && !clip.actions.is_empty());
        let mut vision = self.settings.vision.clone();
        if seen.clone().any(|clip| clip.has_own_people) {
            vision.segmenter = SegmenterName::Custom;
        }
        let posed: f32 = seen.clone().map(|clip| clip.posed_share).sum();
        vision.pose.keep_unconfirmed |= vision.pose.enabled
            && posed < crate::PoseOptions::RELIABLE * seen.clone().count() as f32;
        let label =
            |name: &String| Label { name: name.clone(), ignored: self.settings.ignores(name) };
        let model = Model {
            vision,
            fusion: self.settings.fusion,
            sensitivity: Sensitivity::default(),
            labels: self.labels.iter().map(label).collect(),
            windows: calibrated.clone(),
            clips: calibrated,
            cadence: Cadence::following(&[], |_| false)?,
            timing: Timing::fit(seen.clone().map(|clip| &clip.actions[..]), &self.labels),
            domain: Domain::of(seen.map(|clip| (clip.input, &clip.scene))),
        };
        Ok((model, recogniser, held_out))
    }

    /// The same model with a recogniser of windows, unless the clips are too short to cut.
    pub(crate) fn fit_windows(
        &self,
        model: Model,
        training: &Training<'_, M>,
        windowing: &Windowing,
    ) -> Result<Model, Error> {
        let windows = training.iter().flat_map(|own| &own.clip.windows);
        let windows = match distinct(windows.map(|window| &window.action)).len() {
            0 | 1 => model.clips.clone(),
            _ => self.fit(training, Extent::Windows)?.0,
        };
        Ok(Model { windows, cadence: windowing.cadence.clone(), ..model })
    }

    /// Fits a recogniser, then its confidences and its threshold on samples that it has not seen.
    fn fit(
        &self,
        training: &Training<'_, M>,
        extent: Extent,
    ) -> Result<Fitted<CalibratedRecogniser, M>, Error> {
        let real = training.iter().flat_map(|own| self.tagged(own.clip, own.tag, extent));
        let (mut lesson, actions, angles) =
            Lesson::of(&Vec::from_iter(real), extent, self.settings.seed);
        if extent == Extent::Clips {
            let names = training
                .iter()
                .flat_map(|own| own.clip.seen_spans().map(|_| own.clip.name.clone()));
            lesson.names = names.collect();
        }
        if actions.len() < 2 {
            let actions = actions.iter().map(|&action| self.labels[action].clone()).collect();
            return Err(Error::TooFewActions { actions });
        }
        let (recogniser, held_out) = self.method.fit_and_test(&lesson)?;
        let tested: Vec<(Verdict, usize)> = (held_out.iter().zip(&lesson.labels))
            .filter_map(|(verdict, &class)| Some((verdict.clone()?, class)))
            .collect();
        let copies: Vec<(Verdict, usize)> = (training.iter().filter(|own| own.augmented))
            .flat_map(|own| {
                own.clip.copies.iter().flat_map(|copy| self.tagged(copy, own.tag, extent))
            })
            .filter_map(|(sample, tag)| Some((sample, actions.binary_search(&tag.action).ok()?)))
            .map(|(sample, class)| Ok((recogniser.judge(sample)?, class)))
            .collect::<Result<_, Error>>()?;

        let threshold = threshold::choose(&tested, &copies, self.settings.keep);
        let records = if tested.is_empty() { &copies } else { &tested };
        let records = records.iter().map(|(verdict, class)| (verdict, *class));
        let recogniser = Arc::new(recogniser);
        let calibrated = CalibratedRecogniser {
            recogniser: recogniser.clone(),
            calibration: Calibration::fit((actions, angles), records, &self.combiners)?,
            threshold: threshold.max(<M::Recogniser>::FAMILIAR),
        };
        Ok((calibrated, recogniser, held_out))
    }

    fn tagged<'s, S>(
        &self,
        clip: &'s DescribedClip<S>,
        tag: Tag,
        extent: Extent,
    ) -> impl Iterator<Item = (&'s S, Tag)> {
        let all = if extent == Extent::Clips { &clip.spans } else { &clip.windows };
        all.iter().filter_map(move |Labelled { sample, action, part }| {
            let (action, take) = (rank(&self.labels, action), PARTS * tag.take + part);
            Some((sample.as_ref()?, Tag { action, take, ..tag }))
        })
    }
}
