//! Matching and learning for one block of pixels with `C` channels.

use fearless_simd::{i16x32, mask16x32, prelude::*, u8x32, u16x32};

use super::{LANES, MEAN_BITS, Row, Rule, WEIGHT_ONE};

/// One quantity for each pixel of a block.
pub(crate) type Vector<S> = i16x32<S>;
/// The channels of a block, in the fixed point of the means.
pub(crate) type Sample<S, const C: usize> = [Vector<S>; C];

/// Weights at which a component's learning rate steps up. Each step stands for a quarter of the
/// weight before it, so the rate stays within a factor of two of `rate / weight`.
pub(super) const WEIGHT_STEPS: [i16; 3] = [WEIGHT_ONE / 2, WEIGHT_ONE / 8, WEIGHT_ONE / 32];
/// Differences are squared in quarters of a level.
pub(super) const QUARTER_SHIFT: u32 = MEAN_BITS - 2;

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

/// Writes values from 0 to 255 as block number `block` of a row.
#[inline(always)]
pub(crate) fn store_levels<S: Simd>(levels: Vector<S>, row: &mut [u8], block: usize) {
    let (low, high) = levels.bitcast::<u16x32<S>>().split();
    low.relaxed_narrow(high).store_slice(&mut row[block * LANES..][..LANES]);
}

/// `value * rate / 65,536`, rounded by the rule's dither.
#[inline(always)]
fn scaled<S: Simd>(value: Vector<S>, rate: Vector<S>, rule: &Rule) -> Vector<S> {
    let mut whole = value;
    for lane in 0..LANES {
        whole[lane] = ((i32::from(value[lane]) * i32::from(rate[lane])) >> 16) as i16;
    }
    let fraction: u16x32<S> = (value * rate).bitcast();
    whole + fraction.saturating_sub(rule.dither).min(1).bitcast::<Vector<S>>()
}

/// One component of each pixel of a block.
#[derive(Clone, Copy)]
struct Gaussian<S: Simd, const C: usize> {
    mean: Sample<S, C>,
    variance: Vector<S>,
}

impl<S: Simd, const C: usize> Gaussian<S, C> {
    /// The squared distance to `sample`, which stops growing at 64 levels. With a `zoom` of 1 it
    /// is a quarter of that, and reaches 128 levels.
    #[inline(always)]
    fn distance(&self, sample: &Sample<S, C>, zoom: u32, rule: &Rule) -> Vector<S> {
        let mut sum = u16x32::splat(self.variance.simd, 0);
        for (channel, (&sample, &mean)) in sample.iter().zip(&self.mean).enumerate() {
            let shift = QUARTER_SHIFT + zoom - if channel == 0 { 0 } else { rule.chroma_shift };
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

    #[inline(always)]
    fn mismatch(mut self, sample: &Sample<S, C>, rule: &Rule) -> Vector<S> {
        self.variance = self.variance.max(rule.least_variance);
        let (distance, limit) = (self.distance(sample, 1, rule), self.limit(rule) >> 2);
        let mut points = Vector::splat(limit.simd, 0);
        for doublings in 0..3 {
            points = (distance >> doublings).simd_gt(limit).select(points + 1, points);
        }
        points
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
        let simd = weight.simd;
        let mut rate = Vector::splat(simd, rule.rates[0]);
        if (matched & weight.simd_lt(WEIGHT_STEPS[0])).any_true() {
            for (step, &faster) in WEIGHT_STEPS.into_iter().zip(&rule.rates[1..]) {
                rate = weight.simd_lt(step).select(Vector::splat(simd, faster), rate);
            }
        }
        let rate = matched.select(rate, Vector::splat(simd, 0));
        for (mean, &sample) in self.mean.iter_mut().zip(sample) {
            *mean += scaled(sample - *mean, rate, rule);
        }
        let variance = self.variance + scaled(distance - self.variance, rate, rule);
        self.variance = matched
            .select(variance.max(rule.least_variance).min(rule.most_variance), self.variance);
        self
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
        variance: Vector<S>,
        chosen: mask16x32<S>,
    ) {
        let simd = chosen.token();
        for component in 0..self.depths[block].into() {
            let line = &mut self.weights[self.slot(component, block)];
            let weight = Vector::splat(simd, if component == 0 { WEIGHT_ONE } else { 0 });
            line.store(chosen.select(weight, line.load(simd)));
        }
        let fresh = Gaussian { mean: *sample, variance };
        self.put(block, fresh.or(chosen, self.gaussian(simd, block)));
    }

    /// The means of the heaviest components.
    #[inline(always)]
    pub(crate) fn dominant<S: Simd, const C: usize>(&self, simd: S, block: usize) -> Sample<S, C> {
        self.gaussian(simd, block).mean
    }

    /// How badly `sample` fits the nearest background component, without learning: one point each
    /// for passing 1, 2 and 4 times the limit of the squared distance.
    #[inline(always)]
    pub(crate) fn mismatch<S: Simd, const C: usize>(
        &self,
        block: usize,
        sample: &Sample<S, C>,
        rule: &Rule,
    ) -> Vector<S> {
        let simd = sample[0].simd;
        let mut least = self.gaussian(simd, block).mismatch(sample, rule);
        for component in 1..self.depths[block].into() {
            if least.simd_eq(0).all_true() {
                break;
            }
            let slot = self.slot(component, block);
            let weight = self.weights[slot].load(simd);
            let counts = weight.simd_gt(0) & self.is_background(block, weight, rule);
            least =
                counts.select(least.min(self.gaussian(simd, slot).mismatch(sample, rule)), least);
        }
        least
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
        let distance = first.distance(sample, 0, rule);
        let matched = distance.simd_le(first.limit(rule));
        let weight = self.weights[block].load(simd);
        if matched.any_true() {
            self.put(block, first.follow(matched & learners, (sample, distance), weight, rule));
        }
        if matched.all_true() {
            self.reweigh(block, Vector::splat(simd, 0), learners, rule);
            return !matched;
        }

        let mut winner = matched.select(Vector::splat(simd, 0), Vector::splat(simd, -1));
        let (mut unmatched, mut winning_weight) = (!matched, weight);
        let mut has_other_winner = false;
        for component in 1..self.depths[block] {
            let slot = self.slot(component.into(), block);
            let weight = self.weights[slot].load(simd);
            let candidates = unmatched & weight.simd_gt(0);
            if candidates.all_false() {
                continue;
            }
            let gaussian = self.gaussian(simd, slot);
            let distance = gaussian.distance(sample, 0, rule);
            let matched = candidates & distance.simd_le(gaussian.limit(rule));
            if matched.all_false() {
                continue;
            }
            self.put(slot, gaussian.follow(matched & learners, (sample, distance), weight, rule));
            winner = matched.select(Vector::splat(simd, component.into()), winner);
            winning_weight = matched.select(weight, winning_weight);
            has_other_winner = true;
            unmatched &= !matched;
            if unmatched.all_false() {
                break;
            }
        }
        let mut foreground = unmatched;
        if has_other_winner {
            foreground |= !self.is_background(block, winning_weight, rule);
        }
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
