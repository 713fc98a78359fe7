//! Keeps each camera's last seconds, and has snapshots and clips written on other threads.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use sagoma::io::{self, Colour, Output, Overlay, VideoWriter, jpeg};
use sagoma::{Frame, FrameBuf, Rect, Size, Timestamp};

use super::archive::Archive;
use crate::{Kind, Report};

/// The least seconds between the frames of a clip, which gives about ten a second.
const FRAME_STEP: f64 = 0.075;
/// Seconds by which a report may follow its onset.
const REPORT_DELAY: f64 = 3.0;
/// The most seconds of a clip after its first report.
const LONGEST_CLIP: f64 = 120.0;
/// The most memory that a camera's last seconds take.
const RECENT_BYTES: usize = 64 << 20;
/// Frames that may wait for an encoder, beyond those from before the report.
const WAITING_FRAMES: usize = 100;
/// Files being written at once for one scene.
const MOST_WRITERS: usize = 16;

type TimedFrame = (Timestamp, Arc<FrameBuf>);

pub(crate) struct Recorder {
    archive: Arc<Archive>,
    /// By their numbers.
    cameras: HashMap<usize, Camera>,
    /// The snapshot and the clip of each action under way.
    saved: HashMap<String, [Option<PathBuf>; 2]>,
    writers: Vec<JoinHandle<()>>,
}

#[derive(Default)]
struct Camera {
    latest: FrameBuf,
    stored: Size,
    live: bool,
    recent: VecDeque<TimedFrame>,
    clip: Option<Clip>,
}

/// A clip being written. Actions that begin meanwhile share it.
struct Clip {
    path: PathBuf,
    frames: SyncSender<TimedFrame>,
    /// The ids of its actions that go on.
    actions: Vec<String>,
    /// When it ends if no action goes on, and when it ends at the latest.
    ends: [f64; 2],
    has_gaps: bool,
}

impl Recorder {
    pub(crate) fn new(archive: Arc<Archive>) -> Self {
        Self { archive, cameras: HashMap::new(), saved: HashMap::new(), writers: Vec::new() }
    }

    /// Takes a frame, whose size in its source is `stored`.
    pub(crate) fn push(
        &mut self,
        number: usize,
        frame: &Frame<'_>,
        time: Timestamp,
        stored: Size,
        live: bool,
    ) {
        let (camera, settings) = (self.cameras.entry(number).or_default(), &self.archive.settings);
        frame.convert_into(frame.format(), &mut camera.latest);
        (camera.stored, camera.live) = (stored, live);
        let too_soon = |(last, _): &TimedFrame| time.seconds_since(*last) < FRAME_STEP;
        if settings.clips.is_none() || camera.recent.back().is_some_and(too_soon) {
            return;
        }
        let timed = (time, Arc::new(camera.latest.clone()));
        camera
            .clip
            .take_if(|clip| time.seconds() > clip.ends[usize::from(!clip.actions.is_empty())]);
        if let Some(clip) = &mut camera.clip {
            // A file can wait for the encoder, and a camera cannot.
            let is_sent = if live {
                clip.frames.try_send(timed.clone()).is_ok()
            } else {
                clip.frames.send(timed.clone()).is_ok()
            };
            if !is_sent && !std::mem::replace(&mut clip.has_gaps, true) {
                log::warn!(
                    "{} loses frames, since it cannot be written in time",
                    clip.path.display()
                );
            }
        }
        let most = RECENT_BYTES / camera.latest.bytes().len().max(1);
        camera.recent.push_back(timed);
        let too_old =
            |(first, _): &TimedFrame| time.seconds_since(*first) > settings.before + REPORT_DELAY;
        while camera.recent.len() > most || camera.recent.front().is_some_and(too_old) {
            camera.recent.pop_front();
        }
    }

    /// Saves the camera's latest frame with the person's box, unless an end's start has one.
    pub(crate) fn save_snapshot(&mut self, report: &mut Report) {
        let has_one = self.saved.get(&report.id).is_some_and(|[snapshot, _]| snapshot.is_some());
        let (Some(folder), Some(activity), Some(camera)) =
            (&self.archive.settings.snapshots, &report.activity, self.cameras.get(&report.camera))
        else {
            return;
        };
        if has_one && report.event != Kind::StillDown {
            return;
        }
        let suffix = if report.event == Kind::Start {
            String::new()
        } else {
            format!("-{}", report.event.name())
        };
        let path = folder.join(format!("{}{suffix}.jpg", report.id));
        let ([x, y, width, height], mut picture) = (activity.bounds, Overlay::default());
        let bounds = Rect::new(x, y, width, height).rescaled(camera.stored, camera.latest.size());
        picture.begin(&camera.latest.view());
        picture.outline(bounds, Colour::nth(1));
        picture.label(bounds, activity.label(), Colour::nth(1));
        let write = move |output: &Output| output.write(jpeg(&picture.frame()).unwrap_or_default());
        report.snapshot = self.write(&path, camera.live, write).then_some(path);
    }

    /// Begins a clip from some seconds before the action, or prolongs the one being written.
    pub(crate) fn save_clip(&mut self, report: &mut Report) {
        let (archive, now) = (Arc::clone(&self.archive), report.time);
        let (Some(folder), Some(activity), Some(camera)) =
            (&archive.settings.clips, &report.activity, self.cameras.get(&report.camera))
        else {
            return;
        };
        if report.event == Kind::End
            && self.saved.get(&report.id).is_some_and(|[_, clip]| clip.is_some())
        {
            return;
        }
        let mut begun = None;
        if camera.clip.is_none() {
            let suffix = if report.event == Kind::StillDown { "-still-down" } else { "" };
            let path =
                folder.join(format!("{}{suffix}.{}", report.id, archive.settings.clip_format));
            let (frames, queue) = sync_channel::<TimedFrame>(camera.recent.len() + WAITING_FRAMES);
            let wanted = |(time, _): &&TimedFrame| {
                time.seconds() >= activity.start - archive.settings.before
            };
            camera
                .recent
                .iter()
                .filter(wanted)
                .for_each(|frame| drop(frames.try_send(frame.clone())));
            let write = move |output: &Output| {
                let mut video = VideoWriter::create(output)?;
                queue.iter().try_for_each(|(time, frame)| video.write(&frame.view(), time))?;
                video.finish()
            };
            let (actions, ends) = (Vec::new(), [now, now + LONGEST_CLIP]);
            begun = self.write(&path, camera.live, write).then_some(Clip {
                path,
                frames,
                actions,
                ends,
                has_gaps: false,
            });
        }
        let Some(camera) = self.cameras.get_mut(&report.camera) else { return };
        camera.clip = camera.clip.take().or(begun);
        if let Some(clip) = &mut camera.clip {
            clip.actions.extend((report.event == Kind::Start).then(|| report.id.clone()));
            clip.ends[0] = (now + archive.settings.after).min(clip.ends[1]);
            report.clip = Some(clip.path.clone());
        }
    }

    /// Gives a report the files of its action, and lets the clips of an ended action or of a silent
    /// camera end.
    pub(crate) fn follow(&mut self, report: &mut Report) {
        let [snapshot, clip] = self.saved.remove(&report.id).unwrap_or_default();
        let has_ended = report.activity.as_ref().is_none_or(|activity| activity.end.is_some());
        (report.snapshot, report.clip) =
            (report.snapshot.take().or(snapshot), report.clip.take().or(clip));
        if !has_ended {
            self.saved.insert(report.id.clone(), [report.snapshot.clone(), report.clip.clone()]);
        }
        for (&number, camera) in &mut self.cameras {
            camera.clip.take_if(|_| report.event == Kind::Offline && number == report.camera);
            if let Some(clip) =
                camera.clip.as_mut().filter(|clip| has_ended && clip.actions.contains(&report.id))
            {
                clip.actions.retain(|id| *id != report.id);
                clip.ends[0] = (report.time + self.archive.settings.after).min(clip.ends[1]);
            }
        }
    }

    /// Writes a file on a thread of its own. A live camera does not wait for one to be free.
    fn write(
        &mut self,
        path: &Path,
        live: bool,
        write: impl FnOnce(&Output) -> Result<(), io::Error> + Send + 'static,
    ) -> bool {
        let open_clips = self.cameras.values().filter(|camera| camera.clip.is_some()).count();
        loop {
            self.writers.retain(|writer| !writer.is_finished());
            if self.writers.len() < MOST_WRITERS + open_clips {
                break;
            }
            if live {
                log::warn!("{} is not saved, since the disk does not keep up", path.display());
                return false;
            }
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let (archive, output) = (Arc::clone(&self.archive), Output::new(path));
        self.writers.push(std::thread::spawn(move || match write(&output) {
            Ok(()) => archive.add(output.path()),
            Err(error) => log::warn!("{error}"),
        }));
        true
    }
}

impl Drop for Recorder {
    /// Completes the files.
    fn drop(&mut self) {
        self.cameras.clear();
        self.writers.drain(..).for_each(|writer| drop(writer.join()));
    }
}
