//! An ensemble of multilayer perceptrons, with weights of eight bits.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use sagoma_learn::{Convergence, Layer, Mlp, MlpParts, Scaler, ScalerParts};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Error;

/// A network's outputs run from minus this to this.
const TARGET: f32 = 0.95;
/// The least probability, which keeps its logarithm finite.
const FLOOR: f32 = 2e-3;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct StoredEnsemble {
    mean: Vec<f32>,
    scale: Vec<f32>,
    networks: Vec<Vec<StoredLayer>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct StoredLayer {
    /// Signed steps, by input and then by unit.
    weights: ByteBuf,
    /// The size of each unit's step, and its bias.
    units: Vec<(f32, f32)>,
}

impl StoredEnsemble {
    pub(super) fn of(scaler: &Scaler, networks: &[Mlp]) -> Self {
        let quantised = |Layer { weights, biases }: &Layer| {
            let steps =
                weights.fold_axis(Axis(0), f32::MIN_POSITIVE, |most, w| most.max(w.abs() / 127.0));
            let weights = Vec::from_iter((weights / &steps).iter().map(|w| w.round() as i8 as u8));
            StoredLayer {
                weights: weights.into(),
                units: steps.into_iter().zip(biases.to_vec()).collect(),
            }
        };
        let ScalerParts { mean, scale } = scaler.parts();
        let networks =
            networks.iter().map(|mlp| mlp.parts().layers.iter().map(quantised).collect());
        Self { mean: mean.to_vec(), scale: scale.to_vec(), networks: networks.collect() }
    }
}

pub(super) struct Ensemble {
    pub(super) stored: StoredEnsemble,
    scaler: Scaler,
    networks: Vec<Mlp>,
}

impl Ensemble {
    /// Checks that each network takes this many `inputs` and has this many `outputs`.
    pub(super) fn new(
        stored: StoredEnsemble,
        inputs: usize,
        outputs: usize,
    ) -> Result<Self, Error> {
        let layer = |StoredLayer { weights, units }: &StoredLayer| {
            let (steps, biases): (Vec<f32>, Vec<f32>) = units.iter().copied().unzip();
            let shape = (weights.len() / units.len().max(1), units.len());
            let weights = weights.iter().map(|&step| f32::from(step as i8)).collect();
            let weights = Array2::from_shape_vec(shape, weights).map_err(Error::damaged)?;
            Ok(Layer { weights: weights * Array1::from(steps), biases: biases.into() })
        };
        let network = |layers: &Vec<StoredLayer>| {
            let layers = layers.iter().map(layer).collect::<Result<_, Error>>()?;
            Ok(Mlp::from_parts(MlpParts { layers, convergence: Convergence::default() })?)
        };
        let networks: Vec<Mlp> =
            stored.networks.iter().map(network).collect::<Result<_, Error>>()?;
        let (mean, scale) = (stored.mean.clone().into(), stored.scale.clone().into());
        let scaler = Scaler::from_parts(ScalerParts { mean, scale })?;
        let fits = |mlp: &Mlp| (mlp.features(), mlp.classes()) == (inputs, outputs);
        if networks.is_empty() || !networks.iter().all(fits) || scaler.features() != inputs {
            return Err(Error::damaged("its networks do not fit its descriptor and its actions"));
        }
        Ok(Self { stored, scaler, networks })
    }

    pub(super) fn standardise(&self, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        Ok(self.scaler.standardise(samples)?)
    }

    /// For each standardised row, the probability of each output. Least squares on one-hot
    /// targets estimates just that.
    pub(super) fn probabilities(&self, rows: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        let mut sum = self.networks[0].decision_values(rows)?;
        for network in &self.networks[1..] {
            sum += &network.decision_values(rows)?;
        }
        let count = self.networks.len() as f32;
        sum.mapv_inplace(|sum| ((sum / count + TARGET) / (2.0 * TARGET)).clamp(FLOOR, 1.0));
        Ok(&sum / &sum.sum_axis(Axis(1)).insert_axis(Axis(1)))
    }
}
