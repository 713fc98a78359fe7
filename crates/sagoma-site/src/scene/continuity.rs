//! Keeps an action from being reported twice when a hub or a node restarts in the middle of it.

use std::time::{Duration, Instant, SystemTime};

use crate::report::date;
use crate::{Activity, Kind, Report};

/// An action that began this soon after scores resumed, in seconds, was under way before.
const ONSET: f64 = 2.0;
/// Seconds of scores within which such an action is recognised again.
const RECOGNITION: f64 = 6.0;
/// How long scores are waited for, and how recent the end of an action must be to matter.
const MEMORY: Duration = Duration::from_secs(15);

/// The live actions that were under way, or had just ended, when scores were interrupted.
#[derive(Default)]
pub(super) struct Continuity {
    carried: Vec<Carried>,
    /// The ends of the last few seconds, for a successor.
    ended: Vec<Report>,
}

struct Carried {
    /// The start if its end has not been reported, and otherwise the end.
    report: Report,
    /// The scene's time when scores resumed.
    resumed: Option<f64>,
    since: Instant,
}

impl Continuity {
    /// Expects `report`'s action to be recognised again, after scores resume or else at `resumed`.
    pub(super) fn carry(&mut self, report: Report, resumed: Option<f64>) {
        self.carried.push(Carried { report, resumed, since: Instant::now() });
    }

    pub(super) fn note_end(&mut self, report: &Report) {
        self.ended.retain(is_recent);
        self.ended.push(report.clone());
    }

    pub(super) fn forget_end(&mut self, id: &str) {
        self.ended.retain(|report| report.id != id);
    }

    pub(super) fn note_scores(&mut self, now: f64) {
        self.carried.iter_mut().for_each(|carried| carried.resumed = carried.resumed.or(Some(now)));
    }

    /// The earlier report on the action that has just been recognised, if there is one.
    pub(super) fn claim(&mut self, activity: &Activity) -> Option<Report> {
        let distance = |(index, carried): (usize, &Carried)| {
            let earlier = carried.report.activity.as_ref()?;
            let same =
                earlier.action == activity.action && activity.start <= carried.resumed? + ONSET;
            let distance = (0..4).map(|side| earlier.bounds[side].abs_diff(activity.bounds[side]));
            same.then(|| {
                (carried.report.event == Kind::End, distance.fold(0, usize::saturating_add), index)
            })
        };
        let (.., index) = self.carried.iter().enumerate().filter_map(distance).min()?;
        Some(self.carried.swap_remove(index).report)
    }

    /// The ends of the actions that were not recognised again by `now`.
    pub(super) fn lapse(&mut self, now: f64) -> Vec<Report> {
        let has_lapsed = |carried: &mut Carried| match carried.resumed {
            Some(resumed) if now > resumed + RECOGNITION => true,
            _ => carried.report.event == Kind::Start && carried.since.elapsed() > MEMORY,
        };
        let lapsed = self.carried.extract_if(.., has_lapsed).map(|carried| carried.report);
        let end = |mut report: Report| {
            report.activity.iter_mut().for_each(|activity| activity.end = Some(report.time));
            let (ended_at, reported_at) =
                (Some(report.reported_at.clone()), date(SystemTime::now()));
            Report { event: Kind::End, ended_at, reported_at, raw: None, ..report }
        };
        lapsed.filter(|report| report.event == Kind::Start).map(end).collect()
    }

    /// What a successor must know, beside the actions under way.
    pub(super) fn reports(&self) -> impl Iterator<Item = &Report> {
        self.carried.iter().map(|carried| &carried.report).chain(&self.ended)
    }
}

pub(super) fn is_recent(report: &Report) -> bool {
    let reported = humantime::parse_rfc3339(&report.reported_at);
    reported.is_ok_and(|time| time.elapsed().unwrap_or_default() < MEMORY)
}
