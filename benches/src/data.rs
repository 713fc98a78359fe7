//! Real inputs, from the folder that `SAGOMA_DATA` names.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ndarray::{Array3, Array4, ArrayView4, Axis};
use rayon::prelude::*;
use sagoma_core::{Frame, FrameBuf, Mask, PixelFormat, Size, Timed};
use sagoma_io::{Clip, Dataset, ReadSettings};

/// A path inside the data folder.
pub fn path(name: &str) -> Result<PathBuf> {
    let root = std::env::var_os("SAGOMA_DATA").context("SAGOMA_DATA must name the data folder")?;
    Ok(PathBuf::from(root).join(name))
}

/// An ffmpeg command that reads CDnet's `busStation` at `size`, from when its people arrive.
pub fn bus_station(size: Size, count: usize) -> Result<Command> {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-nostdin", "-start_number", "300", "-i"]);
    ffmpeg.arg(path("cdnet/busStation/input/in%06d.jpg")?);
    ffmpeg.args(["-frames:v", &count.to_string(), "-s", &size.to_string()]);
    Ok(ffmpeg)
}

/// Up to 951 frames of [`bus_station`], by frame, row, column and RGB channel.
pub fn footage(size: Size, count: usize) -> Result<Array4<u8>> {
    let mut ffmpeg = bus_station(size, count)?;
    let output = ffmpeg.args(["-f", "rawvideo", "-pix_fmt", "rgb24", "-"]).output();
    let output = output.context("cannot run ffmpeg")?;
    ensure!(output.status.success(), "ffmpeg: {}", String::from_utf8_lossy(&output.stderr));
    Ok(Array4::from_shape_vec((count, size.height, size.width, 3), output.stdout)?)
}

/// [`footage`] with rendered traffic: six lanes of textured boxes that cover a third of the frame.
pub fn traffic(size: Size, count: usize) -> Result<Array4<u8>> {
    const LANES: usize = 6;
    let mut footage = footage(size, count)?;
    let texture = footage.index_axis(Axis(0), 0).to_owned();
    let (height, pitch) = (size.height / (LANES + 3), size.width / 4);
    for ((index, y, x, channel), level) in footage.indexed_iter_mut() {
        let Some(lane) = (y / height).checked_sub(3) else { continue };
        let along = x + lane * pitch / 3 + index * (lane + 3) * size.width / 500;
        if along % pitch < pitch / 2 {
            let paint = (along / pitch * 5 + lane) * (37 + 46 * channel) % 128;
            *level = texture[[y, along % pitch, channel]] / 2 + paint as u8;
        }
    }
    Ok(footage)
}

/// Views of the frames of [`footage`].
pub fn frames(footage: ArrayView4<'_, u8>) -> Result<Vec<Frame<'_>>> {
    let (_, height, width, channels) = footage.dim();
    let bytes = footage.to_slice().context("the footage is not contiguous")?;
    let frame = |bytes| Ok(Frame::new(bytes, Size::new(width, height), PixelFormat::Rgb)?);
    bytes.chunks(height * width * channels).map(frame).collect()
}

/// Masks of one size as bytes of 0 and 255, by mask, row and column.
pub fn mask_bytes(masks: &[Mask]) -> Array3<u8> {
    let size = masks.first().map(Mask::size).unwrap_or_default();
    let byte = |(index, y, x): (usize, _, _)| u8::from(masks[index].get(x, y)) * u8::MAX;
    Array3::from_shape_fn((masks.len(), size.height, size.width), byte)
}

/// One clip of silhouettes.
pub struct MaskClip {
    /// The index of its action.
    pub action: usize,
    /// Its frames.
    pub masks: Vec<Timed<Mask>>,
}

/// The 93 clips of `weizmann-masks`, at 180x144.
pub fn weizmann_masks() -> Result<Vec<MaskClip>> {
    let entries = Dataset::open(path("weizmann-masks")?)?.entries;
    let mut actions = Vec::from_iter(entries.iter().map(|entry| &entry.action));
    actions.sort();
    actions.dedup();
    let clips = entries.par_iter().map(|entry| {
        let mut clip = Clip::open(&entry.path, &ReadSettings::default())?;
        let (mut frame, mut masks) = (FrameBuf::default(), Vec::new());
        while let Some(time) = clip.read(&mut frame)? {
            masks.push(Timed { time, value: Mask::from_frame(&frame.view(), 127) });
        }
        Ok(MaskClip { action: actions.partition_point(|&action| *action < entry.action), masks })
    });
    clips.collect()
}
