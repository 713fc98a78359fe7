//! Runs what a site file describes, and follows changes to it.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::config::{Plan, ScenePlan};
use crate::distributed::{Hub, Uplink};
use crate::mqtt::Endpoint;
use crate::{
    Archive, ArchiveSettings, Broker, Control, Error, MetricsServer, Report, Role, SceneSpec, Sink,
    flush,
};

const POLL: Duration = Duration::from_millis(50);
/// The pause before a scene whose thread has panicked is begun again.
const RESTART: Duration = Duration::from_secs(1);

type Observe = Arc<dyn Fn(&Report) + Send + Sync>;

/// A site file that has been checked. Its format is in `docs/site.md`.
pub struct Site {
    path: PathBuf,
    role: Role,
    plan: Plan,
}

impl Site {
    /// Reads a site file, loads its models and finds its secrets and programs, for one role.
    pub fn open(path: impl AsRef<Path>, role: Role) -> Result<Self, Error> {
        let plan = Plan::read(path.as_ref(), &role, &HashMap::new())?;
        Ok(Self { path: path.as_ref().into(), role, plan })
    }

    /// The scenes that this process has a part in.
    pub fn scenes(&self) -> impl Iterator<Item = &SceneSpec> {
        self.plan.scenes.iter().map(|scene| &scene.spec)
    }

    /// Faults that stop one camera and no other, such as a missing file or secret.
    pub fn warnings(&self) -> &[String] {
        &self.plan.warnings
    }

    /// Serves metrics on this port, whatever the file says.
    #[must_use]
    pub fn with_metrics(mut self, port: u16) -> Self {
        self.plan.metrics = Some(port);
        self
    }

    /// Runs until `control` stops it, or until every source is a recording that has ended.
    ///
    /// Setting `reload` has the file read again. Only the scenes that changed start afresh, and a
    /// file that is wrong changes nothing. The port of the metrics stays as it was.
    pub fn run(
        self,
        control: &Control,
        reload: &AtomicBool,
        observe: impl Fn(&Report) + Send + Sync + 'static,
    ) -> Result<(), Error> {
        let Self { path, role, plan } = self;
        let metrics = plan.metrics.map(MetricsServer::start).transpose()?;
        metrics.iter().for_each(|server| {
            log::info!("metrics are at http://127.0.0.1:{}/metrics", server.port())
        });
        let mut running = Running::new(role, control.clone(), Arc::new(observe));
        running.apply(plan)?;
        while !control.is_stopped() && !running.has_ended() {
            match &mut running.hub {
                Some(hub) => hub.poll(&*running.observe),
                None => std::thread::sleep(POLL),
            }
            running.retired.retain(|sink| sink.backlog().waiting > 0);
            if reload.swap(false, Relaxed) {
                match Plan::read(&path, &running.role, &running.sinks)
                    .and_then(|plan| running.apply(plan))
                {
                    Ok(started) => {
                        log::info!("reloaded {}; scenes started afresh: {started}", path.display())
                    }
                    Err(error) => log::warn!("not reloaded: {error}"),
                }
            }
        }
        running.finish()
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Site({}, {:?})", self.path.display(), self.role)
    }
}

struct Running {
    role: Role,
    control: Control,
    observe: Observe,
    endpoint: Option<Endpoint>,
    broker: Option<Arc<Broker>>,
    hub: Option<Hub>,
    /// By the names of their hubs.
    uplinks: HashMap<String, Arc<Uplink>>,
    archive: Option<(ArchiveSettings, Arc<Archive>)>,
    sinks: HashMap<String, Arc<dyn Sink>>,
    /// Sinks that are no longer in the file, but still have reports to deliver.
    retired: Vec<Arc<dyn Sink>>,
    scenes: BTreeMap<String, RunningScene>,
    failures: usize,
}

struct RunningScene {
    spec: SceneSpec,
    signature: String,
    /// A hub's scenes have no thread. It tells whether all went well.
    thread: Option<(Control, JoinHandle<bool>)>,
}

impl Running {
    fn new(role: Role, control: Control, observe: Observe) -> Self {
        let (endpoint, broker, hub, uplinks, archive, sinks, retired, scenes, failures) =
            Default::default();
        Self {
            role,
            control,
            observe,
            endpoint,
            broker,
            hub,
            uplinks,
            archive,
            sinks,
            retired,
            scenes,
            failures,
        }
    }

    /// Changes over to `plan`, and gives how many scenes were started.
    fn apply(&mut self, plan: Plan) -> Result<usize, Error> {
        let Plan { scenes, sinks, endpoint, archive, warnings, .. } = plan;
        if archive.as_ref() != self.archive.as_ref().map(|(settings, _)| settings) {
            let open = |settings: ArchiveSettings| {
                Archive::open(settings.clone()).map(|a| (settings, Arc::new(a)))
            };
            self.archive = archive.map(open).transpose()?;
        }
        warnings.iter().for_each(|warning| log::warn!("{warning}"));
        let same_broker = endpoint == self.endpoint;
        let signatures: HashMap<_, _> =
            scenes.iter().map(|scene| (&scene.spec.name, &scene.signature)).collect();
        let stopped = self
            .stop(|name, scene| !same_broker || signatures.get(name) != Some(&&scene.signature));
        if let Some(broker) = &self.broker {
            let cameras = scenes
                .iter()
                .flat_map(|s| s.spec.cameras.iter().map(|c| (&c.name, s.spec.model.actions())));
            let actions: HashMap<_, _> = cameras.collect();
            for (spec, camera) in
                stopped.iter().flat_map(|spec| spec.cameras.iter().map(move |c| (spec, c)))
            {
                broker.withdraw(
                    &camera.name,
                    &spec.model.actions(),
                    actions.get(&camera.name).map(Vec::as_slice),
                );
            }
        }
        drop(stopped);
        if !same_broker {
            self.connect(endpoint);
        }
        let earlier = std::mem::replace(&mut self.sinks, sinks);
        self.retired.extend(
            earlier
                .into_iter()
                .filter(|(key, _)| !self.sinks.contains_key(key))
                .map(|(_, sink)| sink),
        );
        let new = Vec::from_iter(
            scenes.into_iter().filter(|scene| !self.scenes.contains_key(&scene.spec.name)),
        );
        let started = new.len();
        new.into_iter().try_for_each(|scene| self.start(scene)).map(|()| started)
    }

    fn connect(&mut self, endpoint: Option<Endpoint>) {
        self.retired.extend(self.connections());
        (self.hub, self.broker, self.uplinks) = Default::default();
        match (&endpoint, &self.role) {
            (Some(endpoint), Role::Whole) => self.broker = Some(Arc::new(Broker::alone(endpoint))),
            (Some(endpoint), Role::Hub(name)) => {
                self.broker =
                    Some(Arc::clone(&self.hub.insert(Hub::connect(endpoint, name)).broker));
            }
            _ => {}
        }
        self.endpoint = endpoint;
    }

    fn connections(&self) -> Vec<Arc<dyn Sink>> {
        let uplinks = self.uplinks.values().map(|uplink| Arc::clone(uplink) as _);
        uplinks.chain(self.broker.clone().map(|broker| broker as _)).collect()
    }

    fn start(&mut self, plan: ScenePlan) -> Result<(), Error> {
        let ScenePlan { mut spec, published, model, hub, signature } = plan;
        for (alarm, _) in spec.alarms.iter_mut().zip(published).filter(|&(_, published)| published)
        {
            alarm.sinks.extend(self.broker.clone().map(|broker| broker as _));
        }
        (spec.broker, spec.archive) =
            (self.broker.clone(), self.archive.clone().map(|(_, archive)| archive));
        let thread = match (&mut self.hub, &self.role, &self.endpoint) {
            (Some(hub), ..) => hub.add(spec.clone(), model).map(|()| None)?,
            (None, Role::Node(node), Some(endpoint)) => {
                let connect = |hub: &String| Arc::new(Uplink::connect(endpoint, node, hub));
                let uplink = Arc::clone(self.uplinks.entry(hub).or_insert_with_key(connect));
                Some(self.spawn(&spec, move |spec, control| uplink.run(spec, model, control)))
            }
            _ => {
                let observe = Arc::clone(&self.observe);
                Some(self.spawn(&spec, move |spec, control| {
                    spec.serve(control, &mut |report: &Report| observe(report))
                }))
            }
        };
        self.scenes.insert(spec.name.clone(), RunningScene { spec, signature, thread });
        Ok(())
    }

    fn spawn(
        &self,
        spec: &SceneSpec,
        run: impl Fn(&SceneSpec, &Control) -> Result<(), Error> + Send + 'static,
    ) -> (Control, JoinHandle<bool>) {
        let (spec, control) = (spec.clone(), self.control.separate());
        let own = control.clone();
        let thread = std::thread::spawn(move || {
            while !own.is_stopped() {
                match catch_unwind(AssertUnwindSafe(|| run(&spec, &own))) {
                    Ok(result) => {
                        return result
                            .inspect_err(|error| log::warn!("scene {}: {error}", spec.name))
                            .is_ok();
                    }
                    Err(_) => log::warn!("scene {} has failed, and starts afresh", spec.name),
                }
                std::thread::sleep(RESTART);
            }
            true
        });
        (control, thread)
    }

    /// Stops some scenes, all at once, and closes their events.
    fn stop(&mut self, should_stop: impl Fn(&String, &RunningScene) -> bool) -> Vec<SceneSpec> {
        let stopped =
            Vec::from_iter(self.scenes.extract_if(.., |name, scene| should_stop(name, scene)));
        stopped.iter().flat_map(|(_, scene)| &scene.thread).for_each(|(control, _)| control.stop());
        let join = |(name, scene): (String, RunningScene)| {
            self.hub.iter_mut().for_each(|hub| hub.remove(&name, &*self.observe));
            self.failures += usize::from(
                scene.thread.is_some_and(|(_, thread)| thread.join().ok() != Some(true)),
            );
            scene.spec
        };
        stopped.into_iter().map(join).collect()
    }

    fn has_ended(&self) -> bool {
        self.scenes
            .values()
            .all(|scene| scene.thread.as_ref().is_some_and(|(_, thread)| thread.is_finished()))
    }

    fn finish(mut self) -> Result<(), Error> {
        // A hub leaves its events open, for its successor to go on with.
        self.stop(|_, scene| scene.thread.is_some());
        let sinks = [self.connections(), self.retired, self.sinks.into_values().collect()].concat();
        match (flush(&sinks, || self.control.is_stopped()), self.failures) {
            _ if self.control.is_stopped() => Ok(()),
            (0, 0) => Ok(()),
            (undelivered, scenes) => Err(Error::Incomplete { scenes, undelivered }),
        }
    }
}
