use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::Args;
use sagoma_site::{Control, Role, Site};
use serde_json::json;

use crate::console::{Console, count};
use crate::interrupt;

/// Watch a whole site: the cameras, scenes and alarms of one file
#[derive(Args)]
#[command(after_help = "\
Examples:
  sagoma serve site.toml --check
  sagoma serve site.toml --metrics 9464
  sagoma serve site.toml --node attic     Publish the scores of that node's cameras
  sagoma serve site.toml --hub            Fuse what nodes publish, and raise the alarms

The smallest site.toml:
  defaults.model = \"actions.sagoma\"
  cameras.door.source = \"rtsp://door.example/live\"

SIGHUP reads the file again. Ctrl-C or SIGTERM stops.")]
pub(crate) struct Serve {
    /// The site file
    #[arg(value_name = "SITE.toml")]
    site: PathBuf,
    /// Run only the cameras of this node, and publish their scores
    #[arg(long, value_name = "NAME", conflicts_with = "hub")]
    node: Option<String>,
    /// Run no camera, but fuse the scenes of this hub [default name: main]
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, default_missing_value = Role::DEFAULT_HUB)]
    hub: Option<String>,
    /// Serve Prometheus metrics at http://127.0.0.1:PORT/metrics
    #[arg(long, value_name = "PORT")]
    metrics: Option<u16>,
    /// Check the file, its models and its secrets, and start nothing
    #[arg(long)]
    check: bool,
}

impl Serve {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let reload = Arc::default();
        let control = Control::stopped_by(interrupt::listen_with_hang_up(&reload)?);
        let role = self.node.map(Role::Node).or(self.hub.map(Role::Hub)).unwrap_or(Role::Whole);
        let site = Site::open(&self.site, role)?;
        let (path, scenes) = (self.site.to_string_lossy(), site.scenes().count());
        let cameras = site.scenes().map(|scene| scene.cameras.len()).sum();
        let contents =
            format!("{path}: {} in {}", count(cameras, "camera"), count(scenes, "scene"));
        if self.check {
            if !site.warnings().is_empty() {
                bail!("{path}: {}", site.warnings().join("; "));
            }
            return console
                .result(&json!({ "path": path, "cameras": cameras, "scenes": scenes }), contents);
        }
        console.note(contents);
        let (site, printer) =
            (self.metrics.into_iter().fold(site, Site::with_metrics), console.detached());
        // Alarms go on if nobody reads the lines.
        Ok(site.run(&control, &reload, move |report| {
            let _ = printer.result(
                report,
                format_args!("{}  {}  {report}", report.reported_at, report.camera_name),
            );
        })?)
    }
}
