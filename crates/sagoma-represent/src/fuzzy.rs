//! Fuzzy memberships, and the action vectors made of them.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::error::check_setting;

/// An exponent this near a whole number is taken as one, and reached by multiplying.
const WHOLE: f32 = 1e-4;

/// How the memberships of one posture are scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Norm {
    /// They sum to 1.
    L1,
    /// Their squares sum to 1.
    L2,
}

/// Fuzzy vector quantisation: turns distances from prototypes into memberships.
///
/// ```text
/// d_k = ‖p − w_k‖ ^ (−2 / (m − 1))       u = d / ‖d‖       action vector = mean of u over postures
/// ```
///
/// At the paper's m = 1.1 the exponent is −20, so distances are first divided by the least of
/// them, which changes nothing in `u` and cannot overflow. Prototypes at a distance of 0 share the
/// whole membership.
///
/// ```
/// use sagoma_represent::ndarray::array;
/// use sagoma_represent::{Fuzzifier, Norm};
///
/// let fuzzifier = Fuzzifier { fuzziness: 2.0, norm: Norm::L1 };
/// // A row for each posture, and a column for each prototype.
/// let squared_distances = array![[1.0, 3.0], [5.0, 0.0]];
/// assert_eq!(fuzzifier.memberships(squared_distances.view())?, array![[0.75, 0.25], [0.0, 1.0]]);
/// assert_eq!(fuzzifier.action_vector(squared_distances.view())?, array![0.375, 0.625]);
/// # Ok::<(), sagoma_represent::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fuzzifier {
    /// m, above 1. Near 1, a posture belongs to its nearest prototype alone.
    pub fuzziness: f32,
    /// How memberships are scaled.
    pub norm: Norm,
}

impl Default for Fuzzifier {
    fn default() -> Self {
        Self { fuzziness: 1.2, norm: Norm::L1 }
    }
}

impl Fuzzifier {
    /// The settings of Iosifidis, Tefas and Pitas (2012), whose norm we read as the Euclidean one.
    pub fn paper() -> Self {
        Self { fuzziness: 1.1, norm: Norm::L2 }
    }

    /// Checks the settings.
    pub fn validate(&self) -> Result<(), Error> {
        let valid = self.fuzziness.is_finite() && self.fuzziness > 1.0;
        check_setting(valid, "fuzziness", "finite and above 1", self.fuzziness)
    }

    /// The memberships of each posture (row) in each prototype (column).
    pub fn memberships(
        &self,
        squared_distances: ArrayView2<'_, f32>,
    ) -> Result<Array2<f32>, Error> {
        self.validate()?;
        let usable = |distance: &f32| (0.0..f32::INFINITY).contains(distance);
        if !squared_distances.fold(true, |all, distance| all & usable(distance))
            && let Some(((row, column), &value)) =
                squared_distances.indexed_iter().find(|(_, distance)| !usable(distance))
        {
            let (what, index) = ("squared distance", vec![row, column]);
            return Err(Error::Cell { what, index, value: value.into() });
        }

        let mut ratios = squared_distances.to_owned();
        for mut row in ratios.rows_mut() {
            // Floats that are not negative sort as their bits do, and integer minima vectorise.
            let least = f32::from_bits(row.fold(u32::MAX, |least, d| least.min(d.abs().to_bits())));
            row.mapv_inplace(|distance| if distance == least { 1.0 } else { least / distance });
        }
        let mut memberships = power(ratios, 1.0 / (self.fuzziness - 1.0));
        for mut row in memberships.rows_mut() {
            let norm = match self.norm {
                Norm::L1 => row.sum(),
                Norm::L2 => row.dot(&row).sqrt(),
            };
            row *= norm.recip();
        }
        Ok(memberships)
    }

    /// The mean of the [`memberships`](Self::memberships) over the postures.
    pub fn action_vector(
        &self,
        squared_distances: ArrayView2<'_, f32>,
    ) -> Result<Array1<f32>, Error> {
        let memberships = self.memberships(squared_distances)?;
        memberships.mean_axis(Axis(0)).ok_or(Error::Empty { what: "postures" })
    }
}

/// Each cell to the power `exponent`: by repeated squaring of the whole array where that is whole.
fn power(base: Array2<f32>, exponent: f32) -> Array2<f32> {
    let whole = exponent.round() as u32;
    if whole == 0 || (exponent - whole as f32).abs() > WHOLE {
        return base.mapv_into(|cell| cell.powf(exponent));
    }
    let mut power = base.clone();
    for bit in (0..whole.ilog2()).rev() {
        power.mapv_inplace(|cell| cell * cell);
        if whole >> bit & 1 == 1 {
            power *= &base;
        }
    }
    power
}

#[cfg(test)]
mod tests {
    use ndarray::array;
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    #[test]
    fn zero_distances_share_the_membership_and_bad_ones_are_named() {
        let fuzzifier = Fuzzifier::default();
        let found = fuzzifier.memberships(array![[0.0, 1e-30, 0.0, 1e30]].view()).unwrap();
        assert_eq!(found, array![[0.5, 0.0, 0.5, 0.0]]);
        let error = fuzzifier.memberships(array![[1.0, 2.0], [f32::NAN, 1.0]].view()).unwrap_err();
        assert_eq!(error.to_string(), "the squared distance at [1, 0] is NaN");
        assert!(fuzzifier.action_vector(Array2::zeros((0, 3)).view()).is_err());
        assert!(Fuzzifier { fuzziness: 1.0, ..fuzzifier }.memberships(found.view()).is_err());
    }

    proptest! {
        #![proptest_config(strategies::seeded(128))]

        #[test]
        fn memberships_follow_the_formula_at_any_scale(
            distances in prop::collection::vec(1.0..4000.0_f32, 1..40),
            fuzziness in prop_oneof![Just(1.1), Just(1.2), Just(2.0), 1.05..4.0_f32],
            norm in prop::sample::select(&[Norm::L1, Norm::L2][..]),
            scale in prop::sample::select(&[1e-20, 1.0, 1e20][..]),
        ) {
            let exponent = -2.0 / (f64::from(fuzziness) - 1.0);
            let d: Array1<f64> = distances.iter().map(|&d| f64::from(d).sqrt().powf(exponent)).collect();
            let expected = &d / if norm == Norm::L1 { d.sum() } else { d.dot(&d).sqrt() };
            let scaled = Array1::from(distances).insert_axis(Axis(0)) * scale;
            let found = Fuzzifier { fuzziness, norm }.action_vector(scaled.view()).unwrap();
            for (&found, expected) in found.iter().zip(expected) {
                prop_assert!((f64::from(found) - expected).abs() < 1e-4);
            }
        }
    }
}
