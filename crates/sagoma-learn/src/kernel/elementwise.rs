use std::f32::consts::LOG2_E;

use fearless_simd::{f32x16, i32x16, prelude::*};

use super::LANES;

/// `e^x` to about one part in a million, with `x` held within ±60 so that neither the result nor
/// its product with a weight is infinite or subnormal.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    /// `ln 2` in two parts, the first so short that its product with a whole number is exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    /// Taylor's series, from the highest power down.
    const SERIES: [f32; 6] = [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

    let x = x.max(-60.0).min(60.0);
    let twos = (x * LOG2_E).round_ties_even();
    let rest = twos.mul_add(-LN_2[1], twos.mul_add(-LN_2[0], x));
    let mut sum = f32x16::splat(simd, 1.0 / 720.0);
    for term in SERIES {
        sum = sum.mul_add(rest, term);
    }
    let power: i32x16<S> = (twos.to_int::<i32x16<S>>() + 127) << 23;
    sum * power.bitcast::<f32x16<S>>()
}

/// The index of the lowest value, and the first of several.
#[inline(always)]
pub(crate) fn lowest<S: Simd>(simd: S, values: &[f32]) -> usize {
    let (lines, rest) = values.as_chunks::<LANES>();
    let mut least = f32x16::splat(simd, f32::INFINITY);
    for line in lines {
        least = least.min(f32x16::load_array_ref(simd, line));
    }
    let least = rest.iter().copied().fold(least.reduce_min(), f32::min);
    for (index, line) in lines.iter().enumerate() {
        let found = f32x16::load_array_ref(simd, line).simd_eq(least).to_bitmask();
        if found != 0 {
            return index * LANES + found.trailing_zeros() as usize;
        }
    }
    rest.iter().position(|&value| value == least).map_or(0, |at| lines.len() * LANES + at)
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use sagoma_core::{InstructionSet, strategies};

    use super::*;

    proptest! {
        #![proptest_config(strategies::seeded(128))]

        #[test]
        fn exp_matches_the_standard_library(xs in vec(-80.0..80.0_f32, LANES)) {
            for set in InstructionSet::available() {
                let found = dispatch!(set.level(), simd => {
                    exp(simd, f32x16::from_slice(simd, &xs)).to_array()
                });
                for (x, found) in xs.iter().zip(found) {
                    prop_assert!((found / x.clamp(-60.0, 60.0).exp() - 1.0).abs() < 1e-6, "{set}");
                }
            }
        }

        #[test]
        fn the_first_lowest_value_is_found(values in vec(0..20_u8, 1..70)) {
            let expected = (0..values.len()).min_by_key(|&i| values[i]).unwrap();
            let values: Vec<f32> = values.into_iter().map(f32::from).collect();
            for set in InstructionSet::available() {
                prop_assert_eq!(dispatch!(set.level(), simd => lowest(simd, &values)), expected);
            }
        }
    }
}
