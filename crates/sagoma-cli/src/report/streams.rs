//! An evaluation of streams as JSON and as text.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
use sagoma::{MethodName, Sensitivity, StreamEvaluation, StreamScore, WatchedClip};
use serde::Serialize;

use crate::console::percent;

/// The overall sensitivities of the curve.
const CURVE: [f32; 9] = [0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98];

/// The figures of some recordings, for one action or for all.
#[derive(Serialize)]
pub(crate) struct Figures {
    pub(super) found: usize,
    pub(super) total: usize,
    #[serde(rename = "false")]
    pub(super) false_alarms: usize,
    pub(super) false_per_hour: Option<f64>,
    pub(super) median_delay: Option<f64>,
    pub(super) recall: Option<f64>,
    pub(super) f1: Option<f64>,
}

impl Figures {
    pub(crate) fn of(clips: &[WatchedClip], keep: impl Fn(&str) -> bool) -> Self {
        let mut score = StreamScore::default();
        clips.iter().for_each(|clip| clip.add_to(&mut score, &keep));
        Self {
            found: score.found(),
            total: score.actions,
            false_alarms: score.false_alarms(),
            false_per_hour: score.false_per_hour(),
            median_delay: score.median_delay(),
            recall: score.recall(),
            f1: score.f1(),
        }
    }

    pub(super) const HEADINGS: [&str; 5] =
        ["Found", "False", "False an hour", "Median delay", "F1"];

    pub(super) fn cells(&self) -> [String; 5] {
        let number = |value: Option<f64>, digits: usize, unit: &str| {
            value.map_or("-".into(), |value| format!("{value:.digits$}{unit}"))
        };
        [
            format!("{} of {}", self.found, self.total),
            self.false_alarms.to_string(),
            number(self.false_per_hour, 1, ""),
            number(self.median_delay, 2, " s"),
            number(self.f1, 2, ""),
        ]
    }
}

#[derive(Serialize)]
pub(super) struct CurvePoint {
    pub(super) sensitivity: f32,
    #[serde(flatten)]
    pub(super) figures: Figures,
}

#[derive(Serialize)]
pub(crate) struct StreamSummary {
    #[serde(flatten)]
    pub(super) overall: Figures,
    pub(super) seconds: f64,
    pub(super) actions: BTreeMap<String, Figures>,
    pub(super) curve: Vec<CurvePoint>,
    method: MethodName,
    protocol: String,
    #[serde(skip)]
    pub(crate) clips: Vec<WatchedClip>,
}

impl StreamSummary {
    pub(crate) fn new(
        evaluation: &StreamEvaluation,
        sensitivity: &Sensitivity,
        method: MethodName,
        protocol: String,
    ) -> Result<Self> {
        let clips = evaluation.watched(sensitivity)?;
        let of_action =
            |action: &String| (action.clone(), Figures::of(&clips, |own| own == action));
        // Only the actions that are scored, or one that is not would gain as much as they do.
        let point = |value: f32| {
            let taught = evaluation.taught();
            let scored =
                taught.into_iter().filter(|&name| evaluation.actions.iter().any(|a| a == name));
            let setting = scored.fold(sensitivity.clone(), |all, action| all.with(action, value));
            let figures = Figures::of(&evaluation.watched(&setting)?, |_| true);
            Ok(CurvePoint { sensitivity: value, figures })
        };
        Ok(Self {
            overall: Figures::of(&clips, |_| true),
            seconds: clips.iter().map(|clip| clip.seconds).sum(),
            actions: evaluation.actions.iter().map(of_action).collect(),
            curve: CURVE.into_iter().map(point).collect::<Result<_>>()?,
            method,
            protocol,
            clips,
        })
    }

    pub(super) fn headline(&self) -> String {
        let Figures { found, total, false_alarms, recall, .. } = self.overall;
        format!("{found} of {total} found ({}), {false_alarms} false", percent(recall))
    }

    /// How it was measured.
    pub(super) fn conditions(&self) -> String {
        format!("{}, {}, in {:.1} minutes", self.method, self.protocol, self.seconds / 60.0)
    }
}

impl fmt::Display for StreamSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const CURVE_HEADING: &str = "Sensitivity";
        let width = self
            .actions
            .keys()
            .map(|name| name.chars().count())
            .fold(CURVE_HEADING.len(), usize::max);
        let mut row = |name: &str, cells: [String; 5]| {
            write!(f, "{name:width$}")?;
            cells
                .iter()
                .zip([13, 7, 15, 14, 6])
                .try_for_each(|(cell, width)| write!(f, "{cell:>width$}"))?;
            writeln!(f)
        };
        row(CURVE_HEADING, Figures::HEADINGS.map(String::from))?;
        self.curve
            .iter()
            .try_for_each(|point| row(&point.sensitivity.to_string(), point.figures.cells()))?;
        row("", Default::default())?;
        row("Action", Figures::HEADINGS.map(String::from))?;
        self.actions.iter().try_for_each(|(action, figures)| row(action, figures.cells()))?;
        row("All", self.overall.cells())?;
        write!(f, "\nEvents: {}; {}", self.headline(), self.conditions())
    }
}
