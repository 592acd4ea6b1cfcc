//! The settings by which a project would run a command or spend the user's money. No I/O.

use serde::Serialize;
use serde_json::{Map, Value};

const COMMANDS: [&str; 5] = ["setup", "teardown", "check", "measure", "preview"];
/// Only the user's own file can give these values.
const POWERS: [(&str, bool); 3] = [("autoApprove", true), ("guard", false), ("sandbox", false)];
const CAPS: [&str; 2] = ["maxCost", "maxMinutes"];

/// A setting of a project's that holds only once the user has allowed it.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct ProjectSetting {
    pub key: String,
    /// A command as it is, and anything else as JSON.
    pub value: String,
    pub is_command: bool,
}

impl std::fmt::Display for ProjectSetting {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.key, self.value)
    }
}

/// Takes out of `project` what it may never set, and says what the user should hear of that.
pub(super) fn remove_powers(project: &mut Map<String, Value>, users: &Map<String, Value>) -> Vec<String> {
    let mut notes = Vec::new();
    for (key, power) in POWERS {
        if project.get(key) == Some(&Value::Bool(power)) {
            project.remove(key);
            let way = if power { "on" } else { "off" };
            notes.push(format!(
                "{key} in a project's settings is ignored; only your own settings can turn it {way}."
            ));
        }
    }
    for key in CAPS {
        if let Some(own) = number(users, key)
            && number(project, key).is_some_and(|cap| cap > own)
        {
            project.remove(key);
            notes.push(format!("{key} in the project's settings is above your own, {own}, which holds."));
        }
    }
    notes
}

/// What `project` sets that goes beyond the user's own settings.
pub(super) fn needing_consent(
    project: &Map<String, Value>,
    users: &Map<String, Value>,
) -> Vec<ProjectSetting> {
    let needs_consent = |key: &str, value: &Value| match key {
        _ if users.get(key) == Some(value) => false,
        _ if COMMANDS.contains(&key) => value.as_str().is_some_and(|line| !line.trim().is_empty()),
        "judge" => value != "none",
        "samples" => value.as_f64() > number(users, key).or(Some(1.0)),
        "rounds" => value.as_f64() > number(users, key).or(Some(0.0)),
        "presets" => value.as_object().into_iter().flatten().any(|(name, list)| is_longer(name, list, users)),
        _ => false,
    };
    let setting = |(key, value): (&String, &Value)| ProjectSetting {
        key: key.clone(),
        value: value.as_str().map_or_else(|| value.to_string(), String::from),
        is_command: COMMANDS.contains(&&**key),
    };
    project.iter().filter(|(key, value)| needs_consent(key, value)).map(setting).collect()
}

/// Whether a preset would put more models behind a name that the user chose, or behind no name at all.
fn is_longer(name: &str, list: &Value, users: &Map<String, Value>) -> bool {
    let length = |list: &Value| list.as_array().map(Vec::len);
    let own = users.get("presets").and_then(|presets| length(presets.get(name)?));
    own.or((name == "default").then_some(1)).is_some_and(|own| length(list) > Some(own))
}

/// Takes a setting that is not to hold out of `project`. Its other presets stay.
pub(super) fn remove(project: &mut Map<String, Value>, users: &Map<String, Value>, setting: &ProjectSetting) {
    match project.get_mut(&setting.key) {
        Some(Value::Object(presets)) => presets.retain(|name, list| !is_longer(name, list, users)),
        _ => drop(project.remove(&setting.key)),
    }
}

fn number(settings: &Map<String, Value>, key: &str) -> Option<f64> {
    settings.get(key)?.as_f64()
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn only_what_runs_or_costs_more_than_the_users_own_needs_consent() {
        let users =
            from_value(json!({ "samples": 2, "check": "make", "presets": { "default": [] } })).unwrap();
        for (project, expected) in [
            (json!({ "setup": "npm ci", "check": "make", "agent": "plan" }), "setup"),
            (json!({ "samples": 3, "rounds": 1, "judge": "a/b" }), "samples rounds judge"),
            (json!({ "samples": 2, "rounds": 0, "judge": "none", "setup": "" }), ""),
            (json!({ "presets": { "default": ["a/b"] } }), "presets"),
            (json!({ "presets": { "cheap": ["a/b"] } }), ""),
        ] {
            let found = needing_consent(&from_value(project).unwrap(), &users);
            assert_eq!(Vec::from_iter(found.into_iter().map(|setting| setting.key)).join(" "), expected);
        }
    }

    #[test]
    fn a_default_preset_needs_consent_from_a_user_who_has_none() {
        let mut project =
            from_value(json!({ "presets": { "default": ["a/b", "a/c"], "two": ["a/b", "a/c"] } })).unwrap();
        let [setting] = needing_consent(&project, &Map::new()).try_into().unwrap();
        remove(&mut project, &Map::new(), &setting);
        assert_eq!(Value::from(project), json!({ "presets": { "two": ["a/b", "a/c"] } }));
    }

    #[test]
    fn the_lower_cap_holds() {
        let mut project = from_value(json!({ "maxCost": 1000, "maxMinutes": 5, "sandbox": false })).unwrap();
        let notes =
            remove_powers(&mut project, &from_value(json!({ "maxCost": 2, "maxMinutes": 9 })).unwrap());
        assert_eq!((Value::from(project), notes.len()), (json!({ "maxMinutes": 5 }), 2));
    }
}
