//! Animated GIF. Grey is stored exactly. Of colour, each frame stores only what has changed.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use color_quant::NeuQuant;
use gif::{DisposalMethod, Encoder, Extension, Repeat};
use sagoma_core::{FrameBuf, PixelFormat, Timestamp};

/// A pixel is drawn again once a channel has moved this far, which sensor noise seldom does.
const TOLERANCE: u8 = 14;
/// The palette index that leaves a pixel as it was.
const UNCHANGED: u8 = 255;
/// The quantiser learns from this many pixels: fewer give a poor palette, and more only cost time.
const SAMPLES: usize = 8000;
/// Hundredths of a second for which a GIF of one frame shows it.
const LONE_DELAY: u16 = 4;
/// Browsers and ffmpeg show a frame whose delay is shorter than this for a tenth of a second.
const SHORTEST_DELAY: i64 = 2;

pub(super) struct Gif {
    encoder: Encoder<BufWriter<File>>,
    /// Each pixel's true colour when it was last drawn.
    drawn: Vec<[u8; 3]>,
    /// The latest frame and its time in hundredths. Its delay is known only at the next.
    waiting: Option<(gif::Frame<'static>, i64)>,
    delay: u16,
}

impl Gif {
    pub(super) fn new(
        file: BufWriter<File>,
        first: &FrameBuf,
        comment: Option<String>,
    ) -> io::Result<Self> {
        let greys: Vec<u8> = (0..=255).flat_map(|level| [level; 3]).collect();
        let (width, height) = (first.size().width as u16, first.size().height as u16);
        let mut encoder = Encoder::new(file, width, height, &greys).map_err(io::Error::other)?;
        encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
        if let Some(comment) = comment {
            let written =
                encoder.write_raw_extension(Extension::Comment.into(), &[comment.as_bytes()]);
            written.map_err(io::Error::other)?;
        }
        Ok(Self { encoder, drawn: Vec::new(), waiting: None, delay: LONE_DELAY })
    }

    pub(super) fn write(&mut self, frame: &FrameBuf, time: Timestamp) -> io::Result<()> {
        let mut hundredths = (time.seconds() * 100.0).round() as i64;
        if let Some((_, since)) = self.waiting {
            if hundredths <= since {
                return Ok(());
            }
            hundredths = hundredths.max(since.saturating_add(SHORTEST_DELAY));
            self.delay = hundredths.saturating_sub(since).try_into().unwrap_or(u16::MAX);
            self.flush()?;
        }
        let mut next = match frame.format() {
            PixelFormat::Grey => {
                gif::Frame { buffer: frame.bytes().to_vec().into(), ..Default::default() }
            }
            _ => self.changes(frame.bytes().as_chunks().0),
        };
        (next.width, next.height) = (frame.size().width as u16, frame.size().height as u16);
        next.dispose = DisposalMethod::Keep;
        self.waiting = Some((next, hundredths));
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        self.encoder.into_inner().map_err(io::Error::other)?.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        let Some((frame, _)) = self.waiting.take() else { return Ok(()) };
        self.encoder
            .write_frame(&gif::Frame { delay: self.delay, ..frame })
            .map_err(io::Error::other)
    }

    fn changes(&mut self, pixels: &[[u8; 3]]) -> gif::Frame<'static> {
        let moved = |at: &usize| {
            self.drawn
                .get(*at)
                .is_none_or(|old| (0..3).any(|c| old[c].abs_diff(pixels[*at][c]) > TOLERANCE))
        };
        let changed: Vec<usize> = (0..pixels.len()).filter(moved).collect();
        self.drawn.resize(pixels.len(), [0; 3]);
        let (mut indices, mut palette) = (vec![UNCHANGED; pixels.len()], vec![0; 3 * 256]);
        if !changed.is_empty() {
            let rgba = |at: usize| [pixels[at][0], pixels[at][1], pixels[at][2], u8::MAX];
            let samples: Vec<u8> =
                (0..SAMPLES).flat_map(|n| rgba(changed[n * changed.len() / SAMPLES])).collect();
            let quantiser = NeuQuant::new(1, UNCHANGED.into(), &samples);
            palette[..3 * usize::from(UNCHANGED)].copy_from_slice(&quantiser.color_map_rgb());
            for &at in &changed {
                (indices[at], self.drawn[at]) = (quantiser.index_of(&rgba(at)) as u8, pixels[at]);
            }
        }
        gif::Frame {
            buffer: indices.into(),
            palette: Some(palette),
            transparent: Some(UNCHANGED),
            ..Default::default()
        }
    }
}
