//! Whole recordings, adding to a model, the cache, and sensitivity.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sagoma::io::Cache;
use sagoma::{Annotation, Answer, Error, IGNORE, MethodName, Phase, Protocol, Sensitivity, Viewer};

use super::*;

fn named(model: &Model, frames: &[(FrameBuf, Timestamp)]) -> Vec<String> {
    let ended = watch(model, frames).into_iter().filter(|(_, event)| event.phase == Phase::End);
    ended.filter_map(|(_, event)| event.action).collect()
}

/// Three seconds of each action. All but standing are annotated.
fn recording(figure: u64, script: &[Action]) -> Example {
    let timed_script = Vec::from_iter(script.iter().map(|&action| (action, 3.0)));
    let frames = render(vec![actor(figure, &timed_script)], &camera(), FPS, Kind::Masks);
    let events = script.iter().zip(0..).filter(|&(&action, _)| action != Action::Stand).map(
        |(action, turn)| Annotation {
            action: action.name().into(),
            start: 3.0 * f64::from(turn),
            end: 3.0 * f64::from(turn + 1),
        },
    );
    let example = Example::new(Recording::from_frames("", FPS, frames), IGNORE);
    Example { events: events.collect(), ..example.by(figure.to_string()) }
}

#[test]
fn one_recording_of_one_action_is_enough() {
    let script = [Action::Stand, Action::Wave, Action::Stand, Action::Wave, Action::Stand];
    let model = train(&Corpus::from_iter([recording(0, &script)]));
    assert_eq!(named(&model, &frames_of(&*recording(STRANGER, &script[..3]).footage)), ["wave"]);
    assert_eq!(
        model.predict(&clip(STRANGER, Action::Wave, Kind::Masks)).unwrap().answer.action(),
        Some("wave")
    );
}

#[test]
fn recordings_are_evaluated_by_event_and_as_streams() {
    let script = [Action::Wave, Action::Stand, Action::JumpInPlace];
    let corpus = Corpus::from_iter((0..3).map(|figure| recording(figure, &script)));
    let answered =
        Trainer::default().evaluate(&corpus, Protocol::default(), None).unwrap().answered();
    assert_eq!((answered.right, answered.wrong), (6, 0));
    let streams = Trainer::default().evaluate_streams(&corpus, Protocol::default(), None).unwrap();
    let [usual, deaf] = [Sensitivity::default(), Sensitivity::default().with("wave", 0.0)]
        .map(|s| streams.score(&s).unwrap());
    assert_eq!((usual.found(), usual.actions, usual.false_alarms()), (6, 6, 0));
    assert_eq!(deaf.found(), 3);
}

#[test]
fn sensitivity_moves_the_answer_and_not_the_scores() {
    let (wave, fall) =
        (clip(STRANGER, Action::Wave, Kind::Masks), clip(STRANGER, Action::Fall, Kind::Masks));
    let predict = |sensitivity, clip: &Recording| {
        let mut model = MASK_MODEL.clone();
        model.sensitivity = sensitivity;
        model.predict(clip)
    };
    let (usual, keen) = (
        predict(Sensitivity::default(), &fall).unwrap(),
        predict(Sensitivity::new(1.0), &fall).unwrap(),
    );
    assert!(
        usual.answer == Answer::Unknown
            && keen.answer.action().is_some()
            && keen.scores == usual.scores
    );
    assert_eq!(predict(Sensitivity::new(0.01), &wave).unwrap().answer, Answer::Unknown);
    assert!(matches!(
        predict(Sensitivity::default().with("fly", 0.9), &wave),
        Err(Error::UnknownAction { .. })
    ));
    assert!(matches!(predict(Sensitivity::new(f32::NAN), &wave), Err(Error::Setting { .. })));
}

#[test]
fn a_new_camera_names_trained_actions_and_not_standing_still() {
    let elsewhere = Camera { size: Size::new(300, 200), azimuth: 25.0, ..camera() };
    let film = |action| {
        timed(render(vec![actor(STRANGER, &[(action, 3.0)])], &elsewhere, FPS, Kind::Masks), FPS)
    };
    assert_eq!(named(&MASK_MODEL, &film(Action::Wave)), ["wave"]);
    assert_eq!(named(&MASK_MODEL, &film(Action::Stand)), [""; 0]);
}

#[test]
fn a_model_gains_an_action_and_keeps_its_own() {
    let earlier = Model::from_bytes(&MASK_MODEL.to_bytes().unwrap()).unwrap();
    let model = Trainer::default()
        .train_from(&earlier, &corpus(0..2, &[Action::Fall], Kind::Masks))
        .unwrap()
        .0;
    for action in TAUGHT.into_iter().chain([Action::Fall]) {
        let probe = clip(STRANGER, action, Kind::Masks);
        assert_eq!(model.predict(&probe).unwrap().answer.action(), Some(action.name()));
        assert_eq!(
            named(&model, &frames_of(&probe)).first().map(|name| &**name),
            Some(action.name())
        );
    }
    let ica = Trainer::new(Settings::new(MethodName::Ica))
        .train(&corpus(0..1, &TAUGHT, Kind::Masks))
        .unwrap()
        .0;
    assert!(matches!(Trainer::default().train_from(&ica, &MASKS), Err(Error::NoExemplars { .. })));
}

struct Counted(Arc<dyn Footage>, Arc<AtomicUsize>);

impl Footage for Counted {
    fn name(&self) -> String {
        self.0.name()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.play(viewer)
    }

    fn seconds(&self) -> Result<f64, Error> {
        self.0.seconds()
    }

    fn fingerprint(&self) -> Option<Vec<u8>> {
        Some(self.name().into())
    }
}

#[test]
fn each_clip_is_played_once_and_a_cached_one_not_at_all() {
    let (folder, plays) = (tempfile::tempdir().unwrap(), Arc::new(AtomicUsize::new(0)));
    let counted = |e: &Example| Example {
        footage: Arc::new(Counted(e.footage.clone(), plays.clone())),
        ..e.clone()
    };
    let train = |clips: usize| {
        let trainer = Trainer::default().with_cache(Cache::new(folder.path(), Cache::USUAL_BYTES));
        let model =
            trainer.train(&MASKS.examples[..clips].iter().map(counted).collect()).unwrap().0;
        (plays.swap(0, Ordering::Relaxed), model.to_bytes().unwrap())
    };
    assert_eq!(train(19).0, 19);
    assert!(train(20) == (1, MASK_MODEL.to_bytes().unwrap()));
}

#[test]
fn models_trainers_and_watchers_cross_threads() {
    let (trainer, model) = (Trainer::default(), MASK_MODEL.clone());
    let watcher = model.watcher(1).unwrap();
    let sent = std::thread::spawn(move || format!("{model:?} {watcher:?} {trainer:?}"));
    assert!(sent.join().unwrap().starts_with("Model(templates"));
}
