//! Edits the list of plugins in one of opencode's settings files, and leaves the rest as it was typed.

use jsonc_parser::cst::{CstNode, CstRootNode};

/// The text with `entry` in its list, or out of it. An error says what is wrong with the text.
pub fn with_plugin(text: &str, entry: &str, is_wanted: bool) -> Result<String, String> {
    let (mark, body) = text.split_at(text.len() - crate::text::without_bom(text).len());
    let root = CstRootNode::parse(body, &Default::default()).map_err(|error| error.to_string())?;
    let settings = root.object_value_or_create().ok_or("It is not one object, in { }")?;
    let list = settings.array_value_or_create("plugin").ok_or("Its \"plugin\" is not a list")?;
    let is_ours = |node: &CstNode| node.to_serde_value().is_some_and(|value| value == entry);
    match (list.elements().into_iter().find(is_ours), is_wanted) {
        (None, true) => {
            list.append(entry.into());
        }
        (Some(ours), false) => {
            ours.remove();
            // A list that still holds a comment of the user's stays.
            if list.children().iter().all(is_blank)
                && let Some(key) = settings.get("plugin")
            {
                key.remove();
            }
        }
        _ => return Ok(text.to_owned()),
    }
    Ok(format!("{mark}{root}"))
}

fn is_blank(node: &CstNode) -> bool {
    node.is_token() || node.is_whitespace() || node.is_newline()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_and_removing_keeps_comments_and_line_endings() {
        for text in [
            "{\n  // Mine\n  \"model\": \"a/b\" // the usual\n}\n",
            "\u{feff}{\r\n  \"plugin\": [\r\n    \"other\", // useful\r\n  ],\r\n}\r\n",
            "{ \"plugin\": [[\"other\", { \"a\": 1 }]] }",
        ] {
            let added = with_plugin(text, "/a \"b\"", true).unwrap();
            assert!(added.contains(r#""/a \"b\"""#), "{added}");
            assert_eq!(with_plugin(&added, "/a \"b\"", true).unwrap(), added);
            assert_eq!(with_plugin(&added, "/a \"b\"", false).unwrap(), text);
        }
    }

    #[test]
    fn what_is_not_settings_is_refused() {
        for text in ["{", "[]", "{ \"plugin\": \"a\" }"] {
            assert!(with_plugin(text, "b", true).is_err(), "{text}");
        }
    }
}
