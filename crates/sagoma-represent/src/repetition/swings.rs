//! Finding the swings of a signal: its passages from one turning point to the next.

use std::ops::Range;

use super::signal::CHANNELS;

pub(super) type Row = [f32; CHANNELS];

/// Principal axes that are tried.
const AXES: usize = 3;
/// Rows over which movement is measured when the axes are found.
const LAG: usize = 4;
/// The smallest swing, in body heights, that is more than an estimator's noise.
const SMALLEST: f32 = 0.045;
/// A swing counts if it is at least this share of the usual one.
const PARTIAL: f32 = 0.4;
/// The least cosine between a swing and the usual one, in all channels.
const ALIKE: f32 = 0.5;
/// The least likeness of swings that are the main movement, and of those that a larger one
/// overshadows, which are more often noise.
const LIKENESS: [f32; 2] = [0.62, 0.85];
/// Swings are the main movement if their energy is this share of the whole range's square.
const PROMINENT: f32 = 0.35;
/// Successive turning points are different poses if they are this share of a swing apart…
const ALTERNATING: f32 = 0.5;
/// …and this many times further apart than every other one is.
const DISTINCT: f32 = 2.5;

/// The swings along one axis.
#[derive(Clone, Debug, Default)]
pub(super) struct Swings {
    /// The rows of each.
    pub(super) spans: Vec<Range<usize>>,
    /// Their usual size.
    pub(super) size: f32,
    /// How nearly they share one direction in all channels, up to 1.
    likeness: f32,
}

impl Swings {
    /// The swings that repeat, of at least the size `least`.
    pub(super) fn find(rows: &[Row], least: f32) -> Self {
        let axes = principal_axes(rows);
        let along_first = || rows.iter().map(|row| dot(row, &axes[0]));
        let range = along_first().fold(f32::MIN, f32::max) - along_first().fold(f32::MAX, f32::min);
        let candidates = axes.iter().map(|axis| Self::along(rows, axis, least.max(SMALLEST)));
        let repeating = candidates.filter(|swings| {
            let [prominent, overshadowed] = LIKENESS;
            let is_prominent = swings.energy() > PROMINENT * range * range;
            swings.likeness >= if is_prominent { prominent } else { overshadowed }
        });
        let strongest = repeating.max_by(|a, b| a.energy().total_cmp(&b.energy()));
        let mut swings = strongest.unwrap_or_default();
        if swings.is_second_harmonic(rows) {
            swings.spans = swings.spans.as_chunks().0.iter().map(|[a, b]| a.start..b.end).collect();
        }
        swings
    }

    /// Whether the peaks, or the troughs, alternate between two poses, and the body passes through
    /// the other turning points. The axis then turns twice in a cycle, as the width of a jumping
    /// jack does. Left and right lunges alternate too, but the body rests between them.
    fn is_second_harmonic(&self, rows: &[Row]) -> bool {
        let turns =
            |parity| Vec::from_iter(self.spans.iter().skip(parity).step_by(2).map(|s| s.end));
        let distance = |from: usize, to: usize| {
            let step = difference(&rows[from], &rows[to]);
            dot(&step, &step).sqrt()
        };
        // The mean number of rows for which the body stays near each of these turning points.
        let dwell = |turns: &[usize]| {
            let stay = |&turn: &usize| {
                let is_near = |&row: &usize| distance(turn, row) < PARTIAL * self.size;
                (0..turn).rev().take_while(is_near).count()
                    + (turn..rows.len()).take_while(is_near).count()
            };
            turns.iter().map(stay).sum::<usize>() as f32 / turns.len() as f32
        };
        [[0, 1], [1, 0]].into_iter().any(|parities| {
            let [turns, others] = parities.map(turns);
            let apart = |lag| {
                median(turns.iter().zip(turns.iter().skip(lag)).map(|(&a, &b)| distance(a, b)))
            };
            turns.len() >= 4
                && apart(1) > (ALTERNATING * self.size).max(DISTINCT * apart(2))
                && dwell(&others) < dwell(&turns)
        })
    }

    fn energy(&self) -> f32 {
        self.spans.len() as f32 * self.size * self.size
    }

    fn along(rows: &[Row], axis: &Row, least: f32) -> Self {
        let curve = Vec::from_iter(rows.iter().map(|row| dot(row, axis)));
        let height = |span: &Range<usize>| curve[span.end] - curve[span.start];
        // The usual size is the one at which the swings that reach it have the most energy, so
        // neither many small ones nor one or two large ones set it.
        let (mut size, mut energy) = (0.0, 0.0);
        for threshold in (0..).map(|step| least * 1.2_f32.powi(step)) {
            let count = zigzag(&curve, threshold).len();
            if count < 3 {
                break;
            }
            if count as f32 * threshold * threshold > energy {
                (size, energy) = (threshold, count as f32 * threshold * threshold);
            }
        }
        if energy == 0.0 {
            return Self::default();
        }

        let mut spans = zigzag(&curve, least.max(PARTIAL * size));
        let direction = |span: &Range<usize>| {
            unit(difference(&rows[span.end], &rows[span.start]).map(|d| d * height(span).signum()))
        };
        let mut usual = [0.0; CHANNELS];
        spans.iter().for_each(|span| add(&mut usual, &direction(span), 1.0));
        let likeness = (dot(&usual, &usual).sqrt() - 1.0) / (spans.len() - 1) as f32;
        spans.retain(|span| dot(&direction(span), &unit(usual)) >= ALIKE);
        Self { spans, size, likeness }
    }
}

/// Peak detection with hysteresis: the spans over which the curve rises or falls by `threshold`
/// or more, without going back by as much.
fn zigzag(curve: &[f32], threshold: f32) -> Vec<Range<usize>> {
    let (mut spans, mut low, mut high) = (Vec::<Range<usize>>::new(), 0, 0);
    for (index, &value) in curve.iter().enumerate() {
        if let Some(span) = spans.last_mut() {
            let onward = (value - curve[span.end]) * (curve[span.end] - curve[span.start]).signum();
            if onward > 0.0 {
                span.end = index;
            } else if -onward >= threshold {
                let turn = span.end;
                spans.push(turn..index);
            }
        } else {
            low = if value < curve[low] { index } else { low };
            high = if value > curve[high] { index } else { high };
            if curve[high] - curve[low] >= threshold {
                spans.push(low.min(high)..index);
            }
        }
    }
    spans
}

/// The directions in which the rows move most, by power iteration. Movement, unlike position, is
/// blind to pauses and to slow drift. Each is weighed by its length rather than its square, so
/// that one leap does not take an axis.
fn principal_axes(rows: &[Row]) -> [Row; AXES] {
    let mut scatter = [[0.0; CHANNELS]; CHANNELS];
    for (before, after) in rows.iter().zip(rows.iter().skip(LAG)) {
        let step = difference(after, before);
        scatter.iter_mut().zip(unit(step)).for_each(|(sums, share)| add(sums, &step, share));
    }
    std::array::from_fn(|_| {
        let widest = (0..CHANNELS).max_by(|&a, &b| scatter[a][a].total_cmp(&scatter[b][b]));
        let mut axis = unit(scatter[widest.unwrap_or(0)]);
        for _ in 0..16 {
            axis = unit(scatter.map(|row| dot(&row, &axis)));
        }
        let variance = dot(&scatter.map(|row| dot(&row, &axis)), &axis);
        scatter.iter_mut().zip(axis).for_each(|(row, share)| add(row, &axis, -variance * share));
        axis
    })
}

/// 0 if there are no values.
fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(0.0)
}

fn dot(a: &Row, b: &Row) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn difference(a: &Row, b: &Row) -> Row {
    std::array::from_fn(|channel| a[channel] - b[channel])
}

fn add(sums: &mut Row, row: &Row, weight: f32) {
    sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
}

fn unit(row: Row) -> Row {
    let length = dot(&row, &row).sqrt().max(1e-12);
    row.map(|value| value / length)
}
