//! A descriptor of joints: histograms of a body's limbs and of how they move.
//!
//! The window is resampled to [`RATE`] skeletons a second, and lengths are divided by the body's
//! size. Left and right limbs are counted together, since estimators often swap them. Histograms
//! are normalised and square-rooted, so their squared distances are Hellinger distances.

mod curves;
mod histograms;
mod sample;
#[cfg(test)]
mod tests;

use std::f32::consts::PI;
use std::ops::Range;

use sagoma_core::{Descriptor, Sighting, Skeleton, Timed};

use self::histograms::{Bins, Slices, histogram};
use self::sample::{ANGLES, LIMBS, RELATIONS, Sample};
use crate::body::{HIPS, JOINTS, SHOULDERS};

pub use self::curves::JointCurves;
pub use self::sample::JointFrame;

/// Skeletons a second.
const RATE: f64 = 12.0;
/// The stages of a window that are told apart.
const PHASES: usize = 3;
/// Kinds of limb and of joint, each side counted with the other.
const LIMB_KINDS: usize = LIMBS / 2;
const JOINT_KINDS: usize = JOINTS.div_ceil(2);

const DIRECTION: Bins = Bins::Circular(12);
const HEADING: Bins = Bins::Circular(8);
const ANGLE: Bins = Bins::Linear(7, PI);
/// Up to one body height.
const DISTANCE: Bins = Bins::Linear(7, 1.0);

/// The angles, the tilts, and the height of the trunk.
const CURVES: usize = ANGLES / 2 + LIMB_KINDS + 1;
/// Samples over which each curve's change is measured. Together they show tempo and range.
const LAGS: [usize; 4] = [1, 2, 4, 8];
/// The trunk's height is measured from its mean over this many samples on either side.
const TREND: usize = 15;
/// Summed over the joints, a speed below this many heights a second is the estimator's jitter.
const JITTER: f32 = 0.3;

/// The number of values in each part, and its bins if a mirror reorders them.
const PARTS: [(usize, Option<Bins>); 8] = [
    (PHASES * LIMB_KINDS * DIRECTION.count(), Some(DIRECTION)),
    (JOINT_KINDS * HEADING.count(), Some(HEADING)),
    (PHASES * JOINT_KINDS * HEADING.count(), Some(HEADING)),
    (2 * LIMB_KINDS * ANGLE.count(), None),
    (ANGLES * ANGLE.count(), None),
    (LAGS.len() * CURVES, None),
    (2 * (CURVES - 1 + JOINT_KINDS), None),
    (PHASES * RELATIONS * DISTANCE.count(), None),
];
/// Each part's weight in a squared distance. They make the parts vary about equally between
/// clips of different actions, and a whole descriptor about as much as motion templates do.
const WEIGHTS: [f32; 8] = [0.1, 0.35, 0.27, 0.12, 0.24, 0.025, 0.013, 2.0];

/// Describes one person's joints over a window, and how they relate to a partner's.
///
/// It takes COCO's keypoints from any estimator, and uses their 3D positions where there are any.
/// Nothing depends on where the person is, how large they are, which side is called left, or the
/// frame rate. The [`Self::LENGTH`] values are from 0 up.
///
/// | Part | Kept apart by |
/// |---|---|
/// | The direction of each limb in the picture | Three phases of the window |
/// | The direction in which each joint moves, weighted by its speed | Nothing, and phase |
/// | The tilt of each limb, and the angles at and between limbs | Whether the trunk is low or high |
/// | How much those angles and the trunk's height change | Four lags, up to two thirds of a second |
/// | How they, and each joint's height, vary with the trunk's height | |
/// | [`Self::PAIR`]: distances from hips, hands and feet to the partner | Phase |
///
/// ```
/// use sagoma_represent::{Descriptor, JointDescriptor, JointFrame, Skeleton, Timed, Timestamp};
///
/// // Another tracker's x, y and confidence for each of COCO's keypoints, in each frame.
/// # let rows = |step| std::array::from_fn(|joint| [(joint % 2 * step) as f32, 9.0 * joint as f32, 1.0]);
/// # let track: Vec<[[f32; 3]; 17]> = (0..30).map(rows).collect();
/// let window = Vec::from_iter(track.iter().enumerate().map(|(index, &keypoints)| Timed {
///     time: Timestamp::of_frame(index, 30.0),
///     value: JointFrame::of(&[Skeleton::from_coco(keypoints)]),
/// }));
/// assert_eq!(JointDescriptor.describe(&window).unwrap().len(), JointDescriptor::LENGTH);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct JointDescriptor;

impl JointDescriptor {
    /// The number of values in a descriptor.
    pub const LENGTH: usize = {
        let (mut length, mut part) = (0, 0);
        while part < PARTS.len() {
            (length, part) = (length + PARTS[part].0, part + 1);
        }
        length
    };

    /// The values that describe a pair. They are 0 for someone alone.
    pub const PAIR: Range<usize> = Self::LENGTH - PARTS[PARTS.len() - 1].0..Self::LENGTH;

    /// For each value, the one that it changes places with when the video is mirrored.
    pub fn mirror_partners() -> Vec<usize> {
        let mut partners = Vec::with_capacity(Self::LENGTH);
        for (length, bins) in PARTS {
            let (start, count) = (partners.len(), bins.map_or(1, Bins::count));
            partners.extend(
                (0..length).map(|at| start + at - at % count + (count - at % count) % count),
            );
        }
        partners
    }
}

impl Descriptor for JointDescriptor {
    type Feature = Option<JointFrame>;
    type Output = Vec<f32>;

    fn observe(&self, _: &Sighting<'_>) -> Self::Feature {
        None
    }

    fn observe_with_joints(&self, _: &Sighting<'_>, skeletons: &[Skeleton]) -> Self::Feature {
        JointFrame::of(skeletons)
    }

    /// `None` unless joints are known over a sixth of a second.
    fn describe(&self, window: &[Timed<Self::Feature>]) -> Option<Vec<f32>> {
        let samples = Sample::measure(window, RATE)?;
        let heights = trunk_heights(&samples);
        let deviation = mean(heights.iter().map(|height| height * height)).sqrt();
        let scores = Vec::from_iter(heights.iter().map(|height| height / (deviation + 0.01)));
        let whole = Slices::whole(samples.len());
        let (phases, levels) = (Slices::phases(samples.len(), PHASES), Slices::by_sign(&scores));
        let curves = Vec::from_iter(samples.iter().zip(&heights).map(|(sample, height)| {
            let mut curves = [3.0 * height; CURVES];
            let pairs =
                [&sample.angles[..], &sample.tilts].into_iter().flat_map(|all| all.as_chunks().0);
            curves.iter_mut().zip(pairs).for_each(|(curve, [a, b])| *curve = (a + b) / 2.0);
            curves
        }));

        let polar = |&[x, y]: &[f32; 2]| (x.atan2(y), x.hypot(y));
        let counted = |&value: &f32| (value, 1.0);
        let headings = Vec::from_iter(samples.iter().map(|s| s.velocities.each_ref().map(polar)));
        let relations = samples.iter().map(|sample| match sample.relations {
            Some(distances) => distances.each_ref().map(counted),
            None => [(0.0, 0.0); 2 * RELATIONS],
        });
        let parts = [
            histogram(
                samples.iter().map(|s| s.limbs.each_ref().map(polar)),
                DIRECTION,
                &phases,
                0.0,
            ),
            histogram(headings.iter().copied(), HEADING, &whole, JITTER),
            histogram(headings.iter().copied(), HEADING, &phases, JITTER),
            histogram(samples.iter().map(|s| s.tilts.each_ref().map(counted)), ANGLE, &levels, 0.0),
            histogram(
                samples.iter().map(|s| s.angles.each_ref().map(counted)),
                ANGLE,
                &levels,
                0.0,
            ),
            changes(&curves),
            coupling(&samples, &curves, &scores),
            // A partner who is there for a moment counts for little.
            histogram(relations, DISTANCE, &phases, RELATIONS as f32),
        ];
        let weighted = parts
            .into_iter()
            .zip(WEIGHTS)
            .flat_map(|(part, weight)| part.into_iter().map(move |value| (value * weight).sqrt()));
        Some(Vec::from_iter(weighted)).filter(|values| values.iter().all(|value| value.is_finite()))
    }
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len().max(1) as f32;
    values.sum::<f32>() / count
}

/// The depth of the trunk below its trend, which leaves out walking away from the camera.
fn trunk_heights(samples: &[Sample]) -> Vec<f32> {
    let trunk = |sample: &Sample| (sample.depth(SHOULDERS) + sample.depth(HIPS)) / 2.0;
    let depths = Vec::from_iter(samples.iter().map(trunk));
    let trend = |at: usize| {
        mean(
            (0..2 * TREND + 1)
                .map(|k| depths[(at + k).saturating_sub(TREND).min(depths.len() - 1)]),
        )
    };
    let offsets = Vec::from_iter((0..depths.len()).map(|at| depths[at] - trend(at)));
    let middle = mean(offsets.iter().copied());
    offsets.into_iter().map(|offset| offset - middle).collect()
}

/// The mean absolute change of each curve over each lag, or over the window if that is shorter.
fn changes(curves: &[[f32; CURVES]]) -> Vec<f32> {
    let change = |lag: usize, curve: usize| {
        let later = &curves[lag.min(curves.len() - 1)..];
        mean(later.iter().zip(curves).map(|(a, b)| (a[curve] - b[curve]).abs()))
    };
    LAGS.into_iter().flat_map(|lag| (0..CURVES).map(move |curve| change(lag, curve))).collect()
}

/// The covariance of each angle and of each joint's depth with the trunk's standard score, as its
/// positive and its negative part.
fn coupling(samples: &[Sample], curves: &[[f32; CURVES]], scores: &[f32]) -> Vec<f32> {
    let covariance = |value: &dyn Fn(usize) -> f32| {
        mean(scores.iter().enumerate().map(|(at, score)| score * (value(at) - value(0))))
    };
    let angles = (0..CURVES - 1).map(|curve| covariance(&|at| 2.0 * curves[at][curve]));
    let depths = (0..JOINT_KINDS).map(|kind| {
        covariance(&|at| 3.0 * (samples[at].depths[2 * kind] + samples[at].depths[2 * kind + 1]))
    });
    angles.chain(depths).flat_map(|value| [value.max(0.0), (-value).max(0.0)]).collect()
}
