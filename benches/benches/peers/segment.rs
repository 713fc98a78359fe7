//! Background subtraction and mask tools, on CDnet's `busStation` and the masks made from it.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use ndarray::Array4;
use sagoma_benches::data;
use sagoma_benches::peers::{Bench, Peer};
use sagoma_core::{Frame, Mask, Segmenter, Size, Timestamp};
use sagoma_segment::{Blobs, Gmm, Morphology, SceneSegmenter};

const RATE: f64 = 25.0;
/// Each size with its number of frames. The first third settles the model and is not timed.
const SIZES: [(Size, usize); 3] =
    [(Size::new(360, 240), 450), (Size::new(1280, 720), 60), (Size::new(1920, 1080), 36)];
/// The least that the mixture moves for a colour pixel: three bytes of frame, and ten of its
/// heaviest component, read and written.
const GMM_BYTES: f64 = 23.0;

pub(crate) fn run(bench: &mut Bench) -> Result<()> {
    for (size, count) in SIZES {
        segmenter::<Gmm>(bench, "GMM", data::footage, (size, count), |seconds| {
            let share = GMM_BYTES * size.area() as f64 / seconds / memory_bandwidth();
            format!(", {:.0}% of one core's memory bandwidth", 100.0 * share)
        })?;
    }
    segmenter::<Gmm>(bench, "GMM, rendered traffic", data::traffic, (SIZES[2].0, 90), |_| {
        String::new()
    })?;
    for input in SIZES {
        segmenter::<SceneSegmenter>(bench, "Whole segmenter", data::footage, input, |_| {
            String::new()
        })?;
    }
    for (size, count) in [SIZES[0], SIZES[2]] {
        for side in [3, 15] {
            bench.job(&format!("Morphology, {side}x{side} opening, {size}"), |job| {
                let masks = speckled_masks(size, count)?;
                let peer = Peer::new("OpenCV", "segment.opening")
                    .array("masks", &data::mask_bytes(&masks))?;
                let (mut morphology, mut opened) = (Morphology::default(), Mask::new(size));
                job.per(masks.len(), "mask").against(peer.value("side", side)).run(|watch| {
                    watch.time(|| {
                        for mask in &masks {
                            opened.words_mut().copy_from_slice(mask.words());
                            morphology.open(&mut opened, side / 2);
                        }
                    });
                    watch.note(format!("{} pixels", opened.count()));
                    Ok(())
                })
            })?;
        }
        bench.job(&format!("Connected components, {size}"), |job| {
            let (masks, mut blobs) = (speckled_masks(size, count)?, Blobs::default());
            let peer = Peer::new("OpenCV", "segment.components")
                .array("masks", &data::mask_bytes(&masks))?;
            job.per(masks.len(), "mask").against(peer).run(|watch| {
                let found: usize =
                    watch.time(|| masks.iter().map(|mask| blobs.find(mask, 1).len()).sum());
                watch.note(format!("{found} blobs"));
                Ok(())
            })
        })?;
    }
    Ok(())
}

/// `remark` gets the seconds that a frame took.
fn segmenter<T: Segmenter + Default>(
    bench: &mut Bench,
    name: &str,
    footage: fn(Size, usize) -> Result<Array4<u8>>,
    (size, count): (Size, usize),
    remark: impl Fn(f64) -> String + Sync,
) -> Result<()> {
    bench.job(&format!("{name}, {size}"), |job| {
        let (footage, settling) = (footage(size, count)?, count / 3);
        let frames = data::frames(footage.view())?;
        let peer = Peer::new("OpenCV MOG2", "segment.mog2").array("frames", &footage)?;
        job.per(count - settling, "frame").against(peer.value("settling", settling)).run(|watch| {
            let (mut segmenter, mut mask) = (T::default(), Mask::default());
            let mut segment = |index| {
                segmenter.segment(&frames[index], Timestamp::of_frame(index, RATE), &mut mask)
            };
            (0..settling).try_for_each(&mut segment)?;
            let start = Instant::now();
            watch.time(|| (settling..count).try_for_each(segment))?;
            let seconds = start.elapsed().as_secs_f64() / (count - settling) as f64;
            watch.note(format!(
                "{:.0} cameras at 25 fps{}",
                1.0 / (RATE * seconds),
                remark(seconds)
            ));
            Ok(())
        })
    })
}

/// Bytes a second that one thread reads and writes, in place, in a buffer far larger than a cache.
fn memory_bandwidth() -> f64 {
    let mut words = vec![1_u64; 32 << 20];
    let start = Instant::now();
    black_box(&mut words).iter_mut().for_each(|word| *word += 1);
    2.0 * size_of_val(black_box(&words[..])) as f64 / start.elapsed().as_secs_f64()
}

/// What a plain mixture makes of the footage: people, shadows and speckle.
fn speckled_masks(size: Size, count: usize) -> Result<Vec<Mask>> {
    let (footage, mut gmm) = (data::footage(size, count)?, Gmm::default());
    let segment = |(index, frame): (usize, Frame<'_>)| {
        let mut mask = Mask::default();
        gmm.segment(&frame, Timestamp::of_frame(index, RATE), &mut mask)?;
        Ok(mask)
    };
    data::frames(footage.view())?.into_iter().enumerate().map(segment).collect()
}
