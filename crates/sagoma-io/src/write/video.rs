//! Video files, in the format that their extension names.

use std::fmt;
use std::fs::File;
use std::io;
use std::process::Stdio;

use fast_image_resize::Resizer;
use sagoma_core::{Frame, FrameBuf, PixelFormat, Timestamp};

use super::gif::Gif;
use super::y4m::Y4m;
use crate::ffmpeg::{self, Level, Process};
use crate::output::Staged;
use crate::{Error, Output, working};

/// Writes GIF and Y4M itself, and MP4 and the rest through ffmpeg.
///
/// The file appears at [`finish`](Self::finish). It has the size and the colours of the first
/// frame, and later frames are brought to them. Grey frames are exact in GIF and Y4M.
pub struct VideoWriter {
    output: Output,
    // Declared before `staged`, so that it is gone before its file is removed.
    ffmpeg: Option<Process>,
    encoder: Option<Encoder>,
    staged: Staged,
    given: FrameBuf,
    fitted: FrameBuf,
}

enum Encoder {
    Gif(Box<Gif>),
    Y4m(Box<Y4m>),
}

impl VideoWriter {
    /// Starts a video. Anything that stands in its way is reported now.
    pub fn create(output: &Output) -> Result<Self, Error> {
        if !output.is_video() {
            return Err(
                output.refusal("a video's name must end in .gif, .y4m, .mp4, .mkv or the like")
            );
        }
        let (staged, mut ffmpeg) = (output.stage()?, None);
        if !output.has_extension("gif") && !output.has_extension("y4m") {
            let mut command = ffmpeg::command();
            command.args(["-f", "yuv4mpegpipe", "-i", "pipe:0"]).stdin(Stdio::piped());
            // Players want 4:2:0, and that wants even sides.
            command.args(["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p"]);
            // MPEG-TS has no comment, but names its service.
            for (key, comment) in
                ["comment", "service_name"].iter().zip(output.comment().iter().cycle())
            {
                command.arg("-metadata").arg(format!("{key}={comment}"));
            }
            command.args(["-preset", "veryfast", "-y"]).arg(ffmpeg::file_url(staged.path()));
            ffmpeg = Some(Process::spawn(output.path(), &mut command)?);
        }
        let (given, fitted) = Default::default();
        Ok(Self { output: output.clone(), ffmpeg, encoder: None, staged, given, fitted })
    }

    /// Adds a frame, shown from `time` on.
    pub fn write(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<(), Error> {
        if frame.size().area() == 0 {
            return Err(self.output.refusal("a frame has no pixels"));
        }
        self.encode(frame, time).map_err(|cause| {
            // ffmpeg ends once its input is closed, and says why it stopped reading.
            self.encoder = None;
            self.output.error(self.wait().err().unwrap_or(cause))
        })
    }

    /// Completes the file and gives it its name.
    pub fn finish(mut self) -> Result<(), Error> {
        let finished = match self.encoder.take() {
            Some(Encoder::Gif(gif)) => gif.finish(),
            Some(Encoder::Y4m(y4m)) => y4m.finish(),
            None => return Err(self.output.refusal("there are no frames")),
        };
        self.wait().and(finished).map_err(|cause| self.output.error(cause))?;
        self.output.commit(self.staged)
    }

    fn encode(&mut self, frame: &Frame<'_>, time: Timestamp) -> io::Result<()> {
        if self.fitted.size().area() == 0 {
            let grey = frame.format() == PixelFormat::Grey;
            self.fitted
                .reshape(frame.size(), if grey { PixelFormat::Grey } else { PixelFormat::Rgb });
            self.encoder = Some(match &self.ffmpeg {
                Some(ffmpeg) => Encoder::Y4m(Y4m::new(ffmpeg.take_stdin(), None).into()),
                None if self.output.has_extension("gif") => Encoder::Gif(
                    Gif::new(self.staged.open()?, &self.fitted, self.output.comment())?.into(),
                ),
                None => Encoder::Y4m(
                    Y4m::new(File::create(self.staged.path())?, self.output.comment()).into(),
                ),
            });
        }
        if frame.size() == self.fitted.size() {
            frame.convert_into(self.fitted.format(), &mut self.fitted);
        } else {
            frame.convert_into(self.fitted.format(), &mut self.given);
            working::resize(&mut Resizer::new(), &self.given, &mut self.fitted);
        }
        match &mut self.encoder {
            Some(Encoder::Gif(gif)) => gif.write(&self.fitted, time),
            Some(Encoder::Y4m(y4m)) => y4m.write(&self.fitted, time),
            None => Err(io::Error::other("an earlier frame failed")),
        }
    }

    fn wait(&self) -> io::Result<()> {
        let Some(ffmpeg) = &self.ffmpeg else { return Ok(()) };
        let errors: Vec<_> = ffmpeg.log.iter().filter(|line| line.level == Level::Error).collect();
        // A full disk can show only in the log.
        match (ffmpeg.wait()?, errors.first()) {
            (_, Some(line)) => Err(io::Error::other(format!("ffmpeg says \"{}\"", line.text))),
            (status, None) if !status.success() => {
                Err(io::Error::other(format!("ffmpeg: {status}")))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for VideoWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "VideoWriter({})", self.output.path().display())
    }
}
