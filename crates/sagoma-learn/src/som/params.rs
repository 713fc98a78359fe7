use std::f32::consts::E;

use ndarray::{Array2, ArrayView2};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

use super::lattice::Neighbourhood;
use super::samples::Samples;
use super::{BinaryRows, Lattice, Som, SomParts, batch, online};
use crate::{Convergence, Error, check};

/// The most cells in all the prototypes together, which take 1 GiB.
const MAX_WEIGHTS: usize = 1 << 28;

/// How a [`Som`]'s prototypes move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SomRule {
    /// After each sample `p`, in random order: `w += rate h (p - w)`.
    Online,
    /// After each pass: `w = Σ h p / Σ h`. It has no rate, and needs fewer passes.
    Batch,
}

/// The settings of a [`Som`].
///
/// At pass `n` of `N`, counted from 0, the radius is `radius (final_radius / radius)^(n/N)` and
/// the rate is `rate exp(-n/N)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SomParams {
    /// How the units are laid out.
    pub lattice: Lattice,
    /// How prototypes move.
    pub rule: SomRule,
    /// How many times each sample is seen. All are run, since the radius follows them.
    pub passes: usize,
    /// The first radius, in units; `None` for a quarter of the lattice's width plus height.
    pub radius: Option<f32>,
    /// The radius that the passes shrink towards; `None` for the first one over `e`.
    pub final_radius: Option<f32>,
    /// The first rate of the online rule, up to 1.
    pub rate: f32,
    /// The largest [residual](SomParts::convergence) that counts as converged.
    pub tolerance: f32,
    /// Chooses the first prototypes and the order of the samples.
    pub seed: u64,
}

/// The batch rule, ending at a radius small enough for sharp prototypes.
impl Default for SomParams {
    fn default() -> Self {
        Self { rule: SomRule::Batch, passes: 30, final_radius: Some(0.5), ..Self::paper() }
    }
}

impl SomParams {
    /// The settings of Iosifidis et al.: the online rule on 12x12 units for 60 passes.
    pub fn paper() -> Self {
        Self {
            lattice: Lattice { width: 12, height: 12 },
            rule: SomRule::Online,
            passes: 60,
            radius: None,
            final_radius: None,
            rate: 0.1,
            // The shrinking radius alone takes a few hundredths off the error in each pass.
            tolerance: 0.1,
            seed: 0,
        }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        self.lattice.validate()?;
        check::at_least_one("passes", self.passes)?;
        self.radius.map_or(Ok(()), |radius| check::positive("radius", radius))?;
        self.final_radius.map_or(Ok(()), |radius| check::positive("final_radius", radius))?;
        let rate = self.rate;
        check::setting("rate", rate, "above 0 and at most 1", rate > 0.0 && rate <= 1.0)?;
        check::not_negative("tolerance", self.tolerance)
    }

    /// Learns a map of the rows. Beyond the map itself, it takes a few bytes for each row.
    pub fn train(&self, samples: ArrayView2<'_, f32>) -> Result<Som, Error> {
        check::records(samples)?;
        self.train_with(InstructionSet::preferred(), &samples)
    }

    /// [`SomParams::train`] for binary samples.
    pub fn train_binary(&self, samples: &BinaryRows) -> Result<Som, Error> {
        let (rows, columns) = samples.shape();
        if rows == 0 || columns == 0 {
            return Err(Error::Empty { array: "samples", rows, columns });
        }
        self.train_with(InstructionSet::preferred(), samples)
    }

    pub(super) fn train_with(
        &self,
        set: InstructionSet,
        samples: &impl Samples,
    ) -> Result<Som, Error> {
        self.validate()?;
        let (count, features) = samples.shape();
        check::limit("weights", features.saturating_mul(self.lattice.units()), MAX_WEIGHTS)?;
        let mut order = Order::new(count, self.seed);
        let mut prototypes = order.first_prototypes(samples, self.lattice);

        // Inside the pool, handing out each small piece of work wakes no thread.
        let residual = rayon::scope(|_| match self.rule {
            SomRule::Batch => last_change(self.schedule().map(|(radius, _)| {
                let pulls = Neighbourhood::new(self.lattice, radius, 1.0);
                batch::pass(set, samples, &pulls, &mut prototypes)
            })),
            SomRule::Online => {
                let mut learner = samples.learner(set, prototypes.view());
                let residual = last_change(self.schedule().map(|(radius, rate)| {
                    let pulls = Neighbourhood::new(self.lattice, radius, rate);
                    online::pass(set, &mut *learner, &pulls, order.shuffled())
                }));
                prototypes = learner.prototypes();
                residual
            }
        });
        let convergence = Convergence::judge(residual as f32, self.tolerance);
        Som::from_parts(SomParts { lattice: self.lattice, prototypes, convergence })
    }

    /// The radius and the rate of each pass.
    pub(super) fn schedule(&self) -> impl Iterator<Item = (f32, f32)> {
        let first = self.radius.unwrap_or((self.lattice.width + self.lattice.height) as f32 / 4.0);
        let last = self.final_radius.unwrap_or(first / E);
        (0..self.passes).map(move |pass| {
            let done = pass as f32 / self.passes as f32;
            (first.powf(1.0 - done) * last.powf(done), self.rate * (-done).exp())
        })
    }
}

/// Runs the passes, and gives the relative change that the last one made in the error.
fn last_change(errors: impl Iterator<Item = f64>) -> f64 {
    let (before, last) = errors.fold((0.0, 0.0), |(_, last), error| (last, error));
    (before - last).abs() / f64::max(before, last).max(f64::MIN_POSITIVE)
}

/// The random choices of one training.
pub(super) struct Order {
    samples: Vec<usize>,
    random: Xoshiro256PlusPlus,
}

impl Order {
    pub(super) fn new(count: usize, seed: u64) -> Self {
        Self { samples: (0..count).collect(), random: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    pub(super) fn shuffled(&mut self) -> &[usize] {
        self.samples.shuffle(&mut self.random);
        &self.samples
    }

    /// A different sample for each unit, as far as they go.
    pub(super) fn first_prototypes(
        &mut self,
        samples: &impl Samples,
        lattice: Lattice,
    ) -> Array2<f32> {
        let mut prototypes = Array2::zeros((lattice.units(), samples.shape().1));
        for (mut row, &sample) in prototypes.outer_iter_mut().zip(self.shuffled().iter().cycle()) {
            samples.sum(&[sample], row.as_slice_mut().expect("a row of a new array"));
        }
        prototypes
    }
}
