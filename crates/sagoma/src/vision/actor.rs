//! The actor of a clip, or of each of some spans of it.

use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use sagoma_core::{Detection, Frame, Mask, Sighting, Silhouette, Skeleton, Timestamp};
use sagoma_represent::{PoseSample, RepetitionCounter};
use sagoma_segment::ActorSelector;

use super::{GreyFrames, Input, PersonFinder, ScannedClip};
use crate::Error;

/// A longer span is sampled evenly, so that memory does not follow its length.
const MOST_FRAMES: usize = 600;
/// See [`Span::drop_unconfirmed`].
const MOSTLY_POSED: f32 = 0.5;

/// A span's actor, or its actors as one, in one frame.
pub(crate) struct ActorView<'a> {
    /// The index of the span.
    pub(crate) span: usize,
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) time: Timestamp,
    /// From the clip's first frame.
    pub(crate) seconds: f64,
    pub(crate) sighting: Sighting<'a>,
    pub(crate) skeletons: &'a [Skeleton],
}

struct Span {
    seconds: RangeInclusive<f64>,
    stride: usize,
    selector: ActorSelector,
    /// The people in each sampled frame.
    people: VecDeque<Vec<Detection>>,
}

impl Span {
    /// The share of the frames with people in which someone has joints.
    fn posed_share(&self) -> f32 {
        let occupied = self.people.iter().filter(|people| !people.is_empty());
        let posed =
            occupied.clone().filter(|people| people.iter().any(|p| !p.skeletons.is_empty()));
        posed.count() as f32 / occupied.count().max(1) as f32
    }

    /// Where people have joints for a good part of the time, a track that never has is a thing.
    fn drop_unconfirmed(&mut self) {
        if self.posed_share() >= MOSTLY_POSED {
            let posed = self.people.iter().flatten().filter(|person| !person.skeletons.is_empty());
            let ids = BTreeSet::from_iter(posed.map(|person| person.id));
            self.people.iter_mut().for_each(|people| people.retain(|p| ids.contains(&p.id)));
        }
    }

    fn samples(&self, index: usize, seconds: f64) -> bool {
        index.is_multiple_of(self.stride) && self.seconds.contains(&seconds)
    }
}

/// Who the actors are is known only at the end, so this takes two passes: one in which it is shown
/// the people of each frame, and a replay.
///
/// In ready masks every pixel is the actor's, and the first pass is not needed.
pub(crate) struct Actors<'a> {
    clip: &'a ScannedClip<'a>,
    spans: Vec<Span>,
    frames_added: usize,
    /// Whether any of the people have been more than a box.
    has_silhouettes: bool,
    /// Is shown the first span's actor in every frame, sampled or not.
    counter: Option<&'a mut RepetitionCounter>,
}

impl<'a> Actors<'a> {
    /// The span of every frame.
    pub(crate) const WHOLE: RangeInclusive<f64> = 0.0..=f64::INFINITY;

    /// For spans in seconds from the first frame.
    pub(crate) fn new(
        clip: &'a ScannedClip<'a>,
        spans: impl IntoIterator<Item = RangeInclusive<f64>>,
    ) -> Self {
        let span = |seconds: RangeInclusive<f64>| {
            let share = ((seconds.end() - seconds.start()) / clip.seconds).min(1.0);
            let stride = ((share * clip.frames as f64) as usize).div_ceil(MOST_FRAMES).max(1);
            Span { seconds, stride, selector: ActorSelector::default(), people: VecDeque::new() }
        };
        let spans = spans.into_iter().map(span).collect();
        Self { clip, spans, frames_added: 0, has_silhouettes: false, counter: None }
    }

    /// For the whole clip, with the first pass done.
    pub(crate) fn of_whole(clip: &'a ScannedClip<'a>) -> Result<Self, Error> {
        Self::counting(clip, None)
    }

    /// The same, with a counter that has seen the actor by the end of the replay.
    pub(crate) fn counting(
        clip: &'a ScannedClip<'a>,
        counter: Option<&'a mut RepetitionCounter>,
    ) -> Result<Self, Error> {
        let mut actors = Self { counter, ..Self::new(clip, [Self::WHOLE]) };
        if actors.needs_people() {
            let mut finder = clip.actor_finder()?;
            clip.play(|frame, time, seconds| {
                finder.push(frame, time, None)?;
                actors.add(&finder, seconds);
                // The replay of a long clip skips frames, so whoever leads so far is counted now.
                if let (Some(counter), [span]) = (&mut actors.counter, &actors.spans[..])
                    && span.stride > 1
                {
                    count(counter, time, span.selector.actor(finder.people(), frame.size()));
                }
                Ok(())
            })?;
        }
        Ok(actors)
    }

    pub(crate) fn needs_people(&self) -> bool {
        self.clip.input != Input::Masks || self.clip.has_detector
    }

    /// Takes the people of the next frame.
    pub(crate) fn add(&mut self, finder: &PersonFinder, seconds: f64) {
        if !self.needs_people() {
            return;
        }
        let (index, people) = (self.frames_added, finder.people());
        for span in self.spans.iter_mut().filter(|span| span.samples(index, seconds)) {
            span.selector.add(people, finder.frames().pair().as_ref());
            span.people.push_back(people.to_vec());
        }
        self.has_silhouettes |= people.iter().flat_map(|p| &p.silhouette).any(|s| !s.is_box());
        self.frames_added += 1;
    }

    /// The share of the frames with people in which someone has joints.
    pub(crate) fn posed_share(&self) -> f32 {
        self.spans.iter().map(Span::posed_share).sum::<f32>() / self.spans.len().max(1) as f32
    }

    /// What the recogniser is shown: masks, silhouettes in video, or [`Input::Crops`] for boxes.
    pub(crate) fn input(&self) -> Input {
        match self.clip.input {
            Input::Video if self.clip.has_detector && !self.has_silhouettes => Input::Crops,
            Input::Crops if self.has_silhouettes => Input::Video,
            input => input,
        }
    }

    /// Shows `viewer` each span's actor in each sampled frame that has one. Gives about how many
    /// frames have none.
    pub(crate) fn replay(mut self, mut viewer: impl FnMut(ActorView<'_>)) -> Result<usize, Error> {
        let (clip, from_people) = (self.clip, self.needs_people());
        self.spans.iter_mut().for_each(Span::drop_unconfirmed);
        let (mut frames, mut mask) = (GreyFrames::default(), Mask::default());
        let (mut index, mut empty) = (0, 0);
        clip.play(|frame, time, seconds| {
            frames.push(frame, time)?;
            if clip.input == Input::Masks {
                frames.binarise(clip.vision.input, &mut mask);
            } else if clip.vision.stabilises(clip.input) {
                frames.stabilise();
            }
            if let Some(counter) = self.counter.as_mut().filter(|_| !from_people) {
                count(
                    counter,
                    time,
                    Some(Detection::from_silhouette(0, Silhouette::from_mask(&mask))),
                );
            }
            let sampling =
                self.spans.iter_mut().enumerate().filter(|(_, s)| s.samples(index, seconds));
            for (span, Span { stride, selector, people, .. }) in sampling {
                let actor = match from_people {
                    true => {
                        people.pop_front().and_then(|people| selector.actor(&people, frame.size()))
                    }
                    false => Some(Detection::from_silhouette(0, Silhouette::from_mask(&mask))),
                };
                if let Some(counter) = self.counter.as_mut().filter(|_| from_people && *stride == 1)
                {
                    count(counter, time, actor.clone());
                }
                let Detection { silhouette, skeletons, .. } = &actor.unwrap_or_default();
                match silhouette.as_ref().filter(|silhouette| !silhouette.is_empty()) {
                    Some(silhouette) => {
                        let sighting = frames.sighting(silhouette);
                        viewer(ActorView { span, frame, time, seconds, sighting, skeletons });
                    }
                    None => empty += *stride,
                }
            }
            index += 1;
            Ok(())
        })?;
        Ok(empty.min(clip.frames))
    }
}

fn count(counter: &mut RepetitionCounter, time: Timestamp, actor: Option<Detection>) {
    let pose = actor.and_then(|actor| PoseSample::new(&actor.silhouette?, &actor.skeletons));
    pose.into_iter().for_each(|pose| counter.push(time, pose));
}
