//! Pictures of 8-bit pixels: a view over the caller's buffer, and an owned one.

use std::fmt;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

use crate::{Error, InstructionSet, Size};

/// The bytes of one pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum PixelFormat {
    /// One byte of brightness.
    #[default]
    Grey,
    /// Red, green, blue.
    Rgb,
    /// Blue, green, red, as OpenCV keeps them.
    Bgr,
}

impl PixelFormat {
    /// Bytes in a pixel.
    #[inline]
    pub const fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb | Self::Bgr => 3,
        }
    }
}

impl fmt::Display for PixelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Grey => "grey",
            Self::Rgb => "RGB",
            Self::Bgr => "BGR",
        })
    }
}

/// A picture in a borrowed buffer, whose rows may be padded.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    data: &'a [u8],
    size: Size,
    format: PixelFormat,
    stride: usize,
}

impl<'a> Frame<'a> {
    /// Views rows that follow each other with no padding and fill `data` exactly.
    pub fn new(data: &'a [u8], size: Size, format: PixelFormat) -> Result<Self, Error> {
        let needed = size.checked()?.area() * format.channels();
        if data.len() != needed {
            return Err(Error::BufferLength { size, needed, found: data.len() });
        }
        Ok(Self { data, size, format, stride: size.width * format.channels() })
    }

    /// Views rows that start `stride` bytes apart. The last row needs no padding.
    pub fn with_stride(
        data: &'a [u8],
        size: Size,
        format: PixelFormat,
        stride: usize,
    ) -> Result<Self, Error> {
        let row = size.checked()?.width * format.channels();
        if stride < row {
            return Err(Error::ShortStride { stride, row });
        }
        let last_row = size.height.checked_sub(1);
        let needed = last_row.map_or(0, |y| y.saturating_mul(stride).saturating_add(row));
        if data.len() < needed {
            return Err(Error::BufferLength { size, needed, found: data.len() });
        }
        Ok(Self { data, size, format, stride })
    }

    /// The width and height.
    #[inline]
    pub fn size(&self) -> Size {
        self.size
    }

    /// The bytes of each pixel.
    #[inline]
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// The bytes of row `y`, without padding.
    ///
    /// # Panics
    ///
    /// If the row is outside the frame.
    #[inline]
    pub fn row(&self, y: usize) -> &'a [u8] {
        assert!(y < self.size.height, "row {y} is outside a frame of {}", self.size);
        &self.data[y * self.stride..][..self.size.width * self.format.channels()]
    }

    /// The rows from the top, without padding.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        let frame = *self;
        (0..self.size.height).map(move |y| frame.row(y))
    }

    /// The red, green and blue of one pixel, whatever the format.
    ///
    /// # Panics
    ///
    /// If the pixel is outside the frame.
    #[inline]
    pub fn rgb(&self, x: usize, y: usize) -> [u8; 3] {
        let row = self.row(y);
        match self.format {
            PixelFormat::Grey => [row[x]; 3],
            PixelFormat::Rgb => [row[3 * x], row[3 * x + 1], row[3 * x + 2]],
            PixelFormat::Bgr => [row[3 * x + 2], row[3 * x + 1], row[3 * x]],
        }
    }

    /// An owned copy in the same format.
    pub fn to_buf(&self) -> FrameBuf {
        self.converted(self.format)
    }

    /// An owned copy in `format`.
    pub fn converted(&self, format: PixelFormat) -> FrameBuf {
        let mut out = FrameBuf::default();
        self.convert_into(format, &mut out);
        out
    }

    /// Copies into `out` in `format`, reusing its memory. Grey is the luma of BT.601.
    pub fn convert_into(&self, format: PixelFormat, out: &mut FrameBuf) {
        out.reshape(self.size, format);
        let level = InstructionSet::preferred().level();
        for (y, row) in self.rows().enumerate() {
            dispatch!(level, simd => convert_row(simd, row, self.format, out.row_mut(y), format));
        }
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({} {})", self.size, self.format)
    }
}

/// BT.601's weights of red, green and blue, in 256ths.
const LUMA: [u16; 3] = [77, 150, 29];

#[simd]
pub(crate) fn convert_row<S: Simd>(
    _: S,
    row: &[u8],
    from: PixelFormat,
    out: &mut [u8],
    to: PixelFormat,
) {
    use PixelFormat::{Bgr, Grey, Rgb};
    match (from, to) {
        (Grey, Grey) | (Rgb, Rgb) | (Bgr, Bgr) => out.copy_from_slice(row),
        (Grey, _) => {
            for (out, &grey) in out.as_chunks_mut::<3>().0.iter_mut().zip(row) {
                *out = [grey; 3];
            }
        }
        (_, Grey) => {
            let [first, green, last] = if from == Rgb { LUMA } else { [LUMA[2], LUMA[1], LUMA[0]] };
            for (out, pixel) in out.iter_mut().zip(row.as_chunks::<3>().0) {
                let [a, b, c] = pixel.map(u16::from);
                *out = ((first * a + green * b + last * c + 128) >> 8) as u8;
            }
        }
        _ => {
            for (out, &[a, b, c]) in out.as_chunks_mut().0.iter_mut().zip(row.as_chunks().0) {
                *out = [c, b, a];
            }
        }
    }
}

/// A picture that owns its pixels, with no padding between rows.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct FrameBuf {
    data: Vec<u8>,
    size: Size,
    format: PixelFormat,
}

impl FrameBuf {
    /// A black picture.
    ///
    /// # Panics
    ///
    /// If the size is past the limit. Pass a size from outside through [`Size::checked`].
    pub fn new(size: Size, format: PixelFormat) -> Self {
        let mut frame = Self::default();
        frame.reshape(size, format);
        frame
    }

    /// Takes over unpadded rows that fill `data` exactly.
    pub fn from_vec(data: Vec<u8>, size: Size, format: PixelFormat) -> Result<Self, Error> {
        Frame::new(&data, size, format)?;
        Ok(Self { data, size, format })
    }

    /// Makes room for another picture in the same memory. The pixels keep arbitrary values.
    ///
    /// # Panics
    ///
    /// If the size is past the limit.
    pub fn reshape(&mut self, size: Size, format: PixelFormat) {
        (self.size, self.format) = (size.checked().expect("a size within the limit"), format);
        self.data.resize(size.area() * format.channels(), 0);
    }

    /// The picture as a view, which is what algorithms take.
    #[inline]
    pub fn view(&self) -> Frame<'_> {
        let stride = self.size.width * self.format.channels();
        Frame { data: &self.data, size: self.size, format: self.format, stride }
    }

    /// The width and height.
    #[inline]
    pub fn size(&self) -> Size {
        self.size
    }

    /// The bytes of each pixel.
    #[inline]
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// All rows, from the top.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.data
    }

    /// All rows, from the top, for writing.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.data
    }

    /// Row `y`, for writing.
    ///
    /// # Panics
    ///
    /// If the row is outside the frame.
    #[inline]
    pub fn row_mut(&mut self, y: usize) -> &mut [u8] {
        let length = self.size.width * self.format.channels();
        &mut self.data[y * length..][..length]
    }
}

impl fmt::Debug for FrameBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::strategies;

    #[test]
    fn bad_layouts_are_refused() {
        let (size, rgb) = (Size::new(2, 2), PixelFormat::Rgb);
        let length = |needed, found| Error::BufferLength { size, needed, found };
        assert_eq!(Frame::new(&[0; 16], size, rgb).unwrap_err(), length(12, 16));
        assert_eq!(Frame::with_stride(&[0; 13], size, rgb, 8).unwrap_err(), length(14, 13));
        assert!(Frame::with_stride(&[0; 14], size, rgb, 8).is_ok());
        assert!(Frame::with_stride(&[0; 14], size, rgb, 5).is_err());
        assert!(Frame::with_stride(&[0; 14], size, rgb, usize::MAX).is_err());
        assert!(matches!(Frame::new(&[], Size::new(8193, 0), rgb), Err(Error::TooLarge { .. })));
    }

    proptest! {
        #![proptest_config(strategies::seeded(64))]

        #[test]
        fn conversions_match_a_pixel_by_pixel_twin(frame in strategies::frame(Size::new(150, 4))) {
            let frame = frame.view();
            let [grey, rgb, bgr] =
                [PixelFormat::Grey, PixelFormat::Rgb, PixelFormat::Bgr].map(|f| frame.converted(f));
            for y in 0..frame.size().height {
                for x in 0..frame.size().width {
                    let [r, g, b] = frame.rgb(x, y).map(f32::from);
                    let luma = 0.299 * r + 0.587 * g + 0.114 * b;
                    prop_assert!((f32::from(grey.view().row(y)[x]) - luma).abs() < 1.1);
                    prop_assert_eq!(rgb.view().rgb(x, y), frame.rgb(x, y));
                    prop_assert_eq!(bgr.view().rgb(x, y), frame.rgb(x, y));
                }
            }
        }
    }
}
