//! The decaying accumulator behind both kinds of motion history image.

use fearless_simd::{dispatch, f32x16, mask32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::{ArrayView2, ShapeBuilder};
use sagoma_core::{InstructionSet, Mask, Size, Timestamp};

use super::check_size;
use crate::Error;

/// The pixels of one word of a mask.
const BLOCK: usize = u64::BITS as usize;
const LANES: usize = 16;

/// `value ← min(max(keep × value − loss, 0) + gain × mask, ceiling)`
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) keep: f32,
    pub(super) loss: f32,
    pub(super) gain: f32,
    pub(super) ceiling: f32,
}

impl Step {
    #[inline]
    pub(super) fn apply(self, value: f32, mask: f32) -> f32 {
        ((self.keep * value - self.loss).max(0.0) + self.gain * mask).min(self.ceiling)
    }
}

/// An image in blocks that match a mask's words. Most of a scene has seen no foreground lately, and
/// its blocks are not touched.
#[derive(Clone, Debug)]
pub(super) struct Accumulator {
    size: Size,
    blocks: Vec<[f32; BLOCK]>,
    /// Whether each block holds anything but zeros.
    live: Vec<bool>,
    latest: Option<Timestamp>,
}

impl Accumulator {
    pub(super) fn new(size: Size) -> Result<Self, Error> {
        let count = size.checked()?.width.div_ceil(BLOCK) * size.height;
        Ok(Self { size, blocks: vec![[0.0; BLOCK]; count], live: vec![false; count], latest: None })
    }

    /// Applies the step that `step` gives for the seconds since the last mask, if there was one.
    pub(super) fn update(
        &mut self,
        mask: &Mask,
        time: Timestamp,
        step: impl FnOnce(Option<f64>) -> Step,
    ) -> Result<(), Error> {
        check_size(self.size, mask)?;
        if let Some(previous) = self.latest.filter(|&previous| previous > time) {
            return Err(Error::TimeReversed { time, previous });
        }
        let step = step(self.latest.replace(time).map(|previous| time.seconds_since(previous)));
        dispatch!(InstructionSet::preferred().level(), simd => advance(simd, self, mask, step));
        Ok(())
    }

    pub(super) fn image(&self) -> ArrayView2<'_, f32> {
        let Size { width, height } = self.size;
        let stride = if height == 0 { 0 } else { width.next_multiple_of(BLOCK) };
        let shape = (height, width).strides((stride, usize::from(stride > 0)));
        ArrayView2::from_shape(shape, self.blocks.as_flattened()).expect("a block for every word")
    }
}

#[simd]
fn advance<S: Simd>(simd: S, accumulator: &mut Accumulator, mask: &Mask, step: Step) {
    let splat = |value| f32x16::splat(simd, value);
    let (zero, gain, ceiling) = (splat(0.0), splat(step.gain), splat(step.ceiling));
    for ((block, live), &word) in
        accumulator.blocks.iter_mut().zip(&mut accumulator.live).zip(mask.words())
    {
        if word == 0 && !*live {
            continue;
        }
        let mut highest = zero;
        for (index, values) in block.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
            let set = mask32x16::from_bitmask(simd, word >> (LANES * index));
            let faded = (f32x16::from_slice(simd, values) * step.keep - step.loss).max(zero);
            let updated = set.select((faded + gain).min(ceiling), faded);
            updated.store_slice(values);
            highest = highest.max(updated);
        }
        *live = highest.simd_gt(zero).any_true();
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    proptest! {
        #![proptest_config(strategies::seeded(64))]

        #[test]
        fn the_kernel_matches_its_twin(
            masks in strategies::size(Size::new(150, 4)).prop_flat_map(|s| vec(strategies::mask_of(s), 1..8)),
            (keep, loss, gain, ceiling) in (0.5..1.0_f32, 0.0..0.6_f32, 0.0..2.0_f32, 1.0..4.0_f32),
        ) {
            let (size, step) = (masks[0].size(), Step { keep, loss, gain, ceiling });
            let twin = Array2::from_shape_fn((size.height, size.width), |(y, x)| {
                masks.iter().fold(0.0, |value, mask| step.apply(value, mask.get(x, y).into()))
            });
            for set in InstructionSet::available() {
                let mut accumulator = Accumulator::new(size).unwrap();
                for mask in &masks {
                    dispatch!(set.level(), simd => advance(simd, &mut accumulator, mask, step));
                }
                prop_assert_eq!(accumulator.image(), twin.view(), "{}", set);
            }
        }
    }
}
