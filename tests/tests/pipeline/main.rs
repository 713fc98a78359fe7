//! The `sagoma` crate from end to end.

mod accuracy;
mod cameras;
mod clips;
mod layers;
mod own_method;
mod people;
mod real_streams;
mod rooms;
mod storage;
mod streams;
mod training;

use std::sync::LazyLock;

use sagoma::synth::{Action, Actor, Camera, Figure, Scene};
use sagoma::{
    Corpus, Event, Example, Footage, FrameBuf, Mask, Model, Recording, Settings, Size, Timestamp,
    Trainer,
};

const FPS: f64 = 25.0;
const TAUGHT: [Action; 4] = [Action::Walk, Action::Bend, Action::Wave, Action::JumpInPlace];
/// A figure that no model here is trained on.
const STRANGER: u64 = 50;

#[derive(Clone, Copy)]
enum Kind {
    Masks,
    Video,
}

fn camera() -> Camera {
    Camera { size: Size::new(224, 126), ..Camera::default() }
}

fn actor(figure: u64, script: &[(Action, f64)]) -> Actor {
    let start = Actor::new(Figure::from_seed(figure)).facing(65.0);
    script.iter().fold(start, |actor, &(action, seconds)| actor.then(action, seconds)).centred()
}

fn render(actors: Vec<Actor>, camera: &Camera, fps: f64, kind: Kind) -> Vec<FrameBuf> {
    let scene = Scene::new(3, actors);
    let mut film = scene.film(camera).unwrap();
    let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
    let draw = |time| {
        film.render(time, &mut frame, &mut mask);
        if matches!(kind, Kind::Masks) { mask.to_frame() } else { frame.clone() }
    };
    scene.times(fps).map(draw).collect()
}

fn clip(figure: u64, action: Action, kind: Kind) -> Recording {
    let frames = render(vec![actor(figure, &[(action, 2.0)])], &camera(), FPS, kind);
    Recording::from_frames(format!("{figure}-{}", action.name()), FPS, frames)
}

fn corpus(figures: std::ops::Range<u64>, actions: &[Action], kind: Kind) -> Corpus {
    let example = |figure, action: Action| {
        Example::new(clip(figure, action, kind), action.name()).by(format!("figure {figure}"))
    };
    figures.flat_map(|figure| actions.iter().map(move |&action| example(figure, action))).collect()
}

fn train(corpus: &Corpus) -> Model {
    Trainer::new(Settings::default()).train(corpus).unwrap().0
}

static MASKS: LazyLock<Corpus> = LazyLock::new(|| corpus(0..5, &TAUGHT, Kind::Masks));
static MASK_MODEL: LazyLock<Model> = LazyLock::new(|| train(&MASKS));
static VIDEO_MODEL: LazyLock<Model> = LazyLock::new(|| train(&corpus(0..4, &TAUGHT, Kind::Video)));

fn frames_of(footage: &dyn Footage) -> Vec<(FrameBuf, Timestamp)> {
    let mut frames = Vec::new();
    let keep = &mut |frame: &sagoma::Frame<'_>, time| {
        frames.push((frame.to_buf(), time));
        Ok(())
    };
    footage.play(keep).unwrap();
    frames
}

fn timed(frames: Vec<FrameBuf>, fps: f64) -> Vec<(FrameBuf, Timestamp)> {
    frames.into_iter().zip((0..).map(|index| Timestamp::of_frame(index, fps))).collect()
}

/// Each event with the time of its report.
fn watch(model: &Model, frames: &[(FrameBuf, Timestamp)]) -> Vec<(f64, Event)> {
    let (mut watcher, mut reports, mut now) = (model.watcher(1).unwrap(), Vec::new(), 0.0);
    for (frame, time) in frames {
        now = time.seconds_since(frames[0].1);
        let events = watcher.push(&frame.view(), *time).unwrap();
        reports.extend(events.into_iter().map(|event| (now, event)));
    }
    reports.extend(watcher.finish().into_iter().map(|event| (now, event)));
    reports
}

fn real(name: &str) -> Corpus {
    Corpus::open(sagoma_tests::real_data(name)).unwrap()
}
