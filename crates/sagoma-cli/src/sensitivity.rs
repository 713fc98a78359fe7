//! The `--sensitivity` flag.

use clap::Args;
use sagoma::Sensitivity;
use sagoma::io::same_label;

use crate::usage::Usage;

#[derive(Args)]
pub(crate) struct SensitivityFlags {
    /// From 0 to 1: higher finds more and raises more false alarms. ACTION=S sets one action's;
    /// may be repeated [default: 0.5]
    #[arg(long = "sensitivity", value_name = "[ACTION=]S", value_parser = assignment)]
    sensitivities: Vec<(Option<String>, f32)>,
}

impl SensitivityFlags {
    /// The sensitivity to these actions, whose names may be given in any case.
    pub(crate) fn of(&self, actions: &[&str]) -> Result<Sensitivity, Usage> {
        let mut sensitivity = Sensitivity::default();
        for (name, value) in &self.sensitivities {
            let Some(name) = name else {
                sensitivity.overall = *value;
                continue;
            };
            let exact = actions.iter().find(|&action| action == name);
            let action = exact.or_else(|| actions.iter().find(|action| same_label(action, name)));
            sensitivity = sensitivity.with(action.map_or(&**name, |action| action), *value);
        }
        sensitivity.check(actions).map_err(|cause| Usage(format!("--sensitivity: {cause}")))?;
        Ok(sensitivity)
    }
}

fn assignment(text: &str) -> Result<(Option<String>, f32), &'static str> {
    let (action, value) =
        text.rsplit_once('=').map_or((None, text), |(a, v)| (Some(a.trim().into()), v));
    let value = value.trim().parse().ok().filter(|value| (0.0..=1.0).contains(value));
    Ok((action, value.ok_or("expected a number from 0 to 1, as in 0.7 or fall=0.9")?))
}
