//! What a file is for, by the conventions of the common languages.

mod blocks;
mod check_files;
mod inline_tests;
mod python;
mod test_files;
mod usual;

use std::path::Path;

pub use blocks::{is_in_file, source_of, without_unchanged_tests};
pub use check_files::CheckFiles;
pub use inline_tests::RustSource;
use serde_json::Value;
pub use test_files::{TestFiles, holds_test_cases};
pub use usual::{Usual, usual_commands};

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

/// Whether a program wrote the file, by its name or its folder.
pub fn is_generated(file: &Path) -> bool {
    let endings = [".min.js", ".min.css", ".map", ".pb.go", "_pb2.py", ".snap", ".pyc"];
    // Below a folder of source, one called `coverage` or `vendor` is source too.
    let is_source =
        |part: &std::ffi::OsStr| ["src", "lib", "app", "internal", "pkg"].iter().any(|name| part == *name);
    let folders = ["node_modules", "dist", "vendor", "__pycache__", "generated", "coverage"];
    is_lock_file(file)
        || endings.iter().any(|ending| file_name(file).ends_with(ending))
        || file_name(file).contains(".generated.")
        || file
            .iter()
            .take_while(|part| !is_source(part))
            .any(|part| folders.iter().any(|folder| part == *folder))
}

/// Whether the file is for people to read, so that a change to it alone does no programming task.
pub fn is_prose(file: &Path) -> bool {
    let name = file_name(file).to_lowercase();
    [".md", ".mdx", ".rst", ".adoc"].iter().any(|ending| name.ends_with(ending))
        || matches!(
            name.trim_end_matches(".txt"),
            "changes" | "changelog" | "news" | "authors" | "readme" | "notes" | ".gitignore"
        )
}

fn file_name(file: &Path) -> &str {
    file.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// Null for anything that is not JSON.
fn json(text: &str) -> Value {
    crate::text::from_jsonc(text)
}

/// Null for anything that is not TOML.
fn toml(text: &str) -> Value {
    ::toml::from_str(crate::text::without_bom(text)).unwrap_or_default()
}
