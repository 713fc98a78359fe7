//! A few physical curves of a skeleton, which are much the same in any room and from any side.

use sagoma_core::{Descriptor, Sighting, Skeleton, Timed};

use super::sample::{Sample, THIGHS, TRUNK};
use super::{JointDescriptor, JointFrame, RATE};
use crate::body::{ANKLES, HIPS, SHOULDERS};
use crate::curve::{Smoother, TIMES, centred, concatenate};

/// The drop of the shoulders and of the hips, their heights over the ankles, and how upright the
/// trunk and the thighs are, each at six times. Place, size, mirroring, swapped sides and the frame
/// rate leave them as they are.
///
/// They tell apart changes of posture, such as sitting down and falling, from few examples.
/// Gestures need the [`JointDescriptor`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct JointCurves;

impl JointCurves {
    /// The number of values in a descriptor.
    pub const LENGTH: usize = 6 * TIMES;
}

impl Descriptor for JointCurves {
    type Feature = Option<JointFrame>;
    type Output = Vec<f32>;

    fn observe(&self, _: &Sighting<'_>) -> Self::Feature {
        None
    }

    fn observe_with_joints(&self, sighting: &Sighting<'_>, joints: &[Skeleton]) -> Self::Feature {
        JointDescriptor.observe_with_joints(sighting, joints)
    }

    /// `None` unless joints are known over a sixth of a second.
    fn describe(&self, window: &[Timed<Self::Feature>]) -> Option<Vec<f32>> {
        let samples = Sample::measure(window, RATE)?;
        let last = (samples.len() - 1) as f32;
        let smoother = Smoother::new((0..samples.len()).map(|index| index as f32 / last));
        let level = |of: &dyn Fn(&Sample) -> f32| smoother.sample(samples.iter().map(of));
        let upright = |sample: &Sample, limb: usize| {
            let [x, y] = [0, 1].map(|axis| sample.limbs[limb][axis] + sample.limbs[limb + 1][axis]);
            y / (x.hypot(y) + 0.05)
        };
        let values = concatenate([
            (4.0, centred(level(&|sample| sample.depth(SHOULDERS)))),
            (4.0, centred(level(&|sample| sample.depth(HIPS)))),
            (2.0, level(&|sample| sample.depth(ANKLES) - sample.depth(SHOULDERS) - 0.4)),
            (2.0, level(&|sample| sample.depth(ANKLES) - sample.depth(HIPS) - 0.2)),
            (1.0, level(&|sample| upright(sample, TRUNK) + 0.5)),
            (0.5, level(&|sample| upright(sample, THIGHS) - 0.5)),
        ]);
        Some(values).filter(|values| values.iter().all(|value| value.is_finite()))
    }
}
