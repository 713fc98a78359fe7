//! The markers of a JPEG picture.

/// The start-of-image marker, and the first byte of the next.
pub(crate) const START: [u8; 3] = [0xFF, 0xD8, 0xFF];

/// The bytes up to and including the end-of-image marker, or `None` if there is none.
///
/// Segments are stepped over, since they may hold thumbnails. What follows the end is not looked
/// at: phones append depth maps and whole videos there.
pub(crate) fn length(bytes: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += bytes.get(at..)?.iter().position(|&byte| byte == 0xFF)? + 1;
        match bytes[at..] {
            [0xD9, ..] => return Some(at + 1),
            // Stuffing, fill, and the markers that have no segment.
            [0x00 | 0x01 | 0xD0..=0xD8 | 0xFF, ..] => {}
            [_, high, low, ..] => at += 1 + usize::from(u16::from_be_bytes([high, low])),
            _ => return None,
        }
    }
}

/// A pixel's width over its height, from a JFIF header that gives a ratio rather than a
/// resolution. It is read as ffmpeg writes it.
pub(super) fn pixel_aspect(bytes: &[u8]) -> Option<f64> {
    let &[_, _, 0, x1, x0, y1, y0, ..] = bytes.get(6..)?.strip_prefix(b"JFIF\0")? else {
        return None;
    };
    Some(f64::from(u16::from_be_bytes([x1, x0])) / f64::from(u16::from_be_bytes([y1, y0])))
}
