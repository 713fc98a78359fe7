//! Actors in a place.

use sagoma_core::{Error, Timestamp};

use crate::{Actor, Camera, Film};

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

    /// The scene through a camera, or an error if its frames are past the size limit.
    pub fn film(&self, camera: &Camera) -> Result<Film, Error> {
        camera.size.checked()?;
        Ok(Film::new(self.clone(), camera))
    }
}
