//! Choosing and filtering frames within a window.

use sagoma_core::Timed;

/// Up to `most` indices below `count`, evenly spread and taking in both ends.
pub(crate) fn spread(count: usize, most: usize) -> impl ExactSizeIterator<Item = usize> {
    let taken = count.min(most);
    (0..taken).map(move |index| index * (count - 1) / (taken - 1).max(1))
}

/// The mean number of seconds between frames; 0 if there is only one.
pub(crate) fn interval<T>(window: &[Timed<T>]) -> f64 {
    let [first, .., last] = window else { return 0.0 };
    last.time.seconds_since(first.time) / (window.len() - 1) as f64
}

/// The number of steps between frames that comes nearest to `seconds`, and at least one.
pub(crate) fn steps<T>(window: &[Timed<T>], seconds: f32) -> usize {
    ((f64::from(seconds) / interval(window)).round() as usize).max(1)
}

/// The frame to compare frame `index` with to see what moved: `lag` frames earlier, or as near
/// to that as the window allows.
pub(crate) fn reference_frame(index: usize, lag: usize) -> usize {
    index.saturating_sub(lag)
}

/// A running median, which removes a fault of one row.
pub(crate) fn median_of_three<const N: usize>(rows: &[[f32; N]]) -> Vec<[f32; N]> {
    let median = |index: usize| {
        let [a, b, c] = [0, 1, 2].map(|k| &rows[(index + k).saturating_sub(1).min(rows.len() - 1)]);
        std::array::from_fn(|i| a[i].min(b[i]).max(a[i].max(b[i]).min(c[i])))
    };
    (0..rows.len()).map(median).collect()
}

#[cfg(test)]
pub(crate) mod testing {
    use sagoma_core::{Descriptor, Run, Sighting, Silhouette, Size, Timed, Timestamp};

    /// A trunk 40 pixels tall with an arm that goes out and back once a second, all `zoom` times
    /// larger and `left` pixels further right.
    pub(crate) fn waver(seconds: f64, zoom: usize, left: usize) -> Silhouette {
        let reach = (8.0 - 8.0 * (seconds * std::f64::consts::TAU).cos()).round() as usize;
        let width = |row: usize| 10 + if (8..14).contains(&row) { reach } else { 0 };
        (0..40 * zoom).map(|y| Run::new(y + 5, left..left + width(y / zoom) * zoom)).collect()
    }

    /// What `descriptor` makes of two seconds of `figure`.
    pub(crate) fn describe<D: Descriptor>(
        descriptor: &D,
        frames_per_second: usize,
        figure: impl Fn(f64) -> Silhouette,
    ) -> Option<D::Output> {
        let observe = |frame| {
            let time = Timestamp::of_frame(frame, frames_per_second as f64);
            let silhouette = &figure(time.seconds());
            let sighting = Sighting { silhouette, scene: Size::new(200, 100), frames: None };
            Timed { time, value: descriptor.observe(&sighting) }
        };
        descriptor.describe(&(0..=2 * frames_per_second).map(observe).collect::<Vec<_>>())
    }
}
