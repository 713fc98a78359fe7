//! Telling ready masks from video.

use sagoma_core::FrameBuf;

use super::{GreyFrames, Input};

/// Bytes that are checked at a time, so that video is known by its first few rows.
const CHUNK: usize = 2048;

/// The grey levels of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Levels {
    /// All black or all white.
    Blank,
    /// Black and one other level.
    Binary,
    /// Anything else.
    Many,
}

impl Levels {
    pub(super) fn of(grey: &FrameBuf) -> Self {
        // All the levels other than 0 are one level if the least of them is the greatest.
        let (mut least, mut least_lit, mut greatest) = (u8::MAX, u8::MAX, 0);
        for chunk in grey.bytes().chunks(CHUNK) {
            for &level in chunk {
                (least, greatest) = (least.min(level), greatest.max(level));
                least_lit = least_lit.min(level.wrapping_sub(1));
            }
            if greatest > 0 && least_lit != greatest - 1 {
                return Self::Many;
            }
        }
        match (least, greatest) {
            (_, 0) | (u8::MAX, _) => Self::Blank,
            (0, _) => Self::Binary,
            _ => Self::Many,
        }
    }
}

/// A majority vote of the frames so far. A blank frame has no vote, and a frame that repeats, as
/// a title card does, has one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct InputVote {
    /// Votes for video, less those for masks.
    lead: i64,
}

impl InputVote {
    pub(super) fn count(&mut self, frames: &GreyFrames) {
        if frames.changed() {
            self.lead += match Levels::of(frames.latest()) {
                Levels::Blank => 0,
                Levels::Binary => -1,
                Levels::Many => 1,
            };
        }
    }

    /// What the user `stated`, or else the winner: never [`Input::Auto`].
    pub(super) fn decide(self, stated: Input) -> Input {
        match stated {
            Input::Auto if self.lead > 0 => Input::Video,
            Input::Auto => Input::Masks,
            stated => stated,
        }
    }
}

#[cfg(test)]
mod tests {
    use sagoma_core::{PixelFormat, Size};

    use super::*;

    #[test]
    fn frames_are_classed_by_their_levels() {
        let cases = [
            ([0, 0, 0], Levels::Blank),
            ([255, 255, 255], Levels::Blank),
            ([0, 255, 0], Levels::Binary),
            ([1, 0, 1], Levels::Binary),
            ([0, 90, 90], Levels::Binary),
            ([90, 90, 90], Levels::Many),
            ([0, 90, 91], Levels::Many),
        ];
        for (pixels, levels) in cases {
            let frame = FrameBuf::from_vec(pixels.into(), Size::new(3, 1), PixelFormat::Grey);
            assert_eq!(Levels::of(&frame.unwrap()), levels, "{pixels:?}");
        }
    }
}
