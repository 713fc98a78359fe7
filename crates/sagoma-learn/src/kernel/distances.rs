//! Distances from many samples to one set of points, as a matrix product.
//!
//! `|x - p|² = |x|² + |p|² - 2 x·p` loses its digits when the points lie far from the origin, so
//! both sides are first moved by a centre.

use fearless_simd::{dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, Zip};
use sagoma_core::InstructionSet;

use super::{Line, Panel, multiply_add};

/// Reference points packed for distance computation: prototypes, support vectors or templates.
#[derive(Clone, Debug)]
pub(crate) struct ReferencePoints {
    set: InstructionSet,
    centre: Array1<f32>,
    /// A column for each point, less the centre.
    columns: Panel,
    /// The squared length of each column.
    norms: Vec<Line>,
}

impl ReferencePoints {
    /// Packs at least one point, each a row.
    pub(crate) fn new(set: InstructionSet, points: ArrayView2<'_, f32>) -> Self {
        let centre = points.mean_axis(Axis(0)).expect("at least one point");
        let columns = Panel::from_view((&points - &centre).t());
        let norms = dispatch!(set.level(), simd => column_norms(simd, &columns));
        Self { set, centre, columns, norms }
    }

    pub(crate) fn points(&self) -> Array2<f32> {
        (&self.columns.view().t() + &self.centre).as_standard_layout().into_owned()
    }

    /// The squared distance from each sample to each point.
    pub(crate) fn measure(&self, samples: ArrayView2<'_, f32>) -> Panel {
        self.measure_centred(&self.centred(samples.outer_iter()))
    }

    /// Samples less the centre.
    pub(crate) fn centred<'a>(
        &self,
        samples: impl ExactSizeIterator<Item = ArrayView1<'a, f32>>,
    ) -> Panel {
        let mut centred = Panel::zeros(samples.len(), self.centre.len());
        for (row, sample) in samples.enumerate() {
            let cells = Zip::from(centred.row_mut(row)).and(sample).and(&self.centre);
            cells.for_each(|cell, value, centre| *cell = value - centre);
        }
        centred
    }

    /// [`ReferencePoints::measure`] for samples that are already
    /// [centred](ReferencePoints::centred).
    pub(crate) fn measure_centred(&self, samples: &Panel) -> Panel {
        squared_distances(self.set, samples, &self.columns, &self.norms)
    }

    /// The squared distance between each pair of [centred](ReferencePoints::centred) samples.
    pub(crate) fn between(set: InstructionSet, samples: &Panel) -> Panel {
        let columns = Panel::from_view(samples.view().t());
        let norms = dispatch!(set.level(), simd => column_norms(simd, &columns));
        squared_distances(set, samples, &columns, &norms)
    }

    /// Makes point `k` the blend `kept[k] point + Σ shares[i, k] samples[i]` of itself and centred
    /// samples. The weights of each blend must sum to 1.
    pub(crate) fn blend(&mut self, kept: &[Line], samples: &Panel, shares: &Panel) {
        dispatch!(self.set.level(), simd => scale_columns(simd, &mut self.columns, kept));
        multiply_add(self.set, samples.strided().transposed(), shares, &mut self.columns);
        self.norms = dispatch!(self.set.level(), simd => column_norms(simd, &self.columns));
    }
}

fn squared_distances(set: InstructionSet, rows: &Panel, columns: &Panel, norms: &[Line]) -> Panel {
    let mut products = Panel::zeros(rows.rows(), columns.columns());
    multiply_add(set, rows.strided(), columns, &mut products);
    dispatch!(set.level(), simd => complete(simd, rows, norms, &mut products));
    products
}

#[simd]
fn scale_columns<S: Simd>(simd: S, panel: &mut Panel, factors: &[Line]) {
    for row in panel.lines_mut().chunks_exact_mut(factors.len()) {
        for (line, factor) in row.iter_mut().zip(factors) {
            line.store(line.load(simd) * factor.load(simd));
        }
    }
}

#[simd]
fn column_norms<S: Simd>(simd: S, panel: &Panel) -> Vec<Line> {
    let mut norms = vec![Line::default(); panel.width()];
    for row in panel.lines().chunks_exact(panel.width()) {
        for (norm, line) in norms.iter_mut().zip(row) {
            norm.store(line.load(simd).mul_add(line.load(simd), norm.load(simd)));
        }
    }
    norms
}

/// Turns products into squared distances.
#[simd]
fn complete<S: Simd>(simd: S, samples: &Panel, norms: &[Line], products: &mut Panel) {
    for row in 0..samples.rows() {
        let mut squares = f32x16::splat(simd, 0.0);
        for line in samples.row_lines(row) {
            squares = line.load(simd).mul_add(line.load(simd), squares);
        }
        let own = squares.reduce_sum();
        for (line, norm) in products.row_lines_mut(row).iter_mut().zip(norms) {
            line.store(line.load(simd).mul_add(-2.0, norm.load(simd) + own).max(0.0));
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;
    use crate::testing::{assert_close, squared_distances, uniform};

    proptest! {
        #![proptest_config(strategies::seeded(32))]

        #[test]
        fn distances_match_their_twin_far_from_the_origin(
            samples in 1..20_usize,
            points in 1..60_usize,
            features in 1..40_usize,
        ) {
            let samples = uniform(samples, features, 1) + 1000.0;
            let points = uniform(points, features, 2) + 1000.0;
            for set in InstructionSet::available() {
                let found = ReferencePoints::new(set, points.view()).measure(samples.view());
                assert_close(found.view(), squared_distances(&samples, &points).view(), 1e-4);
            }
        }
    }
}
