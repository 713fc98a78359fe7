//! Optical flow around a person, by the method of Lucas and Kanade on a pyramid.

mod plane;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use sagoma_core::{FramePair, InstructionSet, PixelFormat, Point, Rect};

use plane::Plane;

pub(crate) fn knob(name: &str, default: f32) -> f32 {
    static K: std::sync::LazyLock<Vec<(String, f32)>> = std::sync::LazyLock::new(|| {
        std::env::vars()
            .filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_string(), v.parse().ok()?)))
            .collect()
    });
    K.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
}

const LEVELS: usize = 3;
const SMALLEST_SIDE: usize = 6;

/// The motion of one cell of a picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FlowVector {
    /// The middle of the cell in the later frame.
    pub at: Point,
    /// Pixels a second, to the right and down.
    pub velocity: [f32; 2],
    /// The cell's area in pixels, scaled down where its change barely stands out from noise.
    pub weight: f32,
}

/// Flow
pub fn optical_flow(frames: &FramePair<'_>, region: Rect, pitch: usize) -> Vec<FlowVector> {
    let (before, after) = (frames.before, frames.after);
    let (region, pitch) = (region.intersection(after.size().into()), pitch.max(1));
    let grey = [before, after].iter().all(|frame| frame.format() == PixelFormat::Grey);
    let fits = region.width.min(region.height) / pitch >= SMALLEST_SIDE;
    if !(grey && fits && before.size() == after.size() && frames.seconds > 0.0) {
        return Vec::new();
    }
    dispatch!(InstructionSet::preferred().level(), simd => estimate(simd, frames, region, pitch))
}

#[simd]
fn estimate<S: Simd>(_: S, frames: &FramePair<'_>, region: Rect, pitch: usize) -> Vec<FlowVector> {
    let shrunk =
        [Plane::shrunk(&frames.before, region, pitch), Plane::shrunk(&frames.after, region, pitch)];
    let mut pyramid = vec![shrunk];
    while let Some([before, after]) = pyramid.last()
        && pyramid.len() < knob("LEVELS", LEVELS as f32) as usize
        && after.width.min(after.height) >= 2 * SMALLEST_SIDE
    {
        pyramid.push([before.halved(), after.halved()]);
    }
    let contrast = pyramid[pyramid.len() - 1][1].contrast().max(4.0);
    let mut field = Field { width: 1, height: 1, shifts: vec![[0.0; 2]] };
    for [before, after] in pyramid.iter().rev() {
        field = field.refined(before, after, contrast);
    }

    let [before, after] = &pyramid[0];
    let values = before.values.iter().zip(&after.values).map(|(a, b)| (a - b).abs()).collect();
    let change = Plane { values, ..*after }.halved();
    let mut sample: Vec<f32> = change.values.iter().step_by(7).copied().collect();
    let third = sample.len() / 3;
    let noise = knob("NOISE", 3.0) * *sample.select_nth_unstable_by(third, f32::total_cmp).1
        + knob("FLOOR", 0.05) * contrast;
    let full = knob("FULL", 0.25) * contrast;
    let (cell, speed) = (2.0 * pitch as f32, pitch as f32 / frames.seconds);
    let mut vectors = Vec::new();
    for y in 0..change.height {
        for (x, &change) in change.row(y).iter().enumerate() {
            if change > noise {
                let place =
                    |origin: usize, index: usize| origin as f32 + (index as f32 + 0.5) * cell;
                vectors.push(FlowVector {
                    at: Point { x: place(region.x, x), y: place(region.y, y) },
                    velocity: field.shifts[y * field.width + x].map(|shift| shift * speed),
                    weight: cell * cell * ((change - noise) / full).min(1.0),
                });
            }
        }
    }
    vectors
}

/// How far each 2 x 2 cell of a level has moved, in that level's pixels.
struct Field {
    width: usize,
    height: usize,
    shifts: Vec<[f32; 2]>,
}

type Equations = [f32; 8];

impl Field {
    #[inline(always)]
    fn refined(&self, before: &Plane, after: &Plane, contrast: f32) -> Self {
        let (width, height) = (after.width / 2, after.height / 2);
        let mut shifts = Vec::with_capacity(width * height);
        let mut equations = vec![[0.0; 8]; width * height];
        for y in 0..height {
            let coarse = &self.shifts[(y / 2).min(self.height - 1) * self.width..][..self.width];
            for x in 0..width {
                let guess = coarse[(x / 2).min(self.width - 1)].map(|shift| 2.0 * shift);
                shifts.push(guess);
                if (1..width - 1).contains(&x) && (1..height - 1).contains(&y) {
                    equations[y * width + x] = linearise(before, after, 2 * x, 2 * y, guess);
                }
            }
        }
        for _ in 0..knob("BLUR", 1.0) as usize {
            equations = blurred(&blurred(&equations, 1), width);
        }
        let stiffness = (knob("STIFF", 0.1) * contrast).powi(2);
        for ([u, v], &[xx, xy, yy, x, y, ..]) in shifts.iter_mut().zip(&equations) {
            let (xx, yy) = (xx + stiffness, yy + stiffness);
            let (x, y) = (x + stiffness * *u, y + stiffness * *v);
            let inverse = 1.0 / (xx * yy - xy * xy);
            *u += ((yy * x - xy * y) * inverse - *u).clamp(-2.0, 2.0);
            *v += ((xx * y - xy * x) * inverse - *v).clamp(-2.0, 2.0);
        }
        Self { width, height, shifts }
    }
}

#[inline(always)]
fn linearise(before: &Plane, after: &Plane, x: usize, y: usize, [u, v]: [f32; 2]) -> Equations {
    let now = after.patch::<4>(x - 1, y - 1);
    let gx = [
        now[1][2] - now[1][0],
        now[1][3] - now[1][1],
        now[2][2] - now[2][0],
        now[2][3] - now[2][1],
    ]
    .map(|g| g / 2.0);
    let gy = [
        now[2][1] - now[0][1],
        now[2][2] - now[0][2],
        now[3][1] - now[1][1],
        now[3][2] - now[1][2],
    ]
    .map(|g| g / 2.0);
    let dot = |a: [f32; 4], b: [f32; 4]| (a[0] * b[0] + a[2] * b[2]) + (a[1] * b[1] + a[3] * b[3]);
    let (xx, xy, yy) = (dot(gx, gx), dot(gx, gy), dot(gy, gy));
    if xx + yy == 0.0 {
        return [0.0; 8];
    }
    let left = (x as f32 - u).clamp(0.0, (before.width - 3) as f32);
    let top = (y as f32 - v).clamp(0.0, (before.height - 3) as f32);
    let then = before.patch::<3>(left as usize, top as usize);
    let (right, down) = (left.fract(), top.fract());
    let mix = |a: f32, b: f32, share: f32| a + share * (b - a);
    let errors = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(row, column): (usize, usize)| {
        let along = |row: usize| mix(then[row][column], then[row][column + 1], right);
        mix(along(row), along(row + 1), down) - now[row + 1][column + 1]
    });
    [
        xx,
        xy,
        yy,
        xx * u + xy * v + dot(gx, errors),
        xy * u + yy * v + dot(gy, errors),
        0.0,
        0.0,
        0.0,
    ]
}

#[inline(always)]
fn blurred(cells: &[Equations], step: usize) -> Vec<Equations> {
    let mut out = vec![[0.0; 8]; cells.len()];
    let (values, step) = (cells.as_flattened(), step * 8);
    let neighbours = values.iter().zip(&values[step..]).zip(&values[2 * step..]);
    for (out, ((a, b), c)) in out.as_flattened_mut()[step..].iter_mut().zip(neighbours) {
        *out = (a + c + 2.0 * b) / 4.0;
    }
    out
}
