//! Actors in a place.

use sagoma_core::{Error, Skeleton, Timestamp};

use crate::camera::Projection;
use crate::{Actor, Camera, Film, body};

/// A courtyard and the people in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    /// Chooses the courtyard's textures and the sensor's noise.
    pub seed: u64,
    /// The people. With none, the scene is its own background.
    pub actors: Vec<Actor>,
    /// The standard deviation of the sensor's noise, in grey levels.
    pub noise: f32,
    /// The share of the light that a person's shadow takes from the floor.
    pub shadow: f32,
}

impl Scene {
    /// A scene with the noise of an ordinary camera and soft shadows.
    pub fn new(seed: u64, actors: Vec<Actor>) -> Self {
        Self { seed, actors, noise: 2.0, shadow: 0.25 }
    }

    /// Seconds until the last script ends.
    pub fn duration(&self) -> f64 {
        self.actors.iter().map(Actor::duration).fold(0.0, f64::max)
    }

    /// The times of its frames at `fps` frames a second.
    pub fn times(&self, fps: f64) -> impl ExactSizeIterator<Item = Timestamp> + use<> {
        let frames = (self.duration() * fps).round() as usize;
        (0..frames).map(move |index| Timestamp::of_frame(index, fps))
    }

    /// The true joints of each actor at `time`, in 2D and 3D, whether hidden or not.
    ///
    /// ```
    /// use sagoma_synth::{Actor, Camera, Figure, Joint, Scene, Timestamp};
    ///
    /// let scene = Scene::new(0, vec![Actor::new(Figure::from_seed(7))]);
    /// let skeleton = scene.skeletons(&Camera::default(), Timestamp::ZERO)[0];
    /// assert!(skeleton[Joint::Nose].position.y < skeleton[Joint::LeftKnee].position.y);
    /// ```
    pub fn skeletons(&self, camera: &Camera, time: Timestamp) -> Vec<Skeleton> {
        let (projection, mut solids) = (Projection::new(camera), Vec::new());
        let skeleton = |actor: &Actor| {
            let joints = body::build(&actor.figure, &actor.state(time.seconds()), &mut solids);
            projection.skeleton(&joints)
        };
        self.actors.iter().map(skeleton).collect()
    }

    /// The scene through a camera, or an error if its frames are past the size limit.
    pub fn film(&self, camera: &Camera) -> Result<Film, Error> {
        camera.size.checked()?;
        Ok(Film::new(self.clone(), camera))
    }
}
