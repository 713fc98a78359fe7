//! Writes the model fixtures of the current format version: a small model of each method, trained
//! on rendered figures, two rendered clips, and each model's answers on them.
//!
//! Run it once for each new version, and never for a released one:
//! `cargo run --release -p sagoma-tests --example make_fixtures`

use std::error::Error;
use std::path::Path;

use sagoma::io::{Output, VideoWriter};
use sagoma::learn::Lattice;
use sagoma::synth::{Action, Actor, Camera, Figure, Scene};
use sagoma::{
    ClipFile, Corpus, Example, FORMAT_VERSION, Footage, FrameBuf, Mask, MethodName, Recording,
    Settings, Size, Trainer,
};

const ACTIONS: [Action; 2] = [Action::Walk, Action::Wave];
const FPS: f64 = 12.5;

fn masks(figure: u64, action: Action, view: f32) -> Recording {
    let actor = Actor::new(Figure::from_seed(figure)).facing(view).then(action, 1.6).centred();
    let scene = Scene::new(0, vec![actor]);
    let camera = Camera { size: Size::new(128, 72), ..Camera::default() };
    let mut film = scene.film(&camera).expect("a small frame");
    let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
    let draw = |time| {
        film.render(time, &mut frame, &mut mask);
        mask.to_frame()
    };
    Recording::from_frames(action.name(), FPS, scene.times(FPS).map(draw))
}

/// Few weights, so that the files stay small.
fn small(method: MethodName) -> Settings {
    let mut settings = Settings::new(method);
    (settings.templates.landmarks, settings.templates.window_landmarks) = (4, 10);
    settings.som.map.lattice = Lattice { width: 4, height: 3 };
    settings.som.postures.side = 16;
    settings.som.network.hidden = vec![8];
    settings.ica.history.size = Size::new(16, 16);
    settings.ica.basis.components = Some(6);
    settings.moments.training_spans = 60;
    settings
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/format-{FORMAT_VERSION}"));
    std::fs::create_dir_all(&folder)?;
    let mut corpus = Corpus::default();
    for action in ACTIONS {
        for (figure, view) in (0..4).zip([45.0, 90.0, 90.0, 45.0]) {
            let example = Example::new(masks(figure, action, view), action.name());
            corpus.examples.push(Example { view: Some(view), ..example.by(figure.to_string()) });
        }
        let mut writer =
            VideoWriter::create(&Output::new(folder.join(format!("{}.gif", action.name()))))?;
        masks(9, action, 45.0).play(&mut |frame, time| Ok(writer.write(frame, time)?))?;
        writer.finish()?;
    }

    for method in MethodName::ALL {
        let (model, _) = Trainer::new(small(method)).train(&corpus)?;
        model.save(folder.join(format!("{method}.sagoma")))?;
        let mut answers = Vec::new();
        for name in ACTIONS.map(|action| format!("{}.gif", action.name())) {
            let (clip, mut watcher, mut events) =
                (ClipFile::new(folder.join(&name)), model.watcher(1)?, Vec::new());
            clip.play(&mut |frame, time| watcher.push(frame, time).map(|new| events.extend(new)))?;
            let events =
                Vec::from_iter(events.into_iter().chain(watcher.finish()).filter_map(|e| e.action));
            let prediction = model.predict(&clip)?;
            answers.push((name, prediction.answer.to_string(), prediction.confidence, events));
        }
        std::fs::write(
            folder.join(format!("{method}.json")),
            serde_json::to_string(&answers)? + "\n",
        )?;
    }
    Ok(())
}
