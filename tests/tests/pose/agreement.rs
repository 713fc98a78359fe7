//! Our conversion, cropping and decoding against the `mediapipe` package.

use std::io::{Seek, Write};
use std::process::Command;

use sagoma::io::{Clip, ReadSettings};
use sagoma::pose::{Detail, PoseEstimator, Skeleton};
use sagoma::{FrameBuf, Mask};
use sagoma_tests::real_data;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/pose/mediapipe_pose.py");

/// Keypoints, the same in metres, and the mask.
type Answer = ([[f32; 3]; 17], [[f32; 3]; 17], Vec<bool>);

fn mediapipe(frames: &[FrameBuf]) -> Vec<Option<Answer>> {
    let mut pixels = tempfile::tempfile().unwrap();
    frames.iter().for_each(|frame| pixels.write_all(frame.bytes()).unwrap());
    pixels.rewind().unwrap();
    let python = std::env::var_os("SAGOMA_PYTHON").unwrap_or("python3".into());
    let size = [frames[0].size().width, frames[0].size().height].map(|side| side.to_string());
    let output = Command::new(python).arg(SCRIPT).args(size).stdin(pixels).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}

fn mean(values: impl Iterator<Item = f32>) -> f32 {
    values.sum::<f32>() / 17.0
}

#[test]
#[ignore = "needs the pose networks, real data, and mediapipe in the Python of SAGOMA_PYTHON"]
fn joints_and_masks_agree_with_mediapipe() {
    let mut frames = Vec::new();
    for action in ["body-weight-squats", "jumping-jack", "push-ups", "wall-pushups"] {
        for group in ["g01", "g02", "g03"] {
            let path = real_data(&format!("ucf-exercises/{action}/{group}.mp4"));
            let mut clip = Clip::open(path, &ReadSettings::default()).unwrap();
            let mut frame = FrameBuf::default();
            clip.read(&mut frame).unwrap();
            frames.push(frame);
        }
    }
    let estimator = PoseEstimator::installed().unwrap();
    let theirs = mediapipe(&frames);
    assert!(theirs.len() == frames.len() && theirs.iter().flatten().count() >= 8);
    for (frame, answer) in frames.iter().zip(theirs) {
        let (frame, size) = (frame.view(), frame.size());
        let regions = estimator.detect(&frame).unwrap();
        let Some((keypoints, metres, mask)) = answer else {
            let is_absent = |&region| {
                estimator.estimate(&frame, region, Detail::Joints).unwrap().presence < 0.5
            };
            assert!(regions.first().is_none_or(is_absent));
            continue;
        };
        let region = regions[0];
        let [full, quick] = [Detail::Masks, Detail::Joints]
            .map(|how| estimator.estimate(&frame, region, how).unwrap());
        // As a share of the region's side, which is about 1.3 times the person's height.
        let offset = |ours: &Skeleton| {
            let pairs = ours.keypoints.iter().zip(keypoints);
            mean(pairs.map(|(a, [x, y, _])| (a.position.x - x).hypot(a.position.y - y)))
                / region.side
        };
        let pairs = full.skeleton.world.unwrap().into_iter().zip(metres);
        let depth = mean(pairs.map(|(a, b)| (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])));
        let pairs = full.skeleton.keypoints.iter().zip(keypoints);
        let visibility = mean(pairs.map(|(ours, theirs)| (ours.visibility - theirs[2]).abs()));
        let (ours, mask) =
            (full.silhouette.unwrap(), Mask::from_fn(size, |x, y| mask[y * size.width + x]));
        let both = mask.count_in(&ours) as f32;
        let overlap = both / ((mask.count() + ours.area()) as f32 - both);

        let errors =
            [offset(&full.skeleton), offset(&quick.skeleton), depth, visibility, 1.0 - overlap];
        println!("{errors:.4?}");
        for (error, tolerance) in errors.into_iter().zip([0.01, 0.02, 0.05, 0.03, 0.1]) {
            assert!(error < tolerance, "{errors:?}");
        }
    }
}
