//! YUV4MPEG2, from a file or a pipe.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use fearless_simd::dispatch;
use sagoma_core::{FrameBuf, InstructionSet, PixelFormat, Timestamp};

use super::decoder::{Decoder, claimed_size, first_frame};
use super::levels::Levels;
use crate::geometry::Geometry;
use crate::{Error, ReadSettings};

/// The longest header of a stream or of a frame.
const LONGEST_HEADER: u64 = 4096;
/// The header of a frame that has no parameters.
const FRAME: &[u8; 6] = b"FRAME\n";

/// BT.601 in 4096ths: black, then the gains of luma, V in red, U and V in green, and U in blue.
const STUDIO_RANGE: [i32; 6] = [16, 4769, 6537, 1605, 3330, 8263];
const FULL_RANGE: [i32; 6] = [0, 4096, 5743, 1410, 2925, 7258];

/// How the samples of a frame are laid out.
#[derive(Clone, Copy)]
struct Layout {
    /// 1 for grey, 3 for colour and 4 with alpha.
    planes: usize,
    /// Pixels across and down that share a sample of colour.
    subsampling: (usize, usize),
    depth: usize,
}

impl Layout {
    fn parse(name: &str) -> Option<Self> {
        let (planes, subsampling, rest) = match name.split_at_checked(3)? {
            ("mon", rest) => (1, (1, 1), rest.strip_prefix('o')?),
            ("444", "alpha") => (4, (1, 1), ""),
            ("444", rest) => (3, (1, 1), rest),
            ("422", rest) => (3, (2, 1), rest),
            ("420", "jpeg" | "paldv" | "mpeg2") => (3, (2, 2), ""),
            ("420", rest) => (3, (2, 2), rest),
            ("411", "") => (3, (4, 1), ""),
            _ => return None,
        };
        let depth = if rest.is_empty() { 8 } else { rest.trim_start_matches('p').parse().ok()? };
        (8..=16).contains(&depth).then_some(Self { planes, subsampling, depth })
    }
}

pub(crate) struct Y4m<R> {
    path: PathBuf,
    reader: R,
    geometry: Geometry,
    layout: Layout,
    matrix: [i32; 6],
    fps: f64,
    next: usize,
    duration: Option<f64>,
    samples: Vec<u8>,
    levels: Levels,
    /// One row of Y, U and V, at 8 bits and full width.
    rows: [Vec<u8>; 3],
}

impl Y4m<BufReader<File>> {
    /// Opens a file at the start of the part to read.
    pub(super) fn open(path: &Path, settings: &ReadSettings) -> Result<Self, Error> {
        let unreadable = |cause| Error::read(path, cause);
        let file = File::open(path).map_err(unreadable)?;
        let length = file.metadata().map_err(unreadable)?.len();
        let mut y4m = Self::new(path, BufReader::new(file), settings.fps)?;
        let header = y4m.reader.stream_position().map_err(unreadable)?;
        let stride = (FRAME.len() + y4m.frame_bytes()) as u64;
        let frames = length.saturating_sub(header) / stride;
        y4m.duration = Some(frames as f64 / y4m.fps);

        // Frames with parameters of their own have no fixed stride, and are read through.
        let first = (first_frame(settings, y4m.fps) as u64).min(frames.saturating_sub(1));
        let mut starts_frame = |index| {
            let mut found = [0; FRAME.len()];
            y4m.reader.seek(SeekFrom::Start(header + index * stride)).is_ok()
                && y4m.reader.read_exact(&mut found).is_ok()
                && found == *FRAME
        };
        let first = if starts_frame(0) && starts_frame(first) { first } else { 0 };
        y4m.reader.seek(SeekFrom::Start(header + first * stride)).map_err(unreadable)?;
        y4m.next = first as usize;
        Ok(y4m)
    }
}

impl<R: BufRead> Y4m<R> {
    pub(crate) fn new(path: &Path, mut reader: R, default_fps: f64) -> Result<Self, Error> {
        let header = read_header(path, &mut reader)?.unwrap_or_default();
        let header = String::from_utf8_lossy(&header);
        let tag = |tag| header.split_whitespace().skip(1).find_map(|f| f.strip_prefix(tag));
        let side = |name| tag(name).and_then(|side| side.parse().ok()).ok_or(malformed(path));
        let ratio = |name| {
            let (above, below) = tag(name)?.split_once(':')?;
            let ratio =
                f64::from(above.parse::<u32>().ok()?) / f64::from(below.parse::<u32>().ok()?);
            ratio.is_normal().then_some(ratio)
        };
        let size = claimed_size(path, side('W')?, side('H')?)?;
        let space = tag('C').unwrap_or("420");
        let layout = Layout::parse(space)
            .ok_or_else(|| Error::decode(path, format!("{space:?} is no colour space of Y4M")))?;
        Ok(Self {
            path: path.into(),
            reader,
            geometry: Geometry { size, pixel_aspect: ratio('A') },
            layout,
            matrix: if header.contains("XCOLORRANGE=FULL") { FULL_RANGE } else { STUDIO_RANGE },
            fps: ratio('F').unwrap_or(default_fps),
            next: 0,
            duration: None,
            samples: Vec::new(),
            levels: Levels::default(),
            rows: std::array::from_fn(|_| vec![0; size.width.next_multiple_of(4)]),
        })
    }

    /// The bytes in a row, and the rows, of the luma plane and of each of the others.
    fn planes(&self) -> [(usize, usize); 2] {
        let (size, sample) = (self.geometry.size, self.layout.depth.div_ceil(8));
        [(1, 1), self.layout.subsampling].map(|(across, down)| {
            (size.width.div_ceil(across) * sample, size.height.div_ceil(down))
        })
    }

    fn frame_bytes(&self) -> usize {
        let [luma, other] = self.planes().map(|(stride, rows)| stride * rows);
        luma + (self.layout.planes - 1) * other
    }

    fn convert(&mut self, frame: &mut FrameBuf) {
        let Layout { planes, subsampling: (across, down), depth } = self.layout;
        if planes == 1 {
            frame.reshape(self.geometry.size, PixelFormat::Grey);
            return match depth {
                8 => frame.bytes_mut().copy_from_slice(&self.samples),
                _ => self.levels.reduce_bytes(&self.samples, depth, 16 - depth, frame.bytes_mut()),
            };
        }
        frame.reshape(self.geometry.size, PixelFormat::Rgb);
        let [(luma_stride, height), (chroma_stride, chroma_rows)] = self.planes();
        let (luma_plane, chroma) = self.samples.split_at(luma_stride * height);
        let (u_plane, v_plane) = chroma.split_at(chroma_stride * chroma_rows);
        let [luma, u, v] = &mut self.rows;
        dispatch!(InstructionSet::preferred().level(), _simd => for y in 0..height {
            unpack(&luma_plane[y * luma_stride..][..luma_stride], depth, 1, luma);
            for (plane, row) in [(u_plane, &mut *u), (v_plane, &mut *v)] {
                unpack(&plane[y / down * chroma_stride..][..chroma_stride], depth, across, row);
            }
            to_rgb([luma, u, v], self.matrix, frame.row_mut(y));
        });
    }
}

impl<R: BufRead + Send> Decoder for Y4m<R> {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        let Some(header) = read_header(&self.path, &mut self.reader)? else { return Ok(None) };
        if !header.starts_with(b"FRAME") {
            return Err(malformed(&self.path));
        }
        // The buffer grows with what is there, not with what the header claims.
        let bytes = self.frame_bytes();
        self.samples.clear();
        let read = self.reader.by_ref().take(bytes as u64).read_to_end(&mut self.samples);
        if read.map_err(|cause| Error::read(&self.path, cause))? < bytes {
            return Err(ends_early(&self.path));
        }
        self.convert(frame);
        self.next += 1;
        Ok(Some(Timestamp::of_frame(self.next - 1, self.fps)))
    }

    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn duration(&self) -> Option<f64> {
        self.duration
    }
}

/// The next line, or `None` at the end of the stream.
fn read_header(path: &Path, reader: &mut impl BufRead) -> Result<Option<Vec<u8>>, Error> {
    let mut line = Vec::new();
    let read = reader.take(LONGEST_HEADER).read_until(b'\n', &mut line);
    match (read.map_err(|cause| Error::read(path, cause))? as u64, line.last()) {
        (_, None) => Ok(None),
        (_, Some(b'\n')) => Ok(Some(line)),
        (LONGEST_HEADER, _) => Err(malformed(path)),
        _ => Err(ends_early(path)),
    }
}

fn malformed(path: &Path) -> Error {
    Error::decode(path, "a Y4M header is malformed")
}

fn ends_early(path: &Path) -> Error {
    Error::truncated(path, "the Y4M stream ends early")
}

/// Keeps the top 8 bits of each sample, and writes it `repeats` times.
#[inline(always)]
fn unpack(samples: &[u8], depth: usize, repeats: usize, row: &mut [u8]) {
    match (depth, repeats) {
        (8, 1) => row[..samples.len()].copy_from_slice(samples),
        (8, 4) => row.as_chunks_mut().0.iter_mut().zip(samples).for_each(|(out, &s)| *out = [s; 4]),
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
