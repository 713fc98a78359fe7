//! The size and packed format that all frames of one camera share.

use sagoma_core::{Error, Frame, PixelFormat, Size};
use serde::{Deserialize, Serialize};

/// The area of someone 16 pixels tall. A smaller figure is too thin to leave a mask.
const SMALLEST_PERSON: f32 = 30.0;

/// The pixels in the `share` of a frame that a setting asks for. Up to its `default`, that is never
/// more than the smallest person has, so that they are found at any resolution.
pub(crate) fn least_area(share: f32, default: f32, size: Size) -> f32 {
    let area = share * size.area() as f32;
    if share <= default { area.min(SMALLEST_PERSON) } else { area }
}

/// The pixels in a `share` of a frame that counts as no larger than 480x270. A person is no larger
/// in a larger frame, as far as lower limits go.
pub(crate) fn usual_area(share: f32, size: Size) -> f32 {
    share * size.area().min(480 * 270) as f32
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
