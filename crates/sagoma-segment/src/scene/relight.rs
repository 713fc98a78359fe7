//! The background after a change of light that no single exposure explains.

use std::ops::Range;

use sagoma_core::Mask;

use super::background::HALO;
use super::picture::{Colour, NEUTRAL, Picture};
use crate::Morphology;

/// People are taken to be within the frame's height over this of where they last were.
const STEP_DIVISOR: usize = 20;
/// The local gain is measured on this many pixels at each end of a run.
const FLANK: usize = 6;
/// Where the gain is nearer to 1 than this, the background is left as it is.
const NEGLIGIBLE_GAIN: f32 = 0.04;

#[derive(Clone, Debug, Default)]
pub(super) struct Relighter {
    people: Mask,
    relit: Picture,
    part: Mask,
    morphology: Morphology,
}

impl Relighter {
    /// The new background, and the part of the old one that it should replace. It is the picture,
    /// but near the earlier `foreground` it is the old background in the light of its surroundings.
    pub(super) fn relight(
        &mut self,
        pictures: (&Picture, &Picture),
        changed: &Mask,
        foreground: &Mask,
    ) -> (&Picture, &Mask) {
        self.people.clone_from(foreground);
        self.morphology.dilate(&mut self.people, foreground.size().height / STEP_DIVISOR);
        self.part.clone_from(changed);
        self.morphology.dilate(&mut self.part, HALO);
        self.relit.clone_from(pictures.0);
        relight_behind(&self.people, pictures, &mut self.relit, &mut self.part);
        (&self.relit, &self.part)
    }
}

/// Under `people`, makes `out` the background times a gain interpolated from their left and right,
/// and `stale` the pixels where that matters.
fn relight_behind(
    people: &Mask,
    (picture, background): (&Picture, &Picture),
    out: &mut Picture,
    stale: &mut Mask,
) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    #[test]
    fn the_wall_behind_a_person_is_lit_like_the_rest() {
        let (body, all, lit) =
            (mask(&[BODY]), mask(&[SIZE.into()]), WALL.map(|level| level / 2 * 3));
        let now = picture(|x, y| if body.get(x, y) { RED } else { lit });
        let (mut relighter, expected) = (Relighter::default(), picture(|_, _| lit));
        let (relit, part) = relighter.relight((&now, &boxes(&[])), &all, &body);
        assert_eq!(part, &all);
        assert!(places().all(|(x, y)| relit.get(x, y).distance(expected.get(x, y)) <= 5));
    }
}
