//! Decoding the detector: a single-shot face detector that also places the hips.

use crate::Region;
use crate::runtime::sigmoid;
use crate::warp::{Border, InputFormat};

pub(crate) const INPUT: InputFormat = InputFormat { side: 224, black: -1.0, border: Border::Black };
/// For each anchor, a box and four points; then a logit for each.
pub(crate) const OUTPUTS: [usize; 2] = [ANCHORS * 12, ANCHORS];
const ANCHORS: usize = 2254;
/// The cells along a side of each grid of anchors, and the anchors in a cell.
const GRIDS: [(usize, usize); 3] = [(28, 2), (14, 2), (7, 6)];
/// Faces whose intersection over union is above this are one face.
const SAME_FACE: f32 = 0.3;

struct Candidate {
    score: f32,
    /// The centre and the sides.
    face: [f32; 4],
    /// The hips, and the point above the head.
    points: [f32; 4],
}

impl Candidate {
    fn overlap(&self, other: &Self) -> f32 {
        let (a, b) = (self.face, other.face);
        let along = |axis: usize| {
            let (first, second) = (a[axis + 2], b[axis + 2]);
            ((first + second) / 2.0 - (a[axis] - b[axis]).abs()).min(first).min(second).max(0.0)
        };
        let both = along(0) * along(1);
        both / (a[2] * a[3] + b[2] * b[3] - both)
    }
}

/// The region of each person, the surest first, by weighted non-maximum suppression.
pub(crate) fn decode(outputs: &[&[f32]], view: Region) -> Vec<Region> {
    let anchors = GRIDS.into_iter().flat_map(|(cells, each)| {
        let centre = move |cell: usize| (cell as f32 + 0.5) * (INPUT.side / cells) as f32;
        (0..cells * cells * each)
            .map(move |at| (centre(at / each % cells), centre(at / each / cells)))
    });
    let rows = anchors.zip(outputs[0].as_chunks::<12>().0).zip(outputs[1]);
    let mut candidates =
        Vec::from_iter(rows.filter(|row| *row.1 > 0.0).map(|(((x, y), row), &logit)| Candidate {
            score: sigmoid(logit),
            face: [x + row[0], y + row[1], row[2], row[3]],
            points: [x + row[4], y + row[5], x + row[6], y + row[7]],
        }));
    candidates.sort_by(|a, b| a.score.total_cmp(&b.score));

    let (to_frame, mut regions) = (view.to_frame(INPUT.side), Vec::new());
    while let Some(best) = candidates.pop() {
        let mut same = Vec::from_iter(candidates.extract_if(.., |c| c.overlap(&best) > SAME_FACE));
        same.push(best);
        let total: f32 = same.iter().map(|candidate| candidate.score).sum();
        let mean = |at: usize| same.iter().map(|c| c.score * c.points[at]).sum::<f32>() / total;
        let [hips, above] = [0, 2].map(|at| to_frame.apply(mean(at), mean(at + 1)));
        regions.push(Region::aligned(hips, above));
    }
    regions
}

#[cfg(test)]
mod tests {
    use sagoma_core::{Point, Size};

    use super::*;

    #[test]
    fn anchors_on_one_face_give_one_region() {
        let (mut rows, mut logits) = (vec![[0.0; 12]; ANCHORS], vec![-9.0; ANCHORS]);
        // Both anchors of the first cell, at (4, 4), and the very last, at (208, 208).
        for (anchor, hips, logit) in [(0, 18.0, 2.0), (1, 22.0, 2.0), (ANCHORS - 1, 0.0, 1.0)] {
            rows[anchor][..8].copy_from_slice(&[0.0, 0.0, 9.0, 9.0, 0.0, hips, 0.0, -20.0]);
            logits[anchor] = logit;
        }
        let found = decode(&[rows.as_flattened(), &logits], Region::letterbox(Size::new(448, 448)));
        let expected = [(8.0, 48.0, 200.0), (416.0, 416.0, 100.0)];
        assert_eq!(found.len(), 2);
        for (found, (x, y, side)) in found.iter().zip(expected) {
            assert!(found.mismatch(Region { centre: Point { x, y }, side, angle: 0.0 }) < 1e-4);
        }
    }
}
