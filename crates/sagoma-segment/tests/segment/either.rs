//! What holds for both segmenters that learn.

macro_rules! suite {
    ($name:ident, $segmenter:ident, $settings:ident) => {
        mod $name {
            use proptest::prelude::*;
            use sagoma_core::*;
            use sagoma_segment::{Region, $segmenter, $settings};

            use crate::stage::*;

            fn with_rate(learning_rate: f32) -> $segmenter {
                $segmenter::new($settings { learning_rate, ..Default::default() }).unwrap()
            }

            fn walker(index: usize) -> FrameBuf {
                boxes(index, &[Rect { x: 20 + 2 * (index % 60), ..BODY }])
            }

            #[test]
            fn identical_frames_give_empty_masks() {
                let masks = run(&mut $segmenter::default(), 10, |_| draw(0, clutter));
                assert!(masks.iter().all(|mask| mask.size() == SIZE && mask.is_empty()));
            }

            #[test]
            fn a_known_background_shows_who_is_there_at_once() {
                let (mut segmenter, empty) = ($segmenter::default(), boxes(0, &[]));
                segmenter.set_background(&empty.view());
                let learned = segmenter.background().unwrap();
                assert!(
                    learned.bytes().iter().zip(empty.bytes()).all(|(a, b)| a.abs_diff(*b) <= 2)
                );
                assert_shows(&step(&mut segmenter, 0, &boxes(1, &[BODY])), &[BODY]);
            }

            #[test]
            fn nothing_is_learned_at_rate_0_or_while_frozen() {
                let mut frozen = $segmenter::default();
                frozen.freeze();
                for mut segmenter in [with_rate(0.0), frozen.clone()] {
                    step(&mut segmenter, 0, &boxes(0, &[]));
                    let before = segmenter.background();
                    run(&mut segmenter, 100, |index| draw(index, |x, y| clutter(x + index, y)));
                    assert_eq!(segmenter.background(), before);
                }
                step(&mut frozen, 0, &boxes(0, &[]));
                let before = frozen.background();
                frozen.thaw();
                run(&mut frozen, 20, |index| draw(index, clutter));
                assert_ne!(frozen.background(), before);
            }

            #[test]
            fn black_then_white_at_the_highest_rate_leaves_a_sound_state() {
                let mut segmenter = with_rate(f32::MAX);
                let flat = |index: usize| draw(0, |_, _| [if index < 20 { -9 } else { 300 }; 3]);
                assert!(run(&mut segmenter, 40, flat)[39].is_empty());
                assert_eq!(segmenter.background(), Some(flat(39)));
                let saved = serde_json::to_string(&segmenter).unwrap();
                assert!(serde_json::from_str::<$segmenter>(&saved).is_ok());
            }

            #[test]
            fn a_restored_segmenter_goes_on_as_the_first_does() {
                let mut unbroken = $segmenter::default();
                run(&mut unbroken, 50, walker);
                let saved = serde_json::to_string(&unbroken).unwrap();
                let mut restored: $segmenter = serde_json::from_str(&saved).unwrap();
                for index in 50..60 {
                    let mask = step(&mut unbroken, index, &walker(index));
                    assert!(!mask.is_empty() && mask == step(&mut restored, index, &walker(index)));
                }
                for (sound, damaged) in [
                    (r#""height":120"#, r#""height":121"#),
                    (r#""height":120"#, r#""height":4000000000000000000"#),
                    (r#""depths":["#, r#""depths":[1,"#),
                    (r#""weights":[["#, r#""weights":[[-"#),
                    (r#""threshold":"#, r#""threshold":-"#),
                ] {
                    let loaded =
                        serde_json::from_str::<$segmenter>(&saved.replacen(sound, damaged, 1));
                    assert!(loaded.is_err(), "{damaged}");
                }
            }

            #[test]
            fn another_size_or_format_is_refused_until_a_reset() {
                let (mut segmenter, mut mask) = ($segmenter::default(), Mask::default());
                let mut offer = |segmenter: &mut $segmenter, width, height, format| {
                    let frame = FrameBuf::new(Size::new(width, height), format);
                    segmenter.segment(&frame.view(), Timestamp::ZERO, &mut mask)
                };
                offer(&mut segmenter, 64, 48, PixelFormat::Rgb).unwrap();
                let message =
                    offer(&mut segmenter, 48, 64, PixelFormat::Rgb).unwrap_err().to_string();
                assert!(message.contains("64x48") && message.contains("48x64"), "{message}");
                assert!(offer(&mut segmenter, 64, 48, PixelFormat::Grey).is_err());
                segmenter.reset();
                offer(&mut segmenter, 48, 64, PixelFormat::Grey).unwrap();
            }

            #[test]
            fn every_colour_format_is_taken() {
                for format in &PixelFormat::ALL[1..] {
                    let mut segmenter = $segmenter::default();
                    segmenter.set_background(&boxes(0, &[]).view().converted(*format).view());
                    let frame = boxes(1, &[BODY]).view().converted(*format);
                    assert_shows(&step(&mut segmenter, 0, &frame), &[BODY]);
                }
            }

            #[test]
            fn ignored_regions_stay_empty() {
                let ignore = vec![Region::of(Rect::new(0, 0, 160, 70), SIZE)];
                let mut segmenter =
                    $segmenter::new($settings { ignore, ..Default::default() }).unwrap();
                step(&mut segmenter, 0, &boxes(0, &[]));
                assert_shows(
                    &step(&mut segmenter, 1, &boxes(1, &[BODY])),
                    &[Rect::new(60, 70, 20, 30)],
                );
            }

            #[test]
            fn a_bad_setting_is_named() {
                let refused =
                    $segmenter::new($settings { threshold: f32::NAN, ..Default::default() });
                assert!(refused.unwrap_err().to_string().contains("`threshold` is NaN"));
            }

            #[test]
            fn instruction_sets_and_threads_agree() {
                let size = Size::new(650, 330);
                let frame = |index: usize| {
                    let figure = Rect::new(100 + 9 * index, 90, 60, 170);
                    let pixel = |at: usize| {
                        let (x, y) = (at % size.width, at / size.width);
                        let colour =
                            if holds(figure, x, y) { RED } else { clutter(x + index % 3, y) };
                        colour.map(|level| (level + index as i32) as u8)
                    };
                    let bytes = (0..size.area()).flat_map(pixel).collect();
                    FrameBuf::from_vec(bytes, size, PixelFormat::Bgr).unwrap()
                };
                let frames: Vec<_> = (0..16).map(frame).collect();
                let outcomes = InstructionSet::available().into_iter().zip([1, 2, 3, 1]).map(
                    |(set, threads)| {
                        let pool =
                            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                        let mut segmenter = $segmenter::default().with_instructions(set);
                        (
                            pool.install(|| run(&mut segmenter, 16, |index| frames[index].clone())),
                            segmenter.background(),
                        )
                    },
                );
                let outcomes: Vec<_> = outcomes.collect();
                assert!(!outcomes[0].0[15].is_empty());
                assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
            }

            proptest! {
                #![proptest_config(strategies::seeded(96))]

                #[test]
                fn any_frames_at_any_times_are_taken(
                    first in strategies::frame(Size::new(140, 40)),
                    changes in prop::collection::vec((any::<u8>(), 0..200_usize, any::<i64>()), 12),
                ) {
                    let (mut segmenter, mut mask) = ($segmenter::default(), Mask::default());
                    for (level, share, nanos) in changes {
                        let mut frame = first.clone();
                        let length = frame.bytes().len();
                        frame.bytes_mut()[..length.min(length * share / 150)].fill(level);
                        segmenter.segment(&frame.view(), Timestamp::from_nanos(nanos), &mut mask)?;
                        prop_assert_eq!(mask.size(), first.size());
                    }
                    let saved = serde_json::to_string(&segmenter)?;
                    serde_json::from_str::<$segmenter>(&saved)?;
                }
            }
        }
    };
}

suite!(plain, Gmm, GmmSettings);
suite!(robust, SceneSegmenter, SceneSettings);
