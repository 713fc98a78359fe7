//! The boxes of MP4 and QuickTime files (ISO/IEC 14496-12).

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

/// The `N` bytes at an offset, if they are there.
pub(super) fn bytes_at<const N: usize>(file: &mut (impl Read + Seek), at: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(at)).and_then(|_| file.read_exact(&mut bytes)).ok().map(|()| bytes)
}

/// A box's type, and where its contents lie. They may reach past the end of a cut file.
pub(super) type Atom = ([u8; 4], Range<u64>);

/// The boxes in a part of the file, up to the first bytes that are not one.
pub(super) fn atoms(
    file: &mut (impl Read + Seek),
    within: Range<u64>,
) -> impl Iterator<Item = Atom> {
    let mut at = within.start;
    std::iter::from_fn(move || {
        let header: [u8; 8] = bytes_at(file, at).filter(|_| at < within.end)?;
        let &[size, name] = header.as_chunks::<4>().0 else { return None };
        let (header, size) = match u32::from_be_bytes(size) {
            0 => (8, within.end - at),
            1 => (16, u64::from_be_bytes(bytes_at(file, at + 8)?)),
            size => (8, size.into()),
        };
        let contents = at + header..at.checked_add(size)?;
        at = contents.end;
        (size >= header && name.iter().all(u8::is_ascii_alphanumeric)).then_some((name, contents))
    })
}

/// The length that the boxes of media and their indexes state.
pub(super) fn stated_length(file: &mut (impl Read + Seek), length: u64) -> Option<u64> {
    let end = |(name, contents): Atom| match &name {
        b"moov" | b"mdat" => Some(contents.end),
        // The media of a fragment follow it.
        b"moof" => Some(contents.end.saturating_add(8)),
        _ => None,
    };
    atoms(file, 0..length).filter_map(end).last()
}

/// Whether the media come before their index, so that the file cannot be played as it arrives.
pub(super) fn index_is_last(head: &[u8]) -> bool {
    let mut head = std::io::Cursor::new(head);
    let mut names = atoms(&mut head, 0..u64::MAX).map(|(name, _)| name);
    names.find(|name| name == b"moov" || name == b"mdat") == Some(*b"mdat")
}

/// What the index says of a file's only video track.
pub(super) struct Track {
    /// Equal for tracks that one decoder, set up once, reads alike.
    pub(super) encoding: Vec<u8>,
    pub(super) pixels: usize,
    pub(super) frames: usize,
    pub(super) seconds: f64,
}

impl Track {
    /// `None` unless the file has one video track, which is not turned and has its frames listed.
    pub(super) fn of(file: &mut (impl Read + Seek), length: u64) -> Option<Self> {
        let movie = descend(file, 0..length, &[b"moov"])?;
        let tracks: Vec<_> = atoms(file, movie).filter(|(name, _)| name == b"trak").collect();
        let (mut encoding, mut video) = (Vec::new(), None);
        for (_, track) in tracks {
            let handler = descend(file, track.clone(), &[b"mdia", b"hdlr"])?;
            let kind: [u8; 4] = bytes_at(file, handler.start + 8)?;
            encoding.extend(kind);
            if &kind == b"vide" && video.replace(track).is_some() {
                return None;
            }
        }
        let video = video?;
        let mut at = |path: &[&[u8; 4]]| descend(file, video.clone(), path);
        let (header, media) = (at(&[b"tkhd"])?, at(&[b"mdia", b"mdhd"])?);
        let sizes = at(&[b"mdia", b"minf", b"stbl", b"stsz"])?;
        let description = at(&[b"mdia", b"minf", b"stbl", b"stsd"])?;

        // The matrix and the size for display end the track's header.
        let display: [u8; 44] = bytes_at(file, header.end.checked_sub(44)?)?;
        let upright = [1 << 16, 0, 0, 0, 1 << 16].map(u32::to_be_bytes).concat();
        let mut word = |at| bytes_at(file, at).map(u32::from_be_bytes);
        if !display.starts_with(&upright) || word(media.start)? != 0 {
            return None;
        }
        let (timescale, duration) = (word(media.start + 12)?, word(media.start + 16)?);
        let frames = word(sizes.start + 8)? as usize;
        if word(description.start + 4)? != 1 {
            return None;
        }
        // The codec's name, the size and the like, and then boxes.
        let entry: [u8; 82] = bytes_at(file, description.start + 12)?;
        let side = |at: usize| usize::from(u16::from_be_bytes([entry[at], entry[at + 1]]));
        encoding.extend([&entry[..], &display, &timescale.to_be_bytes()].concat());
        let parameters: Vec<_> = atoms(file, description.start + 94..description.end).collect();
        // Bit rates differ from file to file, and no decoder reads them.
        for (name, contents) in parameters.into_iter().filter(|(name, _)| name != b"btrt") {
            let mut bytes = Vec::new();
            file.seek(SeekFrom::Start(contents.start)).ok()?;
            file.take(contents.end - contents.start).take(1 << 16).read_to_end(&mut bytes).ok()?;
            let headers = bytes.windows(4).position(|code| code == b"\0\0\x01\xB0");
            encoding.extend(&bytes[headers.filter(|_| &name == b"esds").unwrap_or(0)..]);
        }
        let seconds = f64::from(duration) / f64::from(timescale);
        (frames > 1 && seconds.is_normal()).then(|| Self {
            encoding,
            pixels: side(28) * side(30),
            frames,
            seconds,
        })
    }
}

/// The contents of the box at the end of a path of types.
fn descend(
    file: &mut (impl Read + Seek),
    from: Range<u64>,
    path: &[&[u8; 4]],
) -> Option<Range<u64>> {
    path.iter().try_fold(from, |within, wanted| {
        atoms(file, within).find(|(name, _)| name == *wanted).map(|(_, contents)| contents)
    })
}
