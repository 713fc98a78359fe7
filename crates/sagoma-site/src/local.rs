//! A scene whose cameras and alarms are in this process.

use std::time::SystemTime;

use sagoma::{Frame, Person, Timestamp};

use crate::capture::{self, Consumer, OnFailure, Watched};
use crate::evidence::Recorder;
use crate::scene::Scene;
use crate::update::{News, Update};
use crate::{Control, Error, Report, SceneSpec};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Follows a scene as it is watched. An error ends the watching. A closure that takes a
/// [`Report`] is an observer.
pub trait Observer {
    /// The sources are open, and last so many seconds if that is known.
    fn opened(&mut self, _seconds: Option<f64>) {}

    /// Takes each report, whether or not it raised an alarm.
    fn report(&mut self, report: &Report) -> Result<(), Failure>;

    /// Takes each frame that was watched, after its reports.
    fn frame(&mut self, _view: &View<'_>) -> Result<(), Failure> {
        Ok(())
    }

    /// So many more frames of live cameras were lost to overload.
    fn dropped(&mut self, _frames: u64) {}

    /// The camera at this place in the scene has dropped out, and is being tried again.
    fn lost(&mut self, _camera: usize) {}
}

impl<F: FnMut(&Report)> Observer for F {
    fn report(&mut self, report: &Report) -> Result<(), Failure> {
        self(report);
        Ok(())
    }
}

/// A frame that has been watched.
#[derive(Debug)]
#[non_exhaustive]
pub struct View<'a> {
    /// The camera's place in its scene.
    pub camera: usize,
    /// The frame, at its working size.
    pub frame: Frame<'a>,
    /// Its time on the scene's clock.
    pub time: Timestamp,
    /// Who is in it.
    pub people: Vec<Person>,
}

impl SceneSpec {
    /// Watches until the sources end or `control` stops it, and then closes the open events.
    ///
    /// It fails if no source can be reached at the start. A source that fails later is an error
    /// once the others are done. Sinks may still be at work afterwards: see [`flush`](crate::flush).
    pub fn watch(&self, control: &Control, observer: &mut impl Observer) -> Result<(), Error> {
        self.run(control, OnFailure::Stop, observer)
    }

    /// The same, for a service: a camera that cannot be reached or used is tried again and again.
    pub fn serve(&self, control: &Control, observer: &mut impl Observer) -> Result<(), Error> {
        self.run(control, OnFailure::Retry, observer)
    }

    fn run(
        &self,
        control: &Control,
        on_failure: OnFailure,
        observer: &mut impl Observer,
    ) -> Result<(), Error> {
        let saves = self.alarms.iter().any(|alarm| alarm.snapshot || alarm.clip);
        let recorder = self.archive.clone().filter(|_| saves).map(Recorder::new);
        let mut local = Local { scene: Scene::new(self.clone())?, recorder, observer };
        let watched = capture::run(self, control, on_failure, &mut local);
        local.scene.finish();
        let closed = local.dispatch();
        watched.and(closed)
    }
}

struct Local<'a, O> {
    scene: Scene,
    recorder: Option<Recorder>,
    observer: &'a mut O,
}

impl<O: Observer> Local<'_, O> {
    /// The observer gets every report, even after it has failed on one.
    fn dispatch(&mut self) -> Result<(), Error> {
        let reports = self.scene.dispatch(self.recorder.as_mut());
        let results = Vec::from_iter(reports.iter().map(|report| self.observer.report(report)));
        results.into_iter().collect::<Result<_, _>>().map_err(Error::Observer)
    }
}

impl<O: Observer> Consumer for Local<'_, O> {
    fn opened(&mut self, seconds: Option<f64>) {
        self.observer.opened(seconds);
    }

    fn take(
        &mut self,
        camera: usize,
        update: Option<Update>,
        watched: Option<&Watched<'_>>,
    ) -> Result<(), Error> {
        if let Some((recorder, Watched { frame, time, stored, live, .. })) =
            self.recorder.as_mut().zip(watched)
        {
            recorder.push(self.scene.spec.cameras[camera].number, frame, *time, *stored, *live);
        }
        if let Some(update) = update {
            if matches!(update.news, News::Lost { .. }) {
                self.observer.lost(camera);
            }
            self.scene.take(camera, &update, SystemTime::now())?;
            self.dispatch()?;
        }
        let Some(&Watched { frame, time, people, .. }) = watched else { return Ok(()) };
        let view = View { camera, frame, time, people: self.scene.people(camera, people) };
        self.observer.frame(&view).map_err(Error::Observer)
    }

    fn dropped(&mut self, frames: u64) {
        self.observer.dropped(frames);
    }

    fn tick(&mut self) -> Result<(), Error> {
        self.scene.tick()?;
        self.dispatch()
    }
}
