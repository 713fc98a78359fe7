//! Scenes that break a plain mixture.

use sagoma_core::{Mask, PixelFormat, Rect, Silhouette};
use sagoma_segment::{SceneSegmenter, SceneSettings};

use crate::stage::*;

/// A body with one arm that goes out and in again once a second, on alternate sides.
fn waver(index: usize) -> [Rect; 2] {
    let reach = [24, 21, 18, 15, 12, 9, 6, 3, 0, 3, 9, 15, 21][index % 13];
    let x = if (index / 13).is_multiple_of(2) { BODY.right() } else { BODY.x - reach };
    [BODY, Rect::new(x, 50, reach, 7)]
}

#[test]
fn a_ghost_clears_in_half_a_second_while_someone_who_stops_is_held() {
    let settings = SceneSettings { hold_seconds: 22.0, ..SceneSettings::default() };
    let leaver = Rect::new(110, 30, 25, 50);
    for scene in [wall, clutter] {
        let masks = run(&mut SceneSegmenter::new(settings.clone()).unwrap(), 580, |index| {
            let there = if index < 10 { leaver } else { BODY };
            draw(index, |x, y| if holds(there, x, y) { RED } else { scene(x, y) })
        });
        for mask in &masks[23..550] {
            assert_shows(mask, &[BODY]);
            assert!(Silhouette::from_mask(mask).bounds().right() < leaver.x);
        }
        assert_eq!(masks[570..].iter().map(Mask::count).max(), Some(0));
    }
}

#[test]
fn someone_who_lies_still_on_a_rug_that_they_have_shifted_is_held() {
    let (rug, body) = (Rect::new(10, 60, 140, 55), Rect::new(50, 75, 60, 20));
    let masks = live(60, |index| {
        // The stripes that were in view slide out from under the person.
        let shift = if index >= 10 { 4 } else { 0 };
        draw(index, |x, y| match () {
            _ if index >= 10 && holds(body, x, y) => [20, 20, 60],
            _ if holds(rug, x, y) && (x + shift) % 24 < 12 => RED,
            _ => wall(x, y),
        })
    });
    assert!(masks[59].count_in_rect(body) > body.area() * 9 / 10);
}

#[test]
fn a_change_of_light_shows_nobody_and_hides_nobody() {
    let changes: [fn(i32, i32) -> i32; 4] = [
        |level, _| level + 60,
        |level, frames| level + 12 * frames.min(5),
        |level, _| level * 2 / 5,
        |level, frames| level * (20 + frames.min(10)) / 20,
    ];
    for (change, scene) in
        changes.into_iter().flat_map(|change| [wall, clutter].map(|scene| (change, scene)))
    {
        let masks = live(45, |index| {
            let colour = |x, y| if index >= 40 && holds(BODY, x, y) { RED } else { scene(x, y) };
            let light = |level| if index < 20 { level } else { change(level, index as i32 - 19) };
            draw(index, |x, y| colour(x, y).map(light))
        });
        assert!(masks[..40].iter().all(Mask::is_empty));
        assert_shows(&masks[44], &[BODY]);
    }
}

#[test]
fn a_new_view_is_learned_at_once() {
    let masks = live(30, |index| draw(index, |x, y| clutter(x + index / 15 * 500, y)));
    assert!(masks.iter().all(Mask::is_empty));
}

#[test]
fn a_shadow_is_left_out_in_colour_and_in_grey() {
    let shadow = Rect::new(80, 75, 45, 25);
    for format in [PixelFormat::Rgb, PixelFormat::Grey] {
        let masks = live(30, |index| {
            let colour = |x, y| match () {
                _ if index >= 10 && holds(BODY, x, y) => [20, 20, 60],
                _ if index >= 10 && holds(shadow, x, y) => wall(x, y).map(|level| level * 6 / 10),
                _ => wall(x, y),
            };
            draw(index, colour).view().converted(format)
        });
        masks[10..].iter().for_each(|mask| assert_shows(mask, &[BODY]));
    }
}

#[test]
fn someone_in_grey_is_not_a_shadow() {
    let masks = live(20, |index| {
        draw(index, |x, y| if index >= 10 && holds(BODY, x, y) { [80, 86, 74] } else { wall(x, y) })
    });
    assert_shows(&masks[19], &[BODY]);
}

#[test]
fn speckle_and_a_noisy_dark_room_give_no_track() {
    let speckle =
        |index| draw(index, |x, y| if hash(x, y, index) < 6 { [255; 3] } else { wall(x, y) });
    let dark = |index| {
        draw(index, |x, y| [0, 1, 2].map(|c| clutter(x, y)[c] / 5 + hash(3 * x + c, y, index) / 8))
    };
    assert_eq!(last_tracked(&live(50, speckle)), None);
    assert_eq!(last_tracked(&live(50, dark)), None);
}

#[test]
fn a_flickering_corner_gives_no_track() {
    let lights: [fn(usize, usize, usize) -> i32; 4] = [
        |index, _, _| if index % 2 == 0 { 20 } else { 240 },
        |index, _, _| if index / 3 % 2 == 0 { 135 } else { 250 },
        |index, _, _| hash(index, 0, 0),
        hash,
    ];
    for (kind, light) in lights.into_iter().enumerate() {
        let frame = |index| {
            draw(index, |x, y| if x < 24 && y < 20 { [light(index, x, y); 3] } else { wall(x, y) })
        };
        for masks in [ahead(200, frame), live(200, frame)] {
            assert_eq!(last_tracked(&masks), None, "light {kind}");
        }
    }
}

#[test]
fn a_shaking_camera_shows_only_the_person() {
    let shake = |index: usize| (hash(index, 1, 1) as usize % 4, hash(index, 2, 2) as usize % 4);
    let masks = live(40, |index| {
        let (right, down) = shake(index);
        draw(index, |x, y| {
            if index >= 20 && holds(BODY, x, y) { RED } else { clutter(x + right, y + down) }
        })
    });
    assert!(masks[..20].iter().all(Mask::is_empty));
    masks[20..].iter().for_each(|mask| assert_shows(mask, &[BODY]));
}

#[test]
fn someone_who_waves_from_the_first_frame_gets_a_body() {
    let frame = |index| boxes(index, &waver(index));
    for (masks, from) in [(live(75, frame), 8), (ahead(75, frame), 0)] {
        (from..75).for_each(|index| assert_shows(&masks[index], &waver(index)));
    }
}

#[test]
fn before_clutter_they_get_a_steady_region() {
    let frame = |index| {
        draw(index, |x, y| {
            if waver(index).iter().any(|&part| holds(part, x, y)) { RED } else { clutter(x, y) }
        })
    };
    for (masks, from) in [(live(125, frame), 60), (ahead(125, frame), 0)] {
        let areas = masks[from..].iter().map(Mask::count);
        let (least, most) = (areas.clone().min().unwrap(), areas.max().unwrap());
        assert!(least > 250 && 10 * least > 7 * most, "from {least} to {most} pixels");
    }
}

#[test]
fn looking_ahead_sees_past_someone_who_stays_for_most_of_the_clip() {
    let place = |index: usize| Rect { x: BODY.x + 3 * index.saturating_sub(70).min(20), ..BODY };
    let masks = ahead(110, |index| {
        draw(index, |x, y| if holds(place(index), x, y) { RED } else { clutter(x, y) })
    });
    masks.iter().enumerate().for_each(|(index, mask)| assert_shows(mask, &[place(index)]));
}
