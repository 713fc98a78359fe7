use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use sagoma::pose::{self, Source};
use serde_json::json;

use crate::console::Console;

#[derive(Subcommand)]
pub(crate) enum Pose {
    /// Get the networks and their runtime, unless they are there already
    #[command(after_help = "\
They go into your data folder, or into the folder that SAGOMA_POSE names.

Examples:
  sagoma pose install                  Download their makers' wheels with pip
  sagoma pose install --from wheels    Use wheels that were downloaded elsewhere")]
    Install {
        /// The wheels of mediapipe 0.10.14 and onnxruntime 1.20 to 1.28, the files in them, or their folder
        #[arg(long, value_name = "PATH", num_args = 1..)]
        from: Vec<PathBuf>,
    },
}

impl Pose {
    pub(crate) fn run(self, console: &Console) -> Result<()> {
        let (Self::Install { from }, folder) = (self, pose::default_folder()?);
        let was_there = pose::is_installed(&folder);
        if !was_there {
            if from.is_empty() {
                console.note("Downloading the wheels of mediapipe and onnxruntime with pip");
            }
            pose::install(
                &folder,
                if from.is_empty() { Source::Pip } else { Source::Files(&from) },
            )?;
        }
        let (path, credits) = (folder.to_string_lossy(), pose::CREDITS);
        let state = if was_there { "were already" } else { "are now" };
        console.result(
            &json!({ "path": path, "already_installed": was_there, "credits": credits }),
            format_args!("The pose networks {state} in {path}\n{credits}"),
        )
    }
}
