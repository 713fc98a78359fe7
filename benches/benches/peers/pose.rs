//! Following one person's pose, against MediaPipe on every frame. It needs `sagoma pose install`.

use anyhow::Result;
use ndarray::Array4;
use sagoma::io::{Clip, ReadSettings};
use sagoma::pose::{Detail, PoseEstimator, PoseSettings, PoseTracker};
use sagoma::{FrameBuf, Size, Timestamp};
use sagoma_benches::data;
use sagoma_benches::peers::{Bench, Peer};

/// Four seconds in which someone walks across a room.
const CLIP: &str = "urfall/fall/fall-03-cam0.mp4";
const SIZE: Size = Size::new(320, 240);
const RATE: usize = 30;
const SECONDS: usize = 4;

pub(crate) fn run(bench: &mut Bench) -> Result<()> {
    for (detail, name) in [(Detail::Joints, "joints"), (Detail::Masks, "joints and masks")] {
        bench.job(&format!("`PoseTracker`, {name}, one person at 30 fps"), |job| {
            let (footage, estimator) = (footage()?, PoseEstimator::installed()?);
            let frames = data::frames(footage.view())?;
            let peer = Peer::new("MediaPipe Pose", "pose.every_frame")
                .array("frames", &footage)?
                .value("masks", detail == Detail::Masks);
            job.on_one_thread().without_avx2().per(SECONDS, "second").against(peer).run(|watch| {
                let settings = PoseSettings { detail, ..PoseSettings::default() };
                let (mut tracker, mut found) = (PoseTracker::new(estimator.clone(), settings)?, 0);
                for (index, frame) in frames.iter().enumerate() {
                    let time = Timestamp::of_frame(index, RATE as f64);
                    found += watch.time(|| tracker.update(frame, time, &[]).map(<[_]>::len))?;
                }
                watch.note(format!("found in {found} of {} frames", frames.len()));
                Ok(())
            })
        })?;
    }
    Ok(())
}

fn footage() -> Result<Array4<u8>> {
    let mut clip = Clip::open(data::path(CLIP)?, &ReadSettings::default())?;
    let (mut frame, mut bytes) = (FrameBuf::default(), Vec::new());
    for _ in 0..RATE * SECONDS {
        clip.read(&mut frame)?;
        bytes.extend(frame.bytes());
    }
    Ok(Array4::from_shape_vec((RATE * SECONDS, SIZE.height, SIZE.width, 3), bytes)?)
}
