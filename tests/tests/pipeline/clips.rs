//! Training, predicting and evaluating, on rendered figures.

use std::ops::ControlFlow;
use std::sync::Mutex;

use sagoma::core::Segmenter;
use sagoma::{Answer, Error, Frame, Input, PixelFormat, Protocol, SegmenterFactory, Stage, Tally};

use super::*;

fn recognised(action: Action) -> Answer {
    Answer::Recognised(action.name().into())
}

fn blank(frames: usize) -> Recording {
    Recording::from_frames(
        "blank",
        FPS,
        vec![FrameBuf::new(camera().size, PixelFormat::Grey); frames],
    )
}

fn with(example: Example) -> Corpus {
    MASKS.examples.iter().cloned().chain([example]).collect()
}

#[test]
fn someone_present_throughout_is_recognised_in_raw_video() {
    for action in TAUGHT {
        let prediction = VIDEO_MODEL.predict(&clip(STRANGER, action, Kind::Video)).unwrap();
        assert_eq!(prediction.answer, recognised(action));
        assert!((prediction.scores.iter().map(|(_, p)| p).sum::<f32>() - 1.0).abs() < 1e-4);
    }
}

#[test]
fn a_model_of_either_kind_names_the_other() {
    for (model, kind) in [(&MASK_MODEL, Kind::Video), (&VIDEO_MODEL, Kind::Masks)] {
        for action in TAUGHT {
            let answer = model.predict(&clip(STRANGER, action, kind)).unwrap().answer;
            assert_eq!(answer, recognised(action));
        }
    }
}

#[test]
fn an_untrained_action_is_unknown_and_an_empty_scene_is_nobody() {
    let unknown = MASK_MODEL.predict(&clip(STRANGER, Action::Fall, Kind::Masks)).unwrap();
    assert_eq!((unknown.answer, unknown.scores.len()), (Answer::Unknown, TAUGHT.len()));
    let away = actor(STRANGER, &[(Action::Stand, 1.0)]).at(90.0, 0.0);
    let room = Recording::from_frames("room", FPS, render(vec![away], &camera(), FPS, Kind::Video));
    for empty in [room, blank(10)] {
        assert_eq!(VIDEO_MODEL.predict(&empty).unwrap().answer, Answer::Nobody);
    }
}

#[test]
fn one_clip_an_action_is_enough_to_recognise_and_to_reject() {
    let model = train(&corpus(0..1, &TAUGHT, Kind::Masks));
    let strangers = corpus(STRANGER..STRANGER + 5, &TAUGHT, Kind::Masks).examples;
    let named =
        |e: &&Example| model.predict(&*e.footage).unwrap().answer.action() == Some(&e.action);
    assert!(strangers.iter().filter(named).count() >= 17);
    assert_eq!(
        model.predict(&clip(STRANGER, Action::Fall, Kind::Masks)).unwrap().answer,
        Answer::Unknown
    );
}

#[test]
fn clips_to_ignore_are_learnt_and_never_named() {
    let settings = Settings { ignore: vec!["wave".into()], ..Settings::default() };
    let model = Trainer::new(settings).train(&MASKS).unwrap().0;
    let waving = clip(STRANGER, Action::Wave, Kind::Masks);
    assert_eq!((model.actions().len(), model.ignored()), (3, vec!["wave"]));
    assert_eq!(model.predict(&waving).unwrap().answer, Answer::Unknown);
    assert_eq!(watch(&model, &frames_of(&waving)), []);
}

#[test]
fn masks_of_ones_and_masks_in_colour_give_the_same_answer() {
    let plain = clip(STRANGER, Action::Bend, Kind::Masks);
    let ones = frames_of(&plain).into_iter().map(|(mut frame, _)| {
        frame.bytes_mut().iter_mut().for_each(|byte| *byte /= 255);
        frame
    });
    let colour = frames_of(&plain).into_iter().map(|(f, _)| f.view().converted(PixelFormat::Bgr));
    for copy in [Recording::from_frames("", FPS, ones), Recording::from_frames("", FPS, colour)] {
        assert_eq!(MASK_MODEL.predict(&copy).unwrap(), MASK_MODEL.predict(&plain).unwrap());
    }
}

#[test]
fn cameras_are_fused_in_any_order_size_and_rate_and_a_blind_one_changes_nothing() {
    let view = |azimuth, size, fps| {
        let (camera, actor) =
            (Camera { azimuth, size, ..camera() }, actor(STRANGER, &[(Action::Bend, 2.0)]));
        Recording::from_frames("", fps, render(vec![actor], &camera, fps, Kind::Masks))
    };
    let (a, b) = (view(-20.0, Size::new(400, 300), 30.0), view(10.0, camera().size, 10.0));
    let together = MASK_MODEL.predict_together(&[&a, &b]).unwrap();
    assert_eq!(together.answer, recognised(Action::Bend));
    assert_eq!(MASK_MODEL.predict_together(&[&b, &blank(9), &a]).unwrap().scores, together.scores);
    let crowd = vec![&a as &dyn Footage; 65];
    assert!(matches!(MASK_MODEL.predict_together(&crowd), Err(Error::Cameras { found: 65 })));
}

#[test]
fn the_report_finds_a_wrong_label_and_counts_empty_masks() {
    let mut frames =
        Vec::from_iter(frames_of(&clip(7, Action::Walk, Kind::Masks)).into_iter().map(|f| f.0));
    frames[..3].iter_mut().for_each(|frame| frame.bytes_mut().fill(0));
    let corpus =
        with(Example::new(Recording::from_frames("odd", FPS, frames), "wave").by("figure 0"));
    let report = Trainer::default().train(&corpus).unwrap().1;
    assert_eq!(report.estimate, Tally { correct: 20, total: 21 });
    assert_eq!(report.confusions, [("wave".into(), "walk".into(), 1)]);
    assert_eq!((report.suspects[0].clip, &*report.suspects[0].looks_like), (20, "walk"));
    assert_eq!((report.gaps.frames, report.gaps.clips), (3, 1));
}

#[test]
fn unusable_clips_are_named() {
    let mut turning = blank(2);
    let upright = FrameBuf::new(Size::new(126, 224), PixelFormat::Grey);
    turning.push(&upright.view(), Timestamp::from_seconds(1.0));
    let cases = [
        (blank(0), "no frames"),
        (blank(1), "one frame"),
        (blank(9), "every mask is empty"),
        (turning, "224x126, but got 126x224"),
    ];
    for (clip, cause) in cases {
        let error =
            Trainer::default().train(&with(Example::new(clip, "wave"))).unwrap_err().to_string();
        assert!(error.starts_with("blank: ") && error.contains(cause), "{error}");
    }
    let one_action = MASKS.filtered(|example| example.action == "wave");
    assert!(matches!(Trainer::default().train(&one_action), Err(Error::TooFewActions { .. })));
}

#[test]
fn no_protocol_scores_a_clip_by_a_model_that_saw_its_subject() {
    // Each subject has names of their own for the actions, so only a leak can give a right answer.
    let private = |example: &Example| Example {
        action: format!("{} {:?}", example.action, example.subject),
        ..example.clone()
    };
    let corpus: Corpus = MASKS.examples.iter().map(private).collect();
    let protocols = [(Protocol::LeaveOneSubjectOut, 20), (Protocol::ONE_SUBJECT, 80)];
    for ((protocol, total), test) in
        protocols.into_iter().flat_map(|p| [(p, None), (p, Some(&corpus))])
    {
        let evaluation = Trainer::default().evaluate(&corpus, protocol, test).unwrap();
        assert_eq!(evaluation.accuracy(), Tally { correct: 0, total });
    }
}

#[test]
fn a_subject_with_one_action_is_tested_but_does_not_train_alone() {
    let corpus = with(Example::new(clip(7, Action::Walk, Kind::Masks), "walk").by("walker"));
    let evaluation = Trainer::default().evaluate(&corpus, Protocol::ONE_SUBJECT, None).unwrap();
    assert_eq!(evaluation.accuracy().total, 5 * 17);
}

#[test]
fn a_fold_with_one_action_is_refused_before_any_clip_is_read() {
    let example =
        |(action, subject)| Example::new(sagoma::ClipFile::new("absent"), action).by(subject);
    let corpus: Corpus =
        [("walk", "a"), ("wave", "a"), ("wave", "b")].map(example).into_iter().collect();
    let error =
        Trainer::default().evaluate(&corpus, Protocol::LeaveOneSubjectOut, None).unwrap_err();
    assert!(error.to_string().contains("second subject"), "{error}");
}

#[test]
fn without_subjects_folds_are_stratified() {
    let unnamed = |example: &Example| Example { subject: None, ..example.clone() };
    let corpus: Corpus = MASKS.examples.iter().map(unnamed).collect();
    let evaluation = Trainer::default().evaluate(&corpus, Protocol::default(), None).unwrap();
    assert_eq!(evaluation.protocol, Protocol::Stratified);
    assert_eq!(evaluation.confusion().unwrap().counts().diag().to_vec(), [5; 4]);
}

#[test]
fn progress_is_reported_and_a_job_can_be_cancelled() {
    let heard = Mutex::new(Vec::new());
    let trainer = Trainer::default().on_progress(|progress| {
        heard.lock().unwrap().push((progress.stage, progress.done));
        if progress.done < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert!(matches!(pool.install(|| trainer.train(&MASKS)), Err(Error::Cancelled)));
    assert_eq!(*heard.lock().unwrap(), [0, 1, 2, 3].map(|done| (Stage::Clips, done)));
}

#[test]
fn a_segmenter_of_ones_own_takes_the_place_of_ours() {
    struct Blind;
    impl Segmenter for Blind {
        fn segment(
            &mut self,
            frame: &Frame<'_>,
            _: Timestamp,
            mask: &mut Mask,
        ) -> Result<(), sagoma::core::Error> {
            mask.reset(frame.size());
            Ok(())
        }
        fn reset(&mut self) {}
    }
    let mut model = MASK_MODEL.clone();
    (model.vision.input, model.vision.custom) =
        (Input::Video, Some(SegmenterFactory::new(|| Blind)));
    assert_eq!(model.predict(&clip(0, Action::Walk, Kind::Masks)).unwrap().answer, Answer::Nobody);
}
