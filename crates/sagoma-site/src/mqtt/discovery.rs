//! Home Assistant's MQTT discovery: each camera is a device, whose entities read its state.

use std::fmt::Write;

use serde_json::{Value, json};

pub(super) struct Discovery {
    /// Home Assistant's topic prefix.
    pub(super) root: String,
    /// Ours.
    pub(super) prefix: String,
    pub(super) availability: String,
}

impl Discovery {
    /// The topic and the configuration of each of a camera's entities.
    pub(super) fn entities(
        &self,
        camera: &str,
        state: &str,
        actions: &[&str],
    ) -> Vec<(String, String)> {
        let device = format!("{}_{}", identifier(&self.prefix), identifier(camera));
        let entity =
            |component: &str, key: &str, name: &str, template: &str, class: Option<&str>| {
                let mut config = json!({
                    "name": name,
                    "unique_id": format!("{device}_{key}"),
                    "state_topic": state,
                    "value_template": format!("{{{{ {template} }}}}"),
                    "availability_topic": self.availability,
                    "device": { "identifiers": [device], "name": camera, "manufacturer": "Sagoma" },
                    "origin": { "name": "Sagoma", "sw_version": env!("CARGO_PKG_VERSION") },
                });
                if let Some(class) = class {
                    config["device_class"] = Value::from(class);
                }
                (format!("{}/{component}/{device}/{key}/config", self.root), config.to_string())
            };
        let switch = |key: &str, name: &str, condition: &str, class| {
            entity("binary_sensor", key, name, &format!("'ON' if {condition} else 'OFF'"), class)
        };
        let mut entities = vec![
            entity("sensor", "action", "Action", "value_json.action or 'idle'", None),
            entity("sensor", "people", "People", "value_json.people", None),
            switch("online", "Camera", "value_json.online", Some("connectivity")),
            switch("still_down", "Still down", "value_json.still_down", Some("safety")),
        ];
        entities.extend(actions.iter().map(|action| {
            let condition = format!("{} in value_json.actions", literal(action));
            switch(&format!("action_{}", identifier(action)), action, &condition, None)
        }));
        entities
    }
}

/// `text` in the ASCII that an id may have. Different texts keep different ids.
fn identifier(text: &str) -> String {
    let allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    if text.chars().all(allowed) {
        return text.into();
    }
    format!(
        "{}_{:08x}",
        text.replace(|letter| !allowed(letter), "_"),
        crc32fast::hash(text.as_bytes())
    )
}

/// A Jinja string that holds `text`, whatever is in it.
fn literal(text: &str) -> String {
    let escaped = text.chars().fold(String::new(), |mut escaped, letter| {
        let _ = match letter {
            _ if letter.is_alphanumeric() || "-_ ".contains(letter) => escaped.write_char(letter),
            _ => write!(escaped, "\\U{:08x}", u32::from(letter)),
        };
        escaped
    });
    format!("'{escaped}'")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_stays_text_in_topics_and_templates() {
        let discovery =
            Discovery { root: "ha".into(), prefix: "a/b".into(), availability: "up".into() };
        let entities = discovery.entities("door", "state", &["'}}/#", "'}}/+"]);
        let [(topic, config), (other, _)] = &entities[4..] else { panic!("{entities:?}") };
        assert!(topic != other && topic.split('/').count() == 5 && !topic.contains('#'), "{topic}");
        assert!(config.contains(r"'ON' if '\\U00000027\\U0000007d"), "{config}");
    }
}
