//! Motion templates: what a body's outline and its optical flow did over a window.
//!
//! Each frame gives a [`Glimpse`]: the outline's normals and the flow, as arrows. A window lays
//! one steady square over its glimpses, and counts the arrows by place and by direction. The
//! counts are gathered in several ways, each of which is one [`Template`]. Each template is
//! square-rooted and scaled to a fixed length, so a squared distance between two descriptors is a
//! weighted sum of Hellinger distances.
//!
//! Nothing depends on where the person is, how large they are, or how many frames there are.
//! Time is measured in accumulated motion, so pauses count for nothing. Masks and video give
//! comparable descriptors, since flow does not depend on contrast.

mod glimpse;
mod picture;
mod roses;
mod stage;
mod tally;
#[cfg(test)]
mod tests;

use fearless_simd::dispatch;
use sagoma_core::{Descriptor, FrameBuf, InstructionSet, Sighting, Timed};

pub use glimpse::Glimpse;

use roses::{DIRECTIONS, mirrored_direction};
use stage::Stage;
use tally::Tally;

/// The stages of an action that are told apart.
const PHASES: usize = 5;

/// One way of gathering arrows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Template {
    /// The flow in each phase.
    FlowByPhase,
    /// The same in a square around the moving parts alone, which shows the path of a hand
    /// wherever and however large it is drawn.
    GestureByPhase,
    /// The flow in that square while the body is low, and while it is high.
    GestureByHeight,
    /// The outline while the body is low, and while it is high. With the last, it shows how the
    /// limbs keep time with the bounce, wherever in a cycle the window starts.
    OutlineByHeight,
    /// How much the outline varies.
    OutlineSpread,
    /// The edges of the region that the body is sometimes in and sometimes not.
    Sweep,
    /// The edges of the region that changes from frame to frame.
    Flicker,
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
/// those of the gauges.
const TEMPLATES: [Layout; 7] = [
    Layout { template: Template::FlowByPhase, slices: PHASES, cells: 6, weight: 0.19 },
    Layout { template: Template::GestureByPhase, slices: PHASES, cells: 4, weight: 0.105 },
    Layout { template: Template::GestureByHeight, slices: 2, cells: 6, weight: 0.105 },
    Layout { template: Template::OutlineByHeight, slices: 2, cells: 8, weight: 0.105 },
    Layout { template: Template::OutlineSpread, slices: 1, cells: 8, weight: 0.145 },
    Layout { template: Template::Sweep, slices: 1, cells: 8, weight: 0.105 },
    Layout { template: Template::Flicker, slices: 1, cells: 8, weight: 0.105 },
];

/// A quantity that is compared by ratio, coded as a bump on a scale of octaves.
struct Gauge {
    /// Differences well below this do not count.
    floor: f32,
    weight: f32,
}

/// Speed of travel, height of bounce, speed of rising and sinking, and whether anything moves.
const GAUGES: [Gauge; 4] = [
    Gauge { floor: 0.1, weight: 0.058 },
    Gauge { floor: 0.003, weight: 0.031 },
    Gauge { floor: 0.03, weight: 0.016 },
    Gauge { floor: 0.0005, weight: 0.035 },
];
/// Motion beyond this, about that of a waving hand, says more about build than about the action.
const BUSY: f32 = 0.008;
/// The marks of a gauge, half an octave apart, from two octaves under its floor.
const MARKS: usize = 20;
/// A descriptor is padded with zeros to whole vectors of this many values.
const LANES: usize = 64;

impl Layout {
    const fn length(&self) -> usize {
        self.slices * self.cells * self.cells * DIRECTIONS
    }
}

impl Gauge {
    fn read(&self, value: f32) -> impl Iterator<Item = f32> {
        let octaves = (1.0 + value / self.floor).log2().min(MARKS as f32 / 2.0 - 3.0);
        let bump = std::array::from_fn::<_, MARKS, _>(|mark| {
            (-(mark as f32 / 2.0 - 2.0 - octaves).powi(2) / 2.0).exp()
        });
        let scale = (self.weight / bump.iter().map(|height| height * height).sum::<f32>()).sqrt();
        bump.into_iter().map(move |height| height * scale)
    }
}

/// The descriptor of the default method: [`Self::LENGTH`] values from 0 up, of length at most 1.
///
/// ```
/// use sagoma_core::{Descriptor, Run, Sighting, Silhouette, Size, Timed, Timestamp};
/// use sagoma_represent::MotionTemplates;
///
/// // A bar that grows taller.
/// let glimpse = |step: usize| {
///     let silhouette: Silhouette = (20 - step..60).map(|y| Run::new(y, 25..35)).collect();
///     let sighting = Sighting { silhouette: &silhouette, scene: Size::new(64, 64), frames: None };
///     Timed { time: Timestamp::of_frame(step, 25.0), value: MotionTemplates.observe(&sighting) }
/// };
/// let descriptor = MotionTemplates.describe(&Vec::from_iter((0..10).map(glimpse))).unwrap();
/// assert_eq!(descriptor.len(), MotionTemplates::LENGTH);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MotionTemplates;

impl MotionTemplates {
    /// The number of values in a descriptor.
    pub const LENGTH: usize = {
        let (mut length, mut index) = (GAUGES.len() * MARKS, 0);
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
        (descriptor.len() == Self::LENGTH).then(|| picture::draw(descriptor))
    }

    fn describe_with(set: InstructionSet, window: &[Timed<Glimpse>]) -> Option<Vec<f32>> {
        let stage = Stage::set(window)?;
        let tally: Tally = dispatch!(set.level(), simd => tally::gather(simd, window, &stage));
        let mut descriptor = Vec::with_capacity(Self::LENGTH);
        for layout in &TEMPLATES {
            let (start, (slices, noise)) = (descriptor.len(), tally.slices(layout.template));
            slices.iter().for_each(|slice| slice.pool_into(layout.cells, &mut descriptor));
            let counts = &mut descriptor[start..];
            let scale = layout.weight / (counts.iter().sum::<f32>() + noise);
            counts.iter_mut().for_each(|count| *count = (*count * scale).sqrt());
        }
        let readings =
            GAUGES.iter().zip([stage.travel, stage.bounce, stage.heave, stage.bustle.min(BUSY)]);
        descriptor.extend(readings.flat_map(|(gauge, value)| gauge.read(value)));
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
        Self::describe_with(InstructionSet::preferred(), window)
    }
}
