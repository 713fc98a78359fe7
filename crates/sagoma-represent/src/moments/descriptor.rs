//! The affine invariants of short spans of a window.

use ndarray::Array2;
use sagoma_core::{Descriptor, Sighting, Timed};
use serde::{Deserialize, Serialize};

use crate::error::{check_positive, check_setting};
use crate::{Error, PlaneMoments, VolumeMoments, cycle_length, window};

/// I1 to I6, then J1 to J6.
const INVARIANTS: usize = 12;
/// For I2 to I6 and for J2 to J6: half the number of determinants, which is the power of I1 or J1
/// that has the same dimension; and the degree in the moments above the second.
const PLANE_DEGREES: [(i32, f64); 5] = [(3, 4.0), (2, 2.0), (3, 2.0), (2, 2.0), (3, 3.0)];
const VOLUME_DEGREES: [(i32, f64); 5] = [(2, 3.0), (2, 1.0), (2, 2.0), (2, 2.0), (2, 4.0)];
/// I1 and J1 are far above this for any solid body, and 0 for a line of pixels.
const LEAST_SPREAD: f64 = 1e-6;
/// The longest period of a repeated action.
const LONGEST_CYCLE_SECONDS: f32 = 4.0;

/// The pixels that make up a volume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BodyPart {
    /// All of them.
    Whole,
    /// Those above the centre of mass.
    Upper,
    /// The rest.
    Lower,
}

/// The frame of reference in which frames are stacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Anchor {
    /// The scene. Travel smears the average image, and jumping bends the volume.
    Scene,
    /// The body's centre of mass, which leaves the movement of the limbs.
    Body,
}

/// The stretch of time that one volume covers. A shorter window is taken whole.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Span {
    /// One [cycle](cycle_length) of the body's moments, or the whole window if they do not repeat.
    Cycle,
    /// A fixed time. The invariants then see the tempo, as the number of cycles in the volume.
    Seconds(f32),
}

/// Which volumes a [`MomentDescriptor`] measures.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MomentSettings {
    /// The length of each span.
    pub span: Span,
    /// The most spans in a window. They are spread evenly, and may overlap.
    pub most_spans: usize,
    /// Each span has a volume for each of these parts under each anchor.
    pub parts: Vec<BodyPart>,
    /// The anchors.
    pub anchors: Vec<Anchor>,
}

impl Default for MomentSettings {
    fn default() -> Self {
        Self {
            span: Span::Seconds(0.8),
            most_spans: 6,
            parts: vec![BodyPart::Whole, BodyPart::Upper, BodyPart::Lower],
            anchors: vec![Anchor::Scene, Anchor::Body],
        }
    }
}

impl MomentSettings {
    /// The one volume of Sadek and others (2013): the first cycle of the whole body. They do not
    /// say that frames are centred, so these are not.
    pub fn paper() -> Self {
        let (parts, anchors) = (vec![BodyPart::Whole], vec![Anchor::Scene]);
        Self { span: Span::Cycle, most_spans: 1, parts, anchors }
    }
}

/// The moments of each [`BodyPart`] in one frame.
#[derive(Clone, Debug, PartialEq)]
pub struct BodyMoments([PlaneMoments; 3]);

impl BodyMoments {
    /// The moments of one part.
    pub fn part(&self, part: BodyPart) -> &PlaneMoments {
        &self.0[part as usize]
    }
}

/// Describes a window of two frames or more by affine invariants, with a row for each span.
///
/// Each volume gives twelve columns: the invariants of [its average
/// image](PlaneMoments::invariants) and [its own](VolumeMoments::invariants). Raw invariants differ
/// by many powers of ten and mostly repeat the first, so each set of six is normalised. The first
/// becomes its logarithm; each other is divided by the matching power of the first, and given the
/// signed root that makes it linear in the higher moments. The results are affine invariants still.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "MomentSettings", into = "MomentSettings")]
pub struct MomentDescriptor {
    settings: MomentSettings,
}

impl TryFrom<MomentSettings> for MomentDescriptor {
    type Error = Error;

    fn try_from(settings: MomentSettings) -> Result<Self, Error> {
        Self::new(settings)
    }
}

impl From<MomentDescriptor> for MomentSettings {
    fn from(descriptor: MomentDescriptor) -> Self {
        descriptor.settings
    }
}

impl MomentDescriptor {
    /// Checks the settings.
    pub fn new(settings: MomentSettings) -> Result<Self, Error> {
        if let Span::Seconds(seconds) = settings.span {
            check_positive("span", seconds)?;
        }
        check_positive("most_spans", settings.most_spans as f32)?;
        let (parts, anchors) = (settings.parts.len(), settings.anchors.len());
        check_setting((1..=3).contains(&parts), "the number of parts", "1 to 3", parts as f64)?;
        check_setting(
            (1..=2).contains(&anchors),
            "the number of anchors",
            "1 or 2",
            anchors as f64,
        )?;
        Ok(Self { settings })
    }

    /// The settings.
    pub fn settings(&self) -> &MomentSettings {
        &self.settings
    }

    /// The length of each row.
    pub fn columns(&self) -> usize {
        INVARIANTS * self.settings.parts.len() * self.settings.anchors.len()
    }

    fn frames_in_span(&self, frames: &[Timed<BodyMoments>]) -> usize {
        let length = match self.settings.span {
            Span::Seconds(seconds) => window::steps(frames, seconds),
            Span::Cycle => {
                // The second moments over the squared mass follow the pose, at any size.
                let pose = Array2::from_shape_fn((frames.len(), 3), |(frame, p)| {
                    let body = frames[frame].value.part(BodyPart::Whole);
                    (body.table[p][2 - p] / body.mass().powi(2)) as f32
                });
                let cycle = cycle_length(pose.view(), window::steps(frames, LONGEST_CYCLE_SECONDS));
                cycle.map_or(frames.len(), |length| length.round() as usize)
            }
        };
        length.clamp(2, frames.len())
    }
}

impl Descriptor for MomentDescriptor {
    type Feature = BodyMoments;
    type Output = Array2<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> BodyMoments {
        let (runs, middle) = (sighting.silhouette.runs(), sighting.silhouette.centroid().y);
        let halves = runs.split_at(runs.partition_point(|run| run.row() as f32 + 0.5 < middle));
        let [upper, lower] =
            [halves.0, halves.1].map(|runs| PlaneMoments::from_runs(runs.iter().copied()));
        BodyMoments([upper.merged(&lower), upper, lower])
    }

    fn describe(&self, frames: &[Timed<BodyMoments>]) -> Option<Array2<f32>> {
        let interval = window::interval(frames);
        if interval <= 0.0 {
            return None;
        }
        let length = self.frames_in_span(frames);
        let starts = window::spread(frames.len() - length + 1, self.settings.most_spans);
        let (rows, mut values) = (starts.len(), Vec::new());
        for span in starts.map(|start| &frames[start..][..length]) {
            for &part in &self.settings.parts {
                for &anchor in &self.settings.anchors {
                    let volume = stack(span, interval, part, anchor);
                    values.extend(normalised(volume.average().invariants(), PLANE_DEGREES));
                    values.extend(normalised(volume.invariants(), VOLUME_DEGREES));
                }
            }
        }
        Array2::from_shape_vec((rows, self.columns()), values).ok()
    }
}

fn stack(
    span: &[Timed<BodyMoments>],
    interval: f64,
    part: BodyPart,
    anchor: Anchor,
) -> VolumeMoments {
    VolumeMoments::from_frames(span.iter().map(|Timed { time, value: body }| {
        let shift = match anchor {
            Anchor::Scene => [0.0; 2],
            Anchor::Body => body.part(BodyPart::Whole).centroid().map(|at| -at),
        };
        (time.seconds_since(span[0].time) / interval, body.part(part).translated(shift))
    }))
}

/// A part with no pixels is treated as one with no extent.
fn normalised(
    invariants: Result<[f64; 6], Error>,
    degrees: [(i32, f64); 5],
) -> impl Iterator<Item = f32> {
    let [first, others @ ..] = invariants.unwrap_or_default();
    let first = first.max(LEAST_SPREAD);
    let others = others.into_iter().zip(degrees).map(move |(value, (power, degree))| {
        (value.abs() / first.powi(power)).powf(degree.recip()).copysign(value)
    });
    std::iter::once(first.ln()).chain(others).map(|value| value as f32)
}

#[cfg(test)]
mod tests {
    use sagoma_core::{Run, Silhouette};

    use super::*;
    use crate::window::testing::{describe, waver};

    #[test]
    fn place_size_and_frame_rate_matter_far_less_than_the_action() {
        let descriptor = MomentDescriptor::default();
        let waving = describe(&descriptor, 25, |t| waver(t, 1, 0)).unwrap();
        assert_eq!(waving.dim(), (6, 72));
        let gap = |other: Option<Array2<f32>>| (other.unwrap() - &waving).pow2().sum();
        let to_faster = gap(describe(&descriptor, 25, |t| waver(2.0 * t, 1, 0)));
        assert!(gap(describe(&descriptor, 50, |t| waver(t, 2, 90))) < to_faster / 10.0);
    }

    #[test]
    fn a_cycle_has_the_same_invariants_at_any_tempo() {
        let descriptor = MomentDescriptor::new(MomentSettings::paper()).unwrap();
        let at = |tempo: f64| describe(&descriptor, 60, |t| waver(tempo * t, 1, 0)).unwrap();
        assert!((at(1.0) - at(2.0)).iter().all(|gap| gap.abs() < 0.05));
    }

    #[test]
    fn thin_shapes_give_finite_values_and_one_frame_gives_none() {
        let descriptor = MomentDescriptor::default();
        for columns in [3..4, 0..150] {
            let line = |_| Silhouette::from_iter([Run::new(7, columns.clone())]);
            assert!(
                describe(&descriptor, 25, line).unwrap().iter().all(|value| value.abs() < 20.0)
            );
        }
        assert_eq!(describe(&descriptor, 0, |t| waver(t, 1, 0)), None);
        assert_eq!(descriptor.describe(&[]), None);
    }
}
