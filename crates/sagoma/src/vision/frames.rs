//! The latest two frames of a camera, in grey.

use sagoma_core::{
    Frame, FrameBuf, FramePair, Mask, PixelFormat, Rect, Sighting, Silhouette, Timestamp,
};
use sagoma_represent::{camera_shift, stabilised};

use super::Input;
use super::input::Levels;
use crate::Error;

/// Frames further apart than this, in seconds, are too unlike to show motion.
const LONGEST_STEP: f64 = 1.0;
/// If this share of the pixels grow brighter together, or darker, by more than [`NOISE`] grey levels,
/// that is a fade, a cut or a light, which optical flow would take for motion.
const GLOBAL_CHANGE: f32 = 0.6;
const NOISE: u8 = 2;
/// That is judged from one row in this many.
const SAMPLED_ROWS: usize = 8;

#[derive(Default)]
pub(crate) struct GreyFrames {
    before: FrameBuf,
    after: FrameBuf,
    time: Option<Timestamp>,
    /// Whether the whole picture grew brighter or darker between the two.
    pub(super) is_fading: bool,
    /// The seconds between the two, if they can show motion.
    step: Option<f32>,
}

impl GreyFrames {
    /// Takes the next frame. A refused frame changes nothing.
    pub(crate) fn push(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<(), Error> {
        if let Some(last) = self.time {
            let (expected, found) = (self.after.size(), frame.size());
            if expected != found {
                return Err(sagoma_core::Error::SizeMismatch { expected, found }.into());
            }
            if time < last {
                return Err(Error::TimeReversed { last, found: time });
            }
        }
        std::mem::swap(&mut self.before, &mut self.after);
        frame.convert_into(PixelFormat::Grey, &mut self.after);
        self.is_fading = changes_globally(&self.before.view(), &self.after.view());
        let step = self.time.replace(time).map(|last| time.seconds_since(last));
        self.step = step
            .filter(|&step| !self.is_fading && step > 0.0 && step <= LONGEST_STEP)
            .map(|s| s as f32);
        Ok(())
    }

    /// Reads the latest frame as a ready mask, and redraws it in black and white. Unless the user
    /// `stated` that the frames are masks, one with other levels, such as a title, shows nobody.
    pub(super) fn binarise(&mut self, stated: Input, mask: &mut Mask) {
        match Levels::of(&self.after) {
            Levels::Binary => mask.threshold(&self.after.view(), 0),
            Levels::Many if stated == Input::Masks => {
                mask.threshold(&self.after.view(), u8::MAX / 2)
            }
            Levels::Blank | Levels::Many => mask.reset(self.after.size()),
        }
        mask.paint_into(&mut self.after);
    }

    /// Moves the frame before on to the latest, if the camera has moved between them.
    pub(super) fn stabilise(&mut self) {
        if let Some(before) =
            self.pair().and_then(|pair| Some(stabilised(&pair, camera_shift(&pair)?)))
        {
            self.before = before;
        }
    }

    pub(crate) fn latest(&self) -> &FrameBuf {
        &self.after
    }

    /// Whether the latest frame differs from the one before.
    pub(super) fn changed(&self) -> bool {
        self.before != self.after
    }

    pub(crate) fn pair(&self) -> Option<FramePair<'_>> {
        let (before, after) = (self.before.view(), self.after.view());
        self.step.map(|seconds| FramePair { before, after, seconds })
    }

    /// A [sighting](Self::sighting) in which nothing moves in the boxes of `others` nearby, outside
    /// the person's own. Descriptors take flow from around a person, and would count their motion.
    pub(crate) fn sighting_among<'a>(
        &'a self,
        silhouette: &'a Silhouette,
        others: impl Iterator<Item = Rect>,
        scratch: &'a mut FrameBuf,
    ) -> Sighting<'a> {
        let (mut sighting, own) = (self.sighting(silhouette), silhouette.bounds());
        let grown = |rect: Rect, share: usize| {
            rect.grown(rect.width.max(rect.height) / share, self.after.size())
        };
        let mut near = others
            .map(|other| grown(other, 12).intersection(grown(own, 2)))
            .filter(|rect| rect.area() > 0)
            .peekable();
        if let Some(pair) = sighting.frames.as_mut().filter(|_| near.peek().is_some()) {
            pair.before.convert_into(PixelFormat::Grey, scratch);
            for (rect, y) in near.flat_map(|rect| (rect.y..rect.bottom()).map(move |y| (rect, y))) {
                let (left, right) =
                    if (own.y..own.bottom()).contains(&y) { (own.x, own.right()) } else { (0, 0) };
                for columns in [rect.x..rect.right().min(left), rect.x.max(right)..rect.right()] {
                    if !columns.is_empty() {
                        scratch.row_mut(y)[columns.clone()]
                            .copy_from_slice(&pair.after.row(y)[columns]);
                    }
                }
            }
            pair.before = scratch.view();
        }
        sighting
    }

    /// Some pixels of the latest frame, as a descriptor takes them.
    pub(crate) fn sighting<'a>(&'a self, silhouette: &'a Silhouette) -> Sighting<'a> {
        Sighting { silhouette, scene: self.after.size(), frames: self.pair() }
    }
}

fn changes_globally(before: &Frame<'_>, after: &Frame<'_>) -> bool {
    let rows = before.rows().zip(after.rows()).step_by(SAMPLED_ROWS);
    let least = GLOBAL_CHANGE * (rows.len() * after.size().width) as f32;
    let exceeding = |from: &[u8], to: &[u8]| {
        from.iter()
            .zip(to)
            .map(|(from, to)| u32::from(to.saturating_sub(*from) > NOISE))
            .sum::<u32>()
    };
    let (brighter, darker) =
        rows.fold((0, 0), |(up, down), (a, b)| (up + exceeding(a, b), down + exceeding(b, a)));
    brighter.max(darker) as f32 > least
}
