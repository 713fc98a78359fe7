//! Period estimation.

use ndarray::{ArrayView2, s};

/// A lag is a period if the signal differs from itself there by less than this share of its mean
/// difference over shorter lags. Noise stays near 1.
const DIP: f64 = 0.5;
/// The first dip within this of the deepest is the period; the later ones are its multiples.
const NEAR_DEEPEST: f64 = 0.1;

/// The period in frames of a signal that has a row for each frame, or `None` if it does not repeat
/// within `longest` frames or is not finite. It takes one and a half periods to see one.
///
/// The signal can be anything that follows the pose, such as the body's width or its moments. The
/// period is the first deep dip of the normalised difference function, as in the YIN pitch
/// estimator, refined between frames by a parabola:
///
/// ```text
/// d(τ) = mean over t of ‖s(t + τ) − s(t)‖²          d′(τ) = d(τ) / mean of d(1), …, d(τ)
/// ```
///
/// ```
/// use sagoma_represent::ndarray::Array2;
/// use sagoma_represent::cycle_length;
///
/// let width = Array2::from_shape_fn((50, 1), |(frame, _)| (frame % 12) as f32);
/// assert_eq!(cycle_length(width.view(), 100).map(f32::round), Some(12.0));
/// ```
pub fn cycle_length(signal: ArrayView2<'_, f32>, longest: usize) -> Option<f32> {
    let frames = signal.nrows();
    let difference = |lag: usize| {
        let pairs = signal.slice(s![lag.., ..]).into_iter().zip(signal);
        pairs.map(|(late, early)| f64::from(late - early).powi(2)).sum::<f64>()
            / (frames - lag) as f64
    };
    let last = longest.min(2 * frames / 3);
    if last < 2 {
        return None;
    }
    let d: Vec<f64> = (0..frames.min(last + 2)).map(difference).collect();

    let (mut dips, mut sum) = (Vec::new(), 0.0);
    for (lag, around) in (1..).zip(d.array_windows()) {
        let &[before, here, after] = around;
        sum += here;
        if here < before && here <= after {
            let shift = (before - after) / (2.0 * (before - 2.0 * here + after));
            let floor = here - shift * (before - after) / 4.0;
            dips.push((f64::from(lag) + shift, floor * f64::from(lag) / sum));
        }
    }
    let deepest = dips.iter().map(|&(_, depth)| depth).fold(f64::INFINITY, f64::min);
    let period = dips.into_iter().find(|&(_, depth)| depth < DIP.min(deepest + NEAR_DEEPEST));
    period.map(|(lag, _)| lag as f32)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    #[test]
    fn what_does_not_repeat_has_no_cycle() {
        let of = |frames, signal: fn(f32) -> f32| {
            cycle_length(Array2::from_shape_fn((frames, 1), |(t, _)| signal(t as f32)).view(), 50)
        };
        for frames in [0, 1, 2, 3, 60] {
            assert_eq!(of(frames, |_| 1.0), None);
            assert_eq!(of(frames, |t| t), None);
            assert_eq!(of(frames, |_| f32::NAN), None);
        }
        assert_eq!(of(400, |t| (t / 12.0).sin()), None);
    }

    proptest! {
        #![proptest_config(strategies::seeded(128))]

        #[test]
        fn the_period_is_found_through_noise_and_a_strong_overtone(
            period in 10.0..40.0_f32,
            cycles in 2.0..5.0_f32,
            noise in prop::collection::vec(-0.1..0.1_f32, 200),
        ) {
            let signal = Array2::from_shape_fn(((period * cycles) as usize, 2), |(t, channel)| {
                (std::f32::consts::TAU * ((channel + 1) * t) as f32 / period).sin() + noise[t]
            });
            let found = cycle_length(signal.view(), 200).unwrap();
            prop_assert!((found - period).abs() < 0.5, "{}", found);
        }
    }
}
