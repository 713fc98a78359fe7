//! Who is rendered doing what.

use sagoma::synth::{Action, Actor, Camera, Figure, Scene};
use sagoma::{Error, Example, Footage, FrameBuf, Mask, Size, Viewer};

const FPS: f64 = 25.0;
const CLIP_SECONDS: f64 = 2.2;

/// A scene and the camera on it.
pub(super) struct Shot {
    name: String,
    scene: Scene,
    camera: Camera,
}

impl Footage for Shot {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        let (mut film, mut frame, mut mask) =
            (self.scene.film(&self.camera)?, FrameBuf::default(), Mask::default());
        self.scene.times(FPS).try_for_each(|time| {
            film.render(time, &mut frame, &mut mask);
            viewer(&frame.view(), time)
        })
    }
}

/// A clip of each action by each of these figures, in a courtyard of its own.
pub(super) fn clips(figures: std::ops::Range<u64>) -> impl Iterator<Item = Example> {
    figures.flat_map(|figure| {
        Action::MOVING.into_iter().zip(0..).map(move |(action, place)| clip(figure, action, place))
    })
}

fn clip(figure: u64, action: Action, place: u64) -> Example {
    const HEADINGS: [f32; 6] = [90.0, -80.0, 70.0, -95.0, 105.0, -65.0];
    let side_on = HEADINGS[(figure + place) as usize % HEADINGS.len()];
    let heading = if action == Action::Wave { side_on / 4.0 } else { side_on };
    let actor =
        Actor::new(Figure::from_seed(figure)).facing(heading).then(action, CLIP_SECONDS).centred();
    let (subject, scene) =
        (format!("figure{figure}"), Scene::new(100 * figure + place, vec![actor]));
    let shot = Shot { name: format!("{action}/{subject}.gif"), scene, camera: Camera::default() };
    Example::new(shot, action.name()).by(subject)
}

/// Two figures who are in no clip enter the empty courtyard, and between them do every action.
pub(super) fn show() -> Shot {
    use Action::{Bend, Fall, JumpForward, JumpInPlace, Run, Sit, Walk, Wave};
    let actor = |seed, x, z| Actor::new(Figure::from_seed(seed)).at(x, z);
    let actors = vec![
        actor(17, -4.2, 0.0)
            .facing(90.0)
            .then(Walk, 2.2)
            .facing(10.0)
            .then(Wave, 2.8)
            .facing(80.0)
            .then(Bend, 2.2)
            .then(Sit, 2.4),
        actor(14, 5.4, 0.0)
            .facing(-90.0)
            .then(Run, 1.8)
            .then(JumpInPlace, 2.9)
            .facing(90.0)
            .then(JumpForward, 1.8)
            .facing(-90.0)
            .then(Fall, 2.4),
    ];
    let camera = Camera { size: Size::new(480, 270), ..Camera::default() };
    Shot { name: "show".into(), scene: Scene::new(7, actors), camera }
}
