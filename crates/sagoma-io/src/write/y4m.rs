//! YUV4MPEG2, which has one steady rate: frames are repeated or left out to keep time.

use std::io::{self, Write};

use sagoma_core::{FrameBuf, PixelFormat, Timestamp};
use y4m::{Colorspace, Encoder, Ratio, VendorExtensionString};

/// The rate is taken from this many frames.
const OPENING_FRAMES: usize = 7;
/// Seconds of a gap that are filled with repeats. The rest of a longer one is cut out.
const LONGEST_GAP: f64 = 60.0;

type Sink = Box<dyn Write + Send>;

pub(super) struct Y4m {
    /// The sink and the frames that wait, until the rate is known.
    opening: Option<(Sink, Vec<(FrameBuf, Timestamp)>)>,
    steady: Option<Steady>,
    comment: Option<String>,
}

impl Y4m {
    /// The sink must not buffer, as the encoder never gives it back to be flushed.
    pub(super) fn new(sink: impl Write + Send + 'static, comment: Option<String>) -> Self {
        Self { opening: Some((Box::new(sink), Vec::new())), steady: None, comment }
    }

    pub(super) fn write(&mut self, frame: &FrameBuf, time: Timestamp) -> io::Result<()> {
        if let Some((_, frames)) = &mut self.opening {
            frames.push((frame.clone(), time));
            return if frames.len() == OPENING_FRAMES { self.start() } else { Ok(()) };
        }
        self.steady.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write(frame, time)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.start()
    }

    fn start(&mut self) -> io::Result<()> {
        let Some((sink, frames)) = self.opening.take() else { return Ok(()) };
        let Some((first, origin)) = frames.first() else { return Ok(()) };
        let times: Vec<_> = frames.iter().map(|(_, time)| *time).collect();
        let rate = rate(&times);
        let header = y4m::encode(first.size().width, first.size().height, rate);
        let header = if first.format() == PixelFormat::Grey {
            let range = VendorExtensionString::new(b"COLORRANGE=FULL".into()).map_err(plain)?;
            header.with_colorspace(Colorspace::Cmono).append_vendor_extension(range)
        } else {
            header.with_colorspace(Colorspace::C444)
        };
        let header = match self.comment.take() {
            Some(comment) => header.append_vendor_extension(
                VendorExtensionString::new(comment.into()).map_err(plain)?,
            ),
            None => header,
        };
        let steady = self.steady.insert(Steady {
            encoder: header.write_header(sink).map_err(plain)?,
            fps: rate.num as f64 / rate.den as f64,
            origin: *origin,
            slot: 0,
            planes: Default::default(),
        });
        frames.iter().try_for_each(|(frame, time)| steady.write(frame, *time))
    }
}

struct Steady {
    encoder: Encoder<Sink>,
    fps: f64,
    origin: Timestamp,
    /// The number of the next frame in the output.
    slot: i64,
    planes: [Vec<u8>; 3],
}

impl Steady {
    fn write(&mut self, frame: &FrameBuf, time: Timestamp) -> io::Result<()> {
        // A frame one slot off is only jitter.
        let late =
            ((time.seconds_since(self.origin) * self.fps).round() as i64).saturating_sub(self.slot);
        if late < -1 {
            return Ok(());
        }
        if late > 1 && self.slot > 0 {
            (0..late.min((LONGEST_GAP * self.fps) as i64)).try_for_each(|_| self.emit())?;
            self.slot = self.slot.saturating_add(late);
        }
        self.slot = self.slot.saturating_add(1);
        self.convert(frame);
        self.emit()
    }

    fn convert(&mut self, frame: &FrameBuf) {
        /// BT.601 at studio range, in 256ths: the offset, then red, green and blue.
        const MATRIX: [[i32; 4]; 3] =
            [[16, 66, 129, 25], [128, -38, -74, 112], [128, 112, -94, -18]];
        if frame.format() == PixelFormat::Grey {
            return frame.bytes().clone_into(&mut self.planes[0]);
        }
        for (plane, [offset, red, green, blue]) in self.planes.iter_mut().zip(MATRIX) {
            plane.clear();
            plane.extend(frame.bytes().as_chunks::<3>().0.iter().map(|pixel| {
                let [r, g, b] = pixel.map(i32::from);
                (offset + ((red * r + green * g + blue * b + 128) >> 8)) as u8
            }));
        }
    }

    fn emit(&mut self) -> io::Result<()> {
        let planes = self.planes.each_ref().map(Vec::as_slice);
        self.encoder.write_frame(&y4m::Frame::new(planes, None)).map_err(plain)
    }
}

/// The rate of these times, made a whole number or its NTSC neighbour where it is near one.
fn rate(times: &[Timestamp]) -> Ratio {
    let seconds = times[times.len() - 1].seconds_since(times[0]);
    let fps = if seconds > 0.0 { (times.len() - 1) as f64 / seconds } else { 25.0 };
    let (fps, whole) = (fps.clamp(0.001, 1000.0), fps.clamp(1.0, 1000.0).round());
    if (fps * 1.001 / whole - 1.0).abs() < 1e-4 {
        Ratio::new(whole as usize * 1000, 1001)
    } else if (fps / whole - 1.0).abs() < 0.005 {
        Ratio::new(whole as usize, 1)
    } else {
        Ratio::new((fps * 1000.0).round() as usize, 1000)
    }
}

fn plain(cause: y4m::Error) -> io::Error {
    match cause {
        y4m::Error::IoError(cause) => cause,
        cause => io::Error::other(cause),
    }
}
