use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use sagoma::core::Detection;
use sagoma::io::{Clip, Colour, Content, MaskFolder, Overlay, TrueMasks, VideoWriter};
use sagoma::segment::{MaskScore, resize_mask};
use sagoma::{ClipFile, Error, Foresight, Frame, Mask, Settings, Size, Timestamp};
use serde_json::json;

use crate::console::{Console, count};
use crate::interrupt;
use crate::options::Seeing;
use crate::outputs::Replacing;

/// Find the people in a clip, as masks
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma segment hall.mp4 -o masks
  sagoma segment hall.mp4 --overlay check.mp4 --background empty.jpg
  sagoma segment office/input --live --truth office/groundtruth")]
pub(crate) struct Segment {
    /// A video, a GIF, a Y4M file or a folder of images
    clip: PathBuf,
    /// Write masks at the clip's size: DIR/000001.png and so on, or a video such as masks.gif
    #[arg(short, long, value_name = "DIR|VIDEO")]
    output: Option<PathBuf>,
    /// Write the clip with the people tinted and tracked: GIF, Y4M, MP4 and so on
    #[arg(long, value_name = "VIDEO")]
    overlay: Option<PathBuf>,
    /// Use past frames only, as `watch` does
    #[arg(long)]
    live: bool,
    /// Score against true masks: a folder of numbered images, or a video
    #[arg(long, value_name = "MASKS")]
    truth: Option<PathBuf>,
    #[command(flatten)]
    seeing: Seeing,
    #[command(flatten)]
    replacing: Replacing,
}

/// Everything that is done with each mask.
#[derive(Default)]
struct Sinks {
    size: Size,
    full: Mask,
    folder: Option<MaskFolder>,
    video: Option<VideoWriter>,
    overlay: Option<(VideoWriter, Overlay)>,
    truth: Option<TrueMasks>,
    score: MaskScore,
    frames: usize,
    occupied: usize,
    scored: usize,
}

impl Segment {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let vision = self.seeing.outside_training(Settings::default())?.vision;
        let clip = ClipFile { path: self.clip.clone(), settings: self.seeing.reading() };
        let (size, seconds) =
            Clip::open(&clip.path, &clip.settings).map(|c| (c.original_size(), c.duration()))?;
        interrupt::listen()?;
        let mut sinks = self.open(size)?;

        console.begin_video("Segmenting", seconds);
        let foresight = if self.live { Foresight::Live } else { Foresight::LookAhead };
        let footage = self.seeing.footage(std::slice::from_ref(&clip.path), &clip.settings)?;
        vision.people(&*footage[0], foresight, |frame, time, mask, people| {
            console.reach(time);
            if interrupt::asked() {
                return Err(Error::Cancelled);
            }
            sinks
                .take(frame, time, mask, people)
                .map_err(|error| Error::Other(format!("{error:#}").into()))
        })?;
        console.end();
        sinks.folder.map(MaskFolder::finish).transpose()?;
        sinks
            .video
            .into_iter()
            .chain(sinks.overlay.map(|(video, ..)| video))
            .try_for_each(VideoWriter::finish)?;

        let Sinks { score, frames, occupied, scored, .. } = sinks;
        let path = self.clip.to_string_lossy();
        let mut json = json!({
            "path": path, "width": size.width, "height": size.height, "frames": frames, "occupied": occupied,
        });
        let mut text =
            format!("{path}: {} of {size}, {occupied} with foreground", count(frames, "frame"));
        if let Some(truth) = &self.truth {
            ensure!(scored > 0, "no mask in {} has the number of a frame", truth.display());
            json["scored"] = scored.into();
            write!(text, "\nOn {}:", count(scored, "frame"))?;
            for (key, name, value) in [
                ("precision", "precision", score.precision()),
                ("recall", "recall", score.recall()),
                ("f_measure", "F-measure", score.f_measure()),
                ("iou", "IoU", score.intersection_over_union()),
            ] {
                json[key] = value.into();
                write!(text, "  {name} {value:.3}")?;
            }
        }
        for written in self.output.iter().chain(&self.overlay) {
            console.note(format_args!("Wrote {}", written.display()));
        }
        console.result(&json, text)
    }

    fn open(&self, size: Size) -> Result<Sinks> {
        let truth =
            self.truth.as_ref().map(|truth| TrueMasks::open(truth, &self.clip)).transpose()?;
        let mut sinks = Sinks { size, truth, ..Sinks::default() };
        let mut outputs =
            self.replacing.sparing(self.seeing.files().chain(&self.truth).chain([&self.clip]));
        if let Some(path) = &self.output {
            match outputs.unchecked(path)? {
                output if output.is_video() => {
                    sinks.video = Some(VideoWriter::create(&output.holding(Content::Masks)?)?)
                }
                output => sinks.folder = Some(MaskFolder::create(&output)?),
            }
        }
        if let Some(path) = &self.overlay {
            let video = VideoWriter::create(&outputs.file(path, Content::Overlay)?)?;
            sinks.overlay = Some((video, Overlay::default()));
        }
        Ok(sinks)
    }
}

impl Sinks {
    fn take(
        &mut self,
        frame: &Frame<'_>,
        time: Timestamp,
        mask: &Mask,
        people: &[Detection],
    ) -> Result<()> {
        self.frames += 1;
        self.occupied += usize::from(!mask.is_empty());
        if let Some((video, overlay)) = &mut self.overlay {
            overlay.begin(frame);
            overlay.tint(mask.runs(), Colour::nth(1));
            for person in people {
                let (bounds, colour) = (person.bounds, Colour::nth(person.id as usize));
                person.skeletons.iter().for_each(|joints| overlay.skeleton(joints, Colour::WHITE));
                overlay.outline(bounds, colour);
                overlay.label(bounds, &person.id.to_string(), colour);
            }
            video.write(&overlay.frame(), time)?;
        }
        let mask = if mask.size() == self.size {
            mask
        } else {
            resize_mask(mask, self.size, &mut self.full)?;
            &self.full
        };
        if let Some(folder) = &mut self.folder {
            folder.write(mask)?;
        }
        if let Some(video) = &mut self.video {
            video.write(&mask.to_frame().view(), time)?;
        }
        if let Some(truth) = self.truth.as_mut().map(TrueMasks::read).transpose()?.flatten() {
            self.score.add(mask, &truth).context("--truth")?;
            self.scored += 1;
        }
        Ok(())
    }
}
