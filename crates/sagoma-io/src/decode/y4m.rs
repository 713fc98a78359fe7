//! YUV4MPEG2, from a file or a pipe.

use std::io::{self, BufRead, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;
use sagoma_core::{FrameBuf, InstructionSet, PixelFormat, Size, Timestamp};
use y4m::Colorspace;

use super::{Decoder, claimed_size};
use crate::Error;

/// The longest header that the `y4m` crate takes.
const LONGEST_HEADER: u64 = 1024;

/// BT.601 in 4096ths: black, then the gains of luma, V in red, U and V in green, and U in blue.
const STUDIO_RANGE: [i32; 6] = [16, 4769, 6537, 1605, 3330, 8263];
const FULL_RANGE: [i32; 6] = [0, 4096, 5743, 1410, 2925, 7258];

pub(crate) struct Y4m {
    path: PathBuf,
    decoder: y4m::Decoder<Box<dyn Read + Send>>,
    bytes_read: Arc<AtomicU64>,
    size: Size,
    matrix: [i32; 6],
    fps: f64,
    next: usize,
    /// One row of Y, U and V, at 8 bits and full width.
    rows: [Vec<u8>; 3],
}

impl Y4m {
    pub(crate) const MAGIC: &[u8] = b"YUV4MPEG2";

    pub(crate) fn new(
        path: &Path,
        mut reader: impl BufRead + Send + 'static,
        default_fps: f64,
    ) -> Result<Self, Error> {
        // The decoder multiplies and allocates whatever sides the header claims.
        let mut header = Vec::new();
        let line = reader.by_ref().take(LONGEST_HEADER).read_until(b'\n', &mut header);
        line.map_err(|cause| Error::read(path, cause))?;
        let text = String::from_utf8_lossy(&header);
        let side = |tag| {
            let sides = text.split_whitespace().filter_map(|f| f.strip_prefix(tag)?.parse().ok());
            sides.max().unwrap_or(1)
        };
        claimed_size(path, side('W'), side('H'))?;
        let matrix = if text.contains("XCOLORRANGE=FULL") { FULL_RANGE } else { STUDIO_RANGE };

        let bytes_read = Arc::default();
        let reader =
            Counted { reader: Cursor::new(header).chain(reader), bytes: Arc::clone(&bytes_read) };
        let decoder = y4m::decode(Box::new(reader) as _).map_err(|cause| explain(path, cause))?;
        let size = Size::new(decoder.get_width(), decoder.get_height());
        let rate = decoder.get_framerate();
        let fps = rate.num as f64 / rate.den as f64;
        Ok(Self {
            path: path.into(),
            decoder,
            bytes_read,
            size,
            matrix,
            fps: if fps.is_normal() { fps } else { default_fps },
            next: 0,
            rows: std::array::from_fn(|_| vec![0; size.width.next_multiple_of(2)]),
        })
    }
}

impl Decoder for Y4m {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        use Colorspace::*;
        let (space, before) = (self.decoder.get_colorspace(), self.bytes_read.load(Relaxed));
        let planes = match self.decoder.read_frame() {
            Err(y4m::Error::EOF) if self.bytes_read.load(Relaxed) == before => return Ok(None),
            result => result.map_err(|cause| explain(&self.path, cause))?,
        };
        let (format, across, down) = match space {
            Cmono | Cmono12 => (PixelFormat::Grey, 1, 1),
            C444 | C444p10 | C444p12 => (PixelFormat::Rgb, 1, 1),
            C422 | C422p10 | C422p12 => (PixelFormat::Rgb, 2, 1),
            _ => (PixelFormat::Rgb, 2, 2),
        };
        frame.reshape(self.size, format);
        let (width, depth) = (self.size.width, space.get_bit_depth());
        let luma_stride = width * space.get_bytes_per_sample();
        let chroma_stride = width.div_ceil(across) * space.get_bytes_per_sample();
        let [luma, u, v] = &mut self.rows;
        dispatch!(InstructionSet::preferred().level(), _simd => for y in 0..self.size.height {
            let samples = &planes.get_y_plane()[y * luma_stride..][..luma_stride];
            if format == PixelFormat::Grey {
                unpack(samples, depth, 1, frame.row_mut(y));
                continue;
            }
            unpack(samples, depth, 1, luma);
            for (plane, row) in [(planes.get_u_plane(), &mut *u), (planes.get_v_plane(), &mut *v)] {
                unpack(&plane[y / down * chroma_stride..][..chroma_stride], depth, across, row);
            }
            to_rgb([luma, u, v], self.matrix, frame.row_mut(y));
        });
        self.next += 1;
        Ok(Some(Timestamp::of_frame(self.next - 1, self.fps)))
    }

    fn original_size(&self) -> Size {
        self.size
    }

    fn duration(&self) -> Option<f64> {
        let share_read =
            self.bytes_read.load(Relaxed) as f64 / self.path.metadata().ok()?.len() as f64;
        Some(self.next as f64 / self.fps / share_read)
    }
}

/// Keeps the top 8 bits of each sample, and writes it `repeats` times.
#[inline(always)]
fn unpack(samples: &[u8], depth: usize, repeats: usize, row: &mut [u8]) {
    match (depth, repeats) {
        (8, 1) => row[..samples.len()].copy_from_slice(samples),
        (8, _) => row.as_chunks_mut().0.iter_mut().zip(samples).for_each(|(out, &s)| *out = [s; 2]),
        _ => {
            for (out, &sample) in row.chunks_mut(repeats).zip(samples.as_chunks().0) {
                out.fill((u16::from_le_bytes(sample) >> (depth - 8)) as u8);
            }
        }
    }
}

#[inline(always)]
fn to_rgb([luma, u, v]: [&[u8]; 3], matrix: [i32; 6], row: &mut [u8]) {
    let [black, gain, v_red, u_green, v_green, u_blue] = matrix;
    for (((pixel, &luma), &u), &v) in row.as_chunks_mut().0.iter_mut().zip(luma).zip(u).zip(v) {
        let luma = (i32::from(luma) - black) * gain + 2048;
        let (u, v) = (i32::from(u) - 128, i32::from(v) - 128);
        let byte = |level: i32| (level >> 12).clamp(0, 255) as u8;
        let green = luma - u_green * u - v_green * v;
        *pixel = [byte(luma + v_red * v), byte(green), byte(luma + u_blue * u)];
    }
}

fn explain(path: &Path, cause: y4m::Error) -> Error {
    match cause {
        y4m::Error::EOF => Error::truncated(path, "the Y4M stream ends early"),
        y4m::Error::IoError(cause) => Error::read(path, cause),
        y4m::Error::UnknownColorspace => Error::decode(
            path,
            "its Y4M colour space is not mono, 420, 422 or 444 of up to 12 bits",
        ),
        _ => Error::decode(path, "a Y4M header is malformed"),
    }
}

/// Counts bytes, because the decoder reports a clean end and a cut frame alike.
struct Counted<R> {
    reader: R,
    bytes: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.bytes.fetch_add(count as u64, Relaxed);
        Ok(count)
    }
}
