//! Settings: the project's file over the user's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::error::{At, Error, Result, did_you_mean};
use crate::host::Host;
use crate::{files, models};

/// Each key, and how to tell the user what it takes.
const KEYS: [(&str, &str); 11] = [
    ("$schema", "a string"),
    ("agent", "an agent's name, such as \"build\""),
    ("autoApprove", "true or false, without quotes"),
    ("base", "a revision in a string, such as \"main\""),
    ("check", "a shell command in a string, such as \"npm test\""),
    ("checkTimeout", "a whole number of seconds, without quotes"),
    ("includeChanges", "true or false, without quotes"),
    ("presets", "lists of model ids by name, such as { \"default\": [\"provider/model\"] }"),
    ("samples", "a whole number from 1 to 32, without quotes"),
    ("setup", "a shell command in a string, such as \"npm ci\""),
    ("testPaths", "a list of gitignore patterns, such as [\"checks/\"]"),
];

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub agent: Option<String>,
    pub auto_approve: bool,
    pub base: Option<String>,
    pub check: Option<String>,
    pub check_timeout: Option<std::num::NonZeroU32>,
    pub include_changes: bool,
    pub presets: BTreeMap<String, Vec<String>>,
    pub samples: Option<std::num::NonZeroU8>,
    pub setup: Option<String>,
    pub test_paths: Option<Vec<String>>,
    /// The files that these came from.
    #[serde(skip)]
    pub sources: Vec<PathBuf>,
    /// What the user should hear about those files.
    #[serde(skip)]
    pub notes: Vec<String>,
}

impl Settings {
    /// Reads the settings for the checkout that holds `folder`.
    pub fn load(host: &Host, folder: &Path) -> Result<Self> {
        let (user, project) = (file_in(&host.opencode_config()?)?, project_file(folder)?);
        let read = |file: &Option<PathBuf>| match file {
            Some(file) => parse(file, &std::fs::read_to_string(file).at("read, as UTF-8 text,", file)?),
            None => Ok(Map::new()),
        };
        let (mut merged, mut over) = (read(&user)?, read(&project)?);

        let mut notes = Vec::new();
        if over.get("autoApprove") == Some(&Value::Bool(true)) {
            over.remove("autoApprove");
            notes.push(
                "autoApprove in a project's settings is ignored; only your own settings can turn it on."
                    .into(),
            );
        }
        for (key, value) in over {
            match (merged.get_mut(&key), value) {
                (Some(Value::Object(known)), Value::Object(more)) => known.extend(more),
                (_, value) => drop(merged.insert(key, value)),
            }
        }
        let settings =
            Self::deserialize(Value::Object(merged)).map_err(|error| Error::Internal(error.to_string()))?;
        Ok(Self { sources: user.into_iter().chain(project).collect(), notes, ..settings })
    }
}

/// The nearest file, looking no higher than the top of the checkout.
fn project_file(folder: &Path) -> Result<Option<PathBuf>> {
    for folder in folder.ancestors() {
        let file = file_in(&folder.join(".opencode"))?;
        if file.is_some() || files::exists(&folder.join(".git")) {
            return Ok(file);
        }
    }
    Ok(None)
}

fn file_in(folder: &Path) -> Result<Option<PathBuf>> {
    let mut found = ["multi-model.jsonc", "multi-model.json"]
        .map(|name| folder.join(name))
        .into_iter()
        .filter(|f| f.exists());
    match (found.next(), found.next()) {
        (Some(file), Some(_)) => {
            Err(fault(&file, "", 0, "multi-model.json is beside this file; keep only one.".into()))
        }
        (file, _) => Ok(file),
    }
}

/// Checks each key on its own, so that a fault has a place. A null counts as absent.
fn parse(file: &Path, text: &str) -> Result<Map<String, Value>> {
    let text = text.trim_start_matches('\u{feff}');
    let fault = |offset, problem| fault(file, text, offset, problem);
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|error| fault(error.range().start, format!("{}.", error.kind())))?;
    let properties = match parsed.value {
        None => Vec::new(),
        Some(ast::Value::Object(object)) => object.properties,
        Some(other) => return Err(fault(other.start(), "The settings must be one object, in { }.".into())),
    };

    let mut settings = Map::new();
    for property in properties {
        let (key, at_key, at_value) = (property.name.as_str(), property.name.start(), property.value.start());
        let Some((_, expected)) = KEYS.iter().find(|(known, _)| *known == key) else {
            let known = KEYS.map(|(known, _)| known);
            let advice = match &models::suggest(key, &known)[..] {
                [] => format!(" The keys are {}.", known[1..].join(", ")),
                close => did_you_mean(close),
            };
            return Err(fault(at_key, format!("Unknown key {key:?}.{advice}")));
        };
        let value = Value::from(property.value);
        if value.is_null() {
            continue;
        }
        if Settings::deserialize(json!({ key: value })).is_err() {
            return Err(fault(at_value, format!("{key:?} takes {expected}.")));
        }
        if settings.insert(key.to_owned(), value).is_some() {
            return Err(fault(at_key, format!("{key:?} is set twice; keep one.")));
        }
    }
    Ok(settings)
}

fn fault(file: &Path, text: &str, offset: usize, problem: String) -> Error {
    let before = text.get(..offset).unwrap_or(text);
    let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
    Error::Settings { file: file.to_owned(), line: before.matches('\n').count() + 1, column, problem }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Result<Map<String, Value>, String> {
        parse(Path::new("f"), text).map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        let saved =
            "\u{feff}// mine\r\n{\r\n\r\n  \"setup\" : \"npm ci\", /* slow */\r\n  \"agent\": null,\r\n}\r\n";
        assert_eq!(parsed(saved), parsed(r#"{"setup":"npm ci"}"#));
        assert_eq!(parsed("// nothing yet\n"), Ok(Map::new()));
    }

    #[test]
    fn a_fault_has_a_place_and_a_remedy() {
        for (text, message) in [
            ("{\n  \"setpu\": \"x\"\n}", "f:2:3: Unknown key \"setpu\". Did you mean setup?"),
            (
                "{ \"samples\": \"2\" }",
                "f:1:14: \"samples\" takes a whole number from 1 to 32, without quotes.",
            ),
            ("{ \"samples\": 0 }", "f:1:14: \"samples\" takes a whole number from 1 to 32, without quotes."),
            ("{\"base\": \"a\",\r\n\"base\": \"b\"}", "f:2:1: \"base\" is set twice; keep one."),
            ("[]", "f:1:1: The settings must be one object, in { }."),
            ("{ \"base\": \"a\"", "f:1:1: Unterminated object."),
        ] {
            assert_eq!(parsed(text).unwrap_err(), message);
        }
    }

    #[test]
    fn the_schema_describes_exactly_the_keys_that_are_read() {
        let schema: Value = serde_json::from_str(include_str!("../schema.json")).unwrap();
        let properties = schema["properties"].as_object().unwrap();
        assert_eq!(properties.keys().collect::<Vec<_>>(), KEYS.map(|(key, _)| key));
        for (key, property) in properties.iter().skip(1) {
            let read = Settings::deserialize(json!({ key: property["examples"][0] })).unwrap();
            assert_ne!(read, Settings::default(), "{key}");
        }
    }
}
