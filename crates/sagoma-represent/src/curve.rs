//! A quantity of each frame as a few smoothed samples.

/// The samples of each curve.
pub(crate) const TIMES: usize = 6;
/// Values are squashed to within this of 0.
const LIMIT: f32 = 2.0;

pub(crate) type Curve = [f32; TIMES];

/// For each frame of a window, its Gaussian weight in each sample.
pub(crate) struct Smoother(Vec<Curve>);

impl Smoother {
    /// From each frame's place in the window, from 0 to 1.
    pub(crate) fn new(places: impl Iterator<Item = f32>) -> Self {
        let gaussians = |place: f32| -> Curve {
            let place = place * TIMES as f32;
            std::array::from_fn(|time| (-2.0 * (place - time as f32 - 0.5).powi(2)).exp() + 1e-9)
        };
        let mut weights = Vec::from_iter(places.map(gaussians));
        let totals: Curve = std::array::from_fn(|time| weights.iter().map(|own| own[time]).sum());
        weights
            .iter_mut()
            .flat_map(|own| own.iter_mut().zip(totals))
            .for_each(|(w, total)| *w /= total);
        Self(weights)
    }

    pub(crate) fn sample(&self, values: impl Iterator<Item = f32>) -> Curve {
        let mut curve = [0.0; TIMES];
        for (value, weights) in values.zip(&self.0) {
            curve.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight * value);
        }
        curve
    }
}

pub(crate) fn centred(curve: Curve) -> Curve {
    let mean = curve.iter().sum::<f32>() / TIMES as f32;
    curve.map(|value| value - mean)
}

/// Each curve times its scale, squashed so that one bad frame cannot be all that counts.
pub(crate) fn concatenate(curves: impl IntoIterator<Item = (f32, Curve)>) -> Vec<f32> {
    let scaled = curves.into_iter().flat_map(|(scale, curve)| curve.map(|value| scale * value));
    scaled.map(|value| LIMIT * (value / LIMIT).tanh()).collect()
}
