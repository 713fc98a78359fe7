//! The built-in model's answers on real video, none of which it was trained on.

use std::collections::BTreeMap;

use rayon::prelude::*;
use sagoma::io::ReadSettings;
use sagoma::{ClipFile, Footage, Model, Phase, PoseOptions, Prediction, Sensitivity};
use sagoma_tests::real_data;

/// The sensitivities to a fall that are measured. The middle one is the default.
const SENSITIVITIES: [f32; 5] = [0.2, 0.35, 0.5, 0.65, 0.8];
/// Seconds by which an event's onset may lie outside the annotated fall.
const TOLERANCE: f64 = 1.5;

type Row = BTreeMap<String, String>;

/// The rows of a table that has no quoted cells.
fn rows(table: &str) -> Vec<Row> {
    let mut lines = table.lines().map(|line| line.split(',').map(String::from));
    let names = Vec::from_iter(lines.next().unwrap());
    lines.map(|cells| names.iter().cloned().zip(cells).collect()).collect()
}

fn table(set: &str, name: &str) -> Vec<Row> {
    let path = real_data(set).join(name);
    if path.exists() { rows(&std::fs::read_to_string(path).unwrap()) } else { Vec::new() }
}

fn clip(set: &str, row: &Row) -> ClipFile {
    let settings = ReadSettings { working_size: PoseOptions::WORKING_SIZE, ..Default::default() };
    ClipFile { path: real_data(set).join(&row["path"]), settings }
}

/// At each sensitivity, the onsets of the falls that `watch` reports.
fn falls(clip: &ClipFile) -> [Vec<f64>; SENSITIVITIES.len()] {
    let mut model = Model::everyday().unwrap();
    let (mut camera, mut scores) = (model.camera_watcher(0).unwrap(), Vec::new());
    clip.play(&mut |frame, time| camera.push(frame, time).map(|new| scores.extend(new))).unwrap();
    SENSITIVITIES.map(|sensitivity| {
        model.sensitivity = Sensitivity::default().with("fall", sensitivity);
        let mut scene = model.scene_watcher(1).unwrap();
        let mut events = Vec::from_iter(scores.iter().flat_map(|s| scene.push(0, s).unwrap()));
        events.extend(scene.finish());
        let starts = events
            .iter()
            .filter(|e| e.phase == Phase::Start && e.action.as_deref() == Some("fall"));
        starts.map(|event| event.start).collect()
    })
}

#[test]
#[ignore = "needs SAGOMA_DATA, ffmpeg and the pose networks"]
fn falls_are_found_with_few_false_alarms() {
    let (mut found, mut false_falls) = ([0; SENSITIVITIES.len()], [0; SENSITIVITIES.len()]);
    for set in ["urfall", "gmdcsa", "mpfdd", "ucf-exercises"] {
        let events = table(set, "events.csv");
        let score = |row: &Row| {
            let timed = events.iter().find(|event| event["path"] == row["path"]);
            let times =
                timed.map(|event| ["start", "end"].map(|key| event[key].parse::<f64>().unwrap()));
            let fits = |onset: &&f64| {
                times
                    .is_none_or(|[start, end]| (start - TOLERANCE..end + TOLERANCE).contains(onset))
            };
            let truth =
                row.get("falls").map_or(usize::from(timed.is_some()), |n| n.parse().unwrap());
            falls(&clip(set, row)).map(|onsets| {
                let right = onsets.iter().filter(fits).count().min(truth);
                (right, onsets.len() - right)
            })
        };
        let scores: Vec<_> = table(set, "clips.csv").par_iter().map(score).collect();
        let right: [usize; 5] = std::array::from_fn(|i| scores.iter().map(|s| s[i].0).sum());
        let wrong: [usize; 5] = std::array::from_fn(|i| scores.iter().map(|s| s[i].1).sum());
        println!("{set}: at sensitivities {SENSITIVITIES:?}, {right:?} found, {wrong:?} false");
        (0..5).for_each(|i| {
            (found[i], false_falls[i]) = (found[i] + right[i], false_falls[i] + wrong[i])
        });
    }
    println!("of 42 falls: {found:?} found, {false_falls:?} false");
    assert!(found[2] >= 36 && false_falls[2] <= 5);
}

/// The prediction on each clip whose action is listed, by path, and how many are right.
fn predictions(set: &str, names: &[(&str, &str)]) -> (BTreeMap<String, Prediction>, usize) {
    let model = Model::everyday().unwrap();
    let predict = |row: &Row| {
        let &(_, truth) = names.iter().find(|(theirs, _)| *theirs == row["action"])?;
        let prediction = model.predict(&clip(set, row)).unwrap();
        let right = prediction.answer.action() == Some(truth);
        if !right {
            println!("{set}/{}: {}", row["path"], prediction.answer);
        }
        Some(((row["path"].clone(), prediction), usize::from(right)))
    };
    let (all, right): (BTreeMap<_, _>, Vec<usize>) =
        table(set, "clips.csv").par_iter().filter_map(predict).unzip();
    let right = right.iter().sum();
    println!("{set}: {right} of {}", all.len());
    (all, right)
}

#[test]
#[ignore = "needs SAGOMA_DATA, ffmpeg and the pose networks"]
fn exercises_are_named_and_counted() {
    let names = [
        ("body-weight-squats", "squat"),
        ("jumping-jack", "jumping-jack"),
        ("lunges", "lunge"),
        ("pull-ups", "pull-up"),
        ("push-ups", "push-up"),
    ];
    let (all, right) = predictions("ucf-exercises", &names);
    let error = |row: &Row| {
        let (count, truth) = (all[&row["path"]].repetitions, row["repetitions"].parse().unwrap());
        let exact = count.unwrap_or(1) == truth;
        if !exact {
            println!("{}: counted {count:?}, labelled {truth}", row["path"]);
        }
        (exact, count.unwrap_or(0).abs_diff(truth) <= 1)
    };
    let errors = Vec::from_iter(rows(include_str!("model_labelled_counts.csv")).iter().map(error));
    let (exact, near) =
        (errors.iter().filter(|e| e.0).count(), errors.iter().filter(|e| e.1).count());
    println!("counts: {exact} exact and {near} within one, of {}", errors.len());
    assert!(100 * right >= 70 * all.len() && 100 * near >= 85 * errors.len());
}

#[test]
#[ignore = "needs SAGOMA_DATA, ffmpeg and the pose networks"]
fn weizmann_actions_are_named() {
    let names = [
        ("bend", "bend"),
        ("jack", "jumping-jack"),
        ("jump", "jump"),
        ("pjump", "jump"),
        ("run", "run"),
        ("walk", "walk"),
        ("wave1", "wave"),
        ("wave2", "wave"),
    ];
    let (all, right) = predictions("weizmann-videos", &names);
    assert!(100 * right >= 85 * all.len());
}
