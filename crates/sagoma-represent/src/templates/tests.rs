use proptest::prelude::*;
use sagoma_core::{FramePair, Mask, Silhouette, Size, Timestamp, strategies};

use super::*;

const SCENE: Size = Size::new(240, 200);

/// A trunk whose arm swings from the side to overhead, or back, in `steps` frames.
fn raise(steps: usize, rising: bool, place: impl Fn(f32, f32) -> (f32, f32)) -> Vec<Mask> {
    let pose = |step: usize| {
        let part = step as f32 / (steps - 1) as f32;
        let angle = 2.6 * if rising { part } else { 1.0 - part };
        Mask::from_fn(SCENE, |x, y| {
            let (x, y) = place(x as f32 + 0.5, y as f32 + 0.5);
            let (dx, dy) = (x - 68.0, y - 42.0);
            let (along, across) =
                (dx * angle.sin() + dy * angle.cos(), dx * angle.cos() - dy * angle.sin());
            ((x - 60.0).abs() < 8.0 && (y - 62.0).abs() < 32.0)
                || ((0.0..28.0).contains(&along) && across.abs() < 3.0)
        })
    };
    (0..steps).map(pose).collect()
}

fn features_of(masks: &[Mask], fps: f64) -> Vec<Timed<Glimpse>> {
    let frames = Vec::from_iter(masks.iter().map(Mask::to_frame));
    let features = |i: usize| {
        let (after, seconds) = (frames[i].view(), 1.0 / fps as f32);
        let pair = i.checked_sub(1).map(|j| FramePair { before: frames[j].view(), after, seconds });
        let silhouette = &Silhouette::from_mask(&masks[i]);
        let value =
            MotionTemplates.observe(&Sighting { silhouette, scene: after.size(), frames: pair });
        Timed { time: Timestamp::of_frame(i, fps), value }
    };
    (0..masks.len()).map(features).collect()
}

fn described(masks: &[Mask], fps: f64) -> Vec<f32> {
    MotionTemplates.describe(&features_of(masks, fps)).unwrap()
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

#[test]
fn place_size_frame_rate_and_pauses_matter_far_less_than_direction() {
    let masks = raise(25, true, |x, y| (x, y));
    let plain = described(&masks, 25.0);
    let lowering = distance(&plain, &described(&raise(25, false, |x, y| (x, y)), 25.0));
    let paused = [vec![masks[0].clone(); 25], masks.clone(), vec![masks[24].clone(); 25]].concat();
    let copies = [
        described(&raise(25, true, |x, y| (x - 101.0, y - 57.0)), 25.0),
        described(&raise(25, true, |x, y| (x / 2.0, y / 2.0)), 25.0),
        described(&raise(13, true, |x, y| (x, y)), 12.5),
        described(&paused, 25.0),
    ];
    for (index, copy) in copies.iter().enumerate() {
        assert!(distance(&plain, copy) < lowering / 8.0, "{index}: {}", distance(&plain, copy));
    }
}

#[test]
fn the_partners_mirror_the_video() {
    let plain = described(&raise(25, true, |x, y| (x, y)), 25.0);
    let mirrored = described(&raise(25, true, |x, y| (240.0 - x, y)), 25.0);
    let swapped = Vec::from_iter(MotionTemplates::mirror_partners().into_iter().map(|i| plain[i]));
    assert!(distance(&swapped, &mirrored) < distance(&plain, &mirrored) / 20.0);
}

#[test]
fn every_instruction_set_gives_the_same_descriptor() {
    let window = features_of(&raise(12, true, |x, y| (x, y)), 25.0);
    for set in InstructionSet::available() {
        let borrowed = Vec::from_iter(window.iter().map(Timed::as_ref));
        assert_eq!(
            MotionTemplates::describe_with(set, &borrowed),
            MotionTemplates.describe(&window)
        );
    }
}

#[test]
fn a_picture_needs_a_whole_descriptor() {
    let picture = MotionTemplates::picture(&described(&raise(12, true, |x, y| (x, y)), 25.0));
    assert!(picture.unwrap().bytes().contains(&255));
    assert!(MotionTemplates::picture(&[0.0; 7]).is_none());
}

proptest! {
    #![proptest_config(strategies::seeded(48))]

    #[test]
    fn any_masks_give_a_bounded_descriptor(
        masks in strategies::size(Size::new(70, 50))
            .prop_flat_map(|size| prop::collection::vec(strategies::mask_of(size), 0..5)),
        fps in prop::sample::select(&[0.01, 25.0, 1e6][..]),
    ) {
        let descriptor = MotionTemplates.describe(&features_of(&masks, fps));
        prop_assert_eq!(descriptor.is_some(), masks.len() > 1 && !masks.iter().all(Mask::is_empty));
        let descriptor = descriptor.unwrap_or_default();
        prop_assert!(descriptor.iter().all(|&value| value >= 0.0));
        prop_assert!(descriptor.iter().map(|value| value * value).sum::<f32>() <= 1.001);
    }
}
