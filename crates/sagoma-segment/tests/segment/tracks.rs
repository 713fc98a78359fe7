//! The tracker, on boxes.

use proptest::prelude::*;
use sagoma_core::{Rect, Size, Timestamp, strategies};
use sagoma_segment::{Track, Tracker};

use crate::stage::*;

fn follow(count: usize, rects: impl Fn(usize) -> Vec<Rect>) -> Vec<Vec<Track>> {
    let mut tracker = Tracker::default();
    let tracks =
        |index| tracker.update(&mask_of(&rects(index)), Timestamp::of_frame(index, RATE)).to_vec();
    (0..count).map(tracks).collect()
}

fn at(x: usize) -> Rect {
    Rect { x, ..BODY }
}

/// Each track's id and left edge, which is `None` while it is empty.
fn places(tracks: &[Track]) -> Vec<(u64, Option<usize>)> {
    let left =
        |track: &Track| (!track.silhouette.is_empty()).then_some(track.silhouette.bounds().x);
    tracks.iter().map(|track| (track.id, left(track))).collect()
}

#[test]
fn people_who_pass_each_other_keep_their_ids() {
    let frames = follow(60, |index| vec![at(10 + 2 * index), at(130 - 2 * index)]);
    assert_eq!(places(&frames[0]), [(1, Some(10)), (2, Some(130))]);
    assert_eq!(places(&frames[30]), [(1, None), (2, None), (3, Some(70))]);
    assert_eq!(frames[30][2].members, [1, 2]);
    assert_eq!(places(&frames[59]), [(1, Some(128)), (2, Some(12))]);
}

#[test]
fn people_who_meet_and_go_back_keep_their_ids() {
    // A handshake, and a hug.
    for nearest in [25, 28] {
        let steps = |index: usize| index.min(nearest).min(100 - index);
        let frames =
            follow(100, |index| vec![at(10 + 2 * steps(index)), at(130 - 2 * steps(index))]);
        assert!(
            frames[26..74].iter().all(|tracks| tracks[2].id == 3 && tracks[2].members == [1, 2])
        );
        assert_eq!(places(&frames[99]), [(1, Some(12)), (2, Some(128))]);
    }
}

#[test]
fn an_id_outlasts_brief_hiding_but_not_long_absence() {
    let is_seen = |index: usize| !(15..27).contains(&index) && !(35..60).contains(&index);
    let frames = follow(62, |index| Vec::from_iter(is_seen(index).then(|| at(2 * index))));
    assert_eq!(places(&frames[20]), [(1, None)]);
    assert_eq!(places(&frames[27]), [(1, Some(54))]);
    assert_eq!(places(&frames[59]), []);
    assert_eq!(places(&frames[61]), [(2, Some(122))]);
}

#[test]
fn a_body_that_breaks_up_stays_one_track() {
    let pieces = [Rect::new(64, 40, 10, 9), Rect::new(60, 52, 9, 48), Rect::new(71, 52, 9, 48)];
    let frames = follow(40, |index| if index % 20 < 10 { vec![BODY] } else { pieces.to_vec() });
    assert!(frames.iter().all(|tracks| places(tracks) == [(1, Some(60))]));
    assert_eq!(frames[15][0].silhouette.area(), mask_of(&pieces).count());
}

#[test]
fn a_figure_that_jumps_to_a_new_place_leaves_its_neighbour_alone() {
    let frames = follow(50, |index| vec![at(if index < 25 { 60 } else { 5 }), at(85)]);
    assert_eq!(places(&frames[26]), [(1, None), (2, Some(85)), (3, Some(5))]);
    assert_eq!(places(&frames[49]), [(2, Some(85)), (3, Some(5))]);
}

#[test]
fn speckle_and_flashes_are_never_reported_and_a_figure_in_its_second_frame() {
    let frames = follow(3, |index| {
        let (speck, flash) = (Rect::new(9, 9, 3, 3), Rect::new(50 * index, 90, 20, 20));
        if index == 0 { vec![speck] } else { vec![speck, flash, Rect::new(99, 9, 4, 12)] }
    });
    assert_eq!(
        frames.iter().map(|tracks| places(tracks)).collect::<Vec<_>>(),
        [vec![], vec![], vec![(1, Some(99))]]
    );
}

fn ids(frames: &[Vec<Track>]) -> Vec<u64> {
    let ids = frames.iter().flatten().map(|track| track.id);
    ids.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[test]
fn two_arms_with_no_body_between_them_are_one_person() {
    let frames = follow(75, |index| {
        let y = 30 + 3 * (index % 20).abs_diff(10);
        vec![Rect::new(35, y, 25, 7), Rect::new(80, y, 25, 7)]
    });
    assert_eq!(ids(&frames), [1]);
    assert_eq!(frames[74][0].silhouette.area(), 350);
}

#[test]
fn push_ups_that_show_other_pieces_in_each_phase_are_one_person() {
    let phases = [
        vec![Rect::new(20, 80, 120, 22)],
        vec![Rect::new(20, 70, 20, 18), Rect::new(60, 78, 35, 8), Rect::new(120, 95, 20, 6)],
        vec![Rect::new(22, 66, 12, 9), Rect::new(70, 74, 20, 5)],
        vec![Rect::new(30, 84, 8, 18), Rect::new(55, 76, 70, 12)],
    ];
    assert_eq!(ids(&follow(150, |index| phases[index / 7 % 4].clone())), [1]);
}

#[test]
fn a_fragment_beside_a_person_is_listed_only_if_it_travels() {
    let with =
        |fragment: fn(usize) -> Rect| ids(&follow(40, |index| vec![at(20), fragment(index)]));
    assert_eq!(with(|index| Rect::new(110, 20, 6 + index % 5, 14)), [1]);
    assert_eq!(with(|index| Rect::new(100 + index, 20, 8, 14)), [1, 2]);
}

#[test]
fn two_who_stand_side_by_side_are_two_and_someone_who_appears_there_is_new() {
    assert_eq!(places(&follow(9, |_| vec![at(50), at(76)])[8]), [(1, Some(50)), (2, Some(76))]);
    let frames = follow(30, |index| [at(50), at(76)][..1 + index / 20].to_vec());
    assert_eq!(places(&frames[29]), [(1, Some(50)), (2, Some(76))]);
}

proptest! {
    #![proptest_config(strategies::seeded(64))]

    #[test]
    fn lists_are_consistent_on_any_masks(
        masks in prop::collection::vec((strategies::mask_of(Size::new(70, 40)), 1..8_usize), 1..12),
    ) {
        let (mut tracker, mut listed, mut newest) = (Tracker::default(), Vec::new(), 0);
        let masks = masks.iter().flat_map(|(mask, repeats)| std::iter::repeat_n(mask, *repeats));
        for (index, mask) in masks.enumerate() {
            let tracks = tracker.update(mask, Timestamp::of_frame(index, RATE));
            prop_assert!(tracks.is_sorted_by(|a, b| a.id < b.id));
            prop_assert!(tracks.iter().all(|track| track.id > newest || listed.contains(&track.id)));
            prop_assert!(tracks.iter().map(|track| track.silhouette.area()).sum::<usize>() <= mask.count());
            for member in tracks.iter().flat_map(|track| &track.members) {
                prop_assert!(tracks.iter().any(|track| track.id == *member && track.silhouette.is_empty()));
            }
            listed = tracks.iter().map(|track| track.id).collect();
            newest = listed.iter().copied().fold(newest, u64::max);
        }
    }
}
