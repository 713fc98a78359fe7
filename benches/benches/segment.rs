//! The parts of `sagoma-segment`, on a rendered walker.

#![allow(missing_docs, reason = "criterion's macros make public functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use sagoma_core::{FrameBuf, Mask, Segmenter, Size, Timestamp};
use sagoma_segment::{
    BackgroundSampler, Blobs, ChromaKey, Gmm, Morphology, SceneSegmenter, Tracker,
};
use sagoma_synth::{Action, Actor, Camera, Figure, Scene};

const RATE: f64 = 25.0;
const FRAMES: usize = 50;

fn film(size: Size) -> Vec<(FrameBuf, Mask)> {
    let walker = Actor::new(Figure::from_seed(1)).then(Action::Walk, 2.0).centred();
    let scene = Scene::new(1, vec![walker]);
    let mut film = scene.film(&Camera { size, ..Camera::default() }).expect("a valid camera");
    let render = |index| {
        let (mut frame, mut mask) = Default::default();
        film.render(Timestamp::of_frame(index, RATE), &mut frame, &mut mask);
        (frame, mask)
    };
    (0..FRAMES).map(render).collect()
}

fn segment(criterion: &mut Criterion) {
    for size in [Size::new(360, 240), Size::new(1280, 720)] {
        let (clip, mut mask) = (film(size), Mask::default());
        let mut group = criterion.benchmark_group(size.to_string());
        // The clip plays forwards and backwards for as long as it is needed.
        let playing = || (0..).zip(clip.iter().chain(clip.iter().rev()).cycle());
        let segmenters: [(_, Box<dyn Segmenter>); 3] = [
            ("gmm", Box::new(Gmm::default())),
            ("scene", Box::new(SceneSegmenter::default())),
            ("chroma key", Box::new(ChromaKey::default())),
        ];
        for (name, mut segmenter) in segmenters {
            let mut frames = playing();
            group.bench_function(name, |bencher| {
                bencher.iter(|| {
                    let (index, (frame, _)) = frames.next()?;
                    segmenter
                        .segment(&frame.view(), Timestamp::of_frame(index, RATE), &mut mask)
                        .ok()
                });
            });
        }

        let mut sampler = BackgroundSampler::default();
        clip.iter()
            .try_for_each(|(frame, _)| sampler.push(&frame.view()))
            .expect("frames of one size");
        group.bench_function("median", |bencher| bencher.iter(|| sampler.median()));
        group.bench_function("look ahead", |bencher| {
            bencher.iter(|| SceneSegmenter::default().look_ahead(&sampler))
        });

        let (mut morphology, mut blobs) = (Morphology::default(), Blobs::default());
        let mut body = clip[FRAMES / 2].1.clone();
        group.bench_function("blobs", |bencher| bencher.iter(|| blobs.find(&body, 1).len()));
        group.bench_function("fill holes", |bencher| {
            bencher.iter(|| blobs.fill_holes(&mut body, usize::MAX))
        });
        group.bench_function("close", |bencher| bencher.iter(|| morphology.close(&mut body, 2)));
        let (mut tracker, mut frames) = (Tracker::default(), playing());
        group.bench_function("track", |bencher| {
            bencher.iter(|| {
                let (index, (_, mask)) = frames.next()?;
                Some(tracker.update(mask, Timestamp::of_frame(index, RATE)).len())
            });
        });
    }
}

criterion_group!(benches, segment);
criterion_main!(benches);
