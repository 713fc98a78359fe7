//! Moments and motion history, on real silhouettes.

use std::hint::black_box;

use anyhow::Result;
use sagoma_benches::data;
use sagoma_benches::peers::{Bench, Peer};
use sagoma_core::{Mask, Size, Timestamp};
use sagoma_represent::{Mhi, PlaneMoments};

const FRAMES_PER_SECOND: f64 = 25.0;
/// The 50 frames of Chiu and Tsai.
const HISTORY_SECONDS: f32 = 2.0;

/// The first `each` masks of a clip of every action, in which a pixel has become `zoom` by `zoom`.
fn masks(zoom: usize, each: usize) -> Result<Vec<Mask>> {
    let enlarged = |mask: Mask| {
        let size = Size::new(mask.size().width * zoom, mask.size().height * zoom);
        Mask::from_fn(size, |x, y| mask.get(x / zoom, y / zoom))
    };
    let clips = data::weizmann_masks()?.into_iter().step_by(9);
    Ok(clips
        .flat_map(|clip| clip.masks.into_iter().take(each))
        .map(|frame| enlarged(frame.value))
        .collect())
}

pub(crate) fn run(bench: &mut Bench) -> Result<()> {
    for (size, zoom, each) in [("180x144", 1, 60), ("900x720", 5, 15)] {
        bench.job(&format!("Moments of a mask, {size}"), |job| {
            let masks = masks(zoom, each)?;
            let peer = Peer::new("OpenCV", "represent.moments")
                .array("masks", &data::mask_bytes(&masks))?;
            job.per(masks.len(), "mask").against(peer).on_one_thread().run(|watch| {
                let of = |mask: &Mask| black_box(PlaneMoments::from_runs(mask.runs()));
                let last = watch
                    .time(|| masks.iter().map(of).fold(PlaneMoments::default(), |_, last| last));
                watch.note(format!("m21 {:.0}", last.central(2, 1).unwrap_or_default()));
                Ok(())
            })
        })?;
        bench.job(&format!("MHI update, {size}"), |job| {
            let masks = masks(zoom, each)?;
            let peer = Peer::new("OpenCV", "represent.history")
                .array("masks", &data::mask_bytes(&masks))?
                .value("fps", FRAMES_PER_SECOND)
                .value("duration", HISTORY_SECONDS);
            job.per(masks.len(), "mask").against(peer).on_one_thread().run(|watch| {
                let mut history = Mhi::new(masks[0].size(), HISTORY_SECONDS)?;
                let times = (0..).map(|frame| Timestamp::of_frame(frame, FRAMES_PER_SECOND));
                watch.time(|| {
                    masks.iter().zip(times).try_for_each(|(mask, time)| history.update(mask, time))
                })?;
                watch.note(format!(
                    "sum {:.0}",
                    history.image().fold(0.0, |sum, &x| sum + f64::from(x))
                ));
                Ok(())
            })
        })?;
    }
    Ok(())
}
