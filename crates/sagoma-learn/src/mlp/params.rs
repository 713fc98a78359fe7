use ndarray::{Array1, Array2, ArrayView2};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

use super::trainer::Trainer;
use super::{Layer, Mlp, MlpParts};
use crate::{Convergence, Error, check};

/// The most weights in a network. Training holds three copies, which take 768 MiB.
const MAX_WEIGHTS: usize = 1 << 26;

/// The settings of an [`Mlp`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MlpParams {
    /// The number of units in each hidden layer. There may be none.
    pub hidden: Vec<usize>,
    /// The samples in each step; 1 is the online rule.
    pub batch: usize,
    /// The length of a step. Lower it for many features, or their sum saturates the units.
    pub rate: f32,
    /// The share of each step that carries into the next, under 1.
    pub momentum: f32,
    /// How strongly weights, but not biases, are drawn to 0.
    pub weight_decay: f32,
    /// The most times that each sample is seen.
    pub passes: usize,
    /// Training stops when the mean squared error of an output is no more than this.
    pub tolerance: f32,
    /// Chooses the first weights and the order of the samples.
    pub seed: u64,
}

/// One hidden layer, trained in small batches.
impl Default for MlpParams {
    fn default() -> Self {
        Self { hidden: vec![64], batch: 16, rate: 0.005, momentum: 0.9, ..Self::paper() }
    }
}

impl MlpParams {
    /// The settings of Iosifidis et al.: no hidden layer, and a step after each sample.
    pub fn paper() -> Self {
        Self {
            hidden: Vec::new(),
            batch: 1,
            rate: 0.05,
            momentum: 0.1,
            weight_decay: 0.0,
            passes: 1000,
            tolerance: 0.01,
            seed: 0,
        }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        self.hidden.iter().try_for_each(|&units| check::at_least_one("hidden", units))?;
        check::at_least_one("batch", self.batch)?;
        check::positive("rate", self.rate)?;
        let momentum = self.momentum;
        check::setting("momentum", momentum, "from 0 to under 1", (0.0..1.0).contains(&momentum))?;
        check::not_negative("weight_decay", self.weight_decay)?;
        check::at_least_one("passes", self.passes)?;
        check::not_negative("tolerance", self.tolerance)
    }

    /// Learns to give each row its label.
    pub fn train(&self, samples: ArrayView2<'_, f32>, labels: &[usize]) -> Result<Mlp, Error> {
        self.validate()?;
        let classes = check::labelled(samples, labels)?;
        let sizes = [&[samples.ncols()], &self.hidden[..], &[classes]].concat();
        let weights = sizes.windows(2).map(|pair| pair[0].saturating_mul(pair[1]));
        check::limit("weights", weights.fold(0, usize::saturating_add), MAX_WEIGHTS)?;

        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        let layers = Vec::from_iter(sizes.windows(2).map(|n| first_layer(n[0], n[1], &mut random)));
        self.descend(&layers, samples, labels, &mut random)
    }

    /// Goes on training a network, as with a lower rate or more samples. `hidden` is not used.
    pub fn refine(
        &self,
        network: &Mlp,
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
    ) -> Result<Mlp, Error> {
        self.validate()?;
        check::limit("classes", check::labelled(samples, labels)?, network.classes())?;
        check::width(network.features(), samples.ncols())?;
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        self.descend(&network.parts().layers, samples, labels, &mut random)
    }

    fn descend(
        &self,
        layers: &[Layer],
        samples: ArrayView2<'_, f32>,
        labels: &[usize],
        random: &mut Xoshiro256PlusPlus,
    ) -> Result<Mlp, Error> {
        let classes = layers[layers.len() - 1].biases.len();
        let mut trainer = Trainer::new(InstructionSet::preferred(), self, layers);
        let mut order = Vec::from_iter(0..labels.len());
        let mut convergence = Convergence::default();
        // Inside the pool, sharing the products of a large batch wakes no thread.
        rayon::scope(|_| {
            for _ in 0..self.passes {
                order.shuffle(random);
                let errors =
                    order.chunks(self.batch).map(|rows| trainer.step(samples, labels, rows));
                let error = errors.map(f64::from).sum::<f64>() / (labels.len() * classes) as f64;
                convergence = Convergence::judge(error as f32, self.tolerance);
                if convergence.converged {
                    break;
                }
            }
        });
        Mlp::from_parts(MlpParts { layers: trainer.layers(), convergence })
            .map_err(|_| Error::numerical("the weights diverged; lower the rate"))
    }
}

/// Weights of variance `1 / inputs`, which start each unit in its steep part.
fn first_layer(inputs: usize, units: usize, random: &mut impl Rng) -> Layer {
    let bound = (3.0 / inputs as f32).sqrt();
    let weights = Array2::from_shape_simple_fn((inputs, units), || random.gen_range(-bound..bound));
    Layer { weights, biases: Array1::zeros(units) }
}
