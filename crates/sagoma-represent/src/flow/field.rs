//! One level of the flow, worked a row of cells at a time so that it vectorises.

use super::plane::Plane;

/// The root of the regulariser κ, as a share of the contrast: a slope under this does not move a
/// guess.
const REGULARISATION: f32 = 0.1;
/// The most that one level may correct its guess, in pixels. The gradient says nothing further off.
const LONGEST_STEP: f32 = 2.0;

/// How far each 2 x 2 cell of a level has moved, in that level's pixels.
pub(super) struct FlowField {
    width: usize,
    right: Vec<f32>,
    down: Vec<f32>,
}

impl FlowField {
    pub(super) fn still() -> Self {
        Self { width: 1, right: vec![0.0], down: vec![0.0] }
    }

    #[inline(always)]
    pub(super) fn shift(&self, x: usize, y: usize) -> [f32; 2] {
        [self.right[y * self.width + x], self.down[y * self.width + x]]
    }

    /// The field of a level twice as fine, starting from this one.
    #[inline(always)]
    pub(super) fn refined(&self, before: &Plane, after: &Plane, contrast: f32) -> Self {
        let (width, height) = (after.width / 2, after.height / 2);
        let (right, down) =
            (self.doubled(&self.right, width, height), self.doubled(&self.down, width, height));
        let mut field = Self { width, right, down };
        let cells = width * height;
        let mut sums = vec![0.0; 5 * cells];
        let mut errors = vec![0.0; 4 * width];
        for y in 1..height - 1 {
            field.errors(before, after, y, &mut errors);
            field.linearise(after, y, &errors, &mut sums);
        }
        let mut scratch = vec![0.0; sums.len()];
        for _ in 0..2 {
            for (plane, scratch) in
                sums.chunks_exact_mut(cells).zip(scratch.chunks_exact_mut(cells))
            {
                blur(plane, 1, scratch);
                blur(scratch, width, plane);
            }
        }

        let kappa = (REGULARISATION * contrast).powi(2);
        let part = |index: usize| &sums[index * cells..][..cells];
        let (xx, xy, yy, x, y) = (part(0), part(1), part(2), part(3), part(4));
        let (right, down) = (&mut field.right[..cells], &mut field.down[..cells]);
        for i in 0..cells {
            let (xx, xy, yy) = (xx[i] + kappa, xy[i], yy[i] + kappa);
            let (x, y) = (x[i] + kappa * right[i], y[i] + kappa * down[i]);
            let inverse = 1.0 / (xx * yy - xy * xy);
            right[i] += ((yy * x - xy * y) * inverse - right[i]).clamp(-LONGEST_STEP, LONGEST_STEP);
            down[i] += ((xx * y - xy * x) * inverse - down[i]).clamp(-LONGEST_STEP, LONGEST_STEP);
        }
        field
    }

    #[inline(always)]
    fn doubled(&self, shifts: &[f32], width: usize, height: usize) -> Vec<f32> {
        let mut out = vec![0.0; width * height];
        for (y, out) in out.chunks_exact_mut(width).enumerate() {
            let row = &shifts[(y / 2 * self.width).min(shifts.len() - self.width)..][..self.width];
            out.fill(2.0 * row[self.width - 1]);
            out.as_chunks_mut()
                .0
                .iter_mut()
                .zip(row)
                .for_each(|(pair, shift)| *pair = [2.0 * shift; 2]);
        }
        out
    }

    /// For the two rows of pixels in a row of cells, the earlier frame where the shifts say that
    /// they came from, less the later frame.
    #[inline(always)]
    fn errors(&self, before: &Plane, after: &Plane, y: usize, errors: &mut [f32]) {
        let (upper, lower) = errors.split_at_mut(2 * self.width);
        let (upper, lower) = (upper.as_chunks_mut().0, lower.as_chunks_mut().0);
        let (last_x, last_y) = ((before.width - 3) as f32, (before.height - 3) as f32);
        let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
        for x in 1..self.width - 1 {
            let [right, down] = self.shift(x, y);
            let left = ((2 * x) as f32 - right).clamp(0.0, last_x);
            let top = ((2 * y) as f32 - down).clamp(0.0, last_y);
            let (column, row) = (left as u16, top as u16);
            let (across, down) = (left - f32::from(column), top - f32::from(row));
            let along = |offset: usize| {
                let pixels = &before.values
                    [(usize::from(row) + offset) * before.width + usize::from(column)..][..3];
                [mix(pixels[0], pixels[1], across), mix(pixels[1], pixels[2], across)]
            };
            let (first, second, third) = (along(0), along(1), along(2));
            upper[x] = [mix(first[0], second[0], down), mix(first[1], second[1], down)];
            lower[x] = [mix(second[0], third[0], down), mix(second[1], third[1], down)];
        }
        for (row, errors) in errors.chunks_exact_mut(2 * self.width).enumerate() {
            errors.iter_mut().zip(after.row(2 * y + row)).for_each(|(error, now)| *error -= now);
        }
    }

    /// Writes the five sums of each inner cell of a row into their planes.
    #[inline(always)]
    fn linearise(&self, after: &Plane, y: usize, errors: &[f32], sums: &mut [f32]) {
        let (inner, first, cells) = (self.width - 2, y * self.width + 1, self.right.len());
        let pairs = |row: usize, from: usize| {
            &after.row(2 * y + row - 1)[from..].as_chunks::<2>().0[..inner]
        };
        let (above, upper, lower, below) = (pairs(0, 2), pairs(1, 2), pairs(2, 2), pairs(3, 2));
        let (upper_left, upper_right, lower_left, lower_right) =
            (pairs(1, 1), pairs(1, 3), pairs(2, 1), pairs(2, 3));
        let upper_errors = &errors[2..].as_chunks::<2>().0[..inner];
        let lower_errors = &errors[2 * self.width + 2..].as_chunks::<2>().0[..inner];
        let (right, down) = (&self.right[first..][..inner], &self.down[first..][..inner]);
        let mut planes = sums.chunks_exact_mut(cells).map(|plane| &mut plane[first..][..inner]);
        let [xx, xy, yy, x, y] = std::array::from_fn(|_| planes.next().expect("five planes"));
        let (xx, xy, yy, x, y) = (
            &mut xx[..inner],
            &mut xy[..inner],
            &mut yy[..inner],
            &mut x[..inner],
            &mut y[..inner],
        );
        let slopes = |from: [[f32; 2]; 2], to: [[f32; 2]; 2]| {
            [
                to[0][0] - from[0][0],
                to[0][1] - from[0][1],
                to[1][0] - from[1][0],
                to[1][1] - from[1][1],
            ]
        };
        let dot = |a: [f32; 4], b: [f32; 4]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
        for i in 0..inner {
            // Twice the gradients, which the sums make up for.
            let across = slopes([upper_left[i], lower_left[i]], [upper_right[i], lower_right[i]]);
            let along = slopes([above[i], upper[i]], [lower[i], below[i]]);
            let errors =
                [upper_errors[i][0], upper_errors[i][1], lower_errors[i][0], lower_errors[i][1]];
            let (a, b, c) =
                (dot(across, across) / 4.0, dot(across, along) / 4.0, dot(along, along) / 4.0);
            (xx[i], xy[i], yy[i]) = (a, b, c);
            x[i] = a * right[i] + b * down[i] + dot(across, errors) / 2.0;
            y[i] = b * right[i] + c * down[i] + dot(along, errors) / 2.0;
        }
    }
}

/// Weighs each value 1, 2, 1 with those a `step` before and after. Little leaks from one row into
/// the next, as the outer cells start empty.
#[inline(always)]
fn blur(values: &[f32], step: usize, out: &mut [f32]) {
    let neighbours = values.iter().zip(&values[step..]).zip(&values[2 * step..]);
    for (out, ((a, b), c)) in out[step..].iter_mut().zip(neighbours) {
        *out = (a + c + 2.0 * b) / 4.0;
    }
}
