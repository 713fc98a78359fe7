//! Two descriptors as one.

use crate::{Descriptor, Sighting, Skeleton, Timed};

/// A pair of descriptors describes a window in both ways, if both can. Pairs nest.
impl<A: Descriptor<Feature: Clone>, B: Descriptor<Feature: Clone>> Descriptor for (A, B) {
    type Feature = (A::Feature, B::Feature);
    type Output = (A::Output, B::Output);

    fn observe(&self, sighting: &Sighting<'_>) -> Self::Feature {
        (self.0.observe(sighting), self.1.observe(sighting))
    }

    fn observe_with_joints(&self, sighting: &Sighting<'_>, joints: &[Skeleton]) -> Self::Feature {
        (self.0.observe_with_joints(sighting, joints), self.1.observe_with_joints(sighting, joints))
    }

    fn describe(&self, window: &[Timed<Self::Feature>]) -> Option<Self::Output> {
        let split = |&Timed { time, value: (ref first, ref second) }: &Timed<Self::Feature>| {
            (Timed { time, value: first.clone() }, Timed { time, value: second.clone() })
        };
        let (first, second): (Vec<_>, Vec<_>) = window.iter().map(split).unzip();
        Some((self.0.describe(&first)?, self.1.describe(&second)?))
    }
}
