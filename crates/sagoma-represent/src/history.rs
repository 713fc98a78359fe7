//! Motion history images (MHI) and the average silhouette.

mod accumulator;
mod descriptor;

use ndarray::{Array2, ArrayView2, s};
use sagoma_core::{Mask, Size, Timestamp};
use serde::{Deserialize, Serialize};

use self::accumulator::{Accumulator, Step};
pub use self::descriptor::{EmhiDescriptor, EmhiSettings, Scaling};
use crate::Error;
use crate::error::{check_positive, check_setting};

/// Taken off the energy at each step, so that it reaches 0 and never becomes a slow subnormal.
const ENERGY_LEAK: f32 = 1e-12;

/// The motion history image (MHI): 1 where the mask is set, fading evenly to 0 over a fixed time.
///
/// ```text
/// H_t = 1 where M_t is set, and max(0, H_(t−1) − Δt / duration) elsewhere
/// ```
///
/// ```
/// use sagoma_represent::{Mask, Mhi, Size, Timestamp};
/// use sagoma_represent::ndarray::array;
///
/// let mut history = Mhi::new(Size::new(4, 1), 2.0)?;
/// for (frame, picture) in ["#...", ".#..", "..#."].into_iter().enumerate() {
///     history.update(&Mask::from_picture(picture), Timestamp::of_frame(frame, 2.0))?;
/// }
/// assert_eq!(history.image(), array![[0.5, 0.75, 1.0, 0.0]]);
/// # Ok::<(), sagoma_represent::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mhi {
    duration: f32,
    accumulator: Accumulator,
}

impl Mhi {
    /// A blank history of masks of `size`, which remembers `duration` seconds.
    pub fn new(size: Size, duration: f32) -> Result<Self, Error> {
        check_positive("duration", duration)?;
        Ok(Self { duration, accumulator: Accumulator::new(size)? })
    }

    /// Takes in the next mask.
    pub fn update(&mut self, mask: &Mask, time: Timestamp) -> Result<(), Error> {
        self.accumulator.update(mask, time, |elapsed| {
            let loss = elapsed.unwrap_or(0.0) as f32 / self.duration;
            Step { keep: 1.0, loss, gain: 1.0, ceiling: 1.0 }
        })
    }

    /// The history, by row and column.
    pub fn image(&self) -> ArrayView2<'_, f32> {
        self.accumulator.image()
    }
}

/// The decay rate of an [`Emhi`]. The default is that of Chiu and Tsai (2012).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EmhiDecay {
    /// g, the share of the energy that is left after one frame: above 0, and at most 1.
    pub rate: f32,
    /// The frame rate at which that holds.
    pub frames_per_second: f32,
}

impl Default for EmhiDecay {
    fn default() -> Self {
        Self { rate: 0.99, frames_per_second: 25.0 }
    }
}

impl EmhiDecay {
    fn validate(self) -> Result<(), Error> {
        let valid = self.rate > 0.0 && self.rate <= 1.0;
        check_setting(valid, "rate", "above 0 and at most 1", self.rate)?;
        check_positive("frames_per_second", self.frames_per_second)
    }

    /// The update after `elapsed` seconds; the first frame has none, and counts once.
    fn step(self, elapsed: Option<f64>) -> Step {
        let frames = elapsed.map_or(1.0, |seconds| seconds * f64::from(self.frames_per_second));
        let rate = f64::from(self.rate);
        let keep = rate.powf(frames);
        let gain = if rate < 1.0 { (1.0 - keep) / (1.0 - rate) } else { frames };
        Step { keep: keep as f32, loss: ENERGY_LEAK, gain: gain as f32, ceiling: f32::MAX }
    }
}

/// The exponential motion history image of Chiu and Tsai (2012).
///
/// ```text
/// E_t = M_t + g E_(t−1),    E_0 = 0
/// ```
///
/// Energy builds up where the foreground stays or keeps returning, so passers-by leave little. It
/// decays at every pixel, as in the paper's equation; its prose has it decay on background only.
///
/// A mask that comes `k` nominal frames after the last counts as if it had been held for them all,
/// so the image is much the same at any frame rate:
///
/// ```text
/// E_t = M_t (1 − g^k) / (1 − g) + g^k E_(t−1)
/// ```
#[derive(Clone, Debug)]
pub struct Emhi {
    decay: EmhiDecay,
    accumulator: Accumulator,
}

impl Emhi {
    /// A blank history of masks of `size`.
    pub fn new(size: Size, decay: EmhiDecay) -> Result<Self, Error> {
        decay.validate()?;
        Ok(Self { decay, accumulator: Accumulator::new(size)? })
    }

    /// Takes in the next mask.
    pub fn update(&mut self, mask: &Mask, time: Timestamp) -> Result<(), Error> {
        self.accumulator.update(mask, time, |elapsed| self.decay.step(elapsed))
    }

    /// The energy, by row and column.
    pub fn image(&self) -> ArrayView2<'_, f32> {
        self.accumulator.image()
    }
}

/// The average silhouette: the share of the masks in which each pixel is set, by row and column.
///
/// ```text
/// A(x, y) = (1 / T) Σ_t M_t(x, y)
/// ```
///
/// ```
/// use sagoma_represent::Mask;
/// use sagoma_represent::ndarray::array;
///
/// let masks = ["##.", ".#."].map(Mask::from_picture);
/// assert_eq!(sagoma_represent::average_image(&masks)?, array![[0.5, 1.0, 0.0]]);
/// # Ok::<(), sagoma_represent::Error>(())
/// ```
pub fn average_image(masks: &[Mask]) -> Result<Array2<f32>, Error> {
    let size = masks.first().ok_or(Error::Empty { what: "masks" })?.size();
    let mut sum = Array2::zeros((size.height, size.width));
    for mask in masks {
        check_size(size, mask)?;
        mask.runs()
            .for_each(|run| sum.slice_mut(s![run.row(), run.columns()]).mapv_inplace(|n| n + 1.0));
    }
    Ok(sum / masks.len() as f32)
}

fn check_size(expected: Size, mask: &Mask) -> Result<(), sagoma_core::Error> {
    let found = mask.size();
    if found == expected {
        Ok(())
    } else {
        Err(sagoma_core::Error::SizeMismatch { expected, found })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use sagoma_core::strategies;

    use super::*;

    const SIZE: Size = Size::new(70, 3);

    fn at(frame: usize) -> Timestamp {
        Timestamp::from_seconds(1.8e9).after(frame as f64 / 25.0)
    }

    #[test]
    fn bad_input_is_refused() {
        let mut history = Mhi::new(SIZE, 1.0).unwrap();
        history.update(&Mask::new(SIZE), at(5)).unwrap();
        assert!(matches!(history.update(&Mask::new(SIZE), at(4)), Err(Error::TimeReversed { .. })));
        let turned = Mask::new(Size::new(3, 70));
        let error = history.update(&turned, at(6)).unwrap_err();
        assert_eq!(error.to_string(), "expected a frame of 70x3, but got 3x70");
        assert_eq!(average_image(&[Mask::new(SIZE), turned]), Err(error));
        assert!(average_image(&[]).is_err());
        assert!(Mhi::new(SIZE, 0.0).is_err() && Mhi::new(Size::new(9000, 1), 1.0).is_err());
        assert!(Emhi::new(SIZE, EmhiDecay { rate: 1.5, ..EmhiDecay::default() }).is_err());
    }

    proptest! {
        #![proptest_config(strategies::seeded(32))]

        #[test]
        fn the_images_match_their_definitions(masks in vec(strategies::mask_of(SIZE), 1..12)) {
            let mut mhi = Mhi::new(SIZE, 0.2).unwrap();
            let mut emhi = Emhi::new(SIZE, EmhiDecay::default()).unwrap();
            for (frame, mask) in masks.iter().enumerate() {
                mhi.update(mask, at(frame)).unwrap();
                emhi.update(mask, at(frame)).unwrap();
            }
            for ((y, x), average) in average_image(&masks).unwrap().indexed_iter() {
                let ages = || (0..).zip(masks.iter().rev()).filter(|(_, m)| m.get(x, y)).map(|(age, _)| age);
                let recency = ages().next().map_or(0.0, |age| (1.0 - age as f32 / 5.0).max(0.0));
                let energy: f32 = ages().map(|age| 0.99_f32.powi(age)).sum();
                prop_assert!((mhi.image()[[y, x]] - recency).abs() < 1e-5);
                prop_assert!((emhi.image()[[y, x]] - energy).abs() < 1e-4);
                prop_assert_eq!(*average, ages().count() as f32 / masks.len() as f32);
            }
        }

        #[test]
        fn skipping_repeated_frames_leaves_the_energy_unchanged(
            masks in vec(strategies::mask_of(SIZE), 2..6),
            rate in prop_oneof![Just(1.0), 0.5..1.0_f32],
        ) {
            let energy = |step: usize| {
                let mut emhi = Emhi::new(SIZE, EmhiDecay { rate, ..EmhiDecay::default() }).unwrap();
                for frame in (0..=3 * (masks.len() - 1)).step_by(step) {
                    emhi.update(&masks[frame.div_ceil(3)], at(frame)).unwrap();
                }
                emhi.image().to_owned()
            };
            prop_assert!((energy(1) - energy(3)).iter().all(|gap| gap.abs() < 1e-4));
        }
    }
}
