//! Turns updates into reports, and reports into alarms and retained states.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use sagoma::core::Detection;
use sagoma::io::same_label;
use sagoma::{CameraScores, Event, Person, Phase, SceneWatcher, Timestamp};

use super::camera::{Camera, Presence};
use super::continuity::{Continuity, is_recent};
use super::down::{DownMonitor, overlap};
use crate::alarm::Dispatcher;
use crate::evidence::Recorder;
use crate::metrics::{self, Metric};
use crate::mqtt::CameraState;
use crate::report::{date, new_id};
use crate::update::{News, Update};
use crate::{Activity, Error, Kind, Report, SceneSpec};

pub(crate) struct Scene {
    pub(crate) spec: SceneSpec,
    watcher: SceneWatcher,
    cameras: Vec<Camera>,
    /// Seconds of the latest update, and the date and time of that moment.
    now: (f64, SystemTime),
    open: Vec<Open>,
    down: DownMonitor,
    /// Only a hub has this.
    continuity: Option<Continuity>,
    dispatcher: Dispatcher,
    /// Reports that have not yet been dispatched.
    pending: Vec<Report>,
    /// The starts of actions whose people have just entered a zone.
    moved: Vec<Report>,
    counts: HashMap<String, Metric>,
}

/// An action under way.
struct Open {
    start: Report,
    /// It repeats an action whose end has been reported.
    muted: bool,
}

impl Scene {
    pub(crate) fn new(spec: SceneSpec) -> Result<Self, Error> {
        spec.check()?;
        let watcher = spec.model.scene_watcher(spec.cameras.len())?.with_origin(Timestamp::ZERO);
        for (broker, camera) in
            spec.broker.iter().flat_map(|b| spec.cameras.iter().map(move |c| (b, c)))
        {
            broker.announce(&camera.name, &spec.model.actions());
        }
        let counter = |action: &str| {
            (action.to_owned(), metrics::EVENTS.with(&[("scene", &spec.name), ("action", action)]))
        };
        let counts = spec.model.actions().into_iter().map(counter).collect();
        let (cameras, dispatcher) =
            (spec.cameras.iter().map(Camera::new).collect(), Dispatcher::new(&spec.alarms));
        let ((open, down, continuity, pending, moved), now) =
            (Default::default(), (0.0, SystemTime::now()));
        Ok(Self {
            spec,
            watcher,
            cameras,
            now,
            open,
            down,
            continuity,
            dispatcher,
            pending,
            moved,
            counts,
        })
    }

    /// The same scene, for a hub: an action that goes on through a restart is reported once.
    pub(crate) fn continuous(self) -> Self {
        Self { continuity: Some(Continuity::default()), ..self }
    }

    /// Takes an update that was made at the time `taken`.
    pub(crate) fn take(
        &mut self,
        index: usize,
        update: &Update,
        taken: SystemTime,
    ) -> Result<(), Error> {
        if update.time.seconds() >= self.now.0 {
            self.now = (update.time.seconds(), taken);
        }
        self.cameras[index].live = update.live;
        match &update.news {
            News::Scores { scores, working, stored } => {
                (self.cameras[index].working, self.cameras[index].stored) = (*working, *stored);
                self.score(index, scores)?;
            }
            News::Reset => self.interrupt(index)?,
            News::Lost { cause } => {
                self.cameras[index].cause = Some(cause.clone());
                self.interrupt(index)?;
            }
            News::Ended => {
                if update.live {
                    self.go_offline(index)?;
                }
                self.cameras[index].presence = Presence::Ended;
                if self.cameras.iter().all(|camera| camera.presence == Presence::Ended) {
                    self.finish();
                }
            }
        }
        Ok(())
    }

    /// Attends to what the passing of time brings. Call it several times a second.
    pub(crate) fn tick(&mut self) -> Result<(), Error> {
        for index in 0..self.cameras.len() {
            let (camera, source) = (&self.cameras[index], &self.spec.cameras[index].source);
            if matches!(camera.presence, Presence::Awaited | Presence::Online)
                && camera.heard.elapsed().as_secs_f64() > self.spec.offline_after
                && !source.path().is_some_and(|path| path.is_file() || path.is_dir())
            {
                self.go_offline(index)?;
            }
        }
        // Time passes for someone on the floor even if their camera has failed.
        let live = self.cameras.iter().filter(|camera| camera.live);
        self.report_overdue(
            self.now.0 + live.map(|c| c.heard.elapsed()).min().unwrap_or_default().as_secs_f64(),
        );
        self.pending.extend(self.continuity.iter_mut().flat_map(|c| c.lapse(self.now.0)));
        Ok(())
    }

    /// Counts no camera's silence so far, since we could not have heard it.
    pub(crate) fn excuse_silence(&mut self) {
        self.cameras.iter_mut().for_each(|camera| camera.heard = Instant::now());
    }

    /// Closes the open events.
    pub(crate) fn finish(&mut self) {
        self.watcher.finish().into_iter().for_each(|event| self.record(event));
        for camera in &mut self.cameras {
            (camera.presence, camera.people) = (Presence::Ended, Vec::new());
        }
    }

    /// Sets the clock back, for cameras that start again after they have all ended.
    pub(crate) fn restart(&mut self) -> Result<(), Error> {
        self.watcher =
            self.spec.model.scene_watcher(self.cameras.len())?.with_origin(Timestamp::ZERO);
        (self.now.0, self.down) = Default::default();
        Ok(())
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.cameras.iter().all(|camera| camera.presence == Presence::Ended)
    }

    /// Raises the alarms of what has happened since the last call, and gives the reports.
    pub(crate) fn dispatch(&mut self, mut recorder: Option<&mut Recorder>) -> Vec<Report> {
        let mut reports = std::mem::take(&mut self.pending);
        for report in reports.iter_mut().chain(&mut std::mem::take(&mut self.moved)) {
            self.dispatcher.dispatch(report, recorder.as_deref_mut());
        }
        (0..self.cameras.len()).for_each(|index| self.publish_state(index));
        reports
    }

    pub(crate) fn people(&self, camera: usize, seen: &[Detection]) -> Vec<Person> {
        seen.iter().filter_map(|seen| self.watcher.person(camera, seen)).collect()
    }

    /// What a successor must know so as to report no action twice.
    pub(crate) fn handover(&self) -> Vec<&Report> {
        let open = self.open.iter().filter(|open| !open.muted).map(|open| &open.start);
        let all = open.chain(self.continuity.iter().flat_map(Continuity::reports));
        all.filter(|report| report.started_at.is_some()).collect()
    }

    /// Takes over from a predecessor.
    pub(crate) fn take_over(&mut self, reports: Vec<Report>) {
        let Some(continuity) = &mut self.continuity else { return };
        for report in
            reports.into_iter().filter(|report| report.event == Kind::Start || is_recent(report))
        {
            if report.event == Kind::Start {
                self.dispatcher.resume(&report);
            }
            continuity.carry(report, None);
        }
    }

    fn score(&mut self, index: usize, scores: &CameraScores) -> Result<(), Error> {
        let (events, now) = (self.watcher.push(index, scores)?, self.now.0);
        let camera = &mut self.cameras[index];
        (camera.heard, camera.cause) = (Instant::now(), None);
        camera.people = scores.tracks.iter().map(|track| (track.id, track.bounds)).collect();
        if let Presence::Offline(id) = std::mem::replace(&mut camera.presence, Presence::Online) {
            self.pending.push(self.report(Kind::Online, index, id));
        }
        self.continuity.iter_mut().for_each(|continuity| continuity.note_scores(now));
        if self.spec.still_down.is_some() {
            self.down.observe(index, &scores.tracks, now);
        }
        events.into_iter().for_each(|event| self.record(event));
        self.follow_through_zones(index);
        self.report_overdue(now);
        Ok(())
    }

    fn record(&mut self, event: Event) {
        let Event { track, start, end, confidence, bounds, camera, .. } = event;
        let is_own = |open: &Open| open.start.activity.as_ref().is_some_and(|a| a.track == track);
        let open = self.open.iter().position(is_own).map(|index| self.open.remove(index));
        let zones = open
            .iter()
            .flat_map(|open| &open.start.activity)
            .flat_map(|a| a.zones.clone())
            .collect();
        let (action, repetitions) = (event.action.clone(), event.repetitions);
        let mut activity = Activity {
            track,
            action,
            start: millis(start),
            end: end.map(millis),
            confidence,
            repetitions,
            zones,
            bounds: [0; 4],
        };
        self.cameras[camera].place(&self.spec.cameras[camera], &mut activity, bounds);

        let kind = if event.phase == Phase::Start { Kind::Start } else { Kind::End };
        let dated = |seconds: f64| self.cameras[camera].live.then(|| self.date_of(seconds));
        let mut report = Report {
            started_at: dated(start),
            ended_at: end.and_then(dated),
            ..self.report(kind, camera, new_id())
        };
        let is_new = kind == Kind::Start && report.started_at.is_some();
        let claimed = self.continuity.as_mut().filter(|_| is_new).and_then(|c| c.claim(&activity));
        if let Some(earlier) = open.as_ref().map(|open| &open.start).or(claimed.as_ref()) {
            (report.id, report.started_at) = (earlier.id.clone(), earlier.started_at.clone());
        }
        (report.activity, report.raw) = (Some(activity), Some(event));
        if kind == Kind::Start {
            self.begin(report, claimed.map(|earlier| earlier.event));
        } else if open.is_some_and(|open| !open.muted) {
            self.continuity.iter_mut().for_each(|continuity| continuity.note_end(&report));
            self.pending.push(report);
        }
    }

    /// Opens an action, of which an earlier process may have reported the start or the end.
    fn begin(&mut self, start: Report, reported: Option<Kind>) {
        if let Some(Event { action: Some(action), bounds, camera, start: onset, .. }) = &start.raw {
            let leaves_down =
                |rule: &&crate::StillDown| rule.actions.iter().any(|a| same_label(a, action));
            if let Some(rule) = self.spec.still_down.as_ref().filter(leaves_down) {
                let track = self.cameras[*camera]
                    .people
                    .iter()
                    .max_by_key(|(_, seen)| (seen == bounds, overlap(*seen, *bounds)));
                self.down.fall(
                    &start,
                    *camera,
                    track.map(|&(id, _)| id),
                    *bounds,
                    onset + rule.seconds,
                );
            }
            self.counts.get(action).filter(|_| reported.is_none()).map(|count| count.add(1));
        }
        self.pending.extend(reported.is_none().then(|| start.clone()));
        self.open.push(Open { start, muted: reported == Some(Kind::End) });
    }

    fn follow_through_zones(&mut self, index: usize) {
        let (camera, spec) = (&self.cameras[index], &self.spec.cameras[index]);
        for &(id, bounds) in camera.people.iter().filter(|_| !spec.zones.is_empty()) {
            let track =
                self.watcher.person(index, &Detection::new(id, bounds)).map(|person| person.track);
            for position in 0..self.open.len() {
                let Open { start, muted: false } = &self.open[position] else { continue };
                let Some(mut activity) = start.activity.clone().filter(|a| Some(a.track) == track)
                else {
                    continue;
                };
                if camera.place(spec, &mut activity, bounds) {
                    let (id, started_at) = (start.id.clone(), start.started_at.clone());
                    let moved = Report {
                        activity: Some(activity),
                        started_at,
                        ..self.report(Kind::Start, index, id)
                    };
                    self.open[position].start = moved.clone();
                    self.moved.push(moved);
                }
            }
        }
    }

    fn report_overdue(&mut self, now: f64) {
        for (Report { id, mut activity, started_at, .. }, index, bounds) in self.down.overdue(now) {
            activity
                .iter_mut()
                .for_each(|a| _ = self.cameras[index].place(&self.spec.cameras[index], a, bounds));
            self.pending.push(Report {
                activity,
                started_at,
                time: millis(now),
                ..self.report(Kind::StillDown, index, id)
            });
        }
    }

    /// Forgets a camera's people. A hub keeps their actions open, for the camera to see again.
    fn interrupt(&mut self, index: usize) -> Result<(), Error> {
        let before = self.pending.len();
        self.reset(index)?;
        if let Some(continuity) = self.continuity.as_mut().filter(|_| self.cameras[index].live) {
            for mut report in self.pending.drain(before..) {
                continuity.forget_end(&report.id);
                report.activity.iter_mut().for_each(|activity| activity.end = None);
                continuity.carry(Report { event: Kind::Start, ended_at: None, ..report }, None);
            }
        }
        Ok(())
    }

    fn reset(&mut self, index: usize) -> Result<(), Error> {
        self.watcher.reset(index)?.into_iter().for_each(|event| self.record(event));
        self.cameras[index].people.clear();
        self.down.reset(index);
        Ok(())
    }

    fn go_offline(&mut self, index: usize) -> Result<(), Error> {
        if matches!(self.cameras[index].presence, Presence::Offline(_)) {
            return Ok(());
        }
        if self.cameras[index].live {
            let before = self.pending.len();
            self.reset(index)?;
            // Its node may only be cut off, and later send the rest of these actions.
            for (continuity, ends) in self.continuity.iter_mut().zip([&self.pending[before..]]) {
                ends.iter().for_each(|end| continuity.carry(end.clone(), Some(self.now.0)));
            }
        }
        let (id, camera) = (new_id(), &mut self.cameras[index]);
        let cause = camera.cause.take().or_else(|| Some("it gives no frames".into()));
        camera.presence = Presence::Offline(id.clone());
        self.pending.push(Report { cause, ..self.report(Kind::Offline, index, id) });
        Ok(())
    }

    fn publish_state(&mut self, index: usize) {
        let (camera, spec) = (&mut self.cameras[index], &self.spec.cameras[index]);
        let online = camera.presence == Presence::Online;
        camera.online.set(online.into());
        let Some(broker) = &self.spec.broker else { return };
        let sees = |start: &&Report| {
            let track =
                |&(id, bounds): &(u64, _)| self.watcher.person(index, &Detection::new(id, bounds));
            let is_theirs =
                |person: Person| start.activity.as_ref().is_some_and(|a| a.track == person.track);
            start.camera == spec.number || camera.people.iter().filter_map(track).any(is_theirs)
        };
        let starts = self.open.iter().map(|open| &open.start).filter(sees);
        let actions =
            Vec::from_iter(starts.filter_map(|start| start.activity.as_ref()?.action.clone()));
        let (action, still_down) = (actions.last().cloned(), self.down.is_anyone_down(index));
        let state =
            CameraState { online, people: camera.people.len(), action, actions, still_down };
        if camera.published.as_ref() != Some(&state) {
            broker.set_state(&spec.name, &state);
            camera.published = Some(state);
        }
    }

    fn report(&self, event: Kind, index: usize, id: String) -> Report {
        let camera = &self.spec.cameras[index];
        Report {
            event,
            camera: camera.number,
            time: millis(self.now.0),
            id,
            scene: self.spec.name.clone(),
            camera_name: camera.name.clone(),
            source: camera.source.to_string(),
            reported_at: date(SystemTime::now()),
            ..Report::default()
        }
    }

    fn date_of(&self, seconds: f64) -> String {
        let ago = Duration::try_from_secs_f64(self.now.0 - seconds).unwrap_or_default();
        date(self.now.1.checked_sub(ago).unwrap_or(self.now.1))
    }
}

fn millis(seconds: f64) -> f64 {
    (seconds * 1e3).round() / 1e3
}
