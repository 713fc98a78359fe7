//! What is printed at the end of a run: the counts, the score against the truth, and the summary.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use sagoma::StreamScore;
use sagoma_site::Activity;
use serde::Serialize;
use serde_json::json;

use crate::console::{Console, count, percent};

#[derive(Default)]
pub(super) struct Totals {
    pub(super) frames: usize,
    pub(super) dropped: u64,
    pub(super) events: usize,
    /// Of video, added up over the scenes.
    pub(super) seconds: f64,
    pub(super) undelivered: Option<u64>,
    /// With `--truth`, the score and what is wrong with the table.
    pub(super) score: Option<(StreamScore, Vec<String>)>,
    /// With `--summary`, by the scene's first source, the track and the action.
    pub(super) summary: Option<BTreeMap<(usize, u64, String), Sum>>,
}

#[derive(Default, Serialize)]
pub(super) struct Sum {
    events: usize,
    seconds: f64,
    repetitions: Option<u32>,
}

impl Sum {
    fn add(&mut self, events: usize, seconds: f64, repetitions: Option<u32>) {
        self.events += events;
        self.seconds = ((self.seconds + seconds) * 1e3).round() / 1e3;
        self.repetitions =
            self.repetitions.into_iter().chain(repetitions).reduce(u32::saturating_add);
    }
}

impl std::fmt::Display for Sum {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:8.1} s in {}", self.seconds, count(self.events, "event"))?;
        self.repetitions
            .map_or(Ok(()), |total| write!(f, ", {}", count(total as usize, "repetition")))
    }
}

impl Totals {
    /// Counts an action that has ended.
    pub(super) fn add(&mut self, source: usize, activity: &Activity) {
        self.events += 1;
        if let (Some(summary), Some(action), Some(end)) =
            (&mut self.summary, &activity.action, activity.end)
        {
            let sum = summary.entry((source, activity.track, action.clone())).or_default();
            sum.add(1, end - activity.start, activity.repetitions);
        }
    }

    /// `sources` name the people of the summary, if they are watched alone.
    pub(super) fn print_summary(
        &self,
        console: &Console,
        sources: Option<&[String]>,
    ) -> Result<()> {
        let Some(summary) = &self.summary else { return Ok(()) };
        let mut actions = BTreeMap::<&str, Sum>::new();
        for ((.., action), sum) in summary {
            actions.entry(action).or_default().add(sum.events, sum.seconds, sum.repetitions);
        }
        let (mut text, mut people) = (String::from("Summary"), Vec::new());
        for (action, total) in &actions {
            write!(text, "\n{action:16} {total}")?;
            for ((camera, track, _), sum) in summary.iter().filter(|((.., own), _)| own == action) {
                let place =
                    sources.map_or(String::new(), |sources| format!(" ({})", sources[*camera]));
                write!(text, "\n  #{track:<13} {sum}{place}")?;
                let mut person = json!(sum);
                (person["camera"], person["track"], person["action"]) =
                    (json!(camera), json!(track), json!(action));
                people.push(person);
            }
        }
        console.result(&json!({ "event": "summary", "actions": actions, "people": people }), text)
    }

    pub(super) fn print(&self, console: &Console, elapsed: Duration) -> Result<()> {
        let &Self { frames, dropped, events, seconds, .. } = self;
        let mut json =
            json!({ "frames": frames, "seconds": seconds, "events": events, "dropped": dropped });
        let mut text = format!(
            "{} in {seconds:.1} s of video; {} at {:.0} a second, {dropped} dropped",
            count(events, "event"),
            count(frames, "frame"),
            frames as f64 / elapsed.as_secs_f64(),
        );
        if let Some(undelivered) = self.undelivered {
            json["undelivered"] = undelivered.into();
        }
        if let Some((score, warnings)) = &self.score {
            let (found, delay) = (score.found(), score.median_delay());
            json["score"] = json!({
                "actions": score.actions, "found": found, "false": score.events - found,
                "recall": score.recall(), "precision": score.precision(),
                "frame_accuracy": score.frame_accuracy(), "median_delay": delay, "warnings": warnings,
            });
            write!(
                text,
                "\nFound {found} of {} (recall {}), with {} (precision {})\nFrames right: {}; median delay: {}",
                count(score.actions, "action"),
                percent(score.recall()),
                count(score.events - found, "false event"),
                percent(score.precision()),
                percent(score.frame_accuracy()),
                delay.map_or("-".into(), |seconds| format!("{seconds:.2} s")),
            )?;
            warnings.iter().try_for_each(|warning| write!(text, "\nwarning: {warning}"))?;
        }
        if frames > 0 && (self.score.is_some() || !console.style.quiet) {
            console.alert(if console.style.json { json.to_string() } else { text });
        }
        Ok(())
    }
}
