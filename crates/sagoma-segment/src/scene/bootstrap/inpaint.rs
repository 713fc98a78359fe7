//! Inpainting: guessing the background behind a body from the colours on either side.

use sagoma_core::{Mask, Run};

use crate::scene::picture::{Colour, Picture};

/// Pixels that are this near to the guess keep their colour.
const SAME_COLOUR: u32 = 12;

#[derive(Clone, Debug, Default)]
pub(crate) struct Inpainter {
    picture: Picture,
    changed: Mask,
}

impl Inpainter {
    /// The `picture` with `bodies` painted over, and the pixels that this altered.
    pub(crate) fn inpaint(&mut self, picture: &Picture, bodies: &Mask) -> (&Picture, &Mask) {
        self.picture.clone_from(picture);
        self.changed.reset(picture.size());
        for run in bodies.runs() {
            for (x, guess) in interpolate(run, picture) {
                if guess.distance(picture.get(x, run.row())) > SAME_COLOUR {
                    self.picture.set(x, run.row(), guess);
                    self.changed.set(x, run.row(), true);
                }
            }
        }
        (&self.picture, &self.changed)
    }
}

/// The colours just before and after `run`.
pub(super) fn flanks(run: Run, picture: &Picture) -> [Colour; 2] {
    let ends = [run.columns().start.max(1) - 1, run.columns().end.min(picture.size().width - 1)];
    ends.map(|x| picture.get(x, run.row()))
}

/// Each column of `run`, with its colour on the way from one flank to the other.
pub(super) fn interpolate(run: Run, picture: &Picture) -> impl Iterator<Item = (usize, Colour)> {
    let [left, right] = flanks(run, picture).map(|flank| flank.0.map(f32::from));
    let step = 1.0 / (run.length() + 1) as f32;
    run.columns().zip(1_u16..).map(move |(x, steps)| {
        let along = f32::from(steps) * step;
        (x, Colour([0, 1, 2].map(|c| (left[c] + (right[c] - left[c]) * along + 0.5) as u8)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::fixtures::*;

    #[test]
    fn a_body_gives_way_to_the_wall() {
        let mut inpainter = Inpainter::default();
        let found = inpainter.inpaint(&boxes(&[BODY]), &mask(&[BODY.grown(3, SIZE)]));
        assert_eq!(found, (&boxes(&[]), &mask(&[BODY])));
    }
}
