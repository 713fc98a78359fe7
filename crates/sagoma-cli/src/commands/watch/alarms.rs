//! The flags that raise alarms.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use sagoma_site::{
    Alarm, Archive, ArchiveSettings, Broker, BrokerSettings, Destination, Kind, Program, Rules,
    SceneSpec, Sink, StillDown, Trust, Webhook, Zone,
};

use crate::options::within;
use crate::usage::Usage;

#[derive(Args)]
#[command(next_help_heading = "Alarms")]
pub(super) struct Alarms {
    /// Publish events and states under sagoma/, with Home Assistant discovery: mqtt[s]://HOST
    #[arg(long, value_name = "URL")]
    mqtt: Option<String>,
    /// POST each event as JSON; may be repeated
    #[arg(long, value_name = "URL")]
    webhook: Vec<String>,
    /// Run a program, with no shell and the event as JSON on standard input; may be repeated
    #[arg(long, value_name = "'PROGRAM ARG...'")]
    exec: Vec<String>,
    /// Save a JPEG of each event in this folder
    #[arg(long, value_name = "DIR")]
    snapshots: Option<PathBuf>,
    /// Save a video of each event in this folder
    #[arg(long, value_name = "DIR")]
    clips: Option<PathBuf>,
    /// Only these actions raise an alarm [default: all but unknown]
    #[arg(long, value_name = "ACTION,...", value_delimiter = ',')]
    actions: Vec<String>,
    /// Name a part of the frame: LEFT,TOP,RIGHT,BOTTOM or X,Y of each corner, from 0 to 1; may be repeated
    #[arg(long, value_name = "NAME=SHARES", value_parser = zone)]
    zone: Vec<Zone>,
    /// Only actions in these zones raise an alarm
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    in_zones: Vec<String>,
    /// Send only these kinds of event [default: all]
    #[arg(long, value_name = "KIND,...", value_delimiter = ',', value_parser = kind())]
    send: Vec<Kind>,
    /// After an alarm, the same action raises no other for this long
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = within(0.0, 1e9))]
    cooldown: f64,
    /// Report someone who has not got up this long after a fall
    #[arg(long, value_name = "SECONDS", value_parser = within(1.0, 86_400.0))]
    still_down: Option<f64>,
    /// The actions that count as a fall
    #[arg(long, value_name = "ACTION,...", value_delimiter = ',', default_value = "fall")]
    still_down_actions: Vec<String>,
    /// Report a camera that is silent for this long
    #[arg(long, value_name = "SECONDS", default_value_t = SceneSpec::OFFLINE_AFTER, value_parser = within(0.5, 86_400.0))]
    offline_after: f64,
    /// The name of each source, for topics and events [default: its file or host]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub(super) names: Vec<String>,
    /// Seconds of a clip before the action
    #[arg(long, value_name = "SECONDS", default_value_t = ArchiveSettings::default().before, value_parser = within(0.0, 60.0))]
    clip_before: f64,
    /// Seconds of a clip after it
    #[arg(long, value_name = "SECONDS", default_value_t = ArchiveSettings::default().after, value_parser = within(0.0, 60.0))]
    clip_after: f64,
    /// The extension of clips; gif needs no ffmpeg
    #[arg(long, value_name = "EXT", default_value_t = ArchiveSettings::default().clip_format)]
    clip_format: String,
    /// Delete the oldest snapshots and clips beyond this size
    #[arg(long, value_name = "MEGABYTES", default_value_t = ArchiveSettings::default().megabytes, value_parser = within(0.001, 1e9))]
    disk_budget: f64,
    /// Also trust the certificate authorities in this PEM file
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Tell Home Assistant nothing
    #[arg(long, requires = "mqtt")]
    no_discovery: bool,
}

impl Alarms {
    /// Gives the scenes their zones and their alarm, and returns its sinks.
    pub(super) fn arm(&self, scenes: &mut [SceneSpec]) -> Result<Vec<Arc<dyn Sink>>> {
        let wrong = |error: sagoma_site::Error| Usage(error.to_string());
        let (actions, zones, events) =
            (self.actions.clone(), self.in_zones.clone(), self.send.clone());
        let rules = Rules { actions, zones, events, cooldown: self.cooldown };
        for scene in &mut *scenes {
            scene.cameras.iter_mut().for_each(|camera| camera.zones.clone_from(&self.zone));
            scene.still_down = self
                .still_down
                .map(|seconds| StillDown { seconds, actions: self.still_down_actions.clone() });
            scene.offline_after = self.offline_after;
            scene.check().map_err(wrong)?;
            rules
                .check(&scene.model.actions(), &Vec::from_iter(self.zone.iter().map(Zone::name)))
                .map_err(wrong)?;
        }

        let (trust, mut sinks) =
            (Trust { ca_file: self.ca_file.clone() }, Vec::<Arc<dyn Sink>>::new());
        for url in &self.webhook {
            sinks.push(Arc::new(Webhook::new(url, &trust).map_err(wrong)?.queued()));
        }
        for command in &self.exec {
            let is_file = std::path::Path::new(command).is_file()
                && command.contains(std::path::is_separator);
            let words = if is_file { Some(vec![command.clone()]) } else { shlex::split(command) };
            let words = words.ok_or_else(|| Usage("--exec has an unclosed quote".into()))?;
            sinks.push(Arc::new(Program::new(words).map_err(wrong)?.queued()));
        }
        let archive = self.archive()?.map(Arc::new);
        let broker = self.mqtt.as_ref().map(|url| {
            let mut settings = BrokerSettings::new(url);
            (settings.trust, settings.discovery) =
                (trust, settings.discovery.filter(|_| !self.no_discovery));
            Broker::connect(&settings).map(Arc::new)
        });
        let broker = broker.transpose().map_err(wrong)?;
        sinks.extend(broker.clone().map(|broker| broker as _));

        let mut alarm = Alarm::new(rules, sinks.clone());
        (alarm.snapshot, alarm.clip) = (self.snapshots.is_some(), self.clips.is_some());
        for scene in scenes {
            (scene.alarms, scene.broker, scene.archive) =
                (vec![alarm.clone()], broker.clone(), archive.clone());
        }
        Ok(sinks)
    }

    fn archive(&self) -> Result<Option<Archive>> {
        let mut settings = ArchiveSettings::default();
        (settings.snapshots, settings.clips) = (self.snapshots.clone(), self.clips.clone());
        (settings.before, settings.after) = (self.clip_before, self.clip_after);
        (settings.clip_format, settings.megabytes) = (self.clip_format.clone(), self.disk_budget);
        Ok((self.snapshots.is_some() || self.clips.is_some())
            .then(|| Archive::open(settings))
            .transpose()?)
    }
}

fn zone(text: &str) -> Result<Zone, String> {
    let (name, shares) = text.split_once('=').ok_or("write it as NAME=LEFT,TOP,RIGHT,BOTTOM")?;
    let shares = shares.split(',').map(within(0.0, 1.0)).collect::<Result<Vec<_>, _>>()?;
    Zone::new(name.trim(), &shares).map_err(|error| error.to_string())
}

fn kind() -> impl TypedValueParser<Value = Kind> {
    let named =
        |name: String| Kind::ALL.into_iter().find(|kind| kind.name() == name).unwrap_or_default();
    PossibleValuesParser::new(Kind::ALL.map(Kind::name)).map(named)
}
