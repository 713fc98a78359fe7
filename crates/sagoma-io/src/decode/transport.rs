//! The packets of MPEG-TS (ISO/IEC 13818-1).

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};

const SYNC: u8 = 0x47;
const PACKET: usize = 188;
/// Plain, with Blu-ray's time code, and with error correction.
const STRIDES: [usize; 3] = [PACKET, 192, 204];
/// Enough bytes to be sure where the packets start.
pub(super) const SAMPLE: usize = 1024;

/// The offset of the first packet, and the bytes from each to the next.
pub(super) fn alignment(bytes: &[u8]) -> Option<(usize, usize)> {
    let candidates = STRIDES.into_iter().flat_map(|stride| (0..stride).map(move |at| (at, stride)));
    let mut candidates = candidates.filter(|(at, stride)| at + 2 * stride < bytes.len());
    candidates.find(|&(at, stride)| bytes[at..].iter().step_by(stride).all(|&byte| byte == SYNC))
}

/// The bytes that the last packet lacks, given the end of a file.
pub(super) fn missing_bytes(tail: &[u8]) -> usize {
    let whole = |stride| tail.iter().rev().skip(stride - 1).step_by(stride).all(|&b| b == SYNC);
    let Some((at, stride)) = alignment(tail).filter(|_| !whole(PACKET)) else { return 0 };
    match (tail.len() - at) % stride {
        0 => 0,
        last => PACKET.saturating_sub(last),
    }
}

/// Whether one clock runs through the whole file, so that a search by time finds the right place.
/// It does not where recordings were joined.
pub(super) fn has_one_clock(file: File) -> io::Result<bool> {
    /// Bytes between samples: half a second from a usual camera.
    const STEP: u64 = 1 << 18;
    /// Ticks of 90 kHz from one sample to the next that reading through would keep as they are.
    const STEADY: std::ops::Range<i64> = -45_000..900_000;
    let (length, mut file) = (file.metadata()?.len(), BufReader::new(file));
    let (mut previous, mut bytes) = (None, Vec::new());
    let last = length.saturating_sub(STEP / 8);
    for offset in (0..last).step_by(STEP as usize).chain([last]) {
        file.seek(SeekFrom::Start(offset))?;
        bytes.clear();
        file.by_ref().take(STEP / 8).read_to_end(&mut bytes)?;
        let Some((at, stride)) = alignment(&bytes[..bytes.len().min(SAMPLE)]) else {
            return Ok(false);
        };
        for time in bytes[at..].chunks(stride).filter_map(video_timestamp) {
            if previous.replace(time).is_some_and(|previous| !STEADY.contains(&(time - previous))) {
                return Ok(false);
            }
        }
    }
    Ok(previous.is_some())
}

/// The presentation time, if the packet starts a frame of video.
fn video_timestamp(packet: &[u8]) -> Option<i64> {
    let &[SYNC, start, _, control, adaptation, ..] = packet else { return None };
    let payload = if control & 0x20 == 0 { 4 } else { 5 + usize::from(adaptation) };
    let &[0, 0, 1, 0xE0..=0xEF, _, _, _, 0x80..=0xFF, _, a, b, c, d, e, ..] =
        packet.get(payload..)?
    else {
        return None;
    };
    let [a, b, c, d, e] = [a, b, c, d, e].map(i64::from);
    (start & 0x40 != 0).then_some((a >> 1 & 7) << 30 | b << 22 | (c >> 1) << 15 | d << 7 | e >> 1)
}
