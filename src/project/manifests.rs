//! The files that say which packages a project needs.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::{file_name, json, toml};

const MANIFESTS: [&str; 10] = [
    "package.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "go.mod",
    "Cargo.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
];
const LOCK_FILES: [&str; 12] = [
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "bun.lockb",
    "uv.lock",
    "poetry.lock",
    "Pipfile.lock",
    "go.sum",
    "Cargo.lock",
    "Gemfile.lock",
];

/// Whether the file says which packages a set-up installs.
pub fn is_manifest(file: &Path) -> bool {
    let name = file_name(file);
    is_lock_file(file)
        || MANIFESTS.contains(&name)
        || (name.starts_with("requirements") && name.ends_with(".txt"))
}

/// Whether a package manager writes the file, as it may in any set-up.
pub fn is_lock_file(file: &Path) -> bool {
    LOCK_FILES.contains(&file_name(file))
}

/// Whether two texts of a manifest install the same, as they do when only npm scripts differ.
pub fn installs_the_same(before: &str, after: &str) -> bool {
    let without_scripts = |text: &str| {
        let mut manifest = json(text);
        manifest.as_object_mut()?.remove("scripts");
        Some(manifest)
    };
    without_scripts(before).is_some_and(|before| Some(before) == without_scripts(after))
}

/// The packages that a manifest names.
pub fn dependencies(file: &Path, text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    match file_name(file) {
        "package.json" => collect(&json(text), false, &mut found),
        "Cargo.toml" | "pyproject.toml" => collect(&toml(text), false, &mut found),
        "go.mod" => {
            let direct = text.lines().filter(|line| line.contains(" v") && !line.contains("// indirect"));
            found.extend(direct.filter_map(|line| name_in(line.trim().trim_start_matches("require "))));
        }
        name if name.starts_with("requirements") => found.extend(text.lines().filter_map(name_in)),
        _ => {}
    }
    found
}

/// A list of dependencies has their names as its keys or at the start of its texts, and may be in groups.
fn collect(value: &Value, is_list: bool, found: &mut BTreeSet<String>) {
    found.extend(
        value.as_array().into_iter().flatten().filter(|_| is_list).filter_map(|item| name_in(item.as_str()?)),
    );
    for (key, inner) in value.as_object().into_iter().flatten() {
        if is_list && !inner.is_array() {
            found.insert(key.clone());
        } else {
            collect(inner, is_list || key.to_lowercase().contains("dependenc"), found);
        }
    }
}

fn name_in(requirement: &str) -> Option<String> {
    let name = requirement
        .trim()
        .split(|letter: char| !letter.is_alphanumeric() && !"-_./".contains(letter))
        .next()?;
    name.starts_with(char::is_alphanumeric).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_manifest_names_its_packages() {
        for (file, text) in [
            ("package.json", r#"{"name":"x","dependencies":{"a":"1"},"devDependencies":{"b":"2"}}"#),
            ("Cargo.toml", "[package]\nname='x'\n[dependencies]\na='1'\n[dev-dependencies]\nb={version='2'}"),
            (
                "pyproject.toml",
                "[project]\ndependencies=['a>=1']\n[project.optional-dependencies]\nt=['b[c]']",
            ),
            ("requirements.txt", "# why\r\na==1\r\n-e .\r\n\r\n b \r\n"),
            ("go.mod", "module x\nrequire a v1\nrequire (\n\tb v2\n\tc v3 // indirect\n)"),
        ] {
            assert_eq!(Vec::from_iter(dependencies(file.as_ref(), text)), ["a", "b"], "{file}");
        }
    }
}
