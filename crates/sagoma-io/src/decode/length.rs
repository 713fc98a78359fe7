//! Whether a file is as long as its container states. ffmpeg reads a cut file without failing.

use std::io::{Read, Seek};
use std::path::Path;

use super::format::{Format, find, read_head};
use super::mp4::{self, bytes_at};
use super::transport;
use crate::Error;

/// What is known of a file's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    /// It is where the container says.
    Whole,
    /// The container does not say.
    Unstated,
}

/// Checks a file of `length` bytes, of which `file` need hold only the first.
pub(super) fn check(
    path: &Path,
    format: Format,
    file: &mut (impl Read + Seek),
    length: u64,
) -> Result<End, Error> {
    let stated = match format {
        Format::Mp4 => mp4::stated_length(file, length),
        Format::Avi => riff(file),
        Format::Matroska => matroska(file),
        Format::Asf => asf(file),
        Format::Flv => flv(file),
        Format::Transport => last_packet(file, length),
        _ => None,
    };
    match stated {
        Some(stated) if stated > length => {
            Err(Error::truncated(path, format!("it has {length} bytes of at least {stated}")))
        }
        Some(_) => Ok(End::Whole),
        None => Ok(End::Unstated),
    }
}

/// A large AVI is several RIFF chunks. One written to a pipe has no size.
fn riff(file: &mut (impl Read + Seek)) -> Option<u64> {
    let mut end = 0_u64;
    while bytes_at(file, end.next_multiple_of(2)) == Some(*b"RIFF") {
        let start = end.next_multiple_of(2);
        let size = u32::from_le_bytes(bytes_at(file, start + 4)?);
        end = start + 8 + u64::from(Some(size).filter(|size| (1..u32::MAX).contains(size))?);
    }
    Some(end)
}

/// The segment has a size, or else, if it was written live, each of its clusters may.
fn matroska(file: &mut (impl Read + Seek)) -> Option<u64> {
    let (_, header_end) = element(file, 0)?;
    let (mut at, None) = element(file, header_end?)? else {
        return element(file, header_end?)?.1;
    };
    // Only elements of the top level have ids of four bytes.
    while let Some([0x10..=0x1F | 0xEC]) = bytes_at(file, at) {
        at = element(file, at)?.1?;
    }
    Some(at)
}

/// Where the contents of an EBML element start, and where they end if it says.
fn element(file: &mut (impl Read + Seek), at: u64) -> Option<(u64, Option<u64>)> {
    let mut width = |at| {
        let [first] = bytes_at(file, at)?;
        (first != 0).then(|| u64::from(first.leading_zeros()) + 1)
    };
    let size_at = at + width(at)?;
    let contents = size_at + width(size_at)?;
    let mut size = 0;
    for at in size_at..contents {
        size = size << 8 | u64::from(bytes_at::<1>(file, at)?[0]);
    }
    let unknown = (1 << (7 * (contents - size_at))) - 1;
    Some((contents, (size & unknown != unknown).then(|| contents + (size & unknown))))
}

/// The header object, then the data object. One that is broadcast counts no packets.
fn asf(file: &mut (impl Read + Seek)) -> Option<u64> {
    const EMPTY_DATA: u64 = 50;
    let header = u64::from_le_bytes(bytes_at(file, 16)?);
    let data = u64::from_le_bytes(bytes_at(file, header.checked_add(16)?)?);
    header.checked_add(data).filter(|_| data > EMPTY_DATA)
}

/// A number in the metadata, which is 0 in a stream.
fn flv(file: &mut (impl Read + Seek)) -> Option<u64> {
    const KEY: &[u8] = b"\0\x08filesize\0";
    let head = file.rewind().and_then(|()| read_head(&mut *file)).ok()?;
    let size = f64::from_be_bytes(*head[find(&head, KEY)? + KEY.len()..].first_chunk()?);
    (size >= 1.0).then_some(size as u64)
}

/// MPEG-TS states no length, but its packets have one.
fn last_packet(file: &mut (impl Read + Seek), length: u64) -> Option<u64> {
    let tail: [u8; transport::SAMPLE] =
        bytes_at(file, length.checked_sub(transport::SAMPLE as u64)?)?;
    Some(length + transport::missing_bytes(&tail) as u64).filter(|&stated| stated > length)
}
