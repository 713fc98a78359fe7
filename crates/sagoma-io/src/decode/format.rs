//! The kind of a file or a stream, from its first bytes.

use std::io::{self, Read};

use super::{jpeg, transport};

/// Enough for five packets of MPEG-TS, and few enough that a camera soon sends them.
const HEAD: u64 = 1024;

/// The first bytes, as many as [`Format::of`] wants.
pub(crate) fn read_head(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD as usize);
    reader.take(HEAD).read_to_end(&mut head)?;
    Ok(head)
}

/// The formats that differ in how they are timed, sought or checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Gif,
    Y4m,
    /// Also MOV and 3GP.
    Mp4,
    Avi,
    /// Also WebM.
    Matroska,
    Asf,
    Flv,
    /// MPEG-TS.
    Transport,
    /// MPEG-PS, and the formats of Hikvision's and Dahua's recorders.
    Program,
    /// H.264, HEVC or MPEG video with no container, and so no timestamps.
    Elementary,
    /// JPEG pictures one after another, with or without the headers of a multipart response.
    Mjpeg,
    /// Text that names media: HLS, DASH, SDP or ffmpeg's concat script.
    Playlist,
    /// Any other text, which ffmpeg would draw as a terminal does.
    Text,
    Other,
}

impl Format {
    /// Whether ffmpeg can find a time in it without decoding all that comes before.
    pub(crate) fn seeks(self) -> bool {
        !matches!(self, Self::Gif | Self::Elementary | Self::Mjpeg | Self::Program | Self::Playlist)
    }

    pub(crate) fn of(head: &[u8]) -> Self {
        let has = |at: usize, bytes: &[u8]| head.get(at..).is_some_and(|h| h.starts_with(bytes));
        let starts = |any: &[&[u8]]| any.iter().any(|bytes| has(0, bytes));
        let text = head.iter().take_while(|&&byte| is_text(byte)).count();
        let zeros = head.iter().take_while(|&&byte| byte == 0).count();
        let start_code = head.get(zeros + 1).filter(|_| zeros >= 2 && head[zeros] == 1);
        if starts(&[b"GIF8"]) {
            Self::Gif
        } else if starts(&[b"YUV4MPEG2"]) {
            Self::Y4m
        } else if [b"ftyp", b"moov", b"mdat", b"wide", b"free"].iter().any(|name| has(4, *name))
            && text < 4
        {
            Self::Mp4
        } else if starts(&[b"RIFF"]) && has(8, b"AVI") {
            Self::Avi
        } else if starts(&[b"\x1A\x45\xDF\xA3"]) {
            Self::Matroska
        } else if starts(&[b"\x30\x26\xB2\x75\x8E\x66\xCF\x11"]) {
            Self::Asf
        } else if starts(&[b"FLV\x01"]) {
            Self::Flv
        } else if text == head.len() {
            let text = String::from_utf8_lossy(head);
            let text = text.trim_start_matches(['\u{FEFF}', ' ', '\r', '\n']);
            let playlist = ["#EXTM3U", "ffconcat", "v=0"].iter().any(|tag| text.starts_with(tag));
            if playlist || text.contains("<MPD") { Self::Playlist } else { Self::Text }
        } else if find(&head[..text], &jpeg::START).is_some() {
            Self::Mjpeg
        } else if starts(&[b"IMKH", b"DHAV", b"DAHUA"]) || start_code > Some(&LAST_VIDEO_CODE) {
            Self::Program
        } else if start_code.is_some() {
            Self::Elementary
        } else if transport::alignment(head).is_some() {
            Self::Transport
        } else {
            Self::Other
        }
    }
}

/// MPEG's start codes above this one belong to the system layer.
const LAST_VIDEO_CODE: u8 = 0xB8;

/// Whether a byte can be part of text in an encoding of 8 bits, with a terminal's colours.
fn is_text(byte: u8) -> bool {
    byte >= b' ' || matches!(byte, b'\t'..=b'\r' | 0x1A | 0x1B)
}

/// Where `needle` first occurs.
pub(super) fn find(bytes: &[u8], needle: &[u8]) -> Option<usize> {
    bytes.windows(needle.len()).position(|window| window == needle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_are_told_by_their_first_bytes() {
        let cases: [(&[u8], _); 9] = [
            (b"\0\0\0\x01ftyp", Format::Mp4),
            (b"\0\0\0\x01\x67\x64", Format::Elementary),
            (b"\0\0\x01\xBA\x44", Format::Program),
            (b"\xFF\xD8\xFF\xE0\0\x10", Format::Mjpeg),
            (b"--frame\r\nContent-Type: image/jpeg\r\n\r\n\xFF\xD8\xFF\xDB\0", Format::Mjpeg),
            (b"#EXTM3U\n", Format::Playlist),
            (b"The free caf\xE9\r\n", Format::Text),
            (b"\x1B[31mred\n", Format::Text),
            (b"\0\0", Format::Other),
        ];
        for (head, format) in cases {
            assert_eq!(Format::of(head), format, "{}", head.escape_ascii());
        }
    }
}
