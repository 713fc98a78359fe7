//! The size and packed format that all frames of one camera share.

use sagoma_core::{Error, Frame, PixelFormat, Size};
use serde::{Deserialize, Serialize};

/// The area for which the default sizes were chosen.
const USUAL_AREA: usize = 480 * 270;

/// The pixels in the `share` of a frame that a setting asks for. Up to its `default`, a frame counts
/// as no larger than 480x270, so that someone 50 pixels tall is found at any resolution.
pub(crate) fn least_area(share: f32, default: f32, size: Size) -> f32 {
    share * if share <= default { size.area().min(USUAL_AREA) } else { size.area() } as f32
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub size: Size,
    pub format: PixelFormat,
}

impl Layout {
    pub(crate) fn of(frame: &Frame<'_>) -> Self {
        Self { size: frame.size(), format: frame.format().packed() }
    }

    /// Refuses a frame of another size or format.
    pub(crate) fn admit(self, frame: &Frame<'_>) -> Result<(), Error> {
        if frame.size() != self.size {
            return Err(Error::SizeMismatch { expected: self.size, found: frame.size() });
        }
        if frame.format().packed() != self.format {
            return Err(Error::FormatMismatch { expected: self.format, found: frame.format() });
        }
        Ok(())
    }

    pub(crate) fn channels(self) -> usize {
        self.format.channels()
    }

    /// The width rounded up to whole words of a mask, so that kernels have no ragged end.
    pub(crate) fn padded_width(self) -> usize {
        self.size.width.next_multiple_of(crate::WORD)
    }
}
