//! Moments of a shape or an image.

use ndarray::ArrayView2;
use sagoma_core::Run;

use super::{ORDERS, Table, invariants, powers};
use crate::Error;

/// The central moments of an image, up to the fourth order. Each cell is a point mass at its index.
///
/// ```text
/// m_pq = Σ A(x, y) (x − cx)^p (y − cy)^q          where (cx, cy) is the centroid
/// ```
///
/// ```
/// use sagoma_represent::{Mask, PlaneMoments};
///
/// let moments = PlaneMoments::from_runs(Mask::from_picture(".### .###").runs());
/// assert_eq!((moments.mass(), moments.centroid()), (6.0, [2.0, 0.5]));
/// assert_eq!(moments.central(2, 0), Some(4.0));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlaneMoments {
    pub(super) centroid: [f64; 2],
    pub(super) table: Table,
}

impl PlaneMoments {
    /// The moments of the pixels of a mask or a silhouette. Each run takes constant time: `n`
    /// pixels have the moments `n`, `n (n² − 1) / 12` and `n (n² − 1) (3 n² − 7) / 240` about their
    /// middle.
    pub fn from_runs(runs: impl IntoIterator<Item = Run>) -> Self {
        // Sums are taken about a point of the shape, which keeps them small.
        let (mut origin, mut sums) = (None, Table::default());
        runs.into_iter().for_each(|run| {
            let n = f64::from(run.length() as u32);
            let start = f64::from(run.columns().start as u32);
            let [x, y] = [start + (n - 1.0) / 2.0, f64::from(run.row() as u32)];
            let [x0, y0] = *origin.get_or_insert([x, y]);
            let second = n * (n * n - 1.0) * (1.0 / 12.0);
            let fourth = second * (3.0 * n * n - 7.0) * (1.0 / 20.0);
            let [_, x, x2, x3, x4] = powers(x - x0);
            let row = [
                n,
                n * x,
                n * x2 + second,
                n * x3 + 3.0 * second * x,
                n * x4 + 6.0 * second * x2 + fourth,
            ];
            add_row(&mut sums, row, y - y0);
        });
        Self::from_sums(origin.unwrap_or_default(), sums)
    }

    /// The moments of an image of weights, by row and column. None may be negative.
    pub fn from_image<A: Copy + Into<f64>>(image: ArrayView2<'_, A>) -> Result<Self, Error> {
        let cells = || image.indexed_iter().map(|((y, x), &weight)| ([x, y], weight.into()));
        if let Some(([x, y], value)) =
            cells().find(|(_, weight)| !(0.0..f64::INFINITY).contains(weight))
        {
            return Err(Error::Cell { what: "weight", index: vec![y, x], value });
        }
        Ok(Self::from_points(
            cells().map(|(cell, weight)| (cell.map(|index| index as f64), weight)),
        ))
    }

    /// The moments of points `[x, y]`, each with a weight that is not negative.
    pub fn from_points(points: impl IntoIterator<Item = ([f64; 2], f64)>) -> Self {
        let (mut origin, mut sums) = (None, Table::default());
        points.into_iter().filter(|&(_, weight)| weight != 0.0).for_each(|([x, y], weight)| {
            let [x0, y0] = *origin.get_or_insert([x, y]);
            add_row(&mut sums, powers(x - x0).map(|power| weight * power), y - y0);
        });
        Self::from_sums(origin.unwrap_or_default(), sums)
    }

    /// The moments of two images added together.
    #[must_use]
    pub fn merged(&self, other: &Self) -> Self {
        let origin = if self.mass() > other.mass() { self.centroid } else { other.centroid };
        let (a, b) = (self.about(origin), other.about(origin));
        Self::from_sums(origin, std::array::from_fn(|p| std::array::from_fn(|q| a[p][q] + b[p][q])))
    }

    /// The moments of the same image moved by `[x, y]`.
    #[must_use]
    pub fn translated(&self, [x, y]: [f64; 2]) -> Self {
        Self { centroid: [self.centroid[0] + x, self.centroid[1] + y], ..*self }
    }

    /// The sum of the weights.
    pub fn mass(&self) -> f64 {
        self.table[0][0]
    }

    /// The centre of mass `[x, y]`; the origin if there is no mass.
    pub fn centroid(&self) -> [f64; 2] {
        self.centroid
    }

    /// m_pq, if `p + q` is at most 4.
    pub fn central(&self, p: usize, q: usize) -> Option<f64> {
        (p.saturating_add(q) < ORDERS).then(|| self.table[p][q])
    }

    /// The six affine invariants of Flusser and Suk, or an error if there is no mass.
    ///
    /// Write `Cij` for the determinant of points `i` and `j` about the centroid, and `⟨F⟩` for the
    /// weighted sum of a product of `w` determinants over all `n`-tuples of points, divided by the
    /// mass to the power `n + w`.
    ///
    /// | | Form | `w` |
    /// |---|---|---|
    /// | I1 | `⟨C12²⟩ / 2`, which is `(m20 m02 − m11²) / m00⁴` | 2 |
    /// | I2 | `−⟨C12² C13 C24 C34²⟩ / 2` | 6 |
    /// | I3 | `⟨C12² C13 C23⟩ / 2` | 4 |
    /// | I4 | `⟨C13 C14 C15 C23 C24 C25⟩ − 6 I1 I3` | 6 |
    /// | I5 | `⟨C12⁴⟩ / 2` | 4 |
    /// | I6 | `⟨C12² C13² C23²⟩ / 6` | 6 |
    ///
    /// Reflections leave them unchanged too. Multiplying the weights by `c` divides each by `c^w`,
    /// so keep images between 0 and 1. I2 to I4 vanish on a shape with a centre of symmetry.
    pub fn invariants(&self) -> Result<[f64; 6], Error> {
        invariants::of_plane(self.table.as_flattened())
    }

    /// The moments about another point.
    pub(super) fn about(&self, [x, y]: [f64; 2]) -> Table {
        shifted(self.table, [self.centroid[0] - x, self.centroid[1] - y])
    }

    fn from_sums([x, y]: [f64; 2], sums: Table) -> Self {
        if sums[0][0] == 0.0 {
            return Self::default();
        }
        let [dx, dy] = [sums[1][0] / sums[0][0], sums[0][1] / sums[0][0]];
        Self { centroid: [x + dx, y + dy], table: shifted(sums, [-dx, -dy]) }
    }
}

/// Adds the sums of powers of `x` along the row at `y`.
#[inline]
fn add_row(sums: &mut Table, row: [f64; ORDERS], y: f64) {
    let y = powers(y);
    for p in 0..ORDERS {
        for q in 0..ORDERS - p {
            sums[p][q] += row[p] * y[q];
        }
    }
}

/// The moments once every point has moved by `[dx, dy]`: the binomial theorem, by Pascal's rule.
#[inline]
fn shifted(mut table: Table, [dx, dy]: [f64; 2]) -> Table {
    for done in 1..ORDERS {
        for p in (done..ORDERS).rev() {
            let lower = table[p - 1];
            table[p][..ORDERS - p]
                .iter_mut()
                .zip(lower)
                .for_each(|(sum, lower)| *sum += dx * lower);
        }
    }
    for done in 1..ORDERS {
        for q in (done..ORDERS).rev() {
            for row in &mut table[..ORDERS - q] {
                row[q] += dy * row[q - 1];
            }
        }
    }
    table
}
