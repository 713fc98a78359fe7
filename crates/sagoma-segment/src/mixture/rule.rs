//! Settings in the kernel's fixed point.

use super::{VARIANCE_ONE, WEIGHT_ONE};
use crate::GOLDEN;

/// How one frame is matched and learned, in fixed point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    /// The squared threshold, in eighths.
    pub(super) threshold: i16,
    pub(crate) initial_variance: i16,
    pub(super) least_variance: i16,
    /// The largest variance whose match limit still fits in 16 bits.
    pub(super) most_variance: i16,
    pub(super) background_weight: i16,
    /// The learning rate in 65,536ths, then the faster rates of [`WEIGHT_STEPS`].
    pub(super) rates: [i16; 4],
    /// A component lighter than this is dropped.
    pub(super) least_weight: i16,
    /// Products round up when their fraction passes this. It moves from frame to frame, so that
    /// steps far below one unit still add up to the right amount.
    pub(super) dither: u16,
    /// Differences in the second and third channel are doubled this many times.
    pub(super) chroma_shift: u32,
}

impl Rule {
    /// A rule that learns nothing. Deviations are root mean square distances in colour space.
    pub(crate) fn new(threshold: f32, initial: f32, least: f32, background_share: f32) -> Self {
        let threshold = (threshold * threshold * 8.0).round() as i16;
        let most_variance = ((i16::MAX - 1) / threshold).saturating_mul(8);
        let variance = |deviation: f32| (deviation * deviation * VARIANCE_ONE) as i16;
        Self {
            threshold,
            initial_variance: variance(initial.max(least)).min(most_variance),
            least_variance: variance(least).min(most_variance),
            most_variance,
            background_weight: (background_share * f32::from(WEIGHT_ONE)).ceil() as i16,
            rates: [0; 4],
            least_weight: 0,
            dither: 0,
            chroma_shift: 0,
        }
    }

    /// The rule for update number `step`, which gives its frame a share `rate` of the model, up to
    /// a half.
    pub(crate) fn learning(self, rate: f32, step: u32) -> Self {
        let rate = if rate > 0.0 { (rate * 65_536.0).round().max(1.0) } else { 0.0 };
        let rates = [1.0, 4.0, 16.0, 64.0].map(|boost| (rate * boost) as i16);
        // A third of the weight that a component is born with.
        let least_weight = rates[0] / 12;
        Self { rates, least_weight, dither: (step as u16).wrapping_mul(GOLDEN), ..self }
    }

    /// Counts differences in the second and third channel double.
    pub(crate) fn stressing_chroma(self) -> Self {
        Self { chroma_shift: 1, ..self }
    }

    /// The variance for a deviation, within this rule's bounds.
    pub(crate) fn variance(&self, deviation: f32) -> i16 {
        ((deviation * deviation * VARIANCE_ONE) as i16)
            .clamp(self.least_variance, self.most_variance)
    }

    /// Every component matches within this distance, in levels.
    pub(crate) fn least_limit(&self) -> f32 {
        (f32::from((self.least_variance >> 3) * self.threshold) / VARIANCE_ONE).sqrt()
    }

    pub(crate) fn learns(&self) -> bool {
        self.rates[0] > 0
    }

    pub(super) fn newborn_weight(&self) -> i16 {
        (self.rates[0] / 4).max(1)
    }
}
