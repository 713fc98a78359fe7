mod record;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use sagoma::core::Error::{FormatMismatch, SizeMismatch};
use sagoma::io::{Arrival, FeedSettings, Feeds, MAX_CAMERAS, Source};
use sagoma::{Error, FrameBuf, Timestamp, Watcher};

use self::record::Record;
use crate::console::{Closed, Console};
use crate::interrupt;
use crate::options::{Fusing, Seeing, Span};
use crate::outputs::Replacing;
use crate::usage::Usage;

/// Report who does what, and when, in untrimmed or live video
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma watch actions.sagoma hall.mp4 --overlay seen.mp4 --events hall.vtt
  sagoma watch actions.sagoma webcam:0
  sagoma watch actions.sagoma rtsp://door.example/live rtsp://desk.example/live --json
  ffmpeg -i hall.mp4 -f yuv4mpegpipe - | sagoma watch actions.sagoma -

Ctrl-C closes the open events and completes the outputs.")]
pub(crate) struct Watch {
    /// A model from `sagoma train`, or builtin:everyday
    model: PathBuf,
    /// A file, webcam:N, a URL, or - for standard input; several are cameras on one scene
    #[arg(required = true, value_name = "SOURCE", num_args = 1..=MAX_CAMERAS)]
    sources: Vec<PathBuf>,
    /// Write the video with boxes and labels: GIF, Y4M, MP4 and so on; camera 2 goes to OUT-2
    #[arg(long, value_name = "OUT")]
    overlay: Option<PathBuf>,
    /// Save the events: WebVTT if it ends in .vtt, and otherwise CSV; may be repeated
    #[arg(long, value_name = "FILE")]
    events: Vec<PathBuf>,
    /// Score against the true events in this table of path, action, start and end
    #[arg(long, value_name = "events.csv")]
    truth: Option<PathBuf>,
    /// Drop old frames from a pipe, as from a camera, rather than make its writer wait
    #[arg(long)]
    live: bool,
    #[command(flatten)]
    fusing: Fusing,
    #[command(flatten)]
    span: Span,
    #[command(flatten)]
    seeing: Seeing,
    #[command(flatten)]
    replacing: Replacing,
}

impl Watch {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let sources: Vec<Source> = self.sources.iter().map(Source::parse).collect();
        if sources.iter().filter(|&source| *source == Source::Stdin).count() > 1 {
            return Err(Usage("standard input can be only one of the sources".into()).into());
        }
        self.span.check()?;
        let model = self.seeing.model(&self.model, self.fusing.fusion, sources.len())?;
        let read = self.seeing.reading_within(&self.span)?;
        let mut watcher = model.watcher(sources.len())?.with_origin(Timestamp::ZERO);
        interrupt::listen()?;
        let mut feeds = Feeds::open(
            &sources,
            &FeedSettings { read, live_pipes: self.live, ..Default::default() },
        )?;
        let mut record = Record::open(&self, &sources, &model, console)?;

        let begun = Instant::now();
        console.begin_video("Watching", feeds.duration());
        let followed = follow(&mut feeds, &sources, &mut watcher, &mut record, console);
        let dropped = feeds.dropped();
        drop(feeds);
        console.end();
        // Whatever ended the run, what was seen until then is closed and saved.
        let closed = record.events(watcher.finish());
        let saved = record.finish(&dropped, begun.elapsed());
        let mut errors = [followed, closed, saved].into_iter().filter_map(Result::err);
        errors.find(|error| !error.is::<Closed>()).map_or(Ok(()), Err)
    }
}

/// Runs until the sources end or Ctrl-C. One that fails is an error, once the others are done.
fn follow(
    feeds: &mut Feeds,
    sources: &[Source],
    watcher: &mut Watcher,
    record: &mut Record<'_>,
    console: &Console,
) -> Result<()> {
    let (mut frame, mut failure) = (FrameBuf::default(), None);
    while let Some(arrival) = feeds.read(&mut frame).filter(|_| !interrupt::asked()) {
        match arrival {
            Arrival::Frame { camera, time, original_size } => {
                let (frame, source) = (frame.view(), &sources[camera]);
                let mut pushed = watcher.push_from(camera, &frame, time);
                if let Err(Error::Frame(change @ (SizeMismatch { .. } | FormatMismatch { .. }))) =
                    &pushed
                    && record.has_seen(camera)
                {
                    console.warn(format_args!("{source}: {change}; its scene is reset at {time}"));
                    record.events(watcher.reset(camera)?)?;
                    pushed = watcher.push_from(camera, &frame, time);
                }
                let events = pushed.with_context(|| source.to_string())?;
                record.frame(watcher, camera, &frame, time, original_size)?;
                record.events(events)?;
            }
            Arrival::Lost { camera, cause } => {
                console.warn(format_args!("{cause}; reconnecting"));
                record.events(watcher.reset(camera)?)?;
            }
            Arrival::Restored { camera } => {
                console.note(format_args!("{} is back", sources[camera]))
            }
            Arrival::Ended { error: Some(error), .. } => {
                if sources.len() > 1 {
                    console.warn(&error);
                }
                failure.get_or_insert(error);
            }
            Arrival::Ended { .. } | Arrival::Idle => {}
        }
    }
    failure.map_or(Ok(()), |error| Err(error.into()))
}
