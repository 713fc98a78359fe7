//! How pixels are laid out in bytes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Size;

/// How a frame's pixels are stored.
///
/// The two YUV formats are taken as BT.601 in limited range, as most cameras and decoders give
/// them. Their chroma planes have half the width and height, rounded up. Alpha is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PixelFormat {
    /// One byte of brightness.
    #[default]
    Grey,
    /// Red, green, blue.
    Rgb,
    /// Blue, green, red, as OpenCV keeps them.
    Bgr,
    /// Red, green, blue, alpha.
    Rgba,
    /// Blue, green, red, alpha.
    Bgra,
    /// YUV 4:2:0: a plane of Y, then one of U and V in turn.
    Nv12,
    /// YUV 4:2:0: a plane of Y, one of U and one of V.
    I420,
}

impl PixelFormat {
    /// Every format.
    pub const ALL: [Self; 7] =
        [Self::Grey, Self::Rgb, Self::Bgr, Self::Rgba, Self::Bgra, Self::Nv12, Self::I420];

    /// Bytes for each pixel in the first plane, which for YUV is that of Y.
    #[inline]
    pub const fn channels(self) -> usize {
        match self {
            Self::Grey | Self::Nv12 | Self::I420 => 1,
            Self::Rgb | Self::Bgr => 3,
            Self::Rgba | Self::Bgra => 4,
        }
    }

    /// The format in which algorithms work on such frames: grey, RGB or BGR.
    #[inline]
    pub const fn packed(self) -> Self {
        match self {
            Self::Grey => Self::Grey,
            Self::Bgr | Self::Bgra => Self::Bgr,
            Self::Rgb | Self::Rgba | Self::Nv12 | Self::I420 => Self::Rgb,
        }
    }

    /// The number of planes.
    #[inline]
    pub const fn planes(self) -> usize {
        match self {
            Self::Nv12 => 2,
            Self::I420 => 3,
            _ => 1,
        }
    }

    /// The length of a frame with no padding.
    pub fn byte_length(self, size: Size) -> usize {
        (0..self.planes()).map(|plane| self.plane_size(plane, size).area()).sum()
    }

    /// The bytes in a row of a plane, and the number of its rows.
    #[inline]
    pub(super) const fn plane_size(self, plane: usize, size: Size) -> Size {
        match plane {
            0 => Size::new(size.width * self.channels(), size.height),
            _ => Size::new(self.chroma_stride(size.width), size.height.div_ceil(2)),
        }
    }

    /// The stride of the chroma planes that goes with a stride of Y.
    #[inline]
    pub(super) const fn chroma_stride(self, stride: usize) -> usize {
        stride.div_ceil(2).saturating_mul(if matches!(self, Self::Nv12) { 2 } else { 1 })
    }
}

impl fmt::Display for PixelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Grey => "grey",
            Self::Rgb => "RGB",
            Self::Bgr => "BGR",
            Self::Rgba => "RGBA",
            Self::Bgra => "BGRA",
            Self::Nv12 => "NV12",
            Self::I420 => "I420",
        })
    }
}
