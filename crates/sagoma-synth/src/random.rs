//! Short names for seeded random draws.

use std::cell::RefCell;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A generator behind a shared reference, so that one expression can make several draws.
pub(crate) struct Random(RefCell<Xoshiro256PlusPlus>);

impl Random {
    /// `stream` keeps apart the users of one seed.
    pub(crate) fn new(seed: u64, stream: u64) -> Self {
        let mixed = seed ^ stream.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        Self(Xoshiro256PlusPlus::seed_from_u64(mixed).into())
    }

    pub(crate) fn seed(&self) -> u64 {
        self.0.borrow_mut().r#gen()
    }

    pub(crate) fn uniform(&self, from: f32, to: f32) -> f32 {
        from + (to - from) * self.0.borrow_mut().r#gen::<f32>()
    }

    pub(crate) fn log_uniform(&self, from: f32, to: f32) -> f32 {
        from * (to / from).powf(self.uniform(0.0, 1.0))
    }

    /// Nearly Gaussian, with mean 0: the sum of three uniform numbers.
    pub(crate) fn normal(&self, deviation: f32) -> f32 {
        deviation * (0..3).map(|_| self.uniform(-1.0, 1.0)).sum::<f32>()
    }

    pub(crate) fn chance(&self, probability: f32) -> bool {
        self.uniform(0.0, 1.0) < probability
    }

    /// A whole number under `count`.
    pub(crate) fn below(&self, count: u32) -> u32 {
        self.0.borrow_mut().gen_range(0..count)
    }
}
