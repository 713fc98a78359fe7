//! A site file that has been checked, with its models loaded and its secrets filled in.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sagoma::io::{Source, expand_address};
use sagoma::segment::Region;
use sagoma::{Model, PoseOptions, Sensitivity};

use super::file::{AlarmTable, CameraTable, SceneTable, SiteFile};
use crate::mqtt::Endpoint;
use crate::spec::check_name;
use crate::{
    Alarm, ArchiveSettings, BrokerSettings, CameraSpec, Destination, Error, Program, Rules,
    SceneSpec, Sink, StillDown, Trust, Webhook, Zone,
};

/// Which part of a site a process runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// Every camera and every alarm.
    Whole,
    /// The cameras of the node with this name. It publishes their scores.
    Node(String),
    /// The scenes of the hub with this name. It fuses scores and raises alarms.
    Hub(String),
}

impl Role {
    /// The hub of a scene that names none.
    pub const DEFAULT_HUB: &str = "main";
}

pub(crate) struct Plan {
    pub(crate) scenes: Vec<ScenePlan>,
    /// Webhooks and programs, by their settings.
    pub(crate) sinks: HashMap<String, Arc<dyn Sink>>,
    pub(crate) endpoint: Option<Endpoint>,
    pub(crate) archive: Option<ArchiveSettings>,
    pub(crate) metrics: Option<u16>,
    /// Faults that stop only one camera.
    pub(crate) warnings: Vec<String>,
}

pub(crate) struct ScenePlan {
    /// Without its broker and its archive.
    pub(crate) spec: SceneSpec,
    /// For each alarm, whether it also goes to the broker.
    pub(crate) published: Vec<bool>,
    /// The checksum of its model.
    pub(crate) model: u32,
    pub(crate) hub: String,
    /// Differs whenever anything about the scene does. It may hold secrets.
    pub(crate) signature: String,
}

struct Planner<'a> {
    folder: &'a Path,
    role: &'a Role,
    models: HashMap<PathBuf, (Model, u32)>,
    warnings: Vec<String>,
}

impl Plan {
    /// Reads a site file. Sinks that are among `running` are used again, with their queues.
    pub(crate) fn read(
        path: &Path,
        role: &Role,
        running: &HashMap<String, Arc<dyn Sink>>,
    ) -> Result<Self, Error> {
        let file = SiteFile::read(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let planner = Planner { folder, role, models: HashMap::new(), warnings: Vec::new() };
        planner
            .plan(file, running)
            .map_err(|cause| Error::SiteFile { path: path.into(), cause: cause.to_string() })
    }
}

impl Planner<'_> {
    fn plan(
        mut self,
        mut file: SiteFile,
        running: &HashMap<String, Arc<dyn Sink>>,
    ) -> Result<Plan, Error> {
        let trust = Trust { ca_file: file.ca_file.as_ref().map(|path| self.folder.join(path)) };
        let endpoint = file.mqtt.as_ref().map(|mqtt| {
            let defaults = BrokerSettings::new(&mqtt.url);
            let discovery = mqtt
                .discovery
                .clone()
                .or(defaults.discovery.clone())
                .filter(|prefix| !prefix.is_empty());
            Endpoint::new(&BrokerSettings { discovery, trust: trust.clone(), ..defaults })
        });
        let endpoint = endpoint.transpose()?;
        let publishes = file.alarms.iter().any(|alarm| alarm.mqtt);
        if endpoint.is_none() && (publishes || *self.role != Role::Whole) {
            return Err(Error::setting(
                "[mqtt]",
                "is missing, but nodes, hubs and `mqtt = true` need it",
            ));
        }
        file.alarms.extend(
            (endpoint.is_some() && !publishes)
                .then(|| AlarmTable { mqtt: true, ..AlarmTable::default() }),
        );

        let mut members = BTreeMap::<&String, Vec<_>>::new();
        for (name, camera) in &file.cameras {
            members.entry(camera.scene.as_ref().unwrap_or(name)).or_default().push((name, camera));
            if let Some(scene) = camera
                .scene
                .as_ref()
                .filter(|s| !file.scenes.is_empty() && !file.scenes.contains_key(*s))
            {
                return Err(Error::setting(
                    format!("camera {name}"),
                    format!("there is no [scenes.{scene}]"),
                ));
            }
            if *self.role != Role::Whole && camera.node.is_none() {
                return Err(Error::setting(format!("camera {name}"), "names no `node`"));
            }
        }
        let mut named =
            file.scenes.keys().chain(file.alarms.iter().flat_map(|alarm| &alarm.scenes));
        if let Some(name) = named.find(|name| !members.contains_key(name)) {
            return Err(Error::setting(format!("scene {name}"), "has no camera"));
        }
        let mut scenes = Vec::new();
        for (&name, cameras) in &members {
            let table =
                file.scenes.get(name).cloned().unwrap_or_default().or(file.defaults.clone());
            let scene = self.scene(name, table, cameras);
            scenes.extend(scene.map_err(|cause| Error::setting(format!("scene {name}"), cause))?);
        }
        if scenes.is_empty() {
            return Err(match self.role {
                Role::Whole => Error::setting("[cameras]", "there are none"),
                Role::Node(name) => Error::setting(format!("node {name}"), "has no camera"),
                Role::Hub(name) => Error::setting(format!("hub {name}"), "has no scene"),
            });
        }

        let (archive, mut sinks) = (self.archive(&file)?, HashMap::new());
        for (table, number) in
            file.alarms.iter().zip(1..).filter(|_| !matches!(self.role, Role::Node(_)))
        {
            let added = self.add_alarm(table, &trust, &mut scenes, running, &mut sinks);
            added.map_err(|cause| Error::setting(format!("alarm {number}"), cause))?;
        }
        scenes.iter_mut().for_each(|scene| scene.signature += &format!("{archive:?}"));
        Ok(Plan {
            scenes,
            sinks,
            endpoint,
            archive,
            metrics: file.metrics,
            warnings: self.warnings,
        })
    }

    /// `None` if this process has no part in the scene.
    fn scene(
        &mut self,
        name: &str,
        table: SceneTable,
        cameras: &[(&String, &CameraTable)],
    ) -> Result<Option<ScenePlan>, Error> {
        let hub = table.hub.clone().unwrap_or(Role::DEFAULT_HUB.into());
        check_name(&hub)?;
        let mut own = cameras.to_vec();
        own.retain(|(_, camera)| match self.role {
            Role::Whole => true,
            Role::Node(node) => camera.node.as_ref() == Some(node),
            Role::Hub(name) => *name == hub,
        });
        if own.is_empty() {
            return Ok(None);
        }
        let path = table.model.as_ref().ok_or_else(|| Error::setting("model", "is missing"))?;
        let (mut model, checksum) = self.model(path)?;
        let signature = format!("{:?}", (&table, &own, checksum));
        model.sensitivity = table.sensitivity.map_or_else(Sensitivity::default, Into::into);
        model.fusion = table.fusion.unwrap_or(model.fusion);
        model.vision.input = table.input.unwrap_or(model.vision.input);
        let specs = own.iter().map(|&(name, camera)| {
            let spec = self
                .camera(name, camera, &model)
                .map_err(|cause| Error::setting(format!("camera {name}"), cause))?;
            Ok(CameraSpec { max_fps: table.max_fps, ..spec })
        });
        let specs = specs.collect::<Result<_, Error>>()?;

        let mut spec = SceneSpec::new(name, model, specs);
        spec.still_down = table.still_down.map(StillDown::after).map(|rule| StillDown {
            actions: table.still_down_actions.unwrap_or(rule.actions),
            ..rule
        });
        spec.offline_after = table.offline_after.unwrap_or(spec.offline_after);
        spec.feeds.live_pipes = table.live_pipes.unwrap_or(spec.feeds.live_pipes);
        let read = &mut spec.feeds.read;
        if spec.model.vision.pose.enabled {
            read.working_size = PoseOptions::WORKING_SIZE;
        }
        (read.fps, read.hwaccel) = (table.fps.unwrap_or(read.fps), table.hwaccel);
        // Cameras are decoded side by side, and each further thread would delay them by a frame.
        (read.working_size, read.threads) = (table.working_size.unwrap_or(read.working_size), 1);
        crate::error::check_range("fps", read.fps, 0.001, 1e4)?;
        spec.check()?;
        Ok(Some(ScenePlan { spec, published: Vec::new(), model: checksum, hub, signature }))
    }

    fn model(&mut self, path: &Path) -> Result<(Model, u32), Error> {
        if !self.models.contains_key(path) {
            let is_built_in = path.to_str().is_some_and(|name| name.starts_with("builtin:"));
            let model =
                Model::load(if is_built_in { path.into() } else { self.folder.join(path) })?;
            let checksum = crc32fast::hash(&model.to_bytes()?);
            self.models.insert(path.into(), (model, checksum));
        }
        Ok(self.models[path].clone())
    }

    fn camera(
        &mut self,
        name: &str,
        table: &CameraTable,
        model: &Model,
    ) -> Result<CameraSpec, Error> {
        table.node.as_deref().map(check_name).transpose()?;
        let source = match Source::parse(&table.source) {
            Source::Path(path) => Source::Path(self.folder.join(path)),
            source => source,
        };
        let fault = match &source {
            _ if matches!(self.role, Role::Hub(_)) => None,
            Source::Path(path) => {
                path.metadata().err().map(|cause| format!("{}: {cause}", path.display()))
            }
            Source::Url(address) => expand_address(address).err(),
            _ => None,
        };
        self.warnings.extend(fault.map(|fault| format!("camera {name}: {fault}")));
        let mut spec = CameraSpec::new(name, source);
        spec.zones = table
            .zones
            .iter()
            .map(|(name, shares)| Zone::new(name, shares))
            .collect::<Result<_, _>>()?;
        let mut seeing = model.clone();
        for &[left, top, right, bottom] in &table.ignore {
            Zone::new("to ignore", &[left, top, right, bottom].map(f64::from))?;
            seeing.vision.scene.ignore.push(Region { left, top, right, bottom });
        }
        Ok(CameraSpec { vision: Some(seeing.vision), ..spec })
    }

    fn archive(&mut self, file: &SiteFile) -> Result<Option<ArchiveSettings>, Error> {
        let (table, defaults) = (&file.archive, ArchiveSettings::default());
        let (snapshots, clips) =
            (file.alarms.iter().any(|a| a.snapshot), file.alarms.iter().any(|a| a.clip));
        if !snapshots && !clips || matches!(self.role, Role::Node(_)) {
            return Ok(None);
        }
        if *self.role != Role::Whole {
            return Err(Error::setting(
                "`snapshot` and `clip`",
                "need pixels, which a hub never gets",
            ));
        }
        let folder = |key: &str, wanted: bool, path: &Option<PathBuf>| match path {
            None if wanted => {
                Err(Error::setting("[archive]", format!("names no folder for `{key}`")))
            }
            path => Ok(path.as_ref().filter(|_| wanted).map(|path| self.folder.join(path))),
        };
        Ok(Some(ArchiveSettings {
            snapshots: folder("snapshots", snapshots, &table.snapshots)?,
            clips: folder("clips", clips, &table.clips)?,
            clip_format: table.clip_format.clone().unwrap_or(defaults.clip_format),
            before: table.before.unwrap_or(defaults.before),
            after: table.after.unwrap_or(defaults.after),
            megabytes: table.megabytes.unwrap_or(defaults.megabytes),
        }))
    }

    fn add_alarm(
        &self,
        table: &AlarmTable,
        trust: &Trust,
        scenes: &mut [ScenePlan],
        running: &HashMap<String, Arc<dyn Sink>>,
        sinks: &mut HashMap<String, Arc<dyn Sink>>,
    ) -> Result<(), Error> {
        let AlarmTable { actions, zones, events, cooldown, snapshot, clip, .. } = table.clone();
        let mut alarm = Alarm {
            snapshot,
            clip,
            ..Alarm::new(Rules { actions, zones, events, cooldown }, Vec::new())
        };
        let mut signature = format!("{table:?}");
        let mut add = |key: String, make: &dyn Fn() -> Result<Arc<dyn Sink>, Error>| {
            let sink = sinks.get(&key).or(running.get(&key)).cloned().map_or_else(make, Ok)?;
            signature += &key;
            alarm.sinks.push(Arc::clone(sinks.entry(key).or_insert(sink)));
            Ok::<_, Error>(())
        };
        if let Some(url) = &table.webhook {
            add(format!("{:?}", (expand_address(url), trust)), &|| {
                Ok(Arc::new(Webhook::new(url, trust)?.queued()))
            })?;
        }
        if let Some(words) = &table.exec {
            let place = |(index, word): (usize, &String)| {
                if index == 0 && word.contains('/') { self.folder.join(word) } else { word.into() }
            };
            add(format!("{words:?}"), &|| {
                Ok(Arc::new(Program::new(words.iter().enumerate().map(place))?.queued()))
            })?;
        }
        if alarm.sinks.is_empty() && !(table.mqtt || snapshot || clip) {
            return Err(Error::setting(
                "it does nothing",
                "give it `mqtt`, `webhook`, `exec`, `snapshot` or `clip`",
            ));
        }

        let covers = |scene: &&mut ScenePlan| {
            table.scenes.is_empty() || table.scenes.contains(&scene.spec.name)
        };
        let mut covered = Vec::from_iter(scenes.iter_mut().filter(covers));
        if !covered.is_empty() {
            let specs = || covered.iter().map(|scene| &scene.spec);
            let mut actions = Vec::from_iter(specs().flat_map(|spec| spec.model.actions()));
            let mut zones = Vec::from_iter(
                specs().flat_map(|spec| &spec.cameras).flat_map(|c| &c.zones).map(Zone::name),
            );
            for names in [&mut actions, &mut zones] {
                names.sort_unstable();
                names.dedup();
            }
            alarm.rules.check(&actions, &zones)?;
        }
        for scene in &mut covered {
            scene.spec.alarms.push(alarm.clone());
            scene.published.push(table.mqtt);
            scene.signature += &signature;
        }
        Ok(())
    }
}
