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
