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
