//! The default segmenter on real footage. Run with `--nocapture` to see the figures.

use std::path::Path;

use sagoma_core::{FrameBuf, Mask, Segmenter, Timestamp};
use sagoma_io::{Clip, Dataset, ReadSettings};
use sagoma_segment::{BackgroundSampler, MaskScore, SceneSegmenter};
use sagoma_tests::real_data;

fn frames(path: &Path) -> impl Iterator<Item = (Timestamp, FrameBuf)> + use<> {
    let mut clip = Clip::open(path, &ReadSettings::default()).unwrap();
    std::iter::from_fn(move || {
        let mut frame = FrameBuf::default();
        clip.read(&mut frame).unwrap().map(|time| (time, frame))
    })
}

fn masks(
    mut segmenter: SceneSegmenter,
    frames: impl Iterator<Item = (Timestamp, FrameBuf)>,
) -> impl Iterator<Item = Mask> {
    frames.map(move |(time, frame)| {
        let mut mask = Mask::default();
        segmenter.segment(&frame.view(), time, &mut mask).unwrap();
        mask
    })
}

/// `first` is the first frame to score, counted from 1.
fn live_f_measure(scene: &str, first: usize, truths_from: usize) -> f64 {
    let (folder, mut score) = (real_data(scene), MaskScore::default());
    let masks =
        masks(SceneSegmenter::default(), frames(&folder.join("input"))).skip(truths_from - 1);
    for (mask, (_, truth)) in
        masks.zip(frames(&folder.join("groundtruth"))).skip(first - truths_from)
    {
        score.add(&mask, &truth.view()).unwrap();
    }
    assert!(score.true_positives > 0);
    let (precision, recall) = (score.precision(), score.recall());
    println!("{scene}: F {:.3}, precision {precision:.3}, recall {recall:.3}", score.f_measure());
    score.f_measure()
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn a_reader_who_stands_still_is_held() {
    assert!(live_f_measure("cdnet/office", 570, 1) > 0.92);
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn shadows_at_a_bus_station_are_left_out() {
    assert!(live_f_measure("cdnet/busStation", 300, 1) > 0.91);
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn waving_trees_are_background() {
    assert!(live_f_measure("waving-trees", 248, 248) > 0.97);
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn weizmann_silhouettes_match_the_published_ones() {
    // For travellers and for people on the spot: each clip's mean overlap, live and looking ahead.
    let mut overlaps: [Vec<[f64; 2]>; 2] = Default::default();
    for entry in Dataset::open(real_data("weizmann-videos")).unwrap().entries {
        let name = entry.path.with_extension("gif");
        let truth = real_data("weizmann-masks").join(&entry.action).join(name.file_name().unwrap());
        let (clip, truths): (Vec<_>, Vec<_>) = frames(&entry.path).zip(frames(&truth)).unzip();
        let (mut sampler, mut prepared) = (BackgroundSampler::default(), SceneSegmenter::default());
        clip.iter().for_each(|(_, frame)| sampler.push(&frame.view()).unwrap());
        prepared.look_ahead(&sampler);
        let overlap = |(mask, (_, truth)): (Mask, &(Timestamp, FrameBuf))| {
            let mut score = MaskScore::default();
            score.add(&mask, &truth.view()).unwrap();
            score.intersection_over_union() / clip.len() as f64
        };
        let is_on_the_spot = ["jack", "pjump", "wave1", "wave2"].contains(&entry.action.as_str());
        overlaps[usize::from(is_on_the_spot)].push(
            [SceneSegmenter::default(), prepared]
                .map(|start| masks(start, clip.iter().cloned()).zip(&truths).map(overlap).sum()),
        );
    }
    for (who, clips) in ["travelling", "on the spot"].into_iter().zip(overlaps) {
        let [live, ahead] = [0, 1]
            .map(|mode| clips.iter().map(|clip| clip[mode]).sum::<f64>() / clips.len() as f64);
        println!(
            "weizmann-videos, {} clips {who}: IoU {live:.3} live, {ahead:.3} looking ahead",
            clips.len()
        );
        assert!(live > 0.75 && ahead > 0.85);
    }
}

#[test]
#[ignore = "needs SAGOMA_DATA"]
fn a_change_of_exposure_does_not_flood_the_mask() {
    let clip = frames(&real_data("urfall/fall/fall-03-cam0.mp4"));
    let share = |mask: Mask| mask.count() as f64 / mask.size().area() as f64;
    let shares: Vec<_> = masks(SceneSegmenter::default(), clip).map(share).collect();
    // The person fills about a quarter of the frame when nearest, and then lies on the floor.
    let (most, last) = (shares.iter().copied().fold(0.0, f64::max), shares[shares.len() - 1]);
    println!(
        "urfall fall-03: at most {:.0}% foreground, {:.0}% at the end",
        100.0 * most,
        100.0 * last
    );
    assert!(most < 0.36 && (0.03..0.12).contains(&last));
}
