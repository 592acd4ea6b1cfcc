//! The files through which a project configures opencode, whether git tracks them or not.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::SETTINGS_FILES;
use crate::files;

/// What opencode looks for in the folder that it starts in, and in each above that.
const LOOKED_FOR: [&str; 10] = [
    "opencode.json",
    "opencode.jsonc",
    "tui.json",
    "tui.jsonc",
    ".opencode",
    "AGENTS.md",
    "CLAUDE.md",
    "CONTEXT.md",
    ".claude/skills",
    ".agents",
];

/// Where those files may be for an opencode started in `folder`. Both are relative to `top`.
pub fn project_files(top: &Path, folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in folder.ancestors() {
        found.extend(LOOKED_FOR.map(|name| folder.join(name)));
        for settings in SETTINGS_FILES.map(|name| folder.join(name)) {
            let text = files::read(&top.join(&settings)).unwrap_or_default().unwrap_or_default();
            let (included, instructions) = named_in(&text);
            found.extend(included.iter().map(|name| settings.with_file_name("").join(name)));
            found.extend(instructions.iter().map(|name| folder.join(name)));
        }
    }
    found
}

/// The files that settings take in with `{file:...}`, and those that they list as instructions.
/// For a pattern, that is the folder in which it matches.
fn named_in(settings: &str) -> (Vec<&str>, Vec<PathBuf>) {
    #[derive(Default, Deserialize)]
    struct Listed {
        instructions: Vec<String>,
    }
    let included = settings.split("{file:").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    let listed: Listed = crate::text::from_jsonc(settings);
    let fixed_part = |pattern: &String| match pattern.split_once('*') {
        None => Some(pattern.into()),
        Some((folder, name)) => (folder.ends_with('/') && !name.contains('/')).then(|| folder.into()),
    };
    (included.collect(), listed.instructions.iter().filter_map(fixed_part).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_name_files_and_folders_but_never_a_whole_tree() {
        let text =
            r#"{ "key": "{file:./.key}", "instructions": ["a.md", "rules/*.md", "*.md", "src/**/b.md",], }"#;
        assert_eq!(named_in(text), (vec!["./.key"], vec!["a.md".into(), "rules/".into()]));
    }
}
