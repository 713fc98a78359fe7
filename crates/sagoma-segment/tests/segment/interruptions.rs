//! Frames that show no scene, at either end of a clip and in the middle.

use sagoma_core::{FrameBuf, Mask, Rect};

use crate::stage::*;

const FRAMES: usize = 40;

fn walker(index: usize) -> Rect {
    Rect { x: 10 + 3 * index, ..BODY }
}

/// The scene at frame `index`, with the walker in it from frame 5, and `shown` 12ths of its contrast.
fn scene(index: usize, shown: i32, ground: i32) -> FrameBuf {
    draw(index, |x, y| {
        let colour = if index >= 5 && holds(walker(index), x, y) { RED } else { room(x, y) };
        colour.map(|level| ground + (level - ground) * shown / 12)
    })
}

/// Each kind of interruption, for the place just before frame `index`.
fn interruptions(index: usize) -> Vec<(&'static str, Vec<FrameBuf>)> {
    let flat = |level: i32| draw(0, |_, _| [level; 3]);
    let fade = |ground: i32| {
        let out = (0..12).rev().filter(|_| index > 0).map(|shown| (index.max(1) - 1, shown));
        let back = (0..12).filter(|_| index < FRAMES).map(|shown| (index, shown));
        out.chain(back).map(|(index, shown)| scene(index, shown, ground)).collect()
    };
    let title = |ground: fn(usize, usize) -> [i32; 3]| {
        let is_text = |x, y| holds(Rect::new(30, 50, 100, 14), x, y) && hash(x / 2, y / 3, 0) < 128;
        draw(0, |x, y| if is_text(x, y) { [255; 3] } else { ground(x, y) })
    };
    vec![
        ("one black frame", vec![flat(-9)]),
        ("white", vec![flat(300); 8]),
        ("a fade through black", fade(0)),
        ("a fade through white", fade(255)),
        ("a title longer than the clip", vec![title(|_, _| [20, 30, 120]); FRAMES + 9]),
        ("a title over a picture", vec![title(clutter); 9]),
        ("black, a title, black", vec![flat(-9), title(|_, _| [0; 3]), title(clutter), flat(-9)]),
    ]
}

#[test]
fn the_other_frames_get_their_usual_masks() {
    let clip: Vec<_> = (0..FRAMES).map(|index| scene(index, 12, 0)).collect();
    for place in [0, 20, FRAMES] {
        for (name, extra) in interruptions(place) {
            let frames: Vec<_> = clip[..place].iter().chain(&extra).chain(&clip[place..]).collect();
            let frame = |index: usize| frames[index].clone();
            for mut masks in [live(frames.len(), frame), ahead(frames.len(), frame)] {
                println!("{name} before frame {place}");
                let during: Vec<_> = masks.drain(place..place + extra.len()).collect();
                // The first third of a fade out still shows the scene.
                let shown = if name.contains("fade") && place > 0 { 4 } else { 0 };
                let last = walker(place.max(1) - 1);
                during[..shown]
                    .iter()
                    .filter(|mask| !mask.is_empty())
                    .for_each(|mask| assert_shows(mask, &[last]));
                assert!(during[shown..].iter().all(Mask::is_empty));
                assert!(masks[..5].iter().all(Mask::is_empty));
                (5..FRAMES).for_each(|index| assert_shows(&masks[index], &[walker(index)]));
            }
        }
    }
}

#[test]
fn a_lamp_that_lights_part_of_the_room_gives_no_track_and_loses_nobody() {
    let lamps: [fn(usize, usize) -> i32; 3] = [
        |x, _| 100 + x as i32 / 2,
        |x, y| if x + y / 2 > 110 { 160 } else { 100 },
        |x, y| 35 + (x.abs_diff(40) + y.abs_diff(20)) as i32 / 3,
    ];
    for lamp in lamps {
        let frame = |index: usize, has_walker: bool| {
            draw(index, |x, y| {
                let is_walker = has_walker && index >= 5 && holds(walker(index), x, y);
                let percent = if (15..30).contains(&index) { lamp(x, y) } else { 100 };
                if is_walker { RED } else { room(x, y) }.map(|level| level * percent / 100)
            })
        };
        assert_eq!(last_tracked(&live(FRAMES, |index| frame(index, false))), None);
        let masks = live(FRAMES, |index| frame(index, true));
        [26, 29, 39].into_iter().for_each(|index| assert_shows(&masks[index], &[walker(index)]));
    }
}
