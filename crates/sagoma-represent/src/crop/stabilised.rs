//! A stabilised crop that follows the window's main actor.

use sagoma_core::{Point, Silhouette};

use super::Crop;

/// The side of the crop, in standard deviations of the body along its longer axis. An upright body
/// is about 3.9 of them tall, and the rest is room for raised and outstretched arms.
const SIDE_IN_DEVIATIONS: f64 = 5.5;
/// The share of frames in which the body is no longer than the length that sets the side. The rest
/// may be swollen by a shadow.
const LENGTH_QUANTILE: f64 = 0.9;
/// A column counts in full if it is occupied this much, as a share of the busiest column. Below
/// that its weight falls with the fourth power.
const FULL_OCCUPANCY: f64 = 0.25;

pub(super) fn crops<'a>(bodies: impl Iterator<Item = &'a Silhouette> + Clone) -> Vec<Crop> {
    let columns = weighted_columns(bodies.clone());
    let measured: Vec<_> = bodies.map(|body| measure(body, &columns)).collect();
    let mut lengths: Vec<f64> = measured.iter().map(|&(_, deviation)| deviation).collect();
    lengths.sort_unstable_by(f64::total_cmp);
    let length = lengths.get((LENGTH_QUANTILE * lengths.len() as f64) as usize).unwrap_or(&0.0);
    let side = (SIDE_IN_DEVIATIONS * length) as f32;
    let y = (measured.iter().map(|([_, y], _)| y).sum::<f64>() / measured.len() as f64) as f32;
    let crop = |&([x, _], _): &([f64; 2], f64)| Crop {
        centre: Point { x: x as f32, y },
        width: side,
        height: side,
    };
    measured.iter().map(crop).collect()
}

/// For each edge between columns, the sums of `w`, `w x` and `w x²` over the columns to its left,
/// where `w` is the column's weight.
fn weighted_columns<'a>(bodies: impl Iterator<Item = &'a Silhouette> + Clone) -> Vec<[f64; 3]> {
    let width = bodies.clone().map(|body| body.bounds().right()).max().unwrap_or(0);
    let mut occupancy = vec![0_i64; width + 1];
    for run in bodies.flat_map(Silhouette::runs) {
        occupancy[run.columns().start] += 1;
        occupancy[run.columns().end] -= 1;
    }
    (0..width).for_each(|x| occupancy[x + 1] += occupancy[x]);

    let full = FULL_OCCUPANCY * occupancy.iter().copied().fold(1, i64::max) as f64;
    let mut sums = [0.0; 3];
    let sums_before = |(x, &count): (usize, &i64)| {
        let (before, x) = (sums, x as f64 + 0.5);
        let weight = (count as f64 / full).min(1.0).powi(4);
        sums = [sums[0] + weight, sums[1] + weight * x, sums[2] + weight * x * x];
        before
    };
    occupancy.iter().enumerate().map(sums_before).collect()
}

/// The weighted centre of a body, and its standard deviation along its longer axis.
fn measure(body: &Silhouette, columns: &[[f64; 3]]) -> ([f64; 2], f64) {
    let (mut mass, mut first, mut second) = (0.0, [0.0; 2], [0.0; 2]);
    for run in body.runs() {
        let (start, end) = (columns[run.columns().start], columns[run.columns().end]);
        let (weight, y) = (end[0] - start[0], f64::from(run.row() as u32) + 0.5);
        mass += weight;
        first = [first[0] + (end[1] - start[1]), first[1] + weight * y];
        second = [second[0] + (end[2] - start[2]), second[1] + weight * y * y];
    }
    let mass = mass.max(f64::MIN_POSITIVE);
    let centre = first.map(|sum| sum / mass);
    let variance = |axis: usize| second[axis] / mass - centre[axis].powi(2);
    // A pixel is a unit square, whose own variance is 1/12.
    (centre, (variance(0).max(variance(1)).max(0.0) + 1.0 / 12.0).sqrt())
}

#[cfg(test)]
mod tests {
    use sagoma_core::Run;

    use super::*;

    #[test]
    fn a_traveller_is_followed_and_a_passer_by_is_not() {
        let figure = |left: usize| (20..60).map(move |row| Run::new(row, left..left + 10));
        let alone = Vec::from_iter((0..50).map(|frame| Silhouette::from_iter(figure(4 * frame))));
        for (crop, body) in crops(alone.iter()).iter().zip(&alone) {
            assert!((crop.centre.x - body.centroid().x).abs() < 0.01 && crop.centre.y == 40.0);
        }
        let passed =
            Vec::from_iter((0..50).map(|frame| figure(4 * frame).chain(figure(60)).collect()));
        for crop in crops(passed.iter()) {
            assert!(
                (crop.centre.x - 65.0).abs() < 1.0 && (crop.width - 63.5).abs() < 0.1,
                "{crop:?}"
            );
        }
    }
}
