//! What a person is matched by between cameras.

use sagoma_core::{Frame, Silhouette};

use crate::tracks::TrackPoint;

/// Scales speeds in heights a second, so that a mask's jitter comes to less than 1.
const SPEED_SCALE: f32 = 12.0;
/// Sectors of hue. Dark, middle and light greys follow them.
const HUES: usize = 6;
const BINS: usize = HUES + 3;
/// A pixel whose channels span fewer levels than this has no reliable hue.
const LEAST_CHROMA: u8 = 20;
/// About this many pixels are sampled along each side of a person.
const SAMPLES: usize = 24;

/// Over some recent frames: the motion energy of a pixel, and the speeds at which the centroid
/// sinks and the body grows taller. Upright cameras agree on these from any side.
pub(super) fn movement<'a>(points: impl Iterator<Item = &'a TrackPoint> + Clone) -> Vec<f32> {
    let (Some(first), Some(last)) = (points.clone().next(), points.clone().last()) else {
        return Vec::new();
    };
    let (energy, area) =
        points.fold((0.0, 0), |(energy, area), p| (energy + p.energy, area + p.area));
    let size = last.bounds.width.max(last.bounds.height) as f32;
    let seconds = last.time.seconds_since(first.time) as f32;
    let speed = |pixels: f32| {
        if seconds > 0.0 { (SPEED_SCALE * pixels / size / seconds).asinh() * 3.0 } else { 0.0 }
    };
    vec![
        2.0 * (energy / area.max(1) as f32).sqrt(),
        speed(last.centroid.y - first.centroid.y),
        speed(last.bounds.height as f32 - first.bounds.height as f32),
    ]
}

/// Histograms of hue for the upper and the lower half of a person; empty if they are in grey.
pub(super) fn colour(frame: &Frame<'_>, silhouette: &Silhouette) -> Vec<f32> {
    let bounds = silhouette.bounds();
    let step = (bounds.width.max(bounds.height) / SAMPLES).max(1);
    let (mut counts, mut coloured) = (vec![0.0; 2 * BINS], false);
    for run in silhouette.runs().iter().filter(|run| run.row() % step == 0) {
        let half = &mut counts[BINS * usize::from(2 * (run.row() - bounds.y) >= bounds.height)..];
        for x in run.columns().skip(step / 2).step_by(step) {
            let [r, g, b] = frame.rgb(x, run.row());
            let (low, high) = (r.min(g).min(b), r.max(g).max(b));
            coloured |= low != high;
            if high - low < LEAST_CHROMA {
                half[HUES + usize::from(high) * 3 / 256] += 1.0;
            } else {
                // Shared between two sectors, since cameras differ in white balance.
                let [r, g, b] = [r, g, b].map(f32::from);
                let turns =
                    (3.0_f32.sqrt() * (g - b)).atan2(2.0 * r - g - b) / std::f32::consts::TAU;
                let sector = (turns + 1.0) * HUES as f32;
                half[sector as usize % HUES] += 1.0 - sector.fract();
                half[(sector as usize + 1) % HUES] += sector.fract();
            }
        }
    }
    let total: f32 = counts.iter().sum();
    counts.into_iter().filter(|_| coloured).map(|count| count / total).collect()
}
