//! One-versus-rest training on a working set.
//!
//! linfa-svm fills the whole kernel matrix of the samples it is given, though most of them lie far
//! outside the margin and have no bearing on the optimum. So it is given a working set: the
//! samples that [screening](super::screening) puts near the margin, and then any that its solution
//! gets wrong, until there are none. That solution is the optimum for all the samples.

use linfa::DatasetBase;
use linfa::traits::Fit;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use sagoma_core::InstructionSet;

use super::radial::RadialSums;
use super::screening::Screening;
use super::{Balance, SvmParams};
use crate::{Convergence, Error};

/// A sample this little outside the margin may yet cross it, so it joins the working set.
pub(super) const NEAR_MARGIN: f32 = 1.1;

/// The decision value of a class with no samples: finite, and under any that a machine gives.
const ABSENT: f32 = -1000.0;

/// How far single precision can move a margin, for each unit of the coefficients' sum.
const ROUNDING: f32 = 1e-6;

pub(super) struct Machine {
    /// The row and the signed coefficient of each support vector.
    pub(super) support: Vec<(usize, f32)>,
    pub(super) intercept: f32,
    pub(super) convergence: Convergence,
}

pub(super) struct Problem<'a> {
    params: &'a SvmParams,
    gamma: f32,
    samples: ArrayView2<'a, f32>,
    is_member: Vec<bool>,
    members: usize,
}

impl<'a> Problem<'a> {
    pub(super) fn new<'b: 'a>(
        params: &'a SvmParams,
        gamma: f32,
        samples: ArrayView2<'b, f32>,
        labels: &[usize],
        class: usize,
    ) -> Self {
        let is_member = Vec::from_iter(labels.iter().map(|&label| label == class));
        let members = is_member.iter().filter(|&&is_member| is_member).count();
        Self { params, gamma, samples: samples.reborrow(), is_member, members }
    }

    pub(super) fn solve(&self, screening: &Screening<'_>) -> Result<Machine, Error> {
        if self.members == 0 {
            let convergence = Convergence::judge(0.0, 0.0);
            return Ok(Machine { support: Vec::new(), intercept: ABSENT, convergence });
        }
        let bound = |&side: &bool| if side { self.cost(side) } else { -self.cost(side) };
        let mut margins = screening.margins(&Vec::from_iter(self.is_member.iter().map(bound)));
        let mut is_working = vec![false; margins.len()];
        loop {
            is_working
                .iter_mut()
                .zip(&margins)
                .for_each(|(is, &margin)| *is |= margin < NEAR_MARGIN);
            let rows = Vec::from_iter((0..margins.len()).filter(|&row| is_working[row]));
            let mut machine = self.solve_on(&rows)?;
            margins = self.margins(&machine)?;
            let is_missed =
                |row: usize| !is_working[row] && margins[row] < 1.0 - self.params.tolerance;
            if !(0..margins.len()).any(is_missed) {
                machine.convergence = self.judge(&machine, margins);
                return Ok(machine);
            }
        }
    }

    /// The bound on the coefficients of one side.
    fn cost(&self, is_member: bool) -> f32 {
        let all = self.is_member.len();
        let side = if is_member { self.members } else { all - self.members };
        match self.params.balance {
            Balance::Samples => self.params.c,
            Balance::Classes => self.params.c * all as f32 / (2 * side) as f32,
        }
    }

    pub(super) fn solve_on(&self, rows: &[usize]) -> Result<Machine, Error> {
        let shape = (rows.len(), self.samples.ncols());
        let samples = Array2::from_shape_fn(shape, |(i, j)| f64::from(self.samples[[rows[i], j]]));
        let sides = Array1::from_iter(rows.iter().map(|&row| self.is_member[row]));
        // Its kernel is exp(-d² / width), and its shrinking gives wrong optima.
        let solution = linfa_svm::Svm::<f64, bool>::params()
            .gaussian_kernel(1.0 / f64::from(self.gamma))
            .pos_neg_weights(self.cost(true).into(), self.cost(false).into())
            .eps(self.params.tolerance.into())
            .shrinking(false)
            .fit(&DatasetBase::new(samples, sides))
            .map_err(Error::numerical)?;
        let coefficients = rows.iter().zip(&solution.alpha).map(|(&row, &a)| (row, a as f32));
        let support = coefficients.filter(|&(_, coefficient)| coefficient != 0.0).collect();
        let (intercept, convergence) = (-solution.rho as f32, Convergence::default());
        Ok(Machine { support, intercept, convergence })
    }

    /// The decision value of every sample, signed so that its own side is positive.
    fn margins(&self, machine: &Machine) -> Result<Vec<f32>, Error> {
        let (rows, coefficients): (Vec<usize>, Vec<f32>) = machine.support.iter().copied().unzip();
        if rows.is_empty() {
            return Err(Error::numerical("the tolerance is so wide that no sample is needed"));
        }
        let (points, set) = (self.samples.select(Axis(0), &rows), InstructionSet::preferred());
        let weights = ndarray::aview1(&coefficients).insert_axis(Axis(1));
        let sums = RadialSums::new(set, points.view(), weights, self.gamma).at(self.samples);
        let values = sums.into_iter().map(|sum| sum + machine.intercept).zip(&self.is_member);
        Ok(values.map(|(value, &is_member)| if is_member { value } else { -value }).collect())
    }

    /// At the optimum, a sample lies outside the margin only if its coefficient is 0, and inside
    /// only if its coefficient is at the bound.
    fn judge(&self, machine: &Machine, margins: Vec<f32>) -> Convergence {
        let mut sizes = vec![0.0; margins.len()];
        machine.support.iter().for_each(|&(row, coefficient)| sizes[row] = coefficient.abs());
        let misses = margins.iter().zip(&sizes).zip(&self.is_member);
        let misses = misses.map(|((margin, &size), &side)| match margin - 1.0 {
            outside if outside > 0.0 && size > 0.0 => outside,
            inside if inside < 0.0 && size < self.cost(side) => -inside,
            _ => 0.0,
        });
        let tolerance = self.params.tolerance + ROUNDING * sizes.iter().sum::<f32>();
        Convergence::judge(misses.fold(0.0, f32::max), tolerance)
    }
}
