//! One camera's frames, turned into masks.

use sagoma_core::{
    Frame, FrameBuf, FramePair, Mask, PixelFormat, Segmenter, Sighting, Silhouette, Timestamp,
};
use sagoma_segment::{BackgroundSampler, ChromaKey, Gmm, SceneSegmenter};

use super::{Input, SegmenterName, Vision};
use crate::Error;

/// Frames further apart than this, in seconds, are too unlike to show motion.
const LONGEST_STEP: f64 = 1.0;
/// A change of this many grey levels may be the sensor's or the codec's.
const NOISE: u8 = 6;

/// Keeps the latest mask, and the latest two frames in grey.
pub(crate) struct Eye {
    vision: Vision,
    foreseen: Option<BackgroundSampler>,
    /// Made at the first frame of video, whose format a known background has to match.
    segmenter: Option<Box<dyn Segmenter + Send>>,
    mask: Mask,
    retina: Retina,
}

impl Eye {
    /// With [`Input::Auto`], frames are taken for masks until one is not black and white.
    pub(crate) fn new(vision: &Vision) -> Self {
        let (mask, retina) = Default::default();
        Self { vision: vision.clone(), foreseen: None, segmenter: None, mask, retina }
    }

    /// An eye for a clip that has been looked through.
    pub(super) fn knowing(vision: &Vision, input: Input, seen: Option<&BackgroundSampler>) -> Self {
        Self { foreseen: seen.cloned(), ..Self::new(&Vision { input, ..vision.clone() }) }
    }

    pub(crate) fn see(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<(), Error> {
        self.retina.expose(frame, time)?;
        let grey = &mut self.retina.after;
        if self.vision.input == Input::Auto && !is_two_level(grey) {
            self.vision.input = Input::Video;
        }
        if self.vision.input != Input::Video {
            let ones = grey.bytes().iter().fold(0, |all, byte| all | byte) <= 1;
            self.mask.threshold(&grey.view(), if ones { 0 } else { u8::MAX / 2 });
            self.mask.paint_into(grey);
            return Ok(());
        }
        let segmenter = match &mut self.segmenter {
            Some(segmenter) => segmenter,
            none => none.insert(segmenter(&self.vision, self.foreseen.take(), frame)?),
        };
        Ok(segmenter.segment(frame, time, &mut self.mask)?)
    }

    /// What the frames so far have been: never [`Input::Auto`].
    pub(crate) fn input(&self) -> Input {
        if self.vision.input == Input::Video { Input::Video } else { Input::Masks }
    }

    pub(crate) fn mask(&self) -> &Mask {
        &self.mask
    }

    /// Some pixels of the latest frame, as a descriptor takes them.
    pub(crate) fn sighting<'a>(&'a self, silhouette: &'a Silhouette) -> Sighting<'a> {
        self.retina.sighting(silhouette)
    }
}

/// The latest two frames, in grey.
#[derive(Default)]
pub(super) struct Retina {
    before: FrameBuf,
    after: FrameBuf,
    time: Option<Timestamp>,
    step: f64,
}

impl Retina {
    pub(super) fn expose(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<(), Error> {
        if let Some(last) = self.time {
            let (expected, found) = (self.after.size(), frame.size());
            if expected != found {
                return Err(sagoma_core::Error::SizeMismatch { expected, found }.into());
            }
            if time < last {
                return Err(Error::TimeReversed { last, found: time });
            }
            self.step = time.seconds_since(last);
        }
        self.time = Some(time);
        std::mem::swap(&mut self.before, &mut self.after);
        frame.convert_into(PixelFormat::Grey, &mut self.after);
        Ok(())
    }

    pub(super) fn sighting<'a>(&'a self, silhouette: &'a Silhouette) -> Sighting<'a> {
        let (before, after, seconds) = (self.before.view(), self.after.view(), self.step as f32);
        let moving = self.step > 0.0 && self.step <= LONGEST_STEP;
        let frames = moving.then_some(FramePair { before, after, seconds });
        Sighting { silhouette, scene: after.size(), frames }
    }
}

/// How much a silhouette's pixels changed since the frame before, in grey levels above noise.
pub(crate) fn stir(sighting: &Sighting<'_>) -> u64 {
    let Some(FramePair { before, after, .. }) = sighting.frames else { return 0 };
    let changes = sighting.silhouette.runs().iter().map(|run| {
        let [before, after] = [before, after].map(|frame| &frame.row(run.row())[run.columns()]);
        let changes = before.iter().zip(after).map(|(a, b)| a.abs_diff(*b).saturating_sub(NOISE));
        u64::from(changes.map(u32::from).sum::<u32>())
    });
    changes.sum()
}

/// Whether a grey frame holds only 0 and 255, or only 0 and 1.
pub(super) fn is_two_level(grey: &FrameBuf) -> bool {
    let seen = |(any, shifted): (u8, u8), &byte: &u8| (any | byte, shifted | byte.wrapping_add(1));
    let (any, shifted) = grey.bytes().iter().fold((0, 0), seen);
    any <= 1 || shifted <= 1
}

fn segmenter(
    vision: &Vision,
    foreseen: Option<BackgroundSampler>,
    first: &Frame<'_>,
) -> Result<Box<dyn Segmenter + Send>, Error> {
    if let Some(factory) = &vision.custom {
        return Ok(factory.0());
    }
    let known = vision.background.as_ref().map(|scene| scene.view().converted(first.format()));
    if let Some(background) =
        known.as_ref().map(FrameBuf::size).filter(|&size| size != first.size())
    {
        return Err(Error::Background { background, frames: first.size() });
    }
    Ok(match vision.segmenter {
        SegmenterName::Scene => {
            let mut scene = SceneSegmenter::new(vision.scene.clone())?;
            match (known, foreseen) {
                (Some(known), _) => scene.set_background(&known.view()),
                (None, Some(foreseen)) => scene.look_ahead(&foreseen),
                (None, None) => {}
            }
            Box::new(scene)
        }
        SegmenterName::Gmm => {
            let mut gmm = Gmm::new(vision.gmm.clone())?;
            if let Some(background) = known.or_else(|| foreseen?.median()) {
                gmm.set_background(&background.view());
            }
            Box::new(gmm)
        }
        SegmenterName::ChromaKey => Box::new(ChromaKey::new(vision.chroma_key)?),
    })
}
