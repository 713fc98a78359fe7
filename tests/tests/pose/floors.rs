//! What the networks do for real clips. Run with `--nocapture` for the figures.

use sagoma::io::{Dataset, ReadSettings};
use sagoma::{
    Corpus, Evaluation, Foresight, Model, PoseOptions, Protocol, Settings, Tally, Trainer,
};
use sagoma_tests::real_data;

fn corpus(name: &str) -> Corpus {
    let reading =
        ReadSettings { working_size: PoseOptions::WORKING_SIZE, threads: 1, ..Default::default() };
    Corpus::from_dataset(&Dataset::open(real_data(name)).unwrap(), &reading)
}

fn with_pose(mut settings: Settings) -> Settings {
    settings.vision.pose.enabled = true;
    settings
}

fn evaluate(settings: Settings, name: &str, protocol: Protocol) -> Evaluation {
    Trainer::new(settings).evaluate(&corpus(name), protocol, None).unwrap()
}

#[track_caller]
fn at_least(what: &str, Tally { correct, total }: Tally, floor: f64) {
    println!("{what}: {correct} of {total}");
    assert!(total > 0 && correct as f64 >= floor * total as f64, "{what}: {correct} of {total}");
}

#[test]
#[ignore = "needs the pose networks and SAGOMA_DATA"]
fn weizmann() {
    let left_out =
        evaluate(with_pose(Settings::default()), "weizmann-videos", Protocol::LeaveOneSubjectOut);
    // Three actions have one clip each, so 28 is the most.
    at_least("weizmann-videos", left_out.single_view(), 28.0 / 31.0);
}

#[test]
#[ignore = "needs the pose networks and SAGOMA_DATA"]
fn a_saved_model_goes_on_using_the_networks() {
    let chosen =
        corpus("weizmann-videos").filtered(|clip| ["walk", "jump"].contains(&&*clip.action));
    let (model, _) = Trainer::new(with_pose(Settings::default())).train(&chosen).unwrap();
    let file = tempfile::tempdir().unwrap();
    model.save(file.path().join("model.sagoma")).unwrap();
    let model = Model::load(file.path().join("model.sagoma")).unwrap();
    assert!(model.vision.pose.enabled && !model.vision.pose.keep_unconfirmed);

    let (mut watcher, mut posed, mut frames) = (model.watcher(1).unwrap(), 0, 0);
    let played = chosen.examples[0].footage.play(&mut |frame, time| {
        watcher.push(frame, time)?;
        frames += 1;
        posed += usize::from(matches!(watcher.detections(0), [one] if one.skeletons.len() == 1));
        Ok(())
    });
    played.unwrap();
    at_least("frames with one skeleton", Tally { correct: posed, total: frames }, 0.7);
}

#[test]
#[ignore = "needs the pose networks and SAGOMA_DATA"]
fn four_people_are_followed_at_once() {
    let room = corpus("mpfdd").filtered(|clip| clip.footage.name().contains("P4-F1-FALL-1"));
    let (vision, mut most) = (with_pose(Settings::default()).vision, 0);
    let seen = vision.people(&*room.examples[0].footage, Foresight::Live, |_, _, _, people| {
        most = most.max(people.iter().filter(|person| !person.skeletons.is_empty()).count());
        Ok(())
    });
    seen.unwrap();
    assert_eq!(most, 4);
}
