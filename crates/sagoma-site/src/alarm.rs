//! Rules, and where the reports that pass them go.

use std::fmt;
use std::sync::Arc;

use crate::evidence::Recorder;
use crate::rules::RuleState;
use crate::{Report, Rules, Sink};

/// What is done about the reports that pass some rules.
#[derive(Clone)]
#[non_exhaustive]
pub struct Alarm {
    /// Which reports.
    pub rules: Rules,
    /// Where they are sent. A sink that several alarms share gets each report once.
    pub sinks: Vec<Arc<dyn Sink>>,
    /// Whether a picture goes to the scene's [archive](crate::SceneSpec::archive).
    pub snapshot: bool,
    /// Whether a video does.
    pub clip: bool,
}

impl Alarm {
    /// An alarm that saves no pictures.
    pub fn new(rules: Rules, sinks: Vec<Arc<dyn Sink>>) -> Self {
        Self { rules, sinks, snapshot: false, clip: false }
    }
}

impl fmt::Debug for Alarm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sinks = Vec::from_iter(self.sinks.iter().map(|sink| sink.backlog().name));
        write!(f, "Alarm({:?}, {sinks:?})", self.rules)
    }
}

/// The alarms of one scene.
pub(crate) struct Dispatcher {
    alarms: Vec<(Alarm, RuleState)>,
}

impl Dispatcher {
    pub(crate) fn new(alarms: &[Alarm]) -> Self {
        Self { alarms: alarms.iter().map(|alarm| (alarm.clone(), RuleState::default())).collect() }
    }

    /// Has the report's pictures saved, adds their paths to it, and queues it for its sinks.
    pub(crate) fn dispatch(&mut self, report: &mut Report, recorder: Option<&mut Recorder>) {
        let (mut sinks, mut snapshot, mut clip) = (Vec::<&Arc<dyn Sink>>::new(), false, false);
        for (alarm, state) in &mut self.alarms {
            if state.admits(&alarm.rules, report) && alarm.rules.sends(report.event) {
                (snapshot, clip) = (snapshot || alarm.snapshot, clip || alarm.clip);
                for sink in &alarm.sinks {
                    if !sinks.iter().any(|other| Arc::ptr_eq(other, sink)) {
                        sinks.push(sink);
                    }
                }
            }
        }
        if let Some(recorder) = recorder {
            if snapshot {
                recorder.save_snapshot(report);
            }
            if clip {
                recorder.save_clip(report);
            }
            recorder.follow(report);
        }
        sinks.into_iter().for_each(|sink| sink.send(report));
    }

    /// Takes note of a start that an earlier process reported, so that its end is sent.
    pub(crate) fn resume(&mut self, report: &Report) {
        self.alarms.iter_mut().for_each(|(alarm, state)| state.resume(&alarm.rules, report));
    }
}
