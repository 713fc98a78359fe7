//! Who does what, and when, in frames that keep coming.

mod cadence;
mod camera;
mod narrator;
mod score;
mod story;

use sagoma_core::{Frame, Mask, Rect, Timestamp};

pub(crate) use cadence::{Cadence, SHORTEST_WINDOW};
pub use score::StreamScore;

use crate::model::check_cameras;
use crate::{Error, Model};
use camera::Camera;
use story::Story;

/// A camera that has been silent this long, in seconds, has dropped out.
const SILENCE: f64 = 1.0;

/// Whether an [`Event`] opens or closes an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The action has been recognised and goes on.
    Start,
    /// It is over.
    End,
}

/// The start or the end of one action by one person or group. Times are seconds from the first
/// frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Which of the two it is.
    pub phase: Phase,
    /// Who acts. An id is never used again for someone else.
    pub track: u64,
    /// What they do; `None` if it is unknown.
    pub action: Option<String>,
    /// The estimated onset, which is earlier than the report.
    pub start: f64,
    /// The estimated end, once there is one.
    pub end: Option<f64>,
    /// The mean probability of the likeliest action so far.
    pub confidence: f32,
    /// Where they were last seen, in the pixels of `camera`.
    pub bounds: Rect,
    /// The first camera that saw them there.
    pub camera: usize,
}

/// Someone in a camera's latest frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Person {
    /// Their id in events.
    pub track: u64,
    /// Where they are.
    pub bounds: Rect,
    /// The start of the action that they are in, if any, with its confidence so far.
    pub doing: Option<Event>,
}

/// Turns frames into events, with bounded work for each frame and flat memory.
///
/// With one camera, each tracked person has events of their own, and so has a group while people
/// touch. With several, the largest person or group of each camera is taken to be the same, and
/// has one fused series of events.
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
pub struct Watcher {
    model: Model,
    cameras: Vec<Camera>,
    /// One for each track, or one in all if there are several cameras.
    stories: Vec<Story>,
    next_track: u64,
    origin: Option<Timestamp>,
    /// The latest time of any camera.
    now: f64,
}

impl Model {
    /// A watcher for this many cameras on one scene.
    pub fn watcher(&self, cameras: usize) -> Result<Watcher, Error> {
        check_cameras(cameras)?;
        self.vision.check()?;
        let cameras = (0..cameras).map(|_| Camera::new(&self.vision)).collect::<Result<_, _>>()?;
        let (model, stories) = (self.clone(), Vec::new());
        Ok(Watcher { model, cameras, stories, next_track: 1, origin: None, now: 0.0 })
    }
}

impl Watcher {
    /// Takes the next frame of the first camera.
    pub fn push(&mut self, frame: &Frame<'_>, time: Timestamp) -> Result<Vec<Event>, Error> {
        self.push_from(0, frame, time)
    }

    /// Takes the next frame of a camera. The cameras share one clock, and should be pushed
    /// roughly in time order; one that falls silent is left out until it returns.
    ///
    /// A frame of another size than the camera's last is refused until it is [reset](Self::reset).
    pub fn push_from(
        &mut self,
        camera: usize,
        frame: &Frame<'_>,
        time: Timestamp,
    ) -> Result<Vec<Event>, Error> {
        self.check(camera)?;
        self.cameras[camera].see(&self.model, frame, time)?;
        let origin = *self.origin.get_or_insert(time);
        self.now = self.now.max(time.seconds_since(origin));

        let mut events = self.recast(origin);
        let (model, now, heard_since) = (&self.model, self.now, origin.after(self.now - SILENCE));
        let live = self.cameras.iter().enumerate().filter(|(_, c)| c.heard_since(heard_since));
        for story in &mut self.stories {
            let tracks =
                live.clone().filter_map(|(i, camera)| Some((i, camera.find(story.follows)?)));
            let views = Vec::from_iter(tracks.filter(|(_, track)| track.visible));
            events.extend(story.advance(model, now, &views)?);
        }
        Ok(events)
    }

    /// Forgets a camera's scene and people, as when its frames change size, and closes the events
    /// that rested on it alone.
    pub fn reset(&mut self, camera: usize) -> Result<Vec<Event>, Error> {
        self.check(camera)?;
        self.cameras[camera] = Camera::new(&self.model.vision)?;
        Ok(self.recast(self.origin.unwrap_or_default()))
    }

    /// Closes the open events, at the end of the input.
    pub fn finish(&mut self) -> Vec<Event> {
        self.stories.drain(..).filter_map(|mut story| story.close(&self.model)).collect()
    }

    /// The people in a camera's latest frame. With several cameras, only the one that is followed.
    pub fn people(&self, camera: usize) -> Vec<Person> {
        let person = |story: &Story| {
            let track = self.cameras.get(camera)?.find(story.follows).filter(|t| t.visible)?;
            let doing = story.doing(&self.model);
            Some(Person { track: story.track, bounds: track.bounds, doing })
        };
        self.stories.iter().filter_map(person).collect()
    }

    /// The foreground of a camera's latest frame, if there is such a camera.
    pub fn mask(&self, camera: usize) -> Option<&Mask> {
        self.cameras.get(camera).map(Camera::mask)
    }

    fn check(&self, camera: usize) -> Result<(), Error> {
        let cameras = self.cameras.len();
        if camera < cameras { Ok(()) } else { Err(Error::UnknownCamera { camera, cameras }) }
    }

    /// Ends the stories of those who have left, and begins one for each newcomer.
    fn recast(&mut self, origin: Timestamp) -> Vec<Event> {
        let heard_since = origin.after(self.now - SILENCE);
        let present: Vec<Option<u64>> = match &self.cameras[..] {
            [only] => only.tracks().map(Some).collect(),
            several => {
                let sees = |c: &Camera| c.heard_since(heard_since) && c.tracks().next().is_some();
                several.iter().any(sees).then_some(None).into_iter().collect()
            }
        };
        let left = self.stories.extract_if(.., |story| !present.contains(&story.follows));
        let events = left.filter_map(|mut story| story.close(&self.model)).collect();
        for follows in present {
            if self.stories.iter().all(|story| story.follows != follows) {
                self.stories.push(Story::new(&self.model, self.next_track, follows, self.now));
                self.next_track += 1;
            }
        }
        events
    }
}

impl std::fmt::Debug for Watcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Watcher({:?}, {} cameras)", self.model, self.cameras.len())
    }
}
