//! What a file is for, by the conventions of JavaScript, Python, Go, Rust and Java.

mod check_files;
mod test_files;

use std::path::Path;

pub use check_files::CheckFiles;
use serde_json::Value;
pub use test_files::TestFiles;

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

/// Whether the text is of a kind that keeps its tests beside its code.
pub fn has_inline_tests(rust_source: &str) -> bool {
    ["#[test]", "#[cfg(test)]", "::test]"].iter().any(|attribute| rust_source.contains(attribute))
}

fn file_name(file: &Path) -> &str {
    file.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// Null for anything that is not JSON.
fn json(text: &str) -> Value {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}
