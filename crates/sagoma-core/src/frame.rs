//! Pictures of 8-bit pixels: a view over the caller's buffer, and an owned one.

mod convert;
mod format;

use std::fmt;

pub(crate) use self::convert::convert_row;
pub use self::format::PixelFormat;
use crate::{Error, Size};

/// A picture in borrowed memory, whose rows may be padded.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    /// The bytes and the stride of each plane that the format has.
    planes: [(&'a [u8], usize); 3],
    size: Size,
    format: PixelFormat,
}

impl<'a> Frame<'a> {
    /// Views rows, and planes, that follow each other with no padding and fill `data` exactly.
    pub fn new(data: &'a [u8], size: Size, format: PixelFormat) -> Result<Self, Error> {
        let needed = format.byte_length(size.checked()?);
        if data.len() != needed {
            return Err(Error::BufferLength { size, needed, found: data.len() });
        }
        Ok(Self::split(data, size, format, size.width * format.channels()))
    }

    /// Views rows that start `stride` bytes apart. The last row needs no padding.
    ///
    /// Chroma planes follow the rows of Y, with the same stride in NV12 and half of it in I420.
    pub fn with_stride(
        data: &'a [u8],
        size: Size,
        format: PixelFormat,
        stride: usize,
    ) -> Result<Self, Error> {
        Self::split(data, size.checked()?, format, stride).checked()
    }

    /// Views separate planes, each given as its bytes and its stride.
    ///
    /// ```
    /// use sagoma_core::{Frame, PixelFormat, Size};
    ///
    /// let (y, uv) = ([16, 235, 0, 0, 235, 16], [128, 128]);
    /// let frame = Frame::with_planes(&[(&y, 4), (&uv, 4)], Size::new(2, 2), PixelFormat::Nv12)?;
    /// assert_eq!(frame.converted(PixelFormat::Grey).bytes(), [0, 255, 255, 0]);
    /// # Ok::<(), sagoma_core::Error>(())
    /// ```
    pub fn with_planes(
        planes: &[(&'a [u8], usize)],
        size: Size,
        format: PixelFormat,
    ) -> Result<Self, Error> {
        if planes.len() != format.planes() {
            return Err(Error::PlaneCount { format, found: planes.len() });
        }
        let planes = std::array::from_fn(|plane| planes.get(plane).copied().unwrap_or_default());
        Self { planes, size: size.checked()?, format }.checked()
    }

    /// Cuts `data` into planes, which may turn out too short.
    #[inline]
    fn split(data: &'a [u8], size: Size, format: PixelFormat, stride: usize) -> Self {
        let mut planes = [(data, stride); 3];
        for plane in 1..format.planes() {
            let (data, before) = planes[plane - 1];
            let start = before.saturating_mul(format.plane_size(plane - 1, size).height);
            planes[plane] = (data.get(start..).unwrap_or_default(), format.chroma_stride(stride));
        }
        Self { planes, size, format }
    }

    fn checked(self) -> Result<Self, Error> {
        for (plane, &(data, stride)) in self.planes[..self.format.planes()].iter().enumerate() {
            let Size { width: row, height } = self.format.plane_size(plane, self.size);
            if stride < row {
                return Err(Error::ShortStride { stride, row });
            }
            let last_row = height.checked_sub(1);
            let needed = last_row.map_or(0, |y| y.saturating_mul(stride).saturating_add(row));
            if data.len() < needed {
                return Err(Error::BufferLength { size: self.size, needed, found: data.len() });
            }
        }
        Ok(self)
    }

    /// The width and height.
    #[inline]
    pub fn size(&self) -> Size {
        self.size
    }

    /// How the pixels are stored.
    #[inline]
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// The bytes of row `y`, without padding. For YUV they are those of Y.
    ///
    /// # Panics
    ///
    /// If the row is outside the frame.
    #[inline]
    pub fn row(&self, y: usize) -> &'a [u8] {
        assert!(y < self.size.height, "row {y} is outside a frame of {}", self.size);
        self.plane_row(0, y)
    }

    #[inline]
    fn plane_row(&self, plane: usize, y: usize) -> &'a [u8] {
        let (data, stride) = self.planes[plane];
        &data[y * stride..][..self.format.plane_size(plane, self.size).width]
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
        let pixel = &self.row(y)[x * self.format.channels()..];
        let chroma = |plane: usize, index: usize| self.plane_row(plane, y / 2)[index];
        match self.format {
            PixelFormat::Grey => [pixel[0]; 3],
            PixelFormat::Rgb | PixelFormat::Rgba => [pixel[0], pixel[1], pixel[2]],
            PixelFormat::Bgr | PixelFormat::Bgra => [pixel[2], pixel[1], pixel[0]],
            PixelFormat::Nv12 => convert::yuv_to_rgb(pixel[0], chroma(1, x & !1), chroma(1, x | 1)),
            PixelFormat::I420 => convert::yuv_to_rgb(pixel[0], chroma(1, x / 2), chroma(2, x / 2)),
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
        convert::convert(self, out);
    }

    /// The frame in grey, RGB or BGR: itself if it is one of those, or else a copy in `buffer`.
    pub fn packed<'b>(&self, buffer: &'b mut FrameBuf) -> Frame<'b>
    where
        'a: 'b,
    {
        if self.format == self.format.packed() {
            return *self;
        }
        self.convert_into(self.format.packed(), buffer);
        buffer.view()
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({} {})", self.size, self.format)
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
        if format.planes() > 1 {
            frame.data[size.area()..].fill(128);
        }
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
        self.data.resize(format.byte_length(size), 0);
    }

    /// The picture as a view, which is what algorithms take.
    #[inline]
    pub fn view(&self) -> Frame<'_> {
        Frame::split(&self.data, self.size, self.format, self.size.width * self.format.channels())
    }

    /// The width and height.
    #[inline]
    pub fn size(&self) -> Size {
        self.size
    }

    /// How the pixels are stored.
    #[inline]
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// All rows from the top, plane after plane.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.data
    }

    /// The same, for writing.
    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.data
    }

    /// Row `y` of the first plane, for writing.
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
    use super::*;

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

    #[test]
    fn planes_are_found_with_any_stride() {
        let (size, nv12, i420) = (Size::new(3, 3), PixelFormat::Nv12, PixelFormat::I420);
        let bytes: Vec<u8> = (0..20).collect();
        let copy = |frame: Result<Frame<'_>, Error>| frame.unwrap().to_buf().bytes().to_vec();
        let padded = [0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 15, 16, 17, 18, 19];
        for format in [nv12, i420] {
            assert_eq!(copy(Frame::new(&bytes[..17], size, format)), bytes[..17]);
            assert_eq!(copy(Frame::with_stride(&bytes, size, format, 4)), padded);
            assert!(Frame::with_stride(&bytes[..19], size, format, 4).is_err());
            assert!(Frame::with_stride(&bytes, size, format, usize::MAX).is_err());
            assert_eq!(FrameBuf::new(size, format).view().rgb(2, 2), [0; 3]);
        }
        let planes = [(&bytes[..], 3), (&bytes[10..], 5), (&bytes[1..], 2)];
        assert_eq!(
            copy(Frame::with_planes(&planes, size, i420))[9..],
            [10, 11, 15, 16, 1, 2, 3, 4]
        );
        let refused = Frame::with_planes(&planes, size, nv12).unwrap_err();
        assert_eq!(refused.to_string(), "a frame in NV12 has 2 planes, but 3 were given");
    }
}
