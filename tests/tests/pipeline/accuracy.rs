//! The default method's floors on real clips. Run with `--nocapture` for the figures.

use std::sync::Arc;

use sagoma::{Answer, Error, Evaluation, PixelFormat, Protocol, Tally, Viewer};

use super::*;

fn evaluate(corpus: &Corpus, protocol: Protocol, test: Option<&Corpus>) -> Evaluation {
    Trainer::default().evaluate(corpus, protocol, test).unwrap()
}

fn leave_out(name: &str) -> Evaluation {
    evaluate(&real(name), Protocol::LeaveOneSubjectOut, None)
}

#[track_caller]
pub(super) fn at_least(what: &str, tally: Tally, floor: f64) {
    let figure =
        format!("{what}: {} of {} ({:.1}%)", tally.correct, tally.total, 100.0 * tally.accuracy());
    println!("{figure}");
    assert!(
        tally.total > 0 && tally.accuracy() >= floor,
        "{figure} is under {:.1}%",
        100.0 * floor
    );
}

pub(super) fn tally(cases: impl IntoIterator<Item = bool>) -> Tally {
    let cases = Vec::from_iter(cases);
    Tally { correct: cases.iter().filter(|&&right| right).count(), total: cases.len() }
}

type Frames = Vec<(FrameBuf, Timestamp)>;
type Alteration = fn(Frames) -> Frames;

struct Altered(Arc<dyn Footage>, Alteration);

impl Footage for Altered {
    fn name(&self) -> String {
        self.0.name()
    }

    fn play(&self, viewer: &mut Viewer<'_>) -> Result<(), Error> {
        self.1(frames_of(&*self.0))
            .iter()
            .try_for_each(|(frame, time)| viewer(&frame.view(), *time))
    }
}

fn altered(corpus: &Corpus, alter: Alteration) -> Corpus {
    let copy =
        |e: &Example| Example { footage: Arc::new(Altered(e.footage.clone(), alter)), ..e.clone() };
    corpus.examples.iter().map(copy).collect()
}

/// Redraws masks at a size, each pixel from its source.
fn warped(frames: Frames, size: Size, source: fn(usize, usize) -> (usize, usize)) -> Frames {
    let warp = |(frame, time): (FrameBuf, Timestamp)| {
        let mask = Mask::from_frame(&frame.view(), 0);
        let pixels = (0..size.area()).map(|i| source(i % size.width, i / size.width));
        let pixels = pixels.map(|(x, y)| 255 * u8::from(mask.get(x, y))).collect();
        (FrameBuf::from_vec(pixels, size, PixelFormat::Grey).unwrap(), time)
    };
    frames.into_iter().map(warp).collect()
}

fn retimed(frames: Frames, fps: f64) -> Frames {
    timed(frames.into_iter().map(|(frame, _)| frame).collect(), fps)
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn weizmann_masks() {
    at_least("weizmann-masks", leave_out("weizmann-masks").accuracy(), 92.0 / 93.0);
    let alone = evaluate(&real("weizmann-masks"), Protocol::ONE_SUBJECT, None);
    at_least("weizmann-masks, one subject", alone.accuracy(), 0.90);
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn altered_weizmann_masks_lose_at_most_three_points() {
    let alterations: [(&str, Alteration); 8] = [
        ("mirrored", |f| warped(f, Size::new(180, 144), |x, y| (179 - x, y))),
        ("half the size", |f| warped(f, Size::new(90, 72), |x, y| (2 * x, 2 * y))),
        ("twice the size", |f| warped(f, Size::new(360, 288), |x, y| (x / 2, y / 2))),
        ("moved", |f| {
            warped(f, Size::new(260, 200), |x, y| (x.wrapping_sub(71), y.wrapping_sub(47)))
        }),
        ("half the frame rate", |f| f.into_iter().step_by(2).collect()),
        ("20% faster", |f| retimed(f, FPS * 1.2)),
        ("20% slower", |f| retimed(f, FPS * 0.8)),
        ("padded with stillness", |f| {
            let (first, last) = (vec![f[0].clone(); 25], vec![f[f.len() - 1].clone(); 25]);
            retimed([first, f, last].concat(), FPS)
        }),
    ];
    let (corpus, plain) =
        (real("weizmann-masks"), leave_out("weizmann-masks").accuracy().accuracy());
    let results = alterations.map(|(name, alter)| {
        (name, evaluate(&corpus, Protocol::default(), Some(&altered(&corpus, alter))).accuracy())
    });
    println!("{results:?}");
    results.into_iter().for_each(|(name, result)| at_least(name, result, plain - 0.03));
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn small_classes_are_not_crowded_out() {
    let (corpus, actions) = (real("utd-masks"), real("utd-masks").actions());
    let small = |action: &String| actions.binary_search(action).unwrap() % 2 == 0;
    let unequal = corpus.filtered(|e| !small(&e.action) || e.footage.name().ends_with("_t1.gif"));
    let result = evaluate(&unequal, Protocol::default(), Some(&corpus));
    let guessed_small = result.takes.iter().map(|take| small(&result.labels[take.guess.unwrap()]));
    // 14 of the 27 actions, 52% of the clips under test, have a quarter of the training clips.
    at_least("answers that name a small class", tally(guessed_small), 0.47);
    at_least("utd-masks, unequal classes", result.accuracy(), 0.84);
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn utd_masks_and_its_opposite_directions() {
    let evaluation = leave_out("utd-masks");
    at_least("utd-masks", evaluation.accuracy(), 0.88);
    let confusion = evaluation.confusion().unwrap();
    let pairs = [
        ["swipe-left", "swipe-right"],
        ["draw-circle-cw", "draw-circle-ccw"],
        ["sit-to-stand", "stand-to-sit"],
    ];
    for pair in pairs {
        let [a, b] =
            pair.map(|name| evaluation.labels.iter().position(|label| label == name).unwrap());
        assert_eq!(confusion.counts()[[a, b]] + confusion.counts()[[b, a]], 0, "{pair:?}");
    }
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn rendered_hdm05_views() {
    let corpus = real("hdm05-views");
    let evaluation = evaluate(&corpus, Protocol::default(), None);
    at_least("hdm05-views, fused", evaluation.accuracy(), 109.0 / 110.0);
    at_least("hdm05-views, one camera", evaluation.single_view(), 0.98);
    let errors = evaluation.clips.iter().filter_map(|clip| {
        Some((clip.view.unwrap() - corpus.examples[clip.clips[0]].view? + 540.0) % 360.0 - 180.0)
    });
    at_least("hdm05-views, view within 45 degrees", tally(errors.map(|e| e.abs() <= 45.0)), 0.90);

    let thinned = altered(&corpus, |frames| frames.into_iter().step_by(3).collect());
    let thinned = evaluate(&corpus, Protocol::default(), Some(&thinned));
    at_least(
        "every third frame, fused",
        thinned.accuracy(),
        evaluation.accuracy().accuracy() - 0.03,
    );
    let floor = evaluation.single_view().accuracy() - 0.03;
    at_least("every third frame, one camera", thinned.single_view(), floor);
}

#[test]
#[ignore = "needs SAGOMA_DATA and ffmpeg"]
fn weizmann_videos() {
    at_least("weizmann-videos", leave_out("weizmann-videos").accuracy(), 26.0 / 31.0);
    let across =
        evaluate(&real("weizmann-masks"), Protocol::default(), Some(&real("weizmann-videos")));
    at_least("weizmann-videos, trained on masks", across.accuracy(), 29.0 / 31.0);
}

#[test]
#[ignore = "needs SAGOMA_DATA and ffmpeg"]
fn other_raw_video() {
    at_least("kth, one person's segments", leave_out("kth").accuracy(), 22.0 / 24.0);
    at_least("urfall", leave_out("urfall").accuracy(), 33.0 / 35.0);
    at_least("ut-interaction", leave_out("ut-interaction").accuracy(), 54.0 / 60.0);
}

#[test]
#[ignore = "needs SAGOMA_DATA and ffmpeg"]
fn ixmas_from_crops() {
    let mut settings = Settings::default();
    settings.vision.input = sagoma::Input::Crops;
    let evaluation =
        Trainer::new(settings).evaluate(&real("ixmas"), Protocol::default(), None).unwrap();
    println!("{:?}", evaluation.answered());
    at_least("ixmas, one camera", evaluation.single_view(), 0.86);
    at_least("ixmas, fused", evaluation.accuracy(), 320.0 / 330.0);
}

/// Each action is left out of training in turn, with a third of the people.
#[test]
#[ignore = "needs SAGOMA_DATA"]
fn untrained_actions_are_unknown() {
    let corpus = real("weizmann-masks");
    let (subjects, mut unknown, mut known) = (corpus.subjects(), Vec::new(), Vec::new());
    for (turn, action) in corpus.actions().iter().enumerate() {
        let seat = |e: &Example| subjects.binary_search(e.subject.as_ref().unwrap()).unwrap();
        let model = train(&corpus.filtered(|e| &e.action != action && seat(e) % 3 != turn % 3));
        for example in corpus.filtered(|e| &e.action == action || seat(e) % 3 == turn % 3).examples
        {
            let answer = model.predict(&*example.footage).unwrap().answer;
            match &example.action == action {
                true => unknown.push(answer == Answer::Unknown),
                false => known.push(answer == Answer::Recognised(example.action)),
            }
        }
    }
    at_least("trained actions recognised", tally(known), 0.90);
    at_least("untrained actions called unknown", tally(unknown), 0.75);
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn a_model_of_one_person_does_not_reject_the_others() {
    let (corpus, mut kept) = (real("weizmann-masks"), Vec::new());
    for subject in corpus.subjects().into_iter().map(Some) {
        let model = train(&corpus.filtered(|example| example.subject == subject));
        for example in corpus.filtered(|example| example.subject != subject).examples {
            let prediction = model.predict(&*example.footage).unwrap();
            if prediction.scores.contains(&(example.action, prediction.confidence)) {
                kept.push(prediction.answer != Answer::Unknown);
            }
        }
    }
    at_least("rightly labelled clips that are not rejected", tally(kept), 0.80);
}
