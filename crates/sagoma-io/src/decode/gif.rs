//! Animated GIF, painted from palette indices straight into grey or RGB.

use std::fs::File;
use std::io::ErrorKind;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use gif::{DecodeOptions, DecodingError, DisposalMethod, MemoryLimit};
use sagoma_core::{FrameBuf, MAX_SIDE, PixelFormat, Rect, Timestamp};

use super::decoder::{Decoder, claimed_size};
use crate::Error;
use crate::geometry::Geometry;

pub(super) struct Gif {
    path: PathBuf,
    decoder: gif::Decoder<File>,
    canvas: FrameBuf,
    pixel_aspect: Option<f64>,
    indices: Vec<u8>,
    fps: f64,
    time: Timestamp,
    duration: f64,
}

impl Gif {
    pub(super) fn open(path: &Path, head: &[u8], fps: f64) -> Result<Self, Error> {
        let start = |mut options: DecodeOptions| {
            let most = NonZeroU64::new((MAX_SIDE * MAX_SIDE) as u64).expect("not zero");
            options.set_memory_limit(MemoryLimit::Bytes(most));
            let file = File::open(path).map_err(|cause| Error::read(path, cause))?;
            options.read_info(file).map_err(|cause| explain(path, cause))
        };

        // Any frame may bring colour in a palette of its own, so skim them all first.
        let mut skimming = DecodeOptions::new();
        skimming.skip_frame_decoding(true);
        let mut skimmer = start(skimming)?;
        let size = claimed_size(path, skimmer.width().into(), skimmer.height().into())?;
        let global_is_grey = skimmer.global_palette().is_none_or(is_grey);
        let (mut grey, mut duration) = (true, 0.0);
        while let Some(frame) = skimmer.next_frame_info().map_err(|cause| explain(path, cause))? {
            claimed_size(path, frame.width.max(1).into(), frame.height.max(1).into())?;
            grey &= frame.palette.as_deref().map_or(global_is_grey, is_grey);
            duration += seconds_shown(frame.delay, fps);
        }

        // The last byte of the screen descriptor, which the `gif` crate passes over.
        let aspect = head.get(12).filter(|&&byte| byte != 0);
        Ok(Self {
            pixel_aspect: aspect.map(|&byte| (f64::from(byte) + 15.0) / 64.0),
            path: path.into(),
            decoder: start(DecodeOptions::new())?,
            canvas: FrameBuf::new(size, if grey { PixelFormat::Grey } else { PixelFormat::Rgb }),
            indices: Vec::new(),
            fps,
            time: Timestamp::ZERO,
            duration,
        })
    }

    fn next(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, DecodingError> {
        let Some(info) = self.decoder.next_frame_info()? else { return Ok(None) };
        let patch =
            Rect::new(info.left.into(), info.top.into(), info.width.into(), info.height.into());
        let (disposal, transparent, time) = (info.dispose, info.transparent, self.time);
        self.time = time.after(seconds_shown(info.delay, self.fps));
        self.indices.resize(patch.area(), 0);
        self.decoder.read_into_buffer(&mut self.indices)?;

        let palette = self.decoder.palette()?;
        let visible = patch.intersection(self.canvas.size().into());
        let rows = if visible.area() == 0 { 0..0 } else { visible.y..visible.bottom() };
        let channels = self.canvas.format().channels();
        let columns = visible.x * channels..visible.right() * channels;
        if disposal == DisposalMethod::Previous {
            copy(&self.canvas, frame);
        }
        for y in rows.clone() {
            let indices = &self.indices[(y - patch.y) * patch.width..][..visible.width];
            let row = &mut self.canvas.row_mut(y)[columns.clone()];
            match channels {
                1 => paint::<1>(indices, palette, transparent, row),
                _ => paint::<3>(indices, palette, transparent, row),
            }
        }
        match disposal {
            DisposalMethod::Previous => std::mem::swap(&mut self.canvas, frame),
            _ => copy(&self.canvas, frame),
        }
        if disposal == DisposalMethod::Background {
            rows.for_each(|y| self.canvas.row_mut(y)[columns.clone()].fill(0));
        }
        Ok(Some(time))
    }
}

impl Decoder for Gif {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        self.next(frame).map_err(|cause| explain(&self.path, cause))
    }

    fn geometry(&self) -> Geometry {
        Geometry { size: self.canvas.size(), pixel_aspect: self.pixel_aspect }
    }

    fn duration(&self) -> Option<f64> {
        Some(self.duration)
    }
}

/// Looks up a row of indices, keeping the first `N` bytes of each colour.
fn paint<const N: usize>(indices: &[u8], palette: &[u8], transparent: Option<u8>, row: &mut [u8]) {
    /// Masks are long runs of one index, so a block of this many is usually one look-up.
    const BLOCK: usize = 16;
    let colours = palette.as_chunks::<3>().0;
    let colour = |index: u8| {
        let rgb = colours.get(usize::from(index)).unwrap_or(&[0; 3]);
        (Some(index) != transparent).then(|| std::array::from_fn(|channel| rgb[channel]))
    };
    let one_by_one = |indices: &[u8], pixels: &mut [[u8; N]]| {
        for (&index, pixel) in indices.iter().zip(pixels) {
            *pixel = colour(index).unwrap_or(*pixel);
        }
    };
    let (blocks, rest) = indices.as_chunks::<BLOCK>();
    let (pixel_blocks, pixel_rest) = row.as_chunks_mut::<N>().0.as_chunks_mut::<BLOCK>();
    for (block, pixels) in blocks.iter().zip(pixel_blocks) {
        if *block != [block[0]; BLOCK] {
            one_by_one(block, pixels);
        } else if let Some(colour) = colour(block[0]) {
            *pixels = [colour; BLOCK];
        }
    }
    one_by_one(rest, pixel_rest);
}

fn copy(from: &FrameBuf, to: &mut FrameBuf) {
    to.reshape(from.size(), from.format());
    to.bytes_mut().copy_from_slice(from.bytes());
}

fn is_grey(palette: &[u8]) -> bool {
    palette.as_chunks::<3>().0.iter().all(|&[red, green, blue]| red == green && green == blue)
}

/// A delay is in hundredths of a second, and 0 means that the writer gave none.
fn seconds_shown(delay: u16, fps: f64) -> f64 {
    if delay == 0 { 1.0 / fps } else { f64::from(delay) / 100.0 }
}

fn explain(path: &Path, cause: DecodingError) -> Error {
    match cause {
        DecodingError::Io(cause) if cause.kind() != ErrorKind::UnexpectedEof => {
            Error::read(path, cause)
        }
        DecodingError::Io(_) | DecodingError::UnexpectedEof => {
            Error::truncated(path, "the GIF ends early")
        }
        cause => Error::decode(path, cause),
    }
}
