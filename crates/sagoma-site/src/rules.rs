//! Which reports raise an alarm.

use std::collections::{HashMap, HashSet};

use sagoma::io::same_label;

use crate::error::check_range;
use crate::{Activity, Error, Kind, Report};

/// The conditions of an [`Alarm`](crate::Alarm). An empty list allows everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    /// The actions. `unknown` counts only if it is listed.
    pub actions: Vec<String>,
    /// The person must have been in one of these zones during the action.
    pub zones: Vec<String>,
    /// The kinds of report that are sent.
    pub events: Vec<Kind>,
    /// Seconds after an alarm in which the same action raises no other in the scene.
    pub cooldown: f64,
}

impl Rules {
    /// Refuses a name that is not among `actions` or `zones`, since it would never raise an alarm.
    pub fn check(&self, actions: &[&str], zones: &[&str]) -> Result<(), Error> {
        check_range("cooldown", self.cooldown, 0.0, 1e9)?;
        check_names("action", &self.actions, &[actions, &["unknown"]].concat())?;
        check_names("zone", &self.zones, zones)
    }

    fn covers(&self, activity: &Activity) -> bool {
        let listed = |names: &[String], name: &str| names.iter().any(|n| same_label(n, name));
        let any_action = self.actions.is_empty() && activity.action.is_some();
        (any_action || listed(&self.actions, activity.label()))
            && (self.zones.is_empty() || activity.zones.iter().any(|z| listed(&self.zones, z)))
    }

    pub(crate) fn sends(&self, kind: Kind) -> bool {
        self.events.is_empty() || self.events.contains(&kind)
    }
}

pub(crate) fn check_names(kind: &str, names: &[String], known: &[&str]) -> Result<(), Error> {
    let Some(name) = names.iter().find(|name| !known.iter().any(|k| same_label(k, name))) else {
        return Ok(());
    };
    let known = if known.is_empty() { "none".into() } else { known.join(", ") };
    Err(Error::setting(
        format!("{kind} `{name}`"),
        format!("there is no such {kind}; there are: {known}"),
    ))
}

/// Applies rules to the reports of one scene.
#[derive(Default)]
pub(crate) struct RuleState {
    /// The ids of the actions under way that have raised the alarm.
    raised: HashSet<String>,
    /// When each action last raised it.
    latest: HashMap<String, f64>,
}

impl RuleState {
    /// Whether a report belongs to an alarm. An end does if its start did, and a start may be
    /// offered again when its person enters a zone.
    pub(crate) fn admits(&mut self, rules: &Rules, report: &Report) -> bool {
        let Some(activity) = &report.activity else { return true };
        match report.event {
            Kind::Start => {
                let since = self.latest.get(activity.label()).map(|latest| report.time - latest);
                let cooling = since.is_some_and(|since| (0.0..rules.cooldown).contains(&since));
                let raised =
                    !cooling && rules.covers(activity) && self.raised.insert(report.id.clone());
                if raised {
                    self.latest.insert(activity.label().into(), report.time);
                }
                raised
            }
            Kind::End => self.raised.remove(&report.id),
            _ => rules.covers(activity),
        }
    }

    /// Takes note of a start that an earlier process reported.
    pub(crate) fn resume(&mut self, rules: &Rules, report: &Report) {
        if report.activity.as_ref().is_some_and(|activity| rules.covers(activity)) {
            self.raised.insert(report.id.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alarm_needs_its_action_and_zone_and_waits_out_its_cooldown() {
        let (actions, zones) = (vec!["Fall".into()], vec!["floor".into()]);
        let (rules, mut state) =
            (Rules { actions, zones, cooldown: 10.0, events: vec![] }, RuleState::default());
        for (event, id, action, zone, time, admitted) in [
            (Kind::Start, "a", "walk", "floor", 0.0, false),
            (Kind::Start, "b", "fall", "bed", 1.0, false),
            (Kind::Start, "b", "fall", "floor", 2.0, true),
            (Kind::End, "b", "fall", "floor", 3.0, true),
            (Kind::Start, "c", "fall", "floor", 11.0, false),
            (Kind::End, "c", "fall", "floor", 11.5, false),
            (Kind::StillDown, "c", "fall", "floor", 11.9, true),
            (Kind::Start, "d", "fall", "floor", 12.0, true),
            (Kind::Start, "d", "fall", "floor", 30.0, false),
        ] {
            let activity = Activity {
                action: Some(action.into()),
                zones: vec![zone.into()],
                ..Activity::default()
            };
            let report = Report {
                event,
                id: id.into(),
                activity: Some(activity),
                time,
                ..Report::default()
            };
            assert_eq!(state.admits(&rules, &report), admitted, "{report}");
        }
        assert!(!Rules::default().covers(&Activity::default()));
        assert!(rules.check(&["fall"], &["bed"]).unwrap_err().to_string().contains("`floor`"));
    }
}
