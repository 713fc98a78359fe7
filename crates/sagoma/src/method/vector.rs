//! Descriptions as the vectors that classifiers take.

use ndarray::{Array, Array1, Array2, Axis, Dimension};
use sagoma_core::{Descriptor, Sighting, Skeleton, Timed};
use serde::{Deserialize, Serialize};

/// A description that can be written as numbers, the same count of them for every clip.
pub trait FeatureVector {
    /// Adds its numbers to the end of `vector`.
    fn append_to(&self, vector: &mut Vec<f32>);

    /// Its numbers.
    fn to_vector(&self) -> Vec<f32> {
        let mut vector = Vec::new();
        self.append_to(&mut vector);
        vector
    }
}

impl FeatureVector for f32 {
    fn append_to(&self, vector: &mut Vec<f32>) {
        vector.push(*self);
    }
}

impl FeatureVector for f64 {
    fn append_to(&self, vector: &mut Vec<f32>) {
        vector.push(*self as f32);
    }
}

impl<T: FeatureVector> FeatureVector for Vec<T> {
    fn append_to(&self, vector: &mut Vec<f32>) {
        self.iter().for_each(|item| item.append_to(vector));
    }
}

impl<T: FeatureVector, const N: usize> FeatureVector for [T; N] {
    fn append_to(&self, vector: &mut Vec<f32>) {
        self.iter().for_each(|item| item.append_to(vector));
    }
}

/// In row-major order.
impl<T: FeatureVector, D: Dimension> FeatureVector for Array<T, D> {
    fn append_to(&self, vector: &mut Vec<f32>) {
        self.iter().for_each(|item| item.append_to(vector));
    }
}

/// What a pair of descriptors gives: the first's numbers, then the second's.
impl<A: FeatureVector, B: FeatureVector> FeatureVector for (A, B) {
    fn append_to(&self, vector: &mut Vec<f32>) {
        self.0.append_to(vector);
        self.1.append_to(vector);
    }
}

/// Average pooling, for a descriptor that gives a varying number of rows, such as
/// [`MomentDescriptor`](sagoma_represent::MomentDescriptor) with its row for each span.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MeanRow<D>(pub D);

impl<D: Descriptor<Output = Array2<f32>>> Descriptor for MeanRow<D> {
    type Feature = D::Feature;
    type Output = Array1<f32>;

    fn observe(&self, sighting: &Sighting<'_>) -> D::Feature {
        self.0.observe(sighting)
    }

    fn observe_with_joints(&self, sighting: &Sighting<'_>, joints: &[Skeleton]) -> D::Feature {
        self.0.observe_with_joints(sighting, joints)
    }

    fn describe(&self, window: &[Timed<D::Feature>]) -> Option<Array1<f32>> {
        self.0.describe(window)?.mean_axis(Axis(0))
    }
}
