//! What the networks do for real clips. Run with `--nocapture` for the figures.
//!
//! The tests in `long` hold the targets, of which `docs/pose.md` says which are met. Together they
//! take most of an hour, so `.ci/run` skips them.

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
    at_least("weizmann-videos", left_out.single_view(), 27.0 / 31.0);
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

mod long {
    use sagoma::{Input, MethodName, Phase};

    use super::*;

    #[test]
    #[ignore = "needs the pose networks and SAGOMA_DATA"]
    fn weizmann_is_no_worse_than_by_silhouettes() {
        let [without, with] =
            [Settings::default(), with_pose(Settings::default())].map(|settings| {
                evaluate(settings, "weizmann-videos", Protocol::LeaveOneSubjectOut).single_view()
            });
        at_least("weizmann-videos", with, without.accuracy() - 0.02);
    }

    #[test]
    #[ignore = "needs the pose networks and SAGOMA_DATA"]
    fn exercises() {
        let left_out =
            evaluate(with_pose(Settings::default()), "ucf-exercises", Protocol::LeaveOneSubjectOut);
        at_least("ucf-exercises", left_out.single_view(), 117.0 / 129.0);
    }

    #[test]
    #[ignore = "needs the pose networks and SAGOMA_DATA"]
    fn exercises_from_one_subject() {
        let alone =
            evaluate(with_pose(Settings::default()), "ucf-exercises", Protocol::FewSubjects(1));
        at_least("ucf-exercises, one subject", alone.single_view(), 0.6);
    }

    #[test]
    #[ignore = "needs the pose networks and SAGOMA_DATA"]
    fn interactions() {
        let left_out = evaluate(
            with_pose(Settings::default()),
            "ut-interaction",
            Protocol::LeaveOneSubjectOut,
        );
        at_least("ut-interaction", left_out.single_view(), 56.0 / 60.0);
    }

    #[test]
    #[ignore = "needs the pose networks and SAGOMA_DATA"]
    fn som_on_the_masks_of_crops() {
        let mut settings = with_pose(Settings::new(MethodName::Som));
        settings.vision.input = Input::Crops;
        at_least(
            "ixmas, fused",
            evaluate(settings, "ixmas", Protocol::LeaveOneSubjectOut).accuracy(),
            0.85,
        );
    }

    #[test]
    #[ignore = "needs the pose networks and SAGOMA_DATA"]
    fn falls_in_new_rooms() {
        let (model, _) =
            Trainer::new(with_pose(Settings::default())).train(&corpus("urfall")).unwrap();
        let mut false_alarms = 0;
        for (name, total, floor) in [("gmdcsa", 14, 12.0), ("mpfdd", 13, 10.0)] {
            let mut correct = 0;
            for clip in corpus(name).examples {
                let (mut watcher, mut events) = (model.watcher(1).unwrap(), Vec::new());
                clip.footage
                    .play(&mut |frame, time| {
                        watcher.push(frame, time).map(|new| events.extend(new))
                    })
                    .unwrap();
                events.extend(watcher.finish());
                events.retain(|event| {
                    event.phase == Phase::Start && event.action.as_deref() == Some("fall")
                });
                // The names of MPFDD's clips say how many people fall.
                let falls = usize::from(clip.action == "fall")
                    + usize::from(clip.footage.name().contains("-F2-"));
                correct += events.len().min(falls);
                false_alarms += events.len().saturating_sub(falls);
            }
            at_least(name, Tally { correct, total }, (floor - 0.5) / total as f64);
        }
        assert!(false_alarms <= 2, "{false_alarms}");
    }
}
