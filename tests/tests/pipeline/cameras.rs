//! Several cameras on one scene: their clocks, the halves of the watcher, and matching people.

use sagoma::core::Silhouette;
use sagoma::{CameraScores, Error, Phase, Rect};

use super::*;

type Frames = Vec<(FrameBuf, Timestamp)>;

fn view(actors: Vec<Actor>, azimuth: f32) -> Frames {
    timed(render(actors, &Camera { azimuth, ..camera() }, FPS, Kind::Masks), FPS)
}

fn watch_together(model: &Model, views: &[Frames]) -> Vec<Event> {
    let (mut watcher, mut events) = (model.watcher(views.len()).unwrap(), Vec::new());
    for index in 0..views[0].len() {
        for (camera, frames) in views.iter().enumerate() {
            events.extend(
                watcher.push_from(camera, &frames[index].0.view(), frames[index].1).unwrap(),
            );
        }
    }
    events.extend(watcher.finish());
    events.retain(|event| event.phase == Phase::End && event.action.is_some());
    events
}

fn actions(events: &[Event]) -> Vec<&str> {
    events.iter().filter_map(|event| event.action.as_deref()).collect()
}

fn routine() -> Vec<Actor> {
    vec![actor(STRANGER, &[(Action::Wave, 3.0), (Action::JumpInPlace, 3.0)])]
}

#[test]
fn a_camera_whose_clock_is_wrong_still_counts_and_doubles_nothing() {
    let empty = Vec::from_iter(
        view(routine(), 0.0)
            .into_iter()
            .map(|(f, time)| (FrameBuf::new(f.size(), f.format()), time)),
    );
    for (error, first) in
        [(-1.2, &empty), (-1.2, &view(routine(), -8.0)), (5.0, &view(routine(), -8.0))]
    {
        let second =
            view(routine(), 8.0).into_iter().map(|(frame, time)| (frame, time.after(error)));
        let events = watch_together(&MASK_MODEL, &[first.clone(), second.collect()]);
        assert_eq!(actions(&events), ["wave", "jump-in-place"], "{error} s");
    }
}

#[test]
fn after_a_reset_the_clock_may_start_again() {
    let (frames, mut watcher) = (view(routine(), 0.0), MASK_MODEL.watcher(1).unwrap());
    let rounds = [0, 1].map(|_| {
        let pushed =
            frames.iter().flat_map(|(frame, time)| watcher.push(&frame.view(), *time).unwrap());
        let events = [Vec::from_iter(pushed), watcher.reset(0).unwrap()].concat();
        Vec::from_iter(events.into_iter().filter(|event| event.phase == Phase::End))
    });
    assert_eq!(actions(&rounds[0]), ["wave", "jump-in-place"]);
    assert_eq!(actions(&rounds[1]), actions(&rounds[0]));
    assert!(
        rounds[1][0].track != rounds[0][0].track && Some(rounds[1][0].start) >= rounds[0][1].end
    );
}

#[test]
fn a_camera_with_another_subject_does_not_outvote_a_fall() {
    let model = train(&corpus(0..4, &[Action::Fall, Action::Walk, Action::Wave], Kind::Masks));
    let fall = view(vec![actor(STRANGER, &[(Action::Wave, 2.0), (Action::Fall, 2.0)])], 0.0);
    let other = view(vec![actor(STRANGER + 1, &[(Action::Wave, 4.0)])], 0.0);
    let events = watch_together(&model, &[other.clone(), other, fall]);
    let falls =
        Vec::from_iter(events.iter().filter(|event| event.action.as_deref() == Some("fall")));
    assert!(matches!(falls[..], [Event { camera: 2, .. }]), "{events:?}");
}

#[test]
fn the_halves_give_the_same_events_through_json_and_refuse_other_scores() {
    let frames = view(routine(), 0.0);
    let (mut camera, mut scene) =
        (MASK_MODEL.camera_watcher(0).unwrap(), MASK_MODEL.scene_watcher(1).unwrap());
    let sent = std::thread::scope(|scope| {
        let scores = || {
            frames
                .iter()
                .filter_map(|(frame, time)| camera.push(&frame.view(), *time).unwrap())
                .map(|scores| serde_json::to_string(&scores).unwrap())
                .collect::<Vec<_>>()
        };
        scope.spawn(scores).join().unwrap()
    });
    let received =
        Vec::from_iter(sent.iter().map(|text| serde_json::from_str::<CameraScores>(text).unwrap()));
    let mut events =
        Vec::from_iter(received.iter().flat_map(|scores| scene.push(0, scores).unwrap()));
    let mut foreign = received[received.len() - 1].clone();
    foreign.tracks[0].verdicts[0].scores = vec![1.0].into();
    assert!(matches!(scene.push(0, &foreign), Err(Error::MalformedScores { .. })));
    events.extend(scene.finish());
    assert_eq!(
        events,
        Vec::from_iter(watch(&MASK_MODEL, &frames).into_iter().map(|(_, event)| event))
    );
}

/// Rendered figures, from pixels. An event is right if its box is on the person who does its action
/// then, no other event has found that action, and its track has been nobody else's.
#[test]
fn three_people_before_four_cameras_each_get_one_series() {
    const ACTIONS: [Action; 3] = [Action::Bend, Action::Wave, Action::JumpInPlace];
    const SECONDS: f64 = 4.0;
    let at = |azimuth| Camera { azimuth, size: Size::new(320, 180), ..camera() };
    let example = |figure: u64, action: Action, azimuth| {
        let frames = render(vec![actor(figure, &[(action, 2.0)])], &at(azimuth), FPS, Kind::Video);
        Example::new(Recording::from_frames("", FPS, frames), action.name()).by(figure.to_string())
    };
    let clips = (0..8).flat_map(|turn: u8| {
        ACTIONS.map(|action| example(u64::from(turn % 4), action, 45.0 * f32::from(turn)))
    });
    let (model, cameras) = (train(&clips.collect()), [-35.0, 30.0, 150.0, 205.0].map(at));

    let (mut right, mut reported, mut total) = (0, 0, 0);
    for scene in 0..3 {
        let action = |person: usize, turn: usize| ACTIONS[(person + turn + scene) % 3];
        let performer = |person: usize| {
            let script = [0, 1, 2].map(|turn| (action(person, turn), SECONDS));
            actor(STRANGER + (3 * scene + person) as u64, &script)
                .at(1.9 * (person as f32 - 1.0), 0.0)
        };
        let views = cameras.each_ref().map(|camera| {
            timed(render([0, 1, 2].map(performer).into(), camera, FPS, Kind::Video), FPS)
        });
        let place = |person: usize, camera: usize| -> Rect {
            let mask = &render(vec![performer(person)], &cameras[camera], 0.1, Kind::Masks)[0];
            Silhouette::from_mask(&Mask::from_frame(&mask.view(), 0)).bounds()
        };
        let (mut found, mut owners) =
            (std::collections::BTreeSet::new(), std::collections::BTreeMap::new());
        for event in watch_together(&model, &views) {
            let person = (0..3)
                .max_by_key(|&p| place(p, event.camera).intersection(event.bounds).area())
                .unwrap();
            let turn = (f64::midpoint(event.start, event.end.unwrap()) / SECONDS) as usize;
            let is_true = event.action.as_deref() == Some(action(person, turn).name());
            let is_theirs = *owners.entry(event.track).or_insert(person) == person;
            right += usize::from(is_true && is_theirs && found.insert((person, turn)));
            reported += 1;
        }
        total += 9;
    }
    println!("{right} of {reported} events are right, for {total} actions");
    assert!(right as f64 >= 0.85 * reported.max(total) as f64);
}
