//! Reads one settings file, and says where and how it is wrong.

use std::path::Path;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::Settings;
use crate::error::{Error, Result, did_you_mean};
use crate::models;

/// Checks each key on its own, so that a fault has a place. A null counts as absent.
pub(super) fn parse(file: &Path, text: &str) -> Result<Map<String, Value>> {
    let text = crate::text::without_bom(text);
    let fault = |offset, problem| fault(file, text, offset, problem);
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default())
        .map_err(|error| fault(error.range().start, format!("{}.", error.kind())))?;
    let properties = match parsed.value {
        None => Vec::new(),
        Some(ast::Value::Object(object)) => object.properties,
        Some(other) => return Err(fault(other.start(), "The settings must be one object, in { }.".into())),
    };

    let schema = schema();
    let mut settings = Map::new();
    for property in properties {
        let key = property.name.as_str();
        let at_key = property.name.start();
        let at_value = property.value.start();
        let Some(described) = schema["properties"].get(key) else {
            let known: Vec<_> =
                schema["properties"].as_object().into_iter().flat_map(Map::keys).cloned().collect();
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
            return Err(fault(at_value, format!("{key:?} takes {}.", expected(described))));
        }
        if settings.insert(key.to_owned(), value).is_some() {
            return Err(fault(at_key, format!("{key:?} is set twice; keep one.")));
        }
    }
    Ok(settings)
}

fn schema() -> Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Settings>().into()
}

/// What a key takes, in words.
fn expected(described: &Value) -> String {
    let example = &described["examples"][0];
    match (example, described["maximum"].as_u64()) {
        (Value::Bool(_), _) => "true or false, without quotes".into(),
        (Value::Number(_), Some(most)) => {
            format!("a whole number from {} to {most}, without quotes", described["minimum"])
        }
        (Value::Number(_), None) if described["format"] == "double" => {
            format!("a number such as {example}, without quotes")
        }
        (Value::Number(_), None) => format!("a whole number such as {example}, without quotes"),
        (Value::String(_), _) => format!("a string, such as {example}"),
        _ => format!("a value such as {example}"),
    }
}

pub(super) fn fault(file: &Path, text: &str, offset: usize, problem: String) -> Error {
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
    fn the_generated_schema_is_up_to_date_and_each_key_has_an_example_that_is_read() {
        let schema = schema();
        crate::assert_generated("schema.json", &format!("{schema:#}\n"));
        for (key, described) in schema["properties"].as_object().unwrap() {
            assert!(described["examples"].is_array(), "{key}");
            let read = Settings::deserialize(json!({ key: described["examples"][0] })).unwrap();
            assert_ne!(read, Settings::default(), "{key}");
        }
    }
}
