//! The parts of the published methods on a rendered walker, for comparing one version with the next.

use criterion::Criterion;
use sagoma_core::{Descriptor, FrameBuf, Mask, Sighting, Silhouette, Timed};
use sagoma_represent::{
    Emhi, EmhiDecay, EmhiDescriptor, MomentDescriptor, PlaneMoments, PostureDescriptor,
};
use sagoma_synth::{Action, Actor, Camera, Figure, Scene};

/// Two seconds of masks.
fn walker() -> Vec<Timed<Mask>> {
    let actor = Actor::new(Figure::from_seed(0)).facing(90.0).then(Action::Walk, 2.0).centred();
    let scene = Scene::new(0, vec![actor]);
    let mut film = scene.film(&Camera::default()).unwrap();
    let render = |time| {
        let mut value = Mask::default();
        film.render(time, &mut FrameBuf::default(), &mut value);
        Timed { time, value }
    };
    scene.times(25.0).map(render).collect()
}

fn descriptor(
    criterion: &mut Criterion,
    name: &str,
    descriptor: impl Descriptor,
    masks: &[Timed<Mask>],
) {
    let silhouettes = Vec::from_iter(masks.iter().map(|mask| Silhouette::from_mask(&mask.value)));
    let observe = |(mask, silhouette): (&Timed<Mask>, _)| {
        let sighting = Sighting { silhouette, scene: mask.value.size(), frames: None };
        Timed { time: mask.time, value: descriptor.observe(&sighting) }
    };
    let observe = || Vec::from_iter(masks.iter().zip(&silhouettes).map(observe));
    criterion.bench_function(&format!("represent/{name}/observe"), |b| b.iter(observe));
    let window = observe();
    criterion.bench_function(&format!("represent/{name}/describe"), |b| {
        b.iter(|| descriptor.describe(&window))
    });
}

fn main() {
    let (mut criterion, masks) =
        (Criterion::default().sample_size(10).configure_from_args(), walker());
    criterion.bench_function("represent/moments/masks", |b| {
        b.iter(|| {
            Vec::from_iter(masks.iter().map(|mask| PlaneMoments::from_runs(mask.value.runs())))
        })
    });
    criterion.bench_function("represent/history/masks", |b| {
        b.iter(|| {
            let mut history = Emhi::new(masks[0].value.size(), EmhiDecay::default())?;
            masks.iter().try_for_each(|mask| history.update(&mask.value, mask.time))
        })
    });
    descriptor(&mut criterion, "postures", PostureDescriptor::default(), &masks);
    descriptor(&mut criterion, "history", EmhiDescriptor::default(), &masks);
    descriptor(&mut criterion, "moments", MomentDescriptor::default(), &masks);
    criterion.final_summary();
}
