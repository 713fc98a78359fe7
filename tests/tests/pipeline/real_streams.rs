//! The floors for streams of real clips. Run with `--nocapture` for the figures.

use sagoma::{Annotation, PixelFormat, StreamScore};

use super::*;

/// Someone who has fallen lies for this long, in seconds, and that counts as part of the fall.
const LYING: f64 = 2.0;

fn add(
    score: &mut StreamScore,
    truth: &[Annotation],
    reports: &[(f64, Event)],
    frames: &[(FrameBuf, Timestamp)],
) {
    score.add(truth, reports, &Vec::from_iter(frames.iter().map(|(_, time)| time.seconds())));
}

fn summary(what: &str, score: &StreamScore) -> (f64, f64, f64) {
    let (found, actions, events) = (score.found(), score.actions, score.events);
    let delay = score.median_delay().unwrap();
    println!(
        "{what}: {found} of {actions} found, {} of {events} false, delay {delay:.2} s",
        events - found
    );
    (score.recall().unwrap(), 1.0 - score.precision().unwrap(), delay)
}

fn joined<'a>(examples: impl Iterator<Item = &'a Example>) -> (Vec<FrameBuf>, Vec<Annotation>) {
    let (mut frames, mut truth) = (Vec::new(), Vec::new());
    for example in examples {
        let start = frames.len() as f64 / FPS;
        frames.extend(frames_of(&*example.footage).into_iter().map(|(frame, _)| frame));
        truth.push(Annotation {
            action: example.action.clone(),
            start,
            end: frames.len() as f64 / FPS,
        });
    }
    (frames, truth)
}

fn side_by_side((left, right): (&FrameBuf, &FrameBuf)) -> FrameBuf {
    let rows = left.view().rows().zip(right.view().rows()).flat_map(|(l, r)| [l, r].concat());
    let size = Size::new(2 * left.size().width, left.size().height);
    FrameBuf::from_vec(rows.collect(), size, PixelFormat::Grey).unwrap()
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn joined_weizmann_masks_alone_and_side_by_side() {
    let (corpus, mut alone, mut paired) =
        (real("weizmann-masks"), StreamScore::default(), StreamScore::default());
    for subject in corpus.subjects().into_iter().map(Some) {
        let model = train(&corpus.filtered(|example| example.subject != subject));
        let own = corpus.filtered(|example| example.subject == subject).examples;
        let (forwards, backwards) = (joined(own.iter()), joined(own.iter().rev()));
        let both = timed(forwards.0.iter().zip(&backwards.0).map(side_by_side).collect(), FPS);
        add(&mut paired, &[&forwards.1[..], &backwards.1].concat(), &watch(&model, &both), &both);
        for (frames, truth) in [forwards, backwards] {
            let frames = timed(frames, FPS);
            add(&mut alone, &truth, &watch(&model, &frames), &frames);
        }
    }
    let (found, false_share, delay) = summary("one stream", &alone);
    let (found_paired, false_paired, _) = summary("two side by side", &paired);
    assert!(found >= 0.85 && false_share < 0.15 && delay <= 1.2);
    assert!(found_paired >= found - 0.05 && false_paired <= false_share + 0.05);
}

#[test]
#[ignore = "needs SAGOMA_DATA and ffmpeg"]
fn falls_are_found_and_daily_life_is_not_mistaken_for_them() {
    let (corpus, mut score, mut alarms) = (real("urfall"), StreamScore::default(), 0);
    for fold in corpus.subjects().into_iter().map(Some) {
        let model = train(&corpus.filtered(|example| example.subject != fold));
        for mut example in corpus.filtered(|example| example.subject == fold).examples {
            let frames = frames_of(&*example.footage);
            let mut reports = watch(&model, &frames);
            reports.retain(|(_, event)| event.action.as_deref() == Some("fall"));
            alarms += usize::from(example.events.is_empty() && !reports.is_empty());
            example.events.iter_mut().for_each(|event| event.end += LYING);
            add(&mut score, &example.events, &reports, &frames);
        }
    }
    let (.., delay) = summary("falls", &score);
    println!("daily clips with a false fall: {alarms} of 20");
    assert!(score.found() >= 13 && alarms <= 3 && delay <= 1.2);
}
