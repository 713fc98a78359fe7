//! The background behind people, after a change of light that no single exposure explains.

use std::ops::Range;

use sagoma_core::Mask;

use super::picture::{Colour, NEUTRAL, Picture};

/// The local gain is measured on this many pixels at each end of a run.
const FLANK: usize = 6;
/// Where the gain is nearer to 1 than this, the background is left as it is.
const NEGLIGIBLE_GAIN: f32 = 0.04;

/// Makes `out` the `picture`, but under `people` the `background` in the light of the pixels to their
/// left and right. Sets in `stale` the pixels under them whose light has changed, and clears the rest.
pub(super) fn relight_behind(
    people: &Mask,
    (picture, background): (&Picture, &Picture),
    out: &mut Picture,
    stale: &mut Mask,
) {
    out.clone_from(picture);
    for run in people.runs() {
        let (Range { start, end }, y) = (run.columns(), run.row());
        let gain = |columns: Range<usize>| {
            let sum = |of: &Picture| {
                columns.clone().map(|x| f32::from(of.get(x, y).0[0]) + 1.0).sum::<f32>()
            };
            (!columns.is_empty()).then(|| sum(picture) / sum(background))
        };
        let left = gain(start.saturating_sub(FLANK)..start);
        let right = gain(end..picture.size().width.min(end + FLANK));
        let [left, right] = [left.or(right), right.or(left)].map(|gain| gain.unwrap_or(1.0));
        for x in start..end {
            let gain = left + (right - left) * (x - start) as f32 / run.length() as f32;
            let (colour, zeros) = (background.get(x, y).0, [0.0, NEUTRAL.into(), NEUTRAL.into()]);
            let scaled =
                |c: usize| (zeros[c] + gain * (f32::from(colour[c]) - zeros[c]) + 0.5) as u8;
            out.set(x, y, Colour([0, 1, 2].map(scaled)));
            stale.set(x, y, (gain - 1.0).abs() > NEGLIGIBLE_GAIN);
        }
    }
}
