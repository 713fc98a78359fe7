//! Combiners that know which guesses to believe.

use sagoma_core::{Combiner, Opinion, Scores};
use serde::{Deserialize, Serialize};

use crate::record::{check_weights, record_weights};
use crate::{Error, FusionSettings, Record, cameras};

/// How far a stored row may be from summing to 1, for rounding.
const ROW_TOLERANCE: f32 = 1e-3;

/// The Bayesian combiner: the mean over cameras of P(action | guess).
///
/// ```text
/// P(a | g) = P(g | a) P(a) / Σ_l P(g | l) P(l)                    (equation 11 of the paper)
/// ```
///
/// P(g | a) is the share of action `a`'s records that were guessed as `g`. Unlike the paper's, a
/// row that rests on `n` records has only the weight `n / (n + smoothing)`. The rest goes to a
/// classifier that is right half the time and guesses blindly otherwise, so a guess never met in
/// training counts for the action that it names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Scores>", into = "Vec<Scores>")]
pub struct Bayes {
    table: Vec<Scores>,
}

impl Bayes {
    /// Counts the guesses in `records`, which may be empty.
    pub fn fit(
        records: &[Record],
        actions: usize,
        settings: &FusionSettings,
    ) -> Result<Self, Error> {
        let priors = settings.priors(actions)?;
        let likelihood = |guess, action| f32::from(guess == action) + 1.0 / actions as f32;
        let row = |guess| (0..actions).map(|a| likelihood(guess, a) * priors[a]).collect();
        let untaught = Self { table: (0..actions).map(row).map(Scores::normalised).collect() };
        untaught.refined(records.iter(), &record_weights(records, &priors)?, settings.smoothing)
    }

    /// Rebuilds a combiner from its [`table`](Self::table).
    pub fn from_parts(table: Vec<Scores>) -> Result<Self, Error> {
        let what = "posteriors";
        for row in &table {
            check_weights(what, row, table.len())?;
            if (row.iter().sum::<f32>() - 1.0).abs() > ROW_TOLERANCE {
                return Err(Error::Probabilities { what, values: row.to_vec() });
            }
        }
        if table.is_empty() { Err(Error::NoActions) } else { Ok(Self { table }) }
    }

    /// For each guess, the probability of each action.
    pub fn table(&self) -> &[Scores] {
        &self.table
    }

    /// The number of actions.
    pub fn actions(&self) -> usize {
        self.table.len()
    }

    fn posterior(&self, opinion: &Opinion) -> Result<Scores, Error> {
        Ok(self.table[cameras::guess(&opinion.scores, self.actions())?].clone())
    }

    /// This table, with each row moved towards Bayes' rule on the records of its guess.
    fn refined<'a>(
        &self,
        records: impl Iterator<Item = &'a Record>,
        weights: &[f32],
        smoothing: f32,
    ) -> Result<Self, Error> {
        if !(0.0..f32::INFINITY).contains(&smoothing) {
            let expected = "finite and at least 0";
            return Err(Error::Setting { name: "smoothing", expected, value: smoothing });
        }
        let mut counts = vec![vec![0_usize; self.actions()]; self.actions()];
        for Record { action, opinion } in records {
            counts[cameras::guess(&opinion.scores, self.actions())?][*action] += 1;
        }
        let row = |(counts, coarse): (&Vec<usize>, &Scores)| {
            let joint: Scores = counts.iter().zip(weights).map(|(&n, w)| n as f32 * w).collect();
            if joint.highest() == 0.0 {
                return coarse.clone();
            }
            let met = counts.iter().sum::<usize>() as f32;
            let trust = met / (met + smoothing);
            let blend = |(fine, coarse): (&f32, &f32)| trust * fine + (1.0 - trust) * coarse;
            joint.normalised().iter().zip(coarse.iter()).map(blend).collect()
        };
        Ok(Self { table: counts.iter().zip(&self.table).map(row).collect() })
    }
}

impl Combiner for Bayes {
    type Error = Error;

    fn combine(&self, cameras: &[Option<Opinion>]) -> Result<Option<Scores>, Error> {
        cameras::average(cameras, |opinion| self.posterior(opinion))
    }
}

impl TryFrom<Vec<Scores>> for Bayes {
    type Error = Error;

    fn try_from(table: Vec<Scores>) -> Result<Self, Error> {
        Self::from_parts(table)
    }
}

impl From<Bayes> for Vec<Scores> {
    fn from(bayes: Bayes) -> Self {
        bayes.table
    }
}

/// The view-aware Bayesian combiner: the mean over cameras of P(action | guess, guessed view).
///
/// ```text
/// P(a | g, v) = P(g, v | a) P(a) / Σ_l P(g, v | l) P(l)           (equation 12 of the paper)
/// ```
///
/// Rows are smoothed towards those of [`Bayes`], which also serve for a pair of guess and view
/// never met in training and for a camera that names no view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct ViewBayes {
    any_view: Bayes,
    by_view: Vec<Bayes>,
}

impl ViewBayes {
    /// Counts the guesses in `records` for each of `views` views. With none, this is [`Bayes`].
    pub fn fit(
        records: &[Record],
        actions: usize,
        views: usize,
        settings: &FusionSettings,
    ) -> Result<Self, Error> {
        let any_view = Bayes::fit(records, actions, settings)?;
        let mut viewed = Vec::new();
        for (record, seen) in records.iter().enumerate() {
            match seen.opinion.view {
                Some(index) if index >= views => {
                    return Err(Error::Index { record, what: "view", index, count: views });
                }
                Some(_) => viewed.push(seen.clone()),
                None => {}
            }
        }
        let weights = record_weights(&viewed, &settings.priors(actions)?)?;
        let table = |view| {
            let records = viewed.iter().filter(|record| record.opinion.view == Some(view));
            any_view.refined(records, &weights, settings.smoothing)
        };
        let by_view = (0..views).map(table).collect::<Result<_, _>>()?;
        Ok(Self { any_view, by_view })
    }

    /// Rebuilds a combiner from [`any_view`](Self::any_view) and [`by_view`](Self::by_view).
    pub fn from_parts(any_view: Bayes, by_view: Vec<Bayes>) -> Result<Self, Error> {
        let actions = any_view.actions();
        match by_view.iter().map(Bayes::actions).find(|&found| found != actions) {
            Some(found) => Err(Error::Length { what: "posteriors", actions, found }),
            None => Ok(Self { any_view, by_view }),
        }
    }

    /// The table that ignores the view.
    pub fn any_view(&self) -> &Bayes {
        &self.any_view
    }

    /// The table of each view.
    pub fn by_view(&self) -> &[Bayes] {
        &self.by_view
    }
}

impl Combiner for ViewBayes {
    type Error = Error;

    fn combine(&self, cameras: &[Option<Opinion>]) -> Result<Option<Scores>, Error> {
        cameras::average(cameras, |opinion| {
            let table = opinion.view.and_then(|view| self.by_view.get(view));
            table.unwrap_or(&self.any_view).posterior(opinion)
        })
    }
}

#[derive(Deserialize)]
struct Unchecked {
    any_view: Bayes,
    by_view: Vec<Bayes>,
}

impl TryFrom<Unchecked> for ViewBayes {
    type Error = Error;

    fn try_from(Unchecked { any_view, by_view }: Unchecked) -> Result<Self, Error> {
        Self::from_parts(any_view, by_view)
    }
}
