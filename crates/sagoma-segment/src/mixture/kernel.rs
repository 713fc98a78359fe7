//! Matching and learning for one block of pixels with `C` channels.

use fearless_simd::{i16x32, mask16x32, prelude::*, u8x32, u16x32};

use super::{LANES, MEAN_BITS, Row, VARIANCE_ONE, WEIGHT_ONE};

/// One quantity for each pixel of a block.
pub(crate) type Vector<S> = i16x32<S>;
/// The channels of a block, in the fixed point of the means.
pub(crate) type Sample<S, const C: usize> = [Vector<S>; C];

/// Weights at which a component's learning rate steps up. Each step stands for a quarter of the
/// weight before it, so the rate stays within a factor of two of `rate / weight`.
pub(super) const WEIGHT_STEPS: [i16; 3] = [WEIGHT_ONE / 2, WEIGHT_ONE / 8, WEIGHT_ONE / 32];
/// Differences are squared in quarters of a level.
pub(super) const QUARTER_SHIFT: u32 = MEAN_BITS - 2;

/// How one frame is matched and learned, in fixed point.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rule {
    /// The squared threshold, in eighths.
    pub(super) threshold: i16,
    pub(super) initial_variance: i16,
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
        /// 65,536 over the golden ratio, whose multiples spread most evenly.
        const GOLDEN: u16 = 40_503;
        let rate = if rate > 0.0 { (rate * 65_536.0).round().max(1.0) } else { 0.0 };
        let rates = [1.0, 4.0, 16.0, 64.0].map(|boost| (rate * boost) as i16);
        // A third of the weight that a component is born with.
        let least_weight = rates[0] / 12;
        Self { rates, least_weight, dither: (step as u16).wrapping_mul(GOLDEN), ..self }
    }

    pub(crate) fn learns(&self) -> bool {
        self.rates[0] > 0
    }

    pub(super) fn newborn_weight(&self) -> i16 {
        (self.rates[0] / 4).max(1)
    }
}

/// Block number `block` of each channel's row.
#[inline(always)]
pub(crate) fn load_sample<S: Simd, const C: usize>(
    simd: S,
    channels: [&[u8]; C],
    block: usize,
) -> Sample<S, C> {
    let mut sample = [Vector::splat(simd, 0); C];
    for (vector, channel) in sample.iter_mut().zip(channels) {
        let (low, high) = u8x32::from_slice(simd, &channel[block * LANES..][..LANES]).widen();
        *vector = low.combine(high).bitcast::<Vector<S>>() << MEAN_BITS;
    }
    sample
}

/// `value * rate / 65,536`, rounded by the rule's dither.
#[inline(always)]
fn scaled<S: Simd>(value: Vector<S>, rate: Vector<S>, rule: &Rule) -> Vector<S> {
    let mut whole = value;
    for lane in 0..LANES {
        whole[lane] = ((i32::from(value[lane]) * i32::from(rate[lane])) >> 16) as i16;
    }
    let fraction: u16x32<S> = (value * rate).bitcast();
    fraction.simd_gt(rule.dither).select(whole + 1, whole)
}

/// One component of each pixel of a block.
#[derive(Clone, Copy)]
struct Gaussian<S: Simd, const C: usize> {
    mean: Sample<S, C>,
    variance: Vector<S>,
}

impl<S: Simd, const C: usize> Gaussian<S, C> {
    /// The squared distance to `sample`, which stops growing at 64 levels.
    #[inline(always)]
    fn distance(&self, sample: &Sample<S, C>, rule: &Rule) -> Vector<S> {
        let mut sum = u16x32::splat(self.variance.simd, 0);
        for (channel, (&sample, &mean)) in sample.iter().zip(&self.mean).enumerate() {
            let shift = QUARTER_SHIFT - if channel == 0 { 0 } else { rule.chroma_shift };
            let quarters: u16x32<S> = ((sample - mean).abs() >> shift).min(256).bitcast();
            // The square of 256 wraps to 0; the low bits then make it the largest distance.
            sum = sum.saturating_add(quarters * quarters - (quarters >> 8));
        }
        (sum >> 1).bitcast()
    }

    /// The largest squared distance that matches.
    #[inline(always)]
    fn limit(&self, rule: &Rule) -> Vector<S> {
        (self.variance >> 3) * rule.threshold
    }

    /// This component in the chosen pixels, and `other` in the rest.
    #[inline(always)]
    fn or(mut self, chosen: mask16x32<S>, other: Self) -> Self {
        for (mean, other) in self.mean.iter_mut().zip(other.mean) {
            *mean = chosen.select(*mean, other);
        }
        self.variance = chosen.select(self.variance, other.variance);
        self
    }

    /// Moves the matched pixels towards `sample`, the faster the lighter they are.
    #[inline(always)]
    fn follow(
        mut self,
        matched: mask16x32<S>,
        (sample, distance): (&Sample<S, C>, Vector<S>),
        weight: Vector<S>,
        rule: &Rule,
    ) -> Self {
        let (simd, before) = (weight.simd, self);
        let mut rate = Vector::splat(simd, rule.rates[0]);
        for (step, &faster) in WEIGHT_STEPS.into_iter().zip(&rule.rates[1..]) {
            rate = weight.simd_lt(step).select(Vector::splat(simd, faster), rate);
        }
        for (mean, &sample) in self.mean.iter_mut().zip(sample) {
            *mean += scaled(sample - *mean, rate, rule);
        }
        self.variance += scaled(distance - self.variance, rate, rule);
        self.variance = self.variance.max(rule.least_variance).min(rule.most_variance);
        self.or(matched, before)
    }
}

impl Row<'_> {
    #[inline(always)]
    fn slot(&self, component: usize, block: usize) -> usize {
        component * self.depths.len() + block
    }

    #[inline(always)]
    fn gaussian<S: Simd, const C: usize>(&self, simd: S, slot: usize) -> Gaussian<S, C> {
        let lines = &self.shapes[slot * (C + 1)..][..=C];
        let variance = lines[C].load(simd);
        let mut mean = [variance; C];
        for (mean, line) in mean.iter_mut().zip(lines) {
            *mean = line.load(simd);
        }
        Gaussian { mean, variance }
    }

    #[inline(always)]
    fn put<S: Simd, const C: usize>(&mut self, slot: usize, gaussian: Gaussian<S, C>) {
        let lines = &mut self.shapes[slot * (C + 1)..][..=C];
        for (line, mean) in lines.iter_mut().zip(gaussian.mean) {
            line.store(mean);
        }
        lines[C].store(gaussian.variance);
    }

    /// The pixels in which the components heavier than `weight` leave room for it in the
    /// background. Adding them up takes the place of sorting.
    #[inline(always)]
    fn is_background<S: Simd>(&self, block: usize, weight: Vector<S>, rule: &Rule) -> mask16x32<S> {
        let mut heavier = Vector::splat(weight.simd, 0);
        for component in 0..self.depths[block].into() {
            let other = self.weights[self.slot(component, block)].load(weight.simd);
            heavier = other.simd_gt(weight).select(heavier.saturating_add(other), heavier);
        }
        heavier.simd_lt(rule.background_weight)
    }

    /// Gives the chosen pixels a single component, at `sample`.
    #[inline(always)]
    pub(crate) fn restart<S: Simd, const C: usize>(
        &mut self,
        block: usize,
        sample: &Sample<S, C>,
        chosen: mask16x32<S>,
        rule: &Rule,
    ) {
        let simd = chosen.token();
        for component in 0..self.depths[block].into() {
            let line = &mut self.weights[self.slot(component, block)];
            let weight = Vector::splat(simd, if component == 0 { WEIGHT_ONE } else { 0 });
            line.store(chosen.select(weight, line.load(simd)));
        }
        let fresh =
            Gaussian { mean: *sample, variance: Vector::splat(simd, rule.initial_variance) };
        self.put(block, fresh.or(chosen, self.gaussian(simd, block)));
    }

    /// Finds the foreground of a block, and teaches `sample` to the pixels in `learners`.
    #[inline(always)]
    pub(crate) fn update<S: Simd, const C: usize>(
        &mut self,
        block: usize,
        sample: &Sample<S, C>,
        learners: mask16x32<S>,
        rule: &Rule,
    ) -> mask16x32<S> {
        let simd = learners.token();
        let first = self.gaussian(simd, block);
        let distance = first.distance(sample, rule);
        let matched = distance.simd_le(first.limit(rule));
        let weight = self.weights[block].load(simd);
        self.put(block, first.follow(matched & learners, (sample, distance), weight, rule));
        if matched.all_true() {
            self.reweigh(block, Vector::splat(simd, 0), learners, rule);
            return !matched;
        }

        let mut winner = matched.select(Vector::splat(simd, 0), Vector::splat(simd, -1));
        let (mut unmatched, mut winning_weight) = (!matched, weight);
        for component in 1..self.depths[block] {
            let slot = self.slot(component.into(), block);
            let (gaussian, weight) = (self.gaussian(simd, slot), self.weights[slot].load(simd));
            let distance = gaussian.distance(sample, rule);
            let matched = unmatched & weight.simd_gt(0) & distance.simd_le(gaussian.limit(rule));
            self.put(slot, gaussian.follow(matched & learners, (sample, distance), weight, rule));
            winner = matched.select(Vector::splat(simd, component.into()), winner);
            winning_weight = matched.select(weight, winning_weight);
            unmatched &= !matched;
            if unmatched.all_false() {
                break;
            }
        }
        let foreground = unmatched | !self.is_background(block, winning_weight, rule);
        self.reweigh(block, winner, learners, rule);
        if (unmatched & learners).any_true() {
            self.replace_lightest(block, sample, unmatched & learners, rule);
        }
        self.promote_heaviest::<S, C>(simd, block);
        foreground
    }

    /// Moves the winner's weight towards 1 and the others towards 0.
    #[inline(always)]
    fn reweigh<S: Simd>(
        &mut self,
        block: usize,
        winner: Vector<S>,
        learners: mask16x32<S>,
        rule: &Rule,
    ) {
        let simd = learners.token();
        let (zero, rate) = (Vector::splat(simd, 0), Vector::splat(simd, rule.rates[0]));
        let (depth, mut weight) = (self.depths[block], zero);
        for component in 0..depth {
            let line = &mut self.weights[self.slot(component.into(), block)];
            let (before, won) = (line.load(simd), winner.simd_eq(i16::from(component)));
            let target = won.select(Vector::splat(simd, WEIGHT_ONE), zero);
            let after = before + scaled(target - before, rate, rule);
            weight = learners.select(after.simd_lt(rule.least_weight).select(zero, after), before);
            line.store(weight);
        }
        self.depths[block] -= u8::from((depth > 1) & weight.simd_eq(0).all_true());
    }

    /// Puts a new component at `sample` in the place of the first of the lightest.
    #[inline(always)]
    fn replace_lightest<S: Simd, const C: usize>(
        &mut self,
        block: usize,
        sample: &Sample<S, C>,
        mut waiting: mask16x32<S>,
        rule: &Rule,
    ) {
        let simd = waiting.token();
        let reach = self.components.min(usize::from(self.depths[block]) + 1);
        let mut lightest = Vector::splat(simd, i16::MAX);
        for component in 0..reach {
            lightest = lightest.min(self.weights[self.slot(component, block)].load(simd));
        }
        let fresh =
            Gaussian { mean: *sample, variance: Vector::splat(simd, rule.initial_variance) };
        for component in 0..reach {
            let slot = self.slot(component, block);
            let weight = self.weights[slot].load(simd);
            let chosen = waiting & weight.simd_eq(lightest);
            if chosen.any_true() {
                let newborn = Vector::splat(simd, rule.newborn_weight());
                self.weights[slot].store(chosen.select(newborn, weight));
                self.put(slot, fresh.or(chosen, self.gaussian(simd, slot)));
                self.depths[block] = self.depths[block].max(component as u8 + 1);
                waiting &= !chosen;
            }
        }
    }

    /// Swaps the first component with any that has outgrown it.
    #[inline(always)]
    fn promote_heaviest<S: Simd, const C: usize>(&mut self, simd: S, block: usize) {
        for component in 1..self.depths[block].into() {
            let slot = self.slot(component, block);
            let (first, other) = (self.weights[block].load(simd), self.weights[slot].load(simd));
            let outgrown = other.simd_gt(first);
            if outgrown.any_true() {
                self.weights[block].store(first.max(other));
                self.weights[slot].store(first.min(other));
                let (first, other) =
                    (self.gaussian::<S, C>(simd, block), self.gaussian(simd, slot));
                self.put(block, other.or(outgrown, first));
                self.put(slot, first.or(outgrown, other));
            }
        }
    }
}
