//! The three published methods: on rendered figures, and their accuracy floors on real data.

use sagoma::fuse::Fusion;
use sagoma::method::IcaSettings;
use sagoma::synth::{Action, Actor, Camera, Figure, Scene};
use sagoma::{
    Corpus, Evaluation, Example, FrameBuf, Mask, MethodName, Model, Protocol, Recording, Settings,
    Size, Tally, Trainer,
};
use sagoma_tests::real_data;

const PUBLISHED: [MethodName; 3] = [MethodName::Som, MethodName::Moments, MethodName::Ica];
const FRAMES_PER_SECOND: f64 = 15.0;

/// The true masks of everyone in a scene, from a camera at `azimuth`.
fn masks(actors: Vec<Actor>, azimuth: f32) -> Recording {
    let scene = Scene::new(0, actors);
    let camera = Camera { azimuth, size: Size::new(192, 108), ..Camera::default() };
    let mut film = scene.film(&camera).unwrap();
    let (mut frame, mut mask) = (FrameBuf::default(), Mask::default());
    let frames = scene.times(FRAMES_PER_SECOND).map(|time| {
        film.render(time, &mut frame, &mut mask);
        mask.to_frame()
    });
    Recording::from_frames("rendered", FRAMES_PER_SECOND, frames)
}

fn performer(seed: u64, heading: f32, action: Action, seconds: f64) -> Actor {
    Actor::new(Figure::from_seed(seed)).facing(heading).then(action, seconds).centred()
}

/// Three figures, each in every one of `parts`: a label, an action and a heading.
fn corpus(parts: &[(&str, Action, f32)], seconds: f64) -> Corpus {
    let example = |seed: u64, &(label, action, heading): &(&str, Action, f32)| {
        let clip = masks(vec![performer(seed, heading, action, seconds)], 0.0);
        Example { view: Some(-heading), ..Example::new(clip, label).by(seed.to_string()) }
    };
    (0..3).flat_map(|seed| parts.iter().map(move |part| example(seed, part))).collect()
}

/// A model that always names its best action.
fn train(settings: Settings, corpus: &Corpus) -> Model {
    Trainer::new(Settings { keep: 1.0, ..settings }).train(corpus).unwrap().0
}

fn name(model: &Model, clip: &Recording) -> String {
    model.predict(clip).unwrap().answer.to_string()
}

#[test]
fn ica_recognises_a_waving_figure_with_others_passing_behind() {
    let parts = [
        ("wave", Action::Wave, 0.0),
        ("jump", Action::JumpInPlace, 0.0),
        ("stand", Action::Stand, 0.0),
        ("bend", Action::Bend, 90.0),
        ("walk", Action::Walk, 90.0),
    ];
    let corpus = corpus(&parts, 4.0);
    let passer = |seed, x: f32, z| {
        Actor::new(Figure::from_seed(seed))
            .at(x, z)
            .facing(-90.0 * x.signum())
            .then(Action::Walk, 4.0)
    };
    // The paper's whole frames also tell that someone who stands in such a crowd is not waving.
    let mut paper = IcaSettings::paper();
    (paper.history.size, paper.basis.components) = (Size::new(64, 36), Some(30));
    for (ica, told_apart) in [(paper, &parts[..3]), (IcaSettings::default(), &parts[..2])] {
        let model = train(Settings { ica, ..Settings::new(MethodName::Ica) }, &corpus);
        for seed in 10..14 {
            for &(label, action, heading) in told_apart {
                let crowd = vec![
                    performer(seed, heading, action, 4.0),
                    passer(seed + 10, -2.0, -2.0),
                    passer(seed + 20, 3.5, -3.0),
                ];
                assert_eq!(name(&model, &masks(crowd, 0.0)), label, "figure {seed}");
            }
        }
    }
}

#[test]
fn mirroring_teaches_the_other_direction_unless_that_is_another_action() {
    let (walk, run) = (("walk", Action::Walk, 90.0), ("run", Action::Run, 90.0));
    let one_way =
        corpus(&[walk, run, ("bend", Action::Bend, 90.0), ("sit", Action::Sit, -90.0)], 2.0);
    let both_ways = corpus(&[walk, run, ("walk back", Action::Walk, -90.0)], 2.0);
    for method in [MethodName::Som, MethodName::Ica] {
        let [one_way, both_ways] = [&one_way, &both_ways].map(|c| train(Settings::new(method), c));
        let clip = |action, heading| masks(vec![performer(9, heading, action, 2.0)], 0.0);
        assert_eq!(name(&one_way, &clip(Action::Bend, -90.0)), "bend", "{method}");
        assert_eq!(name(&one_way, &clip(Action::Sit, 90.0)), "sit", "{method}");
        assert_eq!(name(&both_ways, &clip(Action::Walk, 90.0)), "walk", "{method}");
        assert_eq!(name(&both_ways, &clip(Action::Walk, -90.0)), "walk back", "{method}");
    }
}

#[test]
fn each_method_names_the_action_and_the_view_after_being_stored() {
    let parts = [("walk", Action::Walk), ("wave", Action::Wave), ("fall", Action::Fall)];
    let parts = parts.map(|(label, action)| [0.0, -90.0].map(|heading| (label, action, heading)));
    let corpus = corpus(parts.as_flattened(), 1.6);
    let clip = masks(vec![performer(9, 0.0, Action::Walk, 1.6)], 90.0);
    for (method, pictures) in PUBLISHED.into_iter().zip([4, 0, 1]) {
        let model = train(Settings::new(method), &corpus);
        let stored = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let prediction = stored.predict(&clip).unwrap();
        assert_eq!((prediction.answer.action(), prediction.views[0]), (Some("walk"), Some(90.0)));
        assert_eq!(prediction.scores, model.predict(&clip).unwrap().scores, "{method}");
        assert_eq!(stored.pictures().len(), pictures, "{method}");
    }
}

#[test]
fn one_clip_an_action_gives_the_same_model_on_any_number_of_threads() {
    let corpus = corpus(&[("walk", Action::Walk, 90.0), ("wave", Action::Wave, 0.0)], 1.2);
    let corpus = corpus.filtered(|example| example.subject.as_deref() == Some("0"));
    for settings in
        PUBLISHED.map(|method| [Settings::new(method), Settings::paper(method)]).concat()
    {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| train(settings.clone(), &corpus))
        };
        let model = on(1);
        assert!(model.to_bytes().unwrap() == on(3).to_bytes().unwrap(), "{}", settings.method);
        for Example { footage, action, .. } in &corpus.examples {
            assert_eq!(model.predict(&**footage).unwrap().answer.action(), Some(&**action));
        }
    }
}

fn evaluate(settings: Settings, data: &str) -> Evaluation {
    let corpus = Corpus::open(real_data(data)).unwrap();
    Trainer::new(settings).evaluate(&corpus, Protocol::LeaveOneSubjectOut, None).unwrap()
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn the_defaults_hold_their_floors_on_weizmann() {
    for (method, floor) in PUBLISHED.into_iter().zip([90, 88, 90]) {
        let Tally { correct, total } = evaluate(Settings::new(method), "weizmann-masks").accuracy();
        assert!(total == 93 && correct >= floor, "{method}: {correct} of {total}");
    }
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn som_gains_from_fusion_and_knowing_the_view_does_no_harm() {
    let evaluation = evaluate(Settings::new(MethodName::Som), "hdm05-views");
    let fused = |fusion| Tally::from_iter(&evaluation.fused(fusion, |_| true).unwrap()).accuracy();
    assert!(evaluation.single_view().accuracy() >= 0.87, "{:?}", evaluation.single_view());
    assert!(evaluation.accuracy().accuracy() >= 0.95, "{:?}", evaluation.accuracy());
    assert!(fused(Fusion::BayesView) >= fused(Fusion::Vote));
}
