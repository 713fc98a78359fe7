//! Who does what, and when, in frames that keep coming.

mod camera;
mod clock;
mod cues;
mod event;
mod message;
mod repetitions;
mod scene;
mod score;
mod series;

use sagoma_core::{Detection, Frame, Mask, Timestamp};

pub use camera::CameraWatcher;
pub use event::{Event, Person, Phase};
pub use message::{CameraScores, TrackScores};
pub use scene::SceneWatcher;
pub use score::StreamScore;

use crate::{Error, Model};

/// Turns frames into events, with bounded work for each frame and flat memory.
///
/// Each tracked person has events of their own, and so has a group while people touch. With
/// several cameras, people are matched between them and each has one fused series of events.
///
/// It is a [`CameraWatcher`] for each camera and one [`SceneWatcher`]. Use those to put the
/// cameras on other threads or machines.
///
/// ```no_run
/// # use sagoma::{Frame, Model, Timestamp};
/// # fn next_frame() -> Option<(Frame<'static>, Timestamp)> { None }
/// let mut watcher = Model::load("actions.sagoma")?.watcher(1)?;
/// while let Some((frame, time)) = next_frame() {
///     for event in watcher.push(&frame, time)? {
///         println!("{:?} {:?} at {:.1} s", event.phase, event.action, event.start);
///     }
/// }
/// let closed = watcher.finish();
/// # Ok::<(), sagoma::Error>(())
/// ```
#[derive(Debug)]
pub struct Watcher {
    cameras: Vec<CameraWatcher>,
    scene: SceneWatcher,
}

impl Model {
    /// A watcher for this many cameras on one scene.
    pub fn watcher(&self, cameras: usize) -> Result<Watcher, Error> {
        let scene = self.scene_watcher(cameras)?;
        let cameras = (0..cameras).map(|camera| self.camera_watcher(camera));
        Ok(Watcher { cameras: cameras.collect::<Result<_, _>>()?, scene })
    }
}

impl Watcher {
    /// Counts the times of events from `origin`, and not from the first frame.
    #[must_use]
    pub fn with_origin(self, origin: Timestamp) -> Self {
        Self { scene: self.scene.with_origin(origin), ..self }
    }

    /// Takes the next frame of the first camera.
    pub fn push(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Vec<Event>, Error> {
        self.push_from(0, frame, time)
    }

    /// Takes the next frame of a camera. Push frames about when they happen; a camera whose clock
    /// disagrees with the others' is brought into step, and one that falls silent is left out.
    ///
    /// A frame of another size than the camera's last, or of an earlier time, is refused until the
    /// camera is [reset](Self::reset).
    pub fn push_from(
        &mut self,
        camera: usize,
        frame: &Frame<'_>,
        time: Timestamp,
    ) -> Result<Vec<Event>, Error> {
        let scores = self.camera_mut(camera)?.push(frame, time)?;
        scores.map_or(Ok(Vec::new()), |scores| self.scene.push(camera, &scores))
    }

    /// Takes the next frame of a camera, with the people that your own detector found in it.
    pub fn push_people(
        &mut self,
        camera: usize,
        frame: &Frame<'_>,
        time: Timestamp,
        people: &[Detection],
    ) -> Result<Vec<Event>, Error> {
        let scores = self.camera_mut(camera)?.push_people(frame, time, people)?;
        scores.map_or(Ok(Vec::new()), |scores| self.scene.push(camera, &scores))
    }

    /// Forgets a camera's scene, people and clock, as when its frames change size, and closes the
    /// events that rested on it alone. The times of events never go back, even if its clock does.
    pub fn reset(&mut self, camera: usize) -> Result<Vec<Event>, Error> {
        self.camera_mut(camera)?.reset()?;
        self.scene.reset(camera)
    }

    /// Closes the open events, at the end of the input.
    pub fn finish(&mut self) -> Vec<Event> {
        self.scene.finish()
    }

    /// The people in a camera's latest frame. With several cameras, only those who have been judged.
    pub fn people(&self, camera: usize) -> Vec<Person> {
        self.detections(camera).iter().filter_map(|seen| self.scene.person(camera, seen)).collect()
    }

    /// The silhouettes and joints in a camera's latest frame, under that camera's own ids.
    pub fn detections(&self, camera: usize) -> &[Detection] {
        self.cameras.get(camera).map_or(&[], CameraWatcher::people)
    }

    /// The foreground of a camera's latest frame, if there is such a camera.
    pub fn mask(&self, camera: usize) -> Option<&Mask> {
        self.cameras.get(camera).map(CameraWatcher::mask)
    }

    fn camera_mut(&mut self, camera: usize) -> Result<&mut CameraWatcher, Error> {
        let cameras = self.cameras.len();
        self.cameras.get_mut(camera).ok_or(Error::UnknownCamera { camera, cameras })
    }
}
