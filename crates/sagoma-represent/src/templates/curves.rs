//! A few physical curves of the whole body, such as how far its centroid drops.
//!
//! They hold far less than the templates, and what they hold is much the same in any room. Lengths
//! are in the window's mean radius of gyration. Each curve is smoothed and sampled at six times,
//! scaled to a spread of about 1, and squashed so that one bad mask cannot be all that counts.

use sagoma_core::{Descriptor, Point, Sighting, Size, Timed};

use super::Glimpse;
use crate::curve::{Curve, Smoother, TIMES, centred, concatenate};

/// The share of the area that lies above a silhouette's top and below its bottom.
const TRIMMED: f32 = 0.05;
/// A body moves as a whole once the moving area is this share of its own.
const WHOLE_MOTION: f32 = 0.5;

/// The per-frame features of [`BodyCurves`] and [`OverheadCurves`]: moments and mean flow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BodyState {
    /// From the middle of the frame.
    centroid: Point,
    top: f32,
    bottom: f32,
    area: f32,
    /// The second central moments over the area: xx, xy and yy.
    covariance: [f32; 3],
    mean_flow: [f32; 2],
    mean_speed: f32,
    moving_area: f32,
    half_diagonal: f32,
}

impl BodyState {
    /// From the features that [`MotionTemplates`](super::MotionTemplates) takes of a frame of this
    /// size, so that the flow is estimated once.
    pub fn new(glimpse: &Glimpse, frame: Size) -> Self {
        let (centre, area) =
            (glimpse.silhouette.centroid(), glimpse.silhouette.area().max(1) as f32);
        let (mut sums, mut above, mut top, mut bottom) = ([0.0; 3], 0.0, 0.0, 0.0);
        for run in glimpse.silhouette.runs() {
            let (length, row) = (run.length() as f32, run.row() as f32);
            let (x, y) =
                (run.columns().start as f32 + length / 2.0 - centre.x, row + 0.5 - centre.y);
            let terms = [x * x + length * length / 12.0, x * y, y * y + 1.0 / 12.0];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += length * term);
            top = if above <= TRIMMED * area { row } else { top };
            bottom = if above <= (1.0 - TRIMMED) * area { row + 1.0 } else { bottom };
            above += length;
        }
        let moving_area: f32 = glimpse.flow.iter().map(|vector| vector.weight).sum();
        let speeds = glimpse
            .flow
            .iter()
            .map(|f| f.weight * (f.velocity[0].powi(2) + f.velocity[1].powi(2)).sqrt());
        let (across, down) = (frame.width as f32 / 2.0, frame.height as f32 / 2.0);
        Self {
            centroid: Point { x: centre.x - across, y: centre.y - down },
            top,
            bottom,
            area,
            covariance: sums.map(|sum| sum / area),
            mean_flow: glimpse.mean_flow,
            mean_speed: speeds.sum::<f32>() / moving_area.max(f32::MIN_POSITIVE),
            moving_area,
            half_diagonal: across.hypot(down).max(1.0),
        }
    }

    /// The radius of gyration.
    fn radius(&self) -> f32 {
        (self.covariance[0] + self.covariance[2]).sqrt().max(0.1)
    }

    /// The centroid, in half diagonals of the frame.
    fn place(&self) -> [f32; 2] {
        [self.centroid.x, self.centroid.y].map(|pixels| pixels / self.half_diagonal)
    }
}

/// Turns a quantity of each frame into a curve.
struct Sampler<'a> {
    window: &'a [Timed<BodyState>],
    smoother: Smoother,
    radius: f32,
    area: f32,
}

impl<'a> Sampler<'a> {
    fn new(window: &'a [Timed<BodyState>]) -> Option<Self> {
        let [first, .., last] = window else { return None };
        let seconds = last.time.seconds_since(first.time).max(1e-3);
        let places =
            window.iter().map(|frame| (frame.time.seconds_since(first.time) / seconds) as f32);
        let smoother = Smoother::new(places);
        let states = || window.iter().map(|frame| &frame.value);
        let area: f32 = states().map(|state| state.area).sum();
        let square = states().map(|state| state.area * state.radius().powi(2)).sum::<f32>() / area;
        Some(Self { window, smoother, radius: square.sqrt(), area: area / window.len() as f32 })
    }

    fn level(&self, of: impl Fn(&BodyState) -> f32) -> Curve {
        self.smoother.sample(self.window.iter().map(|frame| of(&frame.value)))
    }

    /// A level about its mean.
    fn change(&self, of: impl Fn(&BodyState) -> f32) -> Curve {
        centred(self.level(of))
    }

    /// The integral of a velocity in pixels a second, in radii and about its mean.
    fn path(&self, velocity: impl Fn(&BodyState) -> f32) -> Curve {
        let steps = self.window.iter().scan((self.window[0].time, 0.0), |(last, sum), frame| {
            *sum += velocity(&frame.value) * frame.time.seconds_since(*last) as f32 / self.radius;
            *last = frame.time;
            Some(*sum)
        });
        centred(self.smoother.sample(steps))
    }

    /// From 0 while still to 1 while the whole body moves.
    fn coverage(&self, state: &BodyState) -> f32 {
        (state.moving_area / (WHOLE_MOTION * self.area)).min(1.0)
    }
}

/// Curves for an upright camera: the drop of the centroid, the top and the bottom, vertical and
/// sideways travel by the flow, growth, the logarithm of height over width, and how much moves.
/// A mirror, a shift or a change of size leaves them as they are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct BodyCurves;

impl BodyCurves {
    /// The number of values in a descriptor.
    pub const LENGTH: usize = 8 * TIMES;

    /// How much of the body moves in a descriptor's window, from 0 to about 0.5.
    pub fn activity(descriptor: &[f32]) -> f32 {
        descriptor.iter().skip(Self::LENGTH - TIMES).sum::<f32>() / TIMES as f32
    }

    /// A descriptor as if every displacement were `factor` times as large, as from another height
    /// or at another tempo.
    pub fn amplified(descriptor: &[f32], factor: f32) -> impl Iterator<Item = f32> {
        let scale = move |index: usize| if index < 6 * TIMES { factor } else { 1.0 };
        descriptor.iter().enumerate().map(move |(index, value)| scale(index) * value)
    }
}

impl Descriptor for BodyCurves {
    type Feature = BodyState;
    type Output = Vec<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> BodyState {
        BodyState::new(&Glimpse::of(sighting), sighting.scene)
    }

    /// `None` for fewer than two frames.
    fn describe(&self, window: &[Timed<BodyState>]) -> Option<Vec<f32>> {
        let curves = Sampler::new(window)?;
        let sideways = curves.path(|state| state.mean_flow[0] * curves.coverage(state));
        let rightwards = (sideways[TIMES - 1] - sideways[0]).signum();
        Some(concatenate([
            (1.0, curves.change(|state| state.centroid.y / curves.radius)),
            (1.0, curves.change(|state| state.top / curves.radius)),
            (1.0, curves.change(|state| state.bottom / curves.radius)),
            (1.0, curves.path(|state| state.mean_flow[1])),
            (0.5 * rightwards, sideways),
            (2.0, curves.change(|state| state.radius().ln())),
            (
                0.5,
                curves.level(|state| {
                    ((state.covariance[2] + 0.1) / (state.covariance[0] + 0.1)).ln()
                }),
            ),
            (0.5, curves.level(|state| curves.coverage(state))),
        ]))
    }
}

/// Curves that turning the picture about its middle leaves as they are, for a camera that looks
/// down: there, someone who stands up grows and moves outwards. They include the body's size and
/// its distance from the middle, so they hold only for cameras that are mounted alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OverheadCurves;

impl OverheadCurves {
    /// The number of values in a descriptor.
    pub const LENGTH: usize = 10 * TIMES;
}

impl Descriptor for OverheadCurves {
    type Feature = BodyState;
    type Output = Vec<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> BodyState {
        BodyCurves.observe(sighting)
    }

    /// `None` for fewer than two frames.
    fn describe(&self, window: &[Timed<BodyState>]) -> Option<Vec<f32>> {
        let curves = Sampler::new(window)?;
        let flow = |state: &BodyState| state.mean_flow.map(|speed| speed * curves.coverage(state));
        let length = |[x, y]: [f32; 2]| x.hypot(y);
        let [across, down] = [0, 1].map(|axis| curves.path(|state| flow(state)[axis]));
        let coherence = |state: &BodyState| {
            length(state.mean_flow) / (state.mean_speed + 1e-3) * curves.coverage(state).sqrt()
        };
        let elongation = |state: &BodyState| {
            let [xx, xy, yy] = state.covariance;
            (xx - yy).hypot(2.0 * xy) / state.radius().powi(2)
        };
        let polar = |state: &BodyState| {
            let ([u, v], [x, y]) = (flow(state), state.place());
            [u * x + v * y, (u * y - v * x).abs()]
        };
        Some(concatenate([
            (3.0, curves.level(coherence)),
            (
                2.0,
                curves.level(|state| {
                    (state.mean_speed * curves.coverage(state) / curves.radius).sqrt()
                }),
            ),
            (3.0, curves.level(|state| elongation(state) - 0.5)),
            (1.5, curves.level(|state| (state.area / curves.radius.powi(2)).ln() - 1.0)),
            (2.0, std::array::from_fn(|time| across[time].hypot(down[time]))),
            (2.5, curves.level(|state| (5.0 * state.radius() / state.half_diagonal).ln())),
            (5.0, curves.level(|state| length(state.place()) - 0.4)),
            (6.0, curves.change(|state| length(state.place()))),
            (3.0, curves.path(|state| polar(state)[0])),
            (3.0, curves.path(|state| polar(state)[1])),
        ]))
    }
}
