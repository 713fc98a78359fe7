//! The multilayer perceptron.

mod network;
mod params;
#[cfg(test)]
mod tests;
mod trainer;

use ndarray::{Array1, Array2, ArrayView2};
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

pub use params::MlpParams;

use crate::kernel::{Panel, Strided, map_rows};
use crate::linfa_traits::classifier;
use crate::stored::stored;
use crate::{Convergence, Error, check};
use network::PackedLayer;

/// One layer of an [`Mlp`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// A row for each input and a column for each unit.
    pub weights: Array2<f32>,
    /// One for each unit.
    pub biases: Array1<f32>,
}

/// What an [`Mlp`] has learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MlpParts {
    /// From the first hidden layer, if any, to the output layer, which has a unit for each class.
    pub layers: Vec<Layer>,
    /// The residual is the mean squared error of an output during the last pass.
    pub convergence: Convergence,
}

/// A multilayer perceptron of tanh units, with any number of hidden layers.
///
/// Each layer gives `y = 1.7159 tanh(2/3 (x W + b))`. The output of a sample's class is trained
/// towards 0.95 and the others towards -0.95, by backpropagation of `½ |y - target|²`:
///
/// ```text
/// v = momentum v - rate (mean gradient of the batch + weight_decay W),    W += v
/// ```
///
/// [Standardise](crate::Scaler) the features first.
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::MlpParams;
///
/// let corners = array![[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
/// let params = MlpParams { hidden: vec![8], ..MlpParams::default() };
/// let exclusive_or = params.train(corners.view(), &[0, 1, 1, 0])?;
/// assert!(exclusive_or.convergence().converged);
/// assert_eq!(exclusive_or.classify(corners.view())?, [0, 1, 1, 0]);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mlp {
    parts: MlpParts,
    packed: Vec<PackedLayer>,
}

impl Mlp {
    /// Checks stored parts.
    pub fn from_parts(parts: MlpParts) -> Result<Self, Error> {
        check::at_least_one("layers", parts.layers.len())?;
        let mut inputs = parts.layers[0].weights.nrows();
        for Layer { weights, biases } in &parts.layers {
            check::matrix("weights", weights.view())?;
            check::count("rows of weights", inputs, weights.nrows())?;
            check::vector("biases", biases.view(), weights.ncols())?;
            inputs = weights.ncols();
        }
        parts.convergence.validate()?;
        Ok(Self { packed: parts.layers.iter().map(PackedLayer::new).collect(), parts })
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.parts.layers[self.parts.layers.len() - 1].biases.len()
    }

    /// The length of a sample.
    pub fn features(&self) -> usize {
        self.parts.layers[0].weights.nrows()
    }

    /// How training ended.
    pub fn convergence(&self) -> Convergence {
        self.parts.convergence
    }

    /// The outputs for each row: near 0.95 for its class and -0.95 for the others.
    pub fn decision_values(&self, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        check::input(samples, self.features())?;
        let set = InstructionSet::preferred();
        Ok(map_rows(samples, self.classes(), |samples| {
            let (mut inputs, mut outputs) = (Panel::default(), Panel::default());
            self.packed[0].forward(set, Strided::of(&samples.as_standard_layout()), &mut outputs);
            for layer in &self.packed[1..] {
                std::mem::swap(&mut inputs, &mut outputs);
                layer.forward(set, inputs.strided(), &mut outputs);
            }
            outputs
        }))
    }
}

stored!(Mlp, MlpParts);
classifier!(MlpParams => Mlp);
