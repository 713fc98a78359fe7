//! Turning each clip into samples, from one decoding of it.

use sagoma_core::Descriptor;
use serde::{Deserialize, Serialize};

use super::augment::{WARPS, Warped};
use super::cache::ClipCache;
use super::windows::WindowSampler;
use super::{Trainer, Windowing, sampling};
use crate::features::{EVER, FeatureBuffer};
use crate::method::{Method, Recogniser, Sample};
use crate::progress::map_by_rank;
use crate::vision::{Actors, ScannedClip, SceneSignature, Shapes};
use crate::{Annotation, Corpus, Error, Example, Input, Stage};

/// A recording of several events counts as this many takes, so that it can test itself.
pub(super) const PARTS: usize = 4;

/// What is wanted of one clip.
pub(crate) struct Job<'a> {
    pub(super) example: &'a Example,
    /// Whether warped copies are described too.
    pub(super) augmented: bool,
    pub(super) windowing: Option<&'a Windowing>,
}

impl<'a> Job<'a> {
    /// `augmented` holds indices into `examples`, in order.
    pub(crate) fn for_each(
        examples: &'a [Example],
        augmented: &[usize],
        windowing: Option<&'a Windowing>,
    ) -> Vec<Self> {
        let job = |(index, example)| Self {
            example,
            augmented: augmented.binary_search(&index).is_ok(),
            windowing,
        };
        examples.iter().enumerate().map(job).collect()
    }
}

/// The description of a span or a window, and what it teaches.
#[derive(Serialize, Deserialize)]
pub(crate) struct Labelled<S> {
    /// `None` if it shows nobody.
    pub(crate) sample: Option<S>,
    pub(crate) action: String,
    /// Which of the [`PARTS`] of a recording it ends in.
    pub(super) part: usize,
}

/// All that is kept of a clip.
#[derive(Serialize, Deserialize)]
pub(crate) struct DescribedClip<S> {
    /// Its folder and file name. The cache knows a clip by its content, and does not keep this.
    #[serde(skip)]
    pub(super) name: String,
    /// The whole clip, or the events of a recording.
    pub(crate) spans: Vec<Labelled<S>>,
    pub(super) windows: Vec<Labelled<S>>,
    pub(super) copies: Vec<Self>,
    /// Its events, or else its own action from end to end.
    pub(super) actions: Vec<Annotation>,
    /// Frames that show nobody.
    pub(super) empty_frames: usize,
    /// Whether all of them do.
    is_empty: bool,
    /// What the recogniser is shown.
    pub(crate) input: Input,
    pub(crate) scene: SceneSignature,
    /// Whether its people came from the user's own segmenter or detector.
    pub(super) has_own_people: bool,
    /// The share of its frames with people in which someone has joints.
    pub(super) posed_share: f32,
}

impl<S> DescribedClip<S> {
    /// Samples with their actions, of no clip in particular.
    pub(super) fn of_samples(spans: Vec<(S, String)>, windows: Vec<(S, String)>) -> Self {
        let labelled = |(sample, action)| Labelled { sample: Some(sample), action, part: 0 };
        let [spans, windows] = [spans, windows].map(|all| all.into_iter().map(labelled).collect());
        let (copies, actions, input, scene) = Default::default();
        Self {
            name: String::new(),
            spans,
            windows,
            copies,
            actions,
            input,
            scene,
            empty_frames: 0,
            is_empty: false,
            has_own_people: false,
            posed_share: 0.0,
        }
    }

    pub(super) fn seen_spans(&self) -> impl Iterator<Item = &Labelled<S>> {
        self.spans.iter().filter(|span| span.sample.is_some())
    }
}

impl Trainer<'_> {
    pub(crate) fn describe<M: Method>(
        &self,
        method: &M,
        jobs: &[Job<'_>],
        cache: Option<&ClipCache<'_, Sample<M::Recogniser>>>,
    ) -> Result<Vec<DescribedClip<Sample<M::Recogniser>>>, Error> {
        let (descriptor, vision) = (method.descriptor()?, &self.settings.vision);
        let shapes = if M::Recogniser::READS_BOXES { Shapes::AsGiven } else { Shapes::Silhouettes };
        let rank = |job: &Job<'_>| job.example.footage.rank();
        let describe = |job: &Job<'_>| {
            let clip = ScannedClip::new(&*job.example.footage, vision, shapes)?.with_motion()?;
            let mut described =
                self.describe_scanned(&descriptor, &clip, job.example, job.windowing)?;
            // Another detector's people would not fit the warped frames.
            for warp in WARPS.into_iter().filter(|_| job.augmented && !clip.has_detector) {
                let (footage, example) =
                    (Warped { original: clip.footage(), warp }, warp.retime(job.example));
                let copy = ScannedClip::new(&footage, vision, shapes)?;
                described.copies.push(self.describe_scanned(
                    &descriptor,
                    &copy,
                    &example,
                    job.windowing,
                )?);
            }
            Ok(described)
        };
        map_by_rank(&self.listener, Stage::Clips, jobs, rank, |job| {
            let described = match cache {
                Some(cache) => cache.get_or(job, || describe(job)),
                None => describe(job),
            };
            let path = job.example.footage.name();
            let start =
                path.rmatch_indices(['/', '\\']).nth(1).map_or(0, |(separator, _)| separator + 1);
            Ok(DescribedClip { name: path[start..].into(), ..described? })
        })
    }

    pub(super) fn describe_scanned<D: Descriptor>(
        &self,
        descriptor: &D,
        clip: &ScannedClip<'_>,
        example: &Example,
        windowing: Option<&Windowing>,
    ) -> Result<DescribedClip<D::Output>, Error> {
        let spans = sampling::spans(example, clip.seconds);
        let mut actors = Actors::new(clip, spans.iter().map(|span| span.start..=span.end));
        let sampler =
            windowing.map(|windowing| WindowSampler::new(descriptor, clip, example, windowing));
        let mut sampler = sampler.transpose()?;
        if actors.needs_people() || sampler.is_some() {
            let mut finder = clip.actor_finder()?;
            clip.play(|frame, time, seconds| {
                finder.push(frame, time, None)?;
                actors.add(&finder, seconds);
                sampler
                    .as_mut()
                    .map_or(Ok(()), |sampler| sampler.push(&finder, frame, time, seconds))
            })?;
        }

        let labelled = |sample, action: &str, end: f64| {
            let part =
                if example.events.len() > 1 { PARTS as f64 * end / clip.seconds } else { 0.0 };
            Labelled { sample, action: action.into(), part: (part as usize).min(PARTS - 1) }
        };
        let (input, posed_share) = (actors.input(), actors.posed_share());
        let mut described =
            Vec::from_iter(spans.iter().map(|span| labelled(None, &span.action, span.end)));
        let mut open = std::collections::BTreeMap::<usize, FeatureBuffer<D>>::new();
        let mut close = |(span, features): (usize, FeatureBuffer<D>)| {
            described[span].sample = features.describe(descriptor, EVER);
        };
        let empty_frames = actors.replay(|view| {
            open.extract_if(.., |&span, _| spans[span].end < view.seconds).for_each(&mut close);
            open.entry(view.span).or_default().observe(
                descriptor,
                view.time,
                &view.sighting,
                view.skeletons,
            );
        })?;
        open.into_iter().for_each(close);

        let windows = sampler.into_iter().flat_map(|sampler| sampler.finish(&self.settings));
        let segmented_by_user = clip.vision.custom.is_some() && input == Input::Video;
        Ok(DescribedClip {
            name: String::new(),
            spans: described,
            windows: windows
                .map(|(sample, plan)| labelled(Some(sample), plan.action, plan.end))
                .collect(),
            copies: Vec::new(),
            actions: example.annotations(clip.seconds),
            empty_frames,
            is_empty: empty_frames == clip.frames,
            input,
            scene: clip.scene.clone(),
            posed_share,
            has_own_people: clip.has_detector || segmented_by_user,
        })
    }

    /// Refuses a clip of blank masks, which is a fault in the data, unless it is meant to be
    /// ignored or another camera saw the take. Video in which nobody was found is only reported.
    pub(crate) fn check_seen<S>(
        &self,
        corpus: &Corpus,
        clips: &[DescribedClip<S>],
    ) -> Result<(), Error> {
        let blank = |&index: &usize| {
            let clip = &clips[index];
            clip.input == Input::Masks && clip.is_empty
        };
        for take in corpus.takes()? {
            let example = &corpus.examples[take[0]];
            if take.iter().all(blank) && !self.settings.ignores(&example.action) {
                return Err(Error::EmptyMasks { clip: example.footage.name() });
            }
        }
        Ok(())
    }
}
