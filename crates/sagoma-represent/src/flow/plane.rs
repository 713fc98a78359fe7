//! Small grey pictures, the levels of a pyramid.

use sagoma_core::{Frame, Rect};

/// Brightness in rows.
pub(super) struct Plane {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) values: Vec<f32>,
}

impl Plane {
    /// The means of the `factor` x `factor` blocks that fit in `region` of a grey frame.
    #[inline(always)]
    pub(super) fn downsampled(frame: &Frame<'_>, region: Rect, factor: usize) -> Self {
        let (width, height) = (region.width / factor, region.height / factor);
        let share = 1.0 / (factor * factor) as f32;
        let mut values = vec![0.0; width * height];
        let mut columns = vec![0.0; width * factor];
        for (y, out) in values.chunks_exact_mut(width).enumerate() {
            columns.fill(0.0);
            for row in 0..factor {
                let pixels = &frame.row(region.y + y * factor + row)[region.x..];
                for (sum, &pixel) in columns.iter_mut().zip(pixels) {
                    *sum += f32::from(pixel) * share;
                }
            }
            match factor {
                1 => out.copy_from_slice(&columns),
                2 => add_blocks(&columns, 2, out),
                3 => add_blocks(&columns, 3, out),
                _ => add_blocks(&columns, factor, out),
            }
        }
        Self { width, height, values }
    }

    /// The means of its 2 x 2 blocks.
    #[inline(always)]
    pub(super) fn halved(&self) -> Self {
        let (width, height) = (self.width / 2, self.height / 2);
        let mut values = vec![0.0; width * height];
        for (y, out) in values.chunks_exact_mut(width).enumerate() {
            let (upper, lower) = (self.row(2 * y).as_chunks().0, self.row(2 * y + 1).as_chunks().0);
            for ((out, [a, b]), [c, d]) in out.iter_mut().zip(upper).zip(lower) {
                *out = (a + b + c + d) / 4.0;
            }
        }
        Self { width, height, values }
    }

    #[inline(always)]
    pub(super) fn row(&self, y: usize) -> &[f32] {
        &self.values[y * self.width..][..self.width]
    }

    /// The value that a third of the values are under, judged from a sample of them.
    pub(super) fn lower_third(&self) -> f32 {
        let mut sample = Vec::from_iter(self.values.iter().step_by(7).copied());
        let third = sample.len() / 3;
        *sample.select_nth_unstable_by(third, f32::total_cmp).1
    }

    /// The standard deviation of the brightness.
    pub(super) fn contrast(&self) -> f32 {
        let count = self.values.len() as f32;
        let mean = self.values.iter().sum::<f32>() / count;
        (self.values.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / count).sqrt()
    }
}

#[inline(always)]
fn add_blocks(columns: &[f32], factor: usize, out: &mut [f32]) {
    for (out, block) in out.iter_mut().zip(columns.chunks_exact(factor)) {
        *out = block.iter().sum();
    }
}
