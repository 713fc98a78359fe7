//! One person's per-frame features, for a descriptor of known or of hidden type.

use std::sync::Arc;

use sagoma_core::{Descriptor, Sighting, Skeleton, Timed, Timestamp};

use crate::Error;
use crate::domain::Shift;
use crate::method::{Recogniser, Verdict};

/// The start of a window that holds every frame.
pub(crate) const EVER: Timestamp = Timestamp::from_nanos(i64::MIN);

/// A descriptor's features of recent frames, in time order.
pub(crate) struct FeatureBuffer<D: Descriptor>(Vec<Timed<D::Feature>>);

impl<D: Descriptor> Default for FeatureBuffer<D> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<D: Descriptor> FeatureBuffer<D> {
    pub(crate) fn observe(
        &mut self,
        descriptor: &D,
        time: Timestamp,
        sighting: &Sighting<'_>,
        skeletons: &[Skeleton],
    ) {
        self.0.push(Timed { time, value: descriptor.observe_with_joints(sighting, skeletons) });
    }

    pub(crate) fn forget_before(&mut self, time: Timestamp) {
        self.0.drain(..self.0.partition_point(|feature| feature.time < time));
    }

    /// Describes the frames from `since` on.
    pub(crate) fn describe(&self, descriptor: &D, since: Timestamp) -> Option<D::Output> {
        let window = &self.0[self.0.partition_point(|feature| feature.time < since)..];
        if window.is_empty() { None } else { descriptor.describe(window) }
    }
}

/// A [`FeatureBuffer`] and its recogniser, with the method's types hidden.
pub(crate) trait Scorer: Send {
    fn observe(&mut self, time: Timestamp, sighting: &Sighting<'_>, skeletons: &[Skeleton]);
    /// Notes that the person is missing, and gives whether the recogniser judges such frames.
    fn observe_absence(&mut self, time: Timestamp) -> bool;
    fn forget_before(&mut self, time: Timestamp);
    fn judge(&self, since: Timestamp, shift: Shift) -> Result<Option<Verdict>, Error>;
    fn export(&self) -> Result<Option<Vec<f32>>, Error>;
    fn distances(&self) -> Vec<(&str, usize, f32)>;
}

impl<R: Recogniser> Scorer for (Arc<R>, FeatureBuffer<R::Descriptor>) {
    fn observe(&mut self, time: Timestamp, sighting: &Sighting<'_>, skeletons: &[Skeleton]) {
        self.1.observe(self.0.descriptor(), time, sighting, skeletons);
    }

    fn observe_absence(&mut self, time: Timestamp) -> bool {
        self.0.absence().map(|value| self.1.0.push(Timed { time, value })).is_some()
    }

    fn forget_before(&mut self, time: Timestamp) {
        self.1.forget_before(time);
    }

    fn judge(&self, since: Timestamp, shift: Shift) -> Result<Option<Verdict>, Error> {
        self.1
            .describe(self.0.descriptor(), since)
            .map(|sample| shift.judge(&*self.0, &sample))
            .transpose()
    }

    fn distances(&self) -> Vec<(&str, usize, f32)> {
        let sample = self.1.describe(self.0.descriptor(), EVER);
        sample.map(|sample| self.0.distances(&sample)).unwrap_or_default()
    }

    fn export(&self) -> Result<Option<Vec<f32>>, Error> {
        self.1.describe(self.0.descriptor(), EVER).map(|sample| self.0.export(&sample)).transpose()
    }
}
