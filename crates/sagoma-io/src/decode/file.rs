//! Opening a video file: which stream is the picture, and how a seek works.
//!
//! The picture is the stream that ffmpeg would play: the one marked as the default, and otherwise
//! the largest. If that is a single still, it is the first stream that moves.
//!
//! A seek is trusted only if it gives a key frame at or before the time wanted. Otherwise an
//! earlier one is tried, and in the end the file is read from its start.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use sagoma_core::Timestamp;

use super::format::Format;
use super::input::Input;
use super::video::Video;
use super::{length, transport};
use crate::ffmpeg::Dialect;
use crate::{Error, ReadSettings};

/// Seconds before the time wanted to seek to. Cameras send a key frame at least every ten.
const INDEXED_SEEKS: &[f64] = &[0.0, 12.0];
const UNINDEXED_SEEKS: &[f64] = &[12.0, 120.0];

/// The frames to decode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Selection {
    All,
    /// Those that others depend on.
    References,
}

pub(super) fn open(
    path: &Path,
    format: Format,
    settings: &ReadSettings,
    selection: Selection,
) -> Result<Video, Error> {
    let unreadable = |cause| Error::read(path, cause);
    let file = File::open(path).map_err(unreadable)?;
    let bytes = file.metadata().map_err(unreadable)?.len();
    let end = length::check(path, format, &mut BufReader::new(&file), bytes)?;

    let start = |stream, seek: Option<f64>| loop {
        let mut input = Input { stream, ..Input::file(path, format, settings)? };
        if let Some(seek) = seek {
            input = input.with(&["-noaccurate_seek", "-ss", &format!("{seek:.6}")]);
        }
        if selection == Selection::References {
            input = input.with(&["-skip_frame", "noref"]);
        }
        let dialect = input.dialect;
        let mut video = Video::spawn(path, input, settings)?;
        video.set_end(end);
        if video.look_ahead(1) == 1 || dialect == Dialect::installed() {
            break Ok::<_, Error>(video);
        }
    };

    let wanted = settings.start.unwrap_or(0.0);
    let margins = match format {
        _ if !format.seeks() => &[],
        Format::Transport if wanted <= UNINDEXED_SEEKS[0] => &[],
        Format::Transport if !transport::has_one_clock(file).map_err(unreadable)? => &[],
        Format::Transport => UNINDEXED_SEEKS,
        _ => INDEXED_SEEKS,
    };
    for seek in margins.iter().map(|margin| wanted - margin).filter(|&seek| seek > 0.0) {
        let mut video = start(None, Some(seek))?;
        let latest = Timestamp::from_seconds(wanted);
        if video.skip_to_key_frame(latest) && video.look_ahead(2) == 2 {
            return Ok(video);
        }
    }

    let mut chosen = start(None, None)?;
    if chosen.look_ahead(2) == 1 {
        for stream in 0.. {
            let mut other = start(Some(stream), None)?;
            match other.look_ahead(2) {
                2 => return Ok(other),
                // If there is no first stream of video, the still was the cover of some sound.
                0 => return Ok(if stream == 0 { other } else { chosen }),
                _ => {}
            }
        }
    }
    Ok(chosen)
}
