//! Watching rendered figures.

use sagoma::{Annotation, Error, Phase, PixelFormat, StreamScore};

use super::*;

const ROUTINE: [(Action, f64); 3] =
    [(Action::Wave, 3.0), (Action::JumpInPlace, 3.0), (Action::Walk, 2.0)];
const NAMES: [&str; 3] = [ROUTINE[0].0.name(), ROUTINE[1].0.name(), ROUTINE[2].0.name()];

fn routine(fps: f64, kind: Kind) -> Vec<(FrameBuf, Timestamp)> {
    timed(render(vec![actor(STRANGER, &ROUTINE)], &camera(), fps, kind), fps)
}

fn named(events: impl IntoIterator<Item = Event>) -> Vec<Event> {
    events.into_iter().filter(|event| event.phase == Phase::End && event.action.is_some()).collect()
}

fn ended(model: &Model, frames: &[(FrameBuf, Timestamp)]) -> Vec<Event> {
    named(watch(model, frames).into_iter().map(|(_, event)| event))
}

fn actions(events: &[Event]) -> Vec<&str> {
    events.iter().filter_map(|event| event.action.as_deref()).collect()
}

#[test]
fn actions_are_found_in_order_with_their_times_in_masks_and_in_raw_video() {
    for (model, kind) in [(&MASK_MODEL, Kind::Masks), (&VIDEO_MODEL, Kind::Video)] {
        let events = ended(model, &routine(FPS, kind));
        assert_eq!(actions(&events), NAMES);
        for (event, start) in events.iter().zip([0.0, 3.0, 6.0]) {
            assert!((event.start - start).abs() < 1.0, "{event:?}");
            assert_eq!(event.track, events[0].track);
        }
    }
}

#[test]
fn windows_are_in_seconds_when_the_rate_drops_and_times_are_exact_far_from_zero() {
    let mut frames = routine(30.0, Kind::Masks);
    let mut index = 0;
    frames.retain(|_| (index < 100 || index % 3 == 0, index += 1).0);
    let near = watch(&MASK_MODEL, &frames);
    assert_eq!(actions(&ended(&MASK_MODEL, &frames)), NAMES);
    let epoch = Timestamp::from_seconds(1.8e9).nanos();
    frames.iter_mut().for_each(|(_, time)| *time = Timestamp::from_nanos(epoch + time.nanos()));
    assert_eq!(watch(&MASK_MODEL, &frames), near);
}

#[test]
fn two_people_have_a_label_each_and_keep_their_ids() {
    let cast = [(Action::Wave, -1.4), (Action::JumpInPlace, 1.4)];
    let actors = cast.map(|(action, x)| actor(STRANGER, &[(action, 4.0)]).at(x, 0.0));
    let frames = timed(render(actors.into(), &camera(), FPS, Kind::Masks), FPS);
    let mut events = ended(&MASK_MODEL, &frames);
    events.sort_by_key(|event| event.bounds.x);
    assert_eq!(actions(&events), cast.map(|(action, _)| action.name()));
    assert_ne!(events[0].track, events[1].track);
}

#[test]
fn an_interaction_is_learnt_and_found_as_a_group() {
    let pair = |figure: u64, action, gap: f32| {
        let one = |figure, x| actor(figure, &[(action, 2.5)]).at(x, 0.0);
        render(vec![one(figure, -gap), one(figure + 1, gap)], &camera(), FPS, Kind::Masks)
    };
    let together = |figure| {
        let clip = Recording::from_frames("", FPS, pair(figure, Action::Bend, 0.15));
        Example::new(clip, "huddle").by(format!("figure {figure}"))
    };
    let model = train(&MASKS.examples.iter().cloned().chain((0..4).map(together)).collect());
    assert_eq!(
        actions(&ended(&model, &timed(pair(STRANGER, Action::Bend, 0.15), FPS))),
        ["huddle"]
    );
    assert_eq!(
        actions(&ended(&model, &timed(pair(STRANGER, Action::Bend, 1.2), FPS))),
        ["bend"; 2]
    );
}

#[test]
fn standing_still_and_an_untrained_action_are_not_named() {
    for action in [Action::Stand, Action::Fall] {
        let frames = render(vec![actor(STRANGER, &[(action, 3.0)])], &camera(), FPS, Kind::Masks);
        let reports = watch(&MASK_MODEL, &timed(frames, FPS));
        assert!(
            !reports.is_empty() && reports.iter().all(|(_, e)| e.action.is_none()),
            "{reports:?}"
        );
    }
}

#[test]
fn a_frozen_picture_and_a_change_of_light_give_no_event() {
    let away = actor(STRANGER, &[(Action::Stand, 3.0)]).at(90.0, 0.0);
    let mut frames = render(vec![away], &camera(), FPS, Kind::Video);
    assert_eq!(watch(&VIDEO_MODEL, &timed(vec![frames[0].clone(); 10], FPS)), []);
    let later = frames[30..].iter_mut().flat_map(FrameBuf::bytes_mut);
    later.for_each(|byte| *byte = byte.saturating_add(60));
    assert_eq!(watch(&VIDEO_MODEL, &timed(frames, FPS)), []);
}

#[test]
fn annotated_events_are_learnt_and_the_time_around_them_ignored() {
    let script = [(Action::Wave, 2.0), (Action::Fall, 1.5)];
    let frames = |figure| render(vec![actor(figure, &script)], &camera(), FPS, Kind::Masks);
    let annotated = |figure| Example {
        events: vec![Annotation { action: "fall".into(), start: 2.0, end: 3.5 }],
        ..Example::new(Recording::from_frames("", FPS, frames(figure)), "fall")
            .by(format!("figure {figure}"))
    };
    let walks = MASKS.filtered(|example| example.action == "walk").examples;
    let model = train(&walks.into_iter().chain((0..5).map(annotated)).collect());
    let events = ended(&model, &timed(frames(STRANGER), FPS));
    assert_eq!(actions(&events), ["fall"]);
    assert!((events[0].start - 2.0).abs() < 0.6, "{events:?}");
}

#[test]
fn several_cameras_give_one_series_that_survives_a_drop_out() {
    let view = |azimuth| {
        let frames = render(
            vec![actor(STRANGER, &ROUTINE)],
            &Camera { azimuth, ..camera() },
            FPS,
            Kind::Masks,
        );
        timed(frames, FPS)
    };
    let (views, mut watcher, mut events) =
        ([view(-8.0), view(8.0)], MASK_MODEL.watcher(3).unwrap(), Vec::new());
    for index in 0..views[0].len() {
        for (camera, view) in
            views.iter().enumerate().filter(|&(camera, _)| camera > 0 || index < 40)
        {
            events.extend(watcher.push_from(camera, &view[index].0.view(), view[index].1).unwrap());
        }
    }
    let events = named(events.into_iter().chain(watcher.finish()));
    assert_eq!(actions(&events), NAMES);
    assert!(events.iter().all(|event| event.track == events[0].track));
}

#[test]
fn a_bad_frame_is_refused_and_a_reset_closes_its_events() {
    let (frames, mut watcher) = (routine(FPS, Kind::Masks), MASK_MODEL.watcher(1).unwrap());
    for (frame, time) in &frames[..50] {
        watcher.push(&frame.view(), *time).unwrap();
    }
    assert_eq!(watcher.people(0)[0].doing.as_ref().unwrap().action.as_deref(), Some("wave"));
    let (turned, time) = (FrameBuf::new(Size::new(126, 224), PixelFormat::Grey), frames[50].1);
    let error = watcher.push(&turned.view(), time).unwrap_err().to_string();
    assert!(error.contains("224x126") && error.contains("126x224"), "{error}");
    assert!(matches!(
        watcher.push(&frames[0].0.view(), frames[0].1),
        Err(Error::TimeReversed { .. })
    ));
    assert!(matches!(watcher.push_from(1, &turned.view(), time), Err(Error::UnknownCamera { .. })));
    assert_eq!(actions(&named(watcher.reset(0).unwrap())), ["wave"]);
    assert_eq!(watcher.push(&turned.view(), time).unwrap(), []);
}

#[test]
fn a_score_matches_events_one_to_one() {
    let event = |action: &str, start: f64, end: f64| {
        let (action, bounds) = (Some(action.into()), Default::default());
        let open = Event {
            repetitions: None,
            phase: Phase::Start,
            track: 1,
            action,
            start,
            end: None,
            confidence: 1.0,
            bounds,
            camera: 0,
        };
        [(start + 0.5, open.clone()), (end, Event { phase: Phase::End, end: Some(end), ..open })]
    };
    let truth = [("a", 0.0, 4.0), ("b", 4.0, 6.0)].map(|(a, start, end)| Annotation {
        action: a.into(),
        start,
        end,
    });
    // A hit, its duplicate, and one with only a quarter of its length inside.
    let reports = [event("a", 1.0, 2.0), event("a", 2.0, 4.0), event("b", 5.0, 9.0)].concat();
    let mut score = StreamScore::default();
    score.add(&truth, &reports, &Vec::from_iter((0..10).map(f64::from)));
    assert_eq!((score.recall(), score.precision()), (Some(0.5), Some(1.0 / 3.0)));
    assert_eq!((score.median_delay(), score.frame_accuracy()), (Some(1.5), Some(0.5)));
}
