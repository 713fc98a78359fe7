//! How an earlier output is told from a user's file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

/// Bytes searched at each end of a file. Containers keep their tags at one end or the other.
const SEARCHED: u64 = 16 << 10;

/// What an [`Output`](crate::Output) holds. It replaces only a file that holds the same.
///
/// Pictures and videos carry a comment made from their content and their file name, so one that
/// was renamed or converted counts as the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// A model file.
    Model,
    /// The HTML page of an evaluation.
    Report,
    /// Descriptors, as `.npy` or CSV.
    Descriptors,
    /// A video with boxes and labels.
    Overlay,
    /// Masks, as a video or as pictures.
    Masks,
    /// A rendered clip.
    Rendering,
    /// A picture of what a model holds.
    Picture,
}

impl Content {
    pub(super) const fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Report => "report",
            Self::Descriptors => "file of descriptors",
            Self::Overlay => "overlay",
            Self::Masks => "mask",
            Self::Rendering => "rendered clip",
            Self::Picture => "picture",
        }
    }

    /// The comment in a picture or a video at `path`. It is short enough for a Y4M header.
    pub(crate) fn comment(self, path: &Path) -> String {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        format!("Sagoma-{:08x}", crc32fast::hash(&[self.name().as_bytes(), name].concat()))
    }

    /// Whether the file at `path` was written as this content.
    pub(crate) fn is_in(self, path: &Path) -> bool {
        let Ok((head, tail)) = ends(path) else { return false };
        let holds = |bytes: &[u8], text: &[u8]| bytes.windows(text.len()).any(|part| part == text);
        match self {
            Self::Model => head.starts_with(b"SAGOMA\r\n"),
            Self::Report => {
                head.starts_with(b"<!DOCTYPE html>") && holds(&head, b"<title>Sagoma: ")
            }
            // NumPy itself ends the header's dictionary with a comma.
            Self::Descriptors if head.starts_with(b"\x93NUMPY") => head
                .get(..128)
                .is_some_and(|header| holds(header, b"'<f4'") && holds(header, b")} ")),
            Self::Descriptors => {
                head.starts_with(b"path,action,subject,take,camera,view,start,end,fps,d0")
            }
            _ => [head, tail].iter().any(|end| holds(end, self.comment(path).as_bytes())),
        }
    }
}

fn ends(path: &Path) -> io::Result<(Vec<u8>, Vec<u8>)> {
    let (mut file, mut head, mut tail) = (File::open(path)?, Vec::new(), Vec::new());
    (&file).take(SEARCHED).read_to_end(&mut head)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(SEARCHED)))?;
    file.take(SEARCHED).read_to_end(&mut tail)?;
    Ok((head, tail))
}
