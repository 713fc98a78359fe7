//! Choosing a combiner by name.

use std::fmt;
use std::str::FromStr;

use sagoma_core::Combiner;
use serde::{Deserialize, Serialize};

use crate::{Error, FusionSettings, Record, Sum, ViewBayes, Vote};

/// The name of a combiner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fusion {
    /// [`Vote`].
    Vote,
    /// [`Bayes`](crate::Bayes).
    Bayes,
    /// [`ViewBayes`].
    BayesView,
    /// [`Sum`].
    #[default]
    Sum,
}

impl Fusion {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Vote, Self::Bayes, Self::BayesView, Self::Sum];

    /// `vote`, `bayes`, `bayes-view` or `sum`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Vote => "vote",
            Self::Bayes => "bayes",
            Self::BayesView => "bayes-view",
            Self::Sum => "sum",
        }
    }
}

impl fmt::Display for Fusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Fusion {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.into_iter().find(|fusion| fusion.name() == name);
        found.ok_or_else(|| Error::UnknownFusion { name: name.into() })
    }
}

/// Every combiner, fitted on the same records, so that the choice can wait until they are used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Combiners {
    /// Both Bayesian combiners: the plain one is its [`any_view`](ViewBayes::any_view).
    pub bayes: ViewBayes,
    /// The sum rule.
    pub sum: Sum,
}

impl Combiners {
    /// Fits them all. `views` is 0 where none are known.
    pub fn fit(
        records: &[Record],
        actions: usize,
        views: usize,
        settings: &FusionSettings,
    ) -> Result<Self, Error> {
        let bayes = ViewBayes::fit(records, actions, views, settings)?;
        Ok(Self { bayes, sum: Sum::fit(records, actions, settings)? })
    }

    /// The combiner of that name.
    pub fn get(&self, fusion: Fusion) -> &(dyn Combiner<Error = Error> + Sync) {
        match fusion {
            Fusion::Vote => &Vote,
            Fusion::Bayes => self.bayes.any_view(),
            Fusion::BayesView => &self.bayes,
            Fusion::Sum => &self.sum,
        }
    }
}
