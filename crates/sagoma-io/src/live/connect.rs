//! The ways to reach a webcam or an address.

use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use super::http::{Client, Failure, Snapshots};
use super::settings::FeedSettings;
use crate::Error;
use crate::decode::{Format, Input, Timing, jpeg, read_head};
use crate::ffmpeg::Dialect;

/// By default ffmpeg studies five seconds of a stream before it passes any on.
const QUICK_START: [&str; 4] = ["-analyzeduration", "500000", "-fpsprobesize", "0"];
/// What an address may lead to, besides its own scheme. Files of this computer are not among them.
const NETWORK: &str = "http,https,httpproxy,tcp,tls,udp,rtp,srtp,rtmp,crypto,data,concat";
/// No single JPEG from a camera is longer.
const LARGEST_SNAPSHOT: u64 = 32 << 20;

/// One way to reach an address. They are tried in turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// Our own client fetches it, and ffmpeg decodes it.
    Http,
    /// ffmpeg, through its `concat:` protocol, which opens only what has a length.
    File,
    /// Over UDP a busy network loses parts of frames, so this comes first.
    RtspOverTcp,
    /// For cameras that are asked for TCP and answer with UDP.
    RtspOverUdp,
    Plain,
}

impl Route {
    pub(super) fn all(address: &str) -> &'static [Self] {
        let listed = [".m3u8", ".mpd", "|"].iter().any(|mark| address.contains(mark));
        match &*scheme(address) {
            "http" => &[Self::Http],
            "https" | "ftp" | "sftp" | "smb" | "file" if !listed => &[Self::File, Self::Plain],
            "rtsp" if Dialect::installed() == Dialect::Current => {
                &[Self::RtspOverTcp, Self::RtspOverUdp]
            }
            _ => &[Self::Plain],
        }
    }
}

pub(super) struct Connection {
    pub(super) input: Input,
    /// Whether it is known to have an end, as a file has.
    pub(super) finite: bool,
}

impl Connection {
    pub(super) fn to_webcam(device: &str) -> Self {
        let input = if cfg!(target_os = "macos") {
            Input::device("avfoundation", device).with(&["-framerate", "30"])
        } else if cfg!(windows) {
            Input::device("dshow", &format!("video={device}"))
        } else if device.starts_with('/') {
            Input::device("v4l2", device)
        } else {
            Input::device("v4l2", &format!("/dev/video{device}"))
        };
        Self { input: input.with(&QUICK_START), finite: false }
    }

    /// `name` is the address as errors may show it.
    pub(super) fn to_address(
        name: &Path,
        address: &str,
        route: Route,
        settings: &FeedSettings,
    ) -> Result<Self, Error> {
        match Client::new(address, settings.timeout).filter(|_| route == Route::Http) {
            Some(client) => Self::over_http(name, address, client, settings),
            None => Ok(Self::through_ffmpeg(address, route, route == Route::File)),
        }
    }

    fn through_ffmpeg(address: &str, route: Route, finite: bool) -> Self {
        let (scheme, dialect) = (scheme(address), Dialect::installed());
        let transport: &[_] = match route {
            Route::RtspOverTcp => &["-rtsp_flags", "prefer_tcp"],
            Route::RtspOverUdp => &["-rtsp_transport", "udp"],
            _ => &[],
        };
        let options = [&QUICK_START, transport].concat();
        let directives = options.chunks(2).filter(|_| dialect == Dialect::Current);
        let directives = directives.map(|pair| format!("option {} {}\n", &pair[0][1..], pair[1]));
        let prefix = if route == Route::File { "concat:" } else { "" };
        let entry = (format!("{prefix}{scheme}{}", &address[scheme.len()..]), directives.collect());
        let timing = match &*scheme {
            _ if finite => Timing::RECORDED,
            "rtsp" | "rtsps" | "rtp" => Timing::LIVE,
            _ => Timing::ByCodec,
        };
        let input = Input::script(&[entry], &format!("{scheme},{NETWORK}"), timing, dialect);
        Self { input: input.with(&QUICK_START).with(&["-segment_time_metadata", "1"]), finite }
    }

    fn over_http(
        name: &Path,
        address: &str,
        mut client: Client,
        settings: &FeedSettings,
    ) -> Result<Self, Error> {
        let (asked, unreadable) = (Instant::now(), |cause| Error::read(name, cause));
        let mut reply = match client.get() {
            Ok(reply) => reply,
            Err(Failure::Refused(cause)) => return Err(unreadable(cause)),
            Err(Failure::Unsupported) => {
                return Ok(Self::through_ffmpeg(address, Route::Plain, false));
            }
        };
        let mut head = read_head(&mut reply.body).map_err(unreadable)?;
        let finite = reply.length.is_some();
        if Format::of(&head) == Format::Playlist {
            return Ok(Self::through_ffmpeg(address, Route::Plain, false));
        }
        if Input::needs_seeking(&head) {
            return Ok(Self::through_ffmpeg(address, Route::Plain, true));
        }
        if head.starts_with(&jpeg::START) && reply.length.is_some_and(|n| n <= LARGEST_SNAPSHOT) {
            reply.body.read_to_end(&mut head).map_err(unreadable)?;
            let rest = jpeg::length(&head).map_or(&[][..], |length| &head[length..]);
            reply.is_picture = !rest.starts_with(&jpeg::START);
        }
        if reply.is_picture {
            let interval = Duration::from_secs_f64(1.0 / settings.read.fps);
            let pictures = Snapshots { client, body: reply.body, interval, asked };
            let input = Input::pipe(name, head, pictures, &settings.read)?;
            return Ok(Self { input: input.timed_by_arrival(), finite: false });
        }
        let input = Input::pipe(name, head, reply.body, &settings.read)?;
        Ok(Self { input: if finite { input } else { live(input) }, finite })
    }
}

/// The input of a pipe, as it must be read if a camera is at the other end.
pub(super) fn live(input: Input) -> Input {
    match input.format() {
        Some(Format::Mjpeg) => input.timed_by_arrival(),
        _ => input.with(&QUICK_START),
    }
}

fn scheme(address: &str) -> String {
    address.split_once("://").map_or("", |(scheme, _)| scheme).to_ascii_lowercase()
}
