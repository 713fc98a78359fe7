use crate::{MAX_SIDE, PixelFormat, Size};

/// Why pixels could not be taken as a frame or a mask.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields hold")]
pub enum Error {
    /// A side is longer than [`MAX_SIDE`].
    #[error("a frame of {size} is past the limit of {MAX_SIDE}x{MAX_SIDE}")]
    TooLarge { size: Size },
    /// Rows would overlap.
    #[error("a stride of {stride} bytes is shorter than a row of {row} bytes")]
    ShortStride { stride: usize, row: usize },
    /// The buffer does not fit the size.
    #[error("a frame of {size} needs {needed} bytes, but the buffer holds {found}")]
    BufferLength { size: Size, needed: usize, found: usize },
    /// The format has another number of planes.
    #[error("a frame in {format} has {} planes, but {found} were given", format.planes())]
    PlaneCount { format: PixelFormat, found: usize },
    /// An array is not laid out as rows of grey, RGB or RGBA pixels.
    #[error("an array of shape {shape:?} is not contiguous rows of pixels with 1, 3 or 4 channels")]
    ArrayLayout { shape: Vec<usize> },
    /// A frame differs in size from those before it.
    #[error("expected a frame of {expected}, but got {found}")]
    SizeMismatch { expected: Size, found: Size },
    /// A frame has other channels than those before it, or than the algorithm needs.
    #[error("expected {expected} pixels, but got {found}")]
    FormatMismatch { expected: PixelFormat, found: PixelFormat },
}
