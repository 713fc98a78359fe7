//! Lab version
#![allow(missing_docs)]
use crate::flow::{FlowVector, knob, optical_flow};
use sagoma_core::{Descriptor, Point, Sighting, Silhouette, Timed};

pub struct MotionTemplates;
pub struct Glimpse {
    silhouette: Silhouette,
    spread: [f32; 2],
    outline: Vec<(Point, [f32; 2])>,
    flow: Vec<FlowVector>,
}

fn raster(s: &Silhouette, origin: Point, pitch: f32, w: usize, h: usize) -> Vec<f32> {
    let mut out = vec![0.0f32; (w + 2) * h];
    for run in s.runs() {
        let top = (run.row() as f32 - origin.y) / pitch;
        let bottom = (top + 1.0 / pitch).min(h as f32);
        let ends = [run.columns().start, run.columns().end]
            .map(|x| ((x as f32 - origin.x) / pitch).clamp(0.0, w as f32));
        let mut y = top.max(0.0) as usize;
        while (y as f32) < bottom {
            let cover = bottom.min(y as f32 + 1.0) - top.max(y as f32);
            for (x, sign) in ends.into_iter().zip([cover, -cover]) {
                out[y * (w + 2) + x as usize] += sign * (1.0 - x.fract());
                out[y * (w + 2) + x as usize + 1] += sign * x.fract();
            }
            y += 1;
        }
    }
    let mut img = Vec::with_capacity(w * h);
    for row in out.chunks(w + 2) {
        let mut sum = 0.0;
        img.extend(row[..w].iter().map(|d| {
            sum += d;
            sum
        }));
    }
    img
}
fn bins(v: [f32; 2]) -> [f32; 8] {
    const H: f32 = std::f32::consts::FRAC_1_SQRT_2;
    const C: [f32; 8] = [1., H, 0., -H, -1., -H, 0., H];
    const S: [f32; 8] = [0., H, 1., H, 0., -H, -1., -H];
    let n = (v[0] * v[0] + v[1] * v[1]).sqrt();
    std::array::from_fn(|k| (v[0] * C[k] + v[1] * S[k] - H * n).max(0.0) / (1.0 - H))
}
const G: usize = 12;
fn splat(grid: &mut [[f32; 8]], x: f32, y: f32, b: [f32; 8]) {
    let x = (x * G as f32 - 0.5).clamp(0.0, G as f32 - 1.001);
    let y = (y * G as f32 - 0.5).clamp(0.0, G as f32 - 1.001);
    let (i, j) = (x as usize, y as usize);
    let (fx, fy) = (x - i as f32, y - j as f32);
    for (o, w) in
        [(0, (1. - fx) * (1. - fy)), (1, fx * (1. - fy)), (G, (1. - fx) * fy), (G + 1, fx * fy)]
    {
        let c = &mut grid[j * G + i + o];
        for k in 0..8 {
            c[k] += w * b[k];
        }
    }
}
fn trend(t: &[f32], v: &[f32], w: &[f32], sigma: f32) -> Vec<(f32, f32)> {
    t.iter()
        .map(|&t0| {
            let (mut s0, mut s1, mut s2, mut a, mut b) = (0., 0., 0., 0., 0.);
            for i in 0..t.len() {
                let d = t[i] - t0;
                let k = w[i] / (1.0 + (d / sigma).powi(2) / 4.0).powi(4);
                s0 += k;
                s1 += k * d;
                s2 += k * d * d;
                a += k * v[i];
                b += k * d * v[i];
            }
            let slope = (s0 * b - s1 * a) / (s0 * s2 - s1 * s1 + 1e-4 * s0 * s0);
            ((a - slope * s1) / s0, slope)
        })
        .collect()
}
impl Descriptor for MotionTemplates {
    type Feature = Glimpse;
    type Output = Vec<f32>;
    fn observe(&self, s: &Sighting<'_>) -> Glimpse {
        let sil = s.silhouette;
        let b = sil.bounds();
        let c = sil.centroid();
        let body = b.width.max(b.height) as f32;
        let (mut xx, mut yy) = (0.0, 0.0);
        for r in sil.runs() {
            let n = r.length() as f32;
            let mx = r.columns().start as f32 + n / 2.0 - c.x;
            xx += n * (mx * mx + n * n / 12.0);
            yy += n * (r.row() as f32 + 0.5 - c.y).powi(2);
        }
        let pitch = (body / knob("OP", 40.0)).max(1.0);
        let origin = Point { x: b.x as f32 - 2.0 * pitch, y: b.y as f32 - 2.0 * pitch };
        let (w, h) =
            ((b.width as f32 / pitch) as usize + 5, (b.height as f32 / pitch) as usize + 5);
        let img = raster(sil, origin, pitch, w, h);
        let mut outline = Vec::new();
        for y in 1..h - 1 {
            for x in 1..w - 1 {
                let p = |dx: usize, dy: usize| img[(y + dy - 1) * w + x + dx - 1];
                let gx =
                    (p(2, 0) + 2. * p(2, 1) + p(2, 2) - p(0, 0) - 2. * p(0, 1) - p(0, 2)) / 8.0;
                let gy =
                    (p(0, 2) + 2. * p(1, 2) + p(2, 2) - p(0, 0) - 2. * p(1, 0) - p(2, 0)) / 8.0;
                if gx.abs() + gy.abs() > 0.08 {
                    outline.push((
                        Point {
                            x: origin.x + (x as f32 + 0.5) * pitch,
                            y: origin.y + (y as f32 + 0.5) * pitch,
                        },
                        [gx * pitch, gy * pitch],
                    ));
                }
            }
        }
        let flow = s.frames.map_or(Vec::new(), |f| {
            optical_flow(
                &f,
                b.grown((body * knob("MARGIN", 0.2)) as usize + 4, s.scene),
                (body / knob("FP", 48.0)).round() as usize,
            )
        });
        Glimpse {
            silhouette: sil.clone(),
            spread: [xx / sil.area() as f32, yy / sil.area() as f32],
            outline,
            flow,
        }
    }
    fn describe(&self, win: &[Timed<Glimpse>]) -> Option<Vec<f32>> {
        let n = win.len();
        if n < 2 {
            return None;
        }
        let t: Vec<f32> = win.iter().map(|f| f.time.seconds_since(win[0].time) as f32).collect();
        let g: Vec<&Glimpse> = win.iter().map(|f| &f.value).collect();
        let area: Vec<f32> = g.iter().map(|g| g.silhouette.area() as f32).collect();
        let pm = knob("PM", 0.5);
        let energy: Vec<f32> = g
            .iter()
            .map(|g| {
                g.flow
                    .iter()
                    .map(|f| f.weight * f.velocity[0].hypot(f.velocity[1]).powf(pm))
                    .sum::<f32>()
                    + 1e-3
            })
            .collect();
        let pe = knob("PE", 0.5);
        let mut w: Vec<f32> = energy.iter().map(|e| e.powf(pe)).collect();
        let sum: f32 = w.iter().sum();
        w.iter_mut().for_each(|w| *w /= sum);
        let wa: Vec<f32> = (0..n).map(|i| area[i] * (w[i] + 0.01 / n as f32)).collect();
        let xs: Vec<f32> = g.iter().map(|g| g.silhouette.centroid().x).collect();
        let ys: Vec<f32> = g.iter().map(|g| g.silhouette.centroid().y).collect();
        let cx = trend(&t, &xs, &wa, knob("SX", 0.4));
        let cy = trend(&t, &ys, &wa, knob("SY", 1.0));
        let kx = knob("KX", 1.0);
        let var = (0..n).map(|i| wa[i] * (kx * g[i].spread[0] + g[i].spread[1])).sum::<f32>()
            / wa.iter().sum::<f32>();
        let side = knob("SIDE", 4.6) * var.sqrt().max(1.0);
        let wide = side * knob("WIDE", 1.0);
        // slices: 6 time, narrow, wide, up, down, squares
        let mut out = vec![0.0f32; 2 * 11 * G * G * 8 + 3 * 48 * 48 + 8];
        let pt = knob("PT", 1.0);
        let total: f32 = energy.iter().map(|e| e.powf(pt)).sum();
        let mut done = 0.0;
        let z = |v: Vec<f32>| {
            let m: f32 = (0..n).map(|i| w[i] * v[i]).sum();
            let s = ((0..n).map(|i| w[i] * (v[i] - m).powi(2)).sum::<f32>()).sqrt() + 0.003 * side;
            v.iter().map(|v| (0.5 + (v - m) / s * 0.5).clamp(0.0, 1.0)).collect::<Vec<_>>()
        };
        let zw = z(g.iter().map(|g| g.spread[0].sqrt()).collect());
        let zy = z((0..n).map(|i| ys[i] - cy[i].0).collect());
        let mut prev: Option<Vec<f32>> = None;
        let follow = knob("FOLLOW", 1.0);
        for i in 0..n {
            let origin = Point { x: cx[i].0 - wide / 2.0, y: cy[i].0 - side / 2.0 };
            let mut grids = [[[0.0f32; 8]; G * G]; 2];
            for (p, v) in &g[i].outline {
                splat(
                    &mut grids[0],
                    (p.x - origin.x) / wide,
                    (p.y - origin.y) / side,
                    bins(v.map(|v| v / side)),
                );
            }
            for f in &g[i].flow {
                let v = [(f.velocity[0] - follow * cx[i].1) / side, f.velocity[1] / side];
                let k = f.weight / (side * side) * (v[0].hypot(v[1]) + 0.02).powf(pm - 1.0);
                splat(
                    &mut grids[1],
                    (f.at.x - origin.x) / wide,
                    (f.at.y - origin.y) / side,
                    bins(v.map(|v| v * k)),
                );
            }
            let e = energy[i].powf(pt);
            let tau = ((done + e / 2.0) / total * 6.0 - 0.5).clamp(0.0, 5.0);
            done += e;
            let mut sw = [0.0; 10];
            for s in 0..6 {
                sw[s] = (1.0 - (tau - s as f32).abs()).max(0.0);
            }
            sw[6] = zw[i];
            sw[7] = 1.0 - zw[i];
            sw[8] = zy[i];
            sw[9] = 1.0 - zy[i];
            for c in 0..2 {
                let f = grids[c].as_flattened();
                let wi = if c == 0 {
                    w[i]
                } else {
                    w[i] * (energy[i] / total).powf(-knob("FN", 0.5))
                        * (w[i] + 1e-6).recip().powf(0.0)
                };
                for s in 0..11 {
                    let o = &mut out[(c * 11 + s) * f.len()..][..f.len()];
                    if s == 10 {
                        for (o, f) in o.iter_mut().zip(f) {
                            *o += wi * f * f;
                        }
                    } else if sw[s] > 0.0 {
                        for (o, f) in o.iter_mut().zip(f) {
                            *o += wi * sw[s] * f;
                        }
                    }
                }
            }
            let img = raster(
                &g[i].silhouette,
                Point { x: cx[i].0 - side / 2.0, y: origin.y },
                side / 48.0,
                48,
                48,
            );
            let o = &mut out[22 * G * G * 8..];
            for k in 0..2304 {
                o[k] += w[i] * img[k];
                o[2304 + k] += w[i] * img[k] * img[k];
            }
            if let Some(p) = &prev {
                for k in 0..2304 {
                    o[4608 + k] += (img[k] - p[k]).abs() / n as f32;
                }
            }
            prev = Some(img);
            let o = &mut o[6912..];
            o[0] += w[i] * cx[i].1 / side;
            o[1] += w[i] * cx[i].1.abs() / side;
            o[2] += w[i] * cy[i].1 / side;
            let fw: f32 = g[i].flow.iter().map(|f| f.weight).sum::<f32>() + 1e-3;
            o[3] += w[i]
                * g[i]
                    .flow
                    .iter()
                    .map(|f| f.weight * (f.velocity[0] - cx[i].1).hypot(f.velocity[1]))
                    .sum::<f32>()
                / fw
                / side;
            o[4] += w[i] * fw / (side * side);
            o[5] += w[i] * ((ys[i] - cy[i].0) / side).abs();
            o[6] += w[i]
                * (g[i].flow.iter().map(|f| f.weight * f.velocity[1]).sum::<f32>() / fw / side)
                    .abs();
            o[7] = t[n - 1];
        }
        Some(out)
    }
}
