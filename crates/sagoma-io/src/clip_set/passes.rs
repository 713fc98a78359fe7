//! One pass through a long file, shared by the readers of its parts.

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use sagoma_core::{FrameBuf, Timestamp};

use crate::decode::{self, Decoded, Decoder, Format, read_head};
use crate::geometry::Geometry;
use crate::{Error, ReadSettings, lock};

/// The latest frames are kept for readers that lag or overlap: 13 seconds at the working size.
const KEPT_BYTES: usize = 128 << 20;
/// The passes that stay open for parts yet to be asked for.
const OPEN_PASSES: usize = 2;
/// A gap between parts is decoded through up to this many seconds. A seek costs a process, and
/// the frames since a key frame, of which encoders by default make one in ten seconds.
const LONGEST_GAP: f64 = 15.0;

#[derive(Default)]
pub(super) struct Passes {
    pub(super) readers: usize,
    /// The one last used is at the back.
    open: Mutex<VecDeque<(PathBuf, Arc<Mutex<Pass>>)>>,
}

struct Pass {
    /// What the decoder is opened with.
    settings: ReadSettings,
    decoder: Option<Box<dyn Decoder>>,
    /// Every frame from `from` on that has been decoded.
    kept: VecDeque<Decoded>,
    from: Timestamp,
    bytes: usize,
    /// The latest time that a reader will want.
    reach: Timestamp,
    failed: bool,
}

impl Passes {
    /// A reader for a part of a file, unless any part of it can be reached at no cost.
    pub(super) fn open(&self, path: &Path, settings: &ReadSettings) -> Option<Box<dyn Decoder>> {
        let format = Format::of(&File::open(path).and_then(read_head).ok()?);
        if format == Format::Y4m {
            return None;
        }
        let (span, threads) = (settings.span(), settings.threads * self.readers.max(1));
        let whole = ReadSettings { threads, ..settings.whole() };
        let serves = |(file, pass): &(PathBuf, Arc<Mutex<Pass>>)| {
            file == path && {
                let pass = lock(pass);
                let near = !format.seeks() || span.start <= pass.reach.after(LONGEST_GAP);
                !pass.failed && pass.settings.whole() == whole && pass.from <= span.start && near
            }
        };
        let mut open = lock(&self.open);
        let found = open.iter().position(serves).and_then(|at| open.remove(at));
        let pass = found.map_or_else(|| Pass::new(whole.clone(), span.start), |(_, pass)| pass);
        open.push_back((path.into(), Arc::clone(&pass)));
        if open.len() > OPEN_PASSES {
            open.pop_front();
        }
        drop(open);
        let mut shared = lock(&pass);
        shared.reach = shared.reach.max(span.end);
        drop(shared);
        let (path, settings, next) = (path.into(), settings.clone(), span.start);
        let (geometry, own, duration) = Default::default();
        Some(Box::new(Reader { path, settings, pass, next, geometry, own, duration }))
    }
}

impl Pass {
    /// A pass that starts a little before `start`, for a reader that comes out of turn.
    fn new(settings: ReadSettings, start: Timestamp) -> Arc<Mutex<Self>> {
        let start = start.after(-LONGEST_GAP / 3.0);
        let settings = ReadSettings { start: Some(start.seconds().max(0.0)), ..settings };
        let (from, kept) = (settings.span().start, VecDeque::new());
        let pass =
            Self { settings, decoder: None, kept, from, bytes: 0, reach: from, failed: false };
        Arc::new(Mutex::new(pass))
    }

    /// The first frame at or after `time`, which is not before `from`.
    fn frame_at(&mut self, path: &Path, time: Timestamp) -> Result<Option<&Decoded>, Error> {
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            none => none.insert(decode::open(path, &self.settings)?),
        };
        while self.kept.back().is_none_or(|latest| latest.time < time) {
            let mut pixels = FrameBuf::default();
            while self.bytes > KEPT_BYTES
                && let Some(oldest) = self.kept.pop_front()
            {
                (self.from, pixels) = (self.from.max(after(oldest.time)), oldest.pixels);
                self.bytes -= pixels.bytes().len();
            }
            let Some(time) = decoder.decode(&mut pixels)? else { return Ok(None) };
            self.bytes += pixels.bytes().len();
            self.kept.push_back(Decoded { pixels, time, geometry: decoder.geometry() });
        }
        Ok(self.kept.get(self.kept.partition_point(|frame| frame.time < time)))
    }
}

struct Reader {
    path: PathBuf,
    settings: ReadSettings,
    pass: Arc<Mutex<Pass>>,
    /// No frame before this is wanted any more.
    next: Timestamp,
    geometry: Geometry,
    duration: Option<f64>,
    /// For a reader that the pass has left behind, or has failed.
    own: Option<Box<dyn Decoder>>,
}

impl Decoder for Reader {
    fn decode(&mut self, frame: &mut FrameBuf) -> Result<Option<Timestamp>, Error> {
        let own = match &mut self.own {
            Some(own) => own,
            none => {
                let mut pass = lock(&self.pass);
                if !pass.failed && pass.from <= self.next {
                    match pass.frame_at(&self.path, self.next) {
                        Ok(None) => return Ok(None),
                        Ok(Some(&Decoded { ref pixels, time, geometry })) => {
                            pixels.view().convert_into(pixels.format(), frame);
                            (self.next, self.geometry) = (after(time), geometry);
                            self.duration = pass.decoder.as_ref().and_then(|d| d.duration());
                            return Ok(Some(time));
                        }
                        // Each reader meets the error again, if it lies in its own part.
                        Err(_) => pass.failed = true,
                    }
                }
                drop(pass);
                let start = Some(self.next.seconds().max(0.0));
                none.insert(decode::open(
                    &self.path,
                    &ReadSettings { start, ..self.settings.clone() },
                )?)
            }
        };
        loop {
            match own.decode(frame)? {
                Some(time) if time < self.next => {}
                time => {
                    (self.geometry, self.duration) = (own.geometry(), own.duration());
                    return Ok(time);
                }
            }
        }
    }

    fn geometry(&self) -> Geometry {
        self.geometry
    }

    fn duration(&self) -> Option<f64> {
        self.duration
    }
}

/// The earliest time that is later than `time`.
fn after(time: Timestamp) -> Timestamp {
    Timestamp::from_nanos(time.nanos().saturating_add(1))
}
