//! The one loop from a camera's frames to its people, for clips, training windows and streams.

use sagoma_core::{
    Detection, Detector, Frame, FrameBuf, Mask, Rect, Segmenter, Silhouette, Timestamp,
};
use sagoma_segment::{BackgroundSampler, ChromaKey, Gmm, SceneSegmenter, SilhouetteDetector};

use super::input::InputVote;
use super::pose::PoseFinder;
use super::{CropScaler, GreyFrames, Input, SegmenterName, Vision};
use crate::{AnyDetector, Error, MAX_PEOPLE};

/// Foreground that fills less of a box than this has missed the person, and the box is used.
const LEAST_FILL: f32 = 0.05;

/// What a recogniser is given as a person's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shapes {
    /// Their silhouette; given only a box, the foreground inside it.
    Silhouettes,
    /// Their silhouette; given only a box in video, the whole box.
    AsGiven,
    /// Always the whole box.
    Boxes,
}

type Foreground = SilhouetteDetector<Box<dyn Segmenter + Send>>;

/// Finds the people in each frame of one clip or camera. Each has a silhouette inside the frame.
pub(crate) struct PersonFinder {
    vision: Vision,
    detector: Option<AnyDetector>,
    shapes: Shapes,
    /// The kind of input, if the clip has been scanned.
    known_input: Option<Input>,
    vote: InputVote,
    look_ahead: Option<BackgroundSampler>,
    /// Opening frames that are yet to be kept from the segmenter, which would take them for another
    /// scene than that of its look ahead.
    lead_in: usize,
    /// Made at the first frame of its kind of input, whose format a known background has to match.
    foreground: Option<(Input, Foreground)>,
    /// Made at the first frame that needs it.
    pose: Option<PoseFinder>,
    /// Added to the built-in tracker's ids, so that none is used again after it starts afresh.
    id_offset: u64,
    highest_id: u64,
    frames: GreyFrames,
    mask: Mask,
    people: Vec<Detection>,
}

impl PersonFinder {
    pub(crate) fn new(vision: &Vision, detector: Option<AnyDetector>, shapes: Shapes) -> Self {
        Self {
            vision: vision.clone(),
            detector,
            shapes,
            known_input: None,
            vote: InputVote::default(),
            look_ahead: None,
            lead_in: 0,
            foreground: None,
            pose: None,
            id_offset: 0,
            highest_id: 0,
            frames: GreyFrames::default(),
            mask: Mask::default(),
            people: Vec::new(),
        }
    }

    /// The finder of a scanned clip.
    pub(super) fn knowing(
        self,
        input: Input,
        look_ahead: Option<BackgroundSampler>,
        lead_in: usize,
    ) -> Self {
        let lead_in = if look_ahead.is_some() && input == Input::Video { lead_in } else { 0 };
        Self { known_input: Some(input), look_ahead, lead_in, ..self }
    }

    /// Forgets the scene and its people, and goes on with a new detector.
    pub(crate) fn reset(&mut self, detector: Option<AnyDetector>) {
        let (highest_id, mut pose) = (self.highest_id, self.pose.take());
        pose.iter_mut().for_each(PoseFinder::reset);
        *self = Self { highest_id, pose, ..Self::new(&self.vision, detector, self.shapes) };
    }

    /// Takes the next frame, with its people if the caller has found them.
    pub(crate) fn push(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        given: Option<&[Detection]>,
    ) -> Result<(), Error> {
        self.frames.push(frame, time)?;
        if self.known_input.is_none() && self.vision.input == Input::Auto {
            self.vote.count(&self.frames);
        }
        let input = self.input();
        if input == Input::Masks {
            self.frames.binarise(self.vision.input, &mut self.mask);
        }
        if self.vision.stabilises(input) {
            self.frames.stabilise();
        }
        let uses_pose = self.vision.pose.enabled && input != Input::Masks;
        let given = match (given, &mut self.detector) {
            (Some(given), _) => Some(given.to_vec()),
            (None, Some(detector)) => Some(detector.detect(frame, time)?),
            (None, None) => {
                (input == Input::Crops).then(|| vec![Detection::new(1, frame.size().into())])
            }
        };
        self.people = match given {
            Some(people) => self.complete(people, frame, time)?,
            None if self.lacks_segmenter() && input == Input::Video => {
                return Err(Error::MissingDetector);
            }
            // Between the networks' rounds, people stay as they were.
            None if uses_pose && !self.pose()?.is_due(time) => return Ok(()),
            None if uses_pose => self.confirm(frame, time)?,
            None => self.segment(frame, time)?,
        };
        if self.shapes == Shapes::Boxes {
            self.people
                .iter_mut()
                .for_each(|person| person.silhouette = Some(person.bounds.into()));
        }
        Ok(())
    }

    /// What the frames hold, as far as is known: never [`Input::Auto`].
    pub(crate) fn input(&self) -> Input {
        self.known_input.unwrap_or_else(|| self.vote.decide(self.vision.input))
    }

    pub(crate) fn crop_scaler(&self) -> CropScaler {
        CropScaler::new(&self.vision, self.detector.is_some())
    }

    pub(crate) fn people(&self) -> &[Detection] {
        &self.people
    }

    pub(crate) fn frames(&self) -> &GreyFrames {
        &self.frames
    }

    /// The latest foreground; where nothing is segmented, the people's pixels.
    pub(crate) fn mask(&self) -> &Mask {
        &self.mask
    }

    fn lacks_segmenter(&self) -> bool {
        self.vision.segmenter == SegmenterName::Custom && self.vision.custom.is_none()
    }

    fn pose(&mut self) -> Result<&mut PoseFinder, Error> {
        let pose = self.pose.take().map_or_else(|| PoseFinder::new(&self.vision), Ok)?;
        Ok(self.pose.insert(pose))
    }

    /// The people whom the pose networks find, with the foreground's blobs as proposals.
    fn confirm(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Vec<Detection>, Error> {
        let blobs = self.segment(frame, time)?;
        let people = self.pose()?.confirm(frame, time, blobs)?;
        self.paint(&people);
        Ok(people)
    }

    /// Makes the mask the people's pixels.
    fn paint(&mut self, people: &[Detection]) {
        self.mask.reset(self.frames.latest().size());
        let silhouettes = people.iter().flat_map(|person| &person.silhouette);
        silhouettes.for_each(|silhouette| self.mask.set_silhouette(silhouette, true));
    }

    /// The tracked blobs of the foreground.
    fn segment(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Vec<Detection>, Error> {
        let input = self.input();
        if self.lead_in > 0 {
            self.lead_in -= 1;
            self.mask.reset(frame.size());
            return Ok(Vec::new());
        }
        let foreground = match &mut self.foreground {
            Some((kind, foreground)) if *kind == input => foreground,
            other => {
                let segmenter = match input {
                    Input::Masks => Box::new(ReadyMasks),
                    _ => segmenter(&self.vision, self.look_ahead.take(), frame)?,
                };
                self.id_offset = self.highest_id;
                &mut other.insert((input, Foreground::new(segmenter, self.vision.tracker()?))).1
            }
        };
        let frame = if input == Input::Masks { self.frames.latest().view() } else { *frame };
        let mut people = foreground.detect(&frame, time)?;
        self.mask.clone_from(foreground.mask());
        for person in &mut people {
            person.members.iter_mut().chain([&mut person.id]).for_each(|id| *id += self.id_offset);
            self.highest_id = self.highest_id.max(person.id);
        }
        Ok(people)
    }

    /// Cuts another detector's people to the frame, and gives each a silhouette.
    fn complete(
        &mut self,
        mut people: Vec<Detection>,
        frame: &Frame<'_>,
        time: Timestamp,
    ) -> Result<Vec<Detection>, Error> {
        let whole = Rect::from(frame.size());
        for person in &mut people {
            let Rect { x, y, width, height } = person.bounds;
            let (right, bottom) = (x.saturating_add(width), y.saturating_add(height));
            person.bounds =
                Rect::from_edges(x, y, right.min(whole.width), bottom.min(whole.height));
            person.silhouette = person.silhouette.take().map(|pixels| pixels.within(whole));
            person.silhouette.take_if(|pixels| pixels.is_empty());
        }
        people.retain(|person| person.bounds.area() > 0);
        people.sort_by_key(|person| std::cmp::Reverse(person.bounds.area()));
        people.truncate(MAX_PEOPLE);
        people.sort_by_key(|person| person.id);
        if let Some(pair) = people.windows(2).find(|pair| pair[0].id == pair[1].id) {
            return Err(Error::DuplicateId { id: pair[0].id, time });
        }

        if self.vision.pose.enabled && self.input() != Input::Masks {
            let shapes = self.shapes;
            self.pose()?.add_joints(frame, time, &mut people, shapes)?;
        }

        // The background is learnt while nobody is in view too.
        let lacking = people.is_empty() || people.iter().any(|person| person.silhouette.is_none());
        let foreground = match self.input() {
            Input::Masks => Some(Silhouette::from_mask(&self.mask)),
            _ if lacking && self.shapes == Shapes::Silhouettes => {
                self.segment(frame, time)?;
                Some(Silhouette::from_mask(&self.mask))
            }
            _ => None,
        };
        for Detection { bounds, silhouette, .. } in &mut people {
            let inside = || foreground.as_ref().map(|all| all.within(*bounds));
            let fills =
                |inside: &Silhouette| inside.area() as f32 > LEAST_FILL * bounds.area() as f32;
            silhouette
                .get_or_insert_with(|| inside().filter(fills).unwrap_or_else(|| (*bounds).into()));
        }
        if foreground.is_none() {
            self.paint(&people);
        }
        Ok(people)
    }
}

/// The segmenter of frames that are black and white already.
struct ReadyMasks;

impl Segmenter for ReadyMasks {
    fn segment(
        &mut self,
        frame: &Frame<'_>,
        _: Timestamp,
        mask: &mut Mask,
    ) -> Result<(), sagoma_core::Error> {
        mask.threshold(frame, 0);
        Ok(())
    }

    fn reset(&mut self) {}
}

fn segmenter(
    vision: &Vision,
    look_ahead: Option<BackgroundSampler>,
    first: &Frame<'_>,
) -> Result<Box<dyn Segmenter + Send>, Error> {
    if let Some(factory) = &vision.custom {
        return Ok(factory.0());
    }
    let known =
        vision.background.as_ref().map(|scene| scene.view().converted(first.format().packed()));
    if let Some(background) =
        known.as_ref().map(FrameBuf::size).filter(|&size| size != first.size())
    {
        return Err(Error::Background { background, frames: first.size() });
    }
    Ok(match vision.segmenter {
        SegmenterName::Scene | SegmenterName::Custom => {
            let mut scene = SceneSegmenter::new(vision.scene.clone())?;
            match (known, look_ahead) {
                (Some(known), _) => scene.set_background(&known.view()),
                (None, Some(samples)) => scene.look_ahead(&samples),
                (None, None) => {}
            }
            Box::new(scene)
        }
        SegmenterName::Gmm => {
            let mut gmm = Gmm::new(vision.gmm.clone())?;
            if let Some(background) = known.or_else(|| look_ahead?.median()) {
                gmm.set_background(&background.view());
            }
            Box::new(gmm)
        }
        SegmenterName::ChromaKey => Box::new(ChromaKey::new(vision.chroma_key)?),
    })
}
