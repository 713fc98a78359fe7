//! Repetitions counted from the silhouettes of rendered video.

use rayon::prelude::*;
use sagoma::synth::{Activity, Actor, Camera, Figure, Joint, Motion, Scene};
use sagoma::{Corpus, Example, Recording, Size, Timestamp, Trainer};

const EXERCISES: [Activity; 5] =
    [Activity::Squat, Activity::PushUp, Activity::PullUp, Activity::JumpingJack, Activity::Lunge];

/// A set from its start to its end, at 12 frames a second. `None` if it travels out of view.
fn video(activity: Activity, count: u32, seed: u64) -> Option<Recording> {
    let motion = Motion::repeated(activity, count, seed);
    let set = *motion.intervals().iter().find(|interval| interval.activity == activity)?;
    let actor = Actor::new(Figure::from_seed(seed)).facing(47.0 * seed as f32).performing(motion);
    let scene = Scene::new(seed, vec![actor.centred()]);
    let camera = Camera { size: Size::new(160, 108), field_of_view: 22.0, ..Camera::default() };
    let [from, to] = [set.start, set.end].map(|seconds| {
        scene.skeletons(&camera, Timestamp::from_seconds(seconds))[0][Joint::LeftHip].position
    });
    if (to.x - from.x).hypot(to.y - from.y) > 10.0 || !(30.0..130.0).contains(&from.x) {
        return None;
    }
    let (mut film, mut clip) = (scene.film(&camera).unwrap(), Recording::new(activity.name()));
    let (mut frame, mut mask) = Default::default();
    for time in scene.times(12.0).filter(|time| (set.start..=set.end).contains(&time.seconds())) {
        film.render(time, &mut frame, &mut mask);
        clip.push(&frame.view(), time);
    }
    Some(clip)
}

#[test]
fn rendered_sets_of_3_to_40_are_counted_within_one() {
    let clip = |activity, count, seed: u64| {
        (1000 * seed..).find_map(|seed| video(activity, count, seed)).unwrap()
    };
    let corpus: Corpus =
        EXERCISES.iter().map(|&a| Example::new(clip(a, 2, 99), a.name())).collect();
    let (model, _) = Trainer::default().train(&corpus).unwrap();
    let error = |seed: u64| {
        let (activity, truth) = (EXERCISES[seed as usize % 5], 3 + seed as u32 * 37 / 39);
        let count = model.predict(&clip(activity, truth, seed)).unwrap().repetitions.unwrap_or(0);
        if count != truth {
            println!("{activity} {seed}: {count} for {truth}");
        }
        count.abs_diff(truth)
    };
    let errors: Vec<u32> = (0..40).into_par_iter().map(error).collect();
    let within = |most| errors.iter().filter(|&&error| error <= most).count();
    println!("rendered counts: {} exact and {} within one, of 40", within(0), within(1));
    assert!(within(1) >= 38);
}
