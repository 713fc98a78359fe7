//! Rendered figures who are there from the first frame and move only one arm.

use sagoma_core::{FrameBuf, Mask, Size, Timestamp};
use sagoma_segment::{BackgroundSampler, MaskScore, SceneSegmenter, Tracker};
use sagoma_synth::{Action, Actor, Camera, Figure, Scene};

use crate::stage::{RATE, step};

const FRAMES: usize = 50;

fn waving(figure: u64, scene: u64, size: Size) -> Vec<(FrameBuf, Mask)> {
    let actor = Actor::new(Figure::from_seed(figure)).facing(65.0).then(Action::Wave, 2.0);
    let camera = Camera { size, ..Camera::default() };
    let mut film = Scene::new(scene, vec![actor.centred()]).film(&camera).unwrap();
    let render = |index| {
        let (mut frame, mut truth) = Default::default();
        film.render(Timestamp::of_frame(index, RATE), &mut frame, &mut truth);
        (frame, truth)
    };
    (0..FRAMES).map(render).collect()
}

/// How well the first track covers the figure, from frame `from` on.
fn overlap(mut segmenter: SceneSegmenter, clip: &[(FrameBuf, Mask)], from: usize) -> f64 {
    let (mut tracker, mut score) = (Tracker::default(), MaskScore::default());
    for (index, (frame, truth)) in clip.iter().enumerate() {
        let mask = step(&mut segmenter, index, frame);
        let tracks = tracker.update(&mask, Timestamp::of_frame(index, RATE));
        if index >= from {
            let body = tracks.first().map(|track| track.silhouette.clone()).unwrap_or_default();
            score.add(&body.to_mask(mask.size()), &truth.to_frame().view()).unwrap();
        }
    }
    score.intersection_over_union()
}

/// A camera that shows people about `pixels` tall.
fn distant(size: Size, pixels: f32) -> Camera {
    let camera = Camera { size, ..Camera::default() };
    let field = 2.0 * (camera.field_of_view / 2.0).to_radians().tan();
    Camera { distance: 1.7 * size.height as f32 / pixels / field, ..camera }
}

/// Sixteen frames of one action, and their sampler.
fn sampled(action: Action, camera: &Camera) -> (Vec<(FrameBuf, Mask)>, BackgroundSampler) {
    let actor = Actor::new(Figure::from_seed(1)).facing(65.0).then(action, 2.0).centred();
    let mut film = Scene::new(3, vec![actor]).film(camera).unwrap();
    let mut sampler = BackgroundSampler::default();
    let render = |index| {
        let (mut frame, mut truth) = <(FrameBuf, Mask)>::default();
        film.render(Timestamp::of_frame(index, 8.0), &mut frame, &mut truth);
        sampler.push(&frame.view()).unwrap();
        (frame, truth)
    };
    ((0..16).map(render).collect(), sampler)
}

/// 50 lines of 4K and of 1080, scaled down to 270, and someone near.
#[test]
fn a_zoom_is_wanted_only_for_small_people() {
    let zoom =
        |action, pixels| sampled(action, &distant(Size::new(480, 270), pixels)).1.wanted_zoom();
    assert!(zoom(Action::Walk, 6.25) >= Some(4.0));
    assert!(zoom(Action::Wave, 12.5) >= Some(3.0));
    assert_eq!(zoom(Action::Walk, 60.0), None);
}

#[test]
fn small_people_are_found_in_a_frame_of_1080_lines() {
    for (action, pixels) in [(Action::Walk, 25.0), (Action::Walk, 50.0)] {
        let (clip, sampler) = sampled(action, &distant(Size::new(600, 1080), pixels));
        let mut segmenter = SceneSegmenter::default();
        segmenter.look_ahead(&sampler);
        let found = overlap(segmenter, &clip, 11);
        assert!(found > 0.4, "{action:?}: {found}");
    }
}

/// 65 lines of 720, scaled down to 270, and 50 lines of a frame that is not scaled.
#[test]
fn a_distant_walker_is_one_track() {
    for (size, pixels, seeds) in
        [(Size::new(480, 270), 24.0, 0..3), (Size::new(960, 540), 50.0, 3..4)]
    {
        for seed in seeds {
            let actor = Actor::new(Figure::from_seed(seed)).facing(90.0).then(Action::Walk, 2.0);
            let camera = distant(size, pixels);
            let mut film = Scene::new(seed, vec![actor.centred()]).film(&camera).unwrap();
            let (mut segmenter, mut tracker) = (SceneSegmenter::default(), Tracker::default());
            let (mut frame, mut truth) = (FrameBuf::default(), Mask::default());
            for index in 0..FRAMES / 2 {
                let time = Timestamp::of_frame(2 * index, RATE);
                film.render(time, &mut frame, &mut truth);
                let tracks = tracker.update(&step(&mut segmenter, 2 * index, &frame), time);
                if index >= 15 {
                    let found = tracks.iter().map(|track| {
                        (track.id, 2 * truth.count_in(&track.silhouette) > truth.count())
                    });
                    assert!(
                        found.eq([(1, true)]),
                        "figure {seed} at {size}, frame {index}: {tracks:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn one_waving_arm_gives_away_the_whole_body() {
    let mut misses = Vec::new();
    for (figure, scene) in
        [0, 1, 50, 51].map(|figure| (figure, 3)).into_iter().chain((20..28).zip(10..))
    {
        for size in [Size::new(224, 126), Size::new(320, 180)] {
            let clip = waving(figure, scene, size);
            let (mut sampler, mut prepared) =
                (BackgroundSampler::default(), SceneSegmenter::default());
            clip.iter().for_each(|(frame, _)| sampler.push(&frame.view()).unwrap());
            prepared.look_ahead(&sampler);
            let (ahead, live) =
                (overlap(prepared, &clip, 0), overlap(SceneSegmenter::default(), &clip, 35));
            if ahead.min(live) < 0.7 {
                misses.push(format!("figure {figure} at {size}: {ahead:.2} ahead, {live:.2} live"));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}
