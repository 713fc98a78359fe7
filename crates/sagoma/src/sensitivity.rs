//! The trade between missed actions and false alarms, set after training.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Error;

/// The odds of a sensitivity of 1, and their inverse those of 0.
const HIGHEST_ODDS: f32 = 1e4;

/// How readily actions are reported, from 0 to 1. The default is 0.5: higher finds more and
/// raises more false alarms.
///
/// A sensitivity `s` multiplies an action's odds against the others by `s / (1 − s)`, and its
/// threshold for `unknown` by the square root of that. Under 0.5, a clip also needs a confidence
/// of 1 less that factor. Confidences stay as they are.
///
/// ```
/// let alarm = sagoma::Sensitivity::new(0.4).with("fall", 0.8);
/// assert_eq!((alarm.of("fall"), alarm.of("walk")), (0.8, 0.4));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sensitivity {
    /// For each action that is not in `actions`.
    pub overall: f32,
    /// For single actions, by name.
    pub actions: BTreeMap<String, f32>,
}

impl Default for Sensitivity {
    fn default() -> Self {
        Self::new(0.5)
    }
}

impl Sensitivity {
    /// The same for every action.
    pub fn new(overall: f32) -> Self {
        Self { overall, actions: BTreeMap::new() }
    }

    /// The same, but for one action.
    #[must_use]
    pub fn with(mut self, action: impl Into<String>, sensitivity: f32) -> Self {
        self.actions.insert(action.into(), sensitivity);
        self
    }

    /// The sensitivity to an action.
    pub fn of(&self, action: &str) -> f32 {
        self.actions.get(action).copied().unwrap_or(self.overall)
    }

    pub(crate) fn odds(&self, action: &str) -> f32 {
        (self.of(action) / (1.0 - self.of(action))).clamp(1.0 / HIGHEST_ODDS, HIGHEST_ODDS)
    }

    /// Refuses a value out of range, or a name that is not among `actions`.
    pub fn check(&self, actions: &[&str]) -> Result<(), Error> {
        let mut values = self.actions.values().chain([&self.overall]);
        if let Some(value) = values.find(|value| !(0.0..=1.0).contains(*value)) {
            let (allowed, value) = ("from 0 to 1", value.to_string());
            return Err(Error::Setting { name: "sensitivity", allowed, value });
        }
        match self.actions.keys().find(|name| !actions.contains(&name.as_str())) {
            Some(name) => {
                let actions = actions.iter().map(|&action| action.into()).collect();
                Err(Error::UnknownAction { name: name.clone(), actions })
            }
            None => Ok(()),
        }
    }
}
