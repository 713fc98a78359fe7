//! A frame as the mean brightness of a few cells, and how two such thumbnails differ.

use sagoma_core::Frame;
use serde::{Deserialize, Serialize};

/// Columns and rows of cells. Cells this large average out noise, foliage and shake.
const GRID: (usize, usize) = (16, 12);
const CELLS: usize = GRID.0 * GRID.1;
/// Rows of pixels that are read in each row of cells.
const LINES: usize = 3;
/// Levels this near to 0 or 255 are black or white.
const CLIPPED: f32 = 6.0;
/// Black bars are left out of a comparison, but never more than this share of the cells.
const MOST_BARS: f32 = 0.6;
/// A cell has changed at all by this many levels, and clearly by this many.
const SLIGHT: f32 = 0.75;
const CLEAR: f32 = 6.0;
/// A change is global when it reaches this share of the cells.
const GLOBAL_SHARE: f32 = 0.6;
/// The light has changed when clearly brighter cells outnumber clearly darker ones, or the other way
/// round, by this share of all. Nobody covers that much from one frame to the next.
const RELIT_SHARE: f32 = 0.25;
/// A picture of less contrast than this, in levels, is plain: it has no pattern to compare.
const PLAIN: f32 = 8.0;
/// Two pictures show one view if the square of their correlation passes this.
const SAME_VIEW: f32 = 0.25;

/// The mean level of each cell, in reading order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Thumbnail(Vec<f32>);

/// How one thumbnail differs from an earlier one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Difference {
    /// The later picture's contrast over the earlier one's, or `None` if it shows something else.
    pub gain: Option<f32>,
    /// Whether most of the picture has changed, however little.
    pub is_global: bool,
    /// Whether a large part has become clearly brighter or darker.
    pub is_relit: bool,
    /// Whether any part has clearly changed.
    pub has_motion: bool,
}

impl Thumbnail {
    /// The thumbnail of a frame in a packed format.
    pub(super) fn of(frame: &Frame<'_>) -> Self {
        let (size, channels) = (frame.size(), frame.format().channels());
        let mut cells = vec![0.0; CELLS];
        for line in (0..GRID.1 * LINES).filter(|_| size.area() > 0) {
            let row = frame.row((2 * line + 1) * size.height / (2 * GRID.1 * LINES));
            for (column, cell) in cells[line / LINES * GRID.0..][..GRID.0].iter_mut().enumerate() {
                let start = column * size.width / GRID.0;
                let end = ((column + 1) * size.width / GRID.0).max(start + 1);
                let bytes = &row[start * channels..end * channels];
                let sum: u32 = bytes.iter().copied().map(u32::from).sum();
                *cell += sum as f32 / (bytes.len() * LINES) as f32;
            }
        }
        Self(cells)
    }

    pub(super) fn is_sound(&self) -> bool {
        self.0.len() == CELLS && self.0.iter().all(|level| level.is_finite())
    }

    /// Whether most of the picture is one level, as in a blank frame or a title card.
    pub(super) fn is_plain(&self) -> bool {
        let mut pairs: Vec<_> = self.0.iter().map(|&level| [level; 2]).collect();
        ResistantLine::of(&mut pairs, 0).run < PLAIN
    }

    pub(super) fn difference_from(&self, earlier: &Self) -> Difference {
        let pairs = || earlier.0.iter().zip(&self.0).map(|(&before, &now)| [before, now]);
        let is_lit = |pair: &[f32; 2]| pair[0].max(pair[1]) > CLIPPED;
        let lit = pairs().filter(is_lit).count() as f32;
        let area = lit.max((1.0 - MOST_BARS) * CELLS as f32);
        let share = |way: f32, levels: f32| {
            pairs().filter(|[before, now]| way * (now - before) > levels).count() as f32 / area
        };
        let (brighter, darker) = (share(1.0, CLEAR), share(-1.0, CLEAR));
        let is_global = share(1.0, SLIGHT) + share(-1.0, SLIGHT) > GLOBAL_SHARE;
        let is_bar = |pair: &[f32; 2]| lit >= area && !is_lit(pair);
        let fit = || gain(&mut pairs().filter(|pair| !is_bar(pair)).collect::<Vec<_>>());
        Difference {
            gain: if is_global { fit() } else { Some(1.0) },
            is_global,
            is_relit: (brighter - darker).abs() > RELIT_SHARE,
            has_motion: brighter + darker > 0.0,
        }
    }
}

/// The gain from the first of each pair to the second, if they show one view.
fn gain(pairs: &mut [[f32; 2]]) -> Option<f32> {
    let [forward, backward] = [0, 1].map(|axis| ResistantLine::of(pairs, axis));
    if forward.run.max(backward.run) < PLAIN {
        let is_clipped = |level: f32| !(CLIPPED..=255.0 - CLIPPED).contains(&level);
        let is_blank = is_clipped(forward.middle) || is_clipped(backward.middle);
        return (!is_blank).then(|| backward.middle / forward.middle);
    }
    let (there, back) = (forward.slope(), backward.slope());
    (there > 0.0 && there * back > SAME_VIEW).then(|| (there / back).sqrt())
}

/// Tukey's line through the medians of the lowest and the highest third of the points.
struct ResistantLine {
    run: f32,
    rise: f32,
    /// The median along the run.
    middle: f32,
}

impl ResistantLine {
    /// The line that runs along `axis` of at least three `points`.
    fn of(points: &mut [[f32; 2]], axis: usize) -> Self {
        let median = |points: &mut [[f32; 2]], axis: usize| {
            points.select_nth_unstable_by(points.len() / 2, |a, b| a[axis].total_cmp(&b[axis])).1
                [axis]
        };
        points.sort_unstable_by(|a, b| a[axis].total_cmp(&b[axis]));
        let (count, middle) = (points.len(), points[points.len() / 2][axis]);
        let [run, rise] = [axis, 1 - axis].map(|axis| {
            median(&mut points[count - count / 3..], axis) - median(&mut points[..count / 3], axis)
        });
        Self { run, rise, middle }
    }

    /// 0 if the run is under a level, where rounding would decide it.
    fn slope(&self) -> f32 {
        if self.run < 1.0 { 0.0 } else { self.rise / self.run }
    }
}
