use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x16, prelude::*};
use ndarray::{ArrayView1, ArrayView2, ShapeBuilder};

use super::Strided;

/// The cells in a [`Line`].
pub(crate) const LANES: usize = 16;

/// One cache line of cells, which is also the widest vector.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Line(pub(crate) [f32; LANES]);

impl Line {
    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, vector: f32x16<S>) {
        vector.store_array(&mut self.0);
    }
}

/// A matrix whose rows are padded to whole [`Line`]s, so that kernels have no ragged edge.
///
/// The padding starts as zeros. Kernels compute on it freely, but no result depends on it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Panel {
    rows: usize,
    columns: usize,
    lines: Vec<Line>,
}

impl Panel {
    pub(crate) fn zeros(rows: usize, columns: usize) -> Self {
        let mut panel = Self::default();
        panel.reset(rows, columns);
        panel
    }

    pub(crate) fn from_view(cells: ArrayView2<'_, f32>) -> Self {
        let mut panel = Self::default();
        panel.assign(cells);
        panel
    }

    /// Becomes [`Panel::zeros`], reusing its memory.
    pub(crate) fn reset(&mut self, rows: usize, columns: usize) {
        (self.rows, self.columns) = (rows, columns);
        self.lines.clear();
        self.lines.resize(rows * self.width(), Line::default());
    }

    /// Becomes [`Panel::from_view`], reusing its memory.
    pub(crate) fn assign(&mut self, cells: ArrayView2<'_, f32>) {
        self.reset(cells.nrows(), cells.ncols());
        cells.outer_iter().enumerate().for_each(|(index, row)| self.set_row(index, row));
    }

    #[inline]
    pub(crate) fn set_row(&mut self, row: usize, values: ArrayView1<'_, f32>) {
        let cells = self.row_mut(row);
        match values.as_slice() {
            Some(values) => cells.copy_from_slice(values),
            None => cells.iter_mut().enumerate().for_each(|(index, cell)| *cell = values[index]),
        }
    }

    /// Becomes `rows` copies of the first row of `source`.
    pub(crate) fn repeat(&mut self, source: &Self, rows: usize) {
        (self.rows, self.columns) = (rows, source.columns);
        self.lines.clear();
        self.lines.reserve(rows * self.width());
        (0..rows).for_each(|_| self.lines.extend_from_slice(source.row_lines(0)));
    }

    #[inline]
    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub(crate) fn columns(&self) -> usize {
        self.columns
    }

    /// The lines in each row.
    #[inline]
    pub(crate) fn width(&self) -> usize {
        self.columns.div_ceil(LANES)
    }

    #[inline]
    pub(crate) fn lines(&self) -> &[Line] {
        &self.lines
    }

    #[inline]
    pub(crate) fn lines_mut(&mut self) -> &mut [Line] {
        &mut self.lines
    }

    pub(crate) fn into_lines(self) -> Vec<Line> {
        self.lines
    }

    #[inline]
    pub(crate) fn row_lines(&self, row: usize) -> &[Line] {
        &self.lines[row * self.width()..][..self.width()]
    }

    #[inline]
    pub(crate) fn row_lines_mut(&mut self, row: usize) -> &mut [Line] {
        let width = self.width();
        &mut self.lines[row * width..][..width]
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> &[f32] {
        &bytemuck::cast_slice(self.row_lines(row))[..self.columns]
    }

    #[inline]
    pub(crate) fn row_mut(&mut self, row: usize) -> &mut [f32] {
        let columns = self.columns;
        &mut bytemuck::cast_slice_mut(self.row_lines_mut(row))[..columns]
    }

    pub(crate) fn view(&self) -> ArrayView2<'_, f32> {
        let shape = (self.rows, self.columns).strides((self.width() * LANES, 1));
        ArrayView2::from_shape(shape, bytemuck::cast_slice(&self.lines)).expect("whole rows")
    }

    /// As the left side of a product.
    #[inline]
    pub(crate) fn strided(&self) -> Strided<'_> {
        let cells = bytemuck::cast_slice(&self.lines);
        Strided::new(cells, self.rows, self.columns, self.width() * LANES)
    }
}
