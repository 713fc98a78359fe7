//! A scene through one camera.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use sagoma_core::{Frame, FrameBuf, Mask, PixelFormat, Timestamp};

use crate::body::{self, Capsule};
use crate::camera::Projection;
use crate::raster::Raster;
use crate::{Camera, Scene, background};

/// Each row of each frame takes its noise from one of this many places in a table.
const NOISE_STARTS: usize = 1 << 15;

/// The renderer of a [`Scene`] through one camera. It draws any moment, in any order.
#[derive(Clone, Debug)]
pub struct Film {
    scene: Scene,
    projection: Projection,
    background: FrameBuf,
    noise: Vec<i8>,
    raster: Raster,
}

impl Film {
    pub(crate) fn new(scene: Scene, camera: &Camera) -> Self {
        let projection = Projection::new(camera);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(scene.seed);
        // Three uniform numbers from -1 to 1 sum to a bell curve of variance 1.
        let mut gaussian = || (0..3).map(|_| random.gen_range(-1.0..1.0)).sum::<f32>();
        let length = NOISE_STARTS + 3 * camera.size.width;
        let noise = (0..length).map(|_| (scene.noise * gaussian()).round() as i8).collect();
        let background = background::paint(scene.seed, &projection, camera.size);
        Self { scene, projection, background, noise, raster: Raster::default() }
    }

    /// The scene with nobody in it and no noise.
    pub fn background(&self) -> Frame<'_> {
        self.background.view()
    }

    /// Makes `frame` the RGB picture at `time`, and `mask` the people in it, without shadows.
    pub fn render(&mut self, time: Timestamp, frame: &mut FrameBuf, mask: &mut Mask) {
        let mut solids = Vec::<Capsule>::new();
        for actor in &self.scene.actors {
            body::build(&actor.figure, &actor.state(time.seconds()), &mut solids);
        }
        self.background.view().convert_into(PixelFormat::Rgb, frame);
        mask.reset(frame.size());
        self.raster.shadows(&solids, &self.projection, self.scene.shadow, frame);
        self.raster.solids(&solids, &self.projection, frame, mask);

        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.scene.seed ^ time.nanos() as u64);
        for y in 0..frame.size().height {
            let noise = &self.noise[random.gen_range(0..NOISE_STARTS as u32) as usize..];
            for (level, &noise) in frame.row_mut(y).iter_mut().zip(noise) {
                *level = (i16::from(*level) + i16::from(noise)).clamp(0, 255) as u8;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use sagoma_core::{Rect, Silhouette, Size};

    use super::*;
    use crate::{Action, Actor, Figure};

    fn shot(scene: &Scene, camera: &Camera, seconds: f64) -> (FrameBuf, Mask) {
        let mut shot = (FrameBuf::default(), Mask::default());
        let time = Timestamp::from_seconds(seconds);
        scene.film(camera).unwrap().render(time, &mut shot.0, &mut shot.1);
        shot
    }

    /// The box around a figure seen from the side, in each frame of two seconds.
    fn boxes(action: Action, figure: u64) -> Vec<Rect> {
        let actor = Actor::new(Figure::from_seed(figure)).facing(90.0).then(action, 2.0).centred();
        let scene = Scene::new(0, vec![actor]);
        let mut film = scene.film(&Camera::default()).unwrap();
        let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
        let bounds = |time| {
            film.render(time, &mut frame, &mut mask);
            Silhouette::from_mask(&mask).bounds()
        };
        scene.times(25.0).map(bounds).collect()
    }

    #[test]
    fn each_action_moves_the_body_as_its_name_says() {
        for figure in 0..3 {
            let standing = boxes(Action::Stand, figure)[0];
            let heights = |pixels: f32| pixels / standing.height as f32;
            let travel = |boxes: &[Rect]| heights(boxes[49].centre().x - boxes[0].centre().x);
            let rise = |boxes: &[Rect], edge: fn(Rect) -> usize| {
                heights(
                    edge(standing) as f32 - boxes.iter().map(|&b| edge(b)).min().unwrap() as f32,
                )
            };
            let [walk, run, hop, leap, bend, sit, fall, wave] =
                Action::MOVING.map(|action| boxes(action, figure));
            assert!(travel(&walk) > 0.9 && travel(&run) > 1.8 * travel(&walk));
            assert!(travel(&hop).abs() < 0.1 && rise(&hop, Rect::bottom) > 0.08);
            assert!(travel(&leap) > 0.6 && rise(&leap, Rect::bottom) > 0.08);
            assert!(bend.iter().any(|b| heights(b.height as f32) < 0.75));
            assert!(heights(sit[49].height as f32) < 0.65 && heights(sit[49].width as f32) < 0.65);
            assert!(heights(fall[49].height as f32) < 0.35 && heights(fall[49].width as f32) > 0.9);
            assert!(rise(&wave, |b| b.y) > 0.05);
        }
    }

    #[test]
    fn the_mask_is_where_the_picture_differs_from_the_background() {
        let actors = [-1.0, 1.0].map(|x| Actor::new(Figure::from_seed(3)).at(x, x));
        let scene = Scene { noise: 0.0, shadow: 0.0, ..Scene::new(5, actors.into()) };
        let (frame, mask) = shot(&scene, &Camera::default(), 0.0);
        let film = scene.film(&Camera::default()).unwrap();
        let differs = |x, y| frame.view().rgb(x, y) != film.background().rgb(x, y);
        assert!(mask.runs().all(|run| run.columns().all(|x| differs(x, run.row()))));
        // The rest are edge pixels that are less than half covered.
        assert!(Mask::from_fn(mask.size(), differs).count() < mask.count() * 11 / 10);
    }

    #[test]
    fn seeds_decide_the_pixels() {
        let scene = |place, figure| Scene::new(place, vec![Actor::new(Figure::from_seed(figure))]);
        let at = |scene, seconds| shot(&scene, &Camera::default(), seconds);
        let (frame, mask) = at(scene(1, 1), 0.0);
        assert_eq!(frame, at(scene(1, 1), 0.0).0);
        assert_ne!(frame, at(scene(1, 1), 0.04).0);
        assert_ne!(frame, at(scene(2, 1), 0.0).0);
        assert_ne!(mask, at(scene(1, 2), 0.0).1);
    }

    #[test]
    fn turning_the_camera_equals_turning_the_actor() {
        let view = |azimuth, heading| {
            let actor = Actor::new(Figure::from_seed(2)).facing(heading).then(Action::Bend, 2.0);
            shot(&Scene::new(0, vec![actor]), &Camera { azimuth, ..Camera::default() }, 1.0).1
        };
        let (one, other) = (view(135.0, 90.0), view(45.0, 0.0));
        assert!(Mask::from_fn(one.size(), |x, y| one.get(x, y) != other.get(x, y)).count() < 5);
    }

    #[test]
    fn odd_cameras_do_not_panic() {
        let scene = Scene::new(0, vec![Actor::new(Figure::from_seed(0)).then(Action::Run, 9.0)]);
        let size = Size::new(33, 17);
        for (distance, height) in [(0.0, 6.0), (0.0, 1.0), (0.1, 0.0), (1e9, 2.0), (f32::NAN, 2.0)]
        {
            shot(&scene, &Camera { size, distance, height, ..Camera::default() }, 0.1);
        }
        assert!(shot(&scene, &Camera::default(), 9.0).1.is_empty());
        assert!(scene.film(&Camera { size: Size::new(9000, 1), ..Camera::default() }).is_err());
    }
}
