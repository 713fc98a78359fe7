//! The invariances of the curves and of the templates for boxes.

use proptest::prelude::*;
use sagoma_core::{
    Descriptor, FramePair, Mask, Sighting, Silhouette, Size, Timed, Timestamp, strategies,
};

use super::{BodyCurves, BoxTemplates, OverheadCurves};

const SIDE: usize = 96;

type Turn = fn(usize, usize) -> (usize, usize);
const UPRIGHT: Turn = |x, y| (x, y);
const MIRRORED: Turn = |x, y| (SIDE - 1 - x, y);
const QUARTER_TURN: Turn = |x, y| (y, SIDE - 1 - x);

/// A bar whose top sinks by `drop` pixels a frame while it moves right by `travel`. With `boxed`,
/// the descriptor is given the whole frame as its silhouette.
fn describe<D: Descriptor<Output = Vec<f32>>>(
    descriptor: D,
    (drop, travel): (usize, usize),
    turn: Turn,
    boxed: bool,
) -> Vec<f32> {
    let size = Size::new(SIDE, SIDE);
    let masks = Vec::from_iter((0..12).map(|step| {
        Mask::from_fn(size, |x, y| {
            let (x, y) = turn(x, y);
            (20 + travel * step..36 + travel * step).contains(&x)
                && (16 + drop * step..80).contains(&y)
        })
    }));
    let observe = |(step, pair): (usize, &[Mask])| {
        let (before, after) = (pair[0].to_frame(), pair[1].to_frame());
        let frames = Some(FramePair { before: before.view(), after: after.view(), seconds: 0.04 });
        let silhouette = if boxed {
            sagoma_core::Rect::from(size).into()
        } else {
            Silhouette::from_mask(&pair[1])
        };
        let value = descriptor.observe(&Sighting { silhouette: &silhouette, scene: size, frames });
        Timed { time: Timestamp::of_frame(step, 25.0), value }
    };
    descriptor.describe(&Vec::from_iter(masks.windows(2).enumerate().map(observe))).unwrap()
}

fn distance(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

#[test]
fn a_sinking_body_shows_in_its_top_and_not_in_its_bottom() {
    let curves = describe(BodyCurves, (3, 0), UPRIGHT, false);
    assert_eq!(curves.len(), BodyCurves::LENGTH);
    let rise = |curve: usize| curves[6 * curve + 5] - curves[6 * curve];
    // Between the first and the last sample the top sinks 24 pixels, which is 1.5 radii.
    assert!(
        (rise(1) - 1.5).abs() < 0.1 && (rise(0) - 0.75).abs() < 0.1 && rise(2).abs() < 0.2,
        "{curves:?}"
    );
}

proptest! {
    #![proptest_config(strategies::seeded(8))]

    /// Each is compared with how far another movement lies, since flow is not exactly symmetric.
    #[test]
    fn each_block_keeps_its_symmetry(drop in 1..4_usize, travel in 1..4_usize) {
        let (own, other) = ((drop, travel), (0, 0));
        let near = |plain: &[f32], turned: &[f32], other: &[f32]| distance(plain, turned) < 0.3 * distance(plain, other);

        let curves = |movement, turn| describe(BodyCurves, movement, turn, false);
        prop_assert!(near(&curves(own, UPRIGHT), &curves(own, MIRRORED), &curves(other, UPRIGHT)));

        let overhead = |movement, turn| describe(OverheadCurves, movement, turn, false);
        prop_assert_eq!(overhead(own, UPRIGHT).len(), OverheadCurves::LENGTH);
        prop_assert!(near(&overhead(own, UPRIGHT), &overhead(own, QUARTER_TURN), &overhead(other, UPRIGHT)));

        let boxes = |movement, turn| describe(BoxTemplates, movement, turn, true);
        let mirrored = boxes(own, MIRRORED);
        let swapped = Vec::from_iter(BoxTemplates::mirror_partners().into_iter().map(|i| mirrored[i]));
        prop_assert!(near(&boxes(own, UPRIGHT), &swapped, &mirrored));
    }
}
