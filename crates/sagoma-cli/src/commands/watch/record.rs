//! Everywhere that a run of `watch` leaves its mark: lines, overlays, files of events and totals.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use sagoma::io::{Content, EventRecord, EventWriter, Source, TrueEvent};
use sagoma::{Annotation, Event, Frame, Model, Phase, Size, StreamScore, Timestamp, Watcher};
use serde::Serialize;
use serde_json::json;

use super::Watch;
use crate::captions::Captions;
use crate::console::{Console, count, percent};

pub(super) struct Record<'a> {
    console: &'a Console,
    cameras: Vec<Camera>,
    files: Vec<EventWriter>,
    scoring: Option<Scoring>,
    /// The time of the first frame.
    origin: Option<Timestamp>,
    now: f64,
    events: usize,
}

#[derive(Default)]
struct Camera {
    frames: usize,
    /// The size of its frames as they are watched, and as they are stored.
    sizes: (Size, Size),
    overlay: Option<Captions>,
}

/// Kept only with `--truth`, since it grows with the stream.
#[derive(Default)]
struct Scoring {
    truth: Vec<Annotation>,
    reports: Vec<(f64, Event)>,
    frames: Vec<f64>,
}

#[derive(Serialize)]
struct Line<'a> {
    event: &'a str,
    track: u64,
    action: Option<&'a str>,
    start: f64,
    end: Option<f64>,
    confidence: f32,
    repetitions: Option<u32>,
    r#box: [usize; 4],
    camera: usize,
    time: f64,
}

impl<'a> Record<'a> {
    pub(super) fn open(
        watch: &Watch,
        sources: &[Source],
        model: &Model,
        console: &'a Console,
    ) -> Result<Self> {
        let scoring =
            watch.truth.as_ref().map(|table| Scoring::open(table, watch, console)).transpose()?;
        let files = sources.iter().filter_map(Source::path).map(PathBuf::from);
        let mut spared: Vec<_> =
            files.chain(watch.truth.clone()).chain([watch.model.clone()]).collect();
        if sources.contains(&Source::Stdin) {
            spared.push("/dev/stdin".into());
        }
        let mut outputs = watch.replacing.sparing(spared.iter().chain(watch.seeing.files()));

        let mut cameras: Vec<Camera> = sources.iter().map(|_| Camera::default()).collect();
        if let Some(first) = &watch.overlay {
            for (camera, number) in cameras.iter_mut().zip(1..) {
                camera.overlay = Some(Captions::create(
                    &outputs.file(&numbered(first, number), Content::Overlay)?,
                    model,
                )?);
            }
        }
        let files =
            watch.events.iter().map(|path| outputs.unchecked(path)).collect::<Result<Vec<_>>>()?;
        let files = files
            .iter()
            .map(|file| EventWriter::create(file, &sources[0]))
            .collect::<Result<_, _>>()?;
        Ok(Self { console, cameras, files, scoring, origin: None, now: 0.0, events: 0 })
    }

    pub(super) fn has_seen(&self, camera: usize) -> bool {
        self.cameras[camera].frames > 0
    }

    pub(super) fn frame(
        &mut self,
        watcher: &Watcher,
        index: usize,
        frame: &Frame<'_>,
        time: Timestamp,
        original_size: Size,
    ) -> Result<()> {
        let camera = &mut self.cameras[index];
        (camera.frames, camera.sizes) = (camera.frames + 1, (frame.size(), original_size));
        let seconds = time.seconds();
        let origin = *self.origin.get_or_insert(time);
        self.console.reach(Timestamp::from_seconds(time.seconds_since(origin)));
        self.now = self.now.max(seconds);
        if let Some(scoring) = &mut self.scoring {
            scoring.frames.push(self.now);
        }
        if let Some(overlay) = &mut camera.overlay {
            overlay.see(frame, seconds, watcher.people(index))?;
        }
        Ok(())
    }

    /// Saves all the events, and then prints them, which a closed pipe may cut short.
    pub(super) fn events(&mut self, mut events: Vec<Event>) -> Result<()> {
        for event in &mut events {
            self.cameras
                .iter_mut()
                .flat_map(|camera| &mut camera.overlay)
                .for_each(|o| o.hear(event));
            let (watched, stored) = self.cameras[event.camera].sizes;
            event.bounds = event.bounds.rescaled(watched, stored);
            if let Some(scoring) = &mut self.scoring {
                scoring.reports.push((self.now, event.clone()));
            }
            if let Event { end: Some(end), track, start, confidence, bounds, .. } = *event {
                let ended = EventRecord {
                    track,
                    action: event.action.clone(),
                    start,
                    end,
                    confidence,
                    bounds,
                    ..EventRecord::default()
                };
                self.files.iter_mut().try_for_each(|file| file.write(&ended))?;
                self.events += 1;
            }
        }
        events.iter().try_for_each(|event| self.print(event))
    }

    fn print(&self, event: &Event) -> Result<()> {
        let &Event { track, start, end, confidence, repetitions, bounds, camera, .. } = event;
        let millis = |seconds: f64| (seconds * 1e3).round() / 1e3;
        let line = Line {
            event: if event.phase == Phase::Start { "start" } else { "end" },
            track,
            action: event.action.as_deref(),
            start: millis(start),
            end: end.map(millis),
            confidence,
            repetitions,
            r#box: [bounds.x, bounds.y, bounds.width, bounds.height],
            camera,
            time: millis(self.now),
        };
        let label = line
            .action
            .map_or("unknown".into(), |action| format!("{action} ({:.0}%)", 100.0 * confidence));
        let length = end.map_or(String::new(), |end| format!(" after {:.2} s", end - start));
        let times = repetitions.filter(|_| end.is_some());
        let times = times.map_or(String::new(), |count| format!(", {count} times"));
        let moment = end.unwrap_or(start);
        self.console.result(
            &line,
            format_args!("{moment:9.2} s  #{track}  {:5}  {label}{length}{times}", line.event),
        )
    }

    /// Completes every output, even if one of them fails, and prints the totals.
    pub(super) fn finish(self, dropped: &[u64], elapsed: Duration) -> Result<()> {
        let Self { console, cameras, files, scoring, origin, now, events, .. } = self;
        let now = now - origin.map_or(0.0, Timestamp::seconds);
        let frames: usize = cameras.iter().map(|camera| camera.frames).sum();
        let videos = cameras
            .into_iter()
            .filter(|camera| camera.frames > 0)
            .filter_map(|camera| camera.overlay);
        let saved: Vec<_> = videos
            .map(Captions::finish)
            .chain(files.into_iter().map(EventWriter::finish))
            .collect();

        let (dropped, rate) = (dropped.iter().sum::<u64>(), frames as f64 / elapsed.as_secs_f64());
        let mut json =
            json!({ "frames": frames, "seconds": now, "events": events, "dropped": dropped });
        let (frame_count, event_count) = (count(frames, "frame"), count(events, "event"));
        let mut text = format!(
            "{event_count} in {now:.1} s of video; {frame_count} at {rate:.0} a second, {dropped} dropped"
        );
        if let Some(Scoring { truth, reports, frames }) = &scoring {
            let mut score = StreamScore::default();
            score.add(truth, reports, frames);
            let (found, delay) = (score.found(), score.median_delay());
            json["score"] = json!({
                "actions": score.actions, "found": found, "false": score.events - found,
                "recall": score.recall(), "precision": score.precision(),
                "frame_accuracy": score.frame_accuracy(), "median_delay": delay,
            });
            write!(
                text,
                "\nFound {found} of {} (recall {}), with {} (precision {})\nFrames right: {}; median delay: {}",
                count(score.actions, "action"),
                percent(score.recall()),
                count(score.events - found, "false event"),
                percent(score.precision()),
                percent(score.frame_accuracy()),
                delay.map_or("-".into(), |seconds| format!("{seconds:.2} s")),
            )?;
        }
        if frames > 0 && (scoring.is_some() || !console.style.quiet) {
            console.alert(if console.style.json { json.to_string() } else { text });
        }
        Ok(saved.into_iter().collect::<Result<_, _>>()?)
    }
}

impl Scoring {
    /// Takes the rows of the first source that has any.
    fn open(table: &Path, watch: &Watch, console: &Console) -> Result<Self> {
        let events = TrueEvent::read_all(table)?;
        let annotated =
            watch.sources.iter().find(|source| events.iter().any(|event| event.is_in(source)));
        let Some(source) = annotated else {
            console.warn(format_args!(
                "{} has no row for this video, so every event is false",
                table.display()
            ));
            return Ok(Self::default());
        };
        let (first, last) =
            (watch.span.start.unwrap_or(0.0), watch.span.end.unwrap_or(f64::INFINITY));
        let truth = events.iter().filter(|event| event.is_in(source)).filter_map(|event| {
            let (start, end) = event.within(first, last)?;
            Some(Annotation {
                action: event.action.clone(),
                start: first + start,
                end: first + end,
            })
        });
        Ok(Self { truth: truth.collect(), ..Self::default() })
    }
}

/// `seen.mp4` for camera 1, then `seen-2.mp4` and so on.
fn numbered(path: &Path, number: usize) -> PathBuf {
    if number == 1 {
        return path.into();
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}.{}", path.extension().unwrap_or_default().display()));
    path.with_file_name(name)
}
