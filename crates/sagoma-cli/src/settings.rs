//! Settings in layers: a base, then a TOML file, then `--set`.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use sagoma::Settings;
use serde_json::{Value, json};

use crate::usage::Usage;

/// TOML has no null, so this string switches an optional setting off.
const NULL: &str = "null";

#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub(crate) struct Overrides {
    /// A TOML file of settings; `sagoma settings` prints them all
    #[arg(long = "settings", value_name = "FILE")]
    pub(crate) file: Option<PathBuf>,
    /// Change one setting, as in vision.scene.hold_seconds=120; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = assignment)]
    assignments: Vec<(String, Value)>,
    /// The file is read once, since it may be a pipe.
    #[arg(skip)]
    contents: OnceCell<Value>,
}

impl Overrides {
    pub(crate) fn over(&self, mut settings: Settings) -> Result<Settings> {
        if let Some(file) = &self.file {
            let layered = self.read(file).and_then(|layer| with_layer(&settings, layer));
            settings = layered.with_context(|| format!("cannot use {}", file.display()))?;
        }
        for (key, value) in &self.assignments {
            let layer = key.rsplit('.').fold(value.clone(), |inner, name| json!({ name: inner }));
            settings =
                with_layer(&settings, layer).map_err(|cause| Usage(format!("--set {cause}")))?;
        }
        Ok(settings)
    }

    /// Refuses a `--set` that only training would heed. A file may serve for both.
    pub(crate) fn check_outside_training(&self) -> Result<(), Usage> {
        let heeded = |key: &str| key == "fusion" || key.starts_with("vision.");
        match self.assignments.iter().find(|(key, _)| !heeded(key)) {
            Some((key, _)) => Err(Usage(format!(
                "--set {key}: only `fusion` and `vision.*` can change after training"
            ))),
            None => Ok(()),
        }
    }

    fn read(&self, file: &Path) -> Result<Value> {
        if let Some(contents) = self.contents.get() {
            return Ok(contents.clone());
        }
        let mut contents = toml::from_str(&std::fs::read_to_string(file)?)?;
        replace(&mut contents, &NULL.into(), &Value::Null);
        Ok(self.contents.get_or_init(|| contents).clone())
    }
}

/// A value is JSON, or else a bare word.
fn assignment(text: &str) -> Result<(String, Value), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().into(), serde_json::from_str(value).unwrap_or_else(|_| value.trim().into())))
}

/// The settings as a file that gives them back.
pub(crate) fn to_toml(settings: &Settings) -> Result<String> {
    // By way of text, 0.95 stays 0.95 as it widens to 64 bits.
    let mut table = serde_json::from_str(&serde_json::to_string(settings)?)?;
    replace(&mut table, &Value::Null, &NULL.into());
    Ok(toml::to_string(&table)?)
}

fn replace(table: &mut Value, old: &Value, new: &Value) {
    for value in table.as_object_mut().into_iter().flat_map(|table| table.values_mut()) {
        if value == old { *value = new.clone() } else { replace(value, old, new) }
    }
}

/// The settings with the keys of a nested table changed. An error names the key at fault.
pub fn with_layer(settings: &Settings, layer: Value) -> Result<Settings> {
    let mut merged = serde_json::to_value(settings)?;
    merge(&mut merged, layer);
    // Its message already holds that of its source.
    serde_path_to_error::deserialize(merged).map_err(|cause| anyhow::anyhow!("{cause}"))
}

fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        // A table of one key is a variant, which another variant replaces.
        (Value::Object(base), Value::Object(layer))
            if base.len() != 1 || layer.keys().all(|key| base.contains_key(key)) =>
        {
            for (key, value) in layer {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, layer) => *base = layer,
    }
}
