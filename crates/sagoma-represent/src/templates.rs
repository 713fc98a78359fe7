//! Motion templates: histograms of oriented gradients (HOG) and of optical flow (HOF) over a
//! window.
//!
//! Each frame gives a [`Glimpse`]: the silhouette's gradients and the flow. A window aligns its
//! frames in one stabilised square, and bins those vectors by cell and by orientation. The
//! histograms are pooled over time in several ways, each one a [`Template`]. Each template is
//! square-rooted and scaled to a fixed length, so a squared distance between two descriptors is a
//! weighted sum of Hellinger distances.
//!
//! Nothing depends on where the person is, how large they are, or how many frames there are.
//! Time is measured in accumulated motion, so pauses count for nothing. Masks and video give
//! comparable descriptors, since flow does not depend on contrast.

mod accumulator;
mod alignment;
#[cfg(test)]
mod block_tests;
mod boxes;
mod curves;
mod features;
mod histogram;
#[cfg(test)]
mod tests;
mod visualise;

use fearless_simd::dispatch;
use sagoma_core::{Descriptor, FrameBuf, InstructionSet, Sighting, Timed};

pub use boxes::{BoxFeatures, BoxTemplates};
pub use curves::{BodyCurves, BodyState, OverheadCurves};
pub use features::Glimpse;

use accumulator::Accumulator;
use alignment::Alignment;
use histogram::{DIRECTIONS, mirrored_direction};

/// The temporal bins of a window.
const PHASES: usize = 5;

/// One way of pooling histograms over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Template {
    /// HOF in each phase.
    FlowByPhase,
    /// The same in a square around the moving parts alone, which shows the path of a hand
    /// wherever and however large it is drawn.
    GestureByPhase,
    /// HOF in that square while the body is low, and while it is high.
    GestureByHeight,
    /// HOG while the body is low, and while it is high. With the last, it gives the phase of the
    /// limbs against the body's vertical oscillation, wherever the window starts.
    OutlineByHeight,
    /// The standard deviation of the HOG over time.
    OutlineSpread,
    /// HOG of the image of the mask's standard deviation over time.
    MaskDeviation,
    /// HOG of the mean absolute difference between successive masks.
    FrameDifference,
}

/// A template's place in the descriptor.
struct Layout {
    template: Template,
    slices: usize,
    /// Cells along each side.
    cells: usize,
    /// Its squared length.
    weight: f32,
}

/// Finer cells suit fewer slices. Accuracy is flat around these weights, which add up to 1 with
/// those of the scalars.
const TEMPLATES: [Layout; 7] = [
    Layout { template: Template::FlowByPhase, slices: PHASES, cells: 6, weight: 0.19 },
    Layout { template: Template::GestureByPhase, slices: PHASES, cells: 4, weight: 0.105 },
    Layout { template: Template::GestureByHeight, slices: 2, cells: 6, weight: 0.105 },
    Layout { template: Template::OutlineByHeight, slices: 2, cells: 8, weight: 0.105 },
    Layout { template: Template::OutlineSpread, slices: 1, cells: 8, weight: 0.145 },
    Layout { template: Template::MaskDeviation, slices: 1, cells: 8, weight: 0.105 },
    Layout { template: Template::FrameDifference, slices: 1, cells: 8, weight: 0.105 },
];

/// A scalar that is compared by ratio, soft-binned with a Gaussian on a logarithmic scale.
struct SoftBinnedScalar {
    /// Differences well below this do not count.
    floor: f32,
    weight: f32,
}

/// Horizontal speed, vertical amplitude, vertical speed and motion energy.
const SCALARS: [SoftBinnedScalar; 4] = [
    SoftBinnedScalar { floor: 0.1, weight: 0.058 },
    SoftBinnedScalar { floor: 0.003, weight: 0.031 },
    SoftBinnedScalar { floor: 0.03, weight: 0.016 },
    SoftBinnedScalar { floor: 0.0005, weight: 0.035 },
];
/// Motion beyond this, about that of a waving hand, says more about build than about the action.
const MAX_MOTION_ENERGY: f32 = 0.008;
/// The bins of a scalar, half an octave apart, from two octaves under its floor.
const SCALAR_BINS: usize = 20;
/// A descriptor is padded with zeros to whole vectors of this many values.
const LANES: usize = 64;

impl Layout {
    const fn length(&self) -> usize {
        self.slices * self.cells * self.cells * DIRECTIONS
    }
}

impl SoftBinnedScalar {
    fn encode(&self, value: f32) -> impl Iterator<Item = f32> {
        let octaves = (1.0 + value / self.floor).log2().min(SCALAR_BINS as f32 / 2.0 - 3.0);
        let gaussian = std::array::from_fn::<_, SCALAR_BINS, _>(|bin| {
            (-(bin as f32 / 2.0 - 2.0 - octaves).powi(2) / 2.0).exp()
        });
        let scale =
            (self.weight / gaussian.iter().map(|height| height * height).sum::<f32>()).sqrt();
        gaussian.into_iter().map(move |height| height * scale)
    }
}

/// HOG and HOF descriptor of a window, as the default method uses it.
///
/// It has [`Self::LENGTH`] values from 0 up, and a length of at most 1.
///
/// ```
/// use sagoma_represent::{Descriptor, Run, Sighting, Silhouette, Size, Timed, Timestamp};
/// use sagoma_represent::MotionTemplates;
///
/// // A bar that grows taller.
/// let features = |step: usize| {
///     let silhouette: Silhouette = (20 - step..60).map(|y| Run::new(y, 25..35)).collect();
///     let sighting = Sighting { silhouette: &silhouette, scene: Size::new(64, 64), frames: None };
///     Timed { time: Timestamp::of_frame(step, 25.0), value: MotionTemplates.observe(&sighting) }
/// };
/// let descriptor = MotionTemplates.describe(&Vec::from_iter((0..10).map(features))).unwrap();
/// assert_eq!(descriptor.len(), MotionTemplates::LENGTH);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct MotionTemplates;

impl MotionTemplates {
    /// The number of values in a descriptor.
    pub const LENGTH: usize = {
        let (mut length, mut index) = (SCALARS.len() * SCALAR_BINS, 0);
        while index < TEMPLATES.len() {
            length += TEMPLATES[index].length();
            index += 1;
        }
        length.next_multiple_of(LANES)
    };

    /// For each value, the one that it changes places with when the video is mirrored.
    pub fn mirror_partners() -> Vec<usize> {
        let mut partners = Vec::with_capacity(Self::LENGTH);
        for layout in &TEMPLATES {
            for _ in 0..layout.slices * layout.cells {
                let row = partners.len();
                for cell in (0..layout.cells).rev() {
                    let directions = (0..DIRECTIONS).map(mirrored_direction);
                    partners
                        .extend(directions.map(|direction| row + cell * DIRECTIONS + direction));
                }
            }
        }
        partners.extend(partners.len()..Self::LENGTH);
        partners
    }

    /// Draws a descriptor, or a mean of several: the outline while low and while high, then the
    /// flow in each phase, coloured by direction. `None` if its length is wrong.
    pub fn picture(descriptor: &[f32]) -> Option<FrameBuf> {
        (descriptor.len() == Self::LENGTH).then(|| visualise::draw(descriptor))
    }

    /// [`Descriptor::describe`], for features that are kept inside others.
    pub fn describe_borrowed(window: &[Timed<&Glimpse>]) -> Option<Vec<f32>> {
        Self::describe_with(InstructionSet::preferred(), window)
    }

    fn describe_with(set: InstructionSet, window: &[Timed<&Glimpse>]) -> Option<Vec<f32>> {
        let alignment = Alignment::new(window)?;
        let accumulator: Accumulator =
            dispatch!(set.level(), simd => accumulator::accumulate(simd, window, &alignment));
        let mut descriptor = Vec::with_capacity(Self::LENGTH);
        for layout in &TEMPLATES {
            let (start, (slices, noise)) = (descriptor.len(), accumulator.slices(layout.template));
            slices.iter().for_each(|slice| slice.pool_into(layout.cells, &mut descriptor));
            let counts = &mut descriptor[start..];
            let scale = layout.weight / (counts.iter().sum::<f32>() + noise);
            counts.iter_mut().for_each(|count| *count = (*count * scale).sqrt());
        }
        let scalars = SCALARS.iter().zip([
            alignment.travel,
            alignment.bounce,
            alignment.vertical_speed,
            alignment.motion_energy.min(MAX_MOTION_ENERGY),
        ]);
        descriptor.extend(scalars.flat_map(|(scalar, value)| scalar.encode(value)));
        descriptor.resize(Self::LENGTH, 0.0);
        Some(descriptor)
    }
}

impl Descriptor for MotionTemplates {
    type Feature = Glimpse;
    type Output = Vec<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> Glimpse {
        Glimpse::of(sighting)
    }

    /// `None` for fewer than two frames.
    fn describe(&self, window: &[Timed<Glimpse>]) -> Option<Vec<f32>> {
        Self::describe_borrowed(&Vec::from_iter(window.iter().map(Timed::as_ref)))
    }
}
