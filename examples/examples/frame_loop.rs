//! Embeds a watcher in another program's frame loop. The "camera" here is a rendered figure; yours
//! would hand over its own buffer in the same way.
//!
//! `cargo run --release -p sagoma-examples --example frame_loop`

use sagoma::synth::{Action, Actor, Camera, Figure, Scene};
use sagoma::{
    Corpus, Error, Event, Example, Frame, FrameBuf, Mask, Model, Phase, PixelFormat, Recording,
    Size, Timestamp, Trainer,
};

const ACTIONS: [Action; 3] = [Action::Wave, Action::JumpInPlace, Action::Walk];
const SIZE: Size = Size::new(320, 180);

/// Calls `on_frame` with the bytes of each RGB frame, as a camera's driver would.
fn capture(
    figure: u64,
    script: &[Action],
    mut on_frame: impl FnMut(&[u8], Timestamp) -> Result<(), Error>,
) -> Result<(), Error> {
    let actor = Actor::new(Figure::from_seed(figure)).facing(60.0);
    let actor = script.iter().fold(actor, |actor, &action| actor.then(action, 2.5));
    let scene = Scene::new(figure, vec![actor.centred()]);
    let mut film = scene.film(&Camera { size: SIZE, ..Camera::default() })?;
    let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
    scene.times(25.0).try_for_each(|time| {
        film.render(time, &mut frame, &mut mask);
        on_frame(frame.bytes(), time)
    })
}

/// A real program would call `Model::load` instead.
fn model() -> Result<Model, Error> {
    let mut corpus = Corpus::default();
    for (figure, action) in (0..4).flat_map(|figure| ACTIONS.map(|action| (figure, action))) {
        let mut clip = Recording::new(action.name());
        capture(figure, &[action], |bytes, time| {
            clip.push(&Frame::new(bytes, SIZE, PixelFormat::Rgb)?, time);
            Ok(())
        })?;
        corpus.examples.push(Example::new(clip, action.name()).by(figure.to_string()));
    }
    Ok(Trainer::default().train(&corpus)?.0)
}

fn report(event: Event) {
    let action = event.action.as_deref().unwrap_or("something unknown");
    match event.phase {
        Phase::Start => println!("person {} starts {action} at {:.1} s", event.track, event.start),
        Phase::End => println!("person {} ends {action}", event.track),
    }
}

fn main() -> Result<(), Error> {
    let mut watcher = model()?.watcher(1)?;
    capture(99, &ACTIONS, |bytes, time| {
        // A view over the driver's buffer. `Frame::with_stride` takes padded rows.
        let frame = Frame::new(bytes, SIZE, PixelFormat::Rgb)?;
        watcher.push(&frame, time)?.into_iter().for_each(report);
        Ok(())
    })?;
    watcher.finish().into_iter().for_each(report);
    Ok(())
}
