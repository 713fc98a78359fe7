//! Registration: bringing a frame to the background's exposure and position.

mod exposure;
mod shake;

use sagoma_core::{Frame, InstructionSet, Mask, Size};
use serde::{Deserialize, Serialize};

use self::exposure::Exposure;
pub(super) use self::exposure::{Response, probe_places};
use self::shake::Offset;
use super::picture::Picture;
use crate::layout::Layout;

/// Beyond this gain either way, the background should move to the camera's exposure.
const MOST_GAIN: f32 = 2.0;

/// How the latest frame relates to the background.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Registration {
    exposure: Exposure,
    offset: Offset,
}

/// Makes `out` the frame as it is.
pub(super) fn convert(instructions: InstructionSet, frame: &Frame<'_>, out: &mut Picture) {
    out.reshape(Layout::of(frame));
    Exposure::default().correct(instructions, frame, out);
}

impl Registration {
    pub(super) fn fits(&self, size: Size) -> bool {
        self.exposure.is_sound() && self.offset.fits(size)
    }

    /// Makes `out` the frame at the exposure and position of `background`, judging by the pixels
    /// outside `foreground`.
    pub(super) fn register(
        &mut self,
        instructions: InstructionSet,
        frame: &Frame<'_>,
        (background, foreground): (&Picture, &Mask),
        out: &mut Picture,
    ) {
        out.reshape(background.layout());
        // The previous frame's exposure is nearly always good enough, and the frame is in the cache
        // for the fit once it has been read in order.
        let before = self.exposure;
        before.correct(instructions, frame, out);
        self.offset.follow(instructions, out, background);
        self.exposure.fit(instructions, (frame, self.offset), background, foreground);
        if self.exposure.differs_from(&before) {
            self.exposure.correct(instructions, frame, out);
            self.offset.follow(instructions, out, background);
        }
        self.offset.align(out, background);
        self.exposure.restore_highlights(instructions, out, background);
    }

    /// Makes `out` a mask of the background's pixels in the frame's own coordinates.
    pub(super) fn restore(&self, mask: &Mask, out: &mut Mask) {
        self.offset.restore(mask, out);
    }

    /// The frame's contrast over the background's.
    pub(super) fn gain(&self) -> f32 {
        self.exposure.overall().gain
    }

    /// If the exposure has drifted far, starts again from none and gives what it was.
    pub(super) fn take_drift(&mut self) -> Option<Response> {
        let has_drifted = self.gain().max(self.gain().recip()) > MOST_GAIN;
        has_drifted.then(|| std::mem::take(&mut self.exposure).overall())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    #[test]
    fn gain_offset_and_shake_are_undone() {
        let (background, nobody) = (picture(tiles), Mask::new(SIZE));
        let shaken = frame(|x, y| tiles(x + 3, y + 2).map(|level| level / 4 * 3 + 30));
        let (mut registration, mut out) = (Registration::default(), Picture::default());
        for _ in 0..2 {
            let known = (&background, &nobody);
            registration.register(InstructionSet::default(), &shaken.view(), known, &mut out);
        }
        assert!((registration.gain() - 0.75).abs() < 0.03);
        let worst = places().map(|(x, y)| out.get(x, y).distance(background.get(x, y))).max();
        assert!(worst < Some(14), "{worst:?}");
        let mut restored = Mask::default();
        registration.restore(&mask(&[BODY]), &mut restored);
        assert_eq!(restored, mask(&[Rect { x: BODY.x - 3, y: BODY.y - 2, ..BODY }]));
    }
}
