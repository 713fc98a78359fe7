//! What every decoder gives.

use std::path::Path;

use sagoma_core::{FrameBuf, Size, Timestamp};

use crate::geometry::Geometry;
use crate::{Error, ReadSettings};

pub(crate) trait Decoder: Send {
    /// Decodes the next frame, and gives its time.
    ///
    /// That time is the one that a player shows: seconds from the start of the file's earliest
    /// stream. It always rises. A decoder opened for a part of a file begins at or before that
    /// part, and gives the frames and times that reading from the start would.
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error>;

    /// How the latest frame is stored. The decoder may have scaled it down since.
    fn geometry(&self) -> Geometry;

    /// The length of the whole file in seconds, if it is known.
    fn duration(&self) -> Option<f64>;
}

/// A frame as a [`Decoder`] gave it.
pub(crate) struct Decoded {
    pub(crate) pixels: FrameBuf,
    pub(crate) time: Timestamp,
    pub(crate) geometry: Geometry,
}

/// The size that a header claims, if a frame can have it.
pub(super) fn claimed_size(path: &Path, width: usize, height: usize) -> Result<Size, Error> {
    let size = Size::new(width, height).checked().map_err(|cause| Error::decode(path, cause))?;
    if size.area() == 0 {
        return Err(Error::decode(path, format!("a frame of {size} has no pixels")));
    }
    Ok(size)
}

/// At a steady rate, the index of the last frame that is no later than the part to read.
pub(super) fn first_frame(settings: &ReadSettings, fps: f64) -> usize {
    (settings.span().start.seconds() * fps) as usize
}
