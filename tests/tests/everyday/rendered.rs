//! The built-in model on rendered skeletons that it was not trained on.

use sagoma::synth::{Action, Activity, Actor, Camera, Figure, Motion, Scene};
use sagoma::{
    Corpus, Detection, EverydayRecipe, Example, FrameBuf, IGNORE, Model, PixelFormat, Recording,
    Rect, Size, Trainer,
};

use super::watch;

/// Far beyond the seeds of training.
const UNSEEN: u64 = 1 << 60;

fn everyday() -> Model {
    let mut model = Model::load("builtin:everyday").unwrap();
    model.vision.pose.enabled = false;
    model
}

/// Grey frames, with the actor's true joints.
fn joints_of(actor: Actor) -> Recording {
    let (scene, size) = (Scene::new(0, vec![actor.centred()]), Size::new(96, 54));
    let camera = Camera { size, distance: 9.0, ..Camera::default() };
    let frame = FrameBuf::from_vec(vec![128; size.area()], size, PixelFormat::Grey).unwrap();
    let mut clip = Recording::new("rendered");
    for time in scene.times(15.0) {
        let skeleton = scene.skeletons(&camera, time)[0];
        let person = Detection::new(1, Rect::new(30, 10, 30, 40)).with_skeleton(skeleton);
        clip.push_people(&frame.view(), time, &[person]);
    }
    clip
}

fn performing(motion: Motion, seed: u64) -> Recording {
    joints_of(
        Actor::new(Figure::from_seed(seed)).facing(40.0 + 17.0 * seed as f32).performing(motion),
    )
}

fn scripted(action: Action, seed: u64) -> Recording {
    joints_of(Actor::new(Figure::from_seed(seed)).facing(10.0 * seed as f32).then(action, 4.0))
}

fn answer(model: &Model, clip: &Recording) -> String {
    model.predict(clip).unwrap().answer.to_string()
}

/// The share of unseen clips of these activities that are named rightly.
fn accuracy(model: &Model, activities: &[Activity]) -> f32 {
    let clips = activities.iter().flat_map(|&activity| (0..6).map(move |seed| (activity, seed)));
    let right = clips.filter(|&(activity, seed)| {
        answer(model, &performing(Motion::new(activity, UNSEEN + seed), seed)) == activity.name()
    });
    right.count() as f32 / (6 * activities.len()) as f32
}

#[test]
fn the_built_in_model_loads_and_is_small() {
    let model = Model::everyday().unwrap();
    let names = Activity::ALL.into_iter().filter(|&a| a != Activity::Idle).map(Activity::name);
    assert_eq!((model.actions(), model.ignored()), (names.collect(), vec![IGNORE]));
    assert!(model.vision.pose.enabled && model.to_bytes().unwrap().len() < 2_000_000);
    assert!(Model::load("builtin:other").unwrap_err().to_string().contains("everyday"));
}

#[test]
fn the_recipe_gives_the_same_bytes_on_any_number_of_threads() {
    let recipe = EverydayRecipe { rounds: 2, networks: 2, passes: 1, seed: 5 };
    let bytes = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| recipe.train().unwrap().to_bytes().unwrap())
    };
    assert_eq!(bytes(1), bytes(3));
}

#[test]
fn unseen_clips_are_named_and_standing_still_is_not() {
    let actions = Vec::from_iter(Activity::ALL.into_iter().filter(|&a| a != Activity::Idle));
    let share = accuracy(&everyday(), &actions);
    println!("rendered clips: {share:.2}");
    assert!(share >= 0.85, "{share}");
    assert_eq!(answer(&everyday(), &scripted(Action::Stand, 1)), "unknown");
    assert_eq!(watch(&everyday(), &scripted(Action::Stand, 1)), []);
}

#[test]
fn a_set_of_an_exercise_is_counted_from_its_onset_and_a_fall_is_not_counted() {
    use Activity::*;
    let (model, mut near) = (everyday(), 0);
    for (seed, activity) in (0..20).zip([Squat, PushUp, PullUp, JumpingJack, Lunge].iter().cycle())
    {
        let truth = 3 + seed as u32 * 37 / 19;
        let events =
            watch(&model, &performing(Motion::repeated(*activity, truth, UNSEEN + seed), seed));
        let own = events.iter().filter(|event| event.action.as_deref() == Some(activity.name()));
        let counts = Vec::from_iter(own.map(|event| event.repetitions.unwrap_or(1)));
        println!("watched {activity}: {counts:?} of {truth}");
        near += u32::from(counts.iter().sum::<u32>().abs_diff(truth) <= 1);
    }
    assert!(near >= 15, "{near}");
    let falls = watch(&model, &scripted(Action::Fall, 6));
    assert_eq!(
        Vec::from_iter(falls.iter().map(|e| (e.action.as_deref(), e.repetitions))),
        [(Some("fall"), None)]
    );
}

#[test]
fn the_model_learns_more_twice_over_and_keeps_what_it_knew() {
    let corpus = |action, name: &str| -> Corpus {
        (0..3).map(|seed| Example::new(scripted(action, seed), name)).collect()
    };
    let extend = |base: &Model, corpus: Corpus| {
        let (model, _) = Trainer::default().train_from(base, &corpus).unwrap();
        Model::from_bytes(&model.to_bytes().unwrap()).unwrap()
    };
    let (greeting, hopping) = (scripted(Action::Wave, 4), scripted(Action::JumpInPlace, 4));
    assert_eq!([answer(&everyday(), &greeting), answer(&everyday(), &hopping)], ["wave", "jump"]);

    let first = extend(&everyday(), corpus(Action::Wave, "greet"));
    let second = extend(&first, corpus(Action::JumpInPlace, IGNORE));
    assert_eq!([answer(&second, &greeting), answer(&second, &hopping)], ["greet", "unknown"]);
    assert!(watch(&second, &greeting).iter().any(|e| e.action.as_deref() == Some("greet")));
    let kept = [Activity::Fall, Activity::Squat, Activity::Walk, Activity::PushUp];
    assert!(accuracy(&second, &kept) >= accuracy(&everyday(), &kept));
}
