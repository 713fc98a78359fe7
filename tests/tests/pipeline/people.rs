//! People from the user's own detector or segmenter, and frames that show no scene.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use sagoma::core::{Segmenter, Silhouette};
use sagoma::{
    Answer, Detection, DetectorFactory, Error, Frame, Origin, Phase, PixelFormat, Rect,
    SegmenterFactory, SegmenterName,
};

use super::*;

/// The true box of an actor who is filmed alone, in each frame.
fn boxes(actor: Actor) -> Vec<Rect> {
    let bounds =
        |mask: FrameBuf| Silhouette::from_mask(&Mask::from_frame(&mask.view(), 0)).bounds();
    render(vec![actor], &camera(), FPS, Kind::Masks).into_iter().map(bounds).collect()
}

fn boxed_clip(figure: u64, action: Action) -> Recording {
    let (mut recording, performer) =
        (Recording::new(action.name()), || actor(figure, &[(action, 2.0)]));
    let frames = timed(render(vec![performer()], &camera(), FPS, Kind::Video), FPS);
    for ((frame, time), bounds) in frames.into_iter().zip(boxes(performer())) {
        recording.push_people(&frame.view(), time, &[Detection::new(1, bounds)]);
    }
    recording
}

static BOX_MODEL: LazyLock<Model> = LazyLock::new(|| {
    let example = |figure: u64, action: Action| {
        Example::new(boxed_clip(figure, action), action.name()).by(figure.to_string())
    };
    train(&(0..4).flat_map(|figure| TAUGHT.map(|action| example(figure, action))).collect())
});

#[test]
fn overlapping_boxes_keep_their_ids_and_get_their_own_labels() {
    let performer = |(action, x): (Action, f32)| actor(STRANGER, &[(action, 4.0)]).at(x, 0.0);
    let actors = [(Action::Wave, -0.25), (Action::JumpInPlace, 0.25)];
    let [wavers, jumpers] = actors.map(|own| boxes(performer(own)));
    assert!(wavers.iter().zip(&jumpers).any(|(a, b)| a.intersection(*b).area() > 0));
    let frames = timed(render(actors.map(performer).into(), &camera(), FPS, Kind::Video), FPS);
    for model in [&BOX_MODEL, &VIDEO_MODEL] {
        let (mut watcher, mut events) = (model.watcher(1).unwrap(), Vec::new());
        for (index, (frame, time)) in frames.iter().enumerate() {
            let people = [Detection::new(70, wavers[index]), Detection::new(9, jumpers[index])];
            events.extend(watcher.push_people(0, &frame.view(), *time, &people).unwrap());
        }
        let mut named = Vec::from_iter(
            events
                .iter()
                .filter(|e| e.phase == Phase::Start)
                .filter_map(|e| Some((e.track, e.action.as_deref()?))),
        );
        named.sort_unstable();
        named.dedup();
        assert_eq!(named, [(9, "jump-in-place"), (70, "wave")]);
    }
}

#[test]
fn a_detector_knows_its_clip_and_sees_each_frame_once() {
    let (calls, names) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(Vec::new())));
    let (counter, heard) = (calls.clone(), names.clone());
    let mut settings = Settings::default();
    settings.vision.detector = Some(DetectorFactory::new(move |origin: Origin<'_>| {
        heard.lock().unwrap().push(format!("{origin:?}"));
        let counter = counter.clone();
        Ok(move |frame: &Frame<'_>, _: Timestamp| {
            counter.fetch_add(1, Ordering::Relaxed);
            Ok::<_, std::io::Error>(vec![Detection::new(1, frame.size().into())])
        })
    }));
    let corpus = corpus(0..1, &TAUGHT[..2], Kind::Masks);
    Trainer::new(settings).train(&corpus).unwrap().0.watcher(2).unwrap();
    let frames: usize = corpus.examples.iter().map(|e| frames_of(&*e.footage).len()).sum();
    assert_eq!(calls.load(Ordering::Relaxed), frames);
    names.lock().unwrap().sort();
    assert_eq!(
        *names.lock().unwrap(),
        ["Camera(0)", "Camera(1)", "Clip(\"0-bend\")", "Clip(\"0-walk\")"]
    );
}

#[test]
fn boxes_off_the_frame_are_cut_and_a_repeated_id_is_refused() {
    let (mut watcher, frame) =
        (BOX_MODEL.watcher(1).unwrap(), &frames_of(&clip(0, Action::Wave, Kind::Video))[0].0);
    let wild = [
        Detection::new(1, Rect::new(200, 100, usize::MAX, 900)),
        Detection::new(2, Rect::new(999, 0, 5, 5)),
    ];
    watcher.push_people(0, &frame.view(), Timestamp::ZERO, &wild).unwrap();
    assert_eq!(
        Vec::from_iter(watcher.people(0).iter().map(|person| person.bounds)),
        [Rect::new(200, 100, 24, 26)]
    );
    let twice =
        watcher.push_people(0, &frame.view(), Timestamp::ZERO, &[wild[0].clone(), wild[0].clone()]);
    assert!(matches!(twice, Err(Error::DuplicateId { id: 1, .. })));
}

#[test]
fn a_model_of_ones_own_people_is_not_silently_given_ours() {
    let mut model = Model::from_bytes(&BOX_MODEL.to_bytes().unwrap()).unwrap();
    assert_eq!(
        model.predict(&boxed_clip(STRANGER, Action::Bend)).unwrap().answer.action(),
        Some("bend")
    );
    let bare = clip(STRANGER, Action::Walk, Kind::Video);
    assert!(model.predict(&bare).unwrap_err().to_string().contains("your own segmenter"));
    model.vision.segmenter = SegmenterName::Scene;
    assert_eq!(model.predict(&bare).unwrap().answer.action(), Some("walk"));
}

#[test]
fn a_custom_segmenter_is_checked_and_remembered() {
    struct Shrunk;
    impl Segmenter for Shrunk {
        fn segment(
            &mut self,
            _: &Frame<'_>,
            _: Timestamp,
            mask: &mut Mask,
        ) -> Result<(), sagoma::core::Error> {
            *mask = Mask::from_fn(Size::new(400, 9), |_, _| true);
            Ok(())
        }
        fn reset(&mut self) {}
    }
    let (mut settings, video) = (Settings::default(), corpus(0..2, &TAUGHT[..2], Kind::Video));
    settings.vision.custom = Some(SegmenterFactory::new(|| Shrunk));
    let error = Trainer::new(settings.clone()).train(&video).unwrap_err().to_string();
    assert!(error.contains("400x9") && error.contains("224x126"), "{error}");

    settings.vision.custom = Some(SegmenterFactory::new(sagoma::segment::SceneSegmenter::default));
    let saved = Trainer::new(settings.clone()).train(&video).unwrap().0.to_bytes().unwrap();
    let (mut model, probe) = (Model::from_bytes(&saved).unwrap(), &*video.examples[0].footage);
    assert!(model.predict(probe).is_err());
    model.vision.custom = settings.vision.custom;
    assert_eq!(model.predict(probe).unwrap().answer.action(), Some("walk"));
}

#[test]
fn blank_frames_and_titles_change_neither_the_kind_of_input_nor_the_answer() {
    let plain = |level: u8| {
        FrameBuf::from_vec(vec![level; camera().size.area()], camera().size, PixelFormat::Grey)
            .unwrap()
    };
    let title = |levels: [u8; 3]| {
        let mut card = plain(0);
        (50..70).for_each(|y| {
            card.row_mut(y)[40..180]
                .iter_mut()
                .zip(levels.iter().cycle())
                .for_each(|(p, l)| *p = *l)
        });
        card
    };
    let cases = [
        (&VIDEO_MODEL, Kind::Video, title([0, 255, 255])),
        (&MASK_MODEL, Kind::Masks, title([0, 130, 255])),
    ];
    for (model, kind, title) in cases {
        let frames =
            Vec::from_iter(frames_of(&clip(STRANGER, Action::Walk, kind)).into_iter().map(|f| f.0));
        for extra in [vec![plain(0)], vec![plain(255); 5], vec![title; 25]] {
            let extra = Vec::from_iter(
                extra.iter().map(|frame| frame.view().converted(frames[0].format())),
            );
            for joined in [[&extra[..], &frames].concat(), [&frames[..], &extra].concat()] {
                let answer =
                    model.predict(&Recording::from_frames("", FPS, joined.clone())).unwrap().answer;
                assert_eq!(answer, Answer::Recognised("walk".into()));
                let reports = watch(model, &timed(joined, FPS));
                let named =
                    Vec::from_iter(reports.iter().filter_map(|(_, event)| event.action.as_deref()));
                assert_eq!(named, ["walk"; 2], "{} extra frames", extra.len());
            }
        }
    }
}

#[test]
fn frames_of_other_formats_give_the_same_events() {
    let frames = frames_of(&clip(STRANGER, Action::Walk, Kind::Video));
    for format in [PixelFormat::Rgba, PixelFormat::Nv12, PixelFormat::I420] {
        let frames = Vec::from_iter(
            frames.iter().map(|(frame, time)| (frame.view().converted(format), *time)),
        );
        let reports = watch(&VIDEO_MODEL, &frames);
        assert_eq!(
            Vec::from_iter(reports.iter().filter_map(|(_, e)| e.action.as_deref())),
            ["walk"; 2]
        );
    }
}

#[test]
fn crops_may_change_size_with_their_box() {
    let crops = |figure: u64, action: Action| {
        let performer = || actor(figure, &[(action, 2.0)]);
        let frames = render(vec![performer()], &camera(), FPS, Kind::Video);
        let cut = |(frame, bounds): (FrameBuf, Rect)| {
            let bounds = bounds.grown(12, frame.size());
            let rows = (bounds.y..bounds.bottom())
                .flat_map(|y| &frame.view().row(y)[3 * bounds.x..3 * bounds.right()]);
            FrameBuf::from_vec(rows.copied().collect(), bounds.size(), frame.format()).unwrap()
        };
        Recording::from_frames("", FPS, frames.into_iter().zip(boxes(performer())).map(cut))
    };
    let mut settings = Settings::default();
    settings.vision.input = sagoma::Input::Crops;
    let example = |figure: u64, action: Action| {
        Example::new(crops(figure, action), action.name()).by(figure.to_string())
    };
    let corpus = (0..3).flat_map(|figure| TAUGHT.map(|action| example(figure, action))).collect();
    let saved = Trainer::new(settings).train(&corpus).unwrap().0.to_bytes().unwrap();
    let (model, probe) = (Model::from_bytes(&saved).unwrap(), crops(STRANGER, Action::Wave));
    assert_eq!(model.predict(&probe).unwrap().answer.action(), Some("wave"));
    let (frames, mut watcher) = (frames_of(&probe), model.watcher(1).unwrap());
    for (frame, time) in &frames {
        watcher.push(&frame.view(), *time).unwrap();
        assert_eq!(watcher.people(0)[0].bounds.size(), frames[0].0.size());
    }
}
