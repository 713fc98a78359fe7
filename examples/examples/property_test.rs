//! Property-testing a descriptor of your own with the strategies of `sagoma-core`'s `proptest`
//! feature. In your crate, these would be `#[test]` functions. [`Stature`] is in `src/stature.rs`.

use ndarray::Array1;
use proptest::collection::vec;
use proptest::prelude::*;
use sagoma_core::{Run, Silhouette, Size, Timed, Timestamp, strategies};
use sagoma_examples::{Clip, Stature};

const SCENE: Size = Size::new(200, 100);

fn stature(silhouettes: impl Iterator<Item = Silhouette>) -> Array1<f32> {
    let timed = |(frame, value)| Timed { time: Timestamp::of_frame(frame, 25.0), value };
    let clip =
        Clip { label: 0, scene: SCENE, silhouettes: silhouettes.enumerate().map(timed).collect() };
    clip.describe(&Stature).expect("two frames are enough")
}

/// The description must be finite, and stay the same when `alter` is done to every run.
fn check(property: &str, alter: impl Fn(Run) -> Run) {
    proptest!(strategies::seeded(256), |(clip in vec(strategies::silhouette(SCENE), 2..20))| {
        let altered = clip.iter().map(|body| body.runs().iter().copied().map(&alter).collect());
        let change = stature(altered) - stature(clip.iter().cloned());
        prop_assert!(change.iter().all(|change| change.abs() < 1e-4), "{} changed it by {}", property, change);
    });
    println!("{property} changes nothing");
}

fn main() {
    check("moving the figure", |run| {
        Run::new(run.row() + 7, run.columns().start + 30..run.columns().end + 30)
    });
    check("mirroring the scene", |run| {
        Run::new(run.row(), SCENE.width - run.columns().end..SCENE.width - run.columns().start)
    });
}
