//! A clip that has been read through once.

use sagoma_core::{Frame, Timestamp};
use sagoma_segment::BackgroundSampler;

use super::input::InputVote;
use super::{
    CropScaler, Foresight, GreyFrames, Input, PersonFinder, PoseOptions, SceneEstimator,
    SceneSignature, Shapes, Vision,
};
use crate::{AnyDetector, Error, Footage, Recording};

/// A clip up to this size stays in memory between passes; a longer one is decoded again.
const KEPT_BYTES: usize = 192 << 20;

/// A clip, with what has to be known before its first frame is segmented.
pub(crate) struct ScannedClip<'a> {
    source: &'a dyn Footage,
    /// The source at a larger size, if its people are too small at the usual one.
    enlarged: Option<Box<dyn Footage>>,
    kept: Option<Recording>,
    background: BackgroundSampler,
    /// Made to learn whether there is one, and handed to the first finder.
    detector: std::cell::Cell<Option<AnyDetector>>,
    shapes: Shapes,
    /// The frames of a fade or a cut that it opens with.
    lead_in: usize,
    pub(crate) vision: &'a Vision,
    /// Whether its people come from a detector of the user's.
    pub(crate) has_detector: bool,
    /// Never [`Input::Auto`].
    pub(crate) input: Input,
    pub(crate) scene: SceneSignature,
    pub(crate) frames: usize,
    /// Of the last frame: a number that differs between clips, and depends only on their content.
    pub(crate) checksum: u32,
    /// From the first frame to the last.
    pub(crate) seconds: f64,
}

impl<'a> ScannedClip<'a> {
    pub(crate) fn new(
        source: &'a dyn Footage,
        vision: &'a Vision,
        shapes: Shapes,
    ) -> Result<Self, Error> {
        let clip = Self::scan(source, None, vision, shapes)?;
        let may_enlarge = clip.is_segmented() && vision.background.is_none();
        let zoom = may_enlarge.then(|| clip.background.wanted_zoom()).flatten();
        match zoom.and_then(|zoom| source.enlarged(clip.scene.size, zoom)) {
            None => Ok(clip),
            enlarged => Self::scan(source, enlarged, vision, shapes),
        }
    }

    fn scan(
        source: &'a dyn Footage,
        enlarged: Option<Box<dyn Footage>>,
        vision: &'a Vision,
        shapes: Shapes,
    ) -> Result<Self, Error> {
        let detector = vision.detector_for(source)?;
        let (mut kept, mut background) =
            (Some(Recording::new(source.name())), BackgroundSampler::default());
        let (mut grey, mut vote, mut scene) =
            (GreyFrames::default(), InputVote::default(), SceneEstimator::default());
        let (mut frames, mut first, mut seconds, mut lead_in) = (0, None, 0.0, 0);
        let mut scaler = CropScaler::new(vision, detector.is_some());
        let played = enlarged.as_deref().unwrap_or(source).play(&mut |frame, time| {
            let frame = &scaler.fit(frame);
            frames += 1;
            seconds = time.seconds_since(*first.get_or_insert(time));
            grey.push(frame, time)?;
            lead_in += usize::from(grey.is_fading && frames == lead_in + 2);
            vote.count(&grey);
            scene.push(grey.latest(), time);
            if vote.decide(vision.input) != Input::Masks {
                background.push(frame)?;
            }
            let bytes = frames * frame.format().byte_length(frame.size());
            match &mut kept {
                Some(kept) if bytes <= KEPT_BYTES => kept.push(frame, time),
                kept => *kept = None,
            }
            Ok(())
        });
        played.map_err(|error| error.in_clip(&source.name()))?;
        if frames == 0 {
            return Err(Error::NoFrames { clip: source.name() });
        }
        let (input, has_detector) = (vote.decide(vision.input), detector.is_some());
        let (scene, detector) = (scene.signature(input), detector.into());
        let checksum = crc32fast::hash(grey.latest().bytes()) ^ frames as u32;
        Ok(Self {
            checksum,
            lead_in,
            source,
            enlarged,
            kept,
            background,
            detector,
            shapes,
            vision,
            has_detector,
            input,
            scene,
            frames,
            seconds,
        })
    }

    /// Refuses a clip that cannot show motion.
    pub(crate) fn with_motion(self) -> Result<Self, Error> {
        if self.frames == 1 { Err(Error::OneFrame { clip: self.source.name() }) } else { Ok(self) }
    }

    /// Whether its people are the tracked foreground of video, and so depend on the foresight.
    pub(crate) fn is_segmented(&self) -> bool {
        self.input == Input::Video && !self.has_detector && !self.vision.pose.enabled
    }

    /// The quickest way to play it again.
    pub(crate) fn footage(&self) -> &dyn Footage {
        self.kept.as_ref().map_or(self.enlarged.as_deref().unwrap_or(self.source), |kept| kept)
    }

    /// Shows `viewer` each frame, with its timestamp and its seconds from the first frame.
    pub(crate) fn play(
        &self,
        mut viewer: impl FnMut(&Frame<'_>, Timestamp, f64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (mut first, mut scaler) = (None, CropScaler::new(self.vision, self.has_detector));
        let played = self.footage().play(&mut |frame, time| {
            viewer(&scaler.fit(frame), time, time.seconds_since(*first.get_or_insert(time)))
        });
        played.map_err(|error| error.in_clip(&self.source.name()))
    }

    /// A finder for one playing.
    pub(crate) fn finder(&self, foresight: Foresight) -> Result<PersonFinder, Error> {
        self.finder_with(self.vision, foresight)
    }

    /// The same for a clip that is known to show someone. Where the pose networks see nobody, it
    /// takes what moves for them.
    pub(crate) fn actor_finder(&self) -> Result<PersonFinder, Error> {
        let pose = PoseOptions { keep_unconfirmed: true, ..self.vision.pose };
        self.finder_with(&Vision { pose, ..self.vision.clone() }, Foresight::LookAhead)
    }

    fn finder_with(&self, vision: &Vision, foresight: Foresight) -> Result<PersonFinder, Error> {
        let detector = match self.detector.take() {
            None => self.vision.detector_for(self.source)?,
            first => first,
        };
        let background = (foresight == Foresight::LookAhead).then(|| self.background.clone());
        Ok(PersonFinder::new(vision, detector, self.shapes).knowing(
            self.input,
            background,
            self.lead_in,
        ))
    }
}
