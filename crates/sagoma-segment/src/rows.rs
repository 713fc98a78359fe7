//! Work on each row of a frame, on several threads if the frame is large.

use rayon::prelude::*;
use sagoma_core::Size;

/// Threads share a frame in bands of about this many pixels. A smaller one is done sooner than
/// another thread wakes.
const BAND_PIXELS: usize = 1 << 16;
/// Frames of fewer bands than this stay on the calling thread.
const FEWEST_BANDS: usize = 3;

/// The least rows in a band, or `None` if a frame of `size` is not worth sharing.
pub(crate) fn band(size: Size) -> Option<usize> {
    let is_shared = size.area() >= FEWEST_BANDS * BAND_PIXELS && rayon::current_num_threads() > 1;
    is_shared.then(|| BAND_PIXELS / size.width)
}

/// Calls `work` with the number of each row, and its equal share of `output`.
pub(crate) fn for_each<T: Send>(
    size: Size,
    output: &mut [T],
    work: impl Fn(usize, &mut [T]) + Sync,
) {
    if size.area() == 0 {
        return;
    }
    let (length, work) = (output.len() / size.height, |(y, row)| work(y, row));
    match band(size) {
        Some(rows) => {
            output.par_chunks_exact_mut(length).enumerate().with_min_len(rows).for_each(work)
        }
        None => output.chunks_exact_mut(length).enumerate().for_each(work),
    }
}
