use serde::{Deserialize, Serialize};

use crate::{Error, check};

/// A SOM's grid: a rectangle of units, numbered in reading order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lattice {
    /// Units in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Lattice {
    /// The most units. The batch rule holds a table of every pair of them.
    pub const MAX_UNITS: usize = 4096;

    /// The number of units.
    pub fn units(self) -> usize {
        self.width.saturating_mul(self.height)
    }

    pub(super) fn validate(self) -> Result<(), Error> {
        check::at_least_one("lattice", self.units())?;
        check::limit("units", self.units(), Self::MAX_UNITS)
    }

    /// The column and row of a unit.
    pub(super) fn position(self, unit: usize) -> (usize, usize) {
        (unit % self.width, unit / self.width)
    }
}

/// The neighbourhood function of one pass.
pub(super) struct Neighbourhood {
    lattice: Lattice,
    /// The neighbourhood weight at each offset from the winner, who is at the centre.
    pulls: Vec<f32>,
}

impl Neighbourhood {
    /// A smaller weight moves nothing, and would bring slow subnormal numbers into the products.
    const WEAKEST: f32 = 1e-12;

    /// A Gaussian of height `peak`.
    pub(super) fn new(lattice: Lattice, radius: f32, peak: f32) -> Self {
        let offsets = |side: usize| (0..2 * side - 1).map(move |i| i.abs_diff(side - 1) as f32);
        let pull = |x: f32, y: f32| peak * (-0.5 * (x.hypot(y) / radius).powi(2)).exp();
        let pulls = offsets(lattice.height)
            .flat_map(|y| offsets(lattice.width).map(move |x| pull(x, y)))
            .map(|pull| if pull < Self::WEAKEST { 0.0 } else { pull })
            .collect();
        Self { lattice, pulls }
    }

    /// Writes each unit's neighbourhood weight for `winner`.
    pub(super) fn around(&self, winner: usize, pulls: &mut [f32]) {
        let Lattice { width, height } = self.lattice;
        let (x, y) = self.lattice.position(winner);
        let table = self.pulls.chunks_exact(2 * width - 1).skip(height - 1 - y);
        for (row, offsets) in pulls.chunks_exact_mut(width).zip(table) {
            row.copy_from_slice(&offsets[width - 1 - x..][..width]);
        }
    }
}
