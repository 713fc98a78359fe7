//! A few physical curves of the whole body.

use sagoma_core::{Descriptor, Sighting, Timed};

use super::Glimpse;

const TIMES: usize = 6;

/// The per-frame features of [`BodyCurves`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyState(pub [f32; 16]);

impl From<&Glimpse> for BodyState {
    fn from(g: &Glimpse) -> Self {
        let (c, b, area) =
            (g.silhouette.centroid(), g.silhouette.bounds(), g.silhouette.area() as f32);
        let (mut xx, mut xy, mut yy, mut seen, mut top, mut bottom) =
            (0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
        for run in g.silhouette.runs() {
            let length = run.length() as f32;
            let (x, y) =
                (run.columns().start as f32 + length / 2.0 - c.x, run.row() as f32 + 0.5 - c.y);
            xx += length * (x * x + length * length / 12.0);
            xy += length * x * y;
            yy += length * (y * y + 1.0 / 12.0);
            if seen <= 0.05 * area {
                top = run.row() as f32
            }
            if seen <= 0.95 * area {
                bottom = run.row() as f32 + 1.0
            }
            seen += length;
        }
        let moving: f32 = g.flow.iter().map(|f| f.weight).sum();
        let speed: f32 = g.flow.iter().map(|f| f.weight * f.velocity[0].hypot(f.velocity[1])).sum();
        let my: f32 = g.flow.iter().map(|f| f.weight * f.at.y).sum();
        Self([
            c.x,
            c.y,
            area,
            xx / area,
            xy / area,
            yy / area,
            top,
            bottom,
            b.width as f32,
            b.height as f32,
            g.mean_flow[0],
            g.mean_flow[1],
            moving,
            speed / moving.max(1e-6),
            g.motion,
            my / moving.max(1e-6),
        ])
    }
}

/// Curves of the whole body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BodyCurves;

impl BodyCurves {
    /// The number of values in a descriptor.
    pub const LENGTH: usize = TIMES;
}

impl Descriptor for BodyCurves {
    type Feature = BodyState;
    type Output = Vec<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> BodyState {
        BodyState::from(&Glimpse::of(sighting))
    }

    fn describe(&self, _: &[Timed<BodyState>]) -> Option<Vec<f32>> {
        None
    }
}
