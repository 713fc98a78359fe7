//! The self-organising map.

mod batch;
mod binary_rows;
mod lattice;
mod online;
mod params;
mod run_table;
mod samples;
#[cfg(test)]
mod tests;
mod winners;

use std::sync::OnceLock;

use ndarray::{Array2, ArrayView2};
use sagoma_core::InstructionSet;
use serde::{Deserialize, Serialize};

pub use binary_rows::BinaryRows;
pub use lattice::Lattice;
pub use params::{SomParams, SomRule};
pub use winners::Winners;

use crate::kernel::{ReferencePoints, map_rows, stack};
use crate::linfa_traits::transformer;
use crate::stored::stored;
use crate::{Convergence, Error, check};
use run_table::RunTables;

/// What a [`Som`] has learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SomParts {
    /// How the units are laid out.
    pub lattice: Lattice,
    /// A row for each unit, in the lattice's reading order.
    pub prototypes: Array2<f32>,
    /// The residual is the relative change, over the last pass, in the mean squared distance from
    /// a sample to its winner.
    pub convergence: Convergence,
}

/// Kohonen's self-organising map: prototypes on a lattice, with like ones near each other.
///
/// The winner of a sample `p` is the unit with the nearest prototype. A unit at distance `r` from
/// the winner on the lattice has the weight `h = exp(-r² / 2s²)`, where the radius `s` shrinks from
/// pass to pass. [`SomRule`] says how prototypes then move. They start as random samples.
///
/// Samples are rows of floats, or [`BinaryRows`], for which every step is several times faster
/// and gives the same result up to rounding.
///
/// ```
/// use sagoma_learn::ndarray::array;
/// use sagoma_learn::{Lattice, SomParams};
///
/// let samples = array![[0.0, 0.0], [0.0, 0.2], [5.0, 5.0], [5.0, 5.2]];
/// let lattice = Lattice { width: 2, height: 1 };
/// let params = SomParams { lattice, final_radius: Some(0.2), ..SomParams::default() };
/// let winners = params.train(samples.view())?.winners(samples.view())?;
/// assert_eq!(winners.hit_map(), array![[2, 2]]);
/// assert!((winners.quantisation_error() - 0.1).abs() < 0.01);
/// # Ok::<(), sagoma_learn::Error>(())
/// ```
///
/// The online rule is that of Iosifidis, Tefas and Pitas, "View-invariant action recognition based
/// on artificial neural networks", IEEE TNNLS 23(3), 2012.
#[derive(Clone, Debug)]
pub struct Som {
    parts: SomParts,
    // Each is as large as the prototypes, and most maps meet only one kind of sample.
    references: OnceLock<ReferencePoints>,
    run_tables: OnceLock<RunTables>,
}

impl Som {
    /// Checks stored parts.
    pub fn from_parts(parts: SomParts) -> Result<Self, Error> {
        parts.lattice.validate()?;
        check::matrix("prototypes", parts.prototypes.view())?;
        check::count("prototypes", parts.lattice.units(), parts.prototypes.nrows())?;
        parts.convergence.validate()?;
        Ok(Self { parts, references: OnceLock::new(), run_tables: OnceLock::new() })
    }

    /// How the units are laid out.
    pub fn lattice(&self) -> Lattice {
        self.parts.lattice
    }

    /// A row for each unit, in the lattice's reading order.
    pub fn prototypes(&self) -> ArrayView2<'_, f32> {
        self.parts.prototypes.view()
    }

    /// The length of a sample.
    pub fn features(&self) -> usize {
        self.parts.prototypes.ncols()
    }

    /// How training ended.
    pub fn convergence(&self) -> Convergence {
        self.parts.convergence
    }

    /// The squared Euclidean distance from each row to each prototype.
    pub fn squared_distances(&self, samples: ArrayView2<'_, f32>) -> Result<Array2<f32>, Error> {
        check::input(samples, self.features())?;
        let references = self.references();
        Ok(map_rows(samples, self.lattice().units(), |samples| references.measure(samples)))
    }

    /// [`Som::squared_distances`] for binary samples.
    pub fn squared_distances_binary(&self, samples: &BinaryRows) -> Result<Array2<f32>, Error> {
        check::width(self.features(), samples.width())?;
        let tables = self.run_tables();
        Ok(stack(samples.len(), self.lattice().units(), |rows| tables.measure(samples, rows)))
    }

    /// Where each row falls on the map, which gives hit maps and the measures of a map's quality.
    pub fn winners(&self, samples: ArrayView2<'_, f32>) -> Result<Winners, Error> {
        check::input(samples, self.features())?;
        let references = self.references();
        let measure =
            |rows| references.measure(samples.slice_axis(ndarray::Axis(0), From::from(rows)));
        Ok(Winners::find(self.lattice(), samples.nrows(), measure))
    }

    /// [`Som::winners`] for binary samples.
    pub fn winners_binary(&self, samples: &BinaryRows) -> Result<Winners, Error> {
        check::width(self.features(), samples.width())?;
        let tables = self.run_tables();
        Ok(Winners::find(self.lattice(), samples.len(), |rows| tables.measure(samples, rows)))
    }

    // Neither of these may use threads: one that waited there could steal work that waits for it.
    fn references(&self) -> &ReferencePoints {
        self.references
            .get_or_init(|| ReferencePoints::new(InstructionSet::preferred(), self.prototypes()))
    }

    fn run_tables(&self) -> &RunTables {
        let set = InstructionSet::preferred();
        self.run_tables.get_or_init(|| RunTables::new(set, self.prototypes()))
    }
}

stored!(Som, SomParts);
transformer!(SomParams => Som, squared_distances);
