//! The plain mixture against what its equations predict.

use proptest::prelude::*;
use sagoma_core::{Mask, Segmenter, Size, Timestamp, strategies};
use sagoma_segment::{Gmm, GmmSettings};

use crate::stage::*;

#[test]
fn a_newcomer_is_absorbed_when_the_equations_say_at_any_frame_rate() {
    let settings = GmmSettings { learning_rate: 0.2, ..GmmSettings::default() };
    // The old component's weight decays as exp(-rate t) until it falls below the share.
    let expected = f64::from(-settings.background_share.ln() / settings.learning_rate);
    for rate in [10.0, 25.0, 120.0] {
        let (mut gmm, mut mask) = (Gmm::new(settings.clone()).unwrap(), Mask::default());
        gmm.set_background(&boxes(0, &[]).view());
        let frame = boxes(1, &[BODY]);
        let absorbed = (0..500).map(|index| Timestamp::of_frame(index, rate)).find(|&time| {
            gmm.segment(&frame.view(), time, &mut mask).unwrap();
            mask.is_empty()
        });
        assert!((absorbed.unwrap().seconds() - expected).abs() < 0.2, "{absorbed:?} at {rate}");
    }
}

#[test]
fn two_alternating_colours_both_become_background() {
    let masks = run(&mut Gmm::default(), 40, |index| boxes(index, &[BODY][..index % 2]));
    assert_shows(&masks[1], &[BODY]);
    assert!(masks[20..].iter().all(Mask::is_empty));
}

proptest! {
    #![proptest_config(strategies::seeded(64))]

    #[test]
    fn each_pixel_has_its_own_model(first in strategies::frame(Size::new(200, 3)), every in 1..99_usize) {
        let (mut gmm, mut second, channels) = (Gmm::default(), first.clone(), first.format().channels());
        step(&mut gmm, 0, &first);
        prop_assert_eq!(&gmm.background().unwrap(), &first);
        second.bytes_mut().iter_mut().step_by(every).for_each(|byte| *byte ^= 0x80);
        let is_changed = |x: usize, y: usize| {
            let start = (y * first.size().width + x) * channels;
            (start..start + channels).any(|byte| byte.is_multiple_of(every))
        };
        prop_assert_eq!(step(&mut gmm, 1, &second), Mask::from_fn(first.size(), is_changed));
    }
}
