//! A clip that has been looked through once.

use sagoma_core::{FrameBuf, PixelFormat};
use sagoma_segment::BackgroundSampler;

use super::eye::is_two_level;
use super::{Eye, Foresight, Input, Vision};
use crate::{Error, Footage, Recording};

/// A clip up to this size stays in memory between passes; a longer one is decoded again.
const KEPT_BYTES: usize = 96 << 20;

/// A clip, with what has to be known before its first frame is segmented.
pub(crate) struct Reel<'a> {
    source: &'a dyn Footage,
    kept: Option<Recording>,
    background: BackgroundSampler,
    pub(crate) vision: &'a Vision,
    /// Never [`Input::Auto`].
    pub(crate) input: Input,
    pub(crate) frames: usize,
    /// From the first frame to the last.
    pub(crate) seconds: f64,
}

impl<'a> Reel<'a> {
    pub(crate) fn load(source: &'a dyn Footage, vision: &'a Vision) -> Result<Self, Error> {
        let mut reel = Self {
            source,
            kept: Some(Recording::new(source.name())),
            background: BackgroundSampler::default(),
            vision,
            input: vision.input,
            frames: 0,
            seconds: 0.0,
        };
        let (mut grey, mut first) = (FrameBuf::default(), None);
        let played = source.play(&mut |frame, time| {
            reel.frames += 1;
            reel.seconds = time.seconds_since(*first.get_or_insert(time));
            if reel.input == Input::Auto {
                frame.convert_into(PixelFormat::Grey, &mut grey);
                reel.input = if is_two_level(&grey) { Input::Auto } else { Input::Video };
            }
            if reel.input == Input::Video {
                reel.background.push(frame)?;
            }
            let bytes = reel.frames * frame.size().area() * frame.format().channels();
            match &mut reel.kept {
                Some(kept) if bytes <= KEPT_BYTES => kept.push(frame, time),
                kept => *kept = None,
            }
            Ok(())
        });
        played.map_err(|error| error.in_clip(&source.name()))?;
        if reel.frames == 0 {
            return Err(Error::NoFrames { clip: source.name() });
        }
        if reel.input == Input::Auto {
            reel.input = Input::Masks;
        }
        Ok(reel)
    }

    /// The quickest way to play it again.
    pub(crate) fn footage(&self) -> &dyn Footage {
        self.kept.as_ref().map_or(self.source, |kept| kept)
    }

    pub(crate) fn eye(&self, foresight: Foresight) -> Eye {
        let seen = (foresight == Foresight::LookAhead).then_some(&self.background);
        Eye::knowing(self.vision, self.input, seen)
    }
}
