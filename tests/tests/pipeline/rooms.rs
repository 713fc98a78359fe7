//! The floors for rooms that the model has never seen. Run with `--nocapture` for the figures.

use sagoma::{Evaluation, Phase, Protocol, Sensitivity, StreamScore};

use super::accuracy::{at_least, tally};
use super::*;

/// The clips of a data set as other people's than any of training.
fn elsewhere(name: &str) -> Corpus {
    real(name).examples.into_iter().map(|example| Example { subject: None, ..example }).collect()
}

fn across(training: &Corpus, test: &Corpus) -> Evaluation {
    Trainer::default().evaluate(training, Protocol::default(), Some(test)).unwrap()
}

#[test]
#[ignore = "needs SAGOMA_DATA and ffmpeg"]
fn falls_are_found_in_other_rooms() {
    let (homes, crowds) = (elsewhere("gmdcsa"), elsewhere("mpfdd"));
    let both = homes.examples.iter().chain(&crowds.examples).cloned().collect();
    let streams =
        Trainer::default().evaluate_streams(&real("urfall"), Protocol::default(), Some(&both));
    let watched = streams.unwrap().watched(&Sensitivity::default()).unwrap();
    let (in_homes, in_crowds) = watched.split_at(homes.examples.len());
    let mut score = StreamScore::default();
    in_homes.iter().for_each(|clip| clip.add_to(&mut score, |_| true));

    // MPFDD has no times, but each name says how many fall, as in S1-P2-F1-FALL-1.mp4.
    let (mut found, mut false_alarms) = (0, score.false_alarms());
    for (clip, example) in in_crowds.iter().zip(&crowds.examples) {
        let name = example.footage.name();
        let falls: usize = name.rsplit('-').nth(2).unwrap()[1..].parse().unwrap();
        let reported = clip.reports.iter().filter(|(_, event)| event.phase == Phase::Start).count();
        (found, false_alarms) =
            (found + reported.min(falls), false_alarms + reported.saturating_sub(falls));
    }
    println!(
        "trained on urfall: {} of 14 falls in gmdcsa, {found} of 13 in mpfdd, {false_alarms} false",
        score.found()
    );
    assert!(score.found() >= 9 && found >= 7 && false_alarms <= 4);
}

#[test]
#[ignore = "needs SAGOMA_DATA and ffmpeg"]
fn clips_that_are_ranked_right_elsewhere_are_named() {
    let renamed = [("handwaving", "wave2"), ("walking", "walk"), ("running", "run")];
    let as_weizmann = |example: Example| {
        let (_, action) = renamed.iter().find(|(own, _)| *own == example.action)?;
        Some(Example { action: (*action).into(), ..example })
    };
    let kth = across(
        &real("weizmann-masks"),
        &elsewhere("kth").examples.into_iter().filter_map(as_weizmann).collect(),
    );
    println!("kth, trained on weizmann-masks: {:?}", kth.answered());
    assert!(kth.answered().right >= 11);

    // With their events left out, so that nothing has been taught as something to ignore.
    let plain = |corpus: Corpus| {
        Corpus::from_iter(corpus.examples.into_iter().map(|e| Example { events: Vec::new(), ..e }))
    };
    for (training, test) in [("urfall", "gmdcsa"), ("gmdcsa", "urfall"), ("gmdcsa", "mpfdd")] {
        let evaluation = across(&plain(real(training)), &elsewhere(test));
        let ranked = evaluation.takes.iter().filter(|take| take.is_right());
        let named = tally(ranked.map(|take| take.answer.action().is_some()));
        at_least(
            &format!("{test}, trained on {training}: rightly ranked clips that are named"),
            named,
            0.9,
        );
    }
}

#[test]
#[ignore = "needs SAGOMA_DATA and ffmpeg"]
fn whole_recordings_from_a_ceiling_camera() {
    let streams = Trainer::default().evaluate_streams(&real("ceiling"), Protocol::default(), None);
    let score = streams.unwrap().score(&Sensitivity::default()).unwrap();
    let f1 = score.f1().unwrap();
    println!(
        "ceiling: {} of {} found, {} false, F1 {f1:.2}",
        score.found(),
        score.actions,
        score.false_alarms()
    );
    assert!(f1 >= 0.55);
}
