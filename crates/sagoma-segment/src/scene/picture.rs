//! Pictures as brightness and colour differences, a row of each at a time.

use sagoma_core::{FrameBuf, Size};
use serde::{Deserialize, Serialize};

use crate::channels::rgb_order;
use crate::layout::Layout;

/// A colour difference of nothing.
pub(crate) const NEUTRAL: u8 = 128;

/// `(R + 2G + B) / 4`, then `(B - G) / 2` and `(R - G) / 2` around [`NEUTRAL`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Colour(pub [u8; 3]);

impl Colour {
    /// A quick distance, in which colour differences count double.
    #[inline]
    pub(crate) fn distance(self, other: Self) -> u32 {
        let apart = |channel: usize| u32::from(self.0[channel].abs_diff(other.0[channel]));
        apart(0) + 2 * (apart(1) + apart(2))
    }

    #[inline]
    pub(crate) fn rgb(self) -> [u8; 3] {
        let [luma, blue, red] = self.0.map(i16::from);
        let [blue, red] = [blue, red].map(|difference| difference - i16::from(NEUTRAL));
        let green = luma - ((blue + red) >> 1);
        [green + 2 * red, green, green + 2 * blue].map(|level| level.clamp(0, 255) as u8)
    }
}

/// One or three channels of [`Colour`], with rows padded to whole words of a mask.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Picture {
    layout: Layout,
    /// By row, channel, column.
    bytes: Vec<u8>,
}

impl Clone for Picture {
    fn clone(&self) -> Self {
        Self { layout: self.layout, bytes: self.bytes.clone() }
    }

    /// Reuses the memory, which the derived form would not.
    fn clone_from(&mut self, source: &Self) {
        self.layout = source.layout;
        self.bytes.clone_from(&source.bytes);
    }
}

impl Picture {
    /// Makes room for a picture of `layout`, whose pixels are arbitrary.
    pub(crate) fn reshape(&mut self, layout: Layout) {
        self.layout = layout;
        self.bytes.resize(Self::length(layout), 0);
    }

    fn length(layout: Layout) -> usize {
        layout.padded_width() * layout.channels() * layout.size.height
    }

    /// Whether this is a whole picture of `layout`.
    pub(crate) fn fits(&self, layout: Layout) -> bool {
        self.layout == layout && self.bytes.len() == Self::length(layout)
    }

    pub(crate) fn layout(&self) -> Layout {
        self.layout
    }

    pub(crate) fn size(&self) -> Size {
        self.layout.size
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// One channel of row `y`, with its padding.
    #[inline(always)]
    pub(crate) fn channel(&self, y: usize, channel: usize) -> &[u8] {
        let width = self.layout.padded_width();
        &self.bytes[(y * self.layout.channels() + channel) * width..][..width]
    }

    /// The channels of row `y`, with their padding.
    #[inline(always)]
    pub(crate) fn row<const C: usize>(&self, y: usize) -> [&[u8]; C] {
        std::array::from_fn(|channel| self.channel(y, channel))
    }

    /// The channels of row `y` end to end, with their padding.
    #[inline(always)]
    pub(crate) fn row_mut(&mut self, y: usize) -> &mut [u8] {
        let length = self.layout.padded_width() * self.layout.channels();
        &mut self.bytes[y * length..][..length]
    }

    #[inline(always)]
    pub(crate) fn get(&self, x: usize, y: usize) -> Colour {
        let width = self.layout.padded_width();
        if self.layout.channels() == 1 {
            return Colour([self.bytes[y * width + x], NEUTRAL, NEUTRAL]);
        }
        let column = &self.bytes[3 * y * width + x..];
        Colour([column[0], column[width], column[2 * width]])
    }

    #[inline]
    pub(crate) fn set(&mut self, x: usize, y: usize, colour: Colour) {
        let width = self.layout.padded_width();
        let channels = self.row_mut(y)[x..].iter_mut().step_by(width);
        channels.zip(colour.0).for_each(|(byte, level)| *byte = level);
    }

    /// The picture in the format of the frames that it came from.
    pub(crate) fn to_frame(&self) -> FrameBuf {
        let Layout { size, format } = self.layout;
        let mut frame = FrameBuf::new(size, format);
        for y in 0..size.height {
            for (x, pixel) in frame.row_mut(y).chunks_exact_mut(format.channels()).enumerate() {
                for (index, level) in rgb_order(format).into_iter().zip(self.get(x, y).rgb()) {
                    pixel[index] = level;
                }
            }
        }
        frame
    }
}
